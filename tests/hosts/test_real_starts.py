"""Hold what the rules assume about starts, calls and tool names against the real hosts."""

import pytest

from rules.hosts import claude, copilot
from tests.hosts import harness
from tests.hosts.start_probes import (
    FORK,
    GEMINI_PROBES,
    MANUAL,
    OPENCODE_PROBES,
    PROBES,
    PROJECT,
    TARGETS,
    prompt,
    shell_cases,
    shell_files,
)

pytestmark = pytest.mark.hosts


def start(files, steps, **options):
    return harness.ask("observe_starts", {"files": files, "steps": steps, **options})


def as_text(seen):
    tools = [f"tools: {', '.join(names)}." for names in seen["tools"]]
    return "\n".join(
        [seen["sent"], seen["shown"], *tools, *(f"model: {m}" for m in seen["models"])]
    )


def test_load_time_shell_aborts_where_it_was_recorded_to():
    cases, files = shell_cases(), dict(PROJECT)
    for number, case in enumerate(cases):
        files |= shell_files(case, f"s{number}")
    seen = start(files, [f"/s{number}" for number in range(len(cases))])
    assert [c for c, s in zip(cases, seen, strict=True) if c["aborts"] == bool(s["sent"])] == []


def test_auto_mode_hands_a_refused_command_to_the_model():
    [seen] = start(shell_files({"text": "!`npm ls`"}), ["/probe"], mode="auto")
    assert "run this first" in seen["sent"]


def test_arguments_forks_and_calls():
    files = TARGETS | {probe.path: probe.text for probe in PROBES}
    texts = map(as_text, start(files, [probe.step for probe in PROBES]))
    pairs = zip(PROBES, texts, strict=True)
    assert [p.path for p, text in pairs if p.has not in text or p.lacks in text] == []


def test_a_fork_cannot_ask_where_the_conversation_can():
    asks = "allowed-tools: AskUserQuestion"
    files = {
        ".claude/commands/inline.md": prompt(asks),
        ".claude/commands/apart.md": prompt(asks, FORK),
    }
    seen = start(files, ["/inline", "/apart"], flags=["--permission-prompt-tool=stdio"])
    assert ["AskUserQuestion" in each["tools"][0] for each in seen] == [True, False]


def test_a_project_replaces_the_built_in_commands():
    # The observer needs `/clear` for itself.
    names = [name for name in claude.facts()["built-in"]["commands"] if name != "clear"]
    seen = start(
        {f".claude/skills/{n}/SKILL.md": prompt() for n in names}, [f"/{n}" for n in names]
    )
    assert [
        name for name, each in zip(names, seen, strict=True) if "BEGIN" not in each["sent"]
    ] == []


def test_the_tool_names_that_give_a_copilot_agent_a_tool():
    members = copilot.facts()["tool_members"]
    real = [
        name for main in members if main not in ("editor", "web") for name in (main, *members[main])
    ]
    names = [*real, "filesystem", "terminal", "terminalCommand", "run_in_terminal"]
    agents = {f"a{number}": name for number, name in enumerate(names)}
    files = {f".github/agents/{a}.agent.md": prompt(f"tools: [{n}]") for a, n in agents.items()}
    seen = harness.ask("observe_copilot_tools", {"files": files, "agents": list(agents)})
    assert [name for agent, name in agents.items() if seen[agent]] == real


@pytest.mark.parametrize(
    ("host", "probes"), [("gemini", GEMINI_PROBES), ("opencode", OPENCODE_PROBES)]
)
def test_other_hosts_fill_in_commands_and_offer_a_manual_skill(host, probes):
    files = {probe.path: probe.text for probe in probes}
    files[f".{host}/skills/manual/SKILL.md"] = prompt("name: manual", MANUAL)
    seen = harness.ask(f"observe_{host}", {"files": files, "type": [p.step for p in probes]})
    assert [p.path for p in probes if p.has not in seen["typed"][p.step]] == [], seen["typed"]
    assert [(s["name"], s.get("listed", True)) for s in seen["skills"]] == [("manual", True)]
