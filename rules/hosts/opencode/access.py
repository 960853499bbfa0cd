"""The tools of an OpenCode agent, by its own rules, and how to take one away."""

from collections.abc import Sequence

from rules.formats import edits
from rules.formats.frontmatter import Lines
from rules.hosts.opencode import facts
from rules.hosts.opencode.fields import values_of
from rules.hosts.opencode.permissions import is_offered, permission_rules, rules_for
from rules.hosts.tool_lists import shown
from rules.model.access import ALL_TOOLS, Privilege, Tools
from rules.model.definition import Definition, Document
from rules.model.fix import Fix
from rules.model.words import code, series

CLASSES = {"edit": "write", "bash": "shell"}
UNLISTED_TOOL = "server_tool"  # stands for the tools of any MCP server


def agent_tools(agent: Definition) -> Tools:
    own = permission_rules(values_of(agent.document))
    rules = permission_rules(facts()["built_in_fields"].get(agent.name, {})) + own
    every = facts()["tools"]
    names = [name for name in every if is_offered(rules, "edit" if name == "write" else name)]
    is_open = is_offered(rules, UNLISTED_TOOL)
    denied = series([code(name) for name in every if name not in names], limit=10)
    key = "tools" if own and "permission" not in agent.document.fields else "permission"
    privileges = [Privilege("all", key, "every tool that is not denied")] if is_open else []
    for name, kind in CLASSES.items():
        if name in names:
            is_limited = any(rule.action != "allow" for rule in rules_for(rules, name)[:1])
            privileges.append(Privilege(name, key, f"the {kind} tool `{name}`"))
            if not is_limited:
                privileges.append(Privilege(f"any {name}", key, f"`{name}` without asking"))
    all_tools = f"All tools except {denied}" if denied else "All tools"
    return Tools(
        is_explicit=any(rule.action != "allow" for rule in rules),
        names=frozenset([*names, ALL_TOOLS] if is_open else names),
        shown=all_tools if is_open else shown(names),
        write=("edit",) if "edit" in names else (),
        shell=("bash",) if "bash" in names else (),
        delegation="task",
        can_delegate="task" in names,
        privileges=tuple(privileges),
    )


def without_tools(document: Document, spare: Sequence[str]) -> list[Fix]:
    written = document.get("permission", {})
    rules = {"*": written} if isinstance(written, str) else written
    # Last, so that they hold.
    value = {k: v for k, v in rules.items() if k not in spare} | dict.fromkeys(spare, "deny")
    title = f"Deny {series([*map(code, spare)])}"
    if "permission" in document.fields:
        return edits.set_value(document, "permission", value, title)
    if not document.fields:
        return []
    end = max(field.end_line for field in document.fields.values())
    new = edits.block("permission", value)
    return Lines.of(document.data).fix(title, end, end, new, "permission")
