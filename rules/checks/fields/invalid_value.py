import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from rules.checks.examples import reviewer
from rules.checks.fields.tools import MISREAD, misread
from rules.checks.per_file import per_file
from rules.formats import edits, toml_edits
from rules.formats.patterns import late
from rules.formats.repair import portable_fix
from rules.hosts import claude, codex
from rules.hosts.about import host_title
from rules.hosts.claude import CLAUDE
from rules.hosts.claude.tools import split_tools
from rules.hosts.codex import CODEX
from rules.hosts.spec import SPEC
from rules.model.config import Config
from rules.model.definition import Definition, Kind
from rules.model.finding import Hit, Severity, subjects
from rules.model.fix import Fix, decode
from rules.model.rule import Context, rule
from rules.model.words import code, nearest, series

CACHE_TTLS = ["5m", "1h"]
# A full id, as Anthropic and the clouds that resell it write one. Anthropic's own have a version
# and no dot: `claude-sonnet-4.5` is Copilot's spelling.
MODEL_ID = late(r"(?:[\w.-]+[./:])+claude-[\w.:@-]+|claude-(?=.*\d)[\w:@-]+|arn:\S+")
# `# note` is a comment on purpose; `issue #12` is not.
CUT_AT_HASH = late(r"description:[ \t]+([^\s\"'|>#&!*\[{].*?)[ \t](#[^\s#].*?)\s*")


@rule(
    "invalid-value",
    Severity.WARNING,
    what="A field has a value that the host ignores, cuts short or fails on.",
    why="The file still loads. A wrong `permissionMode`, `effort`, `memory` or `isolation` is "
    "ignored; an unknown `model` is sent to the API as written; a Codex effort that the model "
    "lacks fails at spawn. `extra-models` in the config admits a gateway's own model names.",
    fix="Writes the nearest valid value.",
    bad=reviewer("model: sonet"),
    good=reviewer("model: sonnet"),
)
@per_file
def check(context: Context) -> Iterator[Hit]:
    config, cut = context.fleet.config, set()
    for definition in context.fleet.sound():
        if definition.host == CLAUDE:
            yield from _claude_model(definition, config)
            yield from _claude_choices(definition)
            yield from _claude_types(definition)
        if definition.host == CODEX and definition.kind is Kind.AGENT:
            yield from _codex(definition, config)
        elif definition.host != SPEC and definition.path not in cut:
            for hit in _cut_description(definition):
                cut.add(definition.path)
                yield hit


def _hit(definition: Definition, key: str, message: str, meant: Any = None) -> Hit:
    document = definition.document
    # One wrong value in place of another is a new fault, and resolves nothing.
    subject = subjects((key, f"{key} {code(document.get(key))}"))
    editor = toml_edits if definition.host == CODEX and definition.kind is Kind.AGENT else edits
    if definition.host == CLAUDE and misread(document, key):
        message = f"Claude Code takes {code(document.get(key))} for the value. {MISREAD}"
        mend = partial(portable_fix, document)
        return Hit(definition.path, *document.span(key), message, subject, fixes=mend)
    fixes = None if meant is None else partial(editor.set_value, document, key, meant)
    return Hit(definition.path, *document.span(key), message, subject, fixes=fixes)


def _way_out(meant: str | None, choices: list[str]) -> str:
    return f"Write {code(meant)}." if meant else f"Use {series([*map(code, choices)], 'or', 8)}."


def _claude_model(definition: Definition, config: Config) -> Iterator[Hit]:
    model, aliases = definition.document.get("model"), claude.facts()["values"]["model"]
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
        f"written, where only a gateway that has it would answer. {_way_out(meant, aliases[:5])}"
    )
    yield _hit(definition, "model", message, meant)


def _claude_choices(definition: Definition) -> Iterator[Hit]:
    document = definition.document
    keys = ["effort"]
    if definition.kind is Kind.AGENT:
        keys += ["permissionMode", "memory", "isolation"]
    for key in keys:
        value, choices = document.get(key), claude.facts()["values"][key]
        if value in (None, "") or value in choices or (key == "effort" and _is_level(value)):
            continue
        is_text = isinstance(value, str)
        meant = nearest(value, choices) if is_text else None
        written = f"{key}: {value}" if is_text else key
        message = f"Claude Code ignores {code(written)}. {_way_out(meant, choices)}"
        yield _hit(definition, key, message, meant)


def _is_level(effort: Any) -> bool:
    """An integer, or a level in any case."""
    if isinstance(effort, str):
        return effort.isdigit() or effort.lower() in claude.facts()["values"]["effort"]
    return type(effort) is int


def _claude_types(definition: Definition) -> Iterator[Hit]:
    if definition.kind is not Kind.AGENT:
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
        message = f"This `experimental.cacheTtl` is not valid. {_way_out(None, CACHE_TTLS)}"
        ttl = experimental["cacheTtl"]
        word = ttl.lower().replace(" ", "") if isinstance(ttl, str) else ""
        same = {"1h": "1h", "60m": "1h", "1hour": "1h", "5m": "5m", "5min": "5m"}.get(word)
        fixes = partial(edits.replace_word, document, "experimental", ttl, same) if same else None
        yield Hit(definition.path, *document.span("experimental"), message, "cacheTtl", fixes=fixes)


def _is_count(text: str) -> bool:
    return text.isdigit() and bool(text.strip("0"))


def _codex(agent: Definition, config: Config) -> Iterator[Hit]:
    models: dict[str, list[str]] = codex.facts()["models"]
    model, effort = agent.document.get("model"), agent.document.get("model_reasoning_effort")
    if model in config.extra_models:
        return
    if model in claude.facts()["values"]["model"] and "model_provider" not in agent.document.fields:
        message = (
            f"{code(model)} is a Claude Code word: Codex sends it to its provider as a model name. "
            "Name a Codex model, or remove the line to use the parent's."
        )
        yield _hit(agent, "model", message)
    every = list(dict.fromkeys(level for levels in models.values() for level in levels))
    is_bundled = isinstance(model, str) and model in models
    levels = models[model] if is_bundled else every
    if not isinstance(effort, str) or effort in levels:
        return
    meant = levels[-1] if effort in every else nearest(effort, levels)
    # Of a model that is not bundled, only a slip of the pen is known to be wrong.
    if is_bundled or meant:
        message = (
            f"Spawning this agent fails: {code(model) if model else 'the model'} has no reasoning "
            f"effort {code(effort)}. {_way_out(meant, levels)}"
        )
        yield _hit(agent, "model_reasoning_effort", message, meant)


def _cut_description(definition: Definition) -> Iterator[Hit]:
    document = definition.document
    line, end = document.span("description")
    if (
        line != end
        or line == 1
        or b" #" not in (head := document.data.split(b"\n", line)[line - 1])
    ):
        return
    match = CUT_AT_HASH.fullmatch(decode(head))
    if match and match[1].rstrip() == document.get("description") and "reaudit:" not in match[2]:
        message = (
            f"{host_title(definition.host)} reads {code(match[2], 40)} as a YAML comment, so the "
            "description ends before it. Quote the description."
        )
        whole = f"{match[1]} {match[2]}"
        ending = "\r\n" if head.endswith(b"\r") else "\n"
        fix = Fix(
            "Quote the description",
            line,
            line,
            f"description: {edits.quote(whole)}{ending}",
            frozenset({"description"}),
        )
        yield Hit(definition.path, line, line, message, "description", fixes=lambda: [fix])
