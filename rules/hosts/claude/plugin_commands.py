"""A plugin's commands: those in its `commands` folder, or those that a manifest lists."""

from collections.abc import Iterator, Sequence
from typing import Any

from rules.hosts.claude.commands import command_files, command_name, judge_command
from rules.hosts.claude.places import FOLDER
from rules.hosts.claude.text import scalar_text
from rules.hosts.manifests import Json
from rules.hosts.tree import File, Tree
from rules.hosts.verdict import Verdict
from rules.model.definition import Fault
from rules.model.paths import join

UNLISTED = Fault(
    "unlisted",
    "`commands` in `plugin.json` replaces the `commands` folder, and does not name this file",
    remedy="List it in the manifest.",
)
LINKED = Fault(
    "link-not-followed",
    "symbolic links in a plugin's `commands` folder are not followed",
    remedy="Put the file itself there.",
)
BESIDE_MANIFEST = Fault(
    "wrong-folder",
    "it lies in `.claude-plugin/commands/`, which is not read",
    remedy="Move `commands/` up, beside `.claude-plugin/`.",
)


def plugin_commands(
    tree: Tree, root: str, plugin: str, own: Json, entry: Json, places: Sequence[str]
) -> Iterator[tuple[File, Verdict]]:
    """`own` is its manifest and `entry` its marketplace's. `places` are the paths they list."""
    default = join(root, "commands")
    is_replaced = own.get("commands") is not None
    found: dict[str, tuple[File, Verdict]] = {}
    for place in places if is_replaced else (default, *places):
        for file, verdict in _at(tree, place, plugin):
            found.setdefault(file.path, (file, verdict))
    for declared in (own.get("commands"), entry.get("commands")):
        for file, verdict in _named(tree, root, plugin, declared):
            found.setdefault(file.path, (file, verdict))
    yield from found.values()
    if is_replaced:
        # A list that is empty is meant, and a path that leads nowhere is the one cause.
        is_news = bool(own["commands"]) and all(map(tree.has, places))
        for file, verdict in _at(tree, default, plugin):
            if file.path not in found:
                is_meant = is_news and verdict.document.get("description")
                yield file, verdict.dropped(UNLISTED) if is_meant else verdict.dropped()
    elif tree.folder(default) is None:
        for file, verdict in _at(tree, join(root, FOLDER, "commands"), plugin):
            if file.path not in found:
                yield file, verdict.dropped(BESIDE_MANIFEST)


def _at(tree: Tree, place: str, plugin: str) -> Iterator[tuple[File, Verdict]]:
    """The command at a path, or those in the folder there."""
    folder = tree.folder(place)
    if folder is None:
        if place.endswith(".md") and (listed := tree.file(place)):
            yield listed, judge_command(listed, command_name(listed.parts), plugin)
        return
    for file in command_files(tree, place, is_plugin=True):
        if file.name.lower().endswith(".md"):
            verdict = judge_command(file, command_name(file.parts), plugin)
            is_linked = file.is_link or file.real != join(folder, *file.parts)
            yield file, verdict.dropped(LINKED) if is_linked else verdict


def _named(tree: Tree, root: str, plugin: str, declared: Any) -> Iterator[tuple[File, Verdict]]:
    """Those of a mapping from each command's name to its `source`."""
    for name, path, fields in mapped_commands(root, declared):
        if file := tree.file(path):
            yield file, judge_command(file, name, plugin, scalar_text(fields.get("description")))


def mapped_commands(root: str, declared: Any) -> Iterator[tuple[str, str, Json]]:
    """The name, path and fields of each command that such a mapping gives a `source`."""
    for name, fields in declared.items() if isinstance(declared, dict) else ():
        source = fields.get("source") if isinstance(fields, dict) else None
        if isinstance(source, str):
            yield name, join(root, source.removeprefix("./")), fields
