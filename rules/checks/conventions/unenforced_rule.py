from collections.abc import Iterator

from rules.analysis.conventions.guards import guard_text, guard_words
from rules.analysis.conventions.guides import find_guides
from rules.analysis.conventions.orders import orders
from rules.checks.spots import Spot, gather
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code

GUIDE = {"CLAUDE.md": "Never run `terraform apply`.\n"}
SETTINGS = '{"permissions": {"deny": ["Bash(terraform apply *)"]}}\n'
ADVICE = "Add a deny rule, a hook or a check, unless a setting on GitHub already covers it."


@rule(
    "convention-unenforced-rule",
    Severity.NOTICE,
    reach=Reach.TREE,
    what="An instructions file says that something must never happen, and nothing enforces it.",
    why="A model can overlook an instruction, but not a deny rule or a hook. Only what a program "
    "could stop counts: a named command or file, force pushes, commits to the main branch, "
    "committed secrets. Any mention in the hosts' settings and hooks, git hooks, workflows, "
    "`CODEOWNERS` or `.gitignore` is taken as enforcement. Settings on GitHub cannot be seen.",
    bad=GUIDE,
    good=GUIDE | {".claude/settings.json": SETTINGS},
)
def check(view: View) -> Iterator[Hit]:
    for guide in view.fact(find_guides).values():
        spots = []
        for order in guide.page.derive(orders):
            words = guard_words(order.text, order.deed) if order.is_absolute else ()
            # The guards are read only now, as each file may cost a request.
            guards = view.fact(guard_text) if words else None
            if guards is not None and not any(word in guards for word in words):
                said = code(order.text.rstrip("."))
                brief = f"No hook or check in the repository backs {said}."
                spots.append(Spot(order.line, words[0], brief))
        if spots:
            yield next(gather(guide.path, spots, ADVICE))
