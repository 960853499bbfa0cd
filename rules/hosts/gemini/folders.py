"""The definitions in one of Gemini CLI's folders, and those that it passes over there."""

from typing import NamedTuple

from rules.hosts.gemini import GEMINI, facts
from rules.hosts.gemini.agents import read_agent, with_prompt_checked
from rules.hosts.gemini.commands import command_name, read_command
from rules.hosts.gemini.skills import read_skill
from rules.hosts.markdown import NOT_MARKDOWN, folder_name, is_lost_folder
from rules.hosts.outside import agent_shape
from rules.hosts.tree import File, Tree
from rules.hosts.verdict import Verdict, judge_file, skipped
from rules.model.definition import SKILL_FILE, Definition, Document, Fault, Kind, Scope
from rules.model.paths import join

LINKED = Fault(
    "linked-file",
    "it is a link, and only plain files are read",
    remedy="Put the file itself here, or link the whole `agents` folder.",
)
NESTED = Fault("wrong-place", "subfolders of `agents` are not read", remedy="Move it up.")
SINGULAR = Fault("wrong-place", "`agent` is not read", remedy="Move it to `agents`.")
NOT_TOML = Fault(
    "wrong-form",
    "a command is a TOML file",
    remedy="Write it as `NAME.toml`, with its text under `prompt`.",
)


class GeminiFolder(NamedTuple):
    """What holds `agents`, `skills` and `commands`: a `.gemini`, an `.agents` or an extension."""

    tree: Tree
    root: str
    name: str  # empty for an extension
    extras: tuple[str, ...] = ()
    is_shared: bool = False  # another host's plugin has the same root

    def path(self, part: str) -> str:
        return join(self.root, self.name, part)

    def define(self, file: File, kind: Kind, verdict: Verdict) -> Definition:
        scope = self.tree.scope if self.name else Scope.PLUGIN
        return verdict.define(file, GEMINI, kind, scope, self.root)


def judge_agent(file: File, extras: tuple[str, ...], is_shared: bool, is_shipped: bool) -> Verdict:
    known = facts()["prompt_variables"] + (facts()["extension_variables"] if is_shipped else [])
    verdict = judge_file(file, read_agent, file.name, extras, is_shared)
    return with_prompt_checked(verdict, tuple(known))


def find_agents(folder: GeminiFolder) -> list[Definition]:
    found = []
    for file in folder.tree.walk(folder.path("agents")):
        if any(part.startswith("_") for part in file.parts):
            continue  # the documented way to keep a draft
        if file.broken or (file.name.endswith(".md") and len(file.parts) == 1):
            is_shared = folder.is_shared or file.real != file.path
            verdict = judge_agent(file, folder.extras, is_shared, is_shipped=not folder.name)
            if file.is_link and not file.broken and (verdict.is_sound or verdict.faults):
                verdict = verdict.dropped(LINKED)
            if file.name.endswith(".md") or is_lost_folder(file):
                found.append(folder.define(file, Kind.AGENT, verdict))
        elif not folder.is_shared:
            found += _unread(folder, file, NESTED if len(file.parts) > 1 else NOT_MARKDOWN)
    for file in folder.tree.walk(folder.path("agent")) if folder.name else ():
        found += _unread(folder, file, SINGULAR)
    return found


def _unread(folder: GeminiFolder, file: File, fault: Fault) -> list[Definition]:
    if not file.name.lower().endswith((".md", ".markdown", ".toml")):
        return []
    verdict = judge_file(file, _as_it_is)
    if not agent_shape(verdict.document.data, file.name):
        return []
    return [folder.define(file, Kind.AGENT, verdict.dropped(fault))]


def _as_it_is(data: bytes) -> Verdict:
    return skipped(Document(data))


def judge_skill(file: File, project: str = "") -> Verdict:
    return judge_file(file, read_skill, folder_name(file.path, project))


def find_skills(folder: GeminiFolder) -> list[Definition]:
    path = folder.path("skills")
    below = folder.tree.in_subfolders(path, SKILL_FILE)
    files = [file for name, file in below if not name.startswith(".") and name != "node_modules"]
    files += [f for f in folder.tree.walk(path, lambda parts: False) if f.name == SKILL_FILE]
    return [folder.define(file, Kind.SKILL, judge_skill(file)) for file in files]


def find_commands(folder: GeminiFolder) -> list[Definition]:
    found = []
    for file in folder.tree.walk(folder.path("commands")):
        if file.name.endswith(".toml") or is_lost_folder(file):
            verdict = judge_file(file, read_command, command_name(file.parts))
            found.append(folder.define(file, Kind.COMMAND, verdict))
        elif folder.name and file.name.endswith(".md"):
            verdict = judge_file(file, _as_it_is)
            # Without frontmatter it may be text that a command takes in.
            if verdict.document.data.startswith(b"---"):
                found.append(folder.define(file, Kind.COMMAND, verdict.dropped(NOT_TOML)))
    return found
