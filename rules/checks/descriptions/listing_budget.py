from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rules.analysis.listing import budget, listing_size
from rules.checks.examples import agent
from rules.hosts.about import host_title
from rules.hosts.claude import CLAUDE
from rules.hosts.copilot import COPILOT
from rules.model.definition import Definition, Kind, Scope
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.rule import Context, rule
from rules.model.sources import in_project

PATH = ".claude/agents/reviewer.md"
COST = {
    (CLAUDE, Kind.AGENT): "They are sent with every request",
    (CLAUDE, Kind.SKILL): "Past it, skills are listed by name alone",
    (COPILOT, Kind.SKILL): "Past it, skills are listed by name alone",
}


class Listing(NamedTuple):
    host: str
    kind: Kind
    folder: str  # where the host starts, or the plugin


@rule(
    "listing-budget",
    Severity.WARNING,
    what="The descriptions together pass a host's budget for listing them.",
    why="Claude Code allows about 15,000 tokens for agents and 30,000 characters for skills, and "
    "Copilot about 15,000 characters for skills. A skill past the budget is listed without its "
    "description, so it is rarely chosen. Tokens are estimated at four characters each. Each "
    "plugin is measured alone, as few people install a whole marketplace.",
    bad={PATH: agent("reviewer", "Use to review a diff." + " Read every line." * 3600)},
    good={PATH: agent("reviewer", "Use to review a diff.")},
)
def check(context: Context) -> Iterator[Hit]:
    before = context.before.derive(_over_budget) if context.before else {}
    # By member, as a listing's folder can move.
    over = {
        (old.host, old.kind, context.renames.get(d.path, d.path)): old
        for old, members in before.items()
        for d in members
        if d.path in context.renames
    }
    for listing, members in context.fleet.derive(_over_budget).items():
        ours = [d for d in members if in_project(d.path)]
        origins = Counter(over.get((d.host, d.kind, d.path)) for d in members)
        if old := (listing if listing in before else origins.most_common(1)[0][0]):
            # It was over already. Staying on the same file keeps it an old finding.
            was = _longest(before[old]).path
            ours = [d for d in ours if d.path == context.renames.get(was, was)]
        else:
            ours = [d for d in ours if d.path in context.changed] or ours
        if not ours:
            continue
        here = _longest(ours)
        limit, unit = budget(listing.host, listing.kind) or (0, "")
        message = (
            f"The descriptions of {len(members):,} {listing.kind}s come to about "
            f"{listing_size(members, unit):,} {unit}, and the budget in {host_title(listing.host)} "
            f"is {limit:,}. {COST[listing.host, listing.kind]}. Shorten or remove some."
        )
        yield Hit(here.path, *here.document.span("description"), message, subject=listing.host)


def _longest(members: list[Definition]) -> Definition:
    return max(members, key=lambda d: (in_project(d.path), len(d.description or ""), d.path))


def _over_budget(fleet: Fleet) -> dict[Listing, list[Definition]]:
    listings: dict[Listing, dict[str, Definition]] = defaultdict(dict)
    for offer in fleet.offers:
        for d in offer.definitions:
            if d.scope is not Scope.COLLECTION and d.listed:
                folder = "plugin " + d.root if d.scope is Scope.PLUGIN else offer.start
                listings[Listing(offer.host, offer.kind, folder)][d.name or d.path] = d
    return {
        listing: list(members.values())
        for listing, members in listings.items()
        if (limit := budget(listing.host, listing.kind))
        and listing_size(members.values(), limit[1]) > limit[0]
    }
