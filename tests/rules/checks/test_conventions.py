from datetime import timedelta

import pytest

from rules.model.config import Config
from rules.model.fix import apply_fixes
from tests.support.files import agent, report
from tests.support.suites import SUITE_PATH, TODAY, recorded, run

STEPS = "1. Raise the version number.\n2. Write the release notes.\n3. Tag it and push the tag.\n"
SKILL = {".claude/skills/release/SKILL.md": agent("release", body=STEPS)}


def found(rule, files, **options):
    return [f for f in report(files, **options).findings if f.rule == f"convention-{rule}"]


def scoped(glob, body="Be brief.\n", name="a"):
    return {f".github/instructions/{name}.instructions.md": f'---\napplyTo: "{glob}"\n---\n{body}'}


@pytest.mark.parametrize(
    "path",
    [
        "AGENTS.md",
        "api/CLAUDE.md",
        ".claude/CLAUDE.md",
        ".github/copilot-instructions.md",
        ".github/instructions/x/a.instructions.md",
    ],
)
def test_each_kind_of_guide_is_read(path):
    [finding] = found("dead-link", {path: "Intro.\n\n[a](a.md) [b](b.md)\n[c](c.md)\n"})
    assert (finding.path, finding.line, finding.severity) == (path, 3, "notice")


def test_fixtures_samples_ignored_files_and_links_are_left_out():
    text = "[a](a.md)\n"
    files = dict.fromkeys(("tests/AGENTS.md", "templates/CLAUDE.md", "old/AGENTS.md"), text)
    files |= {"AGENTS.md": text, "CLAUDE.md": {"symlink": "AGENTS.md"}, "MY-AGENTS.md": text}
    findings = found("dead-link", files, config=Config(ignore=("old/",)))
    assert [f.path for f in findings] == ["AGENTS.md"]


@pytest.mark.parametrize(
    ("text", "count"),
    [("@docs/gone.md", 1), ("@docs/a.md `@b.md` me@c.md @~/d.md @CLAUDE.local.md", 0)],
)
def test_imports(text, count):
    assert len(found("dead-link", {"CLAUDE.md": text, "docs/a.md": ""})) == count


def test_a_link_that_the_change_broke_is_a_warning_with_the_new_path():
    guide = {"AGENTS.md": "[old](old.md)\n\n[how](docs/how.md#top)\n"}
    before, after = guide | {"docs/how.md": "How.\n"}, guide | {"manual/use.md": "How.\n"}
    [finding] = found("dead-link", after, before=before)
    assert (finding.line, finding.severity) == (3, "warning")
    assert b"(manual/use.md#top)" in apply_fixes(guide["AGENTS.md"].encode(), [finding.fix])
    assert [f.severity for f in found("dead-link", guide, before=before)] == ["warning"]
    assert [f.severity for f in found("dead-link", guide, before={})] == ["notice"]


@pytest.mark.parametrize(
    ("glob", "subject"),
    [
        ("**", None),
        ("*.ts", None),
        ("**/*.{js,ts}", None),
        ("src/**/*.ts, **/*.vue", None),
        ("./src", None),
        ("**/*.{py,pyi}", "**/*.{py,pyi}"),
        ("src/**/*.ts,lib/**", "lib/**"),
    ],
)
def test_globs(glob, subject):
    findings = found("unmatched-glob", scoped(glob) | {"src/app.ts": ""})
    assert [f.subject for f in findings] == [subject] * bool(subject)


def test_a_how_to_that_a_skill_has_too():
    [finding] = found("duplicate-how-to", SKILL | {"AGENTS.md": "# Releases\n" + STEPS})
    assert (finding.path, finding.line, finding.related) == ("AGENTS.md", 2, (*SKILL,))


@pytest.mark.parametrize(
    "files",
    [
        {"web/AGENTS.md": STEPS, "api/AGENTS.md": STEPS},
        scoped("*.go", STEPS) | scoped("*.py", STEPS, "b"),
        {"AGENTS.md": STEPS, "CLAUDE.md": {"symlink": "AGENTS.md"}},
        {"AGENTS.md": STEPS, "CLAUDE.md": STEPS.replace("Tag it", "Build it")},
        dict.fromkeys(("AGENTS.md", "CLAUDE.md"), "1. Build\n2. Test\n3. Ship\n"),
    ],
)
def test_what_is_no_duplicate(files):
    assert found("duplicate-how-to", files) == []


@pytest.mark.parametrize(
    "files",
    [
        {"AGENTS.md": "- Always squash commits.\n- **Never** squash commits.\n"},
        {"AGENTS.md": "Use tabs instead of spaces.", "CLAUDE.md": "Use spaces instead of tabs."},
        {"AGENTS.md": "Do not use `yarn`: it is slow."} | scoped("**", "Always use yarn."),
    ],
)
def test_direct_opposites_conflict(files):
    assert len(found("conflict", files)) == 1


@pytest.mark.parametrize(
    "files",
    [
        {"AGENTS.md": "Always use npm.", "web/AGENTS.md": "Never use npm."},
        {"AGENTS.md": "Always use mocks in unit tests.\nNever use mocks in system tests."},
        {"AGENTS.md": "# Project rules\n## Web\nAlways use tabs.\n## Server\nNever use tabs."},
        {"AGENTS.md": "Never use npm.\n\nDon't:\n- Use npm"},
        {"AGENTS.md": "**Use it when:** rows are read.\n\n**Don't use it when:** rows are locked."},
        {"AGENTS.md": "Use Redis for:\n- sessions\n\nDo not use Redis for:\n- orders"},
        {"AGENTS.md": "Always use tabs (Go).\n\nNever use tabs (YAML)."},
        {"AGENTS.md": "Always use tabs - in all Go files.\n\nNever use tabs - in any YAML file."},
        {"AGENTS.md": "Never use npm.\n\nWhen publishing:\n- Always use npm"},
        {"AGENTS.md": "Never use npm.\n```\nAlways use npm.\n```"},
        scoped("*.go", "Always use tabs.") | scoped("*.py", "Never use tabs.", "b"),
    ],
)
def test_orders_for_different_cases_do_not(files):
    assert found("conflict", files) == []


@pytest.mark.parametrize(
    ("rule", "guard"),
    [
        ("NEVER force-push.", {".husky/pre-push": "exit 1 # no force pushes"}),
        ("You must never commit secrets.", {".pre-commit-config.yaml": "- id: gitleaks"}),
        ("Never commit `.env` files.", {".gitignore": ".env\n"}),
        ("Never edit files in `generated/`.", {".github/workflows/a.yml": "git diff generated"}),
    ],
)
def test_a_prohibition_is_reported_until_something_backs_it(rule, guard):
    files = {"AGENTS.md": rule, ".github/workflows/ci.yml": "on: push\nx: ${{ secrets.A }}"}
    assert len(found("unenforced-rule", files)) == 1
    assert found("unenforced-rule", files | guard) == []


@pytest.mark.parametrize(
    "rule", ["Never write vague commit messages.", "Never run `make seed` against production."]
)
def test_a_prohibition_that_takes_judgement_needs_no_hook(rule):
    assert found("unenforced-rule", {"AGENTS.md": rule}) == []


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("These skills are tested on Codex and GitHub Copilot.", "Codex\nCopilot"),
        ("Supported runtimes: Claude Code", "Claude Code"),
        ("This file guides Claude Code when it works in this repository.", None),
        ("- Works with Codespaces and Copilot", None),
        ("Check that your skill works with Codex.", None),
        ("The skills do not work with Codex.", None),
    ],
)
def test_claims_of_support(text, subject):
    findings = found("unverified-runtime", SKILL | {"AGENTS.md": text})
    assert [f.subject for f in findings] == [subject] * bool(subject)
    assert found("unverified-runtime", {"AGENTS.md": text}) == []


@pytest.mark.parametrize(("age", "subject"), [(0, "Codex"), (91, "Claude Code\nCodex")])
def test_a_current_run_backs_the_claim_for_its_host(age, subject):
    [path] = SKILL
    suite = f"target: {path}\nowner: a\ntasks: [{{id: a, prompt: Go., success: [{{output: b}}]}}]\n"
    files = SKILL | {SUITE_PATH: suite, "AGENTS.md": "The skills work in Claude Code and Codex."}
    files = recorded(files, [run("a")], path, date=TODAY - timedelta(age))
    assert [f.subject for f in found("unverified-runtime", files, today=TODAY)] == [subject]
