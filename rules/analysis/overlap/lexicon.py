"""Words: how text is split and stemmed, how rare each word is, and which words are rivals."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from rules.formats.packaged import packaged_text, packaged_toml
from rules.formats.patterns import late

# Chinese and Japanese put no space between words, so each character stands for one.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# `react19` is two words, as `React 19` is.
WORD = late(rf"[a-z]{{3,}}+(?=\d*+\b)|[{UNSPACED}]|[^\W_{UNSPACED}]+")
ENDING = late(
    r"(?<=\w{3})(?:ings?|ers?|ed|(?<![su])s|es?|y|ie[sd]|iers?)$"
    r"|(?<=\w{4})(?:ations?|ators?|at(?:e[sd]?|ing)|(?<=[st])(?:ions?|ors?))$"
)
# What is left over: a doubled consonant, or a noun's `ment`.
REMNANT = late(r"(?<=\w\w([bgmnprt]))\1$|(?<=\w{5})e?ment$")


def stem(word: str) -> str:
    """One stem for `migrate`, `migration` and `migrator`. It need not be a word."""
    return REMNANT.sub("", ENDING.sub("", word, count=1))


class Lexicon(NamedTuple):
    filler: frozenset[str]
    spellings: dict[str, str]  # longest first
    synonyms: dict[str, str]
    roles: frozenset[str]
    rivals: dict[str, list[tuple[str, str]]]  # a term to each (family, choice) that it makes
    name_rivals: dict[str, list[tuple[str, str]]]
    opposites: list[frozenset[str]]
    verbs: dict[str, str]  # each form, to the one that gives an order


@cache
def lexicon() -> Lexicon:
    data = packaged_toml(__package__, "lexicon.toml")
    lines = [list(map(stem, line.split())) for line in data["words"]["synonyms"].splitlines()]
    synonyms = {word: line[0] for line in lines for word in line}

    def terms(words: list[str]) -> list[str]:
        return [synonyms.get(word, word) for word in map(stem, words)]

    def choices(families: dict[str, str]) -> dict[str, list[tuple[str, str]]]:
        found: dict[str, list[tuple[str, str]]] = {}
        for family, entries in families.items():
            for entry in entries.split():
                parts = terms(entry.split("+"))
                found.setdefault(parts[0], []).extend((family, part) for part in parts)
        return found

    spellings = data["spellings"]
    return Lexicon(
        filler=frozenset(data["filler"].split()),
        spellings={each: spellings[each] for each in sorted(spellings, key=len, reverse=True)},
        synonyms=synonyms,
        roles=frozenset(data["roles"].split()),
        rivals=choices(data["rivals"]),
        name_rivals=choices(data["name_rivals"]),
        opposites=[frozenset(terms(line.split())) for line in data["opposites"].values()],
        verbs={form: verb for verb in data["verbs"].split() for form in _forms(verb)},
    )


def _forms(verb: str) -> list[str]:
    """Every regular spelling. Those that English does not have are never looked up."""
    present = [f"{verb}s", f"{verb}es", f"{verb[:-1]}ies"]
    return [verb, *present, f"{verb.removesuffix('e')}ing", f"{verb}{verb[-1]}ing"]


def words(text: str) -> list[str]:
    return WORD.findall(_respelled(text))


def _respelled(text: str) -> str:
    spellings, lower = lexicon().spellings, text.lower()
    for spelling in [each for each in spellings if each in lower]:
        lower = _spelled(spelling).sub(f" {spellings[spelling]} ", lower)
    return lower


@cache
def _spelled(spelling: str) -> re.Pattern[str]:
    return re.compile(f"{re.escape(spelling)}s?(?![a-z])")


@lru_cache(maxsize=32_768)
def term(word: str) -> str:
    """What a lower-case word counts as, or nothing if it is filler."""
    known = lexicon()
    if word in known.filler:
        return ""
    root = stem(word[:40]) + word[40:]
    return known.synonyms.get(root, root)


def terms(text: str) -> list[str]:
    return list(filter(None, map(term, words(text))))


def terms_of_each(lines: Sequence[str]) -> list[frozenset[str]]:
    """The terms of each of many short texts, none of which has a line break."""
    respelled = _respelled("\n".join(lines)).split("\n") if lines else []
    return [frozenset(filter(None, map(term, WORD.findall(line)))) for line in respelled]


@cache
def _rarities() -> tuple[dict[str, float], float]:
    total, *lines = packaged_text(__package__, "rarity.txt").splitlines()[1:]
    table: dict[str, float] = {}
    for line in lines:
        count, *found = line.split()
        table.update(dict.fromkeys(found, math.log(int(total) / int(count))))
    return table, max(table.values())


@lru_cache(maxsize=32_768)
def rarity(word: str) -> float:
    """A term's inverse document frequency in public collections, never in the fleet at hand."""
    table, unseen = _rarities()
    return table.get(word, unseen)


def weigh(found: Iterable[str]) -> float:
    """The terms' rarity, added up exactly: a set's order differs between runs."""
    return math.fsum(map(rarity, found))
