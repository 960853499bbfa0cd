"""Eval files as people save them: any common encoding and line ending, YAML or JSON."""

import codecs
import json
import re
import warnings
from typing import Any, NamedTuple

from rules.model.words import code

MAX_YAML_BYTES = 256 * 1024
# The parser's time grows with the square of the depth of `[[[[`.
MAX_DEPTH = 24
INDENT = re.compile("^[ \t\u00a0\u202f]+(?:-[\t\u00a0\u202f]+)?", re.MULTILINE)
AFTER_KEY = re.compile(r"(?<=\w:)[\t\u00a0\u202f]+|[\t\u00a0\u202f]{1,20}+$", re.MULTILINE)
PASTED = re.compile(r"^[ -]*(?:\w+:)?[\u00a0\u202f]", re.MULTILINE)


class Problem(NamedTuple):
    line: int
    message: str


class Invalid(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.problem = Problem(line, message)


def decode(data: bytes) -> str:
    """The text without a byte order mark, and with `\\n` line endings."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    return re.sub(r"\r\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a"))


def load_json(data: bytes) -> Any:
    """Raises Invalid."""
    try:
        return json.loads(decode(data))
    except json.JSONDecodeError as error:
        line = _within(data, error.lineno)
        raise Invalid(line, f"This is not valid JSON: {code(error.msg)}.") from None
    except (ValueError, RecursionError):
        raise Invalid(1, "A value in this file is too long or nested too deeply.") from None


def _within(data: bytes, line: int) -> int:
    """A parser can blame the line after the last, and counts a bare CR where git does not."""
    return min(line, data.rstrip().count(b"\n") + 1)


def compose(data: bytes) -> Any:
    """The root node of a YAML file, or None if it is empty. Raises Invalid."""
    if len(data) > MAX_YAML_BYTES:
        raise Invalid(1, f"The file is larger than {MAX_YAML_BYTES:,} bytes. Split it.")
    text = decode(data)
    if text.lstrip().startswith("```"):
        raise Invalid(1, "The file starts with a Markdown fence. Remove both lines of backticks.")
    try:
        return _compose_or_mend(text)
    except Invalid as error:
        raise Invalid(_within(data, error.problem.line), error.problem.message) from None


def _compose_or_mend(text: str) -> Any:
    # Prompts and patterns are kept as written, unless the layout itself needs mending.
    try:
        return _compose(_spaced(text) if PASTED.search(text) else text)
    except Invalid:
        if (mended := _spaced(text)) == text:
            raise
        return _compose(mended)


def _spaced(text: str) -> str:
    def spaces(match: re.Match[str]) -> str:
        return re.sub("[^-]", " ", match[0].replace("-\t", "- ").replace("\t", "  "))

    return AFTER_KEY.sub(" ", INDENT.sub(spaces, text))


def _compose(text: str) -> Any:
    from ruamel.yaml import YAML  # late: it is slow to import
    from ruamel.yaml.error import MarkedYAMLError, YAMLError
    from ruamel.yaml.scanner import Scanner

    class ShallowScanner(Scanner):
        def fetch_flow_collection_start(self, *args: Any, **kwargs: Any) -> None:
            if self.flow_level >= MAX_DEPTH:
                raise Invalid(self.reader.line + 1, "Brackets are nested too deeply.")
            super().fetch_flow_collection_start(*args, **kwargs)

    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = ShallowScanner
    try:
        with warnings.catch_warnings(action="ignore"):
            roots = [node for node in yaml.compose_all(text) if not is_null(node)]
    except MarkedYAMLError as error:
        line = min(error.problem_mark.line, text.rstrip().count("\n")) + 1
        hint = " Put the value in single quotes."
        hint *= any(w in str(error.problem) for w in ("'@'", "alias", "escape", "mapping values"))
        raise Invalid(line, f"This is not valid YAML: {code(error.problem)}.{hint}") from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        reason = code(str(error).partition("\n")[0])
        raise Invalid(line, f"This is not valid YAML: {reason}.") from None
    except RecursionError:
        raise Invalid(1, "The file is nested too deeply.") from None
    if len(roots) > 1:
        raise Invalid(line_of(roots[1]), "A second YAML document starts here.")
    return roots[0] if roots else None


def is_null(node: Any) -> bool:
    return bool(node.id == "scalar" and str(node.tag).endswith(":null"))


def line_of(node: Any) -> int:
    return int(node.start_mark.line) + 1
