"""Counts that a text states, such as "12 specialised agents", and the counts that hold."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rules.formats.patterns import late
from rules.model.definition import SKILL_FILE, Definition, Kind, Scope
from rules.model.paths import join, lies_in, upwards
from rules.model.sources import in_project
from rules.model.view import View

NUMBERS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve"),
)
PLUGIN = "plugin"
NOUN = rf"(?:sub-?)?(?P<noun>{'|'.join((*Kind, PLUGIN))})"
# What may stand between a number and its noun: adjectives, and not the start of another phrase.
BETWEEN = (
    r"(?!(?:an?|and|are|as|at|by|each|every|for|from|in|is|more|new|of|on|or|other|per|the|to|with"
    r"|[\w-]*[^s\W]s)\b(?<!ous)(?<!ops))[^\W\d][\w&/-]{0,30}|&"
)
BEFORE_NOUN = late(
    rf"(?i)(?<![\w.,:/#+~<>$\u2013-])(?P<number>[0-9]{{1,4}}|{'|'.join(NUMBERS[1:])})\**"
    rf"(?P<rest>(?: (?:{BETWEEN})){{0,4}}? {NOUN}s?)\b(?![-/]| (?:agent|skill|command|plugin)s\b)"
)
# A heading such as "Skills (12)", or a badge such as "badge/skills-12-blue".
AFTER_NOUN = late(rf"(?i)(?P<rest>\b{NOUN}s(?: \(|-))(?P<number>[0-9]{{1,4}})(?=\)|-[a-z0-9]+\b)")
INEXACT = late(
    r"(?i)\b(?:about|add(?:ed|s)?|almost|around|first|last|least|nearly|over|than|top|to) \**$"
)


class StatedCount(NamedTuple):
    noun: str  # a kind of definition, or PLUGIN
    number: int
    phrase: str  # as written
    wording: str  # the phrase without its number, by which it is known after an edit
    start: int  # where its number stands in the line
    end: int


def stated_counts(line: str) -> Iterator[StatedCount]:
    for found in (*BEFORE_NOUN.finditer(line), *AFTER_NOUN.finditer(line)):
        if INEXACT.search(line, max(found.start() - 12, 0), found.start()):
            continue
        written = found["number"].lower()
        number = NUMBERS.index(written) if written in NUMBERS else int(written)
        # "3 agent teams" counts teams.
        if number != 1 and found.re is not AFTER_NOUN and found.end("noun") == found.end():
            continue
        wording = found["rest"].lower().removesuffix("s")
        yield StatedCount(found["noun"].lower(), number, found[0], wording, *found.span("number"))


def written_like(number: int, model: str) -> str:
    """The number in digits or as a word, whichever `model` is written in."""
    if model.isdigit() or number >= len(NUMBERS):
        return str(number)
    return NUMBERS[number].capitalize() if model[0].isupper() else NUMBERS[number]


def true_counts(view: View) -> Mapping[tuple[str, str], Counter[str]]:
    """By folder and noun, how many there are by each way in which an author may count.

    The likeliest way comes first: every file, whether or not a host finds it.
    """
    fleet = view.fleet
    files: Counter[tuple[str, Kind, str]] = Counter()
    counted = []
    for path, readings in fleet.by_path.items():
        first = readings[0]
        if first.real != path or not in_project(path) or not _is_counted(first):
            continue
        counted.append(first)
        place = (first.folder or path).rpartition("/")[0]
        hosts = dict.fromkeys(d.host for d in readings if d.scope is Scope.PLUGIN)
        ways = ("anywhere", *hosts)
        files.update((place, first.kind, way) for way in ways)
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for (place, kind, way), number in files.items():
        for folder in upwards(place):
            counts[folder, kind][way] += number
    for (place, kind, way), number in files.items():
        above, _, name = place.rpartition("/")
        if way == "anywhere":  # without those that lie deeper, such as a skill's own skills
            counts[above if name == f"{kind}s" else place, kind]["directly"] += number
    for (folder, kind), names in _names_below(counted).items():
        counts[folder, kind]["by name"] = len(names)  # plugins often ship copies of one agent
        home = join(folder, f"{kind}s")
        if own := counts.get((home, kind)):
            unaudited = [stray for stray in fleet.strays if lies_in(stray.path, home)]
            counts[folder, kind]["in their own folder"] = own["anywhere"] + len(unaudited)
    for market in fleet.marketplaces:
        counts[market.home, PLUGIN][market.path] = len(market.entries)
        local = sum(entry.root is not None for entry in market.entries)
        counts[market.home, PLUGIN][f"{market.path}, local"] = local
    return dict(counts)


def _names_below(definitions: list[Definition]) -> Mapping[tuple[str, Kind], set[str]]:
    """By folder and kind, the names of the files, or of the skills' folders, anywhere in it."""
    names = defaultdict(set)
    for definition in definitions:
        place, _, name = (definition.folder or definition.path).rpartition("/")
        for folder in upwards(place):
            names[folder, definition.kind].add(name)
    return names


def _is_counted(definition: Definition) -> bool:
    """A broken file counts, as its author means it to. A README beside the others does not."""
    name = definition.path.rpartition("/")[2]
    return name == SKILL_FILE or not name.removesuffix(".md").isupper()
