"""Keys that no host of a file reads, and the keys that they were meant to be."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial

from rules.formats import edits
from rules.hosts.registry import host_named, host_of
from rules.model.config import Config
from rules.model.definition import Definition, Kind
from rules.model.finding import Hit, Severity, subjects
from rules.model.words import code, loose, nearest, series

ALLOW, DENY = "tools", "disallowedTools"
OTHER_WORDS_FOR_NAME = ("title", "displayname")
# The key that was meant, by its letters alone.
MEANT = {
    "tools": ALLOW,
    "tool": ALLOW,
    "allowedtools": ALLOW,
    "allowtools": ALLOW,
    "disallowedtools": DENY,
    "disallowtools": DENY,
    "deniedtools": DENY,
}


@lru_cache(maxsize=1024)
def meant_key(key: str) -> str | None:
    """The tools key that `key` is a wrong spelling of."""
    meant = MEANT.get(re.sub(r"[^a-z]", "", key.lower()))
    return None if meant == key else meant


def wrong_tools_keys(sound: Sequence[Definition], config: Config) -> Iterator[Hit]:
    """The keys that fail to limit tools, for the first host that reads the file as an agent."""
    agent = next((d for d in sound if d.kind is Kind.AGENT and host_of(d).tool_keys), None)
    for key, field in agent.document.fields.items() if agent else ():
        # An empty one limits nothing, and as `tools` it would take every tool away.
        is_limit = field.value and key not in config.extra_keys
        if agent and is_limit and (hit := _wrong_tools_key(agent, key)):
            yield hit


def _wrong_tools_key(agent: Definition, key: str) -> Hit | None:
    document, host, meant = agent.document, host_of(agent), meant_key(key)
    if key in host.tool_keys or not (meant or key == DENY):
        return None
    line, ignored = document.fields[key].line, f"{host.title} ignores {code(key)} on an agent"
    if meant is None or meant not in host.tool_keys:
        message = f"{ignored}, so it gets every tool. List what it may use under `tools`."
        return None if ALLOW in document.fields else Hit(agent.path, line, line, message, key)
    severity, fixes = None, partial(edits.rename_key, document, key, meant)
    if meant not in document.fields:
        result = "it gets every tool" if meant == ALLOW else "these tools are not denied"
        message = f"{ignored}, so {result}. The key is {code(meant)}."
    elif document.get(meant) == document.get(key):
        message = f"{ignored}; {code(meant)} already says the same. Remove it."
        severity, fixes = Severity.NOTICE, partial(edits.remove_key, document, key)
    else:
        message = f"{ignored}, so only {code(meant)} counts. Merge the two lists into it."
        severity = Severity.WARNING if meant == ALLOW else None
    return Hit(agent.path, line, line, message, meant, severity=severity, fixes=fixes)


def near_misses(readings: Sequence[Definition], config: Config) -> dict[str, str]:
    """A file's keys that are slips for one that it lacks, each with the key that was meant."""
    readers = _readers(readings)
    return _slips(readers[0], _unread_keys(readers, config)) if readers else {}


def unread_keys(readings: Sequence[Definition], config: Config) -> list[str]:
    """A file's keys that none of its hosts acts on."""
    readers = _readers(readings)
    return _unread_keys(readers, config) if readers else []


def unknown_keys(readings: Sequence[Definition], config: Config) -> Iterator[Hit]:
    readers = _readers(readings)
    if not readers or not (keys := _unread_keys(readers, config)):
        return
    first = readers[0]
    document, host = first.document, host_of(first)
    causes = {fault.cause for d in readings if d.is_hosted for fault in d.faults}
    slips = _slips(first, keys)
    for key, meant in slips.items():
        if f"missing-{meant}" not in causes:  # that fault names this key
            message = f"{host.title} ignores {code(key)}. The key is {code(meant)}."
            line, fixes = document.fields[key].line, partial(edits.rename_key, document, key, meant)
            yield Hit(first.path, line, line, message, key, fixes=fixes)
    rest = [key for key in keys if key not in slips]
    if rest and host.knows_every_key(first.kind):
        article = "an" if first.kind[0] in "aeiou" else "a"
        message = f"{host.title} ignores {series([*map(code, rest)])} on {article} {first.kind}."
        if of_skills := [code(key) for key in rest if key in host.known_keys(Kind.SKILL)]:
            message += f" Only a skill can have {series(of_skills)}."
        line = document.fields[rest[0]].line
        yield Hit(first.path, line, line, message, subjects(rest), severity=Severity.NOTICE)


@cache
def _accepted_keys(host: str, kind: Kind) -> frozenset[str]:
    return frozenset((*host_named(host).known_keys(kind), *host_named(host).keys_of_others(kind)))


def _readers(readings: Sequence[Definition]) -> list[Definition]:
    return [d for d in readings if d.is_sound and d.is_hosted and _accepted_keys(d.host, d.kind)]


def _unread_keys(readers: list[Definition], config: Config) -> list[str]:
    """A key that one of the file's hosts acts on is there for that host."""
    first = readers[0]
    keys = [key for key in first.document.fields if key not in config.extra_keys]
    for reader in readers:
        accepted = _accepted_keys(reader.host, reader.kind)
        keys = [key for key in keys if key not in accepted]
    is_limited = first.kind is Kind.AGENT and host_of(first).tool_keys
    return [key for key in keys if not (is_limited and meant_key(key))]


def _slips(first: Definition, keys: list[str]) -> dict[str, str]:
    found = {}
    for key in keys:
        meant = _near_miss(key, first.host, first.kind)
        # A list under a plural, such as `agents`, is another tool's key and no slip.
        is_plural = key == f"{meant}s" and isinstance(first.document.get(key), list)
        # To make a `name` of a title would change what an agent that works is called by.
        is_a_title = loose(key) in OTHER_WORDS_FOR_NAME and host_of(first).names_are_slugs
        if is_plural or (is_a_title and first.is_sound):
            continue
        if meant and meant not in first.document.fields:
            found[key] = meant
    return found


@lru_cache(maxsize=4096)
def _near_miss(key: str, host: str, kind: Kind) -> str | None:
    if kind is Kind.AGENT and loose(key) in OTHER_WORDS_FOR_NAME:
        return "name"
    of_others = {other for each in Kind for other in host_named(host).keys_of_others(each)}
    meant = nearest(key, set(host_named(host).known_keys(kind)) - of_others, cutoff=0.88)
    # One letter makes another word of a short key: `mode` is no slip for `model`.
    is_other_word = meant and len(key) < 6 and meant.rstrip("s") != key.lower().strip().rstrip("s")
    return None if is_other_word else meant
