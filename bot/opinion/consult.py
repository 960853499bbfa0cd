"""One consultation, for the App and the command line alike."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from bot.opinion.asking import Adviser, Unanswered
from bot.opinion.ledger import Spending
from rules.opinion.answers import Discarded, read_assessments, read_pair, read_wording
from rules.opinion.model import Brief, DefinitionOpinion, PassageKind, Proposal
from rules.opinion.questions import about_criteria, about_pair, about_wording, passages_wanted

# The proven edits that put these passages into the definition at a path, and how many failed.
Prove = Callable[[str, dict[PassageKind, str]], Awaitable[tuple[list[Proposal], int]]]
NOTHING_TO_ASK = "Only the project's own agents and skills are sent, and only those that load."


class SecondOpinion(NamedTuple):
    model: str = ""
    definitions: tuple[DefinitionOpinion, ...] = ()  # those on which anything was answered
    unanswered: int = 0  # questions
    stopped: str | None = None  # why they were; written like a message
    spent: Spending = Spending()
    recalled: int = 0  # answers that came from the cache
    accounts: tuple[str, ...] = ()  # a clause on each cap, and how much of it is used


async def consult(
    adviser: Adviser, briefs: Sequence[Brief], prove: Prove, *, is_asked_for: bool
) -> SecondOpinion:
    """What the model thinks of each definition.

    It is asked for new wording only where it sees an overlap, or if the opinion `is_asked_for`.
    """
    if not briefs:
        return SecondOpinion(stopped=NOTHING_TO_ASK)
    found = []
    for brief in briefs:
        opinion = await _assess(adviser, brief, await _compare(adviser, brief))
        if opinion.overlaps or is_asked_for:
            opinion = await _reword(adviser, brief, opinion, prove)
        if opinion != DefinitionOpinion(brief.listed):
            found.append(opinion)
    return SecondOpinion(
        model=adviser.model,
        definitions=tuple(found),
        unanswered=adviser.unanswered,
        stopped=adviser.stopped,
        spent=adviser.spent,
        recalled=adviser.recalled,
        accounts=await adviser.accounts(),
    )


async def _compare(adviser: Adviser, brief: Brief) -> DefinitionOpinion:
    """Which of its neighbours the model thinks that the definition overlaps."""
    overlaps, apart = [], []
    discarded = 0
    for other in brief.neighbours:
        try:
            answer = await adviser.ask(about_pair(brief.listed, other))
            overlap = read_pair(answer, brief.listed, other)
        except Unanswered:
            continue
        except Discarded:
            discarded += 1
            continue
        if overlap:
            overlaps.append(overlap)
        else:
            apart.append(other)
    return DefinitionOpinion(brief.listed, tuple(overlaps), tuple(apart), discarded=discarded)


async def _assess(adviser: Adviser, brief: Brief, opinion: DefinitionOpinion) -> DefinitionOpinion:
    try:
        kept, discarded = read_assessments(await adviser.ask(about_criteria(brief)), brief)
    except Unanswered:
        return opinion
    except Discarded:
        kept, discarded = [], 1
    return opinion._replace(assessments=tuple(kept), discarded=opinion.discarded + discarded)


async def _reword(
    adviser: Adviser, brief: Brief, opinion: DefinitionOpinion, prove: Prove
) -> DefinitionOpinion:
    if not (wanted := passages_wanted(brief, opinion.assessments)):
        return opinion
    question = about_wording(brief, wanted, [overlap.other for overlap in opinion.overlaps])
    try:
        passages = read_wording(await adviser.ask(question), brief, wanted)
    except Unanswered:
        return opinion
    except Discarded:
        return opinion._replace(discarded=opinion.discarded + 1)
    if not passages:
        return opinion
    proposals, unproven = await prove(brief.listed.path, passages)
    return opinion._replace(proposals=tuple(proposals), unproven=unproven)
