"""The folders from which a prompt's paths may be meant."""

import posixpath
from typing import NamedTuple

from rules.analysis.prompts.path_words import PathWord
from rules.analysis.prompts.paths import locate, may_exist
from rules.hosts.places import layouts
from rules.model.definition import Definition, Scope
from rules.model.fleet import Fleet
from rules.model.snapshot import Snapshot
from rules.model.sources import in_project
from rules.model.view import View


class Bearings(NamedTuple):
    folder: str  # that holds the file
    is_skill: bool
    plugin: str | None  # the folder of the plugin that ships it
    project: str | None  # the folder of the project or package in which a host loads it

    def starts(self, word: PathWord) -> list[str | None]:
        """Where the word's path may start. A place that the prompt does not have is None."""
        if not word.anchor:
            return [self.folder, self.plugin, self.project, ""]
        if any(word.variable == layout.plugin_variable != "" for layout in layouts()):
            return [self.plugin]
        if any(word.variable == layout.skill_variable != "" for layout in layouts()):
            return [self.folder if self.is_skill else None]
        return []

    def target(self, project: Snapshot, word: PathWord) -> tuple[int, str] | None:
        """The first of `starts` from which the word leads somewhere, and the path there."""
        for index, start in enumerate(self.starts(word)):
            path = None if start is None else locate(start, word.path)
            if path and path != "." and may_exist(project, path):
                return index, path
        return None


def bearings_of(fleet: Fleet, prompt: Definition) -> Bearings:
    """The folders from which a prompt's paths can start, over every host that reads it."""
    readings = [d for d in fleet.readings_of(prompt.real) if d.is_hosted]
    roots = {d.scope: d.root for d in reversed(readings)}
    return Bearings(
        folder=posixpath.dirname(prompt.real),
        is_skill=prompt.folder is not None,
        plugin=roots.get(Scope.PLUGIN),
        project=roots.get(Scope.PROJECT),
    )


def prompts(view: View) -> list[Definition]:
    """One reading of each real file of the slice that has a prompt, under its own path if it can.

    A file outside the project is left out, as only part of its scope is read.
    """
    found: dict[str, Definition] = {}
    for prompt in sorted(view.definitions, key=lambda d: (d.path != d.real, d.interpreter.rank)):
        if prompt.document.body and in_project(prompt.path):
            found.setdefault(prompt.real, prompt)
    return list(found.values())
