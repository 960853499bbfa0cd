"""Tell from its content alone whether a file was written as a definition, and for which host."""

import re
from contextlib import suppress
from typing import NamedTuple

from rules.formats.patterns import late
from rules.hosts.kin import model_family
from rules.hosts.outside import AGENT_FOLDER
from rules.hosts.porting import any_hosts_grants
from rules.hosts.registry import runtimes
from rules.hosts.tree import File
from rules.model.definition import Kind
from rules.model.snapshot import Unreadable

HEAD_BYTES = 16_000  # a description with sample dialogues can take half of this
FRONTMATTER = late(r"\A\W{0,4}---[ \t]*\r?\n(.*?)\n---", re.DOTALL)
KEY = late(r"^([\w-]+)[ \t]*:", re.MULTILINE)
KEY_AND_VALUE = late(r"^([\w-]+)[ \t]*:(.*(?:\n[ \t-].*)*)", re.MULTILINE)
ANY_KEY = late(r"^([\w-]+)[ \t]*[:=]", re.MULTILINE)  # of YAML or TOML
# Keys of web pages, posts, issue templates, workflows, rules and output styles.
OTHER_KEYS = frozenset(
    {"title", "layout", "date", "slug", "permalink", "sidebar_position", "sidebar_label"}
    | {"about", "labels", "on", "applyTo", "globs", "alwaysApply", "keep-coding-instructions"}
)
OTHER_ENDINGS = (".prompt.md", ".instructions.md", ".chatmode.md")
# Keys and folders of pages and notes that have a `name`. Some agents have them too.
PAGE_KEYS = frozenset({"image", "avatar", "url", "weight", "order", "draft", "type"})
PAGE_FOLDER = late(r"content|pages|posts|reference|wiki|www|_\w+")
COMMAND_KEYS = frozenset({"argument-hint", "allowed-tools", "disable-model-invocation"})
ADDRESS = late(
    r"^[#*_> ]*(?:You are|You're|Your (?:role|job|task|mission) is|Act as) ", re.MULTILINE
)
DELEGATION = late(r"\b(?:use (?:this (?:sub)?agent|proactively)|must be used)\b", re.I)
OCCASION = late(r"\buse (?:when|to|for)\b", re.I)
ROLE = late(r"^description:.*\b(?:expert|specialist|speciali[sz]ing)\b", re.I | re.MULTILINE)
SLUG_NAME = late(r"^name: *[a-z0-9]+(?:-[a-z0-9]+)+\s*$", re.MULTILINE)
CODE = late(r"```.*?```|`[^`\n]*`", re.DOTALL)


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
    folders = path.split("/")[:-1]
    if path.endswith(OTHER_ENDINGS):
        return None
    if not head or keys.isdisjoint(("name", "description")):
        return _as_a_bare_command(text, folders) if OTHER_KEYS.isdisjoint(keys) else None
    own = _in_a_hosts_own_form(head[1], path)
    if own or not OTHER_KEYS.isdisjoint(keys):
        return own
    body = text[head.end() :]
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


def _as_a_bare_command(text: str, folders: list[str]) -> Likeness | None:
    """A command needs no description. A page about commands has `$ARGUMENTS` only as code."""
    if "commands" not in folders or "$ARGUMENTS" not in CODE.sub("", text):
        return None
    return Likeness(_host_by_folder(folders, Kind.COMMAND), Kind.COMMAND, False)


def _as_an_agent(head: str, body: str, folders: list[str]) -> Likeness | None:
    keys = set(KEY.findall(head))
    has_settings, is_addressed = _has_an_agents_settings(head), bool(ADDRESS.search(body[:1500]))
    is_agent = has_settings
    if not is_agent and "description" in keys:
        is_hinted = not _is_like_a_page(keys, body, folders) and _is_hinted(head, keys, folders)
        is_agent = is_addressed or is_hinted or bool(DELEGATION.search(head))
    if not is_agent:
        return None
    host = _host_by_folder(folders, Kind.AGENT)
    return Likeness(host, Kind.AGENT, has_settings and is_addressed)


def _has_an_agents_settings(head: str) -> bool:
    """The values count, as a portfolio's pages have `tools` too, and a shop's have a `model`."""
    values = dict(KEY_AND_VALUE.findall(head))
    model = values.get("model", "").strip()
    if "disallowedTools" in values or "permissionMode" in values:
        return True
    if model == "inherit" or (model and model_family(model)):
        return True
    return any(map(any_hosts_grants, re.findall(r"[\w*]+", values.get("tools", ""))))


def _is_hinted(head: str, keys: set[str], folders: list[str]) -> bool:
    """Signs that are enough only where nothing suggests a page."""
    if OCCASION.search(head) or AGENT_FOLDER.search("/".join(folders)):
        return True
    return bool(ROLE.search(head)) and ("color" in keys or bool(SLUG_NAME.search(head)))


def _is_like_a_page(keys: set[str], body: str, folders: list[str]) -> bool:
    is_in_a_site = any(map(PAGE_FOLDER.fullmatch, folders))
    return is_in_a_site or not body.strip() or not PAGE_KEYS.isdisjoint(keys)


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
    above_code = text[:HEAD_BYTES].replace("\r", "\n").partition("\n```")[0]
    keys = set(ANY_KEY.findall(above_code))
    if "title" in keys:
        return False
    return "description" in keys or "\0" in text[:8] or bool(ADDRESS.search(text[:600]))
