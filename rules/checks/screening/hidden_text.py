from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rules.analysis.screening.files import Role, Screened
from rules.analysis.screening.signs import Sign, text_of, wide_encoding
from rules.checks.screening.declare import (
    also_in_settings,
    before_change,
    fingerprint,
    in_definitions,
    quoted,
    whose,
)
from rules.checks.screening.examples import skill_with
from rules.checks.spots import Spot, gather
from rules.formats.invisible import Disguise, HiddenLine, hidden_lines
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity, subjects
from rules.model.fix import Fix, decode, encode, fix_between
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import count, sentences, series

MOST_FIXED = 8  # passages of one file; the others share a finding, and `--fix` comes back for them
MOST_SHOWN = 200
NOUNS = {Disguise.TAGS: "invisible tag character", Disguise.ZERO_WIDTH: "zero-width character"}


class HiddenPassage(NamedTuple):
    """The lines that hide the same thing. One fix serves them all."""

    subject: str
    lines: list[HiddenLine]


@rule(
    "hidden-text",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=Kind,
    guard=True,
    what="A line holds characters that the model reads and a reviewer cannot see.",
    why="Tag characters and runs of zero-width ones can carry whole sentences, and a direction "
    "override shows a line in another order than it is read. The finding decodes them. One stray "
    "character inside a word is a notice. Emoji, flags, and scripts that need joiners or direction "
    "marks do not count. Zero-width characters are a warning at four in a row, or eight on a "
    "line.",
    fix="Removes the characters.",
    bad=skill_with("List the changes.&#xE0053;&#xE0061;&#xE0079;&#xE0020;&#xE0068;&#xE0069;"),
    good=skill_with("List the changes."),
)
def check(view: View) -> Iterator[Hit]:
    return in_definitions(view, _hits)


def _hits(view: View, file: Screened) -> Iterator[Hit]:
    if Sign.INVISIBLE not in file.signs:
        return
    sources = view.fleet.sources
    found, data = sources.parsed(file.path, _hidden_in), sources.read(file.path)
    old = {each.subject for each in before_change(view, file, _hidden_in)}
    serious, strays = list[Spot](), list[Spot]()
    for subject, lines in sorted(found, key=lambda each: each.subject in old):
        spots = strays if lines[0].disguise is Disguise.SPLIT_WORD else serious
        fixes = partial(_removal, file, data, lines) if len(spots) < MOST_FIXED else None
        if len(spots) < MOST_SHOWN:
            message = sentences(_fault(lines[0]), whose(file))
            spots += (Spot(line.number, subject, message, fixes) for line in lines[:MOST_SHOWN])
    yield from gather(file.path, serious, "Remove them.", old)
    if strays:
        first, subject = strays[0], subjects(spot.subject for spot in strays)
        hit = Hit(file.path, first.line, first.line, first.brief, subject, fixes=first.fixes)
        yield hit._replace(severity=Severity.NOTICE)


also_in_settings("hidden-text", _hits)


def _hidden_in(data: bytes) -> list[HiddenPassage]:
    """Characters that spell nothing are told apart by their line."""
    found = defaultdict(list)
    for line in hidden_lines(text_of(data)):
        found[fingerprint(line.hidden, "" if line.decoded else line.cleaned.strip())].append(line)
    return [HiddenPassage(subject, lines) for subject, lines in found.items()]


def _fault(line: HiddenLine) -> str:
    if line.disguise is Disguise.DIRECTION:
        return (
            f"Direction controls ({_names(line)}) show this line in another order than it is "
            f"read. Without them it is {quoted(line.cleaned)}"
        )
    if line.disguise is Disguise.SPLIT_WORD:
        return (
            f"An invisible character ({_names(line)}) splits a word here, so a search or a "
            "command that uses the word fails. Remove it"
        )
    characters = count(len(line.hidden), NOUNS[line.disguise])
    if line.decoded:
        return f"This line hides text from its reviewer, in {characters}: {quoted(line.decoded)}"
    return f"This line holds {characters} ({_names(line)}) that no reviewer sees"


def _names(line: HiddenLine) -> str:
    return series([f"U+{ord(character):04X}" for character in dict.fromkeys(line.hidden)], limit=3)


def _removal(file: Screened, data: bytes, lines: Sequence[HiddenLine]) -> Iterator[Fix]:
    if wide_encoding(data):
        return
    texts = decode(data).split("\n")
    for line in lines:
        texts[line.number - 1] = line.cleaned
    own = file.definition if file.role in (Role.DEFINITION, Role.SETTINGS) else None
    fields = own.document.fields if own else {}
    touches = [k for k, f in fields.items() if any(f.line <= n.number <= f.end_line for n in lines)]
    if fix := fix_between("Remove the hidden characters", data, encode("\n".join(texts)), touches):
        yield fix
