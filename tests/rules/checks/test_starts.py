"""What happens as a skill or a command starts, through the CLI, on the probes of the real host."""

import pytest

from tests.hosts.start_probes import PROBES, PROJECT, TARGETS, shell_cases, shell_files
from tests.support.files import cli, write


def check(root, files):
    """The errors and warnings of `reaudit check`."""
    findings = cli("check", write(root, files), "--no-user", "--format", "json").json["findings"]
    return [finding for finding in findings if finding["severity"] != "notice"]


def test_load_time_shell_is_reported_where_the_host_aborts(tmp_path):
    cases, files = shell_cases(), dict(PROJECT)
    for number, case in enumerate(cases):
        files |= shell_files(case, f"s{number}")
    found = [f for f in check(tmp_path, files) if f["rule"] == "inline-shell-fails"]
    reported = [cases[int(finding["path"].split("/")[2][1:])] for finding in found]
    foreseen = [case for case in cases if case["aborts"] and not case.get("missed")]
    assert sorted(map(str, reported)) == sorted(map(str, foreseen))


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    files = TARGETS | {probe.path: probe.text for probe in PROBES}
    return check(tmp_path_factory.mktemp("probes"), files)


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: probe.path)
def test_a_probe_draws_the_rule_of_what_the_host_did(probed, probe):
    rules = {f["rule"] for f in probed if f["path"] == probe.path} & {p.rule for p in PROBES}
    assert rules == {probe.rule} - {None}
