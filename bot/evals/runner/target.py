"""Find a suite's target, and the definitions that its host would load beside it."""

import posixpath
import re
from dataclasses import dataclass, replace
from pathlib import Path

from bot.errors import CannotRun
from bot.evals.loading import LoadedSuite
from bot.readers.local import LocalProject
from rules.evals.suites.neighbours import neighbours
from rules.hosts.load import load_fleet
from rules.hosts.registry import host_title
from rules.model.config import Collection
from rules.model.definition import Definition, Kind, Scope
from rules.model.fleet import Fleet
from rules.model.words import code


@dataclass(frozen=True)
class Target:
    root: Path
    definition: Definition
    neighbours: tuple[Definition, ...]
    data: bytes
    is_left_out: bool = False  # for `--without`: all else is as it would be

    @property
    def installed(self) -> tuple[Definition, ...]:
        return self.neighbours if self.is_left_out else (self.definition, *self.neighbours)

    @property
    def is_agent(self) -> bool:
        return self.definition.kind is Kind.AGENT

    @property
    def is_skill(self) -> bool:
        return self.definition.kind is Kind.SKILL

    @property
    def in_plugin(self) -> bool:
        return self.definition.scope is Scope.PLUGIN

    @property
    def name(self) -> str:
        """What the host calls it in the scratch copy."""
        label = self.definition.label
        return label if self.in_plugin or not self.is_skill else label.rpartition(":")[2]

    @property
    def aliases(self) -> set[str]:
        """The names by which a trace may speak of it, less those that a neighbour has."""
        own = self.definition
        names = {own.label, own.label.rpartition(":")[2]}
        if self.is_skill:
            names |= {self.folder(own).name, str(own.document.get("name") or own.label)}
        return names - {d.label for d in self.neighbours if d.kind is own.kind} | {self.name}

    def folder(self, skill: Definition) -> Path:
        return self.root / posixpath.dirname(skill.path)


def find_target(loaded: LoadedSuite) -> Target:
    """The suite's target. Raises CannotRun if the host would not load it."""
    suite, path = loaded.suite, posixpath.normpath(loaded.suite.target)
    where = f"{loaded.path}:{suite.line_of('target')}: the target {code(path)}"
    if not loaded.target_path.is_file():
        raise CannotRun(f"{where} does not exist. Give its path from the repository's root.")
    if not loaded.target_path.resolve().is_relative_to(loaded.root):
        raise CannotRun(f"{where} lies outside the repository.")
    fleet = read_fleet(loaded.root, suite.host, path)
    found = next((d for d in fleet.by_path.get(path, ()) if d.host == suite.host), None)
    title = host_title(suite.host)
    if found is None:
        raise CannotRun(f"{where} is no agent or skill of {title}. Check the suite's `host`.")
    if not found.is_sound:
        why = f": {found.faults[0].reason}" if found.faults else ""
        raise CannotRun(f"{where} is skipped by {title}{why}. `reaudit check` says more.")
    return Target(loaded.root, found, neighbours(fleet, found), loaded.target_path.read_bytes())


def read_fleet(root: Path, host: str, member: str | None = None) -> Fleet:
    """The host's definitions under `root`.

    `member` is read as if it were installed, even where no host folder holds it.
    """
    project = LocalProject(root)
    request = project.request(hosts=[host])
    config = request.config
    if member:
        pattern = "/" + re.sub(r"[*?\[\]\\]", r"\\\g<0>", member)
        collections = (*config.collections, Collection(pattern, host))
        ignore = () if config.ignores(member) else config.ignore
        config = replace(config, collections=collections, ignore=ignore)
    return project.settle(lambda: load_fleet(request.sources, config))
