import pytest

from rules.model.config import Config
from rules.model.fix import apply_fixes
from rules.model.snapshot import Entry, Mode
from rules.model.sources import Sources
from rules.review import Request, build_report
from tests.support.files import agent, report, snapshot

HOME = "kit/skills/ship"
PATH = f"{HOME}/SKILL.md"


def files(body, *others):
    plugin = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'}
    return plugin | {PATH: agent("ship", body=body)} | {path: f"{path[-4:]}\n" for path in others}


def found(project, **options):
    return [f for f in report(project, **options).findings if f.rule == "broken-reference"]


def fixed(project, finding):
    return apply_fixes(project[finding.path].encode(), [finding.fix]).decode().split("---\n")[2]


@pytest.mark.parametrize(
    "body",
    [
        "Follow [the list](list.md#top).",
        "| Rollback | [guide](../rollback/SKILL.md) |",
        "- `references/limits.md`: the limits",
        "See `assets/dashboard.json`.",
        "## Examples\n\n- [Worked cases](examples.md)",
        "## Example output\n\nSee [a full report](report.md).",
        "Format: [the template](assets/report.md)",
        'For "quick" runs, see [the list](list.md) under "Short".',
        "```bash\npython ${CLAUDE_SKILL_DIR}/scripts/tag.py\n```",
        "```python\n# See references/limits.md\n```",
    ],
)
def test_a_missing_file_is_found(body):
    assert [f.severity for f in found(files(body))] == ["warning"]


@pytest.mark.parametrize(
    ("body", "others"),
    [
        ("[a](my%20notes.md) [b](#top) [c](https://a.example/b.md)", [f"{HOME}/my notes.md"]),
        ("| [ID](url) | [a]({path}/a.md) | `[a](b.md)` |", []),
        ("```markdown\n[first](0001-first.md)\n```", []),
        ("Defined in [the config](../../../vite.config.ts).", []),
        ("[outside](../../../../other/README.md)", []),
        ("Run `scripts/deploy.sh` in the project.", []),
        ("Save the result to `references/result.md`.", []),
        ("Split it up (e.g. `references/aws.md`).", []),
        ("Write notes to `references/notes.md`.\n\nLater, read `references/notes.md`.", []),
        ("Save state to `${CLAUDE_SKILL_DIR}/state.json`.", []),
        ("If `${CLAUDE_SKILL_DIR}/config.json` exists, read it.", []),
        ("Run `scripts/deploy.sh` from the repository root.", [f"{HOME}/scripts/tag.py"]),
        ("Link syntax is [text](page.md).", []),
        ('Write "See the [setup guide](setup.md)".', []),
        ("- Good: [Install](../install.md)\n- Bad: [here](../install.md)", []),
        ("Add a row to the index:\n\n| [ADR 1](001-postgres.md) | Accepted |", []),
        ("## Example output\n\n- [Login](specs/login.md)", []),
        ("Follow [your own notes](../../../CLAUDE.local.md).", []),
        ("Read `references/api.md` in the `billing` skill.", []),
        ("See the `billing` skill's `references/api.md`.", []),
        (
            "`audit` has `references/limits.md`.\n\nA.\n\nB.\n\nC.\n\nSee `references/limits.md`.",
            ["kit/skills/audit/references/limits.md"],
        ),
        ("Read `references/local.md` if it exists.", []),
        ("See `references/limits.md`.", ["kit/references/limits.md"]),
        (
            "The `audit` skill has them in\n`references/limits.md`.",
            ["kit/skills/audit/references/limits.md"],
        ),
        ("SKILL.md is short. " * 4 + "\n- `references/patterns.md`: detail", []),
        ("Work in a local clone of the tool.\n\n- `references/pins.md`: the pins", []),
    ],
)
def test_other_paths_are_not(body, others):
    assert found(files(body, *others)) == []


def test_a_projects_skill_may_mean_the_projects_assets():
    body = "Colours come from `assets/theme.css`."
    own, app = {".claude/skills/ship/SKILL.md": agent("ship", body=body)}, {"src/assets/a.png": ""}
    assert found(own | app) == []
    assert len(found(own)) == 1
    assert len(found(own | app | {".claude/skills/ship/assets/b.png": ""})) == 1
    # A plugin's skill is used in other projects.
    assert len(found(files(body) | app)) == 1


def test_a_submodule_may_hold_the_file():
    project = snapshot(files("[a](docs/a.md)"))
    project = project.changed({"docs": Entry(f"{HOME}/docs", Mode.SUBMODULE, "0" * 40, 0)})
    findings = build_report(Request(Sources(project), Config())).findings
    assert "broken-reference" not in {f.rule for f in findings}


@pytest.mark.parametrize(
    ("written", "actual", "new"),
    [
        ("limits.md", f"{HOME}/docs/limits.md", "docs/limits.md"),
        ("./references/limits.md", f"{HOME}/references/Limits.md", "./references/Limits.md"),
        ("assets/flow.yml", f"{HOME}/assets/flow.yaml", "assets/flow.yaml"),
        ("references/a.md", "kit/skills/audit/references/a.md", "../audit/references/a.md"),
        ("../agents/notes.txt.md", "kit/agents/notes.txt.md", "../../agents/notes.txt.md"),
    ],
)
def test_the_fix_writes_the_real_path_on_every_line(written, actual, new):
    body = "See [one]({0}#top).\n\nAnd [two]({0}).\n"
    project = files(body.format(written), actual)
    first, second = found(project)
    assert (first.severity, second.severity) == ("warning", "notice")
    assert fixed(project, first) == body.format(new)


def test_two_candidates_give_no_fix():
    [finding] = found(files("[a](a.md)", f"{HOME}/x/a.md", f"{HOME}/y/a.md"))
    assert finding.fix is None


def test_a_renamed_script_is_followed_into_a_command():
    body = "```bash\npython ./scripts/{}.py --all\n```\n"
    before = files(body.format("tag")) | {f"{HOME}/scripts/tag.py": "pass\n"}
    after = files(body.format("tag")) | {f"{HOME}/scripts/label.py": "pass\n"}
    [finding] = found(after, before=before)
    assert fixed(after, finding) == body.format("label")


def test_removing_a_file_is_reported_but_an_old_fault_is_not():
    body = "[old](old.md)\n\nRun `scripts/tag.py`.\n"
    [finding] = found(files(body), before=files(body, f"{HOME}/scripts/tag.py"))
    assert (finding.line, finding.severity) == (7, "warning")
    assert found(files("Intro.\n" + body), before=files(body)) == []


def test_a_skill_that_moves_keeps_its_links():
    text, shared = agent("ship", body="[a](../../docs/a.md)\n"), {"docs/a.md": "a\n"}
    after = shared | {".claude/skills/ship/SKILL.md": text}
    [finding] = found(after, before=shared | {"skills/ship/SKILL.md": text})
    assert fixed(after, finding) == "[a](../../../docs/a.md)\n"


def test_a_linked_skill_is_reported_once_where_it_lives():
    project = files("[a](a.md)") | {".claude/skills/ship": {"symlink": f"../../{HOME}"}}
    assert [f.path for f in found(project)] == [PATH]
