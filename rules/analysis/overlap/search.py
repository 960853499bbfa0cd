"""Find the overlapping pairs of a fleet."""

from collections.abc import Collection, Iterator
from functools import cache

from rules.analysis.overlap.members import Contender, is_described
from rules.analysis.overlap.model import BUILT_IN, Overlap
from rules.analysis.overlap.pair import judge
from rules.analysis.overlap.pool import Match, OverlapPool
from rules.analysis.overlap.profile import Profile
from rules.analysis.overlap.quotes import shared_claims
from rules.hosts.registry import host_named
from rules.model.definition import Kind, Scope
from rules.model.fleet import Audience, Fleet, audiences_of
from rules.model.view import View


def overlap_pool(view: View) -> OverlapPool:
    """For `View.fact`. An index that follows from another brings its own."""
    return OverlapPool.of(view.fleet)


def find_overlaps(view: View) -> tuple[Overlap, ...]:
    """The pairs with a member in the view's slice: each once, strongest first."""
    return overlaps_at(view, view.paths)


def overlaps_at(view: View, paths: Collection[str] | None) -> tuple[Overlap, ...]:
    """The same for any paths, or for None all."""
    return view.fact(_every_overlap) if paths is None else _overlaps(view, paths)


def _every_overlap(view: View) -> tuple[Overlap, ...]:
    return _overlaps(view, None)


def _overlaps(view: View, paths: Collection[str] | None) -> tuple[Overlap, ...]:
    pool = view.fact(overlap_pool)
    found = [_overlap(match) for match in pool.matches(paths) if not match.is_one_definition]
    found += [pair for member in pool.members(paths) for pair in _with_built_ins(view, member)]
    # Of one pair that was also met through links, the one at the files' own paths is kept.
    found.sort(key=lambda o: (view.fleet.real(o.a) != o.a, o.a, o.b, o.shared))
    found = [_between_real_files(view.fleet, overlap) for overlap in found]
    found.sort(key=lambda o: (o.level != "warning", -o.score, o.a, o.b))
    unique: dict[tuple[str, str], Overlap] = {}
    for overlap in found:
        unique.setdefault((overlap.a, overlap.b), overlap)
    return tuple(unique.values())


def _overlap(match: Match) -> Overlap:
    (a, b), verdict = match.by_path, match.verdict
    # Plugins are installed one by one, so neither can send requests on to the other.
    is_apart = a.scope is b.scope is Scope.PLUGIN and a.root != b.root
    # A command is often the user's way in to what a skill beside it knows.
    is_way_in = a.root == b.root and {a.kind, b.kind} == {Kind.COMMAND, Kind.SKILL}
    level = "related" if (is_apart or is_way_in) and not verdict.is_copy else verdict.level
    return Overlap(a.path, b.path, verdict.score, level, match.shared)


def _between_real_files(fleet: Fleet, overlap: Overlap) -> Overlap:
    """Projects link one host's folder to another's, which must not double their pairs."""

    def own_path(path: str) -> str:
        real = fleet.real(path) if path in fleet.by_path else path
        return real if any(map(is_described, fleet.by_path.get(real, ()))) else path

    if not fleet.links:
        return overlap
    a, b = own_path(overlap.a), own_path(overlap.b)
    if a == b:
        return overlap
    if b < a and not b.startswith(BUILT_IN):
        a, b = b, a
    return overlap._replace(a=a, b=b)


def _with_built_ins(view: View, member: Contender) -> Iterator[Overlap]:
    for audience in member.audiences:
        for built_in in built_in_profiles(audience.host, audience.kind):
            verdict = judge(member.profile, built_in)
            # A definition with a built-in's name replaces it.
            if verdict and built_in.name not in view.fact(_names_offered, audience):
                shared = shared_claims(member.profile, built_in)
                other = BUILT_IN + built_in.name
                yield Overlap(member.path, other, verdict.score, verdict.level, shared)


@cache
def built_in_profiles(host: str, kind: Kind) -> tuple[Profile, ...]:
    described = host_named(host).built_in(kind).items()
    return tuple(Profile(name, description) for name, description in described if description)


def _names_offered(view: View, audience: Audience) -> set[str | None]:
    return {d.name for d in view.fleet.definitions if audience in audiences_of(d)}
