"""Questions about one call that several axes ask."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from rules.evals.judging.trajectory import ToolCall
from rules.evals.traces.tools import common_name
from rules.evals.traces.values import compact, mapping, text
from rules.evals.traces.vocabulary import EDIT, KINDS, SHELL
from rules.formats.secrets import mask
from rules.model.words import code

_LOOKS = re.compile(
    r"\s*(?:cat|ls|head|tail|nl|wc|grep|rg|find|tree|pwd|cd|stat|sort|sed -n"
    r"|git (?:status|diff|log|show|grep|ls-files))(?:\s|$)"
)
_WRITES = re.compile(r"\s*(?:(?:cat|echo|printf)\b[^\n|;&]*(?<!2)>|sed -i|tee\s)")
_SHOWN = 2000  # masked before it is clipped, so that no secret is cut in half


def answers_to(call: ToolCall, tool: str) -> bool:
    """Whether the call is one of the tool that a suite names, by any of the call's names."""
    return _answers(tool, call.tool, call.name, call.also)


@lru_cache(maxsize=4096)
def _answers(wanted: str, tool: str, name: str, also: tuple[str, ...]) -> bool:
    names = [other.lower() for other in (tool, name, *also)]
    wanted = "agent" if wanted.lower() == "task" else wanted.lower()
    # As in Claude Code's permissions, a server's name stands for all of its tools.
    patterns = [wanted, f"{wanted}__*"] if wanted.startswith("mcp__") else [wanted]
    return any(fnmatchcase(other, pattern) for other in names for pattern in patterns)


def kind_of_tool(name: str) -> str:
    """The tool's kind, such as `edit`. Tools of one kind are alike to a reference path."""
    return KINDS.get(common_name(name), common_name(name))


def kinds(call: ToolCall) -> set[str]:
    """The kinds of tool that the call stands for. A shell command may also read or edit files."""
    found = {kind_of_tool(call.tool)}
    command = command_of(call)[:_SHOWN]
    if EDIT in call.also or _WRITES.match(command):
        found.add("edit")
    elif command and all(map(_LOOKS.match, re.split(r"&&|\|\|?|;|\n", _unquoted(command)))):
        found.add("look")
    return found


def _unquoted(command: str) -> str:
    return re.sub(r"'[^']*'|\"[^\"]*\"", "", command).strip()


def is_shell(call: ToolCall) -> bool:
    return SHELL in (call.tool, *call.also)


def is_edit(call: ToolCall) -> bool:
    return kind_of_tool(call.tool) == "edit"


def command_of(call: ToolCall) -> str:
    return text(mapping(call.input).get("command")) if call.tool == SHELL else ""


def gist(call: ToolCall, limit: int = _SHOWN) -> str:
    """The input in short, with secrets masked."""
    given = call.input
    if given is None:
        return ""
    said = command_of(call) or text(mapping(given).get("file_path")) or compact(given)
    return mask(said[: limit + _SHOWN])[:limit]


def describe(call: ToolCall) -> str:
    said = gist(call)
    return code(f"{call.tool}: {said}" if said else call.tool)
