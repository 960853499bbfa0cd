"""Tell from its content alone whether a file was written as a definition, and for which host."""

import re
from contextlib import suppress
from typing import NamedTuple

from rules.formats.patterns import late
from rules.hosts.outside import AGENT_FOLDER
from rules.hosts.registry import runtimes
from rules.hosts.tree import File
from rules.model.definition import Kind
from rules.model.snapshot import Unreadable

HEAD_BYTES = 16_000  # a description with sample dialogues can take half of this
FRONTMATTER = late(r"\A\W{0,4}---[ \t]*\r?\n(.*?)\n---", re.DOTALL)
KEY = late(r"^([\w-]+)[ \t]*:", re.MULTILINE)
ANY_KEY = late(r"^([\w-]+)[ \t]*[:=]", re.MULTILINE)  # of YAML or TOML
# Keys of web pages, posts, issue templates, workflows, rules and output styles.
OTHER_KEYS = frozenset(
    {"title", "layout", "date", "slug", "permalink", "sidebar_position", "sidebar_label"}
    | {"about", "labels", "on", "applyTo", "globs", "alwaysApply", "keep-coding-instructions"}
)
OTHER_ENDINGS = (".prompt.md", ".instructions.md", ".chatmode.md")
AGENT_KEYS = frozenset({"tools", "model", "disallowedTools", "permissionMode"})
COMMAND_KEYS = frozenset({"argument-hint", "allowed-tools", "disable-model-invocation"})
ADDRESS = late(
    r"^[#*_> ]*(?:You are|You're|Your (?:role|job|task|mission) is|Act as) ", re.MULTILINE
)
OCCASION = late(r"\b(?:use (?:this (?:sub)?agent|proactively|when|to|for)|must be used)\b", re.I)


class Likeness(NamedTuple):
    host: str
    kind: Kind
    is_unmistakable: bool  # enough to go by when no other file is like it


def likeness(data: bytes, path: str) -> Likeness | None:
    """None for a document, and for anything else that is not plainly an agent or a command."""
    text = data[:HEAD_BYTES].decode(errors="replace")
    if path.endswith(".toml"):
        return _in_a_hosts_own_form(text, path)
    head = FRONTMATTER.match(text)
    keys = set(KEY.findall(head[1])) if head else set()
    if not head or keys.isdisjoint(("name", "description")) or path.endswith(OTHER_ENDINGS):
        return None
    own = _in_a_hosts_own_form(head[1], path)
    if own or not OTHER_KEYS.isdisjoint(keys):
        return own
    folders, body = path.split("/")[:-1], text[head.end() :]
    takes_arguments = "argument-hint" in keys or "$ARGUMENTS" in body
    is_invoked = takes_arguments or not COMMAND_KEYS.isdisjoint(keys)
    is_in_agents = bool(AGENT_FOLDER.search("/".join(folders)))
    if "commands" in folders:
        # A manual has a folder of commands too, whose pages take no arguments.
        is_invoked = is_invoked or bool(re.search(r"^# /\w", body, re.MULTILINE))
        host = _host_by_folder(folders, Kind.COMMAND)
    elif "name" in keys and (is_in_agents or "tools" in keys or not takes_arguments):
        return _as_an_agent(head[1], body, folders)
    else:
        host = runtimes()[0].id
    return Likeness(host, Kind.COMMAND, False) if is_invoked else None


def _as_an_agent(head: str, body: str, folders: list[str]) -> Likeness | None:
    keys = set(KEY.findall(head))
    has_keys, is_addressed = not AGENT_KEYS.isdisjoint(keys), bool(ADDRESS.search(body[:1500]))
    if "description" in keys:
        is_hinted = OCCASION.search(head) or AGENT_FOLDER.search("/".join(folders))
        is_agent = has_keys or is_addressed or bool(is_hinted)
    else:
        is_agent = "tools" in keys
    if not is_agent:
        return None
    return Likeness(_host_by_folder(folders, Kind.AGENT), Kind.AGENT, has_keys and is_addressed)


def is_command(file: File) -> bool:
    """Whether a file of a collection is meant as a slash command, by its form or its folder."""
    with suppress(Unreadable):
        if found := file.parsed(likeness, file.path):
            return found.kind is Kind.COMMAND
    return "commands" in file.path.split("/")[:-1]


def _in_a_hosts_own_form(settings: str, path: str) -> Likeness | None:
    for host in runtimes():
        for kind, ending, mark in host.layout.telltales:
            is_placed = kind is not Kind.COMMAND or "/commands/" in f"/{path}"
            if is_placed and path.endswith(ending) and re.search(mark, settings, re.MULTILINE):
                return Likeness(host.id, kind, kind is Kind.AGENT)
    return None


def _host_by_folder(folders: list[str], kind: Kind) -> str:
    """The host that a folder is named for, or else the one whose form the others have taken up."""
    named = (host for host in runtimes() if host.id in folders and kind in host.layout.homes)
    return next(named, runtimes()[0]).id


def may_be_described(text: str) -> bool:
    """Whether a file may be a catalogue's member, however broken. A web page has a title."""
    keys = set(ANY_KEY.findall(text[:HEAD_BYTES]))
    return "\0" in text[:8] or ("description" in keys and "title" not in keys)
