"""The definitions in one of OpenCode's folders, or in one of its config files."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from rules.hosts.markdown import NOT_MARKDOWN, folder_name, is_lost_folder, skills_among
from rules.hosts.opencode import OPENCODE
from rules.hosts.opencode.config import OpenCodeConfig, read_config
from rules.hosts.opencode.files import STOPS, read_agent, read_command, read_skill, stopping
from rules.hosts.outside import agent_shape
from rules.hosts.tree import File, Tree
from rules.hosts.verdict import Verdict, judge_file, skipped
from rules.model.definition import Definition, Document, Fault, Field, Kind
from rules.model.fleet import ManifestFault
from rules.model.paths import join
from rules.model.snapshot import Unreadable
from rules.model.words import code


class OpenCodeFolder(NamedTuple):
    tree: Tree
    root: str
    name: str  # such as ".opencode"

    def files(self, *parts: str) -> list[File]:
        return [f for part in parts for f in self.tree.walk(join(self.root, self.name, part))]

    def define(self, file: File, kind: Kind, verdict: Verdict) -> Definition:
        return verdict.define(file, OPENCODE, kind, self.tree.scope, self.root)


class FoundConfig(NamedTuple):
    folder: OpenCodeFolder
    file: File
    read: OpenCodeConfig

    def definitions(self, kind: Kind) -> list[Definition]:
        found = []
        for declared in (each for each in self.read.declared if each.kind is kind):
            verdict = declared.verdict
            if declared.section == "mode":
                verdict = as_primary(verdict)
            definition = self.folder.define(self.file, kind, verdict)
            role = f"{declared.section}.{verdict.name}"
            found.append(replace(definition, role=role, listed=kind is Kind.AGENT))
        return found

    def faults(self) -> Iterator[ManifestFault]:
        """Only a prompt's file is sure to be missed. A key's may be kept out of the repository."""
        prompts = {declared.verdict.document.body_line for declared in self.read.declared}
        fatal = list(self.read.faults)
        for written, line in self.read.includes:
            if self._is_missing(written):
                reason = f"{code('{file:' + written + '}')} names a file that is not there"
                fault = Fault("missing-file", reason, line, line, "Add it, or correct the path.")
                if line in prompts:
                    fatal.append(fault)
                else:
                    mild = replace(fault, outcome=f"{STOPS} in a fresh checkout")
                    yield ManifestFault(OPENCODE, self.file.path, mild, is_mild=True)
        if fatal:
            yield ManifestFault(OPENCODE, self.file.path, stopping(fatal))

    def _is_missing(self, written: str) -> bool:
        path = posixpath.normpath(join(self.folder.root, self.folder.name, written))
        is_inside = not written.startswith(("~", "/")) and not path.startswith("..")
        # Of a home folder, only the hosts' own files are read.
        is_seen = is_inside and "{" not in written and not self.folder.tree.prefix
        return is_seen and not self.folder.tree.has(path)


def find_configs(folder: OpenCodeFolder, *names: str) -> list[FoundConfig]:
    found = []
    for name in names:
        file = folder.tree.file(join(folder.root, folder.name, name))
        try:
            found += [FoundConfig(folder, file, file.parsed(read_config))] if file else []
        except Unreadable:
            continue
    return found


def path_name(file: File) -> str:
    return "/".join(file.parts).removesuffix(".md")


def find_agents(folder: OpenCodeFolder) -> list[Definition]:
    found = []
    for file in folder.files("agents", "agent"):
        if file.name.endswith(".md") or is_lost_folder(file):
            verdict = judge_file(file, read_agent, path_name(file), file.real != file.path)
            found.append(folder.define(file, Kind.AGENT, verdict))
        elif file.name.lower().endswith((".md", ".markdown", ".toml")):
            verdict = judge_file(file, _as_it_is)
            if agent_shape(verdict.document.data, file.name):
                found.append(folder.define(file, Kind.AGENT, verdict.dropped(NOT_MARKDOWN)))
    return found


def _as_it_is(data: bytes) -> Verdict:
    return skipped(Document(data))


def find_modes(folder: OpenCodeFolder) -> list[Definition]:
    """The older form of a primary agent."""
    files = (f for f in folder.files("modes", "mode") if f.name.endswith(".md") and not f.parts[1:])
    return [
        folder.define(file, Kind.AGENT, judge_file(file, _read_mode, path_name(file)))
        for file in files
    ]


def _read_mode(data: bytes, name: str) -> Verdict:
    """Here a bad value costs only its own file."""
    verdict = read_agent(data, name, is_shared=False)
    faults = (replace(fault, outcome="") for fault in verdict.faults)
    return as_primary(verdict._replace(faults=tuple(faults)))


def as_primary(verdict: Verdict) -> Verdict:
    document = verdict.document
    fields = {**document.fields, "mode": Field("primary", *document.span("mode"))}
    return verdict._replace(document=replace(document, fields=fields))


def find_commands(folder: OpenCodeFolder) -> list[Definition]:
    return [
        folder.define(file, Kind.COMMAND, judge_file(file, read_command, path_name(file)))
        for file in folder.files("commands", "command")
        if file.name.endswith(".md") or is_lost_folder(file)
    ]


def judge_skill(file: File, project: str = "") -> Verdict:
    return judge_file(file, read_skill, folder_name(file.path, project))


def find_skills(folder: OpenCodeFolder, *parts: str, with_hidden: bool = False) -> list[Definition]:
    """The skills at any depth, also inside other skills."""
    return [
        folder.define(file, Kind.SKILL, judge_skill(file))
        for file in skills_among(folder.files(*parts))
        if with_hidden or not any(part.startswith(".") for part in file.parts)
    ]
