import re
from collections.abc import Iterator
from functools import lru_cache, partial

from rules.checks.examples import reviewer
from rules.checks.per_file import per_file
from rules.formats.edits import remove_key, rename_key
from rules.hosts.about import host_title
from rules.hosts.claude import CLAUDE
from rules.hosts.copilot import COPILOT
from rules.model.definition import Definition, Kind
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule
from rules.model.words import code

# The key that was meant, by its letters alone.
MEANT = {
    "tools": "tools",
    "tool": "tools",
    "allowedtools": "tools",
    "allowtools": "tools",
    "disallowedtools": "disallowedTools",
    "disallowtools": "disallowedTools",
    "deniedtools": "disallowedTools",
}


@lru_cache(maxsize=1024)
def meant_key(key: str) -> str | None:
    """The tools key that `key` is a wrong spelling of."""
    meant = MEANT.get(re.sub(r"[^a-z]", "", key.lower()))
    return None if meant == key else meant


@rule(
    "wrong-tools-key",
    Severity.ERROR,
    what="An agent limits its tools with a key that the host ignores.",
    why="`allowed-tools` is a key of skills. On an agent it does nothing, so an agent that was "
    "meant to read can also write files and run commands. Beside a working `tools` list it is "
    "only a warning.",
    fix="Renames the key.",
    bad=reviewer("allowed-tools: Read, Grep"),
    good=reviewer("tools: Read, Grep"),
)
@per_file
def check(context: Context) -> Iterator[Hit]:
    seen = set()
    for host in (CLAUDE, COPILOT):
        for agent in context.fleet.sound(host, Kind.AGENT):
            if agent.path not in seen:
                seen.add(agent.path)
                yield from _wrong_keys(agent, context.fleet.config.extra_keys)


def _wrong_keys(agent: Definition, allowed: tuple[str, ...]) -> Iterator[Hit]:
    document = agent.document
    for key, field in document.fields.items():
        no_deny_list = agent.host == COPILOT and "disallowedTools" in (key, meant_key(key))
        meant = key if no_deny_list else meant_key(key)
        if not meant or key in allowed:
            continue
        if not field.value:
            continue  # it limits nothing, and as `tools` it would take every tool away
        ignored = f"{host_title(agent.host)} ignores {code(key)} on an agent"
        severity, fixes = None, partial(rename_key, document, key, meant)
        if no_deny_list:
            if "tools" not in document.fields:
                message = f"{ignored}, so it gets every tool. List what it may use under `tools`."
                yield Hit(agent.path, field.line, field.line, message, key)
            continue
        if meant not in document.fields:
            result = "it gets every tool" if meant == "tools" else "these tools are not denied"
            message = f"{ignored}, so {result}. The key is {code(meant)}."
        elif document.get(meant) == field.value:
            message = f"{ignored}; {code(meant)} already says the same. Remove it."
            severity, fixes = Severity.NOTICE, partial(remove_key, document, key)
        else:
            message = f"{ignored}, so only {code(meant)} counts. Merge the two lists into it."
            severity = Severity.WARNING if meant == "tools" else None
        yield Hit(agent.path, field.line, field.line, message, meant, (), severity, fixes)
