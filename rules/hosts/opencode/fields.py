"""What is wrong with the fields of an OpenCode definition that loads."""

import re
from collections.abc import Iterator
from functools import partial

from rules.formats import edits
from rules.hosts.claude.agents import DOCUMENT_NAME
from rules.hosts.host import FieldFault, Flaw
from rules.hosts.opencode import facts
from rules.hosts.opencode.form import FORM, provider_model
from rules.hosts.opencode.permissions import EDIT_TOOLS, PatternRule, matches, permission_rules
from rules.hosts.porting import same_tool, set_or_inherit
from rules.hosts.typed_fields import line_of
from rules.model.config import Config
from rules.model.definition import Definition, Document, Kind
from rules.model.finding import Hit, Severity, subjects
from rules.model.fix import Fix
from rules.model.words import code, nearest, series

STRICTNESS = ("allow", "ask", "deny")
OTHER_NAMES = {"write": "edit", "patch": "edit", "apply_patch": "edit", "shell": "bash"}


def values_of(document: Document) -> dict[str, object]:
    return {key: field.value for key, field in document.fields.items()}


def field_faults(definition: Definition, config: Config) -> Iterator[FieldFault]:
    if definition.kind is Kind.SKILL:
        return
    if hit := _bare_model(definition, config) or _stray_document(definition):
        yield FieldFault(Flaw.BAD_VALUE, hit)
    if definition.kind is not Kind.AGENT:
        return
    rules = permission_rules(values_of(definition.document))
    if hit := _unread_key(definition, config):
        yield FieldFault(Flaw.WRONG_TOOLS_KEY, hit)
    if hit := _unknown_names(definition, rules, config):
        yield FieldFault(Flaw.UNKNOWN_TOOL, hit)
    for hit in (
        _overridden(definition, rules),
        _split_edit(definition),
        _only_on(definition, rules),
    ):
        if hit:
            yield FieldFault(Flaw.BAD_VALUE, hit)


def _bare_model(definition: Definition, config: Config) -> Hit | None:
    document, model = definition.document, definition.document.get("model")
    if not isinstance(model, str) or not model or re.search(r"[/{]", model):
        return None
    if model in config.extra_models:
        return None
    meant = provider_model(model)

    def fixes() -> list[Fix]:
        if model == "inherit":
            return edits.remove_key(document, "model")
        return set_or_inherit(document, meant)

    way_out = (
        "Remove it"
        if model == "inherit"
        else f"Write {code(meant or 'provider/model')}, or remove it"
    )
    message = (
        f"OpenCode cannot run this {definition.kind}: the model {code(model)} names no provider. "
        f"{way_out} to use the parent's."
    )
    return Hit(definition.path, *document.span("model"), message, "model", fixes=fixes)


def _stray_document(definition: Definition) -> Hit | None:
    stem = definition.path.rpartition("/")[2].removesuffix(".md")
    if definition.document.fields or definition.faults or not DOCUMENT_NAME.fullmatch(stem):
        return None
    cost = ", with every tool" if definition.kind is Kind.AGENT else ""
    message = (
        f"OpenCode loads this document as the {definition.kind} {code(definition.name)}{cost}. "
        "Move it out of the folder."
    )
    severity = None if definition.kind is Kind.AGENT else Severity.NOTICE
    return Hit(definition.path, 1, 1, message, "document", severity=severity)


def _unread_key(agent: Definition, config: Config) -> Hit | None:
    document = agent.document
    for key, field in document.fields.items():
        letters = re.sub("[^a-z]", "", key.lower())
        is_guard = re.fullmatch(r"permissions?|(?:(?:dis)?allowed|denied)?tools", letters)
        if not is_guard or not field.value or key in FORM.keys or key in config.extra_keys:
            continue
        meant = "permission" if letters.startswith("perm") else "tools"
        can_rename = isinstance(field.value, dict) and not letters.startswith(("dis", "den"))
        way_out = f"The key is {code(meant)}." if can_rename else "Deny tools under `permission`."
        return Hit(
            agent.path,
            field.line,
            field.line,
            f"OpenCode ignores {code(key)} on an agent, so it holds nothing back. {way_out}",
            subject=key,
            fixes=partial(edits.rename_key, document, key, meant) if can_rename else None,
        )
    return None


def _meant_permission(name: str) -> str | None:
    """For a name that no tool has. Any other may be a custom tool's or an MCP server's."""
    if name in facts()["permissions"] or "*" in name:
        return None
    meant = nearest(name, [*facts()["permissions"], *OTHER_NAMES], cutoff=0.95)
    # A plain word of another host's, such as `search`, could name a custom tool.
    if meant is None and not name.isalpha():
        meant = next(iter(same_tool(name, FORM)), None) if "/" not in name else None
    return meant and OTHER_NAMES.get(meant, meant)


def _unknown_names(agent: Definition, rules: list[PatternRule], config: Config) -> Hit | None:
    wrong = {
        rule: meant
        for rule in rules
        if rule.permission not in config.extra_tools
        and (meant := _meant_permission(rule.permission))
    }
    # Only a restriction that no other rule makes up for costs anything.
    costly = [
        rule
        for rule, meant in wrong.items()
        if rule.action != "allow"
        and not any(matches(meant, r.permission) and r.action != "allow" for r in rules)
    ]
    if not costly:
        return None
    first, document = costly[0], agent.document
    names = dict.fromkeys(rule.permission for rule in costly)
    pairs = dict.fromkeys(f"{code(wrong[rule])} for {code(rule.permission)}" for rule in costly)
    line = line_of(document, (first.key, first.permission))
    return Hit(
        agent.path,
        line,
        line,
        f"OpenCode has no permission {series([*map(code, names)], 'or')}, so the agent keeps what "
        f"was to be held back. Write {series(list(pairs))}.",
        subject=subjects(names),
        severity=Severity.ERROR,
        fixes=lambda: edits.replace_word(document, first.key, first.permission, wrong[first]),
    )


def _overridden(agent: Definition, rules: list[PatternRule]) -> Hit | None:
    """A rule that a later, wider one undoes. People expect the narrowest to win."""
    dead = [
        (rule, later)
        for index, rule in enumerate(rules[:200])
        for later in rules[index + 1 : 200]
        if later.pattern == "*"
        and later.action != rule.action
        and later.permission in ("*", rule.permission)
    ]
    if not dead:
        return None
    rule, later = max(dead, key=lambda pair: STRICTNESS.index(pair[0].action))
    is_loosened = STRICTNESS.index(later.action) < STRICTNESS.index(rule.action)
    name = rule.permission if rule.pattern == "*" else rule.pattern
    line = line_of(agent.document, (rule.key, rule.permission, name))
    message = (
        f"In OpenCode the last rule that matches wins, so {code(f'*: {later.action}')} undoes "
        f"{code(f'{name}: {rule.action}')} above it. Put the `*` rule first."
    )
    severity = Severity.ERROR if is_loosened and later.action == "allow" else None
    return Hit(agent.path, line, line, message, "rule-order", severity=severity)


def _split_edit(agent: Definition) -> Hit | None:
    tools, permission = agent.document.get("tools") or {}, agent.document.get("permission")
    set_here = [tool for tool in tools if tool in EDIT_TOOLS]
    denied = [tool for tool in set_here if not tools[tool]]
    if not denied or len(denied) == len(set_here) or "edit" in (permission or ()):
        return None
    last = set_here[-1]
    result = "can write any file" if tools[last] else "cannot change files at all"
    message = (
        f"In OpenCode {series([*map(code, set_here)])} are one permission, which {code(last)} sets "
        f"last, so this agent {result}. Set `edit` under `permission` instead."
    )
    return Hit(agent.path, *agent.document.span("tools"), message, "edit")


def _only_on(agent: Definition, rules: list[PatternRule]) -> Hit | None:
    """`tools` used as a list of all that the agent may have."""
    listed = {rule.permission.lower() for rule in rules if rule.key == "tools"}
    if "read" not in listed or any(rule.action != "allow" for rule in rules):
        return None
    if listed & {"edit", "write", "*"}:
        return None
    message = (
        "In OpenCode `tools` only switches tools on or off, and all are on from the start, so this "
        'agent can also change files. Put `"*": false` first to allow only those listed.'
    )
    return Hit(agent.path, *agent.document.span("tools"), message, "tools")
