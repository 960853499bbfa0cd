from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from rules.analysis.listing import in_unit, listed_characters
from rules.checks.examples import agent
from rules.hosts.host import Budget
from rules.hosts.registry import host_named, host_title
from rules.model.definition import Definition, Kind, Scope, Status
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.sources import in_project
from rules.model.view import View

PATH = ".claude/agents/reviewer.md"


class BudgetedList(NamedTuple):
    host: str
    kind: Kind
    folder: str  # where the host starts, or the plugin
    budget: Budget


class ListSize(NamedTuple):
    members: int
    characters: int


class TiedEntry(NamedTuple):
    """One of several files that want one place in a list. The last by path is counted."""

    path: str
    listing: BudgetedList
    name: str
    characters: int


@rule(
    "listing-budget",
    Severity.WARNING,
    reach=Reach.TOTAL,
    kinds=ALL_PROMPTS,
    roams=True,
    what="The descriptions together pass a host's budget for listing them.",
    why="Claude Code allows about 15,000 tokens for agents and 30,000 characters for skills, and "
    "Copilot about 15,000 characters for skills. A skill past the budget is listed without its "
    "description, so it is rarely chosen. Tokens are estimated at four characters each. Each "
    "plugin is measured alone, as few people install a whole marketplace.",
    bad={PATH: agent("reviewer", "Use to review a diff." + " Read every line." * 3600)},
    good={PATH: agent("reviewer", "Use to review a diff.")},
)
def check(view: View) -> Iterator[Hit]:
    for listing, size in view.fact(_over_budget).items():
        if candidates := _places_to_report(view, listing):
            here = _longest(candidates)
            limit, unit, cost = listing.budget
            message = (
                f"The descriptions of {size.members:,} {listing.kind}s come to about "
                f"{in_unit(size.characters, unit):,} {unit}, and the budget in "
                f"{host_title(listing.host)} is {limit:,}. {cost}. Shorten or remove some."
            )
            yield Hit(here.path, *here.document.span("description"), message, subject=listing.host)


def _places_to_report(view: View, listing: BudgetedList) -> list[Definition]:
    if view.before and (earlier := _as_it_was(view, view.before, listing)):
        # It was over already. Staying on the same file keeps it an old finding.
        was = view.before.fact(_longest_in, earlier).path
        wanted = view.renames.get(was, was)
        readings = view.fleet.by_path.get(wanted, ()) if in_project(wanted) else ()
        return [definition for definition in readings if listing in _lists_of(definition)]
    if changed := [d for d in view.fact(_members, listing) if d.path in view.changed]:
        return changed
    longest = view.fact(_longest_in, listing)
    return [longest] if in_project(longest.path) else []


def _as_it_was(view: View, before: View, listing: BudgetedList) -> BudgetedList | None:
    """The same list before the change, if it was over its budget then. Its folder can move."""
    over = before.fact(_over_budget)
    if listing in over:
        return listing
    origins = {
        view.renames[d.path]: old
        for old in over
        if (old.host, old.kind) == (listing.host, listing.kind)
        for d in before.fact(_members, old)
        if d.path in view.renames
    }
    return Counter(origins.get(d.path) for d in view.fact(_members, listing)).most_common(1)[0][0]


def _members(view: View, listing: BudgetedList) -> list[Definition]:
    """Of several with one name, the list has one."""
    found = (d for d in view.fleet.definitions if listing in _lists_of(d))
    return list({d.name or d.path: d for d in found}.values())


def _longest_in(view: View, listing: BudgetedList) -> Definition:
    return _longest(view.fact(_members, listing))


def _longest(members: list[Definition]) -> Definition:
    return max(members, key=lambda d: (in_project(d.path), len(d.description or ""), d.path))


def _over_budget(view: View) -> dict[BudgetedList, ListSize]:
    members, characters = Counter[BudgetedList](), Counter[BudgetedList]()
    for (listing, size), count in view.tally(_count_settled).items():
        members[listing] += count
        characters[listing] += size * count
    tied = sorted(view.tally(_count_tied))
    for (listing, _), size in {(listing, name): size for _, listing, name, size in tied}.items():
        members[listing] += 1
        characters[listing] += size
    return {
        listing: ListSize(members[listing], characters[listing])
        for listing in sorted(members)
        if in_unit(characters[listing], listing.budget.unit) > listing.budget.limit
    }


def _count_settled(readings: Sequence[Definition]) -> list[tuple[tuple[BudgetedList, int], int]]:
    """How many entries of each length a list has, without those that share a name."""
    settled = (d for d in readings if d.status is not Status.AMBIGUOUS)
    return [((listing, listed_characters(d)), 1) for d in settled for listing in _lists_of(d)]


def _count_tied(readings: Sequence[Definition]) -> list[tuple[TiedEntry, int]]:
    return [
        (TiedEntry(d.path, listing, d.label, listed_characters(d)), 1)
        for d in readings
        if d.status is Status.AMBIGUOUS
        for listing in _lists_of(d)
    ]


def _lists_of(definition: Definition) -> list[BudgetedList]:
    if not definition.starts or definition.scope is Scope.COLLECTION:
        return []
    host, kind = definition.host, definition.kind.traits.listed_with
    if (budget := _budget(host, kind)) is None:
        return []
    is_plugins = definition.scope is Scope.PLUGIN
    folders = [f"plugin {definition.root}"] if is_plugins else definition.starts
    return [BudgetedList(host, kind, folder, budget) for folder in folders]


@cache
def _budget(host: str, kind: Kind) -> Budget | None:
    return host_named(host).budget(kind)
