"""Slash commands: one Markdown file each, named by its path. They need no frontmatter."""

from collections.abc import Iterator, Sequence

from rules.hosts.claude import facts
from rules.hosts.claude.agents import description_fault
from rules.hosts.claude.frontmatter import read
from rules.hosts.claude.skills import (
    first_line,
    is_manual,
    is_switched_off,
    listing,
    loses_something,
)
from rules.hosts.claude.text import limit, scalar_text
from rules.hosts.tree import File, Parts, Tree
from rules.hosts.verdict import Verdict, judge_file, skipped
from rules.model.definition import SKILL_FILE, Fault, Status
from rules.model.paths import join
from rules.model.words import code


def judge_command(file: File, name: str, plugin: str = "", description: str = "") -> Verdict:
    """`description` is one that a manifest gives it, in place of its own."""
    return judge_file(file, _command, name, plugin, description, max_bytes=limit("command-bytes"))


def command_name(parts: Sequence[str]) -> str:
    """The name for a path below the commands folder. A `SKILL.md` takes its folder's."""
    is_named_by_folder = len(parts) > 1 and parts[-1].lower() == SKILL_FILE.lower()
    return ":".join(parts[:-1] if is_named_by_folder else parts).removesuffix(".md")


def command_files(tree: Tree, folder: str, *, is_plugin: bool) -> Iterator[File]:
    """The files below a commands folder, without those that belong to a `SKILL.md` there."""

    def has_skill(parts: Parts) -> bool:
        spellings = SKILL_FILE, SKILL_FILE.lower()
        return any(tree.file(join(folder, *parts, name)) for name in spellings)

    for file in tree.walk(folder, lambda parts: parts[-1] != "node_modules"):
        above = [file.parts[:depth] for depth in range(len(file.parts))]
        if file.name.lower() == SKILL_FILE.lower():
            owners = above[:-1] if is_plugin else []
        else:
            owners = above if is_plugin else above[-1:]
        if not any(map(has_skill, owners)):
            yield file


def _command(data: bytes, name: str, plugin: str, given_description: str) -> Verdict:
    document, fault, _ = read(data)
    namespace = facts()["built-in"]["reserved-skill-namespace"]
    if not plugin and name.lower().partition(":")[0] == namespace:
        reason = f"the name {code(namespace)} is reserved"
        return skipped(document, Fault("reserved-name", reason, remedy="Choose another."))
    if is_switched_off(document):
        return skipped(document)
    description = given_description or scalar_text(document.get("description"))
    if not fault and not description:
        fault = description_fault(document)
    faults = (fault,) if fault and loses_something(fault) else ()
    is_described = bool(description or document.get("when_to_use"))
    return Verdict(
        document,
        faults=faults,
        name=f"{plugin}:{name}" if plugin else name,
        description=listing(document, description or first_line(document.body) or "Custom command"),
        listed=not is_manual(document) and (is_described or not plugin),
        status=Status.DEGRADED if faults else Status.LOADS,
        has_stand_in=not is_described,
    )
