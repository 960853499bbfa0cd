"""Get a tree that can be trusted from tree-sitter's Bash grammar.

The grammar misreads some valid scripts without reporting an error. So it is shown a copy of the
same length in which the hard parts are made plain, and all text is read from the original.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from rules.formats.shell.model import CannotParse, Excerpt

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_LENGTH = 200_000
MAX_PARSED = 1_500_000  # characters, over all passes and inner scripts
COST_OF_A_PASS = 200
COST_OF_AN_ERROR = 10  # for each character: the parser is slow to recover
SIMPLE = ("command", "declaration_command", "unset_command", "file_redirect")
# Each becomes letters: other alphabets (so that bytes are characters), the `$` of `$name`, and
# an escaped letter or space. The grammar ends a word at the last two, or joins two lines.
_LETTERS = re.compile(r"[^\t\n\r -~]|\$(?=\w)|\\[\w \\]", re.ASCII)
_DELIMITER = re.compile(r"""<<(-?)[ \t]*((?:[^\s;&|<>()'"\\`]|\\.|'[^'\n]*'|"[^"\n]*")+)""")
_REST_OF_LINE = re.compile(
    r"""(?:[ \t]#.*|[^\n'"\\]|\\\r?[\s\S]|'[^']*+'|"(?:[^"\\]|\\[\s\S])*+"|['"])*+\n?"""
)
_BARE_NEWLINE = re.compile(rb"(?:[ \t\r]|\\\r?\n)*+(#[^\n]*)?\n")


class HereDocument(NamedTuple):
    start: int
    end: int
    operator: str
    is_literal: bool  # its delimiter is quoted, so nothing in it is expanded


@dataclass
class Syntax:
    root: "Node"
    documents: dict[int, HereDocument] = field(default_factory=dict)  # by their operator's start


class Grammar:
    """Parses one script and those inside it, within one allowance of work."""

    def __init__(self) -> None:
        from tree_sitter import Parser  # late: most runs read no shell

        self._parser = Parser(_bash())
        self._left = MAX_PARSED

    def parse(self, script: Excerpt) -> Syntax:
        """The script's tree, in which each here-document is a plain `<`. Raises CannotParse."""
        plain = bytearray(_LETTERS.sub(_as_letters, script.text).replace("<>", "< ").encode())
        documents: dict[int, HereDocument] = {}
        resume: dict[int, int] = {}  # where a line's next document starts
        while True:
            root = self._root(bytes(plain) + b"\n", script)
            if (operator := _first_document(root, plain)) is not None:
                documents[operator] = _take_document(script, plain, operator, resume)
            elif not _part_joined_lines(root, plain):
                break
        if root.has_error:
            faults = (node for node in descendants(root) if node.is_error or node.is_missing)
            at = min(next(faults, root).start_byte, len(script.text) - 1)
            raise CannotParse(script.offsets[at], "its syntax is wrong, or too unusual")
        return Syntax(root, documents)

    def _root(self, plain: bytes, script: Excerpt) -> "Node":
        self._left -= len(plain) + COST_OF_A_PASS
        if self._left < 0 or len(plain) > MAX_LENGTH:
            raise CannotParse(script.offsets[0], "it is too long or too intricate")
        root = self._parser.parse(plain).root_node
        if root.has_error:
            self._left -= len(plain) * COST_OF_AN_ERROR
        return root


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _as_letters(match: re.Match[str]) -> str:
    return "x" * len(match[0])


def descendants(root: "Node") -> Iterator["Node"]:
    """The node and all below it, in the order of the text."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


def _first_document(root: "Node", plain: bytearray) -> int | None:
    """Where the first here-document's operator starts. Later ones may only seem to be such."""
    if b"<<" not in plain:
        return None
    for node in descendants(root):
        if node.type == "heredoc_start" and (at := plain.rfind(b"<<", 0, node.start_byte)) >= 0:
            return at
    return None


def _take_document(
    script: Excerpt, plain: bytearray, operator: int, resume: dict[int, int]
) -> HereDocument:
    """The here-document at `operator`, which is blanked in `plain`.

    The grammar takes what follows `<<END` on its line for part of the redirection.
    """
    text = script.text
    opening = _DELIMITER.match(text, operator)
    rest = opening and _REST_OF_LINE.match(text, opening.end())
    if not opening or not rest:
        raise CannotParse(script.offsets[operator], "a here-document has no delimiter")
    delimiter = re.sub(r"""\\(.)|['"]""", r"\1", opening[2])
    indent = r"\t*" if opening[1] else ""
    start = resume.get(rest.end(), rest.end())
    last_line = re.compile(rf"^{indent}{re.escape(delimiter)}(?:\r?$|(?=\)))", re.MULTILINE)
    closing = last_line.search(text, start)
    end, after = closing.span() if closing else (len(text), len(text))
    resume[rest.end()] = min(after + 1, len(text))
    plain[operator : opening.end()] = b"<".ljust(opening.end() - operator, b"x")
    plain[start:after] = b" " * (after - start)
    return HereDocument(start, end, f"<<{opening[1]}", is_literal=delimiter != opening[2])


def _part_joined_lines(root: "Node", plain: bytearray) -> bool:
    """Put a `;` in `plain` wherever a command ran on into the next line, and say if any did.

    The grammar joins lines after a pipeline of three, and before a line that starts with `\\`.
    """
    was_joined = False
    for node in descendants(root):
        if node.type in (*SIMPLE, "redirected_statement"):
            parts = [child for child in node.children if child.type != "comment"]
            for part in parts[:-1]:
                if newline := _BARE_NEWLINE.match(plain, part.end_byte):
                    plain[newline.start() : newline.end()] = b";".ljust(len(newline[0]))
                    was_joined = True
    return was_joined
