"""Walk a script's tree, and the scripts inside it, for simple commands."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from rules.formats.shell.launchers import launched, written_input
from rules.formats.shell.model import (
    Assignment,
    CannotParse,
    Excerpt,
    Nesting,
    Redirection,
    ShellCommand,
    ShellProblem,
    ShellScript,
    Word,
)
from rules.formats.shell.syntax import SIMPLE, Grammar, descendants
from rules.formats.shell.words import WordReader, tail

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 24
MAX_CLOSING_TRIES = 50
# The grammar nests these by a precedence of its own, so they are read as a flat row of tokens.
_FLAT = {
    *SIMPLE,
    *("list", "pipeline", "redirected_statement", "negated_command"),
    *("variable_assignments", "herestring_redirect"),
}
_GROUPS = {
    *("subshell", "compound_statement", "function_definition", "if_statement", "case_statement"),
    *("for_statement", "c_style_for_statement", "while_statement", "test_command"),
}
_STATEMENTS = (_FLAT | {"variable_assignment"}) - {"file_redirect", "herestring_redirect"}
_BRACKETED = ("command_substitution", "process_substitution", "arithmetic_expansion", "expansion")
_OPERATOR = re.compile(r"<<<|&>>?|[<>]&-?|>[>|]?|<>?")
_ASSIGNED = re.compile(r"([A-Za-z_]\w*)(?:\[[^\]]*\])?\+?=", re.ASCII)
_WITHIN_A_WORD = re.compile(r"(?:\\\r?\n)*")
# As a command's name, one of these shows that the grammar lost its way.
_RESERVED = {"{", "}", "if", "then", "elif", "else", "fi", "do", "done", "esac", "while", "until"}


def read_shell(text: str) -> ShellScript:
    """Every simple command in a Bash or POSIX script. It never raises."""
    findings = _Findings(Grammar())
    try:
        findings.read(Excerpt(text, range(len(text))), _Setting())
    except RecursionError:
        return ShellScript(problem=ShellProblem(0, "it is nested too deeply"))
    # `eval "$(x)"` shows `x` twice: in the script that the word spells, and then in the word.
    unique = {(command.start, command.end): command for command in findings.commands}
    return ShellScript(tuple(sorted(unique.values(), key=_as_written)), findings.problem)


def _as_written(command: ShellCommand) -> tuple[int, int]:
    return command.start, -command.end


@dataclass(frozen=True)
class _Setting:
    """What a command takes over from whatever it stands in."""

    parent: ShellCommand | None = None
    nesting: Nesting | None = None
    piped_from: tuple[ShellCommand, ...] = ()
    is_piped: bool = False
    redirections: tuple[Redirection, ...] = ()
    depth: int = 0


@dataclass
class _Findings:
    grammar: Grammar
    commands: list[ShellCommand] = field(default_factory=list)
    problem: ShellProblem | None = None

    def read(self, script: Excerpt, setting: _Setting) -> None:
        if not script.text.strip():
            return
        count_before = len(self.commands)
        try:
            if setting.depth > MAX_DEPTH:
                raise CannotParse(script.offsets[0], "it is nested too deeply")
            _ScriptWalker(self, script).walk(replace(setting, depth=setting.depth + 1))
        except CannotParse as error:
            del self.commands[count_before:]
            self.problem = self.problem or error.problem

    def add(
        self,
        words: Sequence[Word],
        span: tuple[int, int],
        setting: _Setting,
        inherited: tuple[Assignment, ...] = (),
    ) -> ShellCommand:
        """Note the command of these words, with all that it launches, and return it."""
        own = list(takewhile(bool, map(_assignment, words)))
        command = ShellCommand(
            words=tuple(words[len(own) :]),
            start=span[0],
            end=span[1],
            assignments=(*inherited, *filter(None, own)),
            redirections=setting.redirections,
            nesting=setting.nesting,
            parent=setting.parent,
            piped_from=setting.piped_from,
            is_piped=setting.is_piped,
        )
        if command.words and command.words[0].source in _RESERVED:
            raise CannotParse(command.start, "its syntax is wrong, or too unusual")
        if setting.depth > MAX_DEPTH:
            raise CannotParse(command.start, "it is nested too deeply")
        if setting.parent and setting.nesting is Nesting.WRAPPED:
            wrapper = setting.parent
            command.gets_more_words = wrapper.name == "xargs" or wrapper.gets_more_words
        self.commands.append(command)
        self._follow(command, replace(setting, parent=command, depth=setting.depth + 1))
        return command

    def _follow(self, command: ShellCommand, inside: _Setting) -> None:
        for each in launched(command):
            if each.words:
                span = each.words[0].start, each.words[-1].end
                wrapped = replace(inside, nesting=Nesting.WRAPPED)
                self.add(each.words, span, wrapped, command.assignments)
            elif each.script:
                self.read(each.script, replace(inside, nesting=Nesting.SCRIPT))
            elif each.is_input and not command.gets_more_words:
                command.runs_its_input = True
                if script := written_input(command):
                    self.read(script, _Setting(command, Nesting.SCRIPT, depth=inside.depth))
                else:
                    command.hides_script = True


def _assignment(word: Word) -> Assignment | None:
    found = _ASSIGNED.match(word.text)
    return Assignment(found[1], tail(word, found.end())) if found else None


class _ScriptWalker:
    def __init__(self, findings: _Findings, script: Excerpt) -> None:
        self._findings = findings
        self._syntax = findings.grammar.parse(script)
        nodes = list(descendants(self._syntax.root))
        self._script = _without_array_comments(script, nodes)
        self._ends = {
            script.text.find(node.children[0].type, node.start_byte): node.end_byte
            for node in nodes
            if node.type in _BRACKETED
        }

    def walk(self, setting: _Setting) -> None:
        self._inside(self._syntax.root, setting)

    def _inside(self, group: "Node", setting: _Setting) -> None:
        """Read the statements of a script, loop or the like, and its substitutions."""
        for node in group.children:
            if node.type in _STATEMENTS and group.type != "c_style_for_statement":
                self._statement(node, setting)
            elif node.type in _BRACKETED:
                start = self._script.text.find(node.children[0].type, node.start_byte)
                reader = WordReader(self._script, self._closing)
                reader.word(start, node.end_byte)
                self._substitute(reader.scripts, None, setting)
            else:
                self._inside(node, setting)

    def _statement(self, statement: "Node", setting: _Setting) -> None:
        stage: list[Node] = []
        piped_from = setting.piped_from
        for token in _tokens(statement):
            if token.type in ("|", "|&"):
                piping = replace(setting, piped_from=piped_from, is_piped=True)
                piped_from = self._stage(stage, piping)
                stage = []
            elif token.type in ("&&", "||"):
                self._stage(stage, replace(setting, piped_from=piped_from))
                piped_from = setting.piped_from
                stage = []
            elif token.type != "comment" and (stage or token.type != "!"):
                stage.append(token)
        self._stage(stage, replace(setting, piped_from=piped_from))

    def _stage(self, tokens: list["Node"], setting: _Setting) -> tuple[ShellCommand, ...]:
        """Read one stage of a pipeline, and return the commands that write its output."""
        count_before = len(self._findings.commands)
        groups = [token for token in tokens if token.type in _GROUPS]
        scripts: list[Excerpt] = []
        words, own = self._parts([token for token in tokens if token not in groups], scripts)
        redirected = replace(setting, redirections=(*setting.redirections, *own))
        command = None
        if words or (own and not groups):
            offsets = self._script.offsets
            last = min(tokens[-1].end_byte, len(offsets)) - 1
            span = offsets[tokens[0].start_byte], offsets[last] + 1
            command = self._findings.add(words, span, redirected)
        for group in groups:
            self._inside(group, redirected)
        found = self._findings.commands[count_before:]
        self._substitute(scripts, command, setting)
        return tuple(found)

    def _substitute(
        self, scripts: list[Excerpt], parent: ShellCommand | None, setting: _Setting
    ) -> None:
        for script in scripts:
            inside = _Setting(parent, Nesting.SUBSTITUTED, setting.piped_from, depth=setting.depth)
            self._findings.read(script, inside)

    def _parts(
        self, tokens: list["Node"], scripts: list[Excerpt]
    ) -> tuple[list[Word], list[Redirection]]:
        """A command's words and redirections. What their substitutions run goes into `scripts`."""
        words, redirections = [], []
        descriptor = operator = ""
        document = None
        for kind, start, end in self._spans(tokens):
            reader = WordReader(self._script, self._closing, scripts)
            if kind == "descriptor":
                descriptor = self._script.text[start:end]
            elif kind == "operator":
                written = _OPERATOR.match(self._script.text, start)
                operator = written[0] if written else ""
                document = self._syntax.documents.get(start)
                if operator.endswith("-"):  # it closes a descriptor, and has no target
                    closed = reader.word(end - 1, end)
                    redirections.append(Redirection(operator[:-1], descriptor, closed))
                    descriptor = operator = ""
            elif document:
                text = reader.document(document.start, document.end, document.is_literal)
                redirections.append(Redirection(document.operator, descriptor, text))
                descriptor = operator = ""
                document = None
            elif operator:
                redirections.append(Redirection(operator, descriptor, reader.word(start, end)))
                descriptor = operator = ""
            else:
                words.append(reader.word(start, end))
        return words, redirections

    def _spans(self, tokens: list["Node"]) -> list[tuple[str, int, int]]:
        """Each token's kind and place. Parts of a word that the grammar left apart are joined."""
        spans: list[tuple[str, int, int]] = []
        text = self._script.text
        for token in tokens:
            start, end = token.start_byte, min(token.end_byte, len(text))
            start = end - len(text[start:end].lstrip(" \t\r\n"))
            if token.type == "file_descriptor":
                spans.append(("descriptor", start, end))
            elif _OPERATOR.fullmatch(token.type):
                spans.append(("operator", start, end))
            elif (
                spans
                and spans[-1][0] == "word"
                and _WITHIN_A_WORD.fullmatch(text, spans[-1][2], start)
            ):
                spans[-1] = ("word", spans[-1][1], end)
            else:
                spans.append(("word", start, end))
        return spans

    def _closing(self, start: int) -> int:
        """The end of the `$(`, `${` or `<(` at `start`. The tree lacks those in here-documents."""
        if start in self._ends:
            return self._ends[start]
        text = self._script.text
        bracket = re.compile(r"\}" if text[start + 1] == "{" else r"\)")
        for closing in islice(bracket.finditer(text, start), MAX_CLOSING_TRIES):
            try:
                self._findings.grammar.parse(self._script.cut(start, closing.end()))
            except CannotParse:
                continue
            return closing.end()
        raise CannotParse(self._script.offsets[start], "a bracket is not closed")


def _without_array_comments(script: Excerpt, nodes: list["Node"]) -> Excerpt:
    """The script with spaces for the comments inside arrays.

    An array is read as one word, and a quote in its comment would seem to open a string.
    """
    arrays = (node for node in nodes if node.type == "array")
    comments = [child for array in arrays for child in array.children if child.type == "comment"]
    if not comments:
        return script
    characters = list(script.text)
    for comment in comments:
        start, end = comment.byte_range
        characters[start:end] = " " * (end - start)
    return Excerpt("".join(characters), script.offsets)


def _tokens(statement: "Node") -> Iterator["Node"]:
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type in _FLAT:
            pending += reversed(node.children)
        else:
            yield node
