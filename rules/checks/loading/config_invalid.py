from collections.abc import Iterator

from rules.checks.registry import vocabulary
from rules.config.project import misnamed
from rules.model.config import CONFIG_PATH
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, rule
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import code


@rule(
    "config-invalid",
    Severity.ERROR,
    reach=Reach.TREE,
    what="A change leaves `.github/reaudit.yml` with a fault.",
    why="Once it is merged, every later pull request is reviewed with the default settings.",
    before={},
    bad={CONFIG_PATH: "fail-in: warning\n"},
    good={CONFIG_PATH: "fail-on: warning\n"},
)
def check(view: View) -> Iterator[Hit]:
    project = view.fleet.sources.project
    for path in sorted(view.changed.intersection(misnamed(project))):
        yield Hit(path, 1, 1, f"reaudit does not read this file. Name it {code(CONFIG_PATH)}.")
    real = view.fleet.real(CONFIG_PATH)
    if view.changed.isdisjoint({real, CONFIG_PATH} & project.entries.keys()):
        return
    from rules.config.file import parse_config  # late: it loads the YAML parser

    result = "reaudit will use its defaults instead of this file."
    try:
        problems = parse_config(project.read(CONFIG_PATH), vocabulary()).problems
    except Unreadable as error:
        yield Hit(CONFIG_PATH, 1, 1, f"It cannot be read: {error}. {result}")
        return
    for problem in problems:
        message = f"{problem.message} As it stands, {result}"
        yield Hit(CONFIG_PATH, problem.line, problem.line, message, subject=problem.message)
