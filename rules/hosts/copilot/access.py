"""What a Copilot agent may do."""

from collections.abc import Iterator

from rules.hosts.copilot import facts
from rules.hosts.launches import standing_privileges
from rules.hosts.tool_lists import shown, split_tools
from rules.model.access import ALL_TOOLS, Access, Privilege, Tools
from rules.model.definition import Document
from rules.model.words import code

CLASSES = {"write": "edit", "shell": "execute"}


def main_alias(written: str) -> str:
    """The main alias of a tool, or of the set that it is part of, as in `edit/editFiles`."""
    name = written.partition("/")[0].lower()
    aliases: dict[str, list[str]] = facts()["tool_aliases"]
    return next((main for main, rest in aliases.items() if name in map(str.lower, rest)), name)


def agent_access(document: Document) -> Access:
    written = split_tools(document.get("tools"))
    has_all = "tools" not in document.fields or ALL_TOOLS in written
    granted = set(facts()["tool_aliases"] if has_all else map(main_alias, written))
    granted |= {name for name in CLASSES.values() if _giving(name, written)}
    tools = Tools(
        is_explicit=not has_all,
        names=_as_listed(document),
        shown="All tools" if has_all else shown(written),
        write=("edit",) if "edit" in granted else (),
        shell=("execute",) if "execute" in granted else (),
        delegation="agent",
        can_delegate="agent" in granted,
        privileges=tuple(_privileges(written, has_all)),
    )
    return Access(tools, standing_privileges(document, "mcp-servers", {}))


def _as_listed(document: Document) -> frozenset[str]:
    written = document.get("tools", ALL_TOOLS)
    names = written if isinstance(written, list) else str(written).split(",")
    return frozenset(name.strip() for name in names if isinstance(name, str)) - {""}


def _giving(name: str, written: list[str]) -> list[str]:
    """The entries that give a tool. The CLI gives the same for `editFiles` as for `edit`."""
    names = {name, *map(str.lower, facts()["tool_members"][name])}
    return [tool for tool in written if main_alias(tool) in names]


def _privileges(written: list[str], has_all: bool) -> Iterator[Privilege]:
    if has_all:
        yield Privilege("all", "tools", "every tool")
    for kind, name in CLASSES.items():
        held = _giving(name, written)
        if held or has_all:
            yield Privilege(kind, "tools", f"the {kind} tool {code((held or [name])[0])}")
