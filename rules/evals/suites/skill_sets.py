"""A skill's `evals.json` and trigger sets. Extra keys and a bare list are in use, and pass."""

import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple

from rules.evals.suites.paths import eval_paths
from rules.formats.own_files.documents import InvalidFile, load_json
from rules.formats.own_files.text import decode
from rules.model.definition import Definition, Scope
from rules.model.finding import Hit, subjects
from rules.model.fleet import Fleet
from rules.model.paths import join
from rules.model.snapshot import Snapshot, Unreadable
from rules.model.view import View
from rules.model.words import code, series

PROMPT_KEYS = ("prompt", "query", "input", "question", "task", "turns", "messages")


class SkillSet(NamedTuple):
    path: str
    skills: list[Definition]  # one, or all of a plugin's
    text: str
    value: Any  # an InvalidFile when it is not JSON

    def line(self, key: str) -> int:
        return self.text.count("\n", 0, max(self.text.find(f'"{key}"'), 0)) + 1


def skill_sets(view: View) -> list[SkillSet]:
    """The eval and trigger sets of every skill. Ask for them through `View.fact`."""
    fleet, found = view.fleet, []
    for path in view.fact(eval_paths):
        folder, _, name = path.rpartition("/")
        if posixpath.basename(folder) == "evals" and join(folder, "SKILL.md") not in fleet.by_path:
            folder = posixpath.dirname(folder)
        skills = _skills_at(fleet, folder)
        read = _read(fleet.sources.project, path) if skills and name.endswith(".json") else None
        # A trigger set has no fixed name.
        if read and (name == "evals.json" or '"should_trigger"' in read[0]):
            found.append(SkillSet(path, skills, *read))
    return found


def _skills_at(fleet: Fleet, folder: str) -> list[Definition]:
    if own := fleet.by_path.get(join(folder, "SKILL.md")):
        return list(own)
    names = fleet.sources.project.folders.get(join(folder, "skills"), ())
    paths = (join(folder, "skills", name, "SKILL.md") for name in names)
    return [d for path in paths for d in fleet.by_path.get(path, ()) if d.scope is Scope.PLUGIN]


def _read(project: Snapshot, path: str) -> tuple[str, Any] | None:
    try:
        data = project.read(path)
    except Unreadable:
        return None
    try:
        return decode(data), load_json(data)
    except InvalidFile as error:
        return decode(data), error


def set_faults(found: SkillSet) -> Iterator[Hit]:
    value = found.value
    if isinstance(value, InvalidFile):
        line, message = value.problem
        yield Hit(found.path, line, line, message, "json")
        return
    # An object without `evals` is some other harness's file.
    items = value.get("evals", []) if isinstance(value, dict) else value
    if not isinstance(items, list):
        line = found.line("evals")
        yield Hit(found.path, line, line, "Expected a list of evals.", "list")
        return
    faults: dict[tuple[str, str], list[str]] = {}
    for label, key, fault in _item_faults(items):
        faults.setdefault((key, fault), []).append(label)
    for (key, fault), labels in faults.items():
        message = f"{fault}: {series(labels)}."
        line = found.line(key)
        yield Hit(found.path, line, line, message, subjects(f"{key} {name}" for name in labels))


def _item_faults(items: list[Any]) -> Iterator[tuple[str, str, str]]:
    """Each fault as the eval's label, the key that is at fault, and a sentence."""
    entries = [(n, item) for n, item in enumerate(items, 1) if isinstance(item, dict)]
    has_only_queries = all("query" in item and "id" not in item for _, item in entries)
    is_trigger_set = has_only_queries and any("should_trigger" in item for _, item in entries)
    ids = set()
    for number, item in entries:
        id = item.get("id")
        label = f"id {code(id)}" if isinstance(id, int | str) else f"entry {number}"
        if not any(item.get(key) for key in PROMPT_KEYS):
            yield label, "evals", "An eval without a `prompt` or a `query` cannot be run"
        needs_trigger = "should_trigger" in item or is_trigger_set
        if needs_trigger and not isinstance(item.get("should_trigger"), bool):
            yield label, "should_trigger", "`should_trigger` must be `true` or `false`, unquoted"
        if label in ids:
            yield label, "id", "Two evals have the same id"
        ids.add(label)
        for key in ("expectations", "assertions", "files"):
            if isinstance(item.get(key), str) and item[key]:
                yield label, key, f"{code(key)} must be a list"
