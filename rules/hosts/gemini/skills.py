"""What Gemini CLI makes of one `SKILL.md`. It reads the name and the description, and no more."""

import re
from collections.abc import Iterable
from itertools import takewhile

from rules.formats import faults
from rules.formats.frontmatter import BOM
from rules.hosts import js_yaml
from rules.hosts.gemini.frontmatter import cut
from rules.hosts.verdict import Verdict, skipped
from rules.model.definition import Document, Field

KEYS = ("name", "description")
KEY_LINE = re.compile(r"([ \t]*)(name|description)[ \t]*:(.*)", re.IGNORECASE | re.DOTALL)
OTHER_KEY = re.compile(r"([ \t]*)[\w-]+[ \t]*:", re.ASCII)


def read_skill(data: bytes, folder: str) -> Verdict:
    text = _decoded(data)
    if (found := cut(text)) is None:
        return skipped(Document(data, body=text), faults.no_frontmatter(data))
    parsed = js_yaml.parse(found.yaml, js_yaml.VERSION_4)
    fields = dict(parsed.fields)
    if not all(key in fields and isinstance(fields[key].value, str) for key in KEYS):
        fields |= _line_by_line(re.split(r"\r?\n", found.yaml))
    document = Document(data, fields, found.body, found.body_line, repaired=bool(parsed.error))
    name, description = (document.get(key) for key in KEYS)
    if isinstance(name, str) and isinstance(description, str):
        return Verdict(document, name=re.sub(r'[:\\/<>*?"|]', "-", name), description=description)
    if parsed.error:
        return skipped(document, faults.bad_yaml(data, parsed.error))
    if not isinstance(name, str):
        return skipped(document, faults.missing_key(document, "name", folder))
    return skipped(document, faults.missing_key(document, "description"))


def _decoded(data: bytes) -> str:
    """A byte order mark decides the encoding of a skill, though not of an agent."""
    marked = (codec for mark, codec in faults.WIDE if data.startswith(mark) and b"-" not in mark)
    if codec := next(marked, None):
        return data.decode(codec, errors="replace")
    return data.decode(errors="replace").removeprefix(BOM)


def _line_by_line(lines: list[str]) -> dict[str, Field]:
    """The two fields as they are picked out when YAML does not give both as text."""
    fields = {}
    for index, line in enumerate(lines):
        if not (found := KEY_LINE.match(line)):
            continue
        key, first = found[2].lower(), found[3].strip()
        below: list[str] = []
        if key == "description":
            following = (lines[place] for place in range(index + 1, len(lines)))
            below = _continuation(following, indent=len(found[1]))
            first = "" if re.fullmatch(r"[>|][-+]?", first) else first
        text = " ".join(filter(None, [first, *below]))
        is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
        fields[key] = Field(text[1:-1] if is_quoted else text, index + 2, index + 2 + len(below))
    return fields


def _continuation(following: Iterable[str], indent: int) -> list[str]:
    def continues(line: str) -> bool:
        key = OTHER_KEY.match(line)
        if line.lstrip(" \t")[:1] in ("", "#") or KEY_LINE.match(line):
            return False
        return not key or len(key[1]) > indent

    return [line.strip() for line in takewhile(continues, following)]
