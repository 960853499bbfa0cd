"""What several hosts share in reading a Markdown definition."""

import re
from collections.abc import Iterable
from dataclasses import replace

from rules.formats.faults import bad_yaml
from rules.formats.frontmatter import Cut, Lines
from rules.formats.yaml import Dialect, Parsed, YamlError, parse_yaml
from rules.hosts.tree import File, Tree
from rules.model.definition import SKILL_FILE, Definition, Document, Fault
from rules.model.fix import Fix, decode
from rules.model.words import code

OLD_BREAK = re.compile("[\x85\u2028\u2029]")
TAB_LINE = re.compile(r"^\t[ \t]*\r?$", re.M)
TAB_IN_BLOCK = re.compile(r"^[\w-]+: +[|>][+-]? *\r?\n(?: *\r?\n)*+ +\t", re.M)
SURROGATES = re.compile(r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")
NOT_MARKDOWN = Fault(
    "wrong-form",
    "only files whose name ends in `.md` are read",
    remedy="Rename it to `NAME.md`. If it is in another host's form, a translation then follows.",
)


def folder_name(path: str, project: str) -> str:
    """The name of the folder that holds a file."""
    return [project, *path.split("/")][-2]


def once_each(found: Iterable[tuple[str, Definition]]) -> list[Definition]:
    """The first definition of each real file. `found` gives each after its real path."""
    first: dict[str, Definition] = {}
    for real, definition in found:
        first.setdefault(real, definition)
    return list(first.values())


def cut_at(text: str, fence: re.Pattern[str]) -> Cut | None:
    """What lies between a fence on line 1 and the next one. `fence` matches a whole line."""
    opening = fence.match(text)
    closing = opening and opening[0].endswith("\n") and fence.search(text, opening.end())
    if not opening or not closing:
        return None
    line = text.count("\n", 0, closing.end()) + 1
    return Cut(text[opening.end() : closing.start()], text[closing.end() :], line)


def parse_like_libyaml(yaml: str, dialect: Dialect) -> Parsed:
    """Frontmatter as libyaml, which Codex and Copilot both behave like, reads it."""

    def refuse(reason: str, at: re.Match[str]) -> Parsed:
        return Parsed(error=YamlError("syntax", reason, yaml.count("\n", 0, at.start()) + 2))

    # YAML 1.1 has more line breaks than people can see.
    parsed = parse_yaml(OLD_BREAK.sub("\r", yaml), dialect, first_line=2)
    if parsed.error and (odd := OLD_BREAK.search(yaml)):
        return refuse(f"the special space U+{ord(odd[0]):04X} breaks the line", odd)
    if not parsed.error and (tab := TAB_LINE.search(yaml)):
        return refuse("a blank line starts with a tab", tab)
    if not parsed.error and (tab := TAB_IN_BLOCK.search(yaml)):
        return refuse("a block's first line is indented with a tab", tab)
    pair = None if parsed.error else SURROGATES.search(yaml)
    # Outside double quotes the escape is plain text, and survives into the value.
    if pair and pair[0][1:6] not in str([field.value for field in parsed.fields.values()]):
        return refuse(f"{code(pair[0])} is a JSON escape", pair)
    return parsed


def without_surrogates(data: bytes) -> list[Fix]:
    """Write out the characters that JSON-style escapes in the frontmatter stand for."""

    def character(pair: re.Match[str]) -> str:
        return bytes.fromhex(pair[0].replace("\\u", "")).decode("utf-16-be")

    head, fence, rest = decode(data).partition("\n---")
    return Lines.of(data).rewrite(
        "Write the character itself", SURROGATES.sub(character, head) + fence + rest
    )


def yaml_fault(data: bytes, error: YamlError) -> Fault:
    fault = bad_yaml(data, error)
    if not error.reason.endswith("JSON escape"):
        return fault
    remedy = "Write the character itself."
    return replace(fault, remedy=remedy, fixes=lambda: without_surrogates(data))


def too_long(
    document: Document, key: str, length: int, limit: int, unit: str = "characters"
) -> Fault:
    reason = f"`{key}` has {length:,} {unit}, and the limit is {limit:,}"
    return Fault(f"long-{key}", reason, *document.span(key), "Shorten it.")


def lost_folder(tree: Tree, path: str) -> list[File]:
    """The link at `path`, if it cannot be followed."""
    return [file] if (file := tree.file(path)) and file.broken else []


def is_lost_folder(file: File) -> bool:
    """A broken link that, going by its name, was to lead to a folder of definitions."""
    return file.broken is not None and "." not in file.name


def skills_among(files: list[File]) -> list[File]:
    """Each `SKILL.md`, and each lost folder that is not merely part of a skill."""
    homes = {file.parts[:-1] for file in files if file.name == SKILL_FILE}

    def in_a_skill(file: File) -> bool:
        return any(file.parts[:length] in homes for length in range(1, len(file.parts)))

    return [f for f in files if f.name == SKILL_FILE or (is_lost_folder(f) and not in_a_skill(f))]
