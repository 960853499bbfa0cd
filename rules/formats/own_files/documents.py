"""Parse YAML and JSON as people save them, and name the line of a fault."""

import json
import re
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from rules.formats.frontmatter import CODE_FENCE
from rules.formats.own_files.text import decode
from rules.model.words import code

# The parser's time grows with the square of the depth of `[[[[`.
MAX_DEPTH = 24
# Aliases let a small file stand for an enormous one. A value weighs its length and this much more.
VALUE_WEIGHT = 40
WEIGHT_PER_BYTE = 16
INDENT = re.compile("^[ \t\u00a0\u202f]+(?:-[\t\u00a0\u202f]+)?", re.MULTILINE)
AFTER_KEY = re.compile(r"(?<=\w:)[\t\u00a0\u202f]+|[\t\u00a0\u202f]{1,20}+$", re.MULTILINE)
PASTED = re.compile(r"^[ -]*(?:\w+:)?[\u00a0\u202f]", re.MULTILINE)

Node = Any  # ruamel.yaml's, which is imported late


class FileProblem(NamedTuple):
    line: int
    message: str


class InvalidFile(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.problem = FileProblem(line, message)


def load_json(data: bytes) -> Any:
    """The file's value. Raises InvalidFile."""
    try:
        return json.loads(decode(data))
    except json.JSONDecodeError as error:
        line = _within(data, error.lineno)
        raise InvalidFile(line, f"This is not valid JSON: {code(error.msg)}.") from None
    except (ValueError, RecursionError):
        raise InvalidFile(1, "A value in this file is too long or nested too deeply.") from None


def compose(data: bytes, max_bytes: int, tidy: Callable[[str], str] = str) -> Node | None:
    """The root node of a YAML file, or None if it is empty. Raises InvalidFile.

    `tidy` may change the text first, as long as its lines keep their numbers.
    """
    if len(data) > max_bytes:
        raise InvalidFile(1, f"The file is larger than {max_bytes:,} bytes.")
    text = _unfenced(tidy(decode(data)))
    try:
        root = _compose_or_mend(text)
    except InvalidFile as error:
        raise InvalidFile(_within(data, error.problem.line), error.problem.message) from None
    if root and _is_heavier(root, max_bytes * WEIGHT_PER_BYTE):
        raise InvalidFile(1, "Its aliases expand to an enormous value. Write the values out.")
    return root


def is_null(node: Node) -> bool:
    return bool(node.id == "scalar" and str(node.tag).endswith(":null"))


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _within(data: bytes, line: int) -> int:
    """The line, or the file's last if it is past that.

    A parser can blame the line after the last, and counts a bare CR where git does not.
    """
    return min(line, data.rstrip().count(b"\n") + 1)


def _unfenced(text: str) -> str:
    if fenced := CODE_FENCE.fullmatch(text):
        return "\n" + fenced[1]  # lines keep their numbers
    if text.lstrip().startswith("```"):
        raise InvalidFile(1, "The file starts with a Markdown fence. Remove the backticks.")
    return text


def _compose_or_mend(text: str) -> Node | None:
    # Prompts and patterns are kept as written, unless the layout itself needs mending.
    try:
        return _compose(_spaced(text) if PASTED.search(text) else text)
    except InvalidFile:
        mended = _spaced(text)
        if mended == text:
            raise
        return _compose(mended)


def _spaced(text: str) -> str:
    """The text with plain spaces wherever tabs or no-break spaces stand in its layout."""

    def spaces(match: re.Match[str]) -> str:
        return re.sub("[^-]", " ", match[0].replace("-\t", "- ").replace("\t", "  "))

    return AFTER_KEY.sub(" ", INDENT.sub(spaces, text))


def _compose(text: str) -> Node | None:
    from ruamel.yaml import YAML  # late: it is slow to import
    from ruamel.yaml.error import MarkedYAMLError, YAMLError
    from ruamel.yaml.scanner import Scanner

    class ShallowScanner(Scanner):
        def fetch_flow_collection_start(self, *args: Any, **kwargs: Any) -> None:
            if self.flow_level >= MAX_DEPTH:
                raise InvalidFile(self.reader.line + 1, "Brackets are nested too deeply.")
            super().fetch_flow_collection_start(*args, **kwargs)

    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = ShallowScanner
    try:
        with warnings.catch_warnings(action="ignore"):
            roots = [node for node in yaml.compose_all(text) if not is_null(node)]
    except MarkedYAMLError as error:
        line = min(error.problem_mark.line, text.rstrip().count("\n")) + 1
        message = f"This is not valid YAML: {code(error.problem)}.{_hint(error)}"
        raise InvalidFile(line, message) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        reason = code(str(error).partition("\n")[0])
        raise InvalidFile(line, f"This is not valid YAML: {reason}.") from None
    except RecursionError:
        raise InvalidFile(1, "The file is nested too deeply.") from None
    if len(roots) > 1:
        raise InvalidFile(line_of(roots[1]), "A second YAML document starts here.")
    return roots[0] if roots else None


def _hint(error: Any) -> str:
    if "alias" in f"{error.context} {error.problem}":
        return " Quote a pattern that starts with `*`."
    if any(words in str(error.problem) for words in ("'@'", "escape", "mapping values")):
        return " Put the value in single quotes."
    return ""


def _is_heavier(root: Node, limit: int) -> bool:
    """Whether the document, with its aliases written out, weighs more than the limit."""
    pending, weight = [root], 0
    while pending and weight <= limit:
        node = pending.pop()
        if node.id == "scalar":
            weight += len(node.value)
            continue
        weight += VALUE_WEIGHT * len(node.value)
        if node.id == "mapping":
            pending += [part for pair in node.value for part in pair]
        else:
            pending += node.value
    return weight > limit
