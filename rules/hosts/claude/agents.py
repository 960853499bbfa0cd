"""One agent file: in a project or home folder, where it must be sound, or in a plugin."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from rules.formats import edits, faults
from rules.formats.patterns import late
from rules.hosts.claude.frontmatter import Frontmatter, read
from rules.hosts.claude.hooks import hook_faults
from rules.hosts.claude.text import length, limit, scalar_text, string
from rules.hosts.tree import File
from rules.hosts.verdict import Verdict, judge_file, skipped
from rules.model.definition import Document, Fault, Status
from rules.model.fix import Fix, apply_fixes

DOCUMENT_NAME = late(r"[A-Z][A-Z0-9_-]+|(?i:readme.*|index|changelog|_.*|.*template.*)")
DOCUMENT_FOLDERS = {"docs", "references", "reference", "shared", "templates", "examples"}
ADDRESS = late(
    r"^[*_> ]*(?:You(?:'re| (?!can|may|might|could|need|should|have|do|will|must|want)\w+)"
    r"|Your (?:role|job|task|mission) is|Act as) ",
    re.MULTILINE,
)
AGENT_KEYS = ("name", "tools", "model", "disallowedTools", "permissionMode")


def stem(file: File) -> str:
    return file.name.rpartition(".")[0]


def judge_agent(file: File) -> Verdict:
    *folders, _ = file.parts
    aside = any(name in DOCUMENT_FOLDERS or name.startswith("_") for name in folders)
    return judge_file(file, _agent, stem(file), aside, max_bytes=limit("agent-bytes"))


def judge_plugin_agent(file: File, plugin: str, folders: tuple[str, ...]) -> Verdict:
    name = file.name.removesuffix(".md")
    return judge_file(file, _plugin_agent, name, plugin, folders, max_bytes=limit("agent-bytes"))


def _agent(data: bytes, file_stem: str, aside: bool) -> Verdict:
    reading = read(data)
    document, fault = reading.document, reading.fault
    found = [] if reading.failed else list(_field_faults(document, file_stem))
    if reading.failed or found:
        if _is_document(reading, aside or bool(DOCUMENT_NAME.fullmatch(file_stem))):
            return skipped(document)
        # Fields that an early `---` cut off only look missing.
        return skipped(document, *([fault] if fault else found))
    description = document.get("description").replace("\\n", "\n")
    if not fault:
        return Verdict(document, name=document.get("name"), description=description)
    fault = replace(fault, fixes=partial(_restoring, data, file_stem, fault))
    return Verdict(document, (fault,), document.get("name"), description, status=Status.DEGRADED)


def _restoring(data: bytes, file_stem: str, fault: Fault) -> Iterator[Fix]:
    """Fixes that bring lost fields back. One of those may drop the agent, and is fixed too."""
    for fix in fault.fixes() if fault.fixes else ():
        after = _agent(apply_fixes(data, [fix]), file_stem, False)
        hidden = after.faults[0].fixes if after.faults and not after.name else None
        yield from edits.in_turn(data, [fix, *islice(hidden() if hidden else (), 1)])


def _is_document(reading: Frontmatter, named_so: bool) -> bool:
    """Whether a file that does not load was never meant to."""
    document = reading.document
    if reading.failed and reading.fault and reading.fault.cause != "no-frontmatter":
        head = document.data[:4000].replace(b"\0", b"").lower()
        if b"name" in head or b"description" in head:
            return False
    keys = {key.lower() for key in document.fields}
    if any(key.lower() in keys for key in AGENT_KEYS):
        return False
    is_described = "description" in keys and "title" not in keys
    return named_so or not (is_described or ADDRESS.search(document.body[:600]))


def _field_faults(document: Document, file_stem: str) -> Iterator[Fault]:
    for key in ("name", "description"):
        value = document.get(key)
        if value is None or value == "":
            guess = _usable(file_stem.removesuffix(".agent")) if key == "name" else None
            yield faults.missing_key(document, key, guess)
        elif not isinstance(value, str):
            yield faults.wrong_type(document, key)
        elif key == "name" and (problem := _name_problem(value)):
            yield _bad_name(document, problem)
    yield from hook_faults(document)


def _name_problem(name: str) -> str | None:
    if name.startswith("-"):
        return "starts with `-`"
    if ":" in unicodedata.normalize("NFKC", name):
        return "holds a colon" if ":" in name else "holds a full-width colon"
    most = limit("name-characters")
    return f"is longer than {most} characters" if length(name) > most else None


def _usable(name: str) -> str | None:
    name = re.sub(r" *:+ *", "-", unicodedata.normalize("NFKC", name)).strip("-. ")
    return name if name and name.isprintable() and not _name_problem(name) else None


def _bad_name(document: Document, problem: str) -> Fault:
    better = _usable(document.get("name"))
    return Fault(
        "bad-name",
        f"`name` {problem}",
        *document.span("name"),
        "Use letters, digits and hyphens.",
        lambda: edits.set_value(document, "name", better) if better else [],
    )


def _plugin_agent(data: bytes, file_stem: str, plugin: str, folders: tuple[str, ...]) -> Verdict:
    document, fault, _ = read(data)
    name = "" if document.get("name") is None else string(document.get("name"))
    if not name or length(name) > limit("name-characters"):
        name = file_stem
    texts = (
        scalar_text(document.get(key)) for key in ("description", "when_to_use", "when-to-use")
    )
    description = next(filter(None, texts), None)
    if fault and fault.cause == "no-frontmatter" and DOCUMENT_NAME.fullmatch(file_stem):
        reason = "every Markdown file in a plugin's `agents` folder becomes an agent"
        fault = replace(fault, reason=reason, remedy="Move the document out of that folder.")
    elif not fault and not description:
        fault = description_fault(document)
    return Verdict(
        document,
        faults=(fault,) if fault else (),
        name=":".join((plugin, *folders, name)),
        description=description or f"Agent from {plugin} plugin",
        status=Status.DEGRADED if fault else Status.LOADS,
        has_stand_in=not description,
    )


def description_fault(document: Document) -> Fault:
    if isinstance(document.get("description"), list | dict):
        return faults.wrong_type(document, "description")
    return faults.missing_key(document, "description")
