"""A closer look at one definition: advice with proven edits, and what refers to it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from rules.analysis.conventions.guides import find_guides
from rules.analysis.references import Reference, bare, callers, mentions, names_of
from rules.engine.audit import Audit
from rules.engine.proof import prove_edit, real_file
from rules.hosts.site import is_fixture
from rules.model.definition import Definition, Kind
from rules.model.fix import Fix, decode, encode, split_lines
from rules.model.fleet import Fleet
from rules.model.snapshot import Unreadable
from rules.report.rows import Row, RowId

MAX_MATCHES = 5  # each costs a few audits
NAMING = ("/plugin.json", "/marketplace.json", ".codex/config.toml", ".eval.yml", ".eval.yaml")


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


def focus_on(result: Audit, rows: tuple[Row, ...], wanted: str) -> tuple[Focus, ...]:
    found = matching(rows, wanted)
    # A file that is also reached through a link is still one definition.
    own = {row.path for row in found if row.path == row.real}
    found = [row for row in found if row.path in own or row.real not in own]
    return tuple(
        Focus(row.id, row.name, _advice(result, row.main), _references(result, row))
        for row in found[:MAX_MATCHES]
    )


def _advice(result: Audit, plain: Definition) -> tuple[Advice, ...]:
    from rules.scoring.advice import advise  # late: few audits ask for it

    fleet = result.context.fleet
    own = next(d for d in fleet.by_path[plain.path] if (d.host, d.name) == (plain.host, plain.name))
    if not own.is_sound:
        return ()
    return tuple(
        Advice(a.question, a.verdict, a.text, prove_edit(result, own.path, a.fixes))
        for a in advise(fleet, own)
    )


def _references(result: Audit, row: Row) -> tuple[Reference, ...]:
    fleet, name = result.context.fleet, bare(row.name)
    files = {**_surroundings(fleet), **fleet.derive(callers)}
    found = {*mentions(files, row.kind, name), *_by_path(files, row, name)}
    if row.kind is Kind.SKILL:
        for agent in fleet.sound():
            listed = agent.document.get("skills")
            names = listed if isinstance(listed, list) else str(listed or "").split(",")
            if any(isinstance(each, str) and bare(each.strip()) == name for each in names):
                found.add(Reference(agent.path, agent.document.span("skills")[0], name))
    # A caller that is linked into several folders is still one file.
    real = {r._replace(path=real_file(fleet, r.path) or r.path) for r in found}
    return tuple(sorted((r for r in real if r.path != row.real), key=lambda r: (r.path, r.line)))


def _surroundings(fleet: Fleet) -> dict[str, bytes]:
    """Instructions, manifests and suites: no definitions, but they can name one."""
    files = {path: guide.document.data for path, guide in fleet.derive(find_guides).items()}
    for path in fleet.sources.project.entries:
        if path.endswith(NAMING) and not fleet.config.ignores(path) and not is_fixture(path):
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
