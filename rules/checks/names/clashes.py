"""What `name-collision` and `shadowed` share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rules.hosts.registry import host_title
from rules.model.definition import Definition
from rules.model.fleet import Clash, Fleet
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code, series


def clashes(view: View, *types: str) -> Iterator[tuple[Clash, str]]:
    """Each clash once, with the names of the hosts that settle it the same way."""
    alike: dict[object, list[Clash]] = defaultdict(list)
    for clash in view.clashes:
        if clash.type in types and clash.concerns(view.fleet.targets):
            paths = frozenset(clash.paths)
            alike[clash.type, paths, clash.winner and clash.winner.path].append(clash)
    for found in alike.values():
        yield found[0], series(list(dict.fromkeys(host_title(clash.host) for clash in found)))


def anchor(clash: Clash, view: View) -> Definition:
    """The member to comment on: one that the author can edit, best the newcomer."""
    before = view.before.fleet.by_path if view.before else {}
    had_name = {
        path
        for path in clash.paths
        if any(d.name == clash.name for d in before.get(view.old_path(path), ()))
    }

    def preference(member: Definition) -> tuple[object, ...]:
        path = member.path
        return (
            in_project(path),
            path in view.changed,
            path not in had_name,
            member.key != (clash.winner and clash.winner.key),
            path.rpartition("/")[2].split(".")[0] != member.document.get("name"),
            path,
        )

    return max(clash.members, key=preference)


def place(fleet: Fleet, path: str) -> str:
    origins = fleet.sources.origins
    # Behind a linked folder, only the link has one.
    linked = (origins[link] for link in origins if path.startswith(f"{link}/"))
    origin = origins.get(path) or next(linked, None)
    return f"{code(path)} (from {code(origin)})" if origin else code(path)


def places(fleet: Fleet, members: Sequence[Definition], here: Definition) -> str:
    return series(["this file" if m.path == here.path else place(fleet, m.path) for m in members])


def are_identical(members: Sequence[Definition]) -> bool:
    return len({m.document.data.replace(b"\r\n", b"\n").strip() for m in members}) == 1
