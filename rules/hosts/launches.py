"""The hooks and MCP servers that a definition declares. Hosts write them much alike."""

from collections.abc import Iterator, Mapping
from typing import Any

from rules.model.access import Privilege
from rules.model.definition import Document
from rules.model.words import code

HOOKS_SHAPE = "Write each event as a list of `{matcher, hooks: [{type, command}]}` entries."

# The fields in which any host's definitions have hooks or servers.
LAUNCHING_KEYS = frozenset({"hooks", "mcpServers", "mcp-servers", "mcp_servers"})
# What a hook or a server runs or calls. Its time-outs and messages give no power.
LAUNCH_KEYS = ("command", "bash", "powershell", "args", "url", "server", "tool")


def standing_privileges(
    document: Document, servers_key: str, unchecked: Mapping[str, str]
) -> tuple[Privilege, ...]:
    """Its hooks, its servers, and those `unchecked` values that switch permission checks off."""
    found = [
        Privilege(value, field, f"the setting {code(f'{field}: {value}')}")
        for field, value in unchecked.items()
        if document.get(field) == value
    ]
    for event, groups in _entries(document.get("hooks")):
        for hook in _hooks(groups):
            runs = _launch(hook)
            phrase = f"a {code(event)} hook" + (f" that runs {quoted(runs)}" if runs else "")
            found.append(Privilege(f"hook {event} {runs}", "hooks", phrase))
    for name, server in _entries(document.get(servers_key)):
        if not (isinstance(server, dict) and server.get("enabled") is False):
            runs = _launch(server)
            phrase = f"the MCP server {code(name)}" + (f" ({quoted(runs)})" if runs else "")
            found.append(Privilege(f"server {name} {runs}", servers_key, phrase))
    return tuple(found)


def reshaped_hooks(value: Any) -> list[Any]:
    """Entries in which a lone hook is wrapped in its list, and a command has its `type`."""

    def typed(hook: Any) -> Any:
        return {"type": "command", **hook} if isinstance(hook, dict) and "command" in hook else hook

    def entry(item: Any) -> Any:
        if not isinstance(item, dict):
            return item
        if "hooks" not in item:
            hook = {key: each for key, each in item.items() if key != "matcher"}
            item = {key: each for key, each in item.items() if key == "matcher"} | {"hooks": hook}
        hooks = item["hooks"] if isinstance(item["hooks"], list) else [item["hooks"]]
        return {**item, "hooks": [typed(hook) for hook in hooks]}

    return [entry(item) for item in (value if isinstance(value, list) else [value])]


def quoted(command: str) -> str:
    """A command for a message. It is masked first, as a secret that is cut is not recognised."""
    return code(masked(command[:4000]), 200)


def masked(text: str) -> str:
    from rules.formats.secrets import mask  # late: few projects have anything to mask

    return mask(text)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _entries(value: Any) -> Iterator[tuple[str, Any]]:
    """The names and entries of a mapping, or of a list of names and mappings."""
    for item in _listed(value):
        if isinstance(item, dict):
            yield from ((str(name), entry) for name, entry in item.items())
        elif isinstance(item, str) and item:
            yield item, None


def _hooks(groups: Any) -> Iterator[Any]:
    for group in _listed(groups):
        if isinstance(group, dict):
            yield from _listed(group.get("hooks", group))


def _launch(entry: Any) -> str:
    values = (entry.get(key) for key in LAUNCH_KEYS) if isinstance(entry, dict) else ()
    words = (word for value in values for word in _listed(value) if isinstance(word, str))
    return " ".join(" ".join(words).split())
