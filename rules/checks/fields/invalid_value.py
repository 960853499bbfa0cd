from collections.abc import Iterator

from rules.analysis.fields.faults import hits_for
from rules.checks.examples import reviewer
from rules.hosts.host import Flaw
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View


@rule(
    "invalid-value",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A field has a value that the host ignores, cuts short or fails on.",
    why="The file still loads. A wrong `permissionMode`, `effort`, `memory` or `isolation` is "
    "ignored; an unknown `model` is sent to the API as written; a Codex effort that the model "
    "lacks fails at spawn. `extra-models` in the config admits a gateway's own model names.",
    fix="Writes the nearest valid value.",
    bad=reviewer("model: sonet"),
    good=reviewer("model: sonnet"),
)
def check(view: View) -> Iterator[Hit]:
    return hits_for(view, Flaw.BAD_VALUE)
