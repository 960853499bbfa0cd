"""Give each host's tools one set of names and inputs: Claude Code's."""

import re
import shlex
from typing import Any, NamedTuple

from rules.evals.traces.values import Record, compact, text

_ALIASES = {
    "Bash": "bash shell shell_command local_shell exec_command container.exec command_execution "
    "write_stdin run_shell_command run_in_terminal run_terminal_cmd execute_bash bash_command "
    "execute_command run_command terminal powershell monitor swe_agent_action",
    "Read": "read read_file view_image",
    "Write": "write write_file create_file write_to_file",
    "Edit": "edit multiedit notebookedit edit_file apply_patch file_change str_replace "
    "str_replace_editor str_replace_based_edit_tool replace_string_in_file",
    "Grep": "grep grep_files",
    "Glob": "glob list_dir",
    "Agent": "agent task spawn_agent",
    "Skill": "skill load_skill",
    "WebSearch": "websearch web_search",
    "WebFetch": "webfetch web_fetch",
    "TodoWrite": "todowrite update_plan todo_list",
    "Wait": "wait wait_agent bashoutput taskoutput",
}
_NAMES = {alias: tool for tool, aliases in _ALIASES.items() for alias in aliases.split()}
_PLAIN_COMMAND_KEYS = ("command", "cmd", "commands")
_COMMAND_KEYS = (*_PLAIN_COMMAND_KEYS, "chars", "keystrokes", "script", "input", "raw_action")
_SURE_NAME = re.compile(
    r"^(?!kill).*(?:shell|bash|terminal)|(?:run|exec|execute)[_-]?(?:command|cmd)"
)
_SHELL_NAME = re.compile(rf"{_SURE_NAME.pattern}|^(?:run|sh|exec|execute)$")
# These may as well be `process_refund` or `execute_sql`, so the arguments have to tell.
_VAGUE_NAME = re.compile(r"(?<!slash)command|cmd|exec|process")
_SHELL = re.compile(r"(?i)(?:.*[/\\])?(?:(?:ba|z|da|k|fi)?sh|pwsh|powershell|cmd)(?:\.exe)?")
_SHELL_FLAG = re.compile(r"(?i)-[a-z]+|--(?:login|noprofile|norc)|/c")
_RUN_FLAG = re.compile(r"-[a-z]{0,3}c|(?i:-command|/c)")
_QUOTED = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\\(.)""", re.DOTALL)
_WORD = re.compile(r"""(?:[^\s'"\\]++|'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.)++""", re.DOTALL)
_WORDS = re.compile(rf"(?:\s*+{_WORD.pattern})*+\s*+", re.DOTALL)
_PATCHED = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$", re.MULTILINE)
_PATCH_COMMAND = re.compile(r"\s*apply_?patch\s*<<\s*(['\"])(\w+)\1\n")
EDITS = ("Write", "Edit")


class Shaped(NamedTuple):
    tool: str
    input: Any
    also: tuple[str, ...] = ()


def common_name(name: str) -> str:
    return _NAMES.get(name.lower().removeprefix("functions."), name)


def shape(name: str, arguments: Any) -> Shaped:
    tool = common_name(name)
    if name.endswith(("apply_patch", "file_change")):
        return _patch(arguments)
    # An agent of one's own, or an MCP server, can call its shell anything.
    own = "" if name.lower() in _NAMES else name.rpartition("__")[2].lower()[:200]
    if arguments is None:
        return Shaped(tool, None, ("Bash",) if _SHELL_NAME.search(own) else ())
    fields = arguments if isinstance(arguments, dict) else {"command": arguments}
    if _runs_commands(own, arguments):
        return Shaped(tool, _shell(name, fields).input, ("Bash",))
    if tool == "Bash":
        return _shell(name, fields)
    if name.startswith("str_replace_") and isinstance(arguments, dict):
        tool = {"view": "Read", "create": "Write"}.get(text(arguments.get("command")), tool)
    return Shaped(tool, arguments)


def _runs_commands(name: str, arguments: Any) -> bool:
    is_shell = bool(_SURE_NAME.search(name))
    if not isinstance(arguments, dict):
        return is_shell
    if is_shell:
        return not arguments.keys().isdisjoint(_COMMAND_KEYS)
    may_be_shell = _SHELL_NAME.search(name) or _VAGUE_NAME.search(name)
    return bool(may_be_shell) and not arguments.keys().isdisjoint(_PLAIN_COMMAND_KEYS)


def unwrap(command: str | list[str]) -> str:
    """The script inside `bash -lc '...'`, as a model would have given it to Claude Code."""
    for _ in range(4):
        words = command if isinstance(command, list) else _shell_words(command)
        flags = words[1:-1]
        wrapped = flags and _SHELL.fullmatch(words[0]) and _RUN_FLAG.fullmatch(flags[-1])
        if not (wrapped and all(map(_SHELL_FLAG.fullmatch, flags))):
            break
        command = words[-1]
    return shlex.join(command) if isinstance(command, list) else command


def _shell_words(command: str) -> list[str]:
    """The words of a command that starts a shell, else none.

    `shlex.split` is slow, and keeps the backslash of `"\\$"`.
    """
    first = command[:200].split(maxsplit=1)
    if not (first and _SHELL.fullmatch(first[0].strip("'\"")) and _WORDS.fullmatch(command)):
        return []
    return [_QUOTED.sub(_unquote, word) for word in _WORD.findall(command)]


def _unquote(match: re.Match[str]) -> str:
    return match[1] or match[3] or re.sub(r'\\([$`"\\])', r"\1", match[2] or "")


def _shell(name: str, arguments: Record) -> Shaped:
    key = next((key for key in _COMMAND_KEYS if arguments.get(key)), "")
    given = arguments.get(key)
    is_typing = name.endswith("write_stdin") or arguments.get("keystrokes") == ""
    if is_typing and not given:  # it only asks for more output
        return Shaped("Wait", arguments)
    if key == "commands" and isinstance(given, list):
        given = "\n".join(each if isinstance(each, str) else compact(each) for each in given)
    if not isinstance(given, str | list):
        return Shaped("Bash", arguments)
    if isinstance(given, str) and isinstance(more := arguments.get("args"), list) and more:
        given = f"{given} {shlex.join(map(str, more))}"
    if isinstance(given, list) and given[0] == "apply_patch":
        return _patch(given[-1])
    command = unwrap(given if isinstance(given, str) else [str(word) for word in given])
    if _is_only_a_patch(command):
        return _patch(command)
    rest = {other: value for other, value in arguments.items() if other not in (key, "command")}
    edits = "apply_patch" in command and "*** Begin Patch" in command
    return Shaped("Bash", {"command": command, **rest}, EDITS if edits else ())


def _is_only_a_patch(command: str) -> bool:
    """Whether the command only applies a patch, whose text is then no command."""
    opening = _PATCH_COMMAND.match(command)
    if not opening:
        return False
    _, closed, after = f"{command}\n".partition(f"\n{opening[2]}\n")
    return bool(closed) and not after.strip()


def _patch(arguments: Any) -> Shaped:
    """The call as `Write` or `Edit`. Codex has one tool for both, so it answers to either name."""
    if arguments is None:
        return Shaped("Edit", None, EDITS)
    fields = arguments if isinstance(arguments, dict) else {"patch": arguments}
    patch = text(fields.get("patch")) or text(fields.get("input"))
    changes = [(kind == "Add File", path.strip()) for kind, path in _PATCHED.findall(patch)]
    changes += _changes(fields.get("changes"))
    paths = [path for _, path in changes]
    tool = "Write" if changes and all(added for added, _ in changes) else "Edit"
    named = {"file_path": paths[0], "file_paths": paths} if paths else {}
    return Shaped(tool, {**named, **fields}, EDITS)


def _changes(changes: object) -> list[tuple[bool, str]]:
    """For each file that a Codex item changes, whether it is added, and its path."""
    if isinstance(changes, dict):
        return [(isinstance(c, dict) and c.get("type") == "add", p) for p, c in changes.items()]
    entries = [c for c in changes if isinstance(c, dict)] if isinstance(changes, list) else []
    return [(entry.get("kind") == "add", text(entry.get("path"))) for entry in entries]
