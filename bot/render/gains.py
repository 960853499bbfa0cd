"""The section "What this lets run", in each format."""

from collections.abc import Iterator, Sequence
from typing import Any

from bot.render.escape import cell, prose
from bot.render.fit import CuttableBlock, Rank
from rules.hosts.registry import host_title
from rules.model.gain import CHANGED_CODE, Gain
from rules.model.words import code, count, series
from rules.report.model import Report

TITLE = "What this lets run"
COLUMNS = ("Change", "For", "Without a prompt", "Where")
MAX_SHOWN = 30  # a new catalogue can bring hundreds; the JSON has them all


def gains_of(report: Report) -> Sequence[Gain]:
    return report.change.gains if report.change else ()


def cells(gain: Gain) -> tuple[str, str, str, str]:
    """For each column, a message in the sense of `rules.model.words`."""
    who = f"{gain.who[0].upper()}{gain.who[1:]} ({series([*map(host_title, gain.hosts)])})"
    unasked = "Safeguard lost" if gain.is_loss else "Yes" if gain.is_unasked else "No"
    return _change(gain), who, unasked, _place(gain)


def _change(gain: Gain) -> str:
    if gain.phrase.startswith(CHANGED_CODE):
        return f"Changes the code in {gain.phrase.removeprefix(CHANGED_CODE)}"
    return f"{'Removes' if gain.is_loss else 'Adds'} {gain.phrase}"


def _place(gain: Gain) -> str:
    return code(f"{gain.path}:{gain.line}", 320) + (" on the base" if gain.is_loss else "")


def _rest(gains: Sequence[Gain]) -> list[str]:
    rest = gains[MAX_SHOWN:]
    files = count(len({gain.path for gain in rest}), "file")
    return [f"And {len(rest):,} more in {files}, which `--format json` lists."] if rest else []


def gains_markdown(report: Report) -> CuttableBlock:
    gains = gains_of(report)
    rows = [
        f"| {' | '.join(cell(prose(text)) for text in cells(gain))} |" for gain in gains[:MAX_SHOWN]
    ]
    head = f"### {TITLE}\n\n| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|\n"
    tail = "".join(f"\n\n{sentence}" for sentence in _rest(gains))
    return CuttableBlock(Rank.FINDINGS, lambda: rows, len(rows), "gain", head, tail, joiner="\n")


def gain_sentences(report: Report, everything: bool) -> Iterator[str]:
    gains = gains_of(report)
    for gain in gains if everything else gains[:MAX_SHOWN]:
        prompt = ", without a prompt" if gain.is_unasked else ""
        yield f"{_change(gain)}. For {gain.who}{prompt}: {_place(gain)}."
    yield from () if everything else _rest(gains)


def gains_json(gains: Sequence[Gain]) -> list[dict[str, Any]]:
    return [
        {
            "change": "lost" if gain.is_loss else "gained",
            "what": gain.phrase,
            "owner": gain.owner._asdict(),
            "hosts": gain.hosts,
            "unasked": gain.is_unasked,
            "serious": not gain.is_mild,
            "path": gain.path,
            "line": gain.line,
        }
        for gain in gains
    ]
