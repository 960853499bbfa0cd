"""Faults that hosts share, worded once, each naming its cause even when that cannot be seen."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from rules.formats import edits, repair
from rules.formats.entries import KEY, split_entries
from rules.formats.fences import INVISIBLE, fence_fault, runs_into_prompt
from rules.formats.frontmatter import BOM, Lines
from rules.formats.yaml import STRICT, YamlError, type_name
from rules.model.definition import Document, Fault
from rules.model.fix import Fix, apply_fixes, decode
from rules.model.words import code, nearest

WIDE = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (b"-\0-\0-\0", "utf-16-le"),
    (b"\0-\0-\0-", "utf-16-be"),
)
REMEDIES = {
    "syntax": "Quote the value, or write it as an indented `|` block.",
    "duplicate-key": "Keep one of the two.",
    "refused": "Write it as plain values and indented lists.",
    "not-mapping": "Write one `key: value` on each line.",
    "too-complex": "Write the values out plainly.",
}
# Syntax errors that quoting does not mend, by a phrase of their reason.
OTHER_REMEDIES = {
    r"\btab\b|special space": "Use ordinary spaces.",
    "control character": "Remove it.",
    "no space after": "Add one.",
    "full-width colon": "Use an ordinary colon and a space.",
    "merge conflict": "Resolve the conflict.",
    "backslash": "Double the backslash, or use single quotes.",
    "never closed": "Close it.",
    "does not fit the indentation": "Line it up with the key or item that it belongs beside.",
}
COMMENT = re.compile(r"(?<!\s)\s++#.*")
BOM_REASON = "it starts with an invisible byte order mark (BOM)"
BOM_TITLE = "Remove the byte order mark"
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def bom_fault(data: bytes) -> Fault:
    """The fault of a JSON or TOML file that starts with a byte order mark."""
    return Fault(
        "bom",
        BOM_REASON,
        remedy=f"{BOM_TITLE}.",
        fixes=lambda: Lines.of(data).rewrite(BOM_TITLE, decode(data).removeprefix(BOM)),
    )


def no_frontmatter(data: bytes, bom_ok: bool = True) -> Fault:
    """Why a host found no frontmatter. The cause `no-frontmatter` means a plain document."""
    if wide := _wide(data):
        return wide
    text = decode(data)
    if not bom_ok and text.startswith(BOM + "---"):
        return _resave("bom", BOM_REASON, BOM_TITLE, data, text[1:])
    if re.match(rf"{BOM}?--- *\r(?!\n)", text):
        reason = "its lines end in a bare carriage return (CR)"
        return _resave("cr-only", reason, "Use line feeds", data, re.sub("\r\n?", "\n", text))
    return fence_fault(data)


def _resave(cause: str, reason: str, title: str, data: bytes, text: str, line: int = 1) -> Fault:
    def fixes() -> list[Fix]:
        return Lines.of(data).rewrite(title, text, "name", "description") if text else []

    return Fault(cause, reason, line, line, f"{title}.", fixes)


def _wide(data: bytes) -> Fault | None:
    codec = next((codec for mark, codec in WIDE if data.startswith(mark)), None)
    if codec is None:
        return None
    try:
        text = data.decode(codec)
    except UnicodeDecodeError:
        text = ""
    return _resave("utf-16", f"it is saved as {codec[:6].upper()}", "Save it as UTF-8", data, text)


def not_utf8(data: bytes) -> Fault | None:
    if wide := _wide(data):
        return wide
    try:
        data.decode()
    except UnicodeDecodeError as error:
        reason = f"it is not UTF-8 (byte 0x{data[error.start]:02X}, as in Latin-1 or Windows-1252)"
        line = data.count(b"\n", 0, error.start) + 1
        return _resave("not-utf8", reason, "Save it as UTF-8", data, _from_latin(data), line)
    return None


def _from_latin(data: bytes) -> str:
    """Stray bytes read as Windows-1252. Empty if long runs of them suggest another alphabet."""
    text = decode(data)
    if re.search("[\udc80-\udcff]{4}|[\udc81\udc8d\udc8f\udc90\udc9d]", text):
        return ""
    return re.sub("[\udc80-\udcff]", lambda m: bytes([ord(m[0]) - 0xDC00]).decode("cp1252"), text)


def bad_yaml(data: bytes, error: YamlError) -> Fault:
    line, remedy = error.line, REMEDIES[error.kind]
    if error.kind == "too-complex":
        reason = f"its frontmatter is unsafe to read: {error.reason}"
        return Fault("too-complex", reason, line, line, remedy)
    file = Lines.of(data)
    is_open = (
        error.kind == "syntax" and (file.closer or 0) < repair.MAX_LINES and runs_into_prompt(file)
    )
    if is_open and (fault := fence_fault(data)).cause == "unclosed":
        return fault
    if error.kind == "syntax":
        remedy = next((v for k, v in OTHER_REMEDIES.items() if re.search(k, error.reason)), remedy)
    if error.kind == "refused":
        dialect, what = replace(STRICT, flow=False), "is not the plain YAML that it needs"
    else:
        dialect, what = STRICT, "is not valid YAML"
    reason = f"its frontmatter {what} ({error.reason})"
    return Fault("bad-yaml", reason, line, line, remedy, lambda: repair.repair_yaml(data, dialect))


def early_end(data: bytes, line: int) -> Fault:
    """The fault of a `---` within a line, for hosts that end the frontmatter even there."""

    def fixes() -> Iterator[Fix]:
        file = Lines.of(data)
        if file.closer is None or file.closer < line:
            return
        entries = split_entries(file.lines[1 : file.closer])
        keys = [entry.key for entry in entries if "---" in "".join(entry.lines)]
        new = [re.sub("-{3,}", "--", text) for text in file.lines[1 : file.closer]]
        for fix in file.fix("Shorten `---` to `--`", 1, file.closer, new, *keys):
            yield fix
            # What the dashes cut off may be bad YAML itself.
            for mend in repair.repair_yaml(apply_fixes(data, [fix])):
                yield from edits.in_turn(data, [fix, mend])

    reason = "`---` inside the frontmatter ends it early, so what follows is lost"
    return Fault("early-end", reason, line, line, "Write the dashes another way.", fixes)


def missing_key(document: Document, key: str, value: Any = None) -> Fault:
    """The fault of a key that is absent or empty. Its fix adds `value`, if one is given."""
    cause = f"missing-{key}"

    def add() -> list[Fix]:
        return edits.add_key(document, key, value) if value else []

    if key in document.fields:
        line, end_line = document.span(key)
        written = Lines.of(document.data).lines[line - 1].partition(":")[2]
        if written.strip().startswith("#") and key == "description":
            reason = f"{code(key)} starts with `#`, which makes it a comment"
            quote = partial(_as_text, document, key)
            return Fault(cause, reason, line, end_line, remedy="Quote it.", fixes=quote)
        reason = f"{code(key)} is empty"
        return Fault(cause, reason, line, end_line, remedy="Fill it in.", fixes=add)
    for other in document.fields:
        is_jumbled = sorted(other) == sorted(key)  # too far for `nearest` in a short word
        if nearest(other, [key], cutoff=0.85) or other.lower() == key[:4] or is_jumbled:
            return _misspelt(document, cause, other, key)
    for number, text in enumerate(Lines.of(document.data).lines[1 : document.body_line - 1], 2):
        if (match := KEY.match(text)) and match[2] == key and match[3] is None:
            reason = f"{code(key)} has no ordinary space after its colon"
            fixes = partial(repair.repair_yaml, document.data)
            return Fault(cause, reason, number, number, remedy="Add one.", fixes=fixes)
    remedy = f"Add {code(key)} to the frontmatter."
    return Fault(cause, f"it has no {code(key)}", remedy=remedy, fixes=add)


def _misspelt(document: Document, cause: str, written: str, key: str) -> Fault:
    reason = f"it has {code(written)} but no {code(key)}"
    if written.lower() == key:
        reason += ", and keys are case-sensitive"
    elif hidden := next((c for c in written if c in INVISIBLE), None):
        reason = f"the key {code(key)} holds an invisible character (U+{ord(hidden):04X})"
    line = document.span(written)[0]
    remedy = f"Write the key as {code(key)}."
    rename = partial(edits.rename_key, document, written, key)
    return Fault(cause, reason, line, line, remedy=remedy, fixes=rename)


def wrong_type(document: Document, key: str, wanted: str = "text") -> Fault:
    value = document.get(key)

    def fixes() -> list[Fix]:
        if value is None:
            return edits.remove_key(document, key)
        if wanted == "text":
            return _as_text(document, key)
        if wanted == "a boolean" and str(value).lower() in TRUTHS:
            return edits.set_value(document, key, TRUTHS[str(value).lower()])
        if wanted == "a list" and isinstance(value, str):
            return edits.set_value(document, key, [word.strip() for word in value.split(",")])
        return []

    remedy = "Quote it." if wanted == "text" and value is not None else f"Make it {wanted}."
    reason = f"{code(key)} is {type_name(value)}, not {wanted}"
    line, end_line = document.span(key)
    return Fault(f"{key}-type", reason, line, end_line, remedy=remedy, fixes=fixes)


def _as_text(document: Document, key: str) -> list[Fix]:
    """The fix that makes a value the text that it was written as."""
    file = Lines.of(document.data)
    line, end = document.span(key)
    head, colon, written = file.lines[line - 1].partition(":")
    value = document.get(key)
    if line < end:
        return list(repair.repair_yaml(document.data))
    if not colon or value in ([], {}):
        return []
    if isinstance(value, list) and len(value) == 1 and key == "name":
        return edits.set_value(document, key, str(value[0]))
    text, comment = written.strip(), ""
    if value is not None and (found := COMMENT.search(text, max(map(text.rfind, "]}")))):
        text, comment = text[: found.start()], found[0]
    new = f"{head}: {edits.quote(text)}{comment}"
    return file.fix(f"Quote {code(key)}", line - 1, line, [new], key)
