"""The loaders against the recorded verdicts of every host but Claude Code."""

import pytest

from rules.model.definition import Status
from tests.hosts import probes

CASES = probes.all_cases()


@pytest.mark.parametrize("case", CASES, ids=probes.case_id)
def test_the_verdict_is_the_hosts(case):
    live = probes.live_definitions(case)
    undefined = {want["path"] for want in case["expect"] if want["loads"] == "undefined"}
    assert {d.path for d in probes.live_definitions(case, [Status.AMBIGUOUS])} == undefined
    expected = [want for want in case["expect"] if want["path"] not in undefined]
    for want in expected:
        facts = {key: want[key] for key in ("name", "description", "listed") if key in want}
        got = [{key: getattr(d, key) for key in facts} for d in live if d.path == want["path"]]
        assert facts in got if want["loads"] else got == [], want["path"]
    assert len(live) == sum(want["loads"] for want in expected)


@pytest.mark.parametrize("case", [c for c in CASES if c.get("call")], ids=probes.case_id)
def test_an_agent_writes_and_runs_commands_as_the_host_let_it(case):
    agents = {d.name: d for d in probes.live_definitions(case) if d.kind == "agent"}
    warned = {f.path for f in probes.findings(case) if " cannot run " in f.message}
    for want in (want for want in case["expect"] if "tools" in want):
        agent = agents[want["name"]]
        assert (agent.path in warned) == (want["tools"] is None), want["name"]
        # Only its own rules are read. Here a config, a namesake or the lack of a user adds some.
        is_limited = case["id"] in ("opencode/precedence", "opencode/json") or case.get("asks")
        if want["tools"] is not None and not is_limited:
            tools = agent.access.tools
            assert bool(tools.write) == bool({"edit", "replace"} & set(want["tools"])), want
            assert bool(tools.shell) == bool({"bash", "run_shell_command"} & set(want["tools"]))


@pytest.mark.parametrize("case", CASES, ids=probes.case_id)
def test_a_host_that_does_not_start_is_reported_once(case):
    faults = probes.fleet_of(case).manifest_faults
    stops = [each for each in faults if each.fault.outcome == "does not start"]
    assert len(stops) == case.get("fatal", False)


# Through a config, one file can serve both a good role and a bad one.
@pytest.mark.parametrize(
    "case", [c for c in CASES if ".codex/config.toml" not in c["files"]], ids=probes.case_id
)
def test_only_a_file_that_does_not_load_is_called_skipped(case):
    loading = {want["path"] for want in case["expect"] if want["loads"]}
    blamed = {
        finding.path
        for finding in probes.findings(case)
        if finding.rule == "not-loaded" and " skips " in finding.message
    }
    assert not blamed & loading
