"""A further check of `not-loaded`: an agent or a command that a change moves just out of reach."""

import posixpath
from collections.abc import Iterator

from rules.checks.loading import not_loaded
from rules.hosts.causes import hosts_do
from rules.hosts.outside import PLAIN_DOCUMENT
from rules.hosts.places import layouts
from rules.model.definition import Definition, Kind, Scope
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, part_of
from rules.model.view import View
from rules.model.words import code, nearest


@part_of(not_loaded.ID, reach=Reach.TREE)
def check(view: View) -> Iterator[Hit]:
    """A move to any other place, such as an archive, is how people switch a definition off."""
    if view.before is None:
        return
    after, before = view.fleet.sources.project, view.before.fleet
    added = [
        p for p in view.changed if p in after.entries and p not in before.sources.project.entries
    ]
    unread = {_stem(path): path for path in sorted(added) if not view.fleet.readings_of(path)}
    for old in sorted(view.changed.difference(after.entries)) if unread else ():
        readers = [d for d in before.by_path.get(old, ()) if _was_in_use(d)]
        new = unread.get(_stem(old))
        if not (readers and new and _is_a_slip(readers[0], new)) or view.fleet.config.ignores(new):
            continue
        if view.renames.get(old, new) == new:
            who = hosts_do(list(dict.fromkeys(d.host for d in readers)), "load")
            message = (
                f"{who} this {readers[0].kind} from {code(old)}, and will not find it here. "
                "Move it back."
            )
            yield Hit(new, 1, 1, message, "moved", severity=Severity.WARNING)


@part_of(not_loaded.ID, reach=Reach.TREE)
def check_endings(view: View) -> Iterator[Hit]:
    """A Markdown file that is renamed to lack the ending by which those beside it are found."""
    endings = tuple(end for layout in layouts() for end in (*layout.endings, *layout.other_prompts))
    folders = view.fleet.sources.project.folders
    for old, new in view.renames.items():
        if not old.endswith(endings) or new.endswith(endings) or not new.endswith(".md"):
            continue
        beside = folders.get(posixpath.dirname(new), ())
        counts = {end: sum(name.endswith(end) for name in beside) for end in endings}
        usual = max(counts, key=counts.__getitem__)
        is_read = any(d.scope is not Scope.COLLECTION for d in view.fleet.readings_of(new))
        if 2 * counts[usual] > len(beside) and not is_read and not view.fleet.config.ignores(new):
            message = (
                f"The files beside this one are known by their ending, {code(usual)}, and this "
                f"change takes the ending from {code(old)}. Keep it."
            )
            yield Hit(new, 1, 1, message, "ending", severity=Severity.WARNING)


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _was_in_use(definition: Definition) -> bool:
    is_live = definition.is_hosted and definition.is_sound and definition.kind is not Kind.SKILL
    name = posixpath.basename(definition.path)
    # To move a README out of a host's reach is a fix.
    is_document = PLAIN_DOCUMENT.fullmatch(name) and not definition.document.fields
    return is_live and not is_document and definition.scope in (Scope.PROJECT, Scope.PLUGIN)


def _is_a_slip(was: Definition, new: str) -> bool:
    """Whether it lost its ending, or lies in a misspelt folder or in its plugin's root."""
    (old_folder, old_name), (folder, name) = posixpath.split(was.path), posixpath.split(new)
    if folder == old_folder:
        return name == _stem(name)
    if name != old_name:
        return False
    if was.scope is Scope.PLUGIN and folder == was.root:
        return True
    (above, written), (old_above, proper) = posixpath.split(folder), posixpath.split(old_folder)
    return above == old_above and written.isalpha() and bool(nearest(written, [proper], 0.88))
