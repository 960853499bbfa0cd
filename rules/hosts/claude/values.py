"""Values and fields that Claude Code ignores, or passes on as they are."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from rules.formats import edits, repair
from rules.formats.patterns import late
from rules.hosts.bad_values import bad_value, way_out
from rules.hosts.claude import facts
from rules.hosts.claude.hooks import lost_hooks
from rules.hosts.claude.skills import is_manual
from rules.hosts.claude.text import scalar_text
from rules.hosts.tool_lists import split_tools
from rules.model.config import Config
from rules.model.definition import Definition, Document, Kind, Scope
from rules.model.finding import Hit, Severity, subjects
from rules.model.words import code, nearest, series

MISREAD = "The frontmatter is not valid YAML, and the host's repair turns the whole line into text."
FALSE = ("false", "no", "off", "0")
CACHE_TTLS = ["5m", "1h"]
# A full id, as Anthropic and the clouds that resell it write one. Anthropic's own have a version
# and no dot: `claude-sonnet-4.5` is Copilot's spelling.
MODEL_ID = late(r"(?:[\w.-]+[./:])+claude-[\w.:@-]+|claude-(?=.*\d)[\w:@-]+|arn:\S+")


def bad_values(definition: Definition, config: Config) -> Iterator[Hit]:
    yield from _model(definition, config)
    yield from _choices(definition)
    yield from _types(definition)


def ignored_fields(agent: Definition) -> Iterator[Hit]:
    yield from _in_plugin(agent)
    yield from _hooks(agent)
    yield from _effort(agent)


def idle_in_skill(skill: Definition) -> Iterator[Hit]:
    """The fields of a skill or a command that do nothing as they stand."""
    document = skill.document
    agent = document.get("agent")
    if agent and isinstance(agent, str) and not document.get("context"):
        message = (
            f"Claude Code ignores `agent` without `context: fork`, so this {skill.kind} runs in "
            f"the conversation with all its tools, and {code(agent)} is never used. Add that "
            "line, or remove `agent`."
        )
        fixes = partial(edits.add_key, document, "context", "fork")
        # In a prompt file of another product these name a chat mode.
        is_mode = agent in ("agent", "ask", "edit")
        severity = Severity.NOTICE if is_mode else None
        hit = Hit(skill.path, *document.span("agent"), message, "agent", severity=severity)
        yield hit if is_mode else hit._replace(fixes=fixes)
    if document.get("tools") and "allowed-tools" not in document.fields:
        message = (
            f"Claude Code ignores `tools` on a {skill.kind}, which keeps every tool. "
            "`allowed-tools` approves tools in advance, and `disallowed-tools` bans them."
        )
        yield Hit(skill.path, *document.span("tools"), message, "tools", severity=Severity.NOTICE)


def retired_model(definition: Definition, config: Config) -> Iterator[Hit]:
    model, known = definition.document.get("model"), facts()["retired-models"]
    if not isinstance(model, str) or model in config.extra_models:
        return
    name = model.strip().lower().removesuffix("[1m]")
    is_replaced = name in known["replaced"]
    if MODEL_ID.fullmatch(name) and (is_replaced or name.startswith(tuple(known["prefixes"]))):
        family = next((each for each in ("haiku", "opus") if each in name), "sonnet")
        outcome = "Claude Code runs the current Opus" if is_replaced else "requests for it fail"
        message = f"Anthropic has retired {code(model)}, so {outcome}. Write {code(family)}."
        hit = bad_value(definition, "model", message, family)
        yield hit._replace(severity=Severity.NOTICE if is_replaced else None)


def misread(document: Document, key: str) -> bool:
    """Whether the host's repair of bad YAML took a list's brackets or a comment into a value."""
    value = document.get(key)
    return document.repaired and isinstance(value, str) and (value[:1] == "[" or " #" in value)


def _hit(definition: Definition, key: str, message: str, meant: Any = None) -> Hit:
    document, hit = definition.document, bad_value(definition, key, message, meant)
    if not misread(document, key):
        return hit
    message = f"Claude Code takes {code(document.get(key))} for the value. {MISREAD}"
    return hit._replace(message=message, fixes=partial(repair.portable_fix, document))


def _model(definition: Definition, config: Config) -> Iterator[Hit]:
    model, aliases = definition.document.get("model"), facts()["values"]["model"]
    if model in (None, "") or model in config.extra_models:
        return
    if not isinstance(model, str):
        yield _hit(definition, "model", "Claude Code ignores a `model` that is not a single name.")
        return
    name = model.strip().lower().removesuffix("[1m]")
    if name in aliases or MODEL_ID.fullmatch(name):
        return
    family = [alias for alias in aliases if alias in re.split(r"[^a-z]+", name)]
    meant = "inherit" if name == "default" else nearest(name, aliases) or next(iter(family), None)
    message = (
        f"Claude Code does not know the model {code(model)} and sends that name to the API as "
        f"written, where only a gateway that has it would answer. {way_out(meant, aliases[:5])}"
    )
    yield _hit(definition, "model", message, meant)


def _choices(definition: Definition) -> Iterator[Hit]:
    document = definition.document
    keys = ["effort"]
    if definition.kind is Kind.AGENT:
        keys += ["permissionMode", "memory", "isolation"]
    else:
        keys += ["context", "shell"]
    for key in keys:
        value, choices = document.get(key), facts()["values"][key]
        if value in (None, "") or value in choices or (key == "effort" and _is_level(value)):
            continue
        is_text = isinstance(value, str)
        meant = nearest(value, choices) if is_text else None
        written = f"{key}: {value}" if is_text else key
        message = f"Claude Code ignores {code(written)}. {way_out(meant, choices)}"
        yield _hit(definition, key, message, meant)


def _is_level(effort: Any) -> bool:
    """An integer, or a level in any case."""
    if isinstance(effort, str):
        return effort.isdigit() or effort.lower() in facts()["values"]["effort"]
    return type(effort) is int


def _types(definition: Definition) -> Iterator[Hit]:
    if definition.kind is not Kind.AGENT:
        yield from _switch(definition)
        return
    document = definition.document
    turns, background = document.get("maxTurns"), document.get("background")
    if turns is not None and not (isinstance(turns, int | str) and _is_count(str(turns))):
        message = "Claude Code ignores a `maxTurns` that is not a whole number above 0."
        yield _hit(definition, "maxTurns", message)
    if background not in (None, True, False, "true", "false"):
        word = background.lower() if isinstance(background, str) else ""
        meant = {"yes": True, "on": True, "no": False, "off": False}.get(word)
        message = "Claude Code ignores a `background` that is not `true` or `false`."
        yield _hit(definition, "background", message, meant)
    for key in ("tools", "disallowedTools"):
        value = document.get(key)
        items = value if isinstance(value, list) else [value]
        # A `tools` with no name at all is for no-usable-tools.
        is_reported = key == "tools" and not split_tools(value)
        if not is_reported and (pairs := [k for i in items if isinstance(i, dict) for k in i]):
            message = (
                f"Claude Code ignores {series([*map(code, pairs)])} in {code(key)}, where it "
                "reads no `key: value` pairs. List the names alone."
            )
            yield _hit(definition, key, message)
    experimental = document.get("experimental")
    if isinstance(experimental, dict) and experimental.get("cacheTtl", "5m") not in CACHE_TTLS:
        message = f"This `experimental.cacheTtl` is not valid. {way_out(None, CACHE_TTLS)}"
        ttl = experimental["cacheTtl"]
        word = ttl.lower().replace(" ", "") if isinstance(ttl, str) else ""
        same = {"1h": "1h", "60m": "1h", "1hour": "1h", "5m": "5m", "5min": "5m"}.get(word)
        fixes = partial(edits.replace_word, document, "experimental", ttl, same) if same else None
        yield Hit(definition.path, *document.span("experimental"), message, "cacheTtl", fixes=fixes)


def _switch(skill: Definition) -> Iterator[Hit]:
    key = "disable-model-invocation"
    value = skill.document.get(key)
    if value and not is_manual(skill.document) and scalar_text(value).lower() not in FALSE:
        message = f"Claude Code takes this {code(key)} for `false`, so the model can start it."
        yield _hit(skill, key, f"{message} Write `true` or `false`.")


def _is_count(text: str) -> bool:
    return text.isdigit() and bool(text.strip("0"))


def _in_plugin(agent: Definition) -> Iterator[Hit]:
    if agent.scope is not Scope.PLUGIN:
        return
    document = agent.document
    keys = [k for k in facts()["fields"]["ignored-in-plugin-agents"] if document.get(k)]
    guards = [k for k in keys if k == "hooks" or document.get(k) in ("plan", "dontAsk")]
    if keys:
        message = f"Claude Code ignores {series([*map(code, keys)])} in a plugin's agent"
        message += ", so that guard does not hold. " if guards else ". "
        message += "It counts only in a copy under `.claude/agents`."
        line = document.fields[(guards or keys)[0]].line
        severity = None if guards else Severity.NOTICE
        yield Hit(agent.path, line, line, message, subjects(keys), severity=severity)


def _hooks(agent: Definition) -> Iterator[Hit]:
    for fault in lost_hooks(agent.document) if agent.scope is not Scope.PLUGIN else ():
        message = f"Claude Code never runs this hook: {fault.reason}. {fault.remedy}"
        subject = f"hooks.{fault.cause}"
        yield Hit(agent.path, fault.line, fault.line, message, subject, fixes=fault.fixes)


def _effort(agent: Definition) -> Iterator[Hit]:
    model = agent.document.get("model")
    if "effort" in agent.document.fields and isinstance(model, str) and "haiku-4-5" in model:
        message = "Haiku 4.5 has no effort levels, so `effort` does nothing here."
        span = agent.document.span("effort")
        yield Hit(agent.path, *span, message, "effort", severity=Severity.NOTICE)
