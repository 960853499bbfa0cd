"""Paths in agents and commands, paths that a change breaks, and paths that fail once installed."""

import pytest

from rules.model.fix import apply_fixes
from tests.support.files import agent, report

KIT = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'}
PROMPTS = {
    "agent": ".claude/agents/ship.md",
    "command": ".claude/commands/ship.md",
    "skill": ".claude/skills/ship/SKILL.md",
    "copilot": ".github/agents/ship.agent.md",
    "plugin agent": "kit/agents/ship.md",
    "plugin command": "kit/commands/ship.md",
    "plugin skill": "kit/skills/ship/SKILL.md",
}
ROOT, OWN = "${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_SKILL_DIR}"


def project(kind, body, *others):
    files = {PROMPTS[kind]: agent("ship", body=body + "\n")}
    return KIT | files | {path: f"All about {path.rpartition('.')[2]}.\n" for path in others}


def found(files, rule="broken-reference", **options):
    return [f for f in report(files, **options).findings if f.rule == rule]


def mended(files, finding):
    return apply_fixes(files[finding.path].encode(), [finding.fix]).decode().split("---\n")[2]


@pytest.mark.parametrize(
    ("kind", "text", "written", "actual", "new"),
    [
        ("plugin agent", "Run `{}`.", f"{ROOT}/tag.py", "kit/bin/tag.py", f"{ROOT}/bin/tag.py"),
        ("plugin skill", "See [it]({}).", f"{ROOT}/A.md", "kit/a.md", f"{ROOT}/a.md"),
        ("command", "Read @{}, then go.", "docs/Beds.md", "docs/beds.md", "docs/beds.md"),
        (
            "copilot",
            "Read #file:{} first.",
            "guides/beds.md",
            "docs/guides/beds.md",
            "docs/guides/beds.md",
        ),
        ("copilot", "Use #file:{} then go.", "./b.md,", ".github/agents/b.md", "./b.md ,"),
        (
            "skill",
            "- **{}**: the rest",
            "assets/a.md",
            ".claude/skills/ship/assets/A.md",
            "assets/A.md",
        ),
        ("agent", "See [it]({}).", "../docs/beds.md", "docs/beds.md", "../../docs/beds.md"),
        ("agent", "```sh\npython {}\n```", "../../x/tag.py", "a/x/tag.py", "../../a/x/tag.py"),
        ("skill", "Read {}.", "FORMS.md", ".claude/skills/ship/forms.md", "forms.md"),
    ],
)
def test_a_path_that_leads_nowhere_is_pointed_at_its_file(kind, text, written, actual, new):
    files = project(kind, text.format(written), actual)
    [finding] = found(files)
    assert finding.severity == "warning"
    assert mended(files, finding) == text.format(new) + "\n"


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("plugin agent", "See [the design](docs/design.md) of the project."),
        ("plugin command", "Read @docs/plan.md."),
        ("plugin skill", f"Write the log to `{ROOT}/log.txt`."),
        ("plugin skill", f'```json\n{{"command": "{ROOT}/check.sh"}}\n```'),
        ("plugin skill", f"Use `{ROOT}` in hooks:\n\n```sh\nbash {ROOT}/check.sh\n```"),
        ("command", "Install @types/node.js, and mail a@docs/b.md."),
        ("command", "Read @docs/$1.md and @docs/<name>.md."),
        ("command", "Read @docs/notes.md if it exists."),
        ("skill", "Update README.md."),
    ],
)
def test_other_paths_are_quiet(kind, body):
    assert found(project(kind, body, "docs/beds.md", ".claude/skills/ship/readme.md")) == []


@pytest.mark.parametrize("kind", PROMPTS)
def test_a_renamed_file_is_followed_in_every_kind_of_prompt(kind):
    body = "First read `docs/{}.md`."
    before = project(kind, body.format("beds"), "docs/beds.md")
    after = project(kind, body.format("beds"), "docs/plots.md")
    [finding] = found(after, before=before)
    assert mended(after, finding) == body.format("plots") + "\n"


def test_a_deleted_file_or_folder_is_reported_where_it_is_named():
    body = "Follow STYLE.md.\n\nThe samples are in `docs/samples/`."
    before = project("agent", body, "STYLE.md", "docs/samples/a.txt")
    first, second = found(project("agent", body), before=before)
    assert (first.severity, first.line, second.line) == ("warning", 5, 7)


@pytest.mark.parametrize(
    ("kind", "body", "gone"),
    [
        ("plugin agent", "Edit `src/index.ts`.", "src/index.ts"),
        ("plugin agent", "Read README.md.", "README.md"),
        ("agent", "`docs/beds.md` was removed.", "docs/beds.md"),
        ("agent", "Save the plan to `docs/beds.md`.", "docs/beds.md"),
        ("agent", "Read https://example.com/docs/beds.md.", "docs/beds.md"),
        ("agent", "Read `api/docs/beds.md`.", "docs/beds.md"),
    ],
)
def test_a_namesake_of_a_deleted_file_is_quiet(kind, body, gone):
    assert found(project(kind, body), before=project(kind, body, gone)) == []


def test_a_sound_path_that_is_rewritten_wrongly_is_restored():
    before = project("agent", "Read `docs/garden/beds.md`.", "docs/garden/beds.md")
    after = project("agent", "Read `garden/docs/beds.md`.", "docs/garden/beds.md")
    [finding] = found(after, before=before)
    assert mended(after, finding) == "Read `docs/garden/beds.md`.\n"


TAG = "kit/skills/ship/scripts/tag.py"


@pytest.mark.parametrize(
    ("kind", "written", "new"),
    [
        ("plugin agent", "../skills/ship/scripts/tag.py", f"{ROOT}/skills/ship/scripts/tag.py"),
        ("plugin command", "skills/ship/scripts/tag.py", f"{ROOT}/skills/ship/scripts/tag.py"),
        ("plugin skill", TAG, f"{OWN}/scripts/tag.py"),
        ("plugin skill", "~/.claude/skills/ship/scripts/tag.py", f"{OWN}/scripts/tag.py"),
        ("plugin skill", ".claude/skills/ship/scripts/tag.py", f"{OWN}/scripts/tag.py"),
        ("plugin skill", "$CLAUDE_SKILL_DIR/scripts/tag.py", f"{OWN}/scripts/tag.py"),
        (
            "plugin command",
            f"{OWN}/skills/ship/scripts/tag.py",
            f"{ROOT}/skills/ship/scripts/tag.py",
        ),
        ("skill", f"{ROOT}/scripts/tag.py", f"{OWN}/scripts/tag.py"),
        ("skill", "${CLAUDE_SKILL_ROOT}/scripts/tag.py", f"{OWN}/scripts/tag.py"),
    ],
)
def test_a_path_that_fails_once_installed_is_anchored(kind, written, new):
    body = "```sh\npython {} --all\n```"
    files = project(kind, body.format(written), TAG, ".claude/skills/ship/scripts/tag.py")
    [finding] = found(files, "install-path")
    assert mended(files, finding) == body.format(new) + "\n"
    assert found(files) == []


@pytest.mark.parametrize("written", [f"{ROOT}/../shared/style.md", "../../../shared/style.md"])
def test_a_file_outside_the_plugin_is_not_installed(written):
    files = project("plugin skill", f"Follow [the style]({written}).", "shared/style.md")
    [finding] = found(files, "install-path")
    assert "outside the plugin's folder" in finding.message
    assert finding.fix is None


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("plugin skill", "Run `python scripts/tag.py`."),
        ("plugin skill", f"Run `python {ROOT}/skills/ship/scripts/tag.py`."),
        ("plugin skill", "To install it: `cp -r ship ~/.claude/skills/ship`."),
        ("plugin skill", "Run `python ${CLAUDE_SKILL_DIR:-.}/scripts/tag.py`."),
        ("plugin skill", "Hooks can run `$CLAUDE_PLUGIN_ROOT/check.sh`."),
        ("plugin skill", "Run `python ${CLAUDE_PLUGIN_DATA}/scripts/tag.py`."),
        ("plugin agent", "The tagger is `skills/ship/scripts/tag.py`."),
        ("agent", f"Run `python {TAG}`."),
    ],
)
def test_a_path_that_holds_once_installed_is_quiet(kind, body):
    assert found(project(kind, body, TAG), "install-path") == []


def test_an_extensions_command_cannot_run_a_script_of_its_own_repository():
    files = {
        "gemini-extension.json": '{"name": "kit", "version": "1.0.0"}',
        "commands/init.toml": 'prompt = "Run `node src/init.js` and report."\n',
        "src/init.js": "",
    }
    [finding] = found(files, "install-path")
    assert "`src/init.js` is looked for in the user's project" in finding.message


def test_many_paths_share_one_fix():
    body = "\n".join(f"See [it]({{0}}{name}.md)." for name in "abcde")
    others = (f".claude/skills/ship/docs/{name}.md" for name in "abcde")
    files = project("skill", body.format(""), *others)
    findings = found(files)
    assert len(findings) == 5
    assert {mended(files, finding) for finding in findings} == {body.format("docs/") + "\n"}


@pytest.mark.parametrize(
    ("kind", "text", "dead"),
    [
        ("plugin skill", "- `./plan.md`: the plan\n- `./review.md`: the review", "./review.md"),
        ("plugin skill", "- `./plan.md`: the plan\n- Write the result to `./review.md`", None),
        ("plugin skill", "Use `./plan.md`." + "\n" * 9 + "Update `./review.md`.", None),
        ("plugin skill", "Update `./review.md` in the project.", None),
        ("skill", "Read first:\n\n- `.claude/skills/lore/map.md`", ".claude/skills/lore/map.md"),
        ("agent", "See `.agents/skills/lore/SKILL.md`.", ".agents/skills/lore/SKILL.md"),
        ("skill", "Read `.claude/skills/lore/map.md`, if present.", None),
        ("skill", "Read the notes, then create `.claude/skills/lore/SKILL.md`.", None),
        ("skill", "Read `.claude/skills/ship/plan.md`.", None),
        ("plugin skill", "Read `.claude/skills/lore/map.md`.", None),
        ("plugin skill", "[Lore](/.claude/skills/lore/SKILL.md)", "/.claude/skills/lore/SKILL.md"),
        ("plugin skill", "[The plan](/.claude/skills/ship/plan.md)", None),
    ],
)
def test_a_document_beside_a_skill_or_in_another_must_be_there(kind, text, dead):
    files = project(kind, text, "kit/skills/ship/plan.md", ".claude/skills/ship/plan.md")
    assert [f.message.split("`")[1] for f in found(files)] == ([dead] if dead else [])


def test_a_link_into_a_hosts_folder_is_pointed_at_the_plugins_own_skill():
    files = project("plugin skill", "[Lore](/.claude/skills/lore/SKILL.md)")
    files["kit/skills/lore/SKILL.md"] = agent("lore", "Use to look up a plant's history.")
    (finding,) = found(files)
    assert mended(files, finding) == "[Lore](../lore/SKILL.md)\n"


def test_an_edit_to_a_manifest_is_not_said_to_affect_nothing():
    before = project("plugin skill", "Ship it.")
    edited = {"kit/.claude-plugin/plugin.json": '{"name": "kit", "keywords": ["ship"]}'}
    assert report(before | edited, before=before).is_affected
    assert not report(before | {"notes.txt": "Later.\n"}, before=before).is_affected
