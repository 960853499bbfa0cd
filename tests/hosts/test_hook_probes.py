"""Hooks and servers: the real hosts against the recorded marks, and the audit against both."""

import json
import re
from pathlib import Path

import pytest

from rules.analysis.parts.inventory import configured_parts, declared_parts
from rules.analysis.parts.script_faults import script_faults
from rules.analysis.parts.scripts import script_uses
from rules.hosts.load import load_fleet
from rules.model.config import Config
from rules.model.view import View
from tests.hosts import hook_probes, more_hook_probes
from tests.hosts.harness import ask
from tests.hosts.hook_files import case, dump, plugin, touch
from tests.hosts.probes import case_id, host_of
from tests.support.files import report, sources

PROBES = hook_probes.PROBES + more_hook_probes.PROBES
GRANTS = [probe for probe in PROBES if probe.get("asks")]
RECORDED = json.loads((Path(__file__).parent / "cases/hooks.json").read_text())
GUARDS = [probe for probe in PROBES if re.search("/guard-(?!sound|async)", probe["id"])]


@pytest.mark.hosts
@pytest.mark.parametrize("probe", PROBES, ids=case_id)
def test_the_real_host_leaves_the_recorded_marks(probe):
    seen = ask("observe_hooks", probe)
    assert seen["answered"] and seen["ran"] == RECORDED[probe["id"]], seen["output"]


@pytest.mark.parametrize("probe", PROBES, ids=case_id)
def test_the_audit_knows_what_runs(probe):
    view = View(load_fleet(sources(probe["files"]), Config(hosts=(host_of(probe),))))
    marks = set()
    for part in (*configured_parts(view).found, *declared_parts(view).found):
        if not part.launch or any(script_faults(view, part)):
            continue
        uses = script_uses(part.launch)
        is_split = " " in part.owner.root and any(use.may_split for use in uses)
        # A matcher that names no occasion draws only a warning, as newer hosts have more.
        if not is_split and (part.name, part.matcher) != ("SessionStart", "Bash"):
            marks.update(re.findall(r"ran-([\w-]+)", part.launch.text))
    marks.discard("seconds")  # a short time-out draws only a warning, too
    loaded = (d.description or "" for d in view.sound() if d.host == host_of(probe))
    marks.update(text for text in loaded if text.startswith("listed-"))
    assert marks == set(RECORDED[probe["id"]]) - {"call"}


@pytest.mark.parametrize("probe", GUARDS, ids=case_id)
def test_the_message_says_what_becomes_of_the_call(probe):
    [finding] = report(probe["files"], config=Config(hosts=(host_of(probe),))).findings
    went_ahead = "call" in RECORDED[probe["id"]]
    assert ("go ahead unchecked" if went_ahead else "is blocked") in finding.message


@pytest.mark.parametrize("probe", GRANTS, ids=case_id)
def test_a_grant_is_a_gain_if_it_lets_the_call_through(probe):
    asking = more_hook_probes.opencode(permission={"bash": "ask"})
    before = asking if host_of(probe) == "opencode" else {}
    gains = report(probe["files"], before=before).change.gains
    is_gained = any(gain.is_unasked and "(git)" not in gain.phrase for gain in gains)
    assert is_gained == ("call" in RECORDED[probe["id"]])


VARIABLES = {
    "braced": "${HOME}",
    "bare": "$HOME",
    "editor": "${env:HOME}",
    "asked": "${input:HOME}",
    "folder": "${workspaceFolder}",
}


@pytest.mark.hosts
def test_claude_fills_in_only_a_braced_variable_of_a_server():
    def checking(name, value):
        step = f'case "$KEY" in /*) {touch(name)};; *) {touch(f"{name}-unfilled")};; esac'
        return {"command": "sh", "args": ["-c", step], "env": {"KEY": value}}

    servers = {name: checking(name, value) for name, value in VARIABLES.items()}
    files = plugin("kit", {".mcp.json": dump({"mcpServers": servers})})
    seen = ask("observe_hooks", case("claude-code/variables", files))
    unfilled = [f"{name}-unfilled" for name in VARIABLES if name != "braced"]
    assert set(seen["ran"]) == {"braced", "listed-kit", *unfilled}, seen["output"]
