from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rules.analysis.listing import listing_size
from rules.checks.examples import agent
from rules.hosts.host import Budget
from rules.hosts.registry import host_named, host_title
from rules.model.definition import Definition, Kind, Scope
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
    before = view.before.fact(_over_budget) if view.before else {}
    # By member, as a listing's folder can move.
    over = {
        (old.host, old.kind.traits.listed_with, view.renames.get(d.path, d.path)): old
        for old, members in before.items()
        for d in members
        if d.path in view.renames
    }
    for listing, members in view.fact(_over_budget).items():
        old: BudgetedList | None = listing
        if listing not in before:
            origins = (over.get((d.host, d.kind.traits.listed_with, d.path)) for d in members)
            old = Counter(origins).most_common(1)[0][0]
        if old and view.before:
            # It was over already. Staying on the same file keeps it an old finding.
            was = view.before.fact(_longest_in, old).path
            wanted = view.renames.get(was, was)
            ours = [d for d in members if d.path == wanted and in_project(wanted)]
        else:
            ours = [d for d in members if d.path in view.changed]
            if not ours and in_project((longest := view.fact(_longest_in, listing)).path):
                ours = [longest]
        if not ours:
            continue
        here = _longest(ours)
        limit, unit, cost = listing.budget
        size = view.fact(_size_of, listing)
        message = (
            f"The descriptions of {len(members):,} {listing.kind}s come to about "
            f"{size:,} {unit}, and the budget in {host_title(listing.host)} "
            f"is {limit:,}. {cost}. Shorten or remove some."
        )
        yield Hit(here.path, *here.document.span("description"), message, subject=listing.host)


def _size_of(view: View, listing: BudgetedList) -> int:
    return listing_size(view.fact(_over_budget)[listing], listing.budget.unit)


def _longest_in(view: View, listing: BudgetedList) -> Definition:
    return _longest(view.fact(_over_budget)[listing])


def _longest(members: list[Definition]) -> Definition:
    return max(members, key=lambda d: (in_project(d.path), len(d.description or ""), d.path))


def _over_budget(view: View) -> dict[BudgetedList, list[Definition]]:
    listings: dict[BudgetedList, list[Definition]] = {}
    for (host, kind, start), members in view.fleet.offers.items():
        if (budget := host_named(host).budget(kind)) is None:
            continue
        by_folder: dict[str, dict[str, Definition]] = defaultdict(dict)
        for d in (d for d in members if d.scope is not Scope.COLLECTION):
            folder = "plugin " + d.root if d.scope is Scope.PLUGIN else start
            by_folder[folder][d.name or d.path] = d
        for folder, named in by_folder.items():
            if listing_size(named.values(), budget.unit) > budget.limit:
                listings[BudgetedList(host, kind, folder, budget)] = list(named.values())
    return listings
