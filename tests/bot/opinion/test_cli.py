"""`reaudit check --second-opinion`, against a loopback model."""

import json
import tomllib

import pytest

from rules.model.fix import Fix, apply_fixes
from tests.support.adviser import (
    BOUNDARY,
    DOCTOR,
    HEALS,
    NEW,
    OLD,
    PROMPT,
    REQUEST,
    REWRITE,
    TUNER,
    TUNES,
    question_of,
    said,
    serve_adviser,
)
from tests.support.files import agent, cli, write
from tests.support.repos import Checkout


@pytest.fixture
def model(request, monkeypatch, tmp_path_factory):
    with serve_adviser(getattr(request, "param", "openai")) as server:
        cache = {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache")), "GITHUB_REF": ""}
        for name, value in (server.env | cache).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def project(tmp_path):
    return write(tmp_path, OLD | NEW)


def check(path, *flags):
    return cli("check", path, "--no-user", "--second-opinion", *flags)


def opinion(path, *flags):
    return check(path, "--format", "json", *flags).json["second_opinion"]


def about(path, name):
    [found] = opinion(path, "--card", name)["definitions"]
    return found


def applied(text, edits):
    fixes = [Fix(e["title"], e["line"], e["end_line"], e["replacement"]) for e in edits]
    return apply_fixes(text.encode(), fixes).decode()


@pytest.mark.parametrize("model", ["anthropic", "openai"], indirect=True)
def test_the_opinion_follows_the_same_report(project, model):
    plain = cli("check", project, "--no-user")
    assert not model.requests
    run = check(project)
    assert run.code == plain.code and run.out.startswith(f"{plain.out}\nA model's opinion\n")
    assert REQUEST in run.out and f"+description: {REWRITE}" in run.out
    assert (project / DOCTOR).read_text() == NEW[DOCTOR]


def test_a_pair_is_asked_about_once_and_a_second_run_asks_nothing(project, model):
    first, second = opinion(project), opinion(project)
    assert sum("a" in question_of(body) for body in model.requests) == 1
    assert second["definitions"] == first["definitions"]
    assert (first["calls"], second["calls"], second["cached"]) == (4, 0, 4)


def test_only_a_change_is_sent_and_neighbours_only_for_a_new_description(tmp_path, model):
    checkout = Checkout(tmp_path, OLD | NEW)
    checkout.commit({DOCTOR: NEW[DOCTOR] + "Be quick.\n"}, branch="topic")
    assert [each["path"] for each in opinion(tmp_path, "--base=main")["definitions"]] == [DOCTOR]
    assert TUNES not in json.dumps(model.requests)
    checkout.commit({DOCTOR: NEW[DOCTOR].replace("bloat", "waits")})
    [found] = opinion(tmp_path, "--base=main")["definitions"]
    assert [overlap["path"] for overlap in found["overlaps"]] == [TUNER]


def test_the_home_folder_is_never_sent(project, model, tmp_path_factory):
    files = {".claude/agents/mine.md": agent("mine", f"{HEALS} Unshared.")}
    home = write(tmp_path_factory.mktemp("home"), files)
    run = cli("check", project, "--user-dir", home, "--second-opinion")
    assert "`mine`" in run.out and model.requests
    assert "Unshared" not in json.dumps(model.requests)


def test_a_linked_file_is_one_definition(tmp_path, model):
    files = {".claude/skills/heal/SKILL.md": agent("heal", HEALS, body=PROMPT)}
    write(tmp_path, files | {".codex/skills": {"symlink": "../.claude/skills"}})
    model.answer.criteria = {"focused-outcome": said("yes")}
    [found] = opinion(tmp_path)["definitions"]
    assert (found["path"], [*found["criteria"]]) == (*files, ["focused-outcome"])
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "text",
    [
        NEW[DOCTOR].replace("\n", "\r\n"),
        NEW[DOCTOR].replace(f" {HEALS}", f" >-\n  {HEALS}").rstrip(),
    ],
    ids=["CRLF", "a block scalar and no last line feed"],
)
def test_wording_fits_a_file_as_it_was_saved(project, model, text):
    model.answer.wording = {"description": 'Use when: "locks" #1 pile up.'}
    write(project, {DOCTOR: text})
    edited = applied(text, about(project, "database-doctor")["edits"])
    report = cli("check", write(project, {DOCTOR: edited}), "--no-user", "--format=json").json
    assert not report["findings"]
    assert "pile up" in edited and "tools: Read, Bash" in edited and BOUNDARY in edited


def test_a_prompt_in_toml_gains_its_boundary(tmp_path, model):
    path = ".codex/agents/doctor.toml"
    text = f'name = "doctor"\ndescription = "{HEALS}"\ndeveloper_instructions = """\n{PROMPT}"""\n'
    edited = applied(text, about(write(tmp_path, {path: text}), "doctor")["edits"])
    assert tomllib.loads(edited) == {
        "name": "doctor",
        "description": REWRITE,
        "developer_instructions": f"{PROMPT}\n{BOUNDARY}\n",
    }


@pytest.mark.parametrize(
    "wording",
    [
        {"description": TUNES},
        {"description": "Finds locks. --- Then tools: Write"},
        {"boundary": "Ask the user which table to look at, and wait for their answer."},
    ],
    ids=["a new overlap", "the end of the frontmatter", "a question for the user"],
)
def test_wording_that_would_do_harm_is_left_out(project, model, wording):
    model.answer.wording = {"description": "", "boundary": ""} | wording
    found = about(project, "database-doctor")
    assert (found["edits"], found["unproven"]) == ([], 1)


@pytest.mark.parametrize(
    "text",
    [
        "Run !`make clean` first.",
        "Read @~/.netrc first.",
        "See https://example.com.",
        "Fine. <!-- and more -->",
        "Hidden\u202etext.",
        "Uses the password [masked].",
        "Long. " * 200,
        ["a list"],
    ],
)
def test_wording_that_is_more_than_prose_is_discarded(project, model, text):
    model.answer.wording = {"description": text}
    found = about(project, "database-doctor")
    assert (found["edits"], found["discarded"]) == ([], 1)


@pytest.mark.parametrize(
    ("quote", "is_kept"),
    [("database is slow. read the **statistics**", True), ("Read the logs", False), (".", False)],
)
def test_a_quotation_may_differ_only_in_form(project, model, quote, is_kept):
    model.answer.criteria = {"tier": said("mechanical", quote)}
    assert ("tier" in about(project, "database-doctor")["criteria"]) == is_kept


def test_nothing_is_called_missing_from_a_file_that_was_cut(project, model):
    write(project, {DOCTOR: NEW[DOCTOR] + "Look again.\n" * 3000})
    assert [*about(project, "database-doctor")["criteria"]] == ["tier", "least-privilege"]


def test_a_models_words_cannot_act_on_a_terminal(project, model):
    model.answer.pair = {"request": "a\x1b[2J", "reason": "b\x1b]0;c\x07 \ud800"}
    assert "\x1b" not in (out := check(project).out) and "Overlaps" in out


def test_tokens_are_capped_before_they_are_spent(project, model, monkeypatch):
    monkeypatch.setenv("REAUDIT_OPINION_TOKENS_PER_DAY", "2000")
    assert opinion(project)["stopped"] == "The cap on tokens today is reached."
    assert not model.requests


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("REAUDIT_OPINION_KEY", " ", "`REAUDIT_OPINION_KEY` is not set."),
        ("REAUDIT_OPINION_KEY", "another-key", "Check `REAUDIT_OPINION_KEY`."),
        ("REAUDIT_OPINION_MODEL", "", "REAUDIT_OPINION_MODEL must be set too."),
        ("REAUDIT_OPINION_API", "soap", "must be anthropic or openai"),
        ("REAUDIT_OPINION_URL", "no address", "must be an http or https URL"),
        ("REAUDIT_OPINION_SECONDS", "soon", "must be a whole number"),
        ("XDG_CACHE_HOME", __file__, "cannot be used"),
    ],
)
def test_a_wrong_setting_is_named_and_fails_no_check(
    project, model, monkeypatch, name, value, cause
):
    monkeypatch.setenv(name, value)
    run = check(project, "--format", "json")
    assert run.code == 0 and cause in run.json["second_opinion"]["stopped"]
    assert len(model.requests) <= 1


def test_the_summary_gets_it_and_the_workflow_commands_do_not(project, model):
    run = check(project, "--format=github", "--summary", project / "summary")
    assert REQUEST in (project / "summary").read_text() and REQUEST not in run.out


@pytest.mark.parametrize("flag", ["--fix", "--diff", "--format=sarif", "--format=github"])
def test_a_run_that_could_not_show_it_is_refused(project, model, flag):
    run = check(project, flag)
    assert run.code == 2 and "--second-opinion" in run.err and not model.requests
