"""The hooks, servers and pre-approved tools in the frontmatter of one definition."""

from collections.abc import Iterator

from rules.formats.placed import Placed
from rules.hosts.claude import CLAUDE, servers
from rules.hosts.claude.hook_parts import PLUGIN_ROOT, SKILL_DIR, in_plugin, in_project, read_hooks
from rules.hosts.claude.rule_parts import grants, limits
from rules.hosts.claude.skills import is_manual
from rules.hosts.part_source import PartSource, manual_only, placed_field
from rules.hosts.switches import Switch, switch_parts
from rules.hosts.tool_lists import split_tools
from rules.model.definition import Definition, Document, Kind, Scope
from rules.model.parts import Launch, Owner, Parts

MANUAL = "disable-model-invocation"
# `bypassPermissions` is among an agent's standing privileges.
MODES = (
    Switch("permissionMode", "acceptEdits", "approves every edit", level=1),
    Switch("permissionMode", "auto", "leaves approvals to a model", level=2),
)


def own_parts(definition: Definition) -> Parts:
    document, is_agent = definition.document, definition.kind is Kind.AGENT
    if is_agent and definition.scope is Scope.PLUGIN:
        return Parts()
    owner, setting = Owner.of(definition), _setting(definition)
    source = PartSource(CLAUDE, owner, definition.path, document.data, setting)
    parts, _ = read_hooks(source, placed_field(document, "hooks"), "runs no hook of this file")
    if not is_agent:
        parts.found += grants(source, _tools(document, "allowed-tools"), "the pre-approved tool")
        parts.found += limits(source, _tools(document, "disallowed-tools"), "deny")
        if is_manual(document):
            parts.found.append(manual_only(definition, MANUAL))
        return parts
    # What is wrong with the shape of an agent's hooks is among the faults of its fields.
    parts.faults = [f for f in parts.faults if f.fault.cause.startswith(("matcher:", "if:"))]
    for table in placed_field(document, servers.KEY).entries():
        parts.found += servers.read_servers(source, table, lambda _: True).found
    mode = placed_field(document, "permissionMode")
    parts.found += switch_parts(source, Placed({"permissionMode": mode.value}, mode.line), MODES)
    return parts


def inline_setting(definition: Definition) -> Launch:
    """Where its load-time shell starts, and what the variables in it stand for."""
    setting = _setting(definition)
    if definition.folder is None or definition.scope not in (Scope.PROJECT, Scope.PLUGIN):
        return setting
    return setting._replace(folders={**setting.folders, SKILL_DIR: definition.folder}, unset=())


def _setting(definition: Definition) -> Launch:
    if definition.scope is Scope.PLUGIN:
        return in_plugin(definition.root)
    if definition.scope is not Scope.PROJECT:
        return Launch()  # where it will be installed is not known
    setting = in_project(definition.root)
    if definition.folder is None:
        return setting
    # For a project's skill, the variable of plugins stands for the skill's own folder.
    folders = {**setting.folders, PLUGIN_ROOT: definition.folder}
    return setting._replace(folders=folders, unset=(SKILL_DIR,))


def _tools(document: Document, key: str) -> Iterator[Placed]:
    written = placed_field(document, key)
    for item in written.entries() if isinstance(written.value, list) else [written]:
        yield from (Placed(rule, item.line) for rule in split_tools(item.value))
