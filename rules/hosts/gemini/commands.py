"""What Gemini CLI makes of one command, which is a TOML file."""

import re
from collections.abc import Iterator
from typing import Any

from rules.formats import faults, toml_edits
from rules.formats.faults import bom_fault
from rules.formats.frontmatter import BOM
from rules.formats.toml import STRING, Toml, parse_toml
from rules.formats.toml_faults import bad_toml
from rules.hosts.shapes import describe
from rules.hosts.verdict import Verdict, skipped
from rules.model.definition import Document, Fault, Status
from rules.model.words import clip, code

LONGEST_NAME_PART = 50
PROMPT_LOOKALIKES = ("template", "content", "instructions", "body", "text", "Prompt")


def command_name(parts: tuple[str, ...]) -> str:
    """What is typed after the slash, for the path below `commands`."""
    *folders, file = parts
    words = (re.sub(r"[^\w.-]", "_", part, flags=re.ASCII) for part in (*folders, file[:-5]))
    return ":".join(w if len(w) <= LONGEST_NAME_PART else w[:47] + "..." for w in words)


def read_command(data: bytes, name: str) -> Verdict:
    toml = parse_toml(data)
    if toml.error:
        wide = faults.not_utf8(data) if b"\0" in data[:4] else None
        return skipped(Document(data), wide or bad_toml(toml, toml.error))
    prompt, description = toml.values.get("prompt"), toml.values.get("description")
    body = _readable(prompt) if isinstance(prompt, str) else ""
    document = Document(data, toml.fields(), body, toml.first_text_line(("prompt",)))
    if fault := next(_newer_toml(toml), None) or _shape_fault(document):
        return skipped(document, fault)
    description = _readable(description) if description else None
    if unclosed := _unclosed_injection(document):
        return Verdict(document, (unclosed,), name, description, False, Status.DEGRADED)
    return Verdict(document, name=name, description=description, listed=False)


def _readable(text: str) -> str:
    """The text with the replacement character for each byte that was not UTF-8."""
    return re.sub("[\udc80-\udcff]", "\ufffd", text)


def _newer_toml(toml: Toml) -> Iterator[Fault]:
    """What today's TOML allows and the TOML 0.5 of this host does not."""
    if toml.text.startswith(BOM):
        yield bom_fault(toml.data)
    for statement in toml.statements:
        written = toml.text[slice(*statement.value)]
        lines = statement.line, statement.end_line
        for text in re.findall(STRING, written):
            escapes = re.findall(r"\\(.)", text) if text.startswith('"') else []
            if "e" in escapes or "x" in escapes:
                reason = "its TOML has no `\\e` or `\\x` escape"
                yield Fault("bad-toml", reason, *lines, "Double the backslash.")
            if len(text) > 6 and re.search(r"""(?<!\\)"{4}\Z|'{4}\Z""", text):
                reason = "a quote just before the closing three ends the text early"
                last = statement.end_line
                yield Fault("bad-toml", reason, last, last, "Put a line break between them.")
        if written.startswith("{") and re.search(r"\n|,\s*\}", re.sub(STRING, "", written)):
            reason = "its TOML allows no line break or last comma in `{...}`"
            yield Fault("bad-toml", reason, *lines, "Write it on one line.")
    for key, value in toml.values.items():
        if _is_mixed(value):
            reason = f"{code(key)} is a list of values of different types"
            yield Fault("bad-toml", reason, *toml.span((key,)), "Quote them all.")


def _is_mixed(value: Any) -> bool:
    return isinstance(value, list) and len({type(item) for item in value}) > 1


def _shape_fault(document: Document) -> Fault | None:
    if "prompt" not in document.fields:
        meant = next((key for key in PROMPT_LOOKALIKES if key in document.fields), None)
        if meant is None:
            return Fault("missing-prompt", "it has no `prompt`", remedy="Add one above any table.")
        line = document.span(meant)[0]
        return Fault(
            "missing-prompt",
            f"it has {code(meant)} but no `prompt`",
            line,
            line,
            "Write the key as `prompt`.",
            lambda: toml_edits.rename_key(document, meant, "prompt"),
        )
    for key in ("prompt", "description"):
        if not isinstance(value := document.get(key, ""), str):
            reason = f"{code(key)} must be text, not {describe(value)}"
            return Fault(f"{key}-type", reason, *document.span(key), "Quote it.")
    return None


def injections(prompt: str, opener: str) -> Iterator[tuple[int, str | None]]:
    """Where each `!{...}` or `@{...}` starts, and what it holds. None if it is never closed."""
    start, depth = 0, 0
    for brace in re.finditer(rf"{opener}?\{{|\}}", prompt):
        if depth:
            depth += -1 if brace[0] == "}" else 1
            if not depth:
                yield start, prompt[start + 2 : brace.start()].strip()
        elif brace[0].startswith(opener):
            start, depth = brace.start(), 1
    if depth:
        yield start, None


def _unclosed_injection(document: Document) -> Fault | None:
    prompt = document.body
    for opener in "@!":
        for start, content in injections(prompt, opener):
            if content is None:
                line = document.body_line + prompt.count("\n", 0, start)
                line = min(line, document.span("prompt")[1])
                written = clip(prompt[start:].partition("\n")[0], 30)
                return Fault(
                    "unclosed-injection",
                    f"the braces of {code(written)} are never closed",
                    line,
                    line,
                    "Balance them.",
                    outcome="offers this command but cannot run it",
                )
    return None
