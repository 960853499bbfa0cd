"""Definitions that compete for the same requests."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from rules.analysis.overlap.members import own_name, profile_of
from rules.analysis.overlap.model import BUILT_IN, Overlap
from rules.analysis.overlap.quotes import own_claims
from rules.analysis.overlap.search import find_overlaps
from rules.analysis.suppressions import suppressions
from rules.hosts.registry import host_of
from rules.model.definition import Definition
from rules.model.finding import Hit, Severity
from rules.model.fix import Fix
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code, series

RULE = "description-overlap"
AGENT = "---\nname: {}\ndescription: {}\n---\nYou review one change and report on it.\n"
FIRST = AGENT.format(
    "code-reviewer",
    "Reviews pull requests for bugs, missing tests, and naming conventions.",
)
SECOND = "Reviews code in a pull request for bugs, race conditions, and missing tests."
BOUNDARY = " For naming conventions, use code-reviewer instead."

Links = dict[str, dict[str, Overlap]]  # a path, to each path that it overlaps


@rule(
    RULE,
    Severity.WARNING,
    reach=Reach.PAIR,
    kinds=ALL_PROMPTS,
    what="Two definitions that are offered together claim the same requests, with no boundary.",
    why="The model chooses by name and description alone, so such a request may go to either. "
    "Rivals such as `python-pro` and `rust-pro`, and siblings from one template, are not "
    "reported. A likely overlap, the same job in another plugin, or a command with the job of a "
    "skill beside it is only listed as related.",
    fix="Adds a sentence that sends what only the other one claims to the other one.",
    bad={
        ".claude/agents/code-reviewer.md": FIRST,
        ".claude/agents/pr-reviewer.md": AGENT.format("pr-reviewer", SECOND),
    },
    good={
        ".claude/agents/code-reviewer.md": FIRST,
        ".claude/agents/pr-reviewer.md": AGENT.format("pr-reviewer", SECOND + BOUNDARY),
    },
    group=True,
)
def description_overlap(view: View) -> Iterator[Hit]:
    warned = [o for o in find_overlaps(view) if o.level == "warning"]
    yield from (_against_built_in(view, o) for o in warned if o.b.startswith(BUILT_IN))
    pairs = [o for o in warned if not o.b.startswith(BUILT_IN)]
    # A file that suppresses the rule must neither hide its cluster nor be named in its finding.
    paths = {path for o in pairs for path in (o.a, o.b)}
    quiet = {path for path in paths if RULE in suppressions(view.fleet, path)}
    everything = _links(pairs)
    for path in sorted(quiet):
        yield _hit(view, path, everything[path], [*everything[path]])
    links = _links([o for o in pairs if o.a not in quiet and o.b not in quiet])
    for cluster in _clusters(links):
        path = max(cluster, key=partial(_blame, view, links))
        yield _hit(view, path, links[path], [other for other in cluster if other != path])


def _links(pairs: list[Overlap]) -> Links:
    links: Links = defaultdict(dict)
    for overlap in pairs:
        links[overlap.a][overlap.b] = links[overlap.b][overlap.a] = overlap
    return links


def _clusters(links: Links) -> Iterator[list[str]]:
    seen = set()
    for start in links:
        if start in seen:
            continue
        seen.add(start)
        cluster = [start]
        for path in cluster:
            joined = links[path].keys() - seen
            seen |= joined
            cluster.extend(joined)
        yield sorted(cluster)


def _blame(view: View, links: Links, path: str) -> tuple[object, ...]:
    """Highest for the file whose description is the one to change."""
    old = view.before.fleet.by_path.get(path) if view.before else None
    is_new = path in view.changed and not old and path not in view.renames.values()
    now = view.fleet.by_path[path][0]
    is_reworded = bool(old and (old[0].name, old[0].description) != (now.name, now.description))
    # Failing all else the longer name, as a copy is usually called after its original.
    return (
        in_project(path),
        is_new or is_reworded,
        path in view.changed,
        len(links[path]),
        len(now.label),
        path,
    )


def _offered(view: View, path: str) -> Definition:
    """A host's reading of the file that the model is shown, if there is such a one."""
    readings = view.fleet.by_path[path]
    return max(readings, key=lambda d: (d.is_sound, d.listed, bool(d.description)))


def _hit(view: View, path: str, links: dict[str, Overlap], others: list[str]) -> Hit:
    mine = _offered(view, path)
    # Overlaps come strongest first, so the first link is the closest.
    others = [*links, *(other for other in others if other not in links)]
    theirs = [_offered(view, other) for other in others]
    closest = links[others[0]]
    names = series([_called(other, mine) for other in theirs])
    pair = "both" if len(others) == 1 else f"it and {code(own_name(theirs[0]))} both"
    if closest.score == 1:
        claim = f"{pair} have the same description"
        claim += f", {_quotes(closest)}" if closest.shared else ""
    else:
        claim = f"{pair} claim {_quotes(closest)}"
    choice = "either" if len(others) == 1 else "any of them"
    message = (
        f"{code(own_name(mine))} overlaps {names}: {claim}. The model chooses by name and"
        f" description, so such a request may go to {choice}. Say in the description when to use"
        f" {code(own_name(theirs[0]))} instead, or merge them."
    )
    fixes = partial(_boundary, mine, theirs[0]) if len(others) == 1 else None
    return Hit(
        path, *mine.document.span("description"), message, related=tuple(others), fixes=fixes
    )


def _against_built_in(view: View, overlap: Overlap) -> Hit:
    mine, name = _offered(view, overlap.a), overlap.b.removeprefix(BUILT_IN)
    hosts = (host_of(d) for d in view.fleet.readings_of(mine.real))
    host = next(host for host in hosts if name in host.built_in(mine.kind))
    message = (
        f"{code(mine.label)} overlaps {host.title}'s built-in {code(name)}: both claim"
        f" {_quotes(overlap)}."
        " The model chooses by name and description, so such a request may go to either. Say in"
        f" the description when to use {code(name)} instead, or take that name to replace it."
    )
    return Hit(mine.path, *mine.document.span("description"), message, subject=name)


def _called(other: Definition, mine: Definition) -> str:
    place = "" if in_project(other.path) else f" (in {code(other.path)})"
    return code(own_name(other) if other.root == mine.root else other.label) + place


def _quotes(overlap: Overlap) -> str:
    return series([code(quote) for quote in overlap.shared])


def _boundary(mine: Definition, other: Definition) -> list[Fix]:
    """Nothing is invented, so a copy, which has no claim of its own, gets no suggestion."""
    written = mine.document.get("description")
    # Not everyone who has the project has a definition from outside it.
    if not isinstance(written, str) or not in_project(other.path):
        return []
    if not (claims := own_claims(profile_of(other), profile_of(mine))):
        return []
    text = written.rstrip()
    stop = "." if text[-1:].isalnum() or text.endswith(")") else ""
    sentence = f"For {' or '.join(claims)}, use {own_name(other)} instead."
    value = f"{text}{stop} {sentence}{written[len(text) :]}"
    title = f"Say when to use {code(other.label)} instead"
    return host_of(mine).set_field(mine, "description", value, title)
