"""Hold the recorded cases and reaudit's fixes against every host but Claude Code."""

import json
import subprocess

import pytest

from rules.hosts.claude import CLAUDE
from rules.hosts.codex import CODEX
from rules.hosts.copilot import COPILOT
from rules.hosts.gemini import GEMINI
from rules.hosts.opencode import OPENCODE
from rules.hosts.registry import host_named
from rules.hosts.spec import SPEC
from tests.hosts import harness, probes, validator

pytestmark = pytest.mark.hosts
PACKAGES = {
    CLAUDE: "@anthropic-ai/claude-code",
    CODEX: "@openai/codex",
    COPILOT: "@github/copilot",
    GEMINI: "@google/gemini-cli",
    OPENCODE: "opencode-linux-x64",
}


def observe(case):
    host = probes.host_of(case)
    return validator.validate(case) if host == SPEC else harness.ask(f"observe_{host}", case)


def test_the_installed_versions_are_those_that_verdicts_name():
    for host, package in PACKAGES.items():
        manifest = harness.INSTALLED / "node_modules" / package / "package.json"
        assert json.loads(manifest.read_text())["version"] == host_named(host).version
    script = "from importlib.metadata import version; print(version('skills-ref'))"
    shown = subprocess.check_output([validator.PYTHON, "-c", script], text=True)
    assert shown.strip() == host_named(SPEC).version


@pytest.mark.parametrize("case", probes.all_cases(trusted_only=False), ids=probes.case_id)
@pytest.mark.timeout(900)
def test_the_host_still_does_what_was_recorded(case):
    seen = observe(case)
    assert seen["fatal"] == case.get("fatal", False), seen["warnings"]
    expected = case["expect"]
    if case.get("race"):
        names = [want["name"] for want in expected if want["loads"]]
        assert sorted(skill["name"] for skill in seen["skills"]) == sorted(names)
        expected = [want | {"loads": "undefined"} for want in expected]
    assert probes.disagreements(expected, seen) == []
    assert seen.get("typed", {}) == case.get("type", {})
    assert seen.get("marks", []) == case.get("marks", [])


@pytest.mark.parametrize("host", probes.HOSTS)
@pytest.mark.timeout(900)
def test_fixed_files_really_load(host):
    revived = 0
    for case in probes.all_cases():
        if probes.host_of(case) != host:
            continue
        after, changed = probes.fixed(case)
        if changed:
            expected = probes.expectations(after)
            for want in expected:
                del want["listed"]  # so many revived skills overrun the host's list
            rivals = probes.undecided(after)
            assert probes.disagreements(expected + rivals, observe(after)) == [], case["id"]
            revived += sum(want["path"] in changed for want in expected)
    assert revived >= 20
