"""Put back, from the base, what a change deleted and a host needs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from rules.checks.loading import manifest_fixes
from rules.checks.loading.templates import unfilled
from rules.formats.frontmatter import Lines
from rules.hosts.causes import Cause
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Document, Fault
from rules.model.fix import Fix
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import code

MAX_COMPARED_LINES = 5000
Fixes = Callable[[], Iterable[Fix]]


def restoring(view: View, definition: Definition, fault: Fault) -> Fault:
    """The fault, with the way back to the base first where the change deleted what is missing."""
    if template := unfilled(definition, fault):
        return template
    earlier = view.earlier(definition)
    if earlier is None or not earlier.document.fields or not definition.document.data:
        return fault
    old, new = earlier.document, definition.document
    key = fault.cause.removeprefix("missing-")
    if fault.cause == "no-frontmatter":
        what, restore = "the frontmatter", partial(frontmatter_restored, old, new)
    # A key that the change misspelt is renamed, which keeps its new value.
    elif old.get(key) and new.fields.keys() <= old.fields.keys() and not _is_rewritten(new, key):
        first = 0 if host_of(definition).is_toml(definition) else 1
        what, restore = code(key), partial(_key_restored, old, new, key, first)
    else:
        return fault
    remedy = f"Restore {what}, which this change deletes."
    return replace(fault, remedy=remedy, fixes=_in_turn(restore, fault.fixes))


def with_restoring(view: View, cause: Cause) -> Cause:
    (definition, fault), *others = cause.met
    others = [(other, unfilled(other, own) or own) for other, own in others]
    return cause._replace(met=[(definition, restoring(view, definition, fault)), *others])


def with_manifest_fixes(view: View, path: str, fault: Fault) -> Fault:
    """A manifest's fault, with fixes that follow a moved file or restore deleted lines."""
    fault = replace(
        fault,
        fixes=_in_turn(fault.fixes, partial(manifest_fixes.manifest_fixes, view, path, fault)),
    )
    if view.before is None or path not in view.changed:
        return fault
    before, after = view.before.fleet.sources, view.fleet.sources

    def restore() -> Iterable[Fix]:
        try:
            return _runs_restored(before.read(view.old_path(path)), after.read(path), fault.line)
        except Unreadable:
            return []

    return replace(fault, fixes=_in_turn(fault.fixes, restore))


def frontmatter_restored(old: Document, new: Document) -> list[Fix]:
    file = Lines.of(new.data)
    lines = _bare(Lines.of(old.data).lines[: old.body_line - 1])
    return file.fix("Restore the frontmatter", 0, 0, lines, *old.fields)


def _is_rewritten(document: Document, key: str) -> bool:
    """Whether the key's line holds text, although the host finds no value in it."""
    if key not in document.fields:
        return False
    line = Lines.of(document.data).lines[document.span(key)[0] - 1]
    return any(character.isalnum() for character in line.partition(key)[2])


def _key_restored(old: Document, new: Document, key: str, first: int) -> list[Fix]:
    """`first` is the number of lines that stand before a file's first key."""
    line, end_line = old.span(key)
    lines = _bare(Lines.of(old.data).lines[line - 1 : end_line])
    if key in new.fields:
        start, end = new.span(key)[0] - 1, new.span(key)[1]
    else:
        above = (new.span(k)[1] for k in old.fields if k in new.fields and old.span(k)[0] < line)
        start = end = max(above, default=first)
    return Lines.of(new.data).fix(f"Restore {code(key)}", start, end, lines, key)


def _runs_restored(old: bytes, new: bytes, near: int) -> Iterator[Fix]:
    """Nearest to the fault's line first."""
    from difflib import SequenceMatcher  # late: most reviews fix no manifest

    file, earlier = Lines.of(new), _bare(Lines.of(old).lines)
    if len(earlier) > MAX_COMPARED_LINES:
        return
    # Deleting a last member takes the comma off the line above, so that line comes back too.
    was, now = ([line.rstrip(", ") for line in lines] for lines in (earlier, _bare(file.lines)))
    steps = SequenceMatcher(None, was, now).get_opcodes()
    runs = [(at, start, end) for step, start, end, at, _ in steps if step == "delete" and at]
    for at, start, end in sorted(runs, key=lambda run: abs(run[0] - near)):
        yield from file.fix("Restore the deleted lines", at - 1, at, earlier[start - 1 : end])


def _bare(lines: list[str]) -> list[str]:
    return [line.rstrip("\r\n") for line in lines]


def _in_turn(*makers: Fixes | None) -> Fixes:
    return lambda: chain.from_iterable(make() for make in makers if make)
