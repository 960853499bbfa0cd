"""Read a trace file, and the files of the runs that it delegated to."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, groupby, islice
from pathlib import Path

from bot.evals.source import open_text, pieces
from rules.evals.judging.trajectory import TraceProblem, Trajectory
from rules.evals.traces.part import Handoff, TracePart, add_name, add_problem, join
from rules.evals.traces.records import Records
from rules.evals.traces.values import decoded, mapping, text
from rules.model.words import code

LONGEST_LINE = 16_000_000
_SNIFFED_PIECES = 200
_DEEPEST = 50
_LONGEST_FIRST_LINE = 1_000_000
_ID = re.compile(r"[\w-]{1,100}")  # ids become file names
_SPAN_EXPORT = re.compile(r'"(?:resourceSpans|traceID)"')
_REMEDIES = {
    "claude-code": "Put that run's file, or the session's folder, beside this one.",
    "codex": "Put that run's rollout file beside this one.",
}


def read_trace(path: Path, children: Sequence[Path] = ()) -> list[Trajectory]:
    """The runs in a file. One that cannot be read is a run with a problem and no calls."""
    parts = _read_file(path)
    for part in parts:
        _DelegatedRuns(path, children).complete(part, path)
        if part.is_delegated:
            part.run.session.name = part.run.session.name or _agent_type(path)
            note = "This is a delegated run. The run that started it is not scored."
            part.problem(0, note, hides=False)
    return [part.run for part in parts]


def _read_file(path: Path) -> list[TracePart]:
    name = str(path)
    try:
        with open_text(path) as file:
            rest = pieces(file)
            head = list(islice(rest, _SNIFFED_PIECES))
            if _is_document(head):
                from bot.evals.documents import read_documents

                return read_documents(name, chain(head, rest))
            if any(piece.strip() for _, piece in head):
                return [_read_lines(name, chain(head, rest))]
            reason = "The file is empty."
    except OSError as error:
        reason = f"The file cannot be read: {error.strerror or error}."
    unread = TracePart(name, "")
    unread.problem(0, reason)
    return [unread]


def _is_document(head: list[tuple[int, str]]) -> bool:
    start = next((piece.lstrip() for _, piece in head if piece.strip()), "")
    if start.startswith("{") and _SPAN_EXPORT.search(start[:100]):
        return True
    whole_lines = (piece for _, piece in head if piece.startswith("{"))
    has_events = any("type" in mapping(decoded(line)) for line in whole_lines)
    return start.startswith(("{", "[")) and not has_events


def _read_lines(name: str, source: Iterator[tuple[int, str]]) -> TracePart:
    records, number = Records(name), 0
    for number, group in groupby(source, key=lambda piece: piece[0]):
        line = _joined(piece for _, piece in group)
        if line is None:
            records.main.problem(number, f"This line is over {LONGEST_LINE:,} characters long.")
        elif not line.isspace():
            _feed(records, line, number)
    return records.finish(number)


def _joined(parts: Iterator[str]) -> str | None:
    """The line that these pieces make up, or None if it is too long."""
    kept, length = [], 0
    for part in parts:
        length += len(part)
        if length > LONGEST_LINE:
            return None
        kept.append(part)
    return "".join(kept)


def _feed(records: Records, line: str, number: int) -> None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        if line.endswith("\n"):
            records.main.problem(number, "This line is not valid JSON. Keep stderr out of a trace.")
        else:
            records.main.truncated(number, "its last line is not whole")
        return
    try:
        records.feed(record, number)
    except RecursionError:
        records.main.problem(number, "The JSON is nested too deeply.")


class _DelegatedRuns:
    """Finds the files of delegated runs, and reads each once."""

    def __init__(self, path: Path, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._read = {path.absolute()}

    def complete(self, part: TracePart, path: Path, depth: int = 0) -> None:
        """Join to `part` each run that it delegated to, or note that the trace lacks it."""
        stored = self._subagents(part, path)
        for id, handoff in part.handoffs.items():
            found = stored.get(handoff.child) or stored.get(id) or self._find(handoff, path)
            if found and depth < _DEEPEST:
                self._adopt(part, found, handoff, depth)
            elif handoff.copy:
                self.complete(handoff.copy, path, _DEEPEST)
                join(part, handoff.copy, id, handoff)
                part.run.tokens = None
            elif handoff.refused:
                handoff.episode.took_place = False
            else:
                _note_missing(part, handoff)
        if part.run.format == "claude-code-disk" and not (depth or part.is_delegated):
            for found in stored.values():  # a hook or a typed command can start one with no call
                self._adopt(part, found, None, depth)

    def _adopt(self, part: TracePart, path: Path, handoff: Handoff | None, depth: int) -> None:
        if path.absolute() in self._read:
            if handoff:  # it resumed an agent, whose file holds both stretches of work
                handoff.episode.took_place = False
            return
        self._read.add(path.absolute())
        for child in _read_file(path):
            self.complete(child, path, depth + 1)
            if not (child.agent or (handoff and handoff.agent)):
                child.agent = _agent_type(path) or ""
            join(part, child, str(path), handoff)

    def _subagents(self, part: TracePart, path: Path) -> dict[str, Path]:
        """Claude Code's files for this session, by agent id and by the id of the call."""
        if part.run.format != "claude-code-disk" and not part.handoffs:
            return {}
        sessions = [path.stem, *([part.run.id] if _ID.fullmatch(part.run.id) else [])]
        folders = [path.parent / session / "subagents" for session in sessions]
        found: dict[str, Path] = {}
        for folder in [path.parent] if path.parent.name == "subagents" else folders:
            for file in _matches(folder, "**/agent-*.jsonl"):
                found[file.stem.removeprefix("agent-")] = file
                found[text(_meta(file).get("toolUseId"))] = file
        found.pop("", None)
        return found

    def _find(self, handoff: Handoff, path: Path) -> Path | None:
        folder = path.parent
        if handoff.path:
            return _inside(folder, handoff.path)
        if not _ID.fullmatch(handoff.child):
            return None
        names = f"agent-{handoff.child}.jsonl", f"*-{handoff.child}.jsonl"
        places = [(folder, ""), *((other, "**/") for other in self._folders)]
        days = folder.absolute().parts[-3:]
        if len(days) == 3 and all(map(str.isdigit, days)):  # sessions/YYYY/MM/DD
            places.append((folder.absolute().parents[2], "*/*/*/"))
        hits = (hit for at, under in places for name in names for hit in _matches(at, under + name))
        return next(hits, None) or _file_with_run_id(folder, handoff.child)


def _file_with_run_id(folder: Path, id: str) -> Path | None:
    """The one file in the folder that says that it is this run, whatever it is called."""
    with suppress(OSError):
        names = _runs_in(folder.absolute(), folder.stat().st_mtime_ns).get(id, [])
        return folder / names[0] if len(names) == 1 else None
    return None


@lru_cache(maxsize=1)  # `monitor` may ask once for each of a folder's files
def _runs_in(folder: Path, changed: int) -> dict[str, list[str]]:
    """The folder's file names by run id. `changed` is there only to renew the cache."""
    found: dict[str, list[str]] = {}
    for path in _matches(folder, "*.jsonl"):
        with suppress(OSError), open_text(path) as file:
            first = mapping(decoded(file.readline(_LONGEST_FIRST_LINE)))
            is_rollout = first.get("type") == "session_meta"
            id = mapping(first.get("payload")).get("id") if is_rollout else first.get("agentId")
            found.setdefault(text(id), []).append(path.name)
    return found


def _note_missing(part: TracePart, handoff: Handoff) -> None:
    who = f" to {code(handoff.agent)}" if handoff.agent else ""
    name = handoff.path or handoff.child
    which = f" ({code(name)})" if name else ""
    remedy = _REMEDIES.get(part.run.format.rpartition("-")[0], "Export it with this one.")
    message = f"The trace does not hold the run delegated here{who}{which}. {remedy}"
    problem = TraceProblem(part.run.file, handoff.line, message, is_damage=False)
    add_problem(part.run, problem, handoff.episode)
    add_name(part.run.agents, handoff.agent)
    handoff.episode.is_metered = False
    if part.run.is_finished and part.run.format != "claude-code-stream":
        part.run.tokens = None


def _matches(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(path for path in folder.glob(pattern) if path.is_file())
    except OSError:
        return []


def _inside(folder: Path, relative: str) -> Path | None:
    """The file, if it lies within the folder. A trace may name no other."""
    try:
        path = folder / relative
        return path if path.resolve().is_relative_to(folder.resolve()) and path.is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None


def _agent_type(path: Path) -> str | None:
    return text(_meta(path).get("agentType")) or None


def _meta(path: Path) -> dict[str, object]:
    try:
        return mapping(decoded(path.with_suffix(".meta.json").read_text(errors="replace")))
    except OSError:
        return {}
