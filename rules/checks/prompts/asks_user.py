import re
from collections.abc import Iterator
from functools import partial

from rules.analysis.prompts.asks import find_asks
from rules.analysis.prompts.model import Passage
from rules.checks.examples import agent
from rules.checks.spots import Spot, gather, reworded
from rules.formats.markdown import Block, read_markdown
from rules.formats.patterns import late
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Document, Kind
from rules.model.finding import Hit, Severity
from rules.model.fix import Fix, decode, split_lines
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View
from rules.model.words import code

HAND_BACK = "return a `needs_context` status that says what is missing, and stop"
# Only an order with a condition can be swapped: without one, the agent would always stop.
ORDER = (
    r"(?:stop and )?(?:ask(?: the user)?(?: for (?:it|them|clarification|more \w+)| to clarify"
    r"| (?:a )?clarifying questions?| first)?|(?:request|seek) clarification(?: from the user)?)"
    r"(?: before (?:proceeding|continuing|starting))?"
)
AFTER_CONDITION = late(rf"((?:If|When) [^\n]{{3,300}}?, ){ORDER}(?=\.?$| \u2014 do not)")
BEFORE_CONDITION = late(rf"(?i:{ORDER}) ((?:if|when) [^.,;:\u2014]{{3,300}})(?=\.?$)")


def _example(sentence: str) -> dict[str, str]:
    body = f"You review changes.\n\nIf the scope is unclear, {sentence}."
    return {".claude/agents/reviewer.md": agent("reviewer", "Use to review a diff.", body=body)}


@rule(
    "asks-user",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A Claude Code subagent or fork is told to ask, confirm with or wait for the user.",
    why="A subagent runs to its end and answers only the agent that called it. So it guesses, or "
    "goes ahead without the approval, or ends with the work undone. An agent that has "
    "`initialPrompt`, or that `agent` in `.claude/settings.json` names, is taken to run as the "
    "main agent and is not reported. Suppress the rule for an agent that you start with `claude "
    "--agent`. It can mistake an order about the software being built for an order to the agent.",
    fix="Has the agent hand the question back, where the sentence says when to ask.",
    bad=_example("ask the user"),
    good=_example(HAND_BACK),
)
def check(view: View) -> Iterator[Hit]:
    for subagent in view.sound():
        host = host_of(subagent)
        is_cut_off = host.runs_as_subagent(subagent) and not host.can_agents_ask
        asks = find_asks(subagent.document) if is_cut_off else ()
        if asks and not host.is_main_agent(view.fleet, subagent):
            was = view.earlier(subagent)
            old = {_subject(ask) for ask in find_asks(was.document)} if was else ()
            spots = reworded([_spot(subagent, ask) for ask in asks], old)
            yield from gather(subagent.path, spots, f"Have it {HAND_BACK}.", old)


def _subject(ask: Passage) -> str:
    return " ".join(re.findall(r"\w+", ask.text.lower()))[:300]


def _spot(subagent: Definition, ask: Passage) -> Spot:
    host = host_of(subagent).title
    said = code(ask.text.replace("**", "").rstrip(".:"))
    who = "subagent" if subagent.kind is Kind.AGENT else f"{subagent.kind} that is forked"
    brief = f"A {host} {who} cannot reach the user, so it cannot follow {said}."
    new = _handed_back(ask.text)
    fixes = partial(_fix, subagent.document, ask, new) if new else None
    is_clean = fixes and (ask.text.endswith(".") or _ends_there(subagent.document, ask))
    return Spot(ask.line, _subject(ask), brief, fixes if is_clean else None)


def _handed_back(sentence: str) -> str | None:
    if match := AFTER_CONDITION.match(sentence):
        return match[1] + HAND_BACK + sentence[match.end() :]
    if match := BEFORE_CONDITION.match(sentence):
        return f"{match[1][0].upper()}{match[1][1:]}, {HAND_BACK}{sentence[match.end() :]}"
    return None


def _ends_there(document: Document, ask: Passage) -> bool:
    """The sentence has no full stop, but does not run on to the next line either."""
    page = read_markdown(document)
    below = page.line_at(page.text.find("\n", page.text.find(ask.text)) + 1)
    return below.number <= ask.line or below.kind is not Block.PROSE


def _fix(document: Document, ask: Passage, new: str) -> Iterator[Fix]:
    line = "".join(split_lines(decode(document.data))[ask.line - 1 : ask.line])
    if ask.text in line:
        title = "Hand the question back to the caller"
        yield Fix(title, ask.line, ask.line, line.replace(ask.text, new, 1))
