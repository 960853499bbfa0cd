"""The rules about several files: names that clash, calls that dangle, listings that overflow."""

import pytest

from rules.model.config import Config
from tests.support.files import agent, report

A, B, COMMAND = ".claude/agents/alpha.md", ".claude/agents/beta.md", ".claude/commands/go.md"
SKILL = ".claude/skills/{}/SKILL.md"


def found(rule, files, **options):
    return [f for f in report(files, **options).findings if f.rule == rule]


def test_a_collision_is_put_on_the_file_that_took_the_name():
    before = {A: agent("alpha"), B: agent("beta")}
    after = {A: agent("alpha", body="Edited too.\n"), B: agent("alpha", "Use for beta work.")}
    [finding] = found("name-collision", after, before=before)
    assert (finding.path, finding.line, finding.related) == (B, 2, (A,))
    assert "undefined" in finding.message
    assert finding.fix.replacement == "name: beta\n"


def test_no_name_is_suggested_that_is_taken_too():
    files = {A: agent("alpha"), B: agent("alpha", "Use for beta work."), A + "2.md": agent("beta")}
    [finding] = found("name-collision", files, before={A: files[A], A + "2.md": agent("beta")})
    assert finding.fix is None


def test_codex_names_its_winner():
    text = 'name = "x"\ndescription = "Use for {}."\ndeveloper_instructions = "Work."\n'
    files = {f".codex/agents/{stem}.toml": text.format(stem) for stem in ("a", "b")}
    [finding] = found("name-collision", files)
    assert "Only `.codex/agents/a.toml` is used by Codex" in finding.message
    assert (finding.path, finding.fix.replacement) == (".codex/agents/b.toml", 'name = "b"\n')


def test_sibling_packages_do_not_collide():
    assert not report({f"web/{A}": agent("alpha"), f"api/{A}": agent("alpha")}).failing


@pytest.mark.parametrize(
    ("path", "dead"), [(A, f"hides `~/{A}`"), (SKILL.format("alpha"), "hides this file")]
)
def test_shadowing_names_the_dead_copy(path, dead):
    files = {path: agent("alpha"), f"~/{path}": agent("alpha", "Use for my own work.")}
    [finding] = found("shadowed", files)
    assert (finding.path, finding.severity) == (path, "warning")
    assert dead in finding.message


def test_identical_copies_are_a_notice_until_they_differ():
    same = {A: agent("alpha"), f"~/{A}": agent("alpha")}
    assert [f.severity for f in found("shadowed", same)] == ["notice"]
    edited = {**same, A: agent("alpha", body="Other words.\n")}
    assert [f.severity for f in found("shadowed", edited, before=same)] == ["warning"]


@pytest.mark.parametrize(
    "call",
    [
        'subagent_type: "{}"',
        "Use the {} agent.",
        "Hand it to the `{}` subagent.",
        "Ask @agent-{} now.",
    ],
)
def test_a_rename_leaves_calls_dangling_and_the_fix_follows_it(call):
    before = {A: agent("alpha"), COMMAND: f"Start.\n{call.format('alpha')}\n"}
    [finding] = found("dangling-agent", {**before, A: agent("omega")}, before=before)
    assert (finding.path, finding.line, finding.severity) == (COMMAND, 2, "error")
    assert finding.fix.replacement == call.format("omega") + "\n"


@pytest.mark.parametrize(
    "text",
    [
        'subagent_type: "general-purpose"',
        'subagent_type: "other-plugin:helper"',
        'subagent_type: "my-agent"',
        "This is an alpha release; see docs/alpha agent notes.",
    ],
)
def test_what_is_no_call_to_the_removed_agent(text):
    before = {A: agent("alpha"), B: agent("beta"), COMMAND: text}
    assert found("dangling-agent", {B: agent("beta"), COMMAND: text}, before=before) == []


def test_a_target_that_is_skipped_raises_only_not_loaded():
    before = {B: agent("alpha"), COMMAND: 'subagent_type: "alpha"'}
    findings = report({**before, B: "\n" + before[B]}, before=before).findings
    assert [f.rule for f in findings] == ["not-loaded"]


@pytest.mark.parametrize(("name", "severity"), [("ghost", "warning"), ("other:style", "notice")])
def test_a_preloaded_skill_that_is_not_there(name, severity):
    [finding] = found("unresolved-skill", {A: agent("alpha", extra=f"skills: [{name}]\n")})
    assert finding.severity == severity


def test_moving_a_preloaded_skill_is_an_error_with_the_new_name():
    user = {A: agent("alpha", extra="skills:\n  - style\n")}
    before = {**user, SKILL.format("style"): agent("style", body="Write plainly.\n")}
    after = {**user, SKILL.format("voice"): agent("voice", body="Write plainly.\n")}
    [finding] = found("unresolved-skill", after, before=before)
    assert (finding.severity, finding.fix.replacement) == ("error", "  - voice\n")


def test_only_the_change_that_passes_the_budget_is_told():
    def skills(number):
        return {SKILL.format(f"s{n}"): agent(f"s{n}", f"w{n} " * 250) for n in range(number)}

    assert found("listing-budget", skills(30)) == []
    [finding] = found("listing-budget", skills(40), before=skills(30))
    assert finding.path not in skills(30)
    later = report(skills(41), before=skills(40))
    assert "listing-budget" not in {f.rule for f in (*later.findings, *later.change.resolved)}


class TestLevels:
    RETIRED = "tools: Read, MultiEdit\n"

    def test_a_comment_suppresses_a_warning_and_is_counted(self):
        result = report(
            {A: agent("alpha", extra="# reaudit: ignore[unknown-tool]\n" + self.RETIRED)}
        )
        assert [f.rule for f in result.suppressed] == ["unknown-tool"]
        assert "unknown-tool" not in {f.rule for f in result.findings}

    def test_not_from_the_prompt(self):
        text = agent("alpha", extra=self.RETIRED, body="# reaudit: ignore[unknown-tool]\n")
        assert found("unknown-tool", {A: text})

    def test_never_an_error(self):
        extra = "allowed-tools: Read # reaudit: ignore[wrong-tools-key]\n"
        assert found("wrong-tools-key", {A: agent("alpha", extra=extra)})

    def test_nor_a_rule_that_the_config_raises_to_an_error(self):
        text = agent("alpha", extra="# reaudit: ignore[unknown-tool]\n" + self.RETIRED)
        config = Config(rules={"unknown-tool": "error"})
        result = report({A: text}, before={A: agent("alpha")}, config=config)
        assert not result.passed and not result.suppressed

    @pytest.mark.parametrize(("level", "expected"), [("error", ["error"]), ("off", [])])
    def test_the_config_sets_a_rules_level(self, level, expected):
        config = Config(rules={"unknown-tool": level})
        findings = found("unknown-tool", {A: agent("alpha", extra=self.RETIRED)}, config=config)
        assert [f.severity for f in findings] == expected


@pytest.mark.parametrize(
    "call",
    [
        '- `subagent_type`: "log-reader"',
        'Use subagent_type="log-reader"',
        "Launch 2-3 log-reader agents in parallel.",
        "Then spawn **log-reader** on the result.",
    ],
)
def test_other_ways_to_call_an_agent_that_is_removed(call):
    files = {COMMAND: call + "\n", B: agent("beta")}
    [finding] = found("dangling-agent", files, before=files | {A: agent("log-reader")})
    assert (finding.path, finding.severity) == (COMMAND, "error")


def test_renaming_a_plugin_breaks_the_calls_that_name_it():
    manifest, call = ".claude-plugin/plugin.json", 'Use subagent_type: "{}:alpha".\n'
    files = {"agents/alpha.md": agent("alpha"), "commands/go.md": call.format("kit")}
    before, after = (files | {manifest: f'{{"name": "{name}"}}'} for name in ("kit", "box"))
    [finding] = found("dangling-agent", after, before=before)
    assert finding.fix.replacement == call.format("box")


def test_a_namesake_in_another_host_answers_only_that_hosts_calls():
    text = 'name = "{}"\ndescription = "Use for {}."\ndeveloper_instructions = "{}"\n'
    files = {
        COMMAND: "Use the `alpha` agent.\n",
        ".codex/agents/alpha.toml": text.format("alpha", "sums", "Work."),
        ".codex/agents/beta.toml": text.format("beta", "prose", "Use the `alpha` agent."),
    }
    findings = found("dangling-agent", files, before=files | {A: agent("alpha")})
    assert [f.path for f in findings] == [COMMAND]


def test_a_listing_that_stays_over_its_budget_is_neither_new_nor_resolved():
    def long(n, words):
        return agent(f"a{n}", f"Use for t{n}." + f" w{n}" * words)

    before = {f".claude/agents/a{n}.md": long(n, 8000 + n) for n in range(4)}
    moved = {f"web/{path}": text for path, text in before.items()}
    moved["web/.claude/agents/a0.md"] = long(0, 9000)
    for after in (moved, dict(list(before.items())[:3])):
        assert found("listing-budget", after)
        change = report(after, before=before)
        assert (change.findings, change.change.resolved) == ((), ())


def test_an_endpoint_is_no_call_to_a_removed_command():
    after = {".claude/commands/probe.md": "Check that the `/health` endpoint answers.\n"}
    before = after | {".claude/commands/health.md": "Report on the service.\n"}
    assert report(after, before).findings == ()


@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        ("This replaces the old `keeper` agent.", False),
        ("Use the old `keeper` agent.", True),
        ("The `keeper` agent was removed in the spring.", False),
    ],
)
def test_telling_of_a_removed_agent_is_no_call(text, is_call):
    after = {".claude/agents/warden.md": agent("warden", body=f"{text}\n")}
    before = after | {".claude/agents/keeper.md": agent("keeper")}
    assert bool(report(after, before).findings) == is_call


@pytest.mark.parametrize(
    "text",
    [
        'Use `subagent_type: "kit:scout"`, not `subagent_type: "scout"`.',
        'Use `subagent_type: "kit:scout"` (or `subagent_type: "scout"` if installed by hand).',
    ],
)
def test_a_short_name_beside_the_full_one_is_no_call(text):
    files = {
        "kit/.claude-plugin/plugin.json": '{"name": "kit"}',
        "kit/agents/scout.md": agent("scout"),
        "kit/commands/go.md": f"---\ndescription: Scout the code.\n---\n{text}\n",
    }
    assert report(files).findings == ()


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("Merged from the `keeper` agent.", []),
        ("Mail @keeper on GitHub for review.", []),
        ("```python\n@keeper\ndef f(): pass\n```", []),
        ("If a `keeper` agent is available, use it; otherwise do it yourself.", []),
        ("Use the `keeper` agent (if available).", []),
        ("If installed, use the `keeper` agent.", []),
        ("Questions go to @keeper.", ["warning"]),
        ("Delegate the books to @keeper.", ["error"]),
        ("Then @agent-keeper takes over.", ["error"]),
        ("Use the `keeper` agent if tests are present.", ["error"]),
    ],
)
def test_only_a_sure_call_to_a_removed_agent_is_an_error(text, levels):
    after = {".claude/agents/warden.md": agent("warden", body=f"{text}\n")}
    before = after | {".claude/agents/keeper.md": agent("keeper")}
    assert [finding.severity for finding in report(after, before).findings] == levels


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Run `/ship-it` before you merge.", ["unresolved-skill"]),
        ("Use the `keeper` agent for the books.", ["dangling-agent"]),
        ("The old `/ship-it` is gone, and the code lies in src/ship-it.", []),
    ],
)
def test_a_guide_that_calls_what_the_change_removes_is_a_warning(text, rules):
    after = {"CLAUDE.md": f"# Notes\n\n{text}\n"}
    gone = {".claude/commands/ship-it.md": "Ship.\n", ".claude/agents/keeper.md": agent("keeper")}
    found = [(f.rule, f.severity, f.path) for f in report(after, after | gone).findings]
    assert found == [(rule, "warning", "CLAUDE.md") for rule in rules]


def test_a_command_that_becomes_a_skill_still_answers_a_guide():
    guide = {"CLAUDE.md": "Run `/ship-it` before you merge.\n"}
    before = guide | {".claude/commands/ship-it.md": "Ship.\n"}
    after = guide | {".claude/skills/ship-it/SKILL.md": agent("ship-it")}
    assert not [f for f in report(after, before).findings if f.path == "CLAUDE.md"]


def test_of_several_renamed_namesakes_a_caller_is_sent_to_its_own():
    def plugins(name_in):
        files = {}
        for plugin in ("alder", "birch"):
            call = f'Use the Task tool with subagent_type="{plugin}:helper", or @helper.\n'
            files[f"{plugin}/.claude-plugin/plugin.json"] = f'{{"name": "{plugin}"}}'
            files[f"{plugin}/agents/helper.md"] = agent(name_in(plugin), f"Use for {plugin}s.")
            files[f"{plugin}/commands/go.md"] = agent("go", f"Plant {plugin}s.", body=call)
        return files

    after, before = plugins(lambda plugin: f"{plugin}-helper"), plugins(lambda _: "helper")
    said = {f.path: f.message for f in found("dangling-agent", after, before=before)}
    assert "renames to `alder-helper`" in said["alder/commands/go.md"]
    assert "renames to `birch-helper`" in said["birch/commands/go.md"]
