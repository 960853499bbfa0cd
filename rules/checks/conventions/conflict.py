import re
from collections.abc import Iterator

from rules.analysis.conventions.guides import Guide, find_guides
from rules.analysis.conventions.orders import Order, orders
from rules.formats.patterns import late
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code

# Any other heading may be what limits an order, as "Frontend" and "Backend" do.
GENERAL = late(
    r"^$|\b(?:rules?|conventions?|guidelines?|general|notes?|important|instructions|style|tooling"
    r"|workflow|commands|setup|agents|claude)\b",
    re.IGNORECASE,
)


@rule(
    "convention-conflict",
    Severity.NOTICE,
    reach=Reach.TREE,
    what="Two standing instructions for the same files order and forbid the same thing.",
    why="An agent that reads both picks one, and hosts that read one each behave differently. Only "
    "direct opposites in the same words are found. A guide in a subfolder may overrule the one "
    "above it, so those two are not compared.",
    bad={"AGENTS.md": "Use pnpm, not npm.\n", "CLAUDE.md": "Always use npm.\n"},
    good={"AGENTS.md": "Use pnpm, not npm.\n", "CLAUDE.md": "Always use pnpm.\n"},
)
def check(view: View) -> Iterator[Hit]:
    seen: dict[object, tuple[Guide, Order]] = {}
    for guide in view.fact(find_guides).values():
        scope, reported = (guide.folder, guide.limit), set()
        for order in guide.page.derive(orders):
            seen.setdefault((scope, order.deed, order.forbids), (guide, order))
            other, opposite = seen.get((scope, order.deed, not order.forbids), (guide, order))
            if opposite is order or " " not in order.deed or order.line in reported:
                continue
            # After a colon comes a list of the cases that it holds for.
            if order.deed.endswith(":") or (other is guide and not _meet(order, opposite)):
                continue
            reported.add(order.line)
            related = () if other is guide else (other.path,)
            where = f"line {opposite.line}" + "".join(f" of {code(path)}" for path in related)
            message = f"{code(order.text)} contradicts {code(opposite.text)} at {where}. "
            message += "Keep one, or say when each applies."
            yield Hit(guide.path, order.line, order.line, message, order.deed, related)


def _meet(one: Order, other: Order) -> bool:
    is_general = any(GENERAL.search(order.section) for order in (one, other))
    return one.line != other.line and (one.section == other.section or is_general)
