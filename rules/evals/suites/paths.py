"""Find eval files by their paths. Most repositories have none, and load no other eval code."""

from rules.hosts.site import LEFT_OUT
from rules.model.fleet import Fleet
from rules.model.rule import Context

SUFFIXES = (".eval.yml", ".eval.yaml")
CASE_FILES = ("case.yaml", "prompt.md")
# Evals are tests, so a test folder is a natural home for them.
NOT_OURS = LEFT_OUT - {"test", "tests", "__tests__"}


def is_suite(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def eval_paths(fleet: Fleet) -> list[str]:
    """Suites, and what may be another tool's eval file."""
    found = []
    for path in fleet.sources.project.entries:
        name = path.rpartition("/")[2]
        is_json = name.endswith(".json") and ("eval" in path or "trigger" in name)
        if (is_json or name in CASE_FILES or is_suite(name)) and _is_ours(fleet, path):
            found.append(path)
    return sorted(found)


def suite_paths(fleet: Fleet) -> list[str]:
    return [path for path in fleet.derive(eval_paths) if is_suite(path)]


def has_suites(context: Context) -> bool:
    """Without one, no more eval code need be imported."""
    return any(fleet.derive(suite_paths) for fleet in (context.fleet, context.before) if fleet)


def _is_ours(fleet: Fleet, path: str) -> bool:
    return NOT_OURS.isdisjoint(path.split("/")) and not fleet.config.ignores(path)
