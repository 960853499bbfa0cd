"""The cases in the hosts' own eval formats."""

from rules.evals.suites.paths import eval_paths
from rules.hosts.registry import runtimes
from rules.model.eval_cases import EvalCase
from rules.model.view import View


def host_cases(view: View) -> list[EvalCase]:
    """The eval cases of every host. Ask for them through `View.fact`."""
    project, paths = view.fleet.sources.project, view.fact(eval_paths)
    return [case for host in runtimes() for case in host.eval_cases(project, paths)]
