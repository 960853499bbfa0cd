"""Which agents Codex finds in its layers, and which of them keeps a name."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from rules.hosts.codex import CODEX, facts
from rules.hosts.codex.agent_file import AgentFile, read_agent
from rules.hosts.codex.config import ConfigLayer
from rules.hosts.codex.settings import nickname_faults
from rules.hosts.markdown import lost_folder
from rules.hosts.outside import agent_shape
from rules.hosts.tree import File, unreadable
from rules.hosts.verdict import Verdict
from rules.model.definition import Definition, Document, Fault, Kind, Scope, Status
from rules.model.fleet import Clash, Loaded
from rules.model.paths import join
from rules.model.snapshot import Unreadable
from rules.model.words import code

LINKED_FILE = Fault(
    "linked-file",
    "it is a symbolic link",
    remedy="Put the file itself here, or link the folder instead.",
    outcome="offers this agent but cannot spawn it",
)
WRONG_FOLDERS = (".codex/agent", ".codex/Agents", ".codex/subagents", ".agents/agents")


class Candidate(NamedTuple):
    definition: Definition
    # It takes its name within its layer, and is then dropped unless a lower layer describes it.
    undescribed: Fault | None = None


def file_agent(file: File, scope: Scope, root: str, extra: tuple[str, ...]) -> Candidate:
    agent = _read(file, file.name.rsplit(".", 1)[0], extra)
    definition = _define(file, scope, root, agent, agent.text("name"))
    if file.is_link and definition.is_sound and scope is not Scope.COLLECTION:
        definition = replace(definition, faults=(LINKED_FILE,))
    return Candidate(definition, agent.undescribed)


def _read(file: File, stem: str | None, extra: tuple[str, ...]) -> AgentFile:
    try:
        return file.parsed(read_agent, stem, extra)
    except Unreadable as error:
        return AgentFile(Document(), (unreadable(error),))


def _define(file: File, scope: Scope, root: str, agent: AgentFile, name: str | None) -> Definition:
    verdict = Verdict(agent.document, agent.faults, name, agent.text("description"))
    return verdict.define(file, CODEX, Kind.AGENT, scope, root)


def described(candidate: Candidate, lender: Definition | None = None) -> Definition:
    definition = candidate.definition
    if candidate.undescribed is None:
        return definition
    if lender:
        return replace(definition, description=lender.description)
    faults = (*(f for f in definition.faults if f is not LINKED_FILE), candidate.undescribed)
    return replace(definition, status=Status.SKIPPED, faults=faults)


def find_agents(
    layer: ConfigLayer, home: ConfigLayer | None, extra: tuple[str, ...]
) -> list[Candidate]:
    """In the order in which they claim names: declared roles, then files."""
    tree, roles = layer.tree, layer.table("agents")
    found = [
        candidate
        for key in sorted(roles)
        if isinstance(roles[key], dict) and (candidate := _role(layer, home, key, extra))
    ]
    claimed = {candidate.definition.path for candidate in found}
    files = lost_folder(tree, layer.folder) or tree.walk(join(layer.folder, "agents"))
    for file in files:
        if file.path in claimed:
            continue
        name = file.path.rpartition("/")[2]
        if layer.may_declare(name):
            # The config's fault is the cause, and a role's file needs no name or description.
            agent, stem = _read(file, None, extra), name.removesuffix(".toml")
            found.append(Candidate(_define(file, tree.scope, layer.root, agent, stem)))
        elif re.search(r".\.toml$", name) or (
            file.broken and (name == ".codex" or "." not in name)
        ):
            found.append(file_agent(file, tree.scope, layer.root, extra))
        # Beside its TOML twin, a Markdown file is a source or a note.
        elif not tree.file(file.path.removeprefix(tree.prefix).rsplit(".", 1)[0] + ".toml"):
            reason = "only TOML files whose name ends in `.toml` are read"
            remedy = "Write it as `NAME.toml`, with the prompt in `developer_instructions`."
            found += _unread(file, layer, Fault("wrong-form", reason, remedy=remedy))
    for folder in WRONG_FOLDERS:
        fault = Fault("wrong-place", f"`{folder}` is not read", 1, 1, "Move it to `.codex/agents`.")
        for file in tree.walk(join(layer.root, folder)):
            if file.name.endswith(".toml") and file.path not in claimed:
                found += _unread(file, layer, fault, {f.real for f in files})
    return found


def _unread(
    file: File, layer: ConfigLayer, fault: Fault, read: set[str] | None = None
) -> Iterator[Candidate]:
    """A file that is written as an agent, where Codex will not look at it."""
    if not file.path.lower().endswith((".md", ".toml")) or file.real in (read or ()):
        return
    try:
        data = file.read()
    except Unreadable:
        return
    if agent_shape(data, file.name):
        agent = AgentFile(Document(data), (fault,))
        yield Candidate(_define(file, layer.tree.scope, layer.root, agent, None))


def _role(
    layer: ConfigLayer, home: ConfigLayer | None, key: str, extra: tuple[str, ...]
) -> Candidate | None:
    """An `[agents.KEY]` table. None if its file lies where the audit cannot look."""
    role, toml, table = layer.table("agents")[key], layer.toml, ("agents", key)
    faults = list(nickname_faults(toml, table, role.get("nickname_candidates")))
    description = role.get("description")
    description = description.strip() if isinstance(description, str) else None
    no_description = Fault(
        "missing-description",
        f"the role {code(key)} has no description",
        *toml.span((*table, "description")),
        "Add `description`, with when to use the agent.",
    )
    if description == "":
        faults.append(no_description)
    if isinstance(target := role.get("config_file"), str) and not faults:
        visible, file = _locate(layer, home, target)
        if file:
            agent = _read(file, None, extra)
            name = agent.text("name") or key
            found = _define(file, layer.tree.scope, layer.root, agent, name)
            found = replace(found, description=found.description or description)
            return Candidate(found, None if found.description else agent.undescribed)
        if not visible:
            return None
        reason = f"the `config_file` of the role {code(key)}, {code(target)}, is not a file"
        remedy = "Give its path from the `.codex` folder."
        faults.append(Fault("missing-file", reason, *toml.span((*table, "config_file")), remedy))
    inline = AgentFile(Document(toml.data, toml.fields(table)), tuple(faults))
    assert layer.file  # it holds the role
    definition = replace(_define(layer.file, layer.tree.scope, layer.root, inline, key), role=key)
    return Candidate(definition, None if description or faults else no_description)


def _locate(layer: ConfigLayer, home: ConfigLayer | None, target: str) -> tuple[bool, File | None]:
    """Whether the audit can see the place that a role names, and the file there."""
    if target.startswith("~/"):
        file = home.tree.file(posixpath.normpath(target[2:])) if home else None
        return False, file
    path = posixpath.normpath(posixpath.join(layer.folder, target))
    if path.startswith(("/", "../")):
        return False, None
    assert layer.file  # it holds the role
    layer.tree.note_named(path, layer.file.path)
    file = layer.tree.file(path)
    return not layer.tree.ignores(path), file


def settle(layers: list[list[Candidate]]) -> Loaded:
    """Give each name to one agent. The layers come lowest first."""
    result = Loaded()
    holders: dict[Any, list[Definition]] = defaultdict(list)
    for candidates in layers:
        rivals: dict[Any, list[Candidate]] = defaultdict(list)
        for candidate in candidates:
            name = candidate.definition.name
            if candidate.definition.is_sound:
                rivals[name].append(candidate)
            else:
                lower = holders.get(name)
                result.definitions.append(described(candidate, lower[-1] if lower else None))
        for name, (first, *rest) in rivals.items():
            winner = described(first, holders[name][-1] if holders[name] else None)
            others = (c.definition for c in rest if c.definition.path != winner.path)
            losers = [replace(other, status=Status.SHADOWED) for other in others]
            result.definitions += losers
            (holders[name] if winner.is_sound else result.definitions).append(winner)
            if losers:
                best = winner if winner.is_sound else None
                members = (winner, *losers)
                result.clashes.append(Clash(CODEX, Kind.AGENT, name, "collision", members, best))
    for name, found in holders.items():
        if not found:
            continue
        *hidden, winner = found
        members = (winner, *(replace(d, status=Status.SHADOWED) for d in reversed(hidden)))
        result.definitions += members
        if hidden:
            result.clashes.append(Clash(CODEX, Kind.AGENT, name, "shadow", members, winner))
        if name in facts()["built_in_agents"]:
            result.clashes.append(Clash(CODEX, Kind.AGENT, name, "built-in", (winner,), winner))
    return result
