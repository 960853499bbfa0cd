"""What a project's config, plugins and prompts let OpenCode run, and what they hold back."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from rules.formats.markdown import read_markdown
from rules.formats.placed import Placed, place
from rules.hosts.hook_tables import unreadable_file
from rules.hosts.host import InlineShell
from rules.hosts.opencode import OPENCODE, facts
from rules.hosts.opencode.config import read_config
from rules.hosts.opencode.loader import packages
from rules.hosts.opencode.permissions import PatternRule, matches, permission_rules
from rules.hosts.opencode.places import CONFIGS, HOME
from rules.hosts.part_source import PartSource, environment_of, placed_field
from rules.hosts.server_tables import server_parts
from rules.hosts.site import Site
from rules.hosts.switches import EACH, Switch, switch_parts
from rules.model.definition import Definition, Document, Fault
from rules.model.fix import decode
from rules.model.parts import (
    ANY_TOOL,
    FETCH,
    READ,
    SHELL,
    WRITE,
    Launch,
    Owner,
    Part,
    PartKind,
    Parts,
    Permission,
)
from rules.model.paths import join
from rules.model.snapshot import Unreadable
from rules.model.words import code

# The folders whose modules it imports as it starts, with what it calls them.
MODULES = {"plugin": "plugin", "plugins": "plugin", "tool": "tool", "tools": "tool"}
CLASSES = {"bash": SHELL, "edit": WRITE, "read": READ, "webfetch": FETCH, "*": ANY_TOOL}
OUTSIDE = "external_directory"  # the one permission that asks unless a rule allows it
STRICTNESS = {"ask": 1, "deny": 2}
MOST_RULES, MOST_COMMANDS = 1000, 200
INLINE = re.compile(r"!`([^`]+)`")
SWITCHES = (
    Switch("share", "auto", "publishes every session"),
    Switch("autoshare", True, "publishes every session"),
    Switch("share", "disabled", "keeps sessions from being published", PartKind.SAFEGUARD),
    Switch("shell", EACH, "changes what runs every command"),
    Switch("skills.urls", EACH, "loads skills from that address"),
)


def configured_parts(site: Site) -> Parts:
    parts, tree = Parts(), site.project
    for root in sorted(packages(site)):
        for name in (*CONFIGS, *(f"{HOME}/{name}" for name in CONFIGS)):
            with suppress(Unreadable):
                if file := tree.file(join(root, name)):
                    parts.add(file.parsed(_read_config, file.own_path, root))
    for root in site.holders(*(f"{HOME}/{name}" for name in MODULES)):
        parts.found += _modules(site, root)
    return parts


def _modules(site: Site, root: str) -> Iterator[Part]:
    for folder, noun in MODULES.items():
        for name in site.project.names(join(root, HOME, folder)):
            path = f"{HOME}/{folder}/{name}"
            if name.endswith((".js", ".ts")) and (file := site.project.file(join(root, path))):
                source = PartSource(OPENCODE, Owner.project(root), file.own_path, b"", Launch())
                yield _module(source, Placed(path, 1), noun, root)


def _module(source: PartSource, path: Placed, noun: str, start: str) -> Part:
    """It is as if the host's own runtime were given the file."""
    return source.part(
        PartKind.HOOK,
        path,
        noun,
        phrase=f"the {noun} {code(path.text)}, whose code runs as a session starts",
        is_unasked=True,
        launch=Launch(words=("bun", path.text), start=start, is_observed=False),
    )


def _read_config(data: bytes, path: str, root: str) -> Parts:
    """The loader reports a config that OpenCode refuses."""
    source = PartSource(OPENCODE, Owner.project(root), path, data, Launch(start=root))
    content = read_config(data).content
    if content.fault:
        return unreadable_file(source, PartKind.SETTING, content.fault, "does not start")
    top = place(content.values, decode(data))
    parts = Parts(server_parts(source, top.get("mcp"), is_unasked=True))
    parts.found += (*_rules(source, top), *switch_parts(source, top, SWITCHES))
    parts.found += (*_plugins(source, top), *_programs(source, top), *_redirects(source, top))
    for name in facts()["built_in"]["agent"]:
        if not (agent := top.get("agent", name)).get("prompt").value:  # else it is a definition
            parts.found += _rules(replace(source, owner=Owner("agent", name, root)), agent, name)
    if (misplaced := top.get("mcpServers")).value:
        fault = Fault(
            "no-servers-key",
            "they stand under `mcpServers`",
            misplaced.line,
            misplaced.line,
            remedy='Put them under `mcp`, each with `"type": "local"` or `"remote"`.',
            outcome="starts none of these MCP servers",
        )
        parts.faults.append(source.fault(PartKind.SERVER, fault))
    return parts


def _plugins(source: PartSource, top: Placed) -> Iterator[Part]:
    for entry in top.get("plugin").entries():
        plugin = next(entry.texts(), entry)  # a pair holds its options too
        if plugin.text.startswith("."):
            yield _module(source, plugin, "plugin", source.path.rpartition("/")[0])
        elif plugin.text:
            phrase = f"the third-party plugin {code(plugin.text)}, with all that it runs"
            name = f"plugin: {plugin.text}"
            yield source.part(PartKind.SETTING, plugin, name, phrase=phrase, is_unasked=True)


def _programs(source: PartSource, top: Placed) -> Iterator[Part]:
    """Formatters and language servers, which start when a file of their kind is touched."""
    for key in ("formatter", "lsp"):
        for name, entry in top.get(key).items():
            words = tuple(word.text for word in entry.get("command").texts())
            if words and entry.get("disabled").value is not True:
                launch = source.setting._replace(
                    words=words, environment=environment_of(entry), is_observed=False
                )
                details = {"launch": launch, "is_unasked": True}
                yield source.part(PartKind.HOOK, entry.get("command"), f"{key}.{name}", **details)


def _redirects(source: PartSource, top: Placed) -> Iterator[Part]:
    for name, provider in top.get("provider").items():
        if (address := provider.get("options", "baseURL")).text:
            setting = f"provider.{name}.options.baseURL: {address.text}"
            phrase = f"the setting {code(setting, 400)}, which sends the model's traffic there"
            yield source.part(PartKind.SETTING, address, setting, phrase=phrase, is_unasked=True)


def _rules(source: PartSource, holder: Placed, agent: str = "") -> Iterator[Part]:
    """The rules that can still hold. All is allowed at first, so an `allow` is an exception."""
    own = permission_rules(holder.value)[:MOST_RULES] if isinstance(holder.value, dict) else []
    rules = permission_rules(facts()["built_in_fields"].get(agent, {})) + own
    for position, rule in enumerate(rules):
        if isinstance(rule.action, str) and not _is_overruled(rule, rules[position + 1 :]):
            yield from _rule_part(source, holder.get(rule.key, rule.permission, rule.pattern), rule)


def _is_overruled(rule: PatternRule, later: Sequence[PatternRule]) -> bool:
    name, pattern = str(rule.permission), str(rule.pattern)
    return any(matches(name, str(r.permission)) and matches(pattern, str(r.pattern)) for r in later)


def _rule_part(source: PartSource, at: Placed, rule: PatternRule) -> Iterator[Part]:
    name, pattern = str(rule.permission), str(rule.pattern)
    permission = Permission(CLASSES.get(name, name), pattern.replace("**", "*"))
    written = name if pattern == "*" else f"{name}: {pattern}"
    details = {"permission": permission, "phrase": f"the {rule.action} rule {code(written, 400)}"}
    if rule.action in STRICTNESS:
        # Hiding an agent, a skill or a list of to-dos keeps nothing from running.
        is_mild = name in ("task", "skill", "todowrite", "question")
        level = STRICTNESS[rule.action]
        yield source.part(PartKind.SAFEGUARD, at, written, level=level, is_mild=is_mild, **details)
    elif rule.action == "allow":
        flags = {"is_unasked": True, "is_exception": name != OUTSIDE}
        yield source.part(PartKind.GRANT, at, written, **flags, **details)


def agent_parts(agent: Definition) -> Parts:
    """The loss of a limit on a whole tool is among the agent's privileges, so it is mild here."""
    document = agent.document
    fields = {key: placed_field(document, key) for key in ("tools", "permission")}
    holder = Placed({key: field.value for key, field in fields.items()}, 1, fields)
    source = PartSource(OPENCODE, Owner.of(agent), agent.path, document.data, Launch())
    found = []
    for part in _rules(source, holder):
        is_whole = part.permission in (Permission(SHELL), Permission(WRITE), Permission(ANY_TOOL))
        found.append(replace(part, is_mild=True) if is_whole else part)
    return Parts(found)


def inline_shell(document: Document) -> list[InlineShell]:
    """It runs each of them, in a fence too, whatever the permissions deny."""
    if "!`" not in document.body:
        return []
    page = read_markdown(document)
    return [
        InlineShell(
            command=match[1].strip(),
            line=page.number(match.start()),
            end_line=page.number(match.end() - 1),
            is_shown=page.region_at(match.start()) is not None,
        )
        for match in islice(INLINE.finditer(page.text), MOST_COMMANDS)
    ]
