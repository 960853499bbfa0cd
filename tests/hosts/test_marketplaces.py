"""Plugins and marketplaces against what the real hosts installed, loaded and updated."""

import pytest

from tests.hosts import market_probes, probes
from tests.support.files import report

CASES = market_probes.read_cases()
FIRST_INSTALLS = [case for case in CASES if "later" not in case]
UPDATES = [case for case in CASES if "later" in case]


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
@pytest.mark.parametrize("host", sorted(set(map(probes.host_of, CASES))))
@pytest.mark.timeout(1800)
def test_the_host_still_does_what_was_recorded(host):
    cases = [case for case in CASES if probes.host_of(case) == host]
    seen = market_probes.observe(host, cases)
    assert {id: seen[id][0] for id in seen} == {case["id"]: case["expect"] for case in cases}
