import posixpath
from collections.abc import Iterator

from rules.hosts.ignoring import ignored_place, is_ignored_on_purpose
from rules.hosts.registry import runtimes
from rules.hosts.unread import InSubmodule, Miscased, in_submodules, miscased
from rules.model.config import matcher
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, part_of, rule
from rules.model.view import View
from rules.model.words import code

TEXT = "---\nname: reviewer\ndescription: Use to review a change.\n---\nReport on the change.\n"


@rule(
    "not-read",
    Severity.ERROR,
    reach=Reach.TREE,
    what="A host may load definitions from a place that the audit does not read: a submodule, a "
    "folder whose name differs from the host's only in letter case, or an ignored place that a "
    "change has just put them in.",
    why="Whatever lies there would pass unseen. macOS and Windows usually ignore letter case, so "
    "such a file loads for some people and is missing for the others.",
    bad={".Claude/agents/reviewer.md": TEXT},
    good={".claude/agents/reviewer.md": TEXT},
)
def check(view: View) -> Iterator[Hit]:
    fleet = view.fleet
    # Not only the hosts in use: the one sign of a host may be what is not read.
    chosen = fleet.config.hosts
    layouts = [host.layout for host in runtimes() if not chosen or host.id in chosen]
    yield from map(_in_a_submodule, in_submodules(fleet.sources.project, layouts))
    for file in miscased(fleet.sources.project, layouts):
        if not _is_accounted_for(view, file.entry.path):
            yield _in_another_case(file)


@part_of("not-read", reach=Reach.TREE)
def newly_ignored(view: View) -> Iterator[Hit]:
    """What the change puts where a host loads it, under a pattern meant for something else."""
    if view.before is None:
        return
    fleet, before, config = view.fleet, view.before.fleet, view.fleet.config
    new = sorted(fleet.hidden.keys() - before.hidden.keys())
    paths = [path for path in new if not is_ignored_on_purpose(config, path)]
    if not paths:
        return
    accepted = {ignored_place(config, path) for path in before.hidden}
    # An ignored file is not read, so any definition that has gone may have moved there.
    has_lost_one = bool(before.by_path.keys() - fleet.by_path.keys() - view.renames.keys())
    for path in paths:
        is_usual = ignored_place(config, path) in accepted or _is_ignored_by_name(view, path)
        severity = Severity.NOTICE if is_usual and not has_lost_one else None
        yield _in_an_ignored_place(view, path)._replace(severity=severity)


def _is_ignored_by_name(view: View, path: str) -> bool:
    """Whether the pattern is one for drafts and the like, such as `draft-*`."""
    config = view.fleet.config
    return ignored_place(config, path) == path and config.ignores(posixpath.basename(path))


def _in_an_ignored_place(view: View, path: str) -> Hit:
    place = path.rstrip("/")
    message = (
        f"A host loads {code(place, 300)}, and reaudit did not check it, because `ignore` in the "
        "config covers that path. Move it out from under the pattern. To leave it unreviewed on "
        f"purpose, first merge {code('/' + place, 300)} into `ignore`."
    )
    return Hit(view.fleet.hidden[path], 1, 1, message, subject=f"ignored:{path}")


def _is_accounted_for(view: View, path: str) -> bool:
    """Whether a link, a manifest or a collection leads a host to it, or it has an error already.

    That error is an old one when the file is edited, and so would let the edit pass unread.
    """
    collections = tuple(collection.path for collection in view.fleet.config.collections)
    if collections and matcher(collections)(path):
        return True
    readings = [d for d in view.fleet.readings_of(path) if d.is_hosted]
    is_edited = view.before and path in view.changed and path in view.before.fleet.by_path
    return any(d.is_sound or not is_edited for d in readings)


def _in_a_submodule(place: InSubmodule) -> Hit:
    message = (
        f"reaudit cannot check what a host loads from the submodule {code(place.submodule.path)}. "
        "Copy the files into this repository, or audit the submodule in its own and lower "
        "`not-read` to `warning` in the config. `reaudit check` reads one that is checked out."
    )
    # Its content cannot be judged, so each new version of it is a new finding.
    return Hit(place.path, 1, 1, message, subject=f"submodule:{place.submodule.oid}")


def _in_another_case(file: Miscased) -> Hit:
    message = (
        "reaudit did not check this file, because of the letter case in its path. A host finds it "
        f"on most Macs and on Windows, and not on Linux. Move it to {code(file.proper, 300)}."
    )
    return Hit(file.entry.path, 1, 1, message, subject=f"case:{file.entry.oid}")
