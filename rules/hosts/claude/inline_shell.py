"""The shell commands that Claude Code runs, to put their output into a prompt as it starts."""

import re

from rules.formats.markdown import read_markdown
from rules.formats.patterns import late
from rules.hosts.host import InlineShell
from rules.model.definition import Document

MOST_COMMANDS = 200
BLOCK = late(r"```!(.*?)```", re.DOTALL)
INLINE = late(r"(?<!\S)!`([^`]+)`")
SPAN = late(r"`[^`\n]+`")


def inline_shell(document: Document) -> tuple[InlineShell, ...]:
    """In the order of the file. An example in a fence or a comment is run like any other."""
    if "!`" not in document.body and "```!" not in document.body:
        return ()
    page = read_markdown(document)
    unspanned = SPAN.sub(_blanked, page.text)
    matches = [*BLOCK.finditer(page.text), *INLINE.finditer(unspanned)]
    found = []
    for match in sorted(matches, key=lambda match: match.start())[:MOST_COMMANDS]:
        region = page.region_at(match.start())
        is_own_fence = region is not None and region.language == "!"
        if command := match[1].strip():
            found.append(
                InlineShell(
                    command=command,
                    line=page.number(match.start()),
                    end_line=page.number(match.end() - 1),
                    is_shown=region is not None and not is_own_fence,
                )
            )
    return tuple(found)


def _blanked(span: re.Match[str]) -> str:
    """A code span without its content, unless a bang or another backtick stands before it."""
    is_kept = span.string[span.start() - 1] in "!`"
    return span[0] if is_kept else "`" + " " * (len(span[0]) - 2) + "`"
