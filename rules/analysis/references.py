"""Where agents, skills and commands call an agent or a skill by name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from rules.hosts.claude import CLAUDE
from rules.hosts.spec import SPEC
from rules.model.definition import Definition, Kind, Scope
from rules.model.fix import Fix, decode, encode, fix_between, split_lines
from rules.model.fleet import Fleet
from rules.model.rule import Context
from rules.model.snapshot import Unreadable
from rules.model.sources import in_project
from rules.model.words import code


class Reference(NamedTuple):
    path: str
    line: int
    name: str  # as written


def bare(name: str) -> str:
    """Without the plugin or folders before it."""
    return name.rpartition(":")[2]


def names_of(definition: Definition) -> set[str]:
    """All that it could be called by, even if it is skipped: that is another rule's finding."""
    own = definition.document.get("name")
    names = {bare(definition.label), own if isinstance(own, str) else ""}
    if not definition.is_sound:
        written = re.search(rb"^name\s*[:=]\s*[\"']?([^\"'\r\n]+)", definition.document.data, re.M)
        names.add(decode(written[1]).strip() if written else "")
    return names - {""}


def known_names(fleet: Fleet) -> Mapping[Kind, set[str]]:
    names: dict[Kind, set[str]] = {kind: set() for kind in Kind}
    for definition in fleet.definitions:
        names[definition.kind] |= names_of(definition)
    names[Kind.SKILL] |= {path.rpartition("/")[2][:-3] for path in fleet.derive(command_files)}
    return names


def agent_hosts(fleet: Fleet) -> Mapping[str, set[str]]:
    """By name, the hosts that have such an agent. One host cannot call another's."""
    hosts = defaultdict(set)
    for definition in fleet.definitions:
        for name in names_of(definition) if definition.kind is Kind.AGENT else ():
            hosts[name].add(definition.host)
    return dict(hosts)


def command_files(fleet: Fleet) -> list[str]:
    """Claude Code's commands, beside the definitions that are audited."""
    folders = {
        f"{d.root}/{'commands' if d.scope is Scope.PLUGIN else '.claude/commands'}".lstrip("/")
        for d in fleet.definitions
        if d.host == CLAUDE and in_project(d.path)
    }
    if CLAUDE in fleet.targets:
        folders.add(".claude/commands")
    tree, pending, files = fleet.sources.project.folders, sorted(folders), []
    while pending:
        folder = pending.pop()
        for path in (f"{folder}/{name}" for name in tree.get(folder, ())):
            if path in tree:
                pending.append(path)
            elif path.endswith(".md") and not fleet.config.ignores(path):
                files.append(path)
    return sorted(files)


def callers(fleet: Fleet) -> Mapping[str, bytes]:
    """The project's files that a host follows, and that can therefore make a call."""
    files = {
        d.path: d.document.data for d in fleet.sound() if d.host != SPEC and in_project(d.path)
    }
    for path in fleet.derive(command_files):
        with suppress(Unreadable):
            files[path] = fleet.sources.read(path)
    return files


def mentions(files: Mapping[str, bytes], kind: Kind, name: str) -> Iterator[Reference]:
    """Lines that call `name`, in a field, in call syntax or in prose that says what it is."""
    word = rf"(?<![\w/.-])(?:[\w-]+::?)*{re.escape(name)}(?![\w-])"
    noun = "(?:sub-?)?agents?" if kind is Kind.AGENT else "skill"
    forms = [rf"[`*\"']{word}[`*\"']+ {noun}\b", rf"\b{noun}:? [`*\"']+{word}[`*\"']"]
    # A plain word before "agent" may be just a word, as in "a research agent".
    lead = "" if "-" in name else r"\b(?i:use|invoke|call|launch|spawn|run|ask|to) the "
    forms.append(rf"{lead}{word} {noun}\b")
    if kind is Kind.AGENT:
        forms += [
            rf"(?:subagent_type|agent_type)[\"'`*]*\s*[:=]\s*[\"'`]?{word}",
            rf"\b(?i:spawn|delegate to) (?:an? |the )?[`*]+{word}[`*]",
            rf"^agent:\s*[\"']?{word}",
            rf"\b(?:Agent|Task)\([\w:, -]*{word}",
            rf"(?<![\w.])@(?:agent-)?{re.escape(name)}(?![\w/-])",
        ]
    else:
        forms += [rf"\bSkill\([\"']?{word}", rf"\bskill[\"']?\s*[:=]\s*[\"']{word}"]
    pattern, needle = re.compile("|".join(forms)), encode(name)
    for path, data in files.items():
        if needle in data:
            for number, line in enumerate(split_lines(decode(data)), 1):
                if name in line and pattern.search(line[:2000]):
                    yield Reference(path, number, name)


def removed_names(context: Context, kind: Kind) -> dict[str, str | None]:
    """Names that the change took away, each with its new one if the definition was renamed."""
    if context.before is None:
        return {}
    left, gone = context.fleet.derive(known_names)[kind], {}
    for old in context.before.sound(kind=kind):
        if old.path not in context.changed:
            continue
        name = bare(old.label)
        if name not in left or (
            kind is Kind.AGENT and old.host not in context.fleet.derive(agent_hosts)[name]
        ):
            now = context.fleet.by_path.get(context.renames.get(old.path, old.path), [])
            gone[name] = next((bare(d.label) for d in now if d.host == old.host and d.name), None)
    # A call that names the plugin breaks too when the name lives on, but in another plugin.
    labels = {d.label for d in context.fleet.sound(CLAUDE, kind)}
    for old in context.before.sound(CLAUDE, kind):
        if old.scope is Scope.PLUGIN and old.label not in labels and bare(old.label) not in gone:
            now = context.fleet.by_path.get(context.renames.get(old.path, old.path), [])
            hosted = [d for d in now if d.host == CLAUDE]
            if all(d.is_sound for d in hosted):
                gone[old.label] = hosted[0].label if hosted else None
    return gone


def by_file(references: Iterator[Reference]) -> Mapping[tuple[str, str], list[int]]:
    lines = defaultdict(list)
    for reference in references:
        lines[reference.path, reference.name].append(reference.line)
    return lines


def renaming(data: bytes, lines: list[int], old: str, new: str) -> list[Fix]:
    word = re.compile(rf"(?:(?<=@agent-)|(?<![\w/.-])){re.escape(old)}(?![\w-])")
    text = split_lines(decode(data))
    for number in lines:
        text[number - 1] = word.sub(lambda _: new, text[number - 1])
    fields = ("agent", "description", "developer_instructions", "skills", "tools")
    title = f"Replace {code(old)} with {code(new)}"
    fix = fix_between(title, data, encode("".join(text)), fields)
    return [fix] if fix else []
