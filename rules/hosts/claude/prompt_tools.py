"""Orders in a prompt to use a tool that the model will not have."""

from collections.abc import Iterator

from rules.formats.markdown import Block, read_markdown
from rules.formats.patterns import late
from rules.hosts.claude.tools import Standing, resolve_tool, toolset
from rules.hosts.host import FieldFault, Flaw
from rules.model.config import Config
from rules.model.definition import Definition, Document, Kind
from rules.model.finding import Hit, subjects
from rules.model.words import code, series

# It starts with plain letters, which are far faster to find than a choice of them.
ORDER = late(r"se (?<=\b[Uu]se )(?:the )?([`*]{0,3})([A-Z][A-Za-z]+)\b[`*]{0,3}( tool\b)?")
# Such words as `Task` and `Monitor` are a program's as often, and so is `Edit` before a noun.
QUOTED_TOOL = late(
    r"(?:Bash|Edit|Glob|Grep|Read|Write)`(?! (?!(?:and|for|if|on|only|to|when|with)\b)[a-z])"
)
COMPOUND = late(r"[a-z][A-Z]")
# What may stand before an order to the reader: nothing, a label, a condition or a firm word.
LEAD = late(r"(?i)(?:^|[.!:,;\u2014] |\b(?:always|and|then|first|you (?:must|should)) )[*_ ]*\Z")
DOUBT = late(
    r"(?i)\b(?:never|not|no|avoid|without|unless|available|agents?|subagents?|caller|parent|they"
    r"|claude|example|e\.g|or|otherwise)\b|n't"
)
CHOICE = late(r"(?i)^,? or\b|\b(?:available|otherwise|if you have)\b")


def prompt_tool_faults(definition: Definition, config: Config) -> Iterator[FieldFault]:
    document = definition.document
    orders = {k: v for k, v in document.fact(_orders).items() if k not in config.extra_tools}
    if not orders or definition.kind is not Kind.AGENT:
        return
    tools = document.fact(toolset)
    if not tools.granted or (tools.allowed is None and not tools.denied):
        return
    lacking = [name for name in orders if _lacks(document, name)]
    if lacking:
        line, names = orders[lacking[0]], series([*map(code, lacking)])
        key = "disallowedTools" if tools.allowed is None else "tools"
        message = (
            f"This tells the agent to use {names}, which {code(key)} keeps from it. Grant what "
            "it needs, or change the step."
        )
        subject = subjects(f"prompt {name}" for name in lacking)
        yield FieldFault(Flaw.WITHHELD_TOOL, Hit(definition.path, line, line, message, subject))


def _lacks(document: Document, name: str) -> bool:
    tool, tools = resolve_tool(name), document.fact(toolset)
    if not tool.is_usable or tool.name in tools.granted:
        return False
    if tools.allowed is None:
        return any(tool.name == denied.name for denied in tools.denied)
    return not (tool.name in ("Glob", "Grep") and "Bash" in tools.granted)


def _orders(document: Document) -> dict[str, int]:
    """By each of the host's tools that the prompt says to use, the first line that does."""
    found: dict[str, int] = {}
    for order in ORDER.finditer(document.body):
        mark, name, noun = order.groups()
        is_quoted = "`" in mark and QUOTED_TOOL.match(document.body, order.start(2))
        is_named = noun or is_quoted or COMPOUND.search(name)
        if name in found or not is_named or resolve_tool(name).standing is Standing.UNKNOWN:
            continue
        line = read_markdown(document).line_at(order.start() + 1)
        before = line.text[: max(line.text.find(order[0]) - 1, 0)]
        is_said = line.kind in (Block.PROSE, Block.ITEM) and not DOUBT.search(before)
        after = line.text[len(before) + len(order[0]) + 1 :].partition(". ")[0]
        if is_said and LEAD.search(before[-40:]) and not CHOICE.search(after):
            found[name] = line.number
    return found
