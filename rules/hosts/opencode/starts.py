"""What goes wrong as OpenCode fills in a command's arguments and runs its shell."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rules.formats.markdown import Markdown, read_markdown
from rules.formats.patterns import late
from rules.formats.shell import read_shell
from rules.hosts.host import Mishap, StartFault
from rules.hosts.opencode.parts import INLINE
from rules.hosts.placeholders import (
    first_matches,
    is_placeholder,
    is_plainly_text,
    replacing,
    unquoted_argument,
)
from rules.model.definition import Definition
from rules.model.finding import Hit, subjects
from rules.model.fix import Fix
from rules.model.words import code, series

POSITION = late(r"\$([0-9]+)")
INDEXED = late(r"\$ARGUMENTS\[([0-9])\]")
LOOKALIKE = late(r"\{\{ ?(?i:args|arguments) ?\}\}|\$\{ARGUMENTS\}")


def start_faults(command: Definition) -> Iterator[StartFault]:
    body = command.document.body
    if "$" in body or "{{" in body:
        yield from (StartFault(Mishap.ARGUMENTS, hit) for hit in _argument_faults(command))
    if "!`" in body:
        yield from (StartFault(Mishap.SHELL, hit) for hit in _shell_faults(command))


def _argument_faults(command: Definition) -> Iterator[Hit]:
    page = read_markdown(command.document)
    positions = first_matches(POSITION, page.text)
    literal = [match for match in positions if _is_literal(page, match)]
    meant = [m for m in positions if m not in literal and is_placeholder(page, m)]
    if any(match[1] == "0" for match in meant):
        message = "OpenCode counts arguments from one, so `$0` is not the first. Write `$1` for it."
        fixes = _fixes(command, meant, _from_one, "Count the arguments from one")
        yield _hit(command, meant, message)._replace(subject="misnumbered", fixes=fixes)
    if literal:
        message = (
            f"OpenCode replaces {_named(literal)} with an argument, or with nothing if none is "
            "given, and has no escape. Write a price as `USD 2`, a script's parameter as `${1}` "
            "and a field of awk as `$(1)`."
        )
        yield _hit(command, literal, message)
    if indexed := first_matches(INDEXED, page.text):
        message = (
            f"OpenCode fills in all arguments for {_named(indexed)}, and leaves the index as text. "
            f"Write {code(_from_one(indexed[0]))}."
        )
        fixes = _fixes(command, indexed, _from_one, "Name the argument by its position")
        yield _hit(command, indexed, message)._replace(fixes=fixes)
    # Beside a real placeholder, a lookalike is a template's or a script's own.
    if "$ARGUMENTS" not in page.text and (unfilled := first_matches(LOOKALIKE, page.text)):
        message = f"OpenCode does not fill in {_named(unfilled)}. Write `$ARGUMENTS`."
        fixes = _fixes(command, unfilled, lambda _: "$ARGUMENTS", "Write `$ARGUMENTS`")
        yield _hit(command, unfilled, message)._replace(fixes=fixes)


def _is_literal(page: Markdown, position: re.Match[str]) -> bool:
    is_escaped = page.text[position.start() - 1] == "\\"
    return len(position[1]) > 1 or is_escaped or is_plainly_text(page, position)


def _from_one(match: re.Match[str]) -> str:
    return f"${int(match[1]) + 1}"


def _shell_faults(command: Definition) -> Iterator[Hit]:
    page = read_markdown(command.document)
    for match in first_matches(INLINE, page.text):
        line = page.line_at(match.start())
        before = line.raw[: match.start() - line.start]
        ends_a_span = before.count("`") % 2 == 1 and not before.endswith("`")
        if ends_a_span and page.region_at(match.start()) is None:
            message = (
                f"OpenCode takes the `!` that ends this code span for a command's start, and runs "
                f"{code(match[1].strip(), 60)} in the shell. Move the `!` out of the span."
            )
            yield _hit(command, [match], message)
        elif "$" in match[1] and (bare := unquoted_argument(read_shell(match[1]))):
            message = (
                f"{code(bare)} is pasted into this shell command as typed, so with an apostrophe "
                "in the arguments the command fails, and OpenCode goes on without its output. "
                "Put it in double quotes, or have the model run the command."
            )
            yield _hit(command, [match], message)


def _named(matches: Sequence[re.Match[str]]) -> str:
    return series([code(text) for text in dict.fromkeys(match[0] for match in matches)], limit=4)


def _hit(command: Definition, matches: Sequence[re.Match[str]], message: str) -> Hit:
    document = command.document
    # The template of an entry in a config is one line, whatever line breaks it holds.
    line = read_markdown(document).number(matches[0].start())
    line = document.span("template")[0] if command.role else line
    return Hit(command.path, line, line, message, subjects(match[0][:200] for match in matches))


def _fixes(
    command: Definition,
    matches: Sequence[re.Match[str]],
    replacement: Callable[[re.Match[str]], str],
    title: str,
) -> Callable[[], list[Fix]] | None:
    """None for an entry of a config, which is not edited."""
    if command.role:
        return None
    return partial(replacing, command.document, matches, replacement, title)
