"""What Gemini CLI makes of one agent's file. Anything that its schema lacks drops the agent."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from textwrap import indent
from typing import Any

from rules.formats import edits, faults
from rules.formats.json import parse_json
from rules.hosts import js_yaml
from rules.hosts.claude.agents import ADDRESS, DOCUMENT_NAME
from rules.hosts.forms import slug
from rules.hosts.gemini import GEMINI, facts
from rules.hosts.gemini.form import NAME
from rules.hosts.gemini.frontmatter import cut
from rules.hosts.gemini.prompts import variable_fault
from rules.hosts.gemini.tools import tool_list_fault, unread_tool_filters
from rules.hosts.porting import comment_out, for_shared_file, is_guard, port
from rules.hosts.shapes import mismatches
from rules.hosts.typed_fields import value_fault
from rules.hosts.verdict import Verdict, skipped
from rules.model.config import Config
from rules.model.definition import Document, Fault, Field, Status
from rules.model.fix import Fix
from rules.model.words import code, nearest, series

CARD_KEYS = ("agent_card_url", "agent_card_json")
HTTP_SECRETS = {"Bearer": ("token",), "Basic": ("username", "password")}


def read_agent(data: bytes, file_name: str, extras: tuple[str, ...], is_shared: bool) -> Verdict:
    """`extras` holds the keys and tools that the config admits. See `extra_words`."""
    verdict = _read(data, file_name.removesuffix(".md"), extras)
    translation = port(data, GEMINI, file_name) if verdict.faults else None
    if is_shared:
        return for_shared_file(verdict, translation)
    return verdict.dropped(translation.fault(verdict.faults[0])) if translation else verdict


def extra_words(config: Config) -> tuple[str, ...]:
    return (*config.extra_keys, *config.extra_tools)


def _read(data: bytes, stem: str, extras: tuple[str, ...]) -> Verdict:
    text = data.decode(errors="replace")
    if (found := cut(text)) is None:
        fault, document = faults.no_frontmatter(data), Document(data, body=text)
        is_prose = DOCUMENT_NAME.fullmatch(stem) or not ADDRESS.search(text[:600])
        is_document = fault.cause == "no-frontmatter" and is_prose and "developer_" not in text
        return skipped(document) if is_document else skipped(document, fault)
    parsed = js_yaml.parse(found.yaml, js_yaml.VERSION_4)
    document = Document(data, parsed.fields, found.body, found.body_line)
    if parsed.error and (listed := _remote_list(found.yaml)):
        documents = [replace(document, fields=fields) for fields in listed]
        problems = [f for each in documents for f in _faults(each, stem, extras, is_remote=True)]
        return skipped(document, *problems[:1]) if problems else _loaded(documents[0])
    if parsed.error:
        return skipped(document, faults.bad_yaml(data, parsed.error))
    is_remote = document.get("kind") == "remote" or not document.fields.keys().isdisjoint(CARD_KEYS)
    problems = list(_faults(document, stem, extras, is_remote))
    return skipped(document, *problems) if problems else _loaded(document)


def _loaded(document: Document) -> Verdict:
    return Verdict(document, name=document.get("name"), description=document.get("description"))


def _remote_list(yaml: str) -> list[Mapping[str, Field]]:
    """The fields of each agent, where the frontmatter is a list. Only remote ones may share it."""
    field = js_yaml.parse("_:\n" + indent(yaml, " "), js_yaml.VERSION_4).fields.get("_")
    if not field or not isinstance(field.value, list):
        return []
    if not all(isinstance(item, dict) for item in field.value):
        return []
    return [{key: Field(value, 2, 2) for key, value in item.items()} for item in field.value]


def _faults(
    document: Document, stem: str, extras: tuple[str, ...], is_remote: bool
) -> Iterator[Fault]:
    shapes = facts()["remote_agent" if is_remote else "local_agent"]
    needed = ("name",) if is_remote else ("name", "description")
    absent = [key for key in needed if document.get(key) in (None, "")]
    for key in absent:
        yield faults.missing_key(document, key, slug(stem) if key == "name" else None)
    unknown = [key for key in document.fields if key not in shapes and key not in extras]
    # A slip for an absent key is named by that key's fault.
    if unknown := [key for key in unknown if not nearest(key, absent, cutoff=0.85)]:
        yield _unknown_keys(document, unknown, list(shapes))
    for key in (key for key in document.fields if key in shapes and key not in absent):
        mismatch = next(mismatches(document.get(key), shapes[key], (key,)), None)
        if key == "tools" and (fault := tool_list_fault(document, extras)):
            yield fault
        elif mismatch:
            yield value_fault(document, mismatch, "local" if key == "kind" else None)
    if isinstance(name := document.get("name"), str) and name and not NAME.fullmatch(name):
        yield _bad_name(document, name, stem)
    if is_remote and (problem := _remote_problem(document)):
        key, reason = problem
        yield Fault("bad-remote", reason, *document.span(key), "Correct it.")


def _unknown_keys(document: Document, keys: list[str], known: list[str]) -> Fault:
    meant = {key: found for key in keys if (found := _meant_key(key, known, document))}
    idle = [key for key in keys if key not in meant and not is_guard(key)]

    def fixes() -> list[Fix]:
        if not meant:
            return comment_out(document, idle) if idle == keys else []
        old, new = next(iter(meant.items()))
        if new == "mcp_servers" and unread_tool_filters(document.get(old)):
            return []  # the agent would get the tools that those were to keep from it
        return edits.rename_key(document, old, new)

    if meant:
        remedy = "Write " + series([f"{code(new)} for {code(old)}" for old, new in meant.items()])
    elif idle == keys or "tools" not in known:
        remedy = f"Remove {'it' if len(keys) == 1 else 'them'}"
    else:
        remedy = "Only `tools`, a list of what it may use, can hold an agent back"
    line = document.span(keys[0])[0]
    reason = f"an agent has no key {series([*map(code, keys)], 'or')}"
    return Fault("unknown-key", reason, line, line, f"{remedy}.", fixes)


def _meant_key(key: str, known: list[str], document: Document) -> str | None:
    if re.fullmatch(r"(?i)allowed[-_]?tools", key):
        meant: str | None = "tools"
    else:
        meant = nearest(key, known, cutoff=0.9)
    return None if meant in document.fields else meant


def _bad_name(document: Document, name: str, stem: str) -> Fault:
    choices = [choice for choice in dict.fromkeys((slug(name), slug(stem))) if choice]
    return Fault(
        "bad-name",
        f"its name, {code(name)}, may hold only lower-case letters, digits, `-` and `_`",
        *document.span("name"),
        "Set `name` to such a name, and keep this one as `display_name`.",
        lambda: [fix for choice in choices for fix in edits.set_value(document, "name", choice)],
    )


def _remote_problem(document: Document) -> tuple[str, str] | None:
    """A key and a reason, for what the shapes cannot say."""
    if sum(key in document.fields for key in CARD_KEYS) != 1:
        return "kind", "a remote agent needs one of `agent_card_url` and `agent_card_json`"
    try:
        parse_json(str(document.get("agent_card_json", "{}")))
    except (ValueError, RecursionError):
        return "agent_card_json", "`agent_card_json` is not valid JSON"
    auth: Any = document.get("auth")
    if not isinstance(auth, dict):
        return None
    needed: tuple[str, ...] = ("key",) if auth.get("type") == "apiKey" else ()
    if auth.get("type") == "http":
        secrets = HTTP_SECRETS.get(str(auth.get("scheme")), ("value",))
        needed = ("scheme",) if auth.get("value") else ("scheme", *secrets)
    missing = next((key for key in needed if key not in auth), None)
    return ("auth", f"{code(f'auth.{missing}')} is missing") if missing else None


def with_prompt_checked(verdict: Verdict, known: tuple[str, ...]) -> Verdict:
    """`known` holds the variables that its prompt may use. A remote agent has no prompt."""
    document = verdict.document
    if not verdict.is_sound or not document.fields.keys().isdisjoint(CARD_KEYS):
        return verdict
    fault = document.fact(variable_fault, known)
    return verdict._replace(faults=(fault,), status=Status.DEGRADED) if fault else verdict
