"""What `dangling-agent` and `unresolved-skill` share."""

import re
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from functools import partial

from rules.analysis.conventions.guides import find_guides
from rules.analysis.prompts.pages import references_of
from rules.analysis.references import (
    Mention,
    agent_hosts,
    bare,
    callers,
    mentions,
    removed_names,
    renaming,
    successors_of,
)
from rules.formats.patterns import late
from rules.hosts.registry import host_of, runtimes
from rules.model.definition import Definition, Kind
from rules.model.finding import Hit, Severity
from rules.model.snapshot import Unreadable
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code

# Names that stand for any definition, in text that teaches how to call one.
STAND_IN = late(r"(?:^|[:_-])(?:my|your|some|example|name|type|foo|x+)(?:$|[:_-])", re.I)


def removed_hits(view: View, kind: Kind, removed: Mapping[str, str | None]) -> Iterator[Hit]:
    """Calls to what the change removed. Prose counts here, as the name is known to be real."""
    return _hits_in(view, callers(view), kind, removed) if removed else iter(())


def guide_hits(view: View, kind: Kind) -> Iterator[Hit]:
    """The same in guides and references, as warnings: they are often written for people too."""
    if view.before and (removed := removed_names(view, kind)):
        guides = view.fact(find_guides)
        files = {p: guides[p].document.data for p in guides if p not in view.fleet.by_path}
        for path in references_of(view.fleet, _neighbours(view, view.before, removed)):
            with suppress(Unreadable):
                files[path] = view.fleet.sources.read(path)
        for hit in _hits_in(view, files, kind, removed):
            yield hit._replace(severity=Severity.WARNING)


def _neighbours(view: View, before: View, removed: Container[str]) -> list[Definition]:
    """The skills of the plugins and projects that lose these names."""
    were = (d for path in view.changed for d in before.fleet.by_path.get(path, ()))
    roots = {d.root for d in were if d.label in removed or bare(d.label) in removed}
    skills = (d for d in view.fleet.definitions if d.kind is Kind.SKILL and d.root in roots)
    return sorted((d for d in skills if in_project(d.path)), key=lambda d: d.path)


def _hits_in(
    view: View, files: Mapping[str, bytes], kind: Kind, removed: Mapping[str, str | None]
) -> Iterator[Hit]:
    if view.before is None:
        return
    earlier = [d for d in view.before.sound() if d.kind.traits.listed_with is kind]
    for old, new in removed.items():
        were = [d for d in earlier if old in (d.label, bare(d.label))]
        for path, found in mentions(files, kind, old).items():
            calls = [each for each in found if _is_call_to(each, were)]
            # What a text can do without may go. After a rename it would be passed over unseen.
            calls = [each for each in calls if new or not each.is_optional]
            if calls and not _is_still_answered(view, path, kind, old):
                meant = _renamed_beside(view, path, were) if new and old == bare(old) else None
                yield _hit(path, files[path], calls, were[0].kind, old, meant or new)


def _renamed_beside(view: View, path: str, were: list[Definition]) -> str | None:
    """Of several that had one name, the new name of the one in the caller's own plugin."""
    roots = {caller.root for caller in view.fleet.by_path.get(path, ())}
    own = (new for old in were if old.root in roots for new in successors_of(view, old))
    return next((bare(new.label) for new in own if new.name), None)


def _is_call_to(mention: Mention, were: list[Definition]) -> bool:
    """Whether it calls one of these. A mention with another prefix is for another plugin."""
    is_theirs = any(f":{d.label}".endswith(f":{mention.written}") for d in were)
    return is_theirs and not mention.is_example


def _is_still_answered(view: View, path: str, kind: Kind, name: str) -> bool:
    """Whether a built-in answers the call, or an agent of that name in the caller's own host."""
    # Any host may read a guide.
    hosts = {host_of(d) for d in view.fleet.by_path.get(path, ())} or set(runtimes())
    others = view.fact(agent_hosts).get(name, set()) if kind is Kind.AGENT else set()
    return any(host.id in others or name in host.built_in(kind) for host in hosts)


def _hit(
    path: str, data: bytes, calls: list[Mention], kind: Kind, old: str, new: str | None
) -> Hit:
    first = min(calls, key=lambda call: not call.is_order)
    message = f"This {'calls' if first.is_order else 'names'} the {kind} {code(old)}, which this "
    message += (
        f"change renames to {code(new)}." if new else "change removes. Keep it, or drop the call."
    )
    fixes = partial(renaming, data, [call.line for call in calls], old, new) if new else None
    severity = Severity.ERROR if first.is_order else Severity.WARNING
    return Hit(path, first.line, first.line, message, old, severity=severity, fixes=fixes)
