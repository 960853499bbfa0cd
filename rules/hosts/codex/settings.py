"""The typed keys that an agent file shares with `config.toml`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time
from typing import Any

from rules.formats.toml import Path, Toml
from rules.formats.toml_edits import as_fix, removal, replacement
from rules.hosts.codex import facts
from rules.hosts.shapes import SCALARS, Mismatch, mismatches
from rules.model.definition import Fault
from rules.model.fix import Fix
from rules.model.words import code, nearest

# Lists that people carry over from other hosts' agents.
PORTED = {
    "tools": "A Codex agent has no list of allowed tools: remove the key, and state the limit "
    "in the instructions.",
    "skills": "Remove the key, or write one `[[skills.config]]` table for each skill.",
    "mcp_servers": "Write one `[mcp_servers.NAME]` table for each server.",
}


def value_faults(toml: Toml, keys: Iterable[str], extra: tuple[str, ...]) -> Iterator[Fault]:
    """The first wrong value under each of these top-level keys."""
    for key in keys:
        value = toml.values[key]
        # Codex takes a date for text, and a key that the config allows has no known shape.
        if key in extra or isinstance(value, date | time):
            continue
        found = mismatches(value, facts()["keys"][key], (key,))
        mismatch = next((m for m in found if not _is_allowed(m.path, extra)), None)
        if mismatch:
            yield _fault(toml, mismatch)


def _is_allowed(path: Path, extra: tuple[str, ...]) -> bool:
    return path[-1] in extra or ".".join(path) in extra


def _fault(toml: Toml, mismatch: Mismatch) -> Fault:
    path, reason, remedy = mismatch.path, mismatch.reason, mismatch.remedy
    if len(path) == 1 and isinstance(mismatch.value, list | str):
        remedy = PORTED.get(path[0], remedy)
    if path[0] == "agents" and len(path) == 2 and isinstance(mismatch.shape, dict):
        reason = f"{code(path[1])} is no setting of `[agents]`, so it is taken for a broken role"
        remedy = "Remove it, or list it under `extra-keys` if a newer Codex has it."
    lines = toml.span(tuple(part for part in path if not part.isdigit()))
    return Fault(f"{path[0]}-type", reason, *lines, remedy, lambda: _fixes(toml, mismatch))


def _fixes(toml: Toml, mismatch: Mismatch) -> Iterator[Fix]:
    path = mismatch.path
    for value in _readings(mismatch.value, mismatch.shape):
        if not any(mismatches(value, mismatch.shape, path)):
            title = f"Correct the value of {code('.'.join(path))}"
            yield from as_fix(toml, title, replacement(toml, path, value), path[:1])


def _readings(value: Any, shape: Any) -> Iterator[Any]:
    """What a wrong value may have been meant as."""
    if isinstance(value, str):
        if isinstance(shape, str) and shape not in SCALARS:
            yield nearest(value, shape.split("|"), cutoff=0.85)
        if value.lower() in ("true", "false"):
            yield value.lower() == "true"
        if re.fullmatch(r"[0-9]{1,18}", value):
            yield int(value)
        if re.fullmatch(r"[^\s,]+", value):
            yield [value]
    elif type(value) is int and abs(value) < 2**63:
        yield str(value)


def server_faults(toml: Toml, inherited: Mapping[str, Any] | None = None) -> Iterator[Fault]:
    """MCP servers with no transport, or with keys of both. `inherited` are other layers' ones."""
    servers = toml.values.get("mcp_servers")
    for name, server in servers.items() if isinstance(servers, dict) else ():
        if not isinstance(server, dict):
            continue
        path, label = ("mcp_servers", name), f"the MCP server {code(name)}"
        transport = next((key for key in ("command", "url") if key in server), None)
        if transport is None and name not in (inherited or ()):
            reason = f"{label} has neither `command` nor `url`"
            remedy = "Add one, even to a server that is switched off."
            yield Fault("no-transport", reason, *toml.span(path), remedy)
            return
        refused = facts()["refused_beside"].get(transport, ())
        if key := next((key for key in refused if key in server), None):
            reason = f"{label} may not have `{key}` beside `{transport}`"
            yield Fault("mixed-transport", reason, *toml.span((*path, key)), f"Remove `{key}`.")
            return


def nickname_faults(toml: Toml, table: Path, names: Any) -> Iterator[Fault]:
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return
    names = [name.strip() for name in names]
    odd = [name for name in names if not re.fullmatch(r"[A-Za-z0-9 _-]+", name)]
    unique = list(dict.fromkeys(names))
    if odd:
        reason = f"the nickname {code(odd[0])} is not ASCII letters, digits, spaces, `-` and `_`"
    elif not names or unique != names:
        reason = f"`nickname_candidates` {'repeats a name' if names else 'is empty'}"
    else:
        return
    path = (*table, "nickname_candidates")

    def fixes() -> list[Fix]:
        splices = replacement(toml, path, unique) if names else removal(toml, path)
        return [] if odd else as_fix(toml, "Tidy the nicknames", splices, path[:1])

    yield Fault("nicknames", reason, *toml.span(path), "Correct the list, or remove it.", fixes)
