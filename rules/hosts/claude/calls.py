"""How a Claude Code prompt calls an agent, a skill or a command, and which names resolve."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from rules.formats.markdown import Markdown, read_markdown
from rules.formats.patterns import late
from rules.formats.quoting import is_example
from rules.hosts.claude.permissions import parse_rule, project_permissions
from rules.hosts.host import CallForm, ExplicitCall
from rules.hosts.tool_lists import split_tools
from rules.model.definition import Definition, Document, Kind, Scope
from rules.model.fix import decode
from rules.model.fleet import Fleet

MOST_CALLS = 500
LONG_PROMPT = 50_000  # characters
AGENT_CALL = late(
    r"""subagent_type["'`*]*[ \t]*[:=][ \t]*["'`]([\w:-]+)["'`]"""
    r"""|subagent_type(?:: |=)([\w:-]+)(?=[ \t\r]*$|[,)`])""",
    re.MULTILINE,
)
TASK_CALL = late(r"Task (?<!\wTask )([a-z][\w:-]+)\((?!s\))")
SKILL_CALL = late(r"""Skill\((?<!\wSkill\()(?:skill[:=] ?)?["']?/?([\w:-]+)["']?[,)]""")
SKILL_ARGUMENT = late(r"""skill(?<![\w-]skill)["`]?[:=] ?["'`]/?([\w:-]+)["'`]""")
SLASH_CALL = late(r"/(?<![^\s`(*]/)([a-z][\w-]*(?::[a-z][\w-]*)+)(?![\w/:*<{\[-])")
FULL_NAME = late(r":(?<=[\w-]:)[a-z]")
NAMED_CALL = late(
    r"\b(?:[Uu]se|[Ii]nvoke|[Ll]oad) (?:the )?[`*]*([a-z][\w-]*(?::[a-z][\w-]*)+)(?![\w/:*<{\[-])"
)


def explicit_calls(document: Document, kind: Kind) -> tuple[ExplicitCall, ...]:
    calls = list(_written_calls(document))
    name = document.get("agent")
    if kind is Kind.AGENT:
        line = document.span("skills")[0]
        for skill in dict.fromkeys(split_tools(document.get("skills"))):
            calls.append(ExplicitCall(Kind.SKILL, skill, line, "skills", is_preload=True))
    elif document.get("context") == "fork" and isinstance(name, str) and name:
        instead = "runs this with a general agent, which has every tool"
        calls.append(
            ExplicitCall(Kind.AGENT, name, document.span("agent")[0], "agent", instead=instead)
        )
    return tuple(calls)


def _written_calls(document: Document) -> Iterator[ExplicitCall]:
    body = document.body
    # Few lines hold a full name, and the patterns for those are slow on a whole prompt.
    around = (body[max(m.start() - 100, 0) : m.end() + 100] for m in FULL_NAME.finditer(body))
    with_full_names = "\n".join(around) if len(body) < LONG_PROMPT else body
    forms = [
        (body, "subagent_type", AGENT_CALL, Kind.AGENT, CallForm.TOOL),
        (body, "Task ", TASK_CALL, Kind.AGENT, CallForm.SHORTHAND),
        (body, "Skill(", SKILL_CALL, Kind.SKILL, CallForm.TOOL),
        (body, "Skill tool", SKILL_ARGUMENT, Kind.SKILL, CallForm.TOOL),
        (with_full_names, "/", SLASH_CALL, Kind.SKILL, CallForm.SLASH),
        (with_full_names, ":", NAMED_CALL, Kind.SKILL, CallForm.SLASH),
    ]
    for text, sign, pattern, kind, form in forms:
        if sign in text and pattern.search(text):
            for name, line in _ordered(read_markdown(document), pattern.finditer):
                # The tool that starts an agent takes `Code Checker` for `code-checker`.
                yield ExplicitCall(kind, name, line, form=form, is_exact=kind is not Kind.AGENT)


def _ordered(
    page: Markdown, find: Callable[[str], Iterator[re.Match[str]]]
) -> Iterator[tuple[str, int]]:
    for match in islice(find(page.text), MOST_CALLS):
        name, line = match[match.lastindex or 0], page.line_at(match.start())
        # Beside its full name, a short one is offered for another way of installing it.
        is_second = re.search(rf"""\w:{re.escape(name)}["'`].*\bor\b""", line.raw[:2000])
        if not (is_second or is_example(page, *match.span())):
            yield name, page.number(match.start())


def names_for(definition: Definition, call: ExplicitCall) -> set[str]:
    """An agent has one name. The `name` field gives a skill another, and a plugin's command too."""
    names = {definition.label}
    if definition.kind is Kind.AGENT:
        return names
    alias = definition.document.get("name")
    plugin, _, own = definition.label.partition(":")
    is_plugins = definition.scope is Scope.PLUGIN
    if isinstance(alias, str) and is_plugins:
        names |= {alias, f"{plugin}:{alias}"}
    elif isinstance(alias, str) and definition.kind is Kind.SKILL:
        names.add(alias)
    if call.is_preload:
        names |= {own, definition.label.rpartition(":")[2]}
    return names


def permitted_skills(fleet: Fleet) -> Iterator[tuple[str, ExplicitCall]]:
    """The skills that the project's settings allow by name, with the path of the settings."""
    for path, settings in project_permissions(fleet, ""):
        for rule in (parse_rule(each) for each in settings.allowed if each.startswith("Skill(")):
            name = (rule.prefix or rule.specifier).removesuffix(" *")
            if name and "*" not in name and not (rule.prefix and ":" not in name):
                text = decode(fleet.sources.read(path))
                line = text.count("\n", 0, max(text.find(rule.written), 0)) + 1
                yield path, ExplicitCall(Kind.SKILL, name, line)


def call_forms(kind: Kind, word: str) -> list[str]:
    if kind is Kind.AGENT:
        return [
            rf"subagent_type[\"'`*]*\s*[:=]\s*[\"'`]?{word}",
            rf"\b(?:Agent|Task)\([\w:, -]*{word}",
            rf"\bTask {word}\(",
        ]
    return [rf"\bSkill\([\"']?{word}"]
