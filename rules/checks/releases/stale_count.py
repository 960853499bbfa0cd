from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from rules.analysis.releases.counts import StatedCount, stated_counts, true_counts, written_like
from rules.checks.releases.examples import plugin, skill
from rules.formats.frontmatter import Lines
from rules.formats.patterns import late
from rules.model.finding import Hit, Severity, SharedCause
from rules.model.fix import Fix, decode
from rules.model.fleet import Fleet
from rules.model.paths import join
from rules.model.rule import Reach, rule
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import code, count, plural, series

# In running prose a small number matches by chance: "start 2 agents".
LEAST_IN_PROSE = 5
# What stands before a small number that does tell what there is: "Ships 2", or a bold "**3**".
LISTED = r"(?:[\w*]+(?: [\w*-]+){1,3}(?:,|,? and| &| \+| \u00b7) ){0,4}"
HOLDS = late(
    r"(?i)(?:^[\W_]*|[.!] |\b(?:it|(?:this|the) (?:plugin|repo|repository|pack|collection|kit)) )"
    rf"(?:ships(?: with)?|bundles|includes|contains|provides|comes with):? {LISTED}\**\Z"
    rf"|^[-*>| ]*?(?:(?=\*\*\d){LISTED})?\*\*\Z"
)
LONGEST_LEAD = 120  # characters
MAX_README_BYTES = 300_000
RECOUNT = SharedCause("", "A count is also stale")
TWO = skill("sow", "Use to pick a date for sowing.") | skill("water", "Use to plan the watering.")
THREE = TWO | skill("prune", "Use to decide which branches to cut.")


class Speaker(NamedTuple):
    """Text that speaks of what a folder holds."""

    path: str
    folder: str
    line: int | None = None  # of a manifest's description; None for all of a README


class StaleCount(NamedTuple):
    line: int
    stated: StatedCount
    now: int


@rule(
    "stale-count",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A stated count of agents, skills, commands or plugins was true before the change, and "
    "is false after it.",
    why="People choose a plugin by its description. Counts are read from manifests, marketplace "
    "entries, and the README of a plugin, a marketplace or the repository. One that was already "
    "wrong, or that is rough, as `30+ skills` is, is left alone.",
    before=plugin("garden", description="2 garden skills") | TWO,
    bad=plugin("garden", description="2 garden skills") | THREE,
    good=plugin("garden", description="3 garden skills") | THREE,
    fix="Writes the new count.",
)
def check(view: View) -> Iterator[Hit]:
    if view.before is None or not (view.fleet.plugins or _adds_or_removes(view, view.before)):
        return
    counts_before, counts_after = view.before.fact(true_counts), view.fact(true_counts)
    keys = counts_before.keys() | counts_after.keys()
    moved = {key[0] for key in keys if counts_before.get(key) != counts_after.get(key)}
    # Without plugins, an edit to the README alone is no change that is reviewed.
    edited = view.changed if view.fleet.plugins else ()
    earlier = _speakers(view.before.fleet)
    for (path, folder), speakers in _speakers(view.fleet).items():
        if folder not in moved and path not in edited:
            continue
        before = [
            each for _, each in _statements(view.before.fleet, earlier.get((path, folder), []))
        ]
        stale = []
        for line, stated, was in _paired(before, list(_statements(view.fleet, speakers))):
            ways = counts_before.get((folder, was.noun), Counter())
            held = [way for way in ways if ways[way] == was.number]
            ways = counts_after.get((folder, stated.noun), Counter())
            if held and stated.number not in ways.values() and ways[held[0]]:
                stale.append(StaleCount(line, stated, ways[held[0]]))
        if stale:
            yield _hit(view.fleet, path, sorted(stale))


def _paired(
    before: list[StatedCount], after: list[tuple[int, StatedCount]]
) -> Iterator[tuple[int, StatedCount, StatedCount]]:
    """Each count with its line and its earlier self, which it knows by its wording.

    Where counts of one wording came or went, their order says nothing, so the number must match.
    """
    for wording in dict.fromkeys(stated.wording for _, stated in after):
        earlier = [stated for stated in before if stated.wording == wording]
        later = [(line, stated) for line, stated in after if stated.wording == wording]
        by_number = {stated.number: stated for stated in earlier}
        for index, (line, stated) in enumerate(later):
            was = earlier[index] if len(earlier) == len(later) else by_number.get(stated.number)
            if was:
                yield line, stated, was


def _adds_or_removes(view: View, before: View) -> bool:
    return any((p in view.fleet.by_path) != (p in before.fleet.by_path) for p in view.changed)


def _speakers(fleet: Fleet) -> Mapping[tuple[str, str], list[Speaker]]:
    """By file and by the folder that they speak of."""
    found = [Speaker("README.md", "")]
    for market in fleet.marketplaces:
        found += [Speaker(text.path, market.home, text.line) for text in market.descriptions]
        found.append(Speaker(join(market.home, "README.md"), market.home))
    sharers = Counter((each.host, each.root) for each in fleet.plugins)
    for each in (each for each in fleet.plugins if sharers[each.host, each.root] == 1):
        texts = (*each.descriptions, each.entry and each.entry.description)
        found += [Speaker(text.path, each.root, text.line) for text in texts if text]
        found.append(Speaker(join(each.root, "README.md"), each.root))
    grouped = defaultdict(list)
    for speaker in dict.fromkeys(found):
        grouped[speaker.path, speaker.folder].append(speaker)
    return grouped


def _statements(fleet: Fleet, speakers: list[Speaker]) -> Iterator[tuple[int, StatedCount]]:
    project = fleet.sources.project
    for path, _, line in speakers:
        entry = project.entries.get(path)
        if entry is None or (line is None and entry.size > MAX_README_BYTES):
            continue
        try:
            found = project.parsed(path, _counts_in, line is None)
        except Unreadable:
            continue
        yield from (each for each in found if line in (None, each[0]))


def _counts_in(data: bytes, is_readme: bool) -> list[tuple[int, StatedCount]]:
    found, is_fenced = [], False
    for number, line in enumerate(decode(data).split("\n"), 1):
        is_fenced ^= line.lstrip().startswith("```")
        is_prose = is_readme and not line.startswith("#")
        for stated in stated_counts(line):
            is_total = stated.start <= LONGEST_LEAD and HOLDS.search(line[: stated.start])
            is_clear = not is_fenced and (not is_prose or is_total)
            if is_clear or stated.number >= LEAST_IN_PROSE:
                found.append((number, stated))
    return found


def _hit(fleet: Fleet, path: str, stale: list[StaleCount]) -> Hit:
    """One for all that a file says of a folder, on the first of its lines."""
    line = stale[0].line
    first = [each for each in stale if each.line == line]
    clauses = [
        f"{code(stated.phrase.replace('**', ''))} where the change leaves {count(now, stated.noun)}"
        for _, stated, now in first
    ]
    message = f"This says {', and '.join(clauses)}. Update it"
    if others := list(dict.fromkeys(str(each.line) for each in stale if each.line != line)):
        message += f", and {plural('line', len(others))} {series(others)} too"
    subject = ", ".join(each.stated.phrase for each in first)
    fixes = partial(_recount, fleet, path, stale)
    return Hit(path, line, line, f"{message}.", subject, fixes=fixes, cause=RECOUNT)


def _recount(fleet: Fleet, path: str, stale: list[StaleCount]) -> list[Fix]:
    if any(1 in (each.stated.number, each.now) for each in stale):
        return []  # the words around it change too
    file = Lines.of(fleet.sources.read(path))
    lines = list(file.lines)
    for line, stated, now in sorted(stale, key=lambda each: each.stated.start, reverse=True):
        text = lines[line - 1]
        number = written_like(now, text[stated.start : stated.end])
        lines[line - 1] = text[: stated.start] + number + text[stated.end :]
    return file.rewrite("Update the count", "".join(lines))
