"""Probe cases: small projects with a real host's verdict on each file.

A case has `files` and `expect`, and may have `user_files`, `cwd`, `trusted` and `fatal` (the host
does not start). An expectation has `path`, `kind` and `loads`, and for a file that loads any of
`name`, `description`, `listed` and `real_path` (the link target that the host reports). `loads`
is "undefined" where either of two files may win. An observer calls each agent that a case lists
under `call`, which gives its `tools` (null if it cannot run), and `type` holds lines that a user
types, each with what the model is then sent. `marks` names the `ran-NAME` files that the case's
own hooks, servers and commands make. With `race`, the recorded winner among skills of one name is
only the usual one.
"""

import base64
import json
from pathlib import Path

from rules.hosts.codex import CODEX
from rules.hosts.copilot import COPILOT
from rules.hosts.gemini import GEMINI
from rules.hosts.load import load_fleet
from rules.hosts.opencode import OPENCODE
from rules.hosts.spec import SPEC
from rules.model.config import Config
from rules.model.definition import Kind, Status
from rules.model.fix import apply_fixes
from tests.support.files import content, is_link, report, sources

HOSTS = (CODEX, COPILOT, GEMINI, OPENCODE, SPEC)
LIVE = (Status.LOADS, Status.DEGRADED)


def read_cases(host):
    lines = (Path(__file__).parent / "cases" / f"{host}.jsonl").read_bytes().split(b"\n")
    return [json.loads(line) for line in lines if line]


def all_cases(trusted_only=True):
    """Whether a folder is trusted cannot be seen in its files."""
    cases = [case for host in HOSTS for case in read_cases(host)]
    return [case for case in cases if case.get("trusted", True) or not trusted_only]


def case_id(case):
    return case["id"]


def host_of(case):
    return case["id"].partition("/")[0]


def _setting(case):
    home = {"~/" + p.removeprefix("~/"): v for p, v in case.get("user_files", {}).items()}
    options = {"cwd": case.get("cwd", ".").removeprefix(".")}
    return case["files"] | home, Config(hosts=(host_of(case),)), options


def fleet_of(case):
    files, config, options = _setting(case)
    return load_fleet(sources(files, **options), config)


def live_definitions(case, statuses=LIVE):
    found = fleet_of(case).definitions
    return [d for d in found if d.host == host_of(case) and d.status in statuses]


def expectations(case):
    """What reaudit says that the host will load."""
    files, _, options = _setting(case)
    project = sources(files, **options).project
    expected = []
    for d in live_definitions(case):
        want = {"path": d.path, "kind": str(d.kind), "loads": True, "name": d.name}
        want |= {"description": d.description, "listed": d.listed}
        if d.host == CODEX and (real := project.resolve(d.path)) not in (None, d.path):
            want["real_path"] = real
        expected.append(want)
    return expected


def undecided(case):
    """The files that want one name, of which the host may load either."""
    rivals = live_definitions(case, (Status.AMBIGUOUS,))
    return [
        {"path": d.path, "kind": str(d.kind), "loads": "undefined", "name": d.name} for d in rivals
    ]


def findings(case):
    files, config, options = _setting(case)
    return report(files, config=config, **options).findings


def fixed(case):
    """The case with its errors' fixes applied, and the paths of the files that they changed."""
    files, changed = dict(case["files"]), set()
    for finding in findings(case):
        path = finding.path
        is_plain = path in files and not is_link(files[path])
        if finding.fix and finding.severity == "error" and is_plain and path not in changed:
            data = apply_fixes(content(files[path]), [finding.fix])
            files[path] = {"base64": base64.b64encode(data).decode()}
            changed.add(path)
    return case | {"files": files, "call": [], "type": {}}, changed


def disagreements(expected, seen):
    """Pair each expected load with an observed one. Anything left over disagrees."""
    kinds = [kind for kind in ("agent", "skill", "command") if kind + "s" in seen]
    left = [item | {"kind": kind} for kind in kinds for item in seen[kind + "s"]]
    problems = []
    for want in (want for want in expected if want["loads"] is not False):
        facts = want | {"path": want.get("real_path", want["path"])}
        if want["kind"] not in kinds:
            if "typed" in seen:
                continue  # this host shows its commands only by what typing them does
            facts["kind"] = Kind(want["kind"]).traits.listed_with
        match = next((i for i in left if all(facts.get(k, v) == v for k, v in i.items())), None)
        if match:
            left.remove(match)
        elif want["loads"] is True:
            problems.append(f"not loaded: {want}")
    return problems + [f"unexpected: {item}" for item in left]
