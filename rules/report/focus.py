"""A closer look at one definition: advice with proven edits, and what refers to it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from rules.analysis.conventions.guides import find_guides
from rules.analysis.references import Reference, bare, callers, explicit_calls, mentions, names_of
from rules.checks.registry import all_rules
from rules.engine.audit import narrowed
from rules.engine.proof import prove_edit
from rules.engine.trial import Bench
from rules.evals.suites.paths import SUFFIXES
from rules.hosts.places import settings_files
from rules.hosts.site import is_fixture
from rules.model.definition import Definition
from rules.model.fix import Fix, decode, encode, split_lines
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.report.rows import Row, RowId

if TYPE_CHECKING:
    from rules.scoring.advice import Counsel

MAX_MATCHES = 5  # each costs a few audits


class Advice(NamedTuple):
    question: str
    verdict: bool | None  # None: it cannot be told from the files
    text: str
    fix: Fix | None = None  # proven, and fit to be a suggestion


class Focus(NamedTuple):
    id: RowId
    name: str
    advice: tuple[Advice, ...]
    references: tuple[Reference, ...]  # from other files

    @property
    def path(self) -> str:
        return self.id.path


def matching(rows: tuple[Row, ...], wanted: str) -> list[Row]:
    """By path or exact name; failing that, by any name that it could be called by."""
    path = wanted.removeprefix("./").rstrip("/")
    exact = [r for r in rows if r.path in (path, f"{path}/SKILL.md") or r.name == wanted]
    return exact or [
        row
        for row in rows
        if wanted.lower() in {name.lower() for d in row.definitions for name in names_of(d)}
    ]


def focus_on(bench: Bench, rows: tuple[Row, ...], wanted: str) -> tuple[Focus, ...]:
    found = matching(rows, wanted)
    # A file that is also reached through a link is still one definition.
    own = {row.path for row in found if row.path == row.real}
    found = [row for row in found if row.path in own or row.real not in own]
    view = bench.fleet_index.view()
    return tuple(
        Focus(row.id, row.name, _advice(bench, row.main), _references(view, row))
        for row in found[:MAX_MATCHES]
    )


def counsel(view: View, definition: Definition) -> "tuple[Counsel, ...]":
    """The answers about a definition, with edits that are not yet proven."""
    from rules.scoring.advice import advise  # late: few audits ask for it

    def mends(*ids: str) -> list[Fix]:
        parts = (part for id in ids for part in all_rules()[id].parts)
        hits = (hit for part in parts for hit in part.check(narrowed(view, None, part.kinds)))
        own = (hit.fixes for hit in hits if hit.path == definition.path and hit.fixes)
        return [fix for fixes in own for fix in fixes()]

    return advise(view, definition, mends) if definition.is_sound else ()


def _advice(bench: Bench, definition: Definition) -> tuple[Advice, ...]:
    return tuple(
        Advice(a.question, a.verdict, a.text, prove_edit(bench, definition.path, a.fixes))
        for a in counsel(bench.fleet_index.view(), definition)
    )


def _references(view: View, row: Row) -> tuple[Reference, ...]:
    name, kind = bare(row.name), row.kind.traits.listed_with
    files = {**_surroundings(view), **callers(view)}
    named = mentions(files, kind, name)
    found = {Reference(path, each.line, name) for path in named for each in named[path]}
    found.update(_by_path(files, row, name))
    for path, _, call in explicit_calls(view):
        if call.kind is kind and bare(call.name) == name:
            found.add(Reference(path, call.line, name))
    # A caller that is linked into several folders is still one file.
    real = {reference._replace(path=view.fleet.real(reference.path)) for reference in found}
    return tuple(sorted((r for r in real if r.path != row.real), key=lambda r: (r.path, r.line)))


def _surroundings(view: View) -> dict[str, bytes]:
    """Instructions, manifests and suites: no definitions, but they can name one."""
    fleet = view.fleet
    files = {path: guide.document.data for path, guide in view.fact(find_guides).items()}
    naming = ("/plugin.json", "/marketplace.json", *settings_files(), *SUFFIXES)
    for path in fleet.sources.project.entries:
        if path.endswith(naming) and not fleet.config.ignores(path) and not is_fixture(path):
            with suppress(Unreadable):
                files[path] = fleet.sources.read(path)
    return files


def _by_path(files: Mapping[str, bytes], row: Row, name: str) -> Iterator[Reference]:
    """Paths are written from many folders, so the last two parts stand for the whole."""
    tail = "/".join(row.real.removesuffix("/SKILL.md").split("/")[-2:])
    pattern = re.compile(rf"(?<![\w-]){re.escape(tail)}(?![\w-])")
    for path, data in files.items():
        if "/" in tail and encode(tail) in data:
            lines = enumerate(split_lines(decode(data)), 1)
            yield from (Reference(path, n, name) for n, line in lines if pattern.search(line))
