"""A second opinion as Markdown, text and JSON. Each form says whose opinion it is."""

from collections.abc import Collection, Iterator
from typing import Any

from bot.opinion.consult import SecondOpinion
from bot.render.diff import file_diff, printable
from bot.render.escape import code_span, fence, prose
from bot.render.fit import CuttableBlock, Rank, block, fit
from bot.render.text import BOLD, Terminal
from rules.model.fix import Fix, apply_fixes, split_lines
from rules.model.words import code, count, series
from rules.opinion.model import DefinitionOpinion, Proposal

TITLE = "A model's opinion"
LONGEST = 400  # characters of the model's words, which are shorter already


def opinion_markdown(
    opinion: SecondOpinion, limit: int | None = None, suggested: Collection[Fix] = ()
) -> str:
    """The opinion in at most `limit` UTF-8 bytes. Edits that are not `suggested` show as diffs."""

    def section(definition: DefinitionOpinion) -> str:
        blocks = [f"#### {code_span(definition.listed.path, 300)}"]
        blocks.append("\n".join(f"- {prose(line)}" for line in _remarks(definition)))
        for proposal in definition.proposals:
            title = prose(proposal.fix.title)
            if proposal.fix in suggested:
                blocks.append(f"{title}: see the suggestion.")
            else:
                blocks += [f"{title}:", fence("\n".join(_diff(proposal)), "diff")]
        return "\n\n".join(filter(None, blocks))

    sections = [section(definition) for definition in opinion.definitions]
    parts = [
        block(Rank.VERDICT, f"### {TITLE}\n\n{prose(_introduction(opinion))}"),
        CuttableBlock(Rank.FINDINGS, lambda: sections, len(sections), "definition"),
        block(Rank.COUNTS, prose(_cost(opinion))),
    ]
    return fit(parts, limit)


def opinion_text(opinion: SecondOpinion, terminal: Terminal) -> str:
    lines = [terminal.paint(TITLE, BOLD), terminal.wrap(_introduction(opinion))]
    for definition in opinion.definitions:
        lines += ["", terminal.paint(printable(definition.listed.path), BOLD)]
        lines += [terminal.wrap(remark, "  ", hang=2) for remark in _remarks(definition)]
        for proposal in definition.proposals:
            lines.append(terminal.wrap(f"{proposal.fix.title}:", "  "))
            lines += [f"    {line}" for line in _diff(proposal)]
    if cost := _cost(opinion):
        lines += ["", terminal.wrap(cost)]
    return "\n".join(lines) + "\n"


def opinion_json(opinion: SecondOpinion) -> dict[str, Any]:
    return {
        "model": opinion.model or None,
        "definitions": [_definition_json(definition) for definition in opinion.definitions],
        "unanswered": opinion.unanswered,
        "stopped": opinion.stopped,
        "calls": opinion.spent.calls,
        "tokens": opinion.spent.tokens,
        "cached": opinion.recalled,
    }


def _definition_json(definition: DefinitionOpinion) -> dict[str, Any]:
    return {
        "path": definition.listed.path,
        "overlaps": [
            {"path": overlap.other.path, "request": overlap.request, "reason": overlap.reason}
            for overlap in definition.overlaps
        ],
        "apart": [other.path for other in definition.apart],
        "criteria": {
            found.criterion: {
                "verdict": found.verdict,
                "quote": found.quote,
                "reason": found.reason,
            }
            for found in definition.assessments
        },
        "edits": [
            {
                "title": fix.title,
                "path": file,
                "line": fix.line,
                "end_line": fix.end_line,
                "replacement": fix.replacement,
            }
            for fix, file, *_ in definition.proposals
        ],
        "discarded": definition.discarded,
        "unproven": definition.unproven,
    }


def _introduction(opinion: SecondOpinion) -> str:
    if not opinion.definitions:
        return f"No opinion was had. {opinion.stopped or 'There was nothing to remark on.'}"
    text = f"This is what {code(opinion.model)} thinks. It can be wrong, and it decides nothing."
    if opinion.stopped:
        text += f" On {count(opinion.unanswered, 'question')} no opinion was had. {opinion.stopped}"
    return text


def _remarks(definition: DefinitionOpinion) -> Iterator[str]:
    for other, request, reason in definition.overlaps:
        fits = f"{code(request, LONGEST)} would fit both"
        yield f"Overlaps {code(other.name)}: {fits}. {_sentence(reason)}"
    if definition.apart:
        yield f"Does not overlap {series([code(other.name) for other in definition.apart], 'or')}."
    failed_first = sorted(definition.assessments, key=lambda assessment: assessment.verdict != "no")
    for criterion, verdict, quote, reason in failed_first:
        yield f"{code(criterion)}: {verdict}. {_sentence(reason)} It quotes {code(quote, LONGEST)}."
    if definition.discarded:
        answers = count(definition.discarded, "answer")
        yield f"Discarded {answers}: not in the form asked for, or quoting what is not in the file."
    if definition.unproven:
        yield f"Left out {count(definition.unproven, 'edit')} that could not be proven harmless."


def _sentence(reason: str) -> str:
    """The model's words, which must not open a code span that reaches into ours."""
    return reason.replace("`", "'").removesuffix(".") + "."


def _cost(opinion: SecondOpinion) -> str:
    if not opinion.accounts:
        return ""
    spent = f"{count(opinion.spent.calls, 'call')} and {count(opinion.spent.tokens, 'token')}"
    recalled = count(opinion.recalled, "answer")
    return (
        f"This took {spent}, with {recalled} from the cache. Used: {'; '.join(opinion.accounts)}."
    )


def _diff(proposal: Proposal) -> list[str]:
    after = apply_fixes(proposal.data, [proposal.fix])
    patch = split_lines(file_diff(proposal.file, proposal.data, after, context=0))[2:]
    return [printable(line, 2000) for line in patch if line[0] in "+-"]
