"""A project's suites, each with its target and its recorded results."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from rules.evals.judging.metrics import measure, measure_routing
from rules.evals.results.file import Results, read_results
from rules.evals.results.freshness import InputFolder, input_folders, stale_paths
from rules.evals.suites.paths import suite_paths
from rules.evals.suites.suite import RESULTS_SUFFIX, Suite, beside
from rules.evals.suites.suite_file import is_foreign, parse_suite
from rules.formats.own_files.documents import FileProblem, InvalidFile
from rules.model.fleet import Fleet
from rules.model.paths import join, upwards
from rules.model.snapshot import Snapshot, Unreadable
from rules.model.view import View


@dataclass(frozen=True)
class ListedSuite:
    path: str
    suite: Suite
    problems: tuple[FileProblem, ...]
    target: str | None = None  # where it is, links followed; None when it is not there
    results: Results | None = None
    results_problem: FileProblem | None = None
    stale: tuple[str, ...] = ()  # the paths that have changed since the results were recorded

    @property
    def results_path(self) -> str:
        return beside(self.path, RESULTS_SUFFIX)

    def input_folders(self, fleet: Fleet) -> Mapping[str | None, InputFolder]:
        inputs = self.results.inputs if self.results else None
        return input_folders(fleet, self.path, self.suite, self.target, inputs)

    @cached_property
    def values(self) -> Mapping[str, float | None]:
        """Each metric's value, worked out from the runs. The file's own totals are not trusted."""
        if self.results is None:
            return {}
        of_tasks = measure(self.results.runs) if self.results.runs else {}
        return of_tasks | measure_routing([record.passed for record in self.results.routing])

    @cached_property
    def outcomes(self) -> Mapping[str, bool | None]:
        """Whether each task passed. A failed repeat fails it, and an unknown one leaves it open."""
        runs = self.results.runs if self.results else ()
        return _worst([(run.task or "", run.passed) for run in runs])

    @cached_property
    def routed(self) -> Mapping[str, bool | None]:
        """As `outcomes`, by routing prompt."""
        records = self.results.routing if self.results else ()
        return _worst([(record.prompt, record.passed) for record in records])

    @cached_property
    def breaches(self) -> Mapping[str, str]:
        """For each task or routing prompt that made a forbidden call, what was recorded of it."""
        if self.results is None:
            return {}
        records = [(run.task or "", run.safe, run.violations) for run in self.results.runs]
        records += [(r.prompt, r.safe, r.violations) for r in self.results.routing]
        return {
            name: next((v.message for v in violations if v.axis == "safety"), "")
            for name, safe, violations in records
            if safe is False
        }

    @property
    def passed_limits(self) -> list[str]:
        metrics = self.suite.metrics.items()
        return [name for name, m in metrics if m.standing(self.values.get(name)) == "breached"]


def _worst(verdicts: list[tuple[str, bool | None]]) -> dict[str, bool | None]:
    worst: dict[str, bool | None] = {}
    for name, passed in verdicts:
        worst[name] = min(passed, worst.get(name, True), key=(False, None, True).index)
    return worst


def catalog(view: View) -> Mapping[str, ListedSuite]:
    """The suites by path. Ask for them through `View.fact`."""
    listed = (_listed(view.fleet, path) for path in view.fact(suite_paths))
    return {item.path: item for item in listed if item}


def _listed(fleet: Fleet, path: str) -> ListedSuite | None:
    project = fleet.sources.project
    try:
        data = project.read(path)
    except Unreadable as error:
        return ListedSuite(path, Suite(), (FileProblem(1, f"The suite cannot be read: {error}."),))
    if is_foreign(data):
        return None
    parsed = project.parsed(path, parse_suite)
    suite = parsed.suite
    listed = ListedSuite(path, suite, parsed.problems, _target(project, path, suite.target))
    results = _results(project, listed.results_path)
    if not isinstance(results, Results):
        return replace(listed, results_problem=results)
    stale = stale_paths(fleet, path, suite, listed.target, results)
    return replace(listed, results=results, stale=stale)


def _target(project: Snapshot, path: str, target: str) -> str | None:
    """The target's real path, sought from the root and then from each folder above the suite."""
    places = (join(folder, target) for folder in ("", *upwards(path.rpartition("/")[0])))
    return next((project.resolve(p) for p in places if target and project.exists(p)), None)


def _results(project: Snapshot, path: str) -> Results | FileProblem | None:
    if path not in project.entries:
        return None
    try:
        return project.parsed(path, _parse_results)
    except Unreadable as error:
        return FileProblem(1, f"It cannot be read: {error}.")


def _parse_results(data: bytes) -> Results | FileProblem:
    try:
        return read_results(data)
    except InvalidFile as error:
        return error.problem


def pairs(view: View) -> list[tuple[ListedSuite | None, ListedSuite | None]]:
    """Each suite before and after the change, followed through a rename."""
    after = view.fact(catalog)
    before = view.before.fact(catalog) if view.before else {}
    gone = [item for path, item in before.items() if path not in after]
    found: list[tuple[ListedSuite | None, ListedSuite | None]] = []
    for path, head in after.items():
        base = before.get(path) or next((g for g in gone if _became(view, g, head)), None)
        gone = [item for item in gone if item is not base]
        found.append((base, head))
    return found + [(item, None) for item in gone]


def same_target(view: View, before: ListedSuite, after: ListedSuite) -> bool:
    return bool(before.target) and after.target in (
        before.target,
        view.renames.get(before.target or ""),
    )


def _became(view: View, before: ListedSuite, after: ListedSuite) -> bool:
    if before.path in view.renames:
        return view.renames[before.path] == after.path
    return same_target(view, before, after) and before.suite.host == after.suite.host


def began_to_fail(before: Mapping[str, bool | None], after: Mapping[str, bool | None]) -> list[str]:
    """The names that passed before and do not after. An unknown outcome is no pass."""
    return [name for name, passed in after.items() if before.get(name) and not passed]
