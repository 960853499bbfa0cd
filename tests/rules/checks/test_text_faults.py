"""Conflict markers, fences, repeated keys, sizes and file names."""

import random

import pytest

from rules.model.fix import apply_fixes
from tests.fuzz.targets import PLUGIN, audit_holds
from tests.support.files import agent, report

SKILL = ".claude/skills/ship/SKILL.md"
CONFLICT = "<<<<<<< HEAD\nOne.\n=======\nTwo.\n>>>>>>> topic\n"


def skill(body, extra=""):
    return {SKILL: agent("ship", extra=extra, body=body)}


def found(rule, files, **options):
    return [f for f in report(files, **options).findings if f.rule == rule]


def mended(files, finding):
    return apply_fixes(files[finding.path].encode(), [finding.fix]).decode()


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        (CONFLICT, [5]),
        (CONFLICT.replace("\n", "\r\n"), [5]),
        ("One.\n>>>>>>> 1a2b3c (Tidy)\n", [6]),
        (f"```python\n{CONFLICT}```\n", [6]),
        (f"A conflict looks like this:\n\n```\n{CONFLICT}```\n", []),
        ("Title\n=======\n", []),
    ],
)
def test_conflict_markers(body, lines):
    assert [f.line for f in found("conflict-markers", skill(body))] == lines


def test_a_conflict_in_a_skills_script_is_reported_when_the_change_brings_it():
    script = ".claude/skills/ship/scripts/tag.py"
    sound, broken = (skill("Go.\n") | {script: text} for text in ("pass\n", CONFLICT))
    assert [f.path for f in found("conflict-markers", broken, before=sound)] == [script]
    assert found("conflict-markers", broken | {script: CONFLICT + "#\n"}, before=broken) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("rest", ["", "\n```sh\nls\n```\n"])
def test_an_open_fence_is_closed_before_the_heading(rest, newline):
    text = agent("ship", body="```text\n2 faults\n{}\n## Rules\n\nBe brief.\n" + rest)
    files = {SKILL: text.format("").replace("\n", newline)}
    [finding] = found("unclosed-fence", files)
    assert (finding.severity, finding.line) == ("warning", 5)
    assert mended(files, finding) == text.format("```\n").replace("\n", newline)


def test_a_block_that_runs_into_prose_gets_no_fix():
    [finding] = found("unclosed-fence", skill("```json\n{}\n\nSend it.\n\n## Rules\n"))
    assert (finding.severity, finding.fix) == ("warning", None)


@pytest.mark.parametrize(
    ("body", "levels"),
    [
        ("Go.\n```\n", ["notice"]),
        ("```markdown\n# Report\n\n## Faults\n", ["notice"]),
        ("````markdown\n```sh\nls\n```\n\n## Faults\n````\n", []),
        ("~~~\n```\n~~~\n\n## Rules\n", []),
        ("Use ```inline``` code.\n\n## Rules\n", []),
        ("- ```sh\n  ls\n  ```\n\n## Rules\n", []),
    ],
)
def test_fences_that_lose_no_section(body, levels):
    assert [f.severity for f in found("unclosed-fence", skill(body))] == levels


def test_a_block_that_holds_its_own_fence_is_a_warning_only_once_shortened():
    body = "{0}markdown\n```sh\nls\n```\n{0}\n"
    short, long = skill(body.format("```")), skill(body.format("````"))
    [finding] = found("unclosed-fence", short)
    assert (finding.severity, mended(short, finding)) == ("notice", long[SKILL])
    assert [f.severity for f in found("unclosed-fence", short, before=long)] == ["warning"]


def reviewer(extra):
    return {".claude/agents/reviewer.md": agent("reviewer", extra=extra)}


@pytest.mark.parametrize(
    ("extra", "line"),
    [
        ("tools: Read\ntools: Read, Bash\n", 5),
        ("tools: Read\r\nmodel: haiku\r\ntools: Bash\r\n", 6),
        ("hooks:\n  Stop: []\n  Stop: []\n", 6),
    ],
)
def test_a_repeated_key_is_reported_where_it_wins(extra, line):
    [finding] = found("duplicate-key", reviewer(extra))
    assert (finding.line, finding.fix) == (line, None)
    assert "takes the last" in finding.message


def test_a_key_that_repeats_its_value_is_deleted():
    files = reviewer("model: haiku\ntools: Read\nmodel: haiku\n")
    [finding] = found("duplicate-key", files)
    assert mended(files, finding) == reviewer("model: haiku\ntools: Read\n")[finding.path]


@pytest.mark.parametrize(
    "extra",
    [
        "initialPrompt: |\n  user: one\n  user: two\n",
        "metadata:\n  a:\n    id: 1\n  b:\n    id: 2\n",
    ],
)
def test_keys_that_only_look_repeated_are_quiet(extra):
    assert found("duplicate-key", reviewer(extra)) == []


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        (".claude-plugin/plugin.json", '{"name": "a",\n"version": "1",\n"version": "2"}', [3]),
        (".claude-plugin/plugin.json", '{"name": "a", "author": {"name": "name"}}', []),
        (".claude-plugin/plugin.json", '{"name": "a", "//": "one", "//": "two"}', []),
        (".claude/settings.json", '{"permissions": {"deny": [],\r\n"deny": ["Bash"]}}', [2]),
    ],
)
def test_a_repeated_key_in_json(path, text, lines):
    assert [f.line for f in found("duplicate-key", {path: text})] == lines


def test_a_host_that_refuses_a_repeated_key_is_not_said_to_take_the_last():
    files = {".github/agents/a.agent.md": agent("a", extra="model: x\nmodel: y\n")}
    assert [f.rule for f in report(files).findings] == ["not-loaded"]


@pytest.mark.parametrize(
    ("lines_before", "levels"), [(1, ["notice"]), (490, ["notice"]), (0, ["notice"]), (501, [])]
)
def test_a_body_that_grows_past_the_budget(lines_before, levels):
    line = "Water the next bed.\n"
    before = skill(line * lines_before) if lines_before else {}
    findings = found("prompt-size", skill(line * 900), before=before)
    assert [f.severity for f in findings] == levels
    assert all("900 lines, and costs about 4,500 tokens" in f.message for f in findings)


@pytest.mark.parametrize("name", ["a:b.md", "why?/a.md", "aux.txt", "notes./a.md", "a\\b.md"])
def test_a_name_that_windows_refuses(name):
    path = f".claude/skills/ship/{name}"
    assert [f.path for f in found("file-name", skill("Go.\n") | {path: ""})] == [path]


def test_any_file_counts_where_the_repository_is_a_plugin():
    other = {"logs/12:00.txt": ""}
    plugin = {".claude-plugin/plugin.json": '{"name": "kit"}', "agents/a.md": agent("a")}
    assert found("file-name", skill("Go.\n") | other | {"auxiliary.md": ""}) == []
    assert len(found("file-name", plugin | other, before=plugin)) == 1


def test_names_that_differ_only_in_case():
    files = skill("Go.\n") | {".claude/skills/ship/A.md": "", ".claude/skills/ship/a.md": ""}
    [finding] = found("file-name", files)
    assert finding.related == (".claude/skills/ship/A.md",)


PIECES = [
    *("```", "```sh", "````markdown", "~~~", "  ```json", "> ```", "- ```sh", "", "", "## Rules"),
    *("Text.", "<<<<<<< HEAD", "\x0cText.\u2028", "Run `../../agents/A.md`, then @a/b.md."),
    *("Read `$CLAUDE_PLUGIN_ROOT/agents/helper.md`.", "Run ${CLAUDE_PLUGIN_ROOT}/Helper.md"),
]


@pytest.mark.parametrize("seed", range(40))
def test_the_fixes_for_any_mix_of_fences_and_paths_settle(seed):
    rng = random.Random(seed)
    text = agent("ship", body="\n".join(rng.choices(PIECES, k=10)))
    files = PLUGIN | {"kit/skills/ship/SKILL.md": text.replace("\n", rng.choice(["\n", "\r\n"]))}
    settled = audit_holds({path: text.encode() for path, text in files.items()})
    assert not any(finding.fix for finding in report(settled).findings)
