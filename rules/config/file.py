"""Read `.github/reaudit.yml`. Harmless spellings pass; anything else is named with its line."""

import codecs
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import filter as matching
from itertools import accumulate, chain
from typing import Any
from unicodedata import normalize

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from rules.formats.frontmatter import CODE_FENCE
from rules.model.config import CONFIG_PATH, Collection, Config, matcher
from rules.model.definition import HOST_IDS
from rules.model.rule import all_rules
from rules.model.words import code, nearest, series

VERSION = 1
MAX_BYTES = 65_536
MAX_BRACKETS = 100
LEVELS = ("error", "warning", "notice", "off")
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
REPOSITORY = re.compile(r"[A-Za-z0-9][\w-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
# What word processors and web pages put in place of spaces and quotes.
TYPOGRAPHY = str.maketrans("\u00a0\u202f\u2018\u2019\u201c\u201d", "  ''\"\"", "\u200b\ufeff")


@dataclass(frozen=True)
class Problem:
    line: int
    message: str

    def __str__(self) -> str:
        return f"{code(CONFIG_PATH)} line {self.line}: {self.message}"


@dataclass(frozen=True)
class ConfigFile:
    config: Config  # the defaults when there is any problem: half a config is nobody's intent
    problems: tuple[Problem, ...] = ()


class _Invalid(Exception):
    def __init__(self, node: Node, message: str) -> None:
        self.problem = Problem(node.start_mark.line + 1, message)


def parse_config(data: bytes, defaults: Config | None = None) -> ConfigFile:
    """Keys replace those of `defaults`, except that `rules` and `scopes` merge key by key."""
    defaults = defaults or Config()
    root = _compose(data)
    if isinstance(root, Problem):
        return ConfigFile(defaults, (root,))
    reader = _Reader()
    values = reader.section(root, reader.keys(), "the file") if root else {}
    if reader.problems:
        return ConfigFile(defaults, tuple(reader.problems))
    values.pop("version", None)
    values["rules"] = {**defaults.rules, **values.get("rules", {})}
    values["scopes"] = replace(defaults.scopes, **values.get("scopes", {}))
    return ConfigFile(replace(defaults, **values))


def _compose(data: bytes) -> Node | Problem | None:
    if len(data) > MAX_BYTES:
        return Problem(1, f"The file is larger than {MAX_BYTES:,} bytes.")
    text = _decode(data).translate(TYPOGRAPHY)
    text = re.sub(r"\r\n?", "\n", text).rstrip("\x1a").replace("\t", "  ")
    if fenced := CODE_FENCE.fullmatch(text):
        text = "\n" + fenced[1]  # lines keep their numbers
    # The scanner's time grows with the square of the depth.
    if max(accumulate((c in "[{") - (c in "]}") for c in f" {text}")) > MAX_BRACKETS:
        return Problem(1, "The file is nested too deeply.")
    try:
        documents = [d for d in YAML(typ="safe", pure=True).compose_all(text) if not _is_null(d)]
    except MarkedYAMLError as error:
        line = min(error.problem_mark.line, text.rstrip().count("\n")) + 1
        hint = " Quote a pattern that starts with `*`." if "alias" in str(error) else ""
        return Problem(line, f"This is not valid YAML: {code(error.problem)}.{hint}")
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        return Problem(1, f"This is not valid YAML: {code(str(error).splitlines()[0])}.")
    except RecursionError:
        return Problem(1, "The file is nested too deeply.")
    if len(documents) > 1:
        return Problem(documents[1].start_mark.line + 1, "A second YAML document starts here.")
    if _expands_too_far(documents):
        return Problem(1, "Its aliases expand to an enormous value. Write the values out.")
    return documents[0] if documents else None


def _expands_too_far(roots: list[Node]) -> bool:
    pending, size = list(roots), 0
    while pending and size <= 2 * MAX_BYTES:
        node = pending.pop()
        size += len(node.value)
        if not isinstance(node, ScalarNode):
            pending += (
                chain.from_iterable(node.value) if isinstance(node, MappingNode) else node.value
            )
    return size > 2 * MAX_BYTES


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and str(node.tag).endswith(":null")


def _fold(word: str) -> str:
    return re.sub(r"[-_ ]", "", normalize("NFKC", word).lower())


def _text(node: Node) -> str:
    if not isinstance(node, ScalarNode):
        raise _Invalid(node, "Expected a single value here, not a list or a mapping.")
    return str(node.value).strip()


def _choice(node: Node, choices: Sequence[str], what: str) -> str:
    word = _text(node)
    for choice in choices:
        if _fold(choice) == _fold(word):
            return choice
    close = nearest(word, choices, cutoff=0.6)
    way_out = f"Use {series([code(choice) for choice in choices], 'or', 12)}."
    if close:
        way_out = f"Did you mean {code(close)}?"
    raise _Invalid(node, f"{code(word)} is not {what}. {way_out}")


def _items(node: Node) -> list[Node]:
    """One value stands for a list of one."""
    nodes = node.value if isinstance(node, SequenceNode) else [node]
    return [item for item in nodes if not _is_null(item)]


def _names(read: Callable[[Node], str]) -> Callable[[Node], tuple[str, ...]]:
    """A list of names, which may also be written `a, b`."""

    def split(node: Node) -> Iterator[Node]:
        for word in filter(str.strip, _text(node).split(",")):
            yield ScalarNode(node.tag, word, node.start_mark, node.end_mark)

    return lambda node: tuple(read(word) for item in _items(node) for word in split(item))


def _host(node: Node) -> str:
    return _choice(node, HOST_IDS, "a host")


def _boolean(node: Node) -> bool:
    if (word := _text(node).lower()) not in BOOLEANS:
        raise _Invalid(node, f"Expected `true` or `false`, not {code(word)}.")
    return BOOLEANS[word]


def _repository(node: Node) -> str:
    if not REPOSITORY.fullmatch(name := _text(node)):
        raise _Invalid(node, f"{code(name)} is not a repository. Write it as `owner/name`.")
    return name


def _pattern(node: Node) -> str:
    pattern = re.sub(r"^\./", "/", re.sub(r"\\(?=[\w*.])", "/", _text(node)))
    try:
        matcher((pattern,))
    except ValueError:
        raise _Invalid(node, f"{code(pattern)} is not a valid path pattern.") from None
    return pattern


def _patterns(node: Node) -> tuple[str, ...]:
    """A list, or one text with a pattern on each line or after each `, `."""
    if not isinstance(node, ScalarNode):
        for item in node.value if isinstance(node, SequenceNode) else ():
            if str(item.tag).startswith("!"):
                raise _Invalid(item, "Quote a pattern that starts with `!`.")
        return tuple(map(_pattern, _items(node)))
    words = filter(str.strip, re.split(r"\n|, ", node.value))
    return tuple(_pattern(ScalarNode(node.tag, w, node.start_mark, node.end_mark)) for w in words)


def _version(node: Node) -> int:
    if _text(node) not in (str(VERSION), f"{VERSION}.0"):
        raise _Invalid(node, f"This reaudit reads version {VERSION}, not {code(_text(node))}.")
    return VERSION


Keys = Mapping[str, Callable[[Node], Any]]


class _Reader:
    """Goes on after a problem, so that one run names them all."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []

    def keys(self) -> Keys:
        scopes: Keys = {
            "user": _names(_repository),
            "author-dotfiles": _boolean,
            "managed": _repository,
            "share-with": _names(_text),
        }
        return {
            "version": _version,
            "hosts": _names(_host),
            "fail-on": lambda node: _choice(node, ("error", "warning", "never"), "a level"),
            "mode": lambda node: _choice(node, ("suggest", "audit-only"), "a mode"),
            "rules": self._levels,
            "ignore": _patterns,
            "collections": lambda node: tuple(map(self._collection, _items(node))),
            "scopes": lambda node: self.section(node, scopes, "`scopes`"),
            "extra-keys": _names(_text),
            "extra-tools": _names(_text),
            "extra-models": _names(_text),
        }

    def section(self, node: Node, keys: Keys, where: str) -> dict[str, Any]:
        values: dict[str, Any] = {}
        seen = set()
        for key, value in self._pairs(node, where):
            try:
                name = _choice(key, list(keys), f"a key of {where}")
                if name in seen:
                    raise _Invalid(key, f"{code(name)} is set twice. Keep one.")
                seen.add(name)
                if not _is_null(value):
                    values[name.replace("-", "_")] = keys[name](value)
            except _Invalid as error:
                self.problems.append(error.problem)
        return values

    def _pairs(self, node: Node, where: str) -> list[tuple[Node, Node]]:
        if isinstance(node, MappingNode):
            return list(node.value)
        self.problems.append(_Invalid(node, f"Expected `key: value` lines in {where}.").problem)
        return []

    def _levels(self, node: Node) -> dict[str, str]:
        ids = list(all_rules())
        by_pattern, by_id = {}, {}
        # `- id: level` on each line means the same as without the dashes.
        parts = node.value if isinstance(node, SequenceNode) else [node]
        for key, value in (pair for part in parts for pair in self._pairs(part, "`rules`")):
            try:
                word = _text(value).lower()
                level = {"false": "off", "no": "off", "warn": "warning"}.get(word)
                level = level or _choice(value, LEVELS, "a level")
                pattern = _text(key).lower().replace("_", "-")
                if "*" in pattern and (found := matching(ids, pattern)):
                    by_pattern.update(dict.fromkeys(found, level))
                else:
                    by_id[_choice(key, ids, "a rule")] = level
            except _Invalid as error:
                self.problems.append(error.problem)
        return by_pattern | by_id

    def _collection(self, node: Node) -> Collection | None:
        if isinstance(node, ScalarNode):
            raise _Invalid(node, "Write a collection as `{path: PATTERN, host: HOST}`.")
        known = len(self.problems)
        values = self.section(node, {"path": _pattern, "host": _host}, "a collection")
        if len(self.problems) > known:
            return None
        if len(values) < 2:
            raise _Invalid(node, "A collection needs both `path` and `host`.")
        return Collection(**values)
