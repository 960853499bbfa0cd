"""One `SKILL.md`. Almost any file loads; what varies is how much of it the model is told."""

import re
from typing import Any

from rules.formats.patterns import late
from rules.hosts.claude import facts
from rules.hosts.claude.agents import description_fault
from rules.hosts.claude.frontmatter import read
from rules.hosts.claude.text import limit, scalar_text, shorten, string, trim
from rules.hosts.tree import File
from rules.hosts.verdict import Verdict, judge_file, skipped
from rules.model.definition import Document, Fault, Status
from rules.model.words import code

UNSEEN = late("[\x00-\x1f\x7f-\x9f\u200b\u2028\u2029\ufeff]+")


def judge_skill(file: File, folder: str) -> Verdict:
    return judge_file(file, _skill, folder, max_bytes=limit("skill-bytes"))


def judge_plugin_skill(file: File, plugin: str, folder: str, by_name: bool) -> Verdict:
    """`by_name` is for a skill folder that the plugin lists, or is: its `name` is its id."""
    most = limit("plugin-skill-bytes")
    return judge_file(file, _plugin_skill, plugin, folder, by_name, max_bytes=most)


def _skill(data: bytes, folder: str) -> Verdict:
    document, fault, _ = read(data)
    if reserved := _reserved(document, folder):
        return skipped(document, reserved)
    if is_switched_off(document):
        return skipped(document)
    description = scalar_text(document.get("description"))
    if not fault and not description:
        fault = description_fault(document)
    status = Status.DEGRADED if fault else Status.LOADS
    # With no description written, nothing is lost: the specification's gate speaks of it.
    found = (fault,) if fault and loses_something(fault) else ()
    shown = listing(document, description or first_line(document.body) or "Skill")
    return Verdict(document, found, folder, shown, listed=_is_listed(document), status=status)


def _reserved(document: Document, folder: str) -> Fault | None:
    built_in = facts()["built-in"]
    namespace, name = built_in["reserved-skill-namespace"], string(document.get("name"))
    plain = folder.lower().rstrip(". ")
    if plain == built_in["reserved-skill-folder"] or plain.partition(":")[0] == namespace:
        reason = f"the folder name {code(folder)} is reserved"
        return Fault("reserved-name", reason, remedy="Rename the folder.")
    if name.lower().partition(":")[0] == namespace:
        reason = f"the name {code(name)} is reserved"
        return Fault("reserved-name", reason, *document.span("name"), "Choose another.")
    return None


def is_switched_off(document: Document) -> bool:
    """Neither the model nor the user may call it. That takes two fields, so it is meant."""
    invocable = document.get("user-invocable")
    return is_manual(document) and invocable is not None and not _is_true(invocable)


def _is_listed(document: Document) -> bool:
    """A skill with `paths` is held back until a matching file is read."""
    return not is_manual(document) and (document.get("paths") or "**") in ("**", ["**"])


def loses_something(fault: Fault) -> bool:
    if fault.cause == "missing-description":
        return bool(fault.fixes and list(fault.fixes()))
    return fault.cause != "no-frontmatter"


def _plugin_skill(data: bytes, plugin: str, folder: str, by_name: bool) -> Verdict:
    document, fault, _ = read(data)
    if is_switched_off(document):
        return skipped(document)
    name = document.get("name") if by_name else None
    name = (trim(name).removeprefix(f"{plugin}:") if isinstance(name, str) else "") or folder
    description = scalar_text(document.get("description"))
    is_described = bool(description or document.get("when_to_use"))
    if not (fault or is_described or is_manual(document)):
        fault = description_fault(document)
    return Verdict(
        document,
        faults=(fault,) if fault else (),
        name=f"{plugin}:{re.sub('[^A-Za-z0-9_-]', '-', name)}",
        description=listing(document, description or first_line(document.body) or "Skill"),
        listed=is_described and not is_manual(document),
        status=Status.DEGRADED if fault else Status.LOADS,
    )


def is_manual(document: Document) -> bool:
    return _is_true(document.get("disable-model-invocation"))


def _is_true(value: Any) -> bool:
    return scalar_text(value).lower() in ("true", "yes", "on", "1")


def first_line(body: str) -> str:
    line = trim(trim(body).partition("\n")[0])
    return shorten(re.sub(r"^#+\s+", "", line), limit("stand-in-description"), "...")


def listing(document: Document, description: str) -> str:
    """The skill's line in the model's list, before `<` and `>` are escaped."""
    if (when := document.get("when_to_use")) not in (None, ""):
        description += f" - {string(when)}"
    return shorten(UNSEEN.sub(" ", description), limit("listed-description"), "…")
