"""What goes wrong as Gemini CLI fills in a command's arguments and runs its shell."""

from collections.abc import Iterator, Mapping
from functools import partial

from rules.formats.markdown import read_markdown
from rules.formats.patterns import late
from rules.formats.shell import read_shell
from rules.hosts.gemini.commands import injections
from rules.hosts.host import Mishap, StartFault
from rules.hosts.placeholders import first_matches, is_placeholder
from rules.model.definition import Definition, Document
from rules.model.finding import Hit, subjects
from rules.model.fix import Fix, decode, encode, fix_between, split_lines
from rules.model.words import code, series

ARGUMENTS = "{{args}}"
LOOKALIKE = late(r"\{\{ ?(?i:args|arguments) ?\}\}|\$ARGUMENTS\b|\$\{ARGUMENTS\}")
FIRST_POSITION = late(r"\$(?<![\w\\]\$)1(?!\w)")
BACKTICK_SHELL = late(r"(?<!\S)!`([^`\n]+)`")


def start_faults(command: Definition) -> Iterator[StartFault]:
    prompt = command.document.body
    if hit := _unfilled(command):
        yield StartFault(Mishap.ARGUMENTS, hit)
    if "!{" in prompt and ARGUMENTS in prompt and (hit := _quoted_twice(command)):
        yield StartFault(Mishap.ARGUMENTS, hit)
    if "!`" in prompt and (hit := _never_run(command)):
        yield StartFault(Mishap.SHELL, hit)


def _unfilled(command: Definition) -> Hit | None:
    """Beside the real placeholder, a lookalike is a template's or a script's own."""
    prompt = command.document.body
    if ARGUMENTS in prompt or ("$" not in prompt and "{{" not in prompt):
        return None
    page = read_markdown(command.document)
    mended = dict.fromkeys((match[0] for match in first_matches(LOOKALIKE, prompt)), ARGUMENTS)
    positions = first_matches(FIRST_POSITION, page.prose) if "!{" not in prompt else []
    written = list(mended) or [m[0] for m in positions if is_placeholder(page, m)][:1]
    if not written:
        return None
    message = (
        f"Gemini CLI does not fill in {series([*map(code, written)])}, and only adds the typed "
        f"line after the prompt. Write `{ARGUMENTS}`, which stands for all arguments."
    )
    return _hit(command, written, message, mended, f"Write `{ARGUMENTS}`")


def _quoted_twice(command: Definition) -> Hit | None:
    scripts = (script or "" for _, script in injections(command.document.body, "!"))
    for script in (script for script in scripts if ARGUMENTS in script):
        for word in (word for each in read_shell(script).commands for word in each.words):
            if word.source in (f'"{ARGUMENTS}"', f"'{ARGUMENTS}'"):
                message = (
                    f"Gemini CLI quotes `{ARGUMENTS}` for the shell itself, so within your quotes "
                    "an argument with a space reaches the program changed. Remove the quotes."
                )
                mended = {script: script.replace(word.source, ARGUMENTS)}
                return _hit(command, [script], message, mended, "Remove the quotes")
    return None


def _never_run(command: Definition) -> Hit | None:
    found = first_matches(BACKTICK_SHELL, read_markdown(command.document).prose)
    if not found:
        return None
    message = (
        f"Gemini CLI does not run {code(found[0][1], 60)}, as a `!` with backticks is plain text "
        f"there. Write {code(f'!{{{found[0][1]}}}', 70)}."
    )
    # No fix is offered, as it would start running a command.
    return _hit(command, [match[0] for match in found], message, {}, "")


def _hit(
    command: Definition, written: list[str], message: str, mended: Mapping[str, str], title: str
) -> Hit:
    document = command.document
    line = document.body_line + document.body.partition(written[0])[0].count("\n")
    line = min(line, document.span("prompt")[1])  # an escaped line feed is no line of the file
    fixes = partial(_replacing, document, mended, title) if mended else None
    subject = subjects(each[:200] for each in written)
    return Hit(command.path, line, line, message, subject, fixes=fixes)


def _replacing(document: Document, mended: Mapping[str, str], title: str) -> list[Fix]:
    first, last = document.span("prompt")
    lines = split_lines(decode(document.data))
    prompt = "".join(lines[first - 1 : last])
    for old, new in mended.items():
        prompt = prompt.replace(old, new)
    edited = "".join([*lines[: first - 1], prompt, *lines[last:]])
    fix = fix_between(title, document.data, encode(edited), ["prompt"])
    return [fix] if fix else []
