"""What `name-collision` and `shadowed` share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rules.hosts.about import host_title
from rules.model.definition import Definition
from rules.model.fleet import Clash, Fleet
from rules.model.rule import Context
from rules.model.sources import in_project
from rules.model.words import code, series


def clashes(fleet: Fleet, *types: str) -> Iterator[tuple[Clash, str]]:
    """Each clash once, with the names of the hosts that settle it the same way."""
    alike: dict[object, list[Clash]] = defaultdict(list)
    for clash in fleet.clashes:
        if clash.type in types and clash.host in fleet.targets:
            paths = frozenset(member.path for member in clash.members)
            alike[clash.type, paths, clash.winner and clash.winner.path].append(clash)
    for found in alike.values():
        yield found[0], series(list(dict.fromkeys(host_title(clash.host) for clash in found)))


def anchor(clash: Clash, context: Context) -> Definition:
    """The member to comment on: one that the author can edit, best the newcomer."""
    before = context.before.definitions if context.before else ()
    had_name = {context.renames.get(d.path, d.path) for d in before if d.name == clash.name}

    def preference(member: Definition) -> tuple[object, ...]:
        path = member.path
        return (
            in_project(path),
            path in context.changed,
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
