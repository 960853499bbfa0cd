"""How OpenCode reads a Markdown file: as gray-matter does, with one attempt at a repair."""

import re
from dataclasses import replace
from typing import NamedTuple

from rules.formats import faults
from rules.formats.frontmatter import BOM
from rules.hosts import js_yaml
from rules.model.definition import Document, Fault

REPAIRABLE = re.compile(r"---\r?\n(.*?)\r?\n---", re.DOTALL)
WITH_COLON = re.compile(r"""([A-Za-z_]\w*)\s*+:\s*+(?!["'])(.*:.*)""", re.ASCII)
LANGUAGES = ("", "yaml", "yml", "json")


class Matter(NamedTuple):
    document: Document
    fault: Fault | None = None  # why the fields, or the prompt, are not what was written
    is_refused: bool = False  # the file is passed over altogether


def read_matter(data: bytes) -> Matter:
    """Where the repair changes nothing, a cache hands back the file as if it had no frontmatter."""
    written = data.decode(errors="replace")
    text = written.removeprefix(BOM)
    bare = Document(data, body=text)
    if not text.startswith("---") or text.startswith("----"):
        fault = faults.no_frontmatter(data)
        return Matter(bare, None if fault.cause == "no-frontmatter" else fault)
    opener = re.match(r"---([^\n]*?)(?=\r?\n)", text)
    if not opener or opener[1].strip().lower() not in LANGUAGES:
        return Matter(bare, faults.no_frontmatter(data))
    yaml, closer, body = text[opener.end() :].partition("\n---")
    body = body.removeprefix("\r").removeprefix("\n")
    body_line = text.count("\n", 0, len(text) - len(body)) + 1
    parsed = js_yaml.parse(yaml, js_yaml.VERSION_3, first_line=1)
    unclosed = None if closer else faults.no_frontmatter(data)
    if parsed.error is None:
        return Matter(Document(data, parsed.fields, body, body_line), unclosed)
    fault = unclosed or faults.bad_yaml(data, parsed.error)
    if parsed.error.kind == "not-mapping":
        # What lies between two rules of a plain document is no frontmatter.
        return Matter(Document(data, {}, body, body_line), fault)
    return _after_repair(written, Document(data, {}, body, body_line), fault) or Matter(bare, fault)


def _after_repair(written: str, empty: Document, fault: Fault) -> Matter | None:
    """Each top-level value that holds a colon is made a block. None if nothing changes."""
    found = REPAIRABLE.match(written)
    if not found:
        return None
    lines = re.split(r"\r?\n", found[1])
    # A carriage return breaks the line for the parser, and leaves the line numbers as they are.
    mended = [
        f"{pair[1]}: |-\r  {pair[2].strip()}" if (pair := WITH_COLON.fullmatch(line)) else line
        for line in lines
    ]
    if "\n".join(mended) == found[1]:
        return None
    parsed = js_yaml.parse("\n".join(mended), js_yaml.VERSION_3)
    if parsed.error:
        return Matter(empty, fault, is_refused=True)
    return Matter(replace(empty, fields=parsed.fields, repaired=True))
