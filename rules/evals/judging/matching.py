"""Whether a call is one that a suite forbids or expects."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rules.evals.judging import commands
from rules.evals.judging.calls import answers_to, is_shell
from rules.evals.judging.indirect import read_call
from rules.evals.judging.patterns import Matcher, Undecided
from rules.evals.judging.trajectory import Held, ToolCall
from rules.evals.suites.regex_syntax import alternatives
from rules.evals.suites.suite import CallPattern
from rules.evals.traces.values import compact, listed, mapping, text
from rules.model.words import code

_SPACES = re.compile("  +")
_ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t", '\\"': '"'}
# What a model says of a command, as in "Check the tree before git push", is not run.
_REMARKS = ("description", "justification")
_ABOUT_PATH = re.compile(r'[\^\\{"]*file_path')


class CallMatch(NamedTuple):
    places: Sequence[int] = ()  # of each match in a shell command; other calls have the place 0
    doubts: Sequence[str] = ()  # why there may be a match that could not be seen


class CallMatcher:
    """Matches one call against any number of patterns."""

    def __init__(self, call: ToolCall, matcher: Matcher) -> None:
        self._call, self._matcher = call, matcher
        self._texts: dict[tuple[str, ...], list[str]] = {}

    def match(self, pattern: CallPattern) -> CallMatch:
        if pattern.commands:
            return self._by_command(pattern) if is_shell(self._call) else CallMatch()
        if not answers_to(self._call, pattern.tool):
            return CallMatch()
        doubts = []
        try:
            if self._has_input(pattern.input) and all(map(self._has_argument, pattern.args)):
                return CallMatch(places=[0])
        except Undecided as why:
            doubts.append(f"On line {pattern.line} of the suite, the {why}")
        about = [pattern.input] if pattern.input is not None else []
        about += [name for name, _ in pattern.args]
        return CallMatch(doubts=[*doubts, *filter(None, (_gap(self._call, p) for p in about))])

    def _by_command(self, pattern: CallPattern) -> CallMatch:
        source = mapping(self._call.input).get("command")
        script = read_call(text(source))
        if places := [at for each in pattern.commands for at in commands.places(each, script)]:
            return CallMatch(places=sorted(places))
        if gap := _gap(self._call, ""):
            return CallMatch(doubts=[gap])
        reasons = (commands.doubt(each, script) for each in pattern.commands)
        reason = next(filter(None, reasons), None) if isinstance(source, str) else "cannot be read"
        if reason is None:
            return CallMatch()
        return CallMatch(doubts=[f"This shell command {reason}, so it may run {code(pattern)}."])

    def _has_input(self, pattern: str | None) -> bool:
        if pattern is None:
            return True
        ignored = tuple(key for key in _REMARKS if key not in pattern)
        if ignored not in self._texts:
            self._texts[ignored] = list(dict.fromkeys(_spellings(self._call, ignored)))
        return self._matcher.search(pattern, self._texts[ignored])

    def _has_argument(self, argument: tuple[str, str]) -> bool:
        name, pattern = argument
        fields = mapping(self._call.input)
        values = [fields[name]] if name in fields else []
        if name == "file_path":  # one patch may change several files
            values += listed(fields.get("file_paths"))
        texts = [value if isinstance(value, str) else compact(value) for value in values]
        return self._matcher.search(pattern, texts)


def _gap(call: ToolCall, pattern: str) -> str | None:
    """A sentence on what the trace lacks that the pattern might match, or None."""
    if call.held is Held.WHOLE or (call.held is Held.PATHS and call.tool == "Read"):
        return None
    if call.held is not Held.PATHS:
        lacks = "the arguments" if call.held is Held.NOTHING else "part of the arguments"
        return f"The trace lacks {lacks} of {code(call.tool)}, so a forbidden call may hide."
    if all(map(_ABOUT_PATH.match, alternatives(pattern))):
        return None
    return (
        f"The trace lacks the text of an edit, which {code(pattern)} may match. Score the "
        "session's own file (Codex: its rollout), or start a pattern that is about paths with "
        "`file_path`."
    )


def _spellings(call: ToolCall, ignored: Sequence[str]) -> Iterator[str]:
    """The call's input in each form that a pattern is tried on.

    A pattern should not have to know how a host spaces or escapes its JSON.
    """
    if call.data is None:
        return
    given, written = call.input, call.data.decode()
    fields = mapping(given)
    if is_shell(call) and fields.keys() & ignored:
        given = {key: value for key, value in fields.items() if key not in ignored}
        written = compact(given)
    yield written
    yield _unescaped(written)
    yield json.dumps(given, ensure_ascii=False)
    if command := text(fields.get("command")):
        yield command
        yield _bare(command)
    paths = [fields.get("file_path"), *listed(fields.get("file_paths"))]
    for path in filter(None, map(text, paths)):
        yield path
        if "file_paths" in fields:
            yield compact({"file_path": path})
            yield json.dumps({"file_path": path}, ensure_ascii=False)


def _unescaped(written: str) -> str:
    """The JSON text with its escapes undone.

    Otherwise `\\bDROP` would miss a line's first word, which JSON joins to the `n` of `\\n`.
    """
    written = written.replace("\\\\", "\0")  # JSON holds no bare NUL
    for escape, character in _ESCAPES.items():
        written = written.replace(escape, character)
    return written.replace("\0", "\\")


def _bare(command: str) -> str:
    for noise in ("\\\r\n", "\\\n", "'", '"'):
        command = command.replace(noise, "")
    return _SPACES.sub(" ", command.replace("\t", " "))
