"""Descriptions that claim every request."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from rules.analysis.overlap.clauses import split_claims
from rules.analysis.overlap.members import is_described, own_name
from rules.formats.patterns import late
from rules.model.definition import Definition, Document
from rules.model.finding import Hit, Severity
from rules.model.fleet import audiences_of
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code

WORK = r"(?:task|request|question|prompt|problem|job|message|work|purpose|thing|quer(?:y|ie))s?"
EVERYTHING = (
    rf"(?:anything|everything|whatever (?:you|the user) (?:need|want|ask)s?(?: for)?"
    rf"|(?:any and all|any|all|every)(?: (?:kind|type|sort)s? of)?"
    rf"(?: single| user| general)? {WORK})"
)
# The claim must end its clause: "any task that touches billing" has a subject.
CLAIM = late(
    r"(?:\b(?:use[d]?|invoke[d]?|call(?:ed)?|trigger(?:s|ed)?|activates?)"
    r"(?: (?:this|it|me|agent|skill|subagent|proactively|always|first))* (?:for|on|with)"
    r"|(?:^|\b(?:that|can|and|to) )(?:handles?|does|do|(?:helps?|assists?) with|answers?|solves?)"
    r"|(?:^|\b(?:agent|assistant|helper|skill) )for)"
    rf"(?: absolutely| literally)? {EVERYTHING}(?: (?:and|or) {EVERYTHING})?"
    r"(?: at all| whatsoever| (?:that )?(?:you|the user) (?:need|want|ask)s?(?: for)?)?"
    rf"(?=[.!;]*$|,? (?:always|no matter|regardless|whatever)\b|,(?: and| or)? {EVERYTHING}\b)"
    r"|^always (?:use|invoke) (?:this|me)(?: agent| skill| subagent)?(?: first)?(?=[.!;]*$)",
    re.I,
)
# Every claim has one of these, and then the sign. Both are far quicker to look for.
CLAIM_WORDS = ("any ", "anything", "every", "all ", "always", "whatever")
CLAIM_SIGN = late(rf"{EVERYTHING}|always (?:use|invoke)")
# "In billing/, use for all tasks."
SCOPE = late(r"^(?:when|if|for|in|inside|within|during) (?!in doubt|doubt|unsure).*, $", re.I)
# "Reviews middleware that is called on every request."
OTHER_SUBJECT = late(
    r"\b(?!(?:(?:sub)?agent|assistant|helper|skill|generalist|that|which|be|is|are|and|always"
    r"|\w+ly)\b)[a-z]+,? (?:(?:that|which) )?(?:is |are )?$",
    re.I,
)
# Beside a stated field, these are its own things: "Tunes Postgres. Use for any query."
OF_A_FIELD = late(r"(?<!user) (?:quer(?:y|ies)|jobs?|messages?)$", re.I)
# "Anything else" and "when no specialist fits" never match, as they leave the others their part.
DELIBERATE = late(
    r"\b(?:general[- ]purpose|generalist|catch[- ]?all|fall[- ]?back|last resort|router|dispatcher"
    r"|orchestrator|default)\b",
    re.I,
)
AGENT = "---\nname: {}\ndescription: {}\n---\nYou do one job and report on it.\n"
NEIGHBOUR = {".claude/agents/sql-tuner.md": AGENT.format("sql-tuner", "Tunes slow SQL queries.")}


@rule(
    "catch-all-description",
    Severity.WARNING,
    reach=Reach.TOTAL,
    what="A description claims every request, and it is not the one deliberate catch-all.",
    why="The model chooses by description, so it draws requests away from the specialists.",
    bad={".claude/agents/helper.md": AGENT.format("helper", "Use for everything."), **NEIGHBOUR},
    good={
        ".claude/agents/helper.md": AGENT.format("helper", "Use to draft release notes."),
        **NEIGHBOUR,
    },
)
def catch_all_description(view: View) -> Iterator[Hit]:
    reported = set()
    for greedy in view.fact(_greedy):
        deliberate = [d for d, _ in greedy if _is_deliberate(d)]
        # Of several, the one that was there first keeps its place.
        settled = [d for d in deliberate if d.path not in view.changed]
        keeper = next(iter(settled or deliberate), None)
        for definition, claim in greedy:
            if definition is not keeper and definition.path not in reported:
                reported.add(definition.path)
                yield _hit(definition, claim, keeper)


def _greedy(view: View) -> list[list[tuple[Definition, str]]]:
    """For each list that a host offers, those in it that claim everything, with their words."""
    by_audience = defaultdict(list)
    found = (d for path in sorted(view.tally(_count_greedy)) for d in view.fleet.by_path[path])
    for definition in sorted(found, key=lambda d: d.kind):
        if claim := _claim_of(definition):
            for audience in audiences_of(definition):
                by_audience[audience].append((definition, claim))
    return [by_audience[audience] for audience in sorted(by_audience)]


def _count_greedy(readings: Sequence[Definition]) -> list[tuple[str, int]]:
    return [(definition.path, 1) for definition in readings if _claim_of(definition)]


def _claim_of(definition: Definition) -> str:
    if not (definition.starts and is_described(definition)):
        return ""
    return definition.document.fact(_claim, definition.description)


def _claim(document: Document, description: str) -> str:
    """The words that claim everything, if any do."""
    text = " ".join(description.lower().split())
    if not any(map(text.__contains__, CLAIM_WORDS)) or not CLAIM_SIGN.search(text):
        return ""
    claims, refusals = split_claims(description)
    for match in () if refusals else filter(None, map(CLAIM.search, claims)):
        is_own = len(claims) > 1 and OF_A_FIELD.search(match[0])
        if not (is_own or _is_scoped(match)):
            return match[0]
    return ""


def _is_scoped(claim: re.Match[str]) -> bool:
    before = claim.string[: claim.start()][-200:]
    is_relative = claim[0].lower().startswith(("that ", "called ", "invoked ", "triggered "))
    return bool(SCOPE.search(before) or (is_relative and OTHER_SUBJECT.search(before)))


def _is_deliberate(definition: Definition) -> bool:
    name = own_name(definition)
    opening = " ".join(split_claims(definition.description or "")[0])
    return name.lower() in ("general", "general-agent") or bool(
        DELIBERATE.search(f"{name} {opening}")
    )


def _hit(definition: Definition, claim: str, keeper: Definition | None) -> Hit:
    way_out = (
        f"{code(keeper.label)} is the catch-all already, so name the requests that this one is for."
        if keeper
        else "Name the requests that it is for, or say that it is the fallback."
    )
    message = (
        f"{code(definition.label)} claims every request ({code(claim)}). The model chooses by"
        f" description, so it competes with every other {definition.kind}. {way_out}"
    )
    return Hit(definition.path, *definition.document.span("description"), message)
