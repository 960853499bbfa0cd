from collections.abc import Iterator
from functools import partial

from rules.analysis.prompts.model import Passage
from rules.analysis.prompts.placeholders import find_placeholders
from rules.checks.examples import agent
from rules.checks.spots import Spot, gather, reworded
from rules.model.definition import Definition, Document, Kind, Scope
from rules.model.finding import Hit, Severity
from rules.model.fix import Fix, decode, encode, fix_between, split_lines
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
    what="A part of an agent's or a skill's prompt was never written or filled in, or a "
    "change deletes all of it.",
    why="The model is given the marker as it stands, and works without what should be there. "
    "Output templates, code samples and talk about TODO comments do not count. A variable such as "
    "`{{DEPLOY_COMMAND}}` is only a notice in a skill, a plugin or a collection, where whoever "
    "uses it may be meant to fill it in.",
    fix="Restores a prompt that the change deleted.",
    bad=_example("TODO: list what to check."),
    good=_example("Flag each TODO that the change adds."),
)
def check(view: View) -> Iterator[Hit]:
    for path, definitions in view.by_path.items():
        definition = next((d for d in definitions if d.is_sound), None)
        if definition and definition.real in view.changed:
            yield from _emptied(view, definition)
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


def _emptied(view: View, definition: Definition) -> Iterator[Hit]:
    """A hit if the change deletes the whole prompt. A new key may be where the prompt went."""
    new, was = definition.document, view.earlier(definition)
    if was is None or not was.is_sound or new.body.strip() or not was.document.body.strip():
        return
    if new.fields.keys() - was.document.fields.keys():
        return
    if not definition.is_whole or (was.document.fields and not new.fields):
        return  # more than the prompt is gone, and the rules on loading say so
    message = (
        f"This change empties the {definition.kind}'s prompt, so the model is given no "
        "instructions. Restore it, or delete the file."
    )
    line = max(1, min(new.body_line, new.data.count(b"\n")))
    fixes = partial(_body_restored, was.document, new) if definition.path.endswith(".md") else None
    yield Hit(definition.path, line, line, message, "empty", fixes=fixes)


def _body_restored(old: Document, new: Document) -> list[Fix]:
    old_text = decode(old.data)
    old_head = "".join(split_lines(old_text)[: old.body_line - 1]).rstrip()
    restored = decode(new.data).rstrip() + old_text.removeprefix(old_head)
    fix = fix_between("Restore the prompt", new.data, encode(restored))
    return [fix] if fix else []


def _spot(definition: Definition, passage: Passage) -> Spot:
    line, data = passage.line, definition.document.data
    # A TOML string can spell its line breaks as escapes, so its lines are not the file's.
    if definition.path.endswith(".toml") and b"\\n" in data:
        offset = data.find(encode(passage.text))
        line = data.count(b"\n", 0, offset) + 1 if offset >= 0 else definition.document.body_line
    brief = f"This {definition.kind} is unfinished: the model reads {code(passage.text)} as it is."
    return Spot(line, passage.text, brief)
