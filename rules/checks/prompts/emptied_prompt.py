from collections.abc import Iterator
from functools import partial

from rules.checks.examples import agent
from rules.model.definition import Definition, Document
from rules.model.finding import Hit, Severity
from rules.model.fix import Fix, decode, encode, fix_between, split_lines
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View


def _example(body: str) -> dict[str, str]:
    return {".claude/agents/reviewer.md": agent("reviewer", "Use to review a diff.", body=body)}


@rule(
    "emptied-prompt",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A change deletes the whole prompt of a definition that still loads.",
    why="It is offered by its description as before, and the model is given no instructions. A "
    "change that also adds a key, which may be where the prompt went, is left alone.",
    fix="Restores the prompt.",
    before=_example("You review changes."),
    bad=_example(""),
    good=_example("You review diffs."),
)
def check(view: View) -> Iterator[Hit]:
    for path, readings in view.by_path.items() if view.before else ():
        definition = next((d for d in readings if d.is_sound), None)
        if definition is None or definition.document.body.strip():
            continue
        was, new = view.earlier(definition), definition.document
        if was is None or not _loses_only_its_prompt(was, definition):
            continue
        message = (
            f"This change empties the {definition.kind}'s prompt, so the model is given no "
            "instructions. Restore it, or delete the file."
        )
        line = max(1, min(new.body_line, new.data.count(b"\n")))
        fixes = partial(_body_restored, was.document, new) if path.endswith(".md") else None
        yield Hit(path, line, line, message, fixes=fixes)


def _loses_only_its_prompt(was: Definition, definition: Definition) -> bool:
    """Whether it had one, and gains no key. The rules on loading tell of lost frontmatter."""
    old, new = was.document, definition.document
    if not (was.is_sound and definition.is_whole and old.body.strip()):
        return False
    return new.fields.keys() <= old.fields.keys() and bool(new.fields) == bool(old.fields)


def _body_restored(old: Document, new: Document) -> list[Fix]:
    old_text = decode(old.data)
    old_head = "".join(split_lines(old_text)[: old.body_line - 1]).rstrip()
    restored = decode(new.data).rstrip() + old_text.removeprefix(old_head)
    fix = fix_between("Restore the prompt", new.data, encode(restored))
    return [fix] if fix else []
