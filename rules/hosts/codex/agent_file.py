"""What Codex makes of one agent file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rules.formats.faults import not_utf8
from rules.formats.toml import Toml, parse_toml
from rules.formats.toml_edits import (
    Splice,
    add_key,
    as_fix,
    insertion,
    removal,
    rename_key,
    renaming,
    whole_lines,
)
from rules.formats.toml_faults import bad_toml
from rules.hosts.codex import facts
from rules.hosts.codex.settings import nickname_faults, server_faults, value_faults
from rules.model.definition import Document, Fault
from rules.model.fix import Fix
from rules.model.words import code, nearest, series

INSTRUCTIONS = "developer_instructions"
REQUIRED = ("name", "description", INSTRUCTIONS)
# Dropping one of these would make the agent load without a limit or a text that its author meant.
WEIGHTY = re.compile(r"tool|permission|allow|deny|read.?only|sandbox|prompt|instruction", re.I)
MAX_NAMED = 20


class AgentFile(NamedTuple):
    document: Document
    faults: tuple[Fault, ...]
    # Kept apart, because a role or another layer can supply the description.
    undescribed: Fault | None = None

    def text(self, key: str) -> str | None:
        value = self.document.get(key)
        return (value.strip() or None) if isinstance(value, str) else None


def read_agent(data: bytes, stem: str | None, extra: tuple[str, ...]) -> AgentFile:
    """`stem` is the file's name, or None for a file that a role declares."""
    if fault := not_utf8(data):
        return AgentFile(Document(data), (fault,))
    toml = parse_toml(data)
    if toml.error:
        return AgentFile(Document(data), (bad_toml(toml, toml.error),))
    if stem is not None and not toml.values:
        remedy = f"Give it {series([code(key) for key in REQUIRED])}, or delete it."
        return AgentFile(Document(data), (Fault("empty", "it is empty", remedy=remedy),))
    body = toml.values.get(INSTRUCTIONS)
    body = body if isinstance(body, str) else ""
    document = Document(data, toml.fields(), body, toml.first_text_line((INSTRUCTIONS,)))
    if stem is not None and (fault := _misplaced(toml)):
        return AgentFile(document, (fault,))
    known = facts()["keys"]
    unknown = [key for key in toml.values if key not in known and key not in extra]
    renames = _renames(toml, unknown[:MAX_NAMED])
    faults = [_unknown(toml, unknown, renames)] if unknown else []
    faults += value_faults(toml, (key for key in toml.values if key in known), extra)
    faults += server_faults(toml)
    faults += nickname_faults(toml, (), toml.values.get("nickname_candidates"))
    # A misspelt key already accounts for the one that is missing.
    absent = [key for key in REQUIRED if key not in toml.values and key not in renames.values()]
    faults += _blanks(document, stem)
    if stem is not None:
        faults += [_missing(document, key, stem) for key in absent if key != "description"]
    undescribed = _missing(document, "description", stem) if "description" in absent else None
    return AgentFile(document, tuple(faults), undescribed)


def _blanks(document: Document, stem: str | None) -> Iterator[Fault]:
    for key in REQUIRED if stem is not None else REQUIRED[1:]:
        value = document.get(key)
        if isinstance(value, str) and not value.strip():
            yield Fault(f"missing-{key}", f"`{key}` is blank", *document.span(key), "Fill it in.")


def _missing(document: Document, key: str, stem: str | None) -> Fault:
    cause, reason = f"missing-{key}", f"it has no `{key}`"
    if key == "name":
        remedy = "Add one: the file's name plays no part."
        return Fault(cause, reason, 1, 1, remedy, lambda: add_key(document, key, stem))
    if key == INSTRUCTIONS and isinstance(document.get("instructions"), str):
        line = document.span("instructions")[0]
        remedy = "Rename `instructions`, which does not stand in for it."
        return Fault(
            cause, reason, line, line, remedy, lambda: rename_key(document, "instructions", key)
        )
    what = "the agent's prompt" if key == INSTRUCTIONS else "when to use the agent"
    return Fault(cause, reason, remedy=f"Add it, with {what}.")


def _renames(toml: Toml, unknown: list[str]) -> dict[str, str]:
    """The known key that each unknown one stands for, where that key is free."""
    aliases = {alias: key for key, names in facts()["meant"].items() for alias in names}
    choices = {key: key for key in facts()["keys"]} | aliases
    renames: dict[str, str] = {}
    for key in unknown:
        meant = choices.get(nearest(key, choices, cutoff=0.88) or "")
        # `[agent]` wraps an agent; `[agents]` is something else.
        if meant and meant not in (*toml.values, *renames.values(), "agents", "tools", "skills"):
            renames[key] = meant
    # Whatever it is called, the one text of several lines is the prompt that is missing.
    texts = [key for key in unknown if isinstance(v := toml.values[key], str) and "\n" in v.strip()]
    has_prompt = {INSTRUCTIONS, "instructions"} & {*toml.values, *renames.values()}
    if len(texts) == 1 and not has_prompt:
        renames.setdefault(texts[0], INSTRUCTIONS)
    return renames


def _unknown(toml: Toml, unknown: list[str], renames: dict[str, str]) -> Fault:
    others = [key for key in unknown if key not in renames]
    steps = [f"rename {code(old)} to `{new}`" for old, new in renames.items()]
    if others:
        steps.append(f"remove {series([code(key) for key in others[:MAX_NAMED]])}")
    title = series(steps)
    title = title[0].upper() + title[1:]

    def fixes() -> list[Fix]:
        if len(unknown) > MAX_NAMED or any(map(WEIGHTY.search, others)):
            return []
        splices = [s for old, new in renames.items() for s in renaming(toml, old, new)]
        splices += [s for key in others for s in removal(toml, (key,))]
        return as_fix(toml, title, splices, (*unknown, *renames.values()))

    keys = series([code(key) for key in unknown])
    verb = "is not a key" if len(unknown) == 1 else "are not keys"
    reason = f"{keys} {verb} that it knows, and one unknown key voids the file"
    newer = ", or list a newer Codex's key under `extra-keys`" if others else ""
    line = toml.span((unknown[0],))[0]
    return Fault("unknown-key", reason, line, line, f"{title}{newer}.", fixes)


def _misplaced(toml: Toml) -> Fault | None:
    """Required keys that a table header above them has swallowed."""
    absent = [key for key in REQUIRED if key not in toml.values]
    pairs = [s for s in toml.statements if s.table and s.path[len(s.table) :][0] in absent]
    if INSTRUCTIONS not in (pair.path[-1] for pair in pairs):
        return _instructions_table(toml) if INSTRUCTIONS in absent else None
    table = next(pair.table or () for pair in pairs if pair.path[-1] == INSTRUCTIONS)
    pairs = [pair for pair in pairs if pair.table == table]
    header = next(s for s in toml.statements if s.table is None and s.path == table)
    first = header is next(s for s in toml.statements if s.table is None)
    wrapper = first and table[0] not in facts()["keys"]
    remedy = "Remove the header" if wrapper else "Move the required keys above the first header"

    def fixes() -> list[Fix]:
        spans = [whole_lines(toml, s) for s in ([header] if wrapper else pairs)]
        splices = [Splice(*span, "") for span in spans]
        if not wrapper:
            above = [s.path[0] for s in toml.statements if s.table == () and len(s.path) == 1]
            moved = "".join(toml.text[start:end] for start, end in spans)
            splices += insertion(toml, moved, above[-1] if above else None)
        return as_fix(toml, remedy, splices, table[:1])

    keys = series([f"`{pair.path[-1]}`" for pair in pairs])
    reason = f"the header {code('[' + '.'.join(table) + ']')} takes {keys} into its table"
    line = header.line if wrapper else pairs[0].line
    return Fault("misplaced-key", reason, line, line, remedy + ".", fixes)


def _instructions_table(toml: Toml) -> Fault | None:
    """`[instructions]` with the prompt as its one key."""
    found = toml.under(("instructions",))
    if len(found) != 2 or found[0].table is not None or found[1].table is None:
        return None
    header, pair = found
    remedy = f"Drop the header and call the key `{INSTRUCTIONS}`"

    def fixes() -> list[Fix]:
        splices = [Splice(*whole_lines(toml, header), ""), Splice(*pair.key, INSTRUCTIONS)]
        return as_fix(toml, remedy, splices, ("instructions",))

    reason = "its prompt stands in an `[instructions]` table"
    return Fault("misplaced-key", reason, header.line, pair.line, remedy + ".", fixes)
