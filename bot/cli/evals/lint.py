"""`reaudit eval lint`: the review's rules about eval files, and no others."""

import argparse
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from bot.cli.output import terminal
from bot.errors import CannotRun
from bot.evals.loading import find_root
from bot.readers.local import LocalProject
from rules.checks.registry import all_rules
from rules.engine.audit import audit
from rules.evals.suites.catalog import catalog
from rules.evals.suites.host_cases import host_cases
from rules.evals.suites.paths import is_suite
from rules.evals.suites.skill_sets import skill_sets
from rules.evals.suites.suite import DESIGN_SUFFIX, RESULTS_SUFFIX, beside
from rules.evals.suites.suite_file import parse_suite
from rules.hosts.load import load_fleet
from rules.model.finding import Finding, Severity
from rules.model.view import View
from rules.model.words import count, visible

RULES = (
    "eval-invalid",
    "eval-ineffective",
    "eval-coverage",
    "eval-case-invalid",
    "eval-dangling-name",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 passed, 1 an error or a warning, 2 could not run."
    add = parser.add_argument
    add("paths", nargs="*", default=["."], metavar="PATH", help="files or folders (default: .)")
    add("--format", choices=("text", "json"), default="text", help="default: text")


def run(args: argparse.Namespace) -> int:
    files: dict[Path, None] = {}
    findings: dict[Finding, None] = {}
    for name in args.paths:
        root, read, found = _lint(name)
        files |= dict.fromkeys(root / path for path in read)
        findings |= dict.fromkeys(found)
    failing = sum(finding.severity is not Severity.NOTICE for finding in findings)
    if args.format == "json":
        keys = ("rule", "severity", "path", "line", "message")
        listed = [{key: getattr(finding, key) for key in keys} for finding in findings]
        summary = {"schema": 1, "passed": not failing, "files": len(files), "findings": listed}
        print(json.dumps(summary, indent=2))
    else:
        _print_text(findings, failing, len(files))
    return 1 if failing else 0


def _print_text(findings: Iterable[Finding], failing: int, files: int) -> None:
    for finding in findings:
        print(f"{finding.severity}[{finding.rule}] {visible(finding.path)}:{finding.line}")
        print(terminal().wrap(finding.message, "  "), end="\n\n")
    if files:
        verdict = f"{count(failing, 'problem')} to mend" if failing else "Passed"
        print(f"{verdict}. Read {count(files, 'eval file')}.")
    else:
        print("No eval files here. `reaudit eval init TARGET` writes a starter suite.")


def _lint(name: str) -> tuple[Path, list[str], list[Finding]]:
    """The project's root, the eval files under `name`, and their findings."""
    given = Path(name).expanduser()
    if not given.exists():
        raise CannotRun(f"{name} does not exist")
    place = given.resolve() if given.is_dir() else given.parent.resolve() / given.name
    root = find_root(place) if place.is_dir() else find_root(place.parent, _target_of(place))
    inside = "/".join(place.relative_to(root).parts)
    wanted = [inside]
    files, findings = _audit(root)
    if is_suite(inside):
        wanted += [beside(inside, suffix) for suffix in (DESIGN_SUFFIX, RESULTS_SUFFIX)]

    def is_wanted(path: str) -> bool:
        return not inside or path in wanted or path.startswith(f"{inside}/")

    files = list(filter(is_wanted, files))
    if not files and not place.is_dir():
        raise CannotRun(
            f"{name} is not an eval file that reaudit reads. A suite is called `*.eval.yml`, has "
            "`target` and `tasks` or `routing`, and lies outside fixtures and ignored paths."
        )
    return root, files, [finding for finding in findings if is_wanted(finding.path)]


def _target_of(path: Path) -> str:
    try:
        return parse_suite(path.read_bytes()).suite.target if path.is_file() else ""
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}") from None


def _audit(root: Path) -> tuple[list[str], list[Finding]]:
    project = LocalProject(root)
    request = project.request()
    others = {id: "off" for id in all_rules() if id not in RULES}
    config = replace(request.config, rules={**request.config.rules, **others})

    def look() -> tuple[list[str], list[Finding]]:
        view = View(load_fleet(request.sources, config))
        return list(_eval_files(view)), audit(view).findings

    return project.settle(look)


def _eval_files(view: View) -> Iterator[str]:
    yield from view.fact(catalog)
    yield from (found.path for found in view.fact(skill_sets))
    for case in view.fact(host_cases):
        yield from case.paths
