"""Tools that a change takes from an agent whose prompt still has a step for them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rules.formats.markdown import Block, Line, Markdown, read_markdown
from rules.formats.patterns import late
from rules.model.access import ALL_TOOLS, Tools
from rules.model.definition import Definition
from rules.model.finding import Hit
from rules.model.words import code, series

# A ban, a choice, an example, or a step for somebody else.
NO_ORDER = late(r"(?i)\b(?:never|not?|cannot|without|available|example|caller|parent|user)\b|n't")
BY_NAME = late(r"\b[Uu]se (?:the )?[`*]*[A-Z]")  # `withheld-tool` reports such an order
SERVER_CALL = late(
    r"\bmcp__\w|\bMCP (?:tool )?call\b|\b[Uu]se the [\w -]{1,30} MCP (?:tool|server)"
)
# An editor or a server has tools that run or write under many names.
RUNNER, WRITER = late(r"(?i)run|exec"), late(r"(?i)edit|create_?file|write_?file|patch")
COMPOUND = late(r"[A-Z][a-z]+[A-Z]\w+")  # a name that is no ordinary word


class Need(NamedTuple):
    lost: str  # the tools, for a sentence
    line: Line


def lost_tools(now: Definition, was: Definition) -> Iterator[Hit]:
    old, new = was.access.tools, now.access.tools
    # An agent with no tools at all has a finding of its own.
    if not (old and new and new.names) or old.names <= new.names:
        return
    page = read_markdown(now.document)
    needs = (*_named(page, old, new), *_servers(page, old, new), *_implied(page, old, new))
    if need := next((each for each in needs if _is_an_order(each.line)), None):
        message = (
            f"This change takes {need.lost} from the agent, and line {need.line.number} still "
            f"says {code(need.line.text, 70)}. Keep what it needs, or change that step."
        )
        yield Hit(now.path, *now.document.span("tools"), message, "tools")


def _is_an_order(line: Line) -> bool:
    is_said = line.kind in (Block.PROSE, Block.ITEM, Block.TABLE)
    return is_said and not (NO_ORDER.search(line.text) or BY_NAME.search(line.text))


def _named(page: Markdown, old: Tools, new: Tools) -> Iterator[Need]:
    for name in sorted(old.names - new.names) if old.is_explicit and new.is_explicit else ():
        if COMPOUND.fullmatch(name):
            for found in re.finditer(rf"\b{name}\b", page.text):
                yield Need(code(name), page.line_at(found.start()))


def _servers(page: Markdown, old: Tools, new: Tools) -> Iterator[Need]:
    if _may_call_servers(old) and not _may_call_servers(new):
        for found in SERVER_CALL.finditer(page.text):
            yield Need("every MCP tool", page.line_at(found.start()))


def _may_call_servers(tools: Tools) -> bool:
    return any(name == ALL_TOOLS or "mcp" in name or "/" in name for name in tools.names)


def _implied(page: Markdown, old: Tools, new: Tools) -> Iterator[Need]:
    """A step that runs or writes something. With a shell, an agent can still do both."""
    held = " ".join(new.names)
    if new.shell or RUNNER.search(held) or not (old.shell or old.write):
        return
    from rules.scoring.task import READS_ONLY, TOLD_TO_RUN, WRITES  # late: few changes get here

    steps = [(old.shell, TOLD_TO_RUN)]
    if not new.write and not WRITER.search(held) and not READS_ONLY.first(page):
        steps.append((old.write, WRITES))
    for names, cue in steps:
        if names and (order := cue.first(page)):
            line = next(each for each in page.lines() if each.number == order.number)
            yield Need(series([*map(code, names)]), line)
