"""The repository's scripts that a prompt has the model start, with no interpreter before them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from rules.analysis.parts.scripts import SCRIPT_NAME
from rules.analysis.prompts.bearings import bearings_of
from rules.analysis.prompts.dead_ends import COMMAND_FENCES
from rules.analysis.prompts.path_words import PathWord, around, path_words
from rules.formats.markdown import Block, Markdown, read_markdown
from rules.formats.patterns import late
from rules.model.definition import Definition
from rules.model.fleet import Fleet

# What leads up to a code span that is a command, even without arguments.
ORDER = late(r"\b(?:run|execute|invoke):?\s+[*_]*\Z", re.IGNORECASE)

LONGEST_LEAD = 1000  # characters of a line before its script


def started_scripts(fleet: Fleet, prompt: Definition) -> Iterator[str]:
    """The path of each script that the prompt has the model start, once."""
    page = read_markdown(prompt.document)
    words = [
        w for w in page.derive(path_words) if SCRIPT_NAME.fullmatch(w.path) or "." not in w.name
    ]
    bearings, found = bearings_of(fleet, prompt), set()
    if bearings.plugin is None and bearings.project is None and not bearings.is_skill:
        return  # whoever installs it has a project of their own, so only a skill's folder counts
    for word in words:
        if not (lead := _lead(page, word)):
            continue
        index, path = bearings.target(fleet.sources.project, word) or (0, "")
        is_own = word.anchor or index < len(bearings.starts(word)) - 1
        if path and is_own and path not in found and _ends_in_a_program(lead):
            found.add(path)
            yield path


def _lead(page: Markdown, word: PathWord) -> str:
    """The shell text that ends with this word. Empty where the word stands in none."""
    line, region = page.line_at(word.offset), page.region_at(word.offset)
    start = word.offset - line.start
    if start > LONGEST_LEAD:
        return ""
    before, after = line.raw[:start], around(line, word)[1]
    if region:
        is_shell = region.kind is Block.FENCE and region.language in (*COMMAND_FENCES, "!")
        is_continued = page.text[: line.start].rstrip("\r\n").endswith("\\")
        # A fence with no language may as well be a list of files, with a note on each.
        is_clear = region.language or word.anchor or word.path.startswith("./")
        if not is_shell or is_continued or not is_clear:
            return ""
    else:
        prose, _, before = before.rpartition("`")
        is_in_span = line.raw.count("`", 0, start) % 2
        has_arguments = after.lstrip('"').startswith(" ")
        # Told to run `scripts/check.py`, a model names the interpreter by itself.
        is_literal = word.anchor or word.path.startswith("./") or word.name.endswith(".sh")
        is_order = prose.endswith("!") or (is_literal and (has_arguments or ORDER.search(prose)))
        if not is_in_span or not is_order:
            return ""
    # What follows is left out, as placeholders such as `<file>` do not parse.
    lead = before.rpartition("$(")[2].lstrip().removeprefix("$ ") + word.written
    return lead + '"' if lead.count('"') % 2 else lead


@lru_cache(maxsize=4096)
def _ends_in_a_program(script: str) -> bool:
    from rules.formats.shell import read_shell  # late: it loads a parser

    commands = read_shell(script).commands
    programs = (command.words[0] for command in commands if command.words)
    return any(word.end == len(script) and " " not in word.text for word in programs)
