from collections.abc import Iterator

from rules.analysis.fields.faults import hits_for
from rules.checks.examples import command
from rules.hosts.host import Flaw
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View


@rule(
    "retired-model",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A definition names a model that its maker has retired.",
    why="The host sends the name as it is, and the request fails. Where the host runs a newer "
    "model in its place, it is a notice. `extra-models` in the config admits a model that your "
    "provider still serves.",
    fix="Writes the alias of the model's family.",
    bad=command("model: claude-3-5-haiku-20241022"),
    good=command("model: haiku"),
)
def check(view: View) -> Iterator[Hit]:
    return hits_for(view, Flaw.RETIRED_MODEL)
