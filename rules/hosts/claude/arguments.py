"""What Claude Code does with `$ARGUMENTS`, `$0` and named arguments, and with their lookalikes."""

import re
from collections.abc import Iterator
from functools import partial

from rules.formats.markdown import Markdown, read_markdown, without_code
from rules.formats.patterns import late
from rules.hosts.claude.text import string
from rules.hosts.placeholders import ALL_ARGUMENTS, first_matches, is_placeholder, replacing
from rules.model.definition import Definition, Document, Kind
from rules.model.finding import Hit, subjects
from rules.model.words import code, series

# The host leaves `\$1`, `US$1`, `$1k`, `$1.50` and `$1,000` alone, and the simplest awk program.
POSITION = late(r"\$(?<![A-Za-z0-9\\]\$)([0-9])(?![A-Za-z0-9_]|[.,][0-9])")
SPARED_AWK = late(r"awk [^'\n]{0,40}'\{ ?print \$\d+(?:, ?\$\d+)* ?\} ?'")
LOOKALIKE = late(
    r"\{\{ ?([\w-]+) ?\}\}|\$\{(?:input:)?([\w-]+)(?::[^{}\n]{0,80})?\}|\$([A-Za-z][\w-]*)"
)


def declared_names(document: Document) -> list[str]:
    value = document.get("arguments")
    items = value.split() if isinstance(value, str) else value
    return [item for item in items if isinstance(item, str)] if isinstance(items, list) else []


def argument_faults(definition: Definition, is_shared: bool) -> Iterator[Hit]:
    """`is_shared` says that another host reads the file, and would show an escape as it is."""
    document = definition.document
    if not _takes_arguments(definition):
        return
    page = read_markdown(document)
    positions = [m for m in first_matches(POSITION, page.text) if not _is_spared(page, m)]
    meant = [match for match in positions if is_placeholder(page, match)]
    if any(page.region_at(match.start()) is None for match in meant):
        # Where the prose uses positions, so do its templates, in whatever language.
        meant = [match for match in positions if is_placeholder(page, match, any_language=True)]
    numbers = {int(match[1]) for match in meant}
    if 1 in numbers and 0 not in numbers and "$ARGUMENTS[0]" not in page.text:
        yield _misnumbered(definition, page, meant)
    most = 4 if "$ARGUMENTS" in page.text else len(_hinted(document))
    if literal := [m for m in positions if m not in meant and int(m[1]) < most]:
        yield _overwritten(definition, page, literal, is_shared)
    if unfilled := [
        m for m in first_matches(LOOKALIKE, page.text) if _is_unfilled(document, page, m)
    ]:
        yield _unfilled(definition, page, unfilled)


def _takes_arguments(definition: Definition) -> bool:
    """A skill that only speaks of placeholders, in code or in examples, takes none."""
    document = definition.document
    if "$" not in document.body and "{{" not in document.body:
        return False
    if "argument-hint" in document.body and not document.get("argument-hint"):
        return False  # it teaches how to write a command
    if definition.kind is Kind.COMMAND or document.get("argument-hint") or declared_names(document):
        return True
    return "$ARGUMENTS" in document.body and "$ARGUMENTS" in without_code(
        read_markdown(document).prose
    )


def _hinted(document: Document) -> list[str]:
    """The parts of `argument-hint`, such as `commit` and `branch` of `<commit> [branch]`."""
    hint = string(document.get("argument-hint") or "")
    parts = re.findall(r"<[^<>]*>|\[[^\[\]]*\]|[^\s,<\[]+", hint[:500])
    return [part.strip("<>[]") for part in parts]


def _is_spared(page: Markdown, match: re.Match[str]) -> bool:
    line = page.line_at(match.start())
    column = match.start() - line.start
    return any(awk.start() < column < awk.end() for awk in SPARED_AWK.finditer(line.raw[:2000]))


def _misnumbered(definition: Definition, page: Markdown, meant: list[re.Match[str]]) -> Hit:
    line = page.number(next(match for match in meant if match[1] == "1").start())
    message = (
        "Claude Code counts arguments from zero, so `$1` is the second and the first is never "
        "filled in. Write `$0` for the first, `$1` for the second, and so on."
    )
    title, document = "Count the arguments from zero", definition.document
    fixes = partial(replacing, document, meant, lambda match: f"${int(match[1]) - 1}", title)
    return Hit(definition.path, line, line, message, "misnumbered", fixes=fixes)


def _overwritten(
    definition: Definition, page: Markdown, literal: list[re.Match[str]], is_shared: bool
) -> Hit:
    written = list(dict.fromkeys(match[0] for match in literal))
    line = page.number(literal[0].start())
    message = (
        f"Claude Code replaces {series([*map(code, written)])} with a word of the arguments, in "
        f"code and in prices too, which changes the text. Write `\\{written[0]}` to keep it."
    )
    title, document = "Escape the dollar sign", definition.document
    fixes = partial(replacing, document, literal, lambda match: f"\\{match[0]}", title)
    subject = subjects(f"overwritten {each}" for each in written)
    return Hit(definition.path, line, line, message, subject, fixes=None if is_shared else fixes)


def _name_in(match: re.Match[str]) -> str:
    return match[1] or match[2] or match[3]


def _is_unfilled(document: Document, page: Markdown, match: re.Match[str]) -> bool:
    name, declared = _name_in(match), declared_names(document)
    if match[3] and (name.startswith("ARGUMENTS") or name.partition("-")[0] in declared):
        return False
    if name in declared or name == "ARGUMENTS":
        return f"{name}=" not in page.text
    if name.isdigit():
        return bool(match[2]) and is_placeholder(page, match)
    is_argument = name.lower() in (*ALL_ARGUMENTS, *map(str.lower, _hinted(document)))
    if not (is_argument or match[0].startswith("${input:")) or page.region_at(match.start()):
        return False
    # Beside a real placeholder it is a name that the prompt gives to a value.
    return f"{name}=" not in page.text and "$ARGUMENTS" not in page.text


def _unfilled(definition: Definition, page: Markdown, unfilled: list[re.Match[str]]) -> Hit:
    document = definition.document
    written = list(dict.fromkeys(match[0] for match in unfilled))
    line, meant = page.number(unfilled[0].start()), _meant(document, unfilled[0])
    way_out = "Write `$ARGUMENTS` for all arguments, or `$0` for the first."
    message = (
        f"Claude Code does not fill in {series([*map(code, written)])}, so the model reads it "
        f"as it is. {f'Write {code(meant)}.' if meant else way_out}"
    )
    clear = [match for match in unfilled if _meant(document, match)]
    title = "Write the placeholder that is filled in"
    fixes = partial(replacing, document, clear, partial(_meant, document), title)
    subject = subjects(f"unfilled {each}" for each in written)
    return Hit(definition.path, line, line, message, subject, fixes=fixes)


def _meant(document: Document, match: re.Match[str]) -> str:
    """The placeholder that was meant. Empty if that is unclear, or a default would be lost."""
    name, hinted = _name_in(match), [part.lower() for part in _hinted(document)]
    if ":" in match[0]:
        return ""
    if name in declared_names(document):
        return f"${name}"
    if name.lower() in ALL_ARGUMENTS or hinted == [name.lower()]:
        return "$ARGUMENTS"
    return f"${hinted.index(name.lower())}" if name.lower() in hinted else ""
