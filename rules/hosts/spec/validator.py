"""Whether the reference validator accepts one `SKILL.md`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from unicodedata import normalize

from rules.formats import edits, faults
from rules.formats.frontmatter import cut
from rules.formats.yaml import Dialect, parse_yaml
from rules.hosts.causes import EXTRA_FIELDS, FOLDER_NAME, read_by_hosts
from rules.hosts.markdown import too_long
from rules.hosts.skill_files import SKILLS_FOLDER
from rules.hosts.spec import facts
from rules.hosts.verdict import Verdict
from rules.model.definition import SKILL_FILE, Document, Fault
from rules.model.words import code, nearest, sentences, series

DIALECT = Dialect(scalars="text", flow=False, anchors=False, tags=False, tabs=False, indented=False)


def validate(data: bytes, folder: str, extra: tuple[str, ...]) -> Verdict:
    if fault := faults.not_utf8(data):
        return Verdict(Document(data), (fault,))
    text = data.decode().replace("\r\n", "\n")
    # The frontmatter ends at the next `---`, wherever that stands.
    parts = text.split("---", 2)
    if parts[0] or len(parts) < 3:
        return Verdict(Document(data, body=text), (faults.no_frontmatter(data, bom_ok=False),))
    parsed = parse_yaml(parts[1], DIALECT)
    end = parts[1].count("\n") + 1
    meant = cut(text)
    body, body_line = meant[1:] if meant else (parts[2], end)
    document = Document(data, parsed.fields, body, body_line)
    if parsed.error:
        found = [faults.bad_yaml(data, parsed.error) if meant else faults.no_frontmatter(data)]
    else:
        found = list(_field_faults(document, folder, extra))
    if found and meant and "---" in meant.yaml and (not parsed.error or parsed.error.line >= end):
        found = [faults.early_end(data, end)]
    name, description = (_text(document, key) or None for key in ("name", "description"))
    return Verdict(document, tuple(found), name and normalize("NFKC", name), description)


def _text(document: Document, key: str) -> str:
    value = document.get(key)
    return value.strip() if isinstance(value, str) else ""


def _field_faults(document: Document, folder: str, extra: tuple[str, ...]) -> Iterator[Fault]:
    folder = normalize("NFKC", folder)
    for key in ("name", "description", "compatibility"):
        value, limit = document.get(key, ""), facts()["max_length"][key]
        if key == "name" and isinstance(value, str):
            value = normalize("NFKC", value.strip())
        if not isinstance(value, str):
            yield faults.wrong_type(document, key)
        elif key != "compatibility" and not value.strip():
            usable = key == "name" and folder != SKILLS_FOLDER and not _name_problem(folder, folder)
            yield faults.missing_key(document, key, folder if usable else None)
        elif len(value) > limit:
            yield too_long(document, key, len(value), limit)
        elif key == "name" and (problem := _name_problem(value, folder)):
            yield _bad_name(document, value, folder, problem)
    absent = [key for key in ("name", "description") if key not in document.fields]
    unknown = [key for key in document.fields if key not in (*facts()["keys"], *extra)]
    # A misspelt `name` or `description` has been reported as the missing one.
    if unknown := [key for key in unknown if not nearest(key, absent, cutoff=0.85)]:
        yield _extra_fields(document, unknown)


def _name_problem(name: str, folder: str) -> str | None:
    if name != name.lower() or not all(c.isalnum() or c == "-" for c in name):
        return "may hold only lower-case letters, digits and hyphens"
    if "--" in name or name != name.strip("-"):
        return "may not have a hyphen first, last or doubled"
    return f"differs from its folder's name, {code(folder)}" if name != folder else None


def _bad_name(document: Document, name: str, folder: str, problem: str) -> Fault:
    cause = FOLDER_NAME if problem.startswith("differs") else "bad-name"
    fault = Fault(cause, f"the name {code(name)} {problem}", *document.span("name"))
    own = _as_name(name.rpartition(":")[2])  # a host adds a plugin's prefix itself
    if folder == SKILLS_FOLDER and cause == FOLDER_NAME:
        reason = f"it lies directly in {code(folder)}, without a folder of its own"
        remedy = f"Move it to {code(f'{folder}/{own}/{SKILL_FILE}')}."
        return replace(fault, reason=reason, remedy=remedy)
    is_usable = folder != SKILLS_FOLDER and not _name_problem(folder, folder)
    if is_usable and own.replace("-", "") == folder.replace("-", ""):
        rename = partial(edits.set_value, document, "name", folder)
        return replace(fault, remedy=f"Set it to {code(folder)}.", fixes=rename)
    # A name of other words may be the right one, and the folder's the wrong one.
    if own == name:
        ways = [f"rename the folder to {code(own)}"]
    else:
        ways = [f"call both the skill and its folder {code(own or _as_name(folder))}"]
    if is_usable:
        ways = [f"set it to {code(folder)}", *(ways if own else [])]
    elif not (own or _as_name(folder)):
        ways = ["give the skill and its folder one such name"]
    remedy = ", or ".join(ways)
    return replace(fault, remedy=f"{remedy[0].upper()}{remedy[1:]}.")


def _as_name(text: str) -> str:
    """The author's words as a valid name, or nothing if there are none."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text).lower())
    return "-".join(words)[: facts()["max_length"]["name"]].strip("-")


def _extra_fields(document: Document, unknown: list[str]) -> Fault:
    keys = series([code(key) for key in unknown])
    reason = f"{keys} {'is not one' if len(unknown) == 1 else 'are not any'} of its fields"
    line = document.span(unknown[0])[0]
    meant = nearest(unknown[0], facts()["keys"], cutoff=0.85) if len(unknown) == 1 else None
    if meant is None or read_by_hosts(unknown):
        return Fault(EXTRA_FIELDS, reason, line, line, _where_to_keep(unknown))
    rename = partial(edits.rename_key, document, unknown[0], meant)
    return Fault(EXTRA_FIELDS, reason, line, line, f"Write it as `{meant}`.", rename)


def _where_to_keep(keys: list[str]) -> str:
    """Only what merely describes a skill may move: any other key may be some tool's switch."""
    read = read_by_hosts(keys)
    labels = [key for key in keys if key.lower() in facts()["labels"] and key not in read]
    advice = []
    if read:
        them = "it" if len(read) == 1 else "them"
        advice.append(f"Leave {series([*map(code, read)])} in place for the hosts that read {them}")
    if labels:
        advice.append(f"Move {series([*map(code, labels)])} under `metadata`")
    if others := [key for key in keys if key not in (*read, *labels)]:
        advice.append(f"Remove {series([*map(code, others)])} if no tool needs that")
    return sentences(*advice)
