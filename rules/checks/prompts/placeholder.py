from collections.abc import Iterator

from rules.analysis.prompts.model import Passage
from rules.analysis.prompts.placeholders import find_placeholders
from rules.checks.examples import agent
from rules.checks.spots import Spot, gather, reworded
from rules.model.definition import Definition, Kind, Scope
from rules.model.finding import Hit, Severity
from rules.model.fix import encode
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View
from rules.model.words import code


def _example(line: str) -> dict[str, str]:
    body = f"You review changes.\n\n{line}"
    return {".claude/agents/reviewer.md": agent("reviewer", "Use to review a diff.", body=body)}


@rule(
    "placeholder",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A part of an agent's or a skill's prompt was never written or filled in.",
    why="The model is given the marker as it stands, and works without what should be there. "
    "Output templates, code samples and talk about TODO comments do not count. A variable such as "
    "`{{DEPLOY_COMMAND}}` is only a notice in a skill, a plugin or a collection, where whoever "
    "uses it may be meant to fill it in.",
    bad=_example("TODO: list what to check."),
    good=_example("Flag each TODO that the change adds."),
)
def check(view: View) -> Iterator[Hit]:
    for path, definitions in view.by_path.items():
        definition = next((d for d in definitions if d.is_sound), None)
        if definition is None or not (found := find_placeholders(definition.document)):
            continue
        was = view.earlier(definition)
        old = {passage.text for passage in find_placeholders(was.document)} if was else ()
        is_installed = definition.kind is Kind.AGENT and definition.scope is Scope.PROJECT
        is_clear = [p for p in found if is_installed or not p.text.startswith("{{")]
        spots = reworded([_spot(definition, passage) for passage in is_clear or found], old)
        # The first hit names the other lines, and no more needs saying about them.
        hit = next(gather(path, spots, "Fill it in or remove it.", old))
        yield hit if is_clear else hit._replace(severity=Severity.NOTICE)


def _spot(definition: Definition, passage: Passage) -> Spot:
    line, data = passage.line, definition.document.data
    # A TOML string can spell its line breaks as escapes, so its lines are not the file's.
    if definition.path.endswith(".toml") and b"\\n" in data:
        offset = data.find(encode(passage.text))
        line = data.count(b"\n", 0, offset) + 1 if offset >= 0 else definition.document.body_line
    brief = f"This {definition.kind} is unfinished: the model reads {code(passage.text)} as it is."
    return Spot(line, passage.text, brief)
