"""What Codex makes of one `SKILL.md`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rules.formats import faults
from rules.formats.yaml import Dialect, Parsed, YamlError, parse_yaml
from rules.hosts.codex import facts
from rules.hosts.markdown import cut_at, parse_like_libyaml, too_long, yaml_fault
from rules.hosts.verdict import Verdict
from rules.model.definition import Document, Fault
from rules.model.fix import decode, split_lines

DIALECT = Dialect(duplicates="top", scalars="text-or-null", indented=False)
FENCE = re.compile(r"^[^\S\n]*+---[^\S\n]*+(?:\n|\Z)", re.M)
READ_KEYS = ("name", "description", "metadata")
COMMENT = re.compile(r"(?:^|\s)#")


def read_skill(data: bytes, folder: str) -> Verdict:
    if fault := faults.not_utf8(data):
        return Verdict(Document(data), (fault,))
    text = decode(data)
    cut = cut_at(text, FENCE)
    if cut is None:
        return Verdict(Document(data, body=text), (faults.no_frontmatter(data, bom_ok=False),))
    parsed = _parse(cut.yaml)
    document = Document(data, parsed.fields, cut.body, cut.body_line)
    found = [yaml_fault(data, parsed.error)] if parsed.error else list(_type_faults(document))
    if found and (mended := _repair(cut.yaml)) != cut.yaml:
        second = _parse(mended)
        repaired = replace(document, fields=second.fields, repaired=True)
        if not second.error:
            document, found = repaired, list(_type_faults(repaired))
    if found:
        return Verdict(document, tuple(found))
    name = _one_line(document.get("name")) or _one_line(folder)
    description = _one_line(document.get("description"))
    if len(name) > (limit := facts()["max_skill_name"]):
        found.append(too_long(document, "name", len(name), limit))
    if not description:
        found.append(faults.missing_key(document, "description"))
    return Verdict(document, tuple(found), name, description or None)


def _one_line(value: str | None) -> str:
    return " ".join((value or "").split())


def _parse(yaml: str) -> Parsed:
    parsed = parse_like_libyaml(yaml, DIALECT)
    for key, line in parsed.repeated:
        if key in READ_KEYS:
            return Parsed(error=YamlError("duplicate-key", f"`{key}` is set twice", line))
    return parsed


def _type_faults(document: Document) -> Iterator[Fault]:
    for key in ("name", "description"):
        if isinstance(document.get(key), list | dict):
            yield faults.wrong_type(document, key)
    metadata = document.get("metadata", {})
    if metadata is None:
        # Nothing after the colon passes for a mapping; `null` written out does not.
        written = split_lines(decode(document.data))[document.span("metadata")[0] - 1]
        if re.search(r":\s+(?:~|null|Null|NULL)", written):
            yield faults.wrong_type(document, "metadata", "a mapping")
    elif not isinstance(metadata, dict):
        yield faults.wrong_type(document, "metadata", "a mapping")
    elif isinstance(metadata.get("short-description"), list | dict):
        reason = "`metadata.short-description` is not text"
        yield Fault("metadata-type", reason, *document.span("metadata"), "Quote it.")


def _repair(yaml: str) -> str:
    """Codex's one retry: quote each one-line value that holds `: ` or only looks like a list."""
    lines, block_indent = yaml.split("\n"), None
    for number, line in enumerate(lines):
        indent = len(line) - len(line.lstrip(" "))
        if block_indent is not None and (not line.strip() or indent > block_indent):
            continue
        block_indent = None
        key, _, rest = line.partition(":")
        value = COMMENT.split(rest, 1)[0].strip()
        if not (key.strip() and rest[:1].isspace() and value) or value[0] in "\"'":
            continue
        if value[0] in "|>":
            block_indent = indent
        elif re.search(r":\s", value) or (value[0] in "[{@`" and _is_invalid(value)):
            lines[number] = "{}: '{}'".format(key, value.replace("'", "''"))
    return "\n".join(lines)


def _is_invalid(value: str) -> bool:
    return parse_yaml(f"key: {value}", DIALECT).error is not None
