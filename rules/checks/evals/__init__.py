"""Rules about eval suites and their recorded results."""

from rules.evals.suites.paths import eval_paths
from rules.model.view import View


def applies(view: View) -> bool:
    """Most repositories have no eval file, and load none of the code that reads them."""
    return any(side.fact(eval_paths) for side in (view, view.before) if side)
