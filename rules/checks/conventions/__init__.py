"""Rules about a project's standing instructions."""

from rules.analysis.conventions.guides import guide_paths
from rules.model.view import View


def applies(view: View) -> bool:
    return bool(view.fleet.sources.project.from_names(guide_paths))
