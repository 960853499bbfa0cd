"""Plugins and marketplaces against what the real hosts installed, loaded and updated."""

import json

import pytest

from rules.model.fix import apply_fixes
from tests.hosts import harness, market_probes, probes
from tests.support.files import agent, report

CASES = market_probes.read_cases()
FIRST_INSTALLS = [case for case in CASES if "later" not in case]
UPDATES = [case for case in CASES if "later" in case]
HOSTS = sorted(set(map(probes.host_of, CASES)))
EXTENSION = {
    "gemini-extension.json": '{"name": "kit", "version": "1.0.0"}',
    "skills/sow/SKILL.md": agent("sow"),
}
NEW_SKILL = {"skills/reap/SKILL.md": agent("reap")}


def mended(host):
    """The cases whose manifests get a fix, with it applied."""
    for case in (case for case in FIRST_INSTALLS if probes.host_of(case) == host):
        found = (f for f in probes.findings(case) if f.rule == "manifest-broken" and f.fix)
        if fixes := {finding.path: finding.fix for finding in found}:
            files = dict(case["files"])
            for path, fix in fixes.items():
                files[path] = apply_fixes(files[path].encode(), [fix]).decode()
            market = next(json.loads(files[path]) for path in files if "marketplace" in path)
            install = f"{market['plugins'][0]['name']}@{market['name']}"
            yield case | {"files": files, "install": install}


@pytest.mark.parametrize("case", FIRST_INSTALLS, ids=probes.case_id)
def test_the_verdict_is_the_hosts(case):
    if case["expect"]["installs"]:
        assert market_probes.predicted(case) == case["expect"]["loads"]
    else:
        assert ("manifest-broken", "error") in {(f.rule, f.severity) for f in probes.findings(case)}


@pytest.mark.parametrize("case", UPDATES, ids=probes.case_id)
def test_an_update_is_called_lost_only_when_it_never_arrived(case):
    found = report(case["files"] | case["later"], before=case["files"]).findings
    is_called_lost = any("no update" in f.message or "not update" in f.message for f in found)
    has_arrived = any(name.endswith("kit-new") for name in case["expect"]["loads"])
    assert is_called_lost != has_arrived


@pytest.mark.hosts
@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.timeout(1800)
def test_the_host_still_does_what_was_recorded(host):
    cases = [case for case in CASES if probes.host_of(case) == host]
    seen = market_probes.observe(host, cases)
    assert {id: seen[id][0] for id in seen} == {case["id"]: case["expect"] for case in cases}


@pytest.mark.hosts
@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.timeout(1800)
def test_mended_manifests_really_install(host):
    cases = list(mended(host))
    seen = market_probes.observe(host, cases)
    assert len(cases) >= 10
    assert {id: seen[id][0] for id in seen} == {
        case["id"]: {"installs": True, "loads": market_probes.predicted(case)} for case in cases
    }


def test_an_extensions_version_pins_nothing():
    assert not report(EXTENSION | NEW_SKILL, before=EXTENSION).findings


@pytest.mark.hosts
@pytest.mark.timeout(900)
def test_an_extension_from_git_is_updated_under_the_same_version():
    seen = harness.ask("observe_extension", {"files": EXTENSION, "later": NEW_SKILL})
    assert {skill["name"] for skill in seen["skills"]} == {"sow", "reap"}, seen["warnings"]


@pytest.mark.hosts
@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.timeout(600)
def test_copilot_alone_reads_a_marketplace_at_the_root(host):
    files = dict(CASES[0]["files"])
    files["marketplace.json"] = files.pop(".claude-plugin/marketplace.json")
    verdict, _ = market_probes.observe(host, [{"id": "root", "files": files}])["root"]
    assert verdict["installs"] == (host == "copilot")


VALIDATED = {
    "category": ("tools", True),
    "author": ("Ann", False),
    "repository": ({"url": "https://example.com"}, False),
    "keywords": ("garden", False),
    "homepage": ("garden", False),
    "license": ({"type": "MIT"}, False),
    "description": (["Sows."], False),
}


def with_key(key):
    manifest = {"name": "kit"} | ({key: VALIDATED[key][0]} if key else {})
    return {".claude-plugin/plugin.json": json.dumps(manifest)}


@pytest.mark.parametrize("key", VALIDATED)
def test_a_change_is_reported_when_it_fails_the_hosts_validator(key):
    found = report(with_key(key), before=with_key(None)).findings
    assert any("plugin validate" in f.message for f in found) != VALIDATED[key][1]


@pytest.mark.hosts
def test_the_hosts_validator_still_fails_those_values():
    files = {f"{key}/{path}": text for key in VALIDATED for path, text in with_key(key).items()}
    seen = harness.ask("observe_validation", {"files": files, "plugins": list(VALIDATED)})
    assert {key: seen[key]["passes"] for key in seen} == {k: v[1] for k, v in VALIDATED.items()}
