"""Find eval files by their paths. Most repositories have none, and load no other eval code."""

from rules.hosts.site import LEFT_OUT
from rules.model.snapshot import Snapshot
from rules.model.view import View

SUFFIXES = (".eval.yml", ".eval.yaml")
CASE_FILES = ("case.yaml", "prompt.md")
# Evals are tests, so a test folder is a natural home for them.
NOT_OURS = LEFT_OUT - {"test", "tests", "__tests__"}


def is_suite(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def eval_paths(view: View) -> list[str]:
    """For `View.fact`: suites, and what may be another tool's eval file."""
    found = view.fleet.sources.project.from_names(_named_like_evals)
    return [path for path in found if not view.fleet.config.ignores(path)]


def _named_like_evals(project: Snapshot) -> list[str]:
    found = []
    for path in project.entries:
        name = path.rpartition("/")[2]
        is_json = name.endswith(".json") and ("eval" in path or "trigger" in name)
        is_named_so = is_json or name in CASE_FILES or is_suite(name)
        if is_named_so and NOT_OURS.isdisjoint(path.split("/")):
            found.append(path)
    return sorted(found)


def suite_paths(view: View) -> list[str]:
    return [path for path in view.fact(eval_paths) if is_suite(path)]


def has_suites(view: View) -> bool:
    """Whether there is a suite before or after the change. If not, no eval code is imported."""
    return any(side.fact(suite_paths) for side in (view, view.before) if side)
