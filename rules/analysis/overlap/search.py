"""Find the overlapping pairs of a fleet."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import combinations, product
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached

from rules.analysis.overlap.matches import Match, find_matches
from rules.analysis.overlap.model import BUILT_IN, Overlap
from rules.analysis.overlap.pair import Verdict, judge
from rules.analysis.overlap.profile import Profile, profile
from rules.analysis.overlap.quotes import shared_claims
from rules.formats.packaged import packaged_toml
from rules.hosts.codex import CODEX
from rules.hosts.copilot.loader import is_command
from rules.model.definition import Definition, Kind, Scope
from rules.model.fleet import Fleet, Offer
from rules.model.sources import in_project

# Past this many definitions with one description, the rest are paired with one of them only.
CROWD = 8
IDENTICAL = Verdict(1.0, "warning", is_copy=True)


class Member(NamedTuple):
    """All of a definition that the search looks at."""

    path: str
    label: str
    description: str
    kind: Kind
    scope: Scope
    root: str


def find_overlaps(fleet: Fleet) -> tuple[Overlap, ...]:
    """Each pair once, however many hosts offer it, strongest first."""
    original = cache(partial(_original, fleet))
    found = [_unlinked(original, o) for offer in fleet.offers for o in _in_offer(offer)]
    found.sort(key=lambda o: (o.level != "warning", -o.score, o.a, o.b))
    unique: dict[tuple[str, str], Overlap] = {}
    for overlap in found:
        unique.setdefault((overlap.a, overlap.b), overlap)
    return tuple(unique.values())


def _unlinked(original: Callable[[str], str], overlap: Overlap) -> Overlap:
    """Projects link one host's folder to another's, which must not double their pairs."""
    a, b = original(overlap.a), original(overlap.b)
    if a == b or (a, b) == (overlap.a, overlap.b):
        return overlap
    if b < a and not b.startswith(BUILT_IN):
        a, b = b, a
    return overlap._replace(a=a, b=b)


def _original(fleet: Fleet, path: str) -> str:
    if path not in fleet.by_path or not in_project(path):
        return path
    real = fleet.sources.project.resolve(path) or path
    return real if real != path and any(map(is_described, fleet.by_path.get(real, ()))) else path


def profile_of(definition: Definition | Member) -> Profile:
    # Marketplaces repeat the plugin's name in an agent's, to keep it unique.
    prefix = definition.label.partition(":")[0] + "-" if definition.scope is Scope.PLUGIN else ""
    return profile(own_name(definition), definition.description or "", prefix)


def own_name(definition: Definition | Member) -> str:
    """The name without the `plugin:` or `folder:` that the host puts before it."""
    _, colon, name = definition.label.rpartition(":")
    return name if colon and name[:1].strip() else definition.label


def is_described(definition: Definition) -> bool:
    """The model is shown a description that somebody wrote."""
    if not (definition.listed and definition.description and definition.description.strip()):
        return False
    # Copilot lists Claude Code's commands as skills, but they were written to be typed.
    if definition.kind is Kind.SKILL and is_command(definition.path):
        return False
    # Claude Code gives all of a plugin's agents that lack one the same stand-in.
    is_plugin_agent = definition.scope is Scope.PLUGIN and definition.kind is Kind.AGENT
    return not is_plugin_agent or bool(definition.document.get("description"))


def _in_offer(offer: Offer) -> Iterator[Overlap]:
    members = sorted(
        (
            Member(d.path, d.label, d.description or "", d.kind, d.scope, d.root)
            for d in offer.definitions
            if is_described(d)
        ),
        key=lambda member: member.path,
    )
    if offer.host == CODEX and offer.kind is Kind.AGENT:
        yield from _with_built_ins(offer, members)
    if len(members) > 1:
        yield from _among(tuple(members)).overlaps


class _Searched(NamedTuple):
    overlaps: tuple[Overlap, ...]
    size: int  # roughly its bytes, with those of its key


@cached(LRUCache(maxsize=32_000_000, getsizeof=lambda found: found.size), lock=Lock())
def _among(members: tuple[Member, ...]) -> _Searched:
    """Kept, as most edits change no name and no description."""
    overlaps = tuple(_pairs(members))
    return _Searched(overlaps, sum(500 + len(m.description) for m in members) + 500 * len(overlaps))


def _pairs(members: tuple[Member, ...]) -> Iterator[Overlap]:
    alike = defaultdict(list)
    for member in members:
        alike[member.description].append(member)
    owners = defaultdict(list)
    for crowd in alike.values():
        for member in crowd[:CROWD]:
            owners[profile_of(member)].append(member)
        if len(crowd) > CROWD:
            yield from _in_crowd(crowd)
    for one, twins in owners.items():
        for a, b in combinations(twins, 2):
            yield from _overlap(a, b, Match(one, one, IDENTICAL, {}))
    for match in find_matches(frozenset(owners)):
        for a, b in product(owners[match.a], owners[match.b]):
            yield from _overlap(a, b, match)


def _in_crowd(crowd: list[Member]) -> Iterator[Overlap]:
    first = profile_of(crowd[0])
    shared = shared_claims(first, first)
    for definition in crowd[CROWD:]:
        for other in crowd[:CROWD]:
            if not _is_one_definition(other, definition, IDENTICAL):
                yield Overlap(other.path, definition.path, 1.0, "warning", shared)
                break


def _overlap(a: Member, b: Member, match: Match) -> Iterator[Overlap]:
    verdict = match.verdict
    if _is_one_definition(a, b, verdict):
        return
    shared = match.quoted_from(match.b if b.path < a.path else match.a)
    if b.path < a.path:
        a, b = b, a
    # Plugins are installed one by one, so neither can send requests on to the other.
    is_apart = a.scope is b.scope is Scope.PLUGIN and a.root != b.root and not verdict.is_copy
    yield Overlap(a.path, b.path, verdict.score, "related" if is_apart else verdict.level, shared)


def _is_one_definition(a: Member, b: Member, verdict: Verdict) -> bool:
    """One name twice, which is a collision, or one definition that a plugin ships again."""
    if a.label == b.label or a.path == b.path:
        return True
    if not verdict.is_copy or Scope.PLUGIN not in (a.scope, b.scope):
        return False
    is_elsewhere = (a.scope, a.root) != (b.scope, b.root)
    is_namesake = profile_of(a).short_name == profile_of(b).short_name
    return is_elsewhere and (is_namesake or _file_name(a) == _file_name(b))


def _file_name(definition: Member) -> list[str]:
    return definition.path.split("/")[-2 if definition.kind is Kind.SKILL else -1 :]


def _with_built_ins(offer: Offer, listed: list[Member]) -> Iterator[Overlap]:
    taken = {definition.name for definition in offer.definitions}
    for name, description in (
        packaged_toml(__package__, "lexicon.toml")["built_in"][offer.host].items() if listed else ()
    ):
        # A definition with a built-in's name replaces it.
        if name in taken:
            continue
        built_in = profile(name, description)
        for definition in listed:
            mine = profile_of(definition)
            if verdict := judge(mine, built_in):
                shared = shared_claims(mine, built_in)
                yield Overlap(definition.path, BUILT_IN + name, *verdict[:2], shared)
