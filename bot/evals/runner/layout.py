"""Put the target and its neighbours where the host loads them."""

import json
import posixpath
from pathlib import Path
from urllib.parse import quote

import tomli_w

from bot.evals.runner.copying import Folder
from bot.evals.runner.originals import remove
from bot.evals.runner.target import Target, read_fleet
from bot.readers.folder import INSTALLED
from rules.evals.suites.paths import is_suite
from rules.evals.suites.suite import RESULTS_SUFFIX
from rules.hosts.claude import CLAUDE
from rules.hosts.codex import CODEX
from rules.model.definition import Definition, Kind, Scope

FOLDERS = {
    (CLAUDE, Kind.AGENT): ".claude/agents",
    (CLAUDE, Kind.SKILL): ".claude/skills",
    (CLAUDE, Kind.COMMAND): ".claude/commands",
    (CODEX, Kind.AGENT): ".codex/agents",
    (CODEX, Kind.SKILL): ".agents/skills",
}
MANIFEST = ".claude-plugin/plugin.json"


def lay_out(target: Target, repo: Path) -> list[Path]:
    """Copy the definitions into `repo`, and return the places that they fill.

    A plugin's definitions are left to `lay_out_plugin`.
    """
    _remove_rivals(target, repo)
    filled: list[Path] = []
    for definition in target.installed:
        if definition.scope is Scope.PLUGIN:
            continue
        is_file = not definition.kind.traits.is_folder
        source = target.root / definition.path if is_file else target.folder(definition)
        folder = repo / FOLDERS[definition.host, definition.kind]
        place = folder / source.name
        if definition.kind is Kind.COMMAND:  # its path names it
            place = folder / f"{definition.label.replace(':', '/')}.md"
        if place in filled:
            place = folder / f"{len(filled)}-{source.name}"
        if place.exists() and definition is not target.definition:
            continue  # the fixture's own
        remove(place)
        place.parent.mkdir(parents=True, exist_ok=True)
        if is_file:
            place.write_bytes(_own_file(definition))
        else:
            _package(target, source).copy_to(place)
            remove(place / "SKILL.md")
            (place / "SKILL.md").write_bytes(definition.document.data)
        filled.append(place)
    return filled


def lay_out_plugin(target: Target, folder: Path) -> Path:
    """Copy the whole plugin, as its definitions may use any of its files, and return where to."""
    name, root = target.name.partition(":")[0], target.definition.root
    place = folder / quote(name, safe="")
    _package(target, target.root / root).copy_to(place)
    if target.is_left_out:
        remove(place / posixpath.relpath(target.definition.path, root or "."))
    if not (place / MANIFEST).exists():
        # Its marketplace entry stood in for a manifest, and is not installed with it.
        (place / MANIFEST).parent.mkdir(exist_ok=True)
        (place / MANIFEST).write_text(json.dumps({"name": name, **_listed(target)}))
    return place


def skill_folder(target: Target, skill: Definition, repo: Path, plugin: Path | None) -> Path:
    """Where a neighbouring skill was laid out."""
    if plugin and skill.scope is Scope.PLUGIN:
        return plugin / posixpath.relpath(posixpath.dirname(skill.path) or ".", skill.root or ".")
    return repo / FOLDERS[skill.host, skill.kind] / target.folder(skill).name


def _listed(target: Target) -> dict[str, list[str]]:
    """The manifest's lists for definitions outside the default folders."""
    root = target.definition.root or "."
    members = [d for d in target.installed if d.scope is Scope.PLUGIN]
    inner = {d: "./" + posixpath.relpath(d.path, root) for d in members}
    agents = [path for d, path in inner.items() if d.kind is Kind.AGENT]
    skills = [posixpath.dirname(path) for d, path in inner.items() if d.kind is Kind.SKILL]
    lists = {
        "agents": [] if all(path.startswith("./agents/") for path in agents) else agents,
        "skills": [f"{path}/" for path in skills if posixpath.dirname(path) != "./skills"],
    }
    return {key: paths for key, paths in lists.items() if paths}


def _package(target: Target, source: Path) -> Folder:
    def skip(path: Path) -> bool:
        # A suite holds the answers.
        return is_suite(path.name) or path.name.endswith(RESULTS_SUFFIX) or path.name in caches

    caches = INSTALLED - {"node_modules"}  # a skill's scripts may need that one
    return Folder(source.resolve(), target.root, skip)


def _own_file(agent: Definition) -> bytes:
    """The file of an agent or a command."""
    if agent.host != CODEX:
        return agent.document.data
    # A role that `config.toml` declares takes its name and description from there.
    own = {key: field.value for key, field in agent.document.fields.items()}
    known = {"name": agent.label, "description": agent.description or agent.label}
    if own.keys() >= {*known, "developer_instructions"}:
        return agent.document.data
    whole = {"developer_instructions": known["description"], **own, **known}
    return tomli_w.dumps(whole).encode()


def _remove_rivals(target: Target, repo: Path) -> None:
    """Remove the fixture's definitions of the target's name, which might run in its place."""
    own = target.definition
    if not any((repo / name).exists() for name in (".claude", ".codex", ".agents")):
        return
    for other in read_fleet(repo, own.host).definitions:
        is_rival = (other.host, other.kind, other.label) == (own.host, own.kind, target.name)
        if is_rival and other.is_sound and other.scope is Scope.PROJECT and not other.role:
            remove(repo / other.path)
