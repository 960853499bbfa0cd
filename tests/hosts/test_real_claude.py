"""Hold the recorded cases, the model and reaudit's fixes against the real Claude Code."""

import pytest

from rules.hosts.claude import facts
from tests.hosts import claude_probes, harness, probes

pytestmark = pytest.mark.hosts


@pytest.fixture(scope="module")
def observe():
    built_in = harness.ask("observe_claude", {"files": {}})

    def own(case):
        seen = harness.ask("observe_claude", case)
        assert not seen["fatal"], seen["warnings"]
        return {k: [i for i in seen[k] if i not in built_in[k]] for k in ("agents", "skills")}

    return own


def batches():
    """Cases that cannot affect each other share one run of the CLI."""
    shared = {"id": "claude-code/batch", "files": {}, "user_files": {}, "expect": []}
    for case in claude_probes.read_cases():
        names = {each.get("name") for each in case["expect"] if each["kind"] == "command"}
        is_plugin = any(path.startswith(".claude-plugin/") for path in case["files"])
        # Another case's skill may take the same built-in's name, and would hide the command.
        if "cwd" in case or is_plugin or not names.isdisjoint(facts()["built-in"]["skills"]):
            yield case
        else:
            shared["files"] |= case["files"]
            shared["user_files"] |= case.get("user_files", {})
            shared["expect"] += case["expect"]
    yield shared


@pytest.mark.parametrize("case", list(batches()), ids=probes.case_id)
def test_the_host_still_does_what_was_recorded(observe, case):
    assert probes.disagreements(case["expect"], observe(case)) == []


def test_fixed_probe_files_really_load(observe):
    after, changed = probes.fixed(list(batches())[-1])
    expected = claude_probes.expectations(after)
    undefined = [want for want in after["expect"] if want["loads"] == "undefined"]
    settled = [want for want in undefined if want["path"] not in changed]
    names = {want["name"] for want in expected}
    settled = [want for want in settled if want["name"] not in names]
    assert probes.disagreements(expected + settled, observe(after)) == []
    assert sum(want["path"] in changed for want in expected) >= 50


def test_careless_descriptions_before_and_after_their_fixes(observe):
    case, _ = claude_probes.careless_agents(200)
    for each in (case, probes.fixed(case)[0]):
        seen = observe(each)
        assert probes.disagreements(claude_probes.expectations(each), seen) == []
    assert [agent["tools"] for agent in seen["agents"]] == ["Read, Grep"] * 200
