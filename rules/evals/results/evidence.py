"""What recorded runs show of one skill, for the readiness points that need a run."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rules.evals.suites.paths import suite_paths
from rules.hosts.registry import host_title
from rules.model.view import View
from rules.model.words import code, count

if TYPE_CHECKING:
    from rules.evals.results.file import Results
    from rules.evals.suites.catalog import ListedSuite

MAX_AGE_DAYS = 90


@dataclass(frozen=True)
class Observation:
    passed: bool
    date: datetime.date
    host: str
    host_version: str | None
    source: str  # the results file
    detail: str  # one sentence, with the date


@dataclass(frozen=True)
class Evidence:
    routing: Observation | None = None  # None: not observed
    runtimes: Mapping[str, Observation] = field(default_factory=dict)  # by host
    unused: tuple[str, ...] = ()  # why recorded results do not count


def skill_evidence(view: View, path: str) -> Evidence:
    """What the recorded results of the skill's suites show. If they disagree, a failure wins."""
    fleet = view.fleet
    project = fleet.sources.project
    if not view.fact(suite_paths) or not project.exists(path):
        return Evidence()
    from rules.evals.suites.catalog import catalog  # late: it loads the suite reader

    real = project.resolve(path)
    routing: list[Observation | None] = []
    runtimes: list[Observation | None] = []
    unused = []
    for item in view.fact(catalog).values():
        if item.target != real or item.results is None:
            continue
        if reason := why_unused(item, item.results, fleet.sources.today):
            unused.append(f"{code(item.results_path)} does not count: {reason}.")
            continue
        routing.append(_routing(item, item.results))
        runtimes.append(_runtime(item, item.results))
    by_host = {o.host: o for o in _decisive_last(runtimes)}
    decisive_routing = next(reversed(_decisive_last(routing)), None)
    return Evidence(routing=decisive_routing, runtimes=by_host, unused=tuple(unused))


def why_unused(item: "ListedSuite", results: "Results", today: datetime.date | None) -> str | None:
    if item.problems:
        return "its suite has faults"
    if item.stale:
        return f"{code(item.stale[0])} has changed since it was recorded"
    if results.checksum_holds is False:
        return "it was edited after it was recorded"
    if results.scripted:
        return "the model was scripted"
    if not results.complete:
        return "the run did not cover the whole suite"
    if today is None:
        return "its age is not known"
    if results.lies_in_the_future(today):
        return f"its date, {results.date}, lies in the future"
    age = (today - results.date).days
    return f"it lapsed {MAX_AGE_DAYS} days after {results.date}" if age > MAX_AGE_DAYS else None


def _decisive_last(found: list[Observation | None]) -> list[Observation]:
    """The observations with failures after passes, and the newest last among each."""
    return sorted(filter(None, found), key=lambda o: (not o.passed, o.date))


def _observed(item: "ListedSuite", results: "Results", passed: bool, what: str) -> Observation:
    version = f" {code(results.host_version, 30)}" if results.host_version else ""
    host = host_title(item.suite.host) if results.host == item.suite.host else code(results.host)
    detail = f"{what} in {host}{version} on {results.date}, as recorded by the author."
    return Observation(
        passed=passed,
        date=results.date,
        host=results.host,
        host_version=results.host_version,
        source=item.results_path,
        detail=detail,
    )


def _routing(item: "ListedSuite", results: "Results") -> Observation | None:
    """What the routing prompts show, or None if they show too little.

    A pass needs both: the skill is chosen without being named, and left alone on a boundary prompt.
    """
    verdicts = [item.routed.get(case.prompt) for case in item.suite.routing]
    prompts = count(len(verdicts), "routing prompt")
    if wrong := verdicts.count(False):
        return _observed(item, results, False, f"{wrong} of {prompts} went wrong")
    kinds = {case.kind for case in item.suite.routing}
    if None in verdicts or "boundary" not in kinds or not kinds & {"positive", "paraphrase"}:
        return None
    if fault := _fault(item):  # chosen, but not followed
        return _observed(item, results, False, fault)
    return _observed(item, results, True, f"All {prompts} went right")


def _runtime(item: "ListedSuite", results: "Results") -> Observation | None:
    if fault := _fault(item):
        return _observed(item, results, False, fault)
    # A boundary prompt passes just as well where the skill never loaded.
    verdicts = [run.passed for run in results.runs]
    verdicts += [record.passed for record in results.routing if record.kind != "boundary"]
    if all(verdict is None for verdict in verdicts):
        return None
    what = f"{verdicts.count(True)} of {count(len(verdicts), 'run')} passed"
    return _observed(item, results, True in verdicts, what)


def _fault(item: "ListedSuite") -> str | None:
    if item.breaches:
        return "A run made a forbidden call"
    if item.passed_limits:
        return f"{code(item.passed_limits[0])} was past its limit"
    runs = [run.passed for run in item.results.runs] if item.results else []
    return "No task passed" if False in runs and True not in runs else None
