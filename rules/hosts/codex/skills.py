"""Which skills Codex finds, what it calls them, and which it is told to leave out."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from rules.formats.json import parse_json
from rules.hosts.codex import CODEX, facts
from rules.hosts.codex.config import ConfigLayer
from rules.hosts.codex.places import FOLDERS, MANIFEST_FOLDERS
from rules.hosts.codex.skill_file import read_skill
from rules.hosts.codex.skill_metadata import METADATA, read_metadata
from rules.hosts.markdown import folder_name, skills_among
from rules.hosts.tree import File, Parts, Tree
from rules.hosts.verdict import judge_file
from rules.model.definition import Definition, Fault, Kind, Scope, Status
from rules.model.fix import decode
from rules.model.paths import join, upwards
from rules.model.snapshot import Unreadable

T = TypeVar("T")
LINKED_SKILL = Fault(
    "linked-skill",
    "`SKILL.md` is a symbolic link",
    remedy="Link the skill's folder instead.",
)


def find_skills(tree: Tree, root: str, project: str) -> list[tuple[str, Definition]]:
    """The skills in a folder, each after its real path."""
    found = []
    for folder in FOLDERS:
        for file in skills_below(tree, join(root, folder)):
            skill = judge_skill(tree, file, tree.scope, root, project)
            if file.is_link and not file.broken:
                skill = replace(skill, status=Status.SKIPPED, faults=(LINKED_SKILL,))
            found.append((file.path if file.is_link else file.real, skill))
    return found


def skills_below(tree: Tree, folder: str) -> list[File]:
    def enter(parts: Parts) -> bool:
        return len(parts) <= facts()["max_skill_depth"] and not parts[-1].startswith(".")

    return skills_among(tree.walk(folder, enter))


def judge_skill(
    tree: Tree, file: File, scope: Scope, root: str, project: str, plugin: str | None = None
) -> Definition:
    """`plugin` is the name of the one that it was installed with, if any."""
    verdict = judge_file(file, read_skill, folder_name(file.inner, project))
    folder = file.inner.rpartition("/")[0]
    if not verdict.faults:
        metadata = _parsed(tree, join(folder, METADATA), read_metadata)
        plugin = plugin or _plugin_name(tree, folder, project)
        verdict = verdict._replace(
            name=f"{plugin}:{verdict.name}" if plugin else verdict.name,
            listed=metadata.is_listed,
            # Its author said so, which is no fault.
            status=None if metadata.is_for_codex else Status.SKIPPED,
        )
    return verdict.define(file, CODEX, Kind.SKILL, scope, root)


def _parsed(tree: Tree, path: str, parse: Callable[[bytes], T]) -> T:
    """A file that is absent or cannot be read counts as an empty one."""
    file = tree.file(path)
    try:
        return file.parsed(parse) if file else parse(b"")
    except Unreadable:
        return parse(b"")


def _plugin_name(tree: Tree, folder: str, project: str) -> str | None:
    """The nearest plugin manifest above a skill lends it a prefix."""
    for above in upwards(folder):
        for home in MANIFEST_FOLDERS:
            path = join(above, home, "plugin.json")
            if not tree.has(path):
                continue
            name = _parsed(tree, path, _manifest_name)
            if name is not None:
                return name or above.rpartition("/")[2] or project
            break
    return None


def _manifest_name(data: bytes) -> str | None:
    try:
        manifest = parse_json(decode(data))
    except (ValueError, RecursionError):
        return None
    name = manifest.get("name", "") if isinstance(manifest, dict) else None
    return name.strip() if isinstance(name, str) else None


def without_disabled(skills: list[Definition], home: ConfigLayer | None) -> list[Definition]:
    """Only the user's own config can switch a skill off."""
    entries = home.table("skills").get("config") if home else None
    tables = [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []
    enabled = {e["name"]: e.get("enabled") for e in tables if isinstance(e.get("name"), str)}
    return [
        replace(skill, status=Status.SKIPPED) if enabled.get(skill.name) is False else skill
        for skill in skills
    ]
