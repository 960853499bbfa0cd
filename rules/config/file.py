"""Turn `.github/reaudit.yml` into a `Config`. Its keys and types are in the published schema."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import filter as matching
from typing import Any

from rules.formats.own_files.documents import FileProblem, InvalidFile, compose
from rules.formats.own_files.reader import Formats, read_by_schema
from rules.formats.own_files.scalars import choice
from rules.formats.own_files.schemas import published_schema
from rules.model.config import CONFIG_PATH, Collection, Config, Vocabulary, matcher
from rules.model.words import code

MAX_BYTES = 65_536
REPOSITORY = re.compile(r"[A-Za-z0-9][\w-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
# What word processors and web pages put in place of spaces and quotes.
TYPOGRAPHY = str.maketrans("\u00a0\u202f\u2018\u2019\u201c\u201d", "  ''\"\"", "\u200b\ufeff")


@dataclass(frozen=True)
class ConfigFile:
    config: Config  # the defaults when there is any problem: half a config is nobody's intent
    problems: tuple[FileProblem, ...] = ()

    @property
    def messages(self) -> list[str]:
        """Each problem as a sentence that names the file and the line."""
        return [f"{code(CONFIG_PATH)} line {line}: {message}" for line, message in self.problems]


def parse_config(data: bytes, vocabulary: Vocabulary, defaults: Config | None = None) -> ConfigFile:
    """The config over its defaults: keys replace them, but `rules` and `scopes` merge by key."""
    defaults = defaults or Config()
    try:
        root = compose(data, MAX_BYTES, _plainly_typed)
    except InvalidFile as error:
        return ConfigFile(defaults, (error.problem,))
    if root is None:
        return ConfigFile(defaults)
    read, problems = read_by_schema(
        root, published_schema("config"), "the file", _formats(vocabulary)
    )
    if problems:
        return ConfigFile(defaults, tuple(problems))
    values = _as_fields(read)
    values.pop("version", None)
    values["rules"] = {**defaults.rules, **_levels(read.get("rules", {}), vocabulary.rules)}
    values["scopes"] = replace(defaults.scopes, **_as_fields(read.get("scopes", {})))
    if "collections" in read:
        values["collections"] = tuple(Collection(**each) for each in read["collections"])
        values["guesses_catalogues"] = bool(read["collections"])
    return ConfigFile(replace(defaults, **values))


def _plainly_typed(text: str) -> str:
    """The text with plain spaces and quotes. A config holds no prose that this could harm."""
    return text.translate(TYPOGRAPHY).replace("\t", "  ")


def _as_fields(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in values.items()}


def _formats(vocabulary: Vocabulary) -> Formats:
    return {
        "host-id": lambda text, _line: choice(text.strip(), vocabulary.hosts, "a host"),
        "rule-id": lambda text, _line: _rule(text.strip(), vocabulary.rules),
        "repository": lambda text, _line: _repository(text.strip()),
        "path-pattern": lambda text, _line: _path_pattern(text.strip()),
    }


def _rule(word: str, ids: Sequence[str]) -> str:
    """A rule's id, or a pattern that matches some."""
    pattern = word.lower().replace("_", "-")
    if "*" in pattern and matching(ids, pattern):
        return pattern
    return choice(word, ids, "a rule")


def _levels(given: Mapping[str, str], ids: Sequence[str]) -> dict[str, str]:
    """The level of each rule. Its own entry outranks any pattern."""
    by_pattern = {id: level for key, level in given.items() for id in matching(ids, key)}
    return by_pattern | {key: level for key, level in given.items() if key in ids}


def _repository(name: str) -> str:
    if not REPOSITORY.fullmatch(name):
        raise ValueError(f"{code(name)} is not a repository. Write it as `owner/name`.")
    return name


def _path_pattern(written: str) -> str:
    pattern = re.sub(r"^\./", "/", re.sub(r"\\(?=[\w*.])", "/", written))
    try:
        matcher((pattern,))
    except ValueError:
        raise ValueError(f"{code(pattern)} is not a valid path pattern.") from None
    return pattern
