"""The terminal, JSON, SARIF, workflow commands and the page, through `reaudit check`."""

import re
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest

from tests.browser.fleet import FLEET, HOSTILE, crowd
from tests.support.files import agent, cli, write
from tests.support.repos import Checkout

A = ".claude/agents/alpha.md"
OPEN = agent("alpha", extra="allowed-tools: Read\n")
PROJECT = {path: text for path, text in FLEET.items() if not path.startswith("~")}


def check(path, *flags):
    return cli("check", path, "--no-user", *flags)


def test_the_terminal_counts_what_repeats_but_names_every_error(tmp_path):
    files = crowd(60, extra="tools: Read, Grpe\nteam: web\n")
    broken = list(files)[:8]
    write(tmp_path, files | {path: "\n" + files[path] for path in broken})
    out = check(tmp_path).out
    assert out.startswith("8 errors, 52 warnings\n")
    assert out.count("\n") < 90
    assert all(f"error[not-loaded] {path}" in out for path in broken)
    assert out.count("has no tool") == 1
    assert "and 46 more places." in out
    assert check(tmp_path, "--all").out.count("warning[unknown-tool]") == 52


def test_the_terminal_names_every_warning_that_fails_the_run(tmp_path):
    files = crowd(25, extra="tools: Read, Grpe\n") | {".github/reaudit.yml": "fail-on: warning"}
    assert check(write(tmp_path, files)).out.count("warning[unknown-tool]") == 25


def test_a_long_lines_fix_shows_where_it_differs(tmp_path):
    many = "".join(f"mcp__db__query{n}, " for n in range(12))
    write(tmp_path, {A: agent("alpha", extra=f"tools: {many}Read, grep\n")})
    assert re.search(r"\+….*Read, Grep\n", check(tmp_path).out)


@pytest.mark.parametrize("flags", [[], ["--all"], ["--card", ".claude/agents/twin.md"]])
def test_nothing_unprintable_reaches_the_terminal(tmp_path, flags):
    out = check(write(tmp_path, HOSTILE), *flags).out
    assert "onerror" in out
    assert out.replace("\n", "").isprintable()


def test_json_has_scores_versions_counts_and_the_change(tmp_path):
    repo = Checkout(tmp_path, PROJECT | {A: agent("alpha", extra="tools: Read\n")})
    write(tmp_path, {A: agent("alpha", extra="tools: Read, Bash\n")})
    document = check(repo.path, "--base", "main", "--format", "json").json
    assert re.fullmatch(r"[\d.]+", document["hosts"]["claude-code"])
    assert (document["counts"]["files"], document["counts"]["overlapping_pairs"]) == (11, 1)
    assert document["overlaps"] == []
    [shift] = document["change"]["definitions"]
    assert (shift["action"], shift["tools_gained"]) == ("edited", ["Bash"])
    scores = {d["path"]: d["score"] for d in document["definitions"]}
    assert (scores[A]["max"], scores[A]["criteria"]["tools-explicit"]) == (15, True)
    assert scores[A]["points"] == shift["after"]["score"]["points"]
    skill = scores[".claude/skills/seed-data/SKILL.md"]
    assert skill["criteria"]["observed-routing"] is None
    assert skill["gates"] == {"valid": True, "discovered": {"claude-code": True}}


def sarif_results(path):
    return check(path, "--format", "sarif").json["runs"][0]["results"]


def test_sarif_paths_start_at_the_repository_and_its_fix_applies(tmp_path):
    Checkout(tmp_path, {f"my web/{A}": OPEN})
    [result] = sarif_results(tmp_path / "my web")
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == f"my%20web/{A}"
    [edit] = result["fixes"][0]["artifactChanges"][0]["replacements"]
    lines, region = OPEN.splitlines(keepends=True), edit["deletedRegion"]
    lines[region["startLine"] - 1 : region["endLine"] - 1] = [edit["insertedContent"]["text"]]
    assert "".join(lines) == OPEN.replace("allowed-tools", "tools")


def test_a_sarif_fingerprint_outlives_a_moved_line(tmp_path):
    [first] = sarif_results(write(tmp_path, {A: OPEN}))
    [moved] = sarif_results(write(tmp_path, {A: OPEN.replace("name:", "# why\nname:")}))
    assert first["locations"] != moved["locations"]
    assert first["partialFingerprints"] == moved["partialFingerprints"]


def test_workflow_commands_keep_users_text_inside_them(tmp_path):
    name = "a,b:%0A\n::stop-commands::x.md"
    run = check(write(tmp_path, {f".claude/agents/{name}": OPEN}), "--format", "github")
    command, on_its_name, *rest = run.out.splitlines()
    assert "title=file-name" in on_its_name
    properties = re.fullmatch(r"::error (.*?)::.*allowed-tools.*", command)[1].split(",")
    assert dict(map(unquote, pair.split("=")) for pair in properties) == {
        "file": ".claude/agents/" + name.replace("\n", "\\n"),
        "line": "4",
        "endLine": "4",
        "title": "wrong-tools-key",
    }
    assert rest[0] == "reaudit: 1 error, 1 warning."
    assert run.code == 1
    assert not any("::" in line for line in rest)


def test_the_page_holds_no_element_of_the_users(tmp_path):
    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            names.update(name for name, _ in attributes)

    tags, names = [], set()
    Page().feed(check(write(tmp_path, HOSTILE), "--format", "html").out)
    assert (tags.count("script"), tags.count("img"), tags.count("template")) == (1, 0, len(HOSTILE))
    assert names.isdisjoint({"src", "href", "style", "onerror"})


@pytest.mark.parametrize("format", ["text", "json", "markdown", "github", "sarif", "html"])
def test_an_empty_folder_has_a_report_in_every_format(tmp_path, format):
    run = check(tmp_path, "--format", format)
    assert run.code == 0
    assert ('"results": []' if format == "sarif" else "No agents or skills found") in run.out


def test_summary_is_appended(tmp_path):
    write(tmp_path, {A: OPEN, "summary.md": "Earlier\n"})
    check(tmp_path, "--format", "github", "--summary", tmp_path / "summary.md")
    assert (tmp_path / "summary.md").read_text().startswith("Earlier\n## 1 error")


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--card", "alpah"], "Did you mean `alpha`?"),
        (["--card", "alpah", "--fix"], "cannot take --card"),
        (["--card", "alpha", "--format", "html"], "--card has no html form"),
        (["--diff", "--format", "json"], "cannot take --format"),
        (["--include", "x", "--format", "sarif"], "is only findings"),
        (["--summary", "/"], "cannot be written"),
    ],
)
def test_flags_that_cannot_be_met_exit_2(tmp_path, flags, says):
    run = check(write(tmp_path, {A: OPEN}), *flags)
    assert run.code == 2
    assert says in run.err
    assert (tmp_path / A).read_text() == OPEN
