"""What a change newly lets run, in definitions and in settings and plugins.

A script that a hook, a server or load-time shell runs counts when its content changes. For settings
and plugins, so does a file in the script's folder that the script imports or starts.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rules.analysis.fields.keys import meant_key
from rules.analysis.parts.inventory import configured_parts, parts_of
from rules.formats.patterns import late
from rules.model.access import Privilege
from rules.model.definition import Definition, Status
from rules.model.gain import Gain
from rules.model.parts import MANUAL_ONLY, Owner, Part, PartFault, PartKind, Parts
from rules.model.sources import in_project
from rules.model.view import View

# In a name or a description, these say that it does something that is hard to take back.
ACTS = late(
    r"(?i)\b(?:deploy|release|publish|push|commit|merge|delete|migrate|send|rollback|ship)s?\b"
)


def definition_gains(view: View) -> list[Gain]:
    """The gains of the slice's definitions."""
    if view.before is None:
        return []
    has_other_files = not view.changed <= view.fleet.by_path.keys()
    found: list[Gain] = []
    for definition in view.sound():
        if not (definition.is_hosted and in_project(definition.path)):
            continue
        before = view.earlier(definition)
        if before and not before.is_sound:
            before = None
        if before and _is_unchanged(before, definition) and not has_other_files:
            continue
        for gain in _of_definition(view, before, definition):
            # Several links can lead to one file.
            is_linked = gain.path != definition.real and definition.real in view.fleet.by_path
            is_own = gain.path == definition.path
            found.append(gain._replace(path=definition.real) if is_own and is_linked else gain)
    return _merged(found)


def configured_gains(view: View) -> list[Gain]:
    """The gains of settings and plugins."""
    if view.before is None:
        return []
    parts_before, parts_after = view.before.fact(configured_parts), view.fact(configured_parts)
    before, after = _by_owner(parts_before.found), _by_owner(parts_after.found)
    gone = [key for key in before if key not in after and key[1].kind == "plugin"]
    present = _plugins(view) | {key for key in after if key[1].kind == "plugin"}
    # Where a host does not list its plugins, one stays for as long as its folder does.
    folders, listed = view.fleet.sources.project.folders, _plugins(view.before)
    present |= {key for key in gone if key not in listed and key[1].root in folders}
    heirs = {key: _heir(key, present) for key in gone}
    for key, heir in heirs.items():
        parts = before.pop(key)
        if heir:  # a plugin that is gone takes its guards with it
            before[heir] += parts
    faults = _new_faults(parts_before, parts_after)
    found: list[Gain] = []
    for key in sorted(before.keys() | after.keys()):
        if key[1].root and key[1].root not in folders and key not in after:
            continue  # a package that is gone has no sessions left to guard
        gains = _compared(view, before[key], after[key])
        found += (_explained(gain, faults) for gain in gains)
    return _merged(found)


def _plugins(view: View) -> set[tuple[str, Owner]]:
    return {(plugin.host, Owner.plugin(plugin.name, plugin.root)) for plugin in view.fleet.plugins}


def _by_owner(parts: Iterable[Part]) -> dict[tuple[str, Owner], list[Part]]:
    found = defaultdict(list)
    for part in parts:
        found[part.host, part.owner].append(part)
    return found


def _heir(key: tuple[str, Owner], present: set[tuple[str, Owner]]) -> tuple[str, Owner] | None:
    """The same plugin after the change, even if it has moved or been renamed."""
    if key in present:
        return key
    host, owner = key
    same = [(h, other) for h, other in sorted(present) if h == host]
    by_root = (each for each in same if each[1].root == owner.root)
    by_name = (each for each in same if each[1].name == owner.name)
    return next(by_name, None) or next(by_root, None)


def _compared(view: View, before: Sequence[Part], after: Sequence[Part]) -> Iterable[Gain]:
    if view.before is None or not (before or after):
        return ()
    from rules.analysis.parts.comparison import PartsCompared  # late: most changes have no parts

    return PartsCompared(view, view.before, before, after).gains()


def _new_faults(before: Parts, after: Parts) -> list[PartFault]:
    known = {each.fault.cause for each in before.faults}
    return [each for each in after.faults if each.is_certain and each.fault.cause not in known]


def _explained(gain: Gain, faults: Sequence[PartFault]) -> Gain:
    is_caused = gain.is_loss and any(f.is_guard and f.path == gain.path for f in faults)
    return gain._replace(is_explained=True) if is_caused else gain


def _merged(gains: Iterable[Gain]) -> list[Gain]:
    """Each gain once, however many hosts read its file."""
    found: dict[tuple[str, str], Gain] = {}
    for gain in gains:
        first = found.setdefault((gain.path, gain.id), gain)
        found[gain.path, gain.id] = first._replace(
            hosts=tuple(dict.fromkeys(first.hosts + gain.hosts)),
            is_unasked=first.is_unasked or gain.is_unasked,
            is_mild=first.is_mild and gain.is_mild,
            is_explained=first.is_explained and gain.is_explained,
        )
    return list(found.values())


def _is_unchanged(before: Definition, definition: Definition) -> bool:
    is_same = before.scope is definition.scope and before.document.data == definition.document.data
    return is_same and before.listed == definition.listed


def _of_definition(view: View, before: Definition | None, definition: Definition) -> Iterator[Gain]:
    parts_before, parts_after = parts_of(before) if before else Parts(), parts_of(definition)
    if not (before and _is_unchanged(before, definition)):
        yield from _privileges(view, before, definition, parts_after)
    faults = _new_faults(parts_before, parts_after)
    for gain in _compared(view, parts_before.found, parts_after.found):
        if gain.is_loss and before:
            is_accident = _has_lost_fields(view, before, definition)
            gain = gain._replace(path=definition.path, owner=Owner.of(definition))
            gain = gain._replace(is_explained=True) if is_accident else _explained(gain, faults)
            if MANUAL_ONLY in gain.id.split():
                gain = gain._replace(is_mild=not _acts(definition, parts_after))
        yield gain


def _acts(definition: Definition, parts: Parts) -> bool:
    """Whether the definition can change something, by its grants, its commands or its name."""
    from rules.analysis.parts.powers import only_reads, script_only_reads

    for part in parts.found:
        if part.kind is PartKind.GRANT and part.permission and not only_reads(part.permission):
            return True
        if part.launch and not (part.launch.script and script_only_reads(part.launch.script)):
            return True
    return bool(ACTS.search(f"{definition.label} {(definition.description or '')[:40]}"))


def _privileges(
    view: View, before: Definition | None, agent: Definition, parts: Parts
) -> Iterator[Gain]:
    """Its new tools, and those of its standing privileges that are not among its parts."""
    held = {part.id for part in parts.found}
    tools: list[Privilege] = []
    if before:
        held.update(privilege.id for privilege in before.access.standing)
        if had := before.access.tools:
            held.update(had.implied, (privilege.id for privilege in had.privileges))
        if agent.access.tools and not _is_accident(view, before, agent):
            tools = [p for p in agent.access.tools.privileges if p.id not in held]
    standing = [privilege for privilege in agent.access.standing if privilege.id not in held]
    document = agent.document
    tools = [privilege for privilege in tools if privilege.id == "all"] or tools
    for privilege in tools + standing:
        keys = (privilege.key, "disallowedTools", "name")
        line, _ = document.span(next((key for key in keys if key in document.fields), ""))
        yield Gain(
            id=privilege.id,
            owner=Owner.of(agent),
            path=agent.path,
            line=line,
            phrase=privilege.phrase,
            is_unasked=privilege in standing,
            hosts=(agent.host,),
        )


def _has_lost_fields(view: View, before: Definition, definition: Definition) -> bool:
    is_new = definition.status is Status.DEGRADED and before.status is not Status.DEGRADED
    return is_new and view.fleet.config.rules.get("fields-lost", "error") == "error"


def _is_accident(view: View, before: Definition, agent: Definition) -> bool:
    """Whether the change broke the limit on its tools, which another rule's error reports."""
    fields, config = agent.document.fields, view.fleet.config
    if _has_lost_fields(view, before, agent) and "tools" not in fields:
        return True
    written = (key for key, field in fields.items() if field.value and key not in config.extra_keys)
    renamed = any(
        key in before.document.fields and key not in fields for key in map(meant_key, written)
    )
    return renamed and config.rules.get("wrong-tools-key", "error") == "error"
