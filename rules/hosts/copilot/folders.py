"""The definitions in one of Copilot's folders, in the order in which they claim a key."""

import re
from dataclasses import replace
from typing import NamedTuple

from rules.hosts.copilot import COPILOT
from rules.hosts.copilot.files import read_agent, read_skill
from rules.hosts.markdown import folder_name, is_lost_folder, skills_among
from rules.hosts.outside import agent_shape
from rules.hosts.tree import File, Tree
from rules.hosts.verdict import Verdict, judge_file
from rules.model.definition import SKILL_FILE, Definition, Document, Fault, Kind, Status
from rules.model.fleet import ManifestFault
from rules.model.paths import join, upwards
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
    lost_to: ManifestFault | None = None


class CopilotFolder(NamedTuple):
    tree: Tree
    root: str
    name: str  # such as ".github/agents"
    extra: tuple[str, ...]

    def files(self, deep: bool = True) -> list[File]:
        path = join(self.root, self.name)
        files = self.tree.walk(path, lambda parts: deep and not parts[-1].startswith("."))
        return sorted((f for f in files if not f.name.startswith(".")), key=lambda f: f.path)

    def found(self, key: str | None, file: File, kind: Kind, verdict: Verdict) -> Found:
        definition = verdict.define(file, COPILOT, kind, self.tree.scope, self.root)
        definition = replace(definition, claim=key or "", is_borrowed=self.name == COMMANDS)
        return Found(key or "", file.real, definition)


def agent_id(file: File) -> str:
    return re.sub(r"(?:\.agent)?\.md$", "", "--".join(file.parts))


def judge_agent(file: File, extra: tuple[str, ...]) -> Verdict:
    return judge_file(file, read_agent, agent_id(file), file.name, extra)


def judge_skill(file: File, project: str, extra: tuple[str, ...]) -> Verdict:
    return judge_file(file, read_skill, folder_name(file.path, project), False, extra)


def find_agents(folder: CopilotFolder) -> list[Found]:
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
        verdict = judge_agent(file, folder.extra)
        # Within a folder the id is given out before any file is parsed.
        holder = first.get(agent_id(file))
        if holder and not holder.definition.is_sound and not verdict.faults:
            reason = f"{code(holder.definition.path)} takes its id, although that does not load"
            verdict = Verdict(verdict.document, (Fault("id-taken", reason, 1, 1, "Keep one."),))
        found.append(folder.found(agent_id(file), file, Kind.AGENT, verdict))
        first.setdefault(agent_id(file), found[-1])
    return sorted(found, key=lambda item: item.key)


def find_misplaced(folder: CopilotFolder) -> list[Found]:
    files = (file for file in folder.files() if file.name.endswith(".md"))
    return [found for file in files for found in _unread(folder, file, WRONG_PLACE)]


def _as_written(data: bytes) -> Verdict:
    return Verdict(Document(data))


def _unread(folder: CopilotFolder, file: File, fault: Fault) -> list[Found]:
    document = judge_file(file, _as_written).document
    if not agent_shape(document.data, file.name):
        return []
    return [folder.found(None, file, Kind.AGENT, Verdict(document, (fault,)))]


def find_skills(folder: CopilotFolder) -> list[Found]:
    home = join(folder.root, folder.name)

    def has_skill(inner: str) -> bool:
        return folder.tree.file(join(home, inner, SKILL_FILE)) is not None

    found = []
    for file in skills_among(folder.files()):
        # The search does not go on below a skill.
        own = file.parts[:-1] if file.name == SKILL_FILE else file.parts
        if not any(map(has_skill, upwards("/".join(own))[1:-1])):
            verdict = judge_skill(file, "", folder.extra)
            found.append(folder.found(verdict.name, file, Kind.SKILL, verdict))
    top = folder.tree.prefix + join(home, SKILL_FILE)
    lost = tuple(item.definition.path for item in found if item.definition.path != top)
    if not lost or not has_skill(""):
        return found
    fault = ManifestFault(COPILOT, top, HIDES_OTHERS, lost)
    return [
        item._replace(definition=replace(item.definition, status=Status.SKIPPED), lost_to=fault)
        if item.definition.path != top
        else item
        for item in found
    ]


def find_commands(folder: CopilotFolder) -> list[Found]:
    """Claude Code's commands load as skills."""
    found = []
    for file in folder.files(deep=False):
        if file.name.endswith(".md"):
            verdict = judge_file(
                file, read_skill, file.name.removesuffix(".md"), True, folder.extra
            )
            found.append(folder.found(verdict.name, file, Kind.SKILL, verdict))
    return found
