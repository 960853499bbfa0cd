from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from rules.analysis.parts.inventory import configured_parts
from rules.checks.examples import reviewer
from rules.formats import json_spans
from rules.formats.entries import split_entries
from rules.formats.frontmatter import Lines
from rules.formats.patterns import late
from rules.formats.yaml import Dialect, parse_yaml
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Document
from rules.model.finding import Hit, Severity
from rules.model.fix import Fix
from rules.model.rule import ALL_PROMPTS, Reach, part_of, rule
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import code, sentences, series

KEY_LINE = late(r"(?m)^([ \t]*[\w-]+):(?:\s|\Z)")
SECOND = late(r"(?s)(\s*)---[ \t\r]*\n([\w-]+:.{0,5000}?\n)---[ \t\r]*(?:\n|\Z)")
COMMENT_KEY = late(r"\W|_|comment")  # JSON has no comments, so people repeat such keys
MOST_IN_A_FILE = 20
UNIQUE_KEYS = Dialect(merges=True, controls=True, commas=True, indented=False)


class RepeatedKey(NamedTuple):
    key: str
    line: int
    end_line: int
    is_same: bool  # it repeats the value too


@rule(
    "duplicate-key",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A key is given twice in frontmatter, in a manifest or in a host's settings, or a "
    "file has frontmatter twice.",
    why="The host takes the last value and says nothing, so whoever reads the first is misled. "
    "Strict readers refuse the file.",
    fix="Deletes the second, if the two are the same.",
    bad=reviewer("tools: Read", "model: haiku", "tools: Read"),
    good=reviewer("tools: Read", "model: haiku"),
)
def check(view: View) -> Iterator[Hit]:
    for path, readings in view.by_path.items():
        hosted = [d for d in readings if d.is_hosted]
        if any(fault.cause == "duplicate-key" for d in hosted for fault in d.faults):
            continue  # a host refuses the file for it, which is reported as a failure to load
        reading = next((d for d in hosted if d.is_sound), None)
        if reading and path.endswith(".md"):
            yield from map(partial(_hit, reading), reading.document.fact(_repeated_keys))
            yield from _second_frontmatter(reading)


def _second_frontmatter(definition: Definition) -> Iterator[Hit]:
    """A hit if the prompt opens with frontmatter too, as when a tool has put its own on top."""
    document = definition.document
    may_have_one = document.fields and "---" in document.body[:20]
    if not (may_have_one and (second := SECOND.match(document.body))):
        return
    known = host_of(definition).known_keys(definition.kind)
    if keys := [code(key) for key in dict.fromkeys(KEY_LINE.findall(second[2])) if key in known]:
        line = document.body_line + second[1].count("\n")
        message = (
            f"{host_of(definition).short_title} reads only the first frontmatter, and gives this "
            f"one to the model as text, with its {series(keys)}. Merge the two."
        )
        yield Hit(definition.path, line, line, message, "---")


@part_of("duplicate-key", reach=Reach.TREE)
def in_json(view: View) -> Iterator[Hit]:
    return iter(view.fact(_in_json_files))


def _in_json_files(view: View) -> list[Hit]:
    fleet = view.fleet
    paths = {part.path for part in view.fact(configured_parts).found}
    paths.update(plugin.manifest for plugin in fleet.plugins if plugin.manifest)
    paths.update(marketplace.path for marketplace in fleet.marketplaces)
    paths -= {broken.path for broken in fleet.manifest_faults if broken.lost}
    hits = []
    for path in sorted(path for path in paths if path.endswith(".json")):
        with suppress(Unreadable):
            for key, line in fleet.sources.parsed(path, json_spans.repeated_members)[
                :MOST_IN_A_FILE
            ]:
                message = f"{code(key)} is given twice, so its first value is lost. Keep one."
                if not COMMENT_KEY.match(key):
                    hits.append(Hit(path, line, line, message, key))
    return hits


def _repeated_keys(document: Document) -> list[RepeatedKey]:
    """All at the top level, or else the first that is nested."""
    if not document.fields:
        return []
    head = document.data.split(b"\n", document.body_line - 1)[: document.body_line - 1]
    text = b"\n".join(head[1:-1]).decode(errors="replace") + "\n"
    keys = KEY_LINE.findall(text)
    if len(keys) == len(set(keys)):
        return []
    if found := list(_at_top_level(document, Lines.of(text.encode()).lines)):
        return found
    error = parse_yaml(text, UNIQUE_KEYS, first_line=2).error
    if error and error.kind == "duplicate-key":
        key = text.split("\n")[error.line - 2].partition(":")[0].strip(" \t-")
        return [RepeatedKey(key, error.line, error.line, is_same=False)]
    return []


def _at_top_level(document: Document, lines: list[str]) -> Iterator[RepeatedKey]:
    first_text: dict[str, str] = {}
    line = 2
    for entry in split_entries(lines):
        text = "".join(entry.lines).rstrip()
        if entry.key in first_text and document.span(entry.key)[0] >= line:
            end_line = line + text.count("\n")
            yield RepeatedKey(entry.key, line, end_line, text == first_text[entry.key])
        elif entry.key:
            first_text.setdefault(entry.key, text)
        line += len(entry.lines)


def _hit(reading: Definition, repeated: RepeatedKey) -> Hit:
    key, line, end_line, is_same = repeated
    effect = "" if is_same else f"{host_of(reading).short_title} takes the last."
    strict = "Strict YAML readers refuse the file. Keep one."
    message = sentences(f"{code(key)} is given twice.", effect, strict)
    fixes = partial(_deleting, reading.document, repeated) if is_same else None
    return Hit(reading.path, line, end_line, message, key, fixes=fixes)


def _deleting(document: Document, repeated: RepeatedKey) -> list[Fix]:
    title = f"Delete the second {code(repeated.key)}"
    return Lines.of(document.data).fix(title, repeated.line - 1, repeated.end_line, [])
