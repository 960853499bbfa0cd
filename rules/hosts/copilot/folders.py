"""The definitions in one of Copilot's folders, in the order in which they claim a key."""

import re
from dataclasses import replace
from typing import NamedTuple

from rules.hosts.copilot import COPILOT
from rules.hosts.copilot.files import read_agent, read_skill
from rules.hosts.markdown import (
    SKILL_FILE,
    Reading,
    folder_name,
    is_lost_folder,
    read_file,
    skills_among,
)
from rules.hosts.outside import agent_shape
from rules.hosts.site import upwards
from rules.hosts.tree import File, Tree, join
from rules.model.definition import Definition, Document, Fault, Kind, Status
from rules.model.fleet import ManifestFault
from rules.model.words import code

COMMANDS = ".claude/commands"
WRONG_FORM = Fault(
    "wrong-form",
    "only Markdown files whose name ends in `.md` are read",
    remedy="Write it as `NAME.agent.md`.",
)
WRONG_PLACE = Fault(
    "wrong-place", "`.github/agent` is not read", 1, 1, "Move it to `.github/agents`."
)
HIDES_OTHERS = Fault(
    "skill-at-root",
    "the search for skills stops at a `SKILL.md` that lies directly in the skills folder",
    remedy="Move it into a folder of its own.",
)


class Found(NamedTuple):
    key: str  # an agent's id or a skill's name
    real: str
    definition: Definition
    hides: ManifestFault | None = None


class Folder(NamedTuple):
    tree: Tree
    root: str
    name: str  # such as ".github/agents"
    extra: tuple[str, ...]

    def files(self, deep: bool = True) -> list[File]:
        path = join(self.root, self.name)
        files = self.tree.walk(path, lambda parts: deep and not parts[-1].startswith("."))
        return sorted((f for f in files if not f.name.startswith(".")), key=lambda f: f.path)

    def found(self, key: str | None, file: File, kind: Kind, reading: Reading) -> Found:
        definition = reading.define(file.path, COPILOT, kind, self.tree.scope, self.root)
        return Found(key or "", file.real, definition)


def agent_id(file: File) -> str:
    return re.sub(r"(?:\.agent)?\.md$", "", "--".join(file.parts))


def judge_agent(file: File, extra: tuple[str, ...]) -> Reading:
    return read_file(file, read_agent, agent_id(file), file.name, extra)


def judge_skill(file: File, project: str, extra: tuple[str, ...]) -> Reading:
    return read_file(file, read_skill, folder_name(file.path, project), False, extra)


def find_agents(folder: Folder) -> list[Found]:
    found = []
    first: dict[str, Found] = {}
    for file in sorted(folder.files(), key=lambda f: not f.name.endswith(".agent.md")):
        if not (file.name.endswith(".md") or is_lost_folder(file)):
            # What is wrong with a file in `.claude` is for Claude Code's loader to say.
            if folder.name != ".claude/agents" and re.search(
                r"\.(MD|Md|markdown|toml)$", file.name
            ):
                found += _unread(folder, file, WRONG_FORM)
            continue
        reading = judge_agent(file, folder.extra)
        # Within a folder the id is given out before any file is parsed.
        holder = first.get(agent_id(file))
        if holder and not holder.definition.is_sound and not reading.faults:
            reason = f"{code(holder.definition.path)} takes its id, although that does not load"
            reading = Reading(reading.document, (Fault("id-taken", reason, 1, 1, "Keep one."),))
        found.append(folder.found(agent_id(file), file, Kind.AGENT, reading))
        first.setdefault(agent_id(file), found[-1])
    return sorted(found, key=lambda item: item.key)


def find_misplaced(folder: Folder) -> list[Found]:
    files = (file for file in folder.files() if file.name.endswith(".md"))
    return [found for file in files for found in _unread(folder, file, WRONG_PLACE)]


def _unread(folder: Folder, file: File, fault: Fault) -> list[Found]:
    document = read_file(file, lambda data: Reading(Document(data))).document
    if not agent_shape(document.data, file.name):
        return []
    return [folder.found(None, file, Kind.AGENT, Reading(document, (fault,)))]


def find_skills(folder: Folder) -> list[Found]:
    files = skills_among(folder.files())
    homes = {"/".join(f.parts[:-1]) for f in files if f.name == SKILL_FILE}
    found = []
    for file in files:
        # The search does not go on below a skill.
        above = upwards("/".join(file.parts[:-1]))[file.name == SKILL_FILE :]
        if homes.isdisjoint(filter(None, above)):
            reading = judge_skill(file, "", folder.extra)
            found.append(folder.found(reading.name, file, Kind.SKILL, reading))
    top = folder.tree.prefix + join(folder.root, folder.name, SKILL_FILE)
    lost = tuple(f.definition.path for f in found if f.definition.path != top)
    if "" not in homes or not lost:
        return found
    return [
        f._replace(hides=ManifestFault(COPILOT, top, HIDES_OTHERS, lost))
        if f.definition.path == top
        else f._replace(definition=replace(f.definition, status=Status.SKIPPED))
        for f in found
    ]


def find_commands(folder: Folder) -> list[Found]:
    """Claude Code's commands load as skills."""
    found = []
    for file in folder.files(deep=False):
        if file.name.endswith(".md"):
            reading = read_file(file, read_skill, file.name.removesuffix(".md"), True, folder.extra)
            found.append(folder.found(reading.name, file, Kind.SKILL, reading))
    return found
