"""Translate an agent that lies in one host's folder and is written in another host's form."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from rules.formats import edits, repair, toml, toml_edits
from rules.formats.frontmatter import BOM, Lines, cut
from rules.formats.yaml import parse_yaml
from rules.hosts.forms import Form, Grant, NeutralAgent, Trait, Values, Written
from rules.hosts.registry import host_named, runtimes
from rules.hosts.tool_lists import split_tools
from rules.hosts.verdict import Verdict
from rules.model.definition import Definition, Document, Fault
from rules.model.fix import Fix, apply_fixes, decode
from rules.model.words import code, series

OTHER_FORM = "other-form"
# No host reads these on an agent, but their authors mean them as `tools`.
MEANT_AS_TOOLS = ("allowed-tools", "allowedTools")


class Port(NamedTuple):
    source: str  # the title of the host that the agent is written for
    target: str
    key: str  # the field that shows it best
    is_costly: bool  # as it is, the target misreads its tools or a restriction
    dropped: tuple[str, ...]  # what the target has no equivalent for
    unkept: tuple[str, ...]  # restrictions that would not hold, for which there is no fix
    fixes: list[Fix]

    @property
    def advice(self) -> str:
        if self.unkept:
            kept = series([*map(code, self.unkept)])
            return f"Translate it by hand: {self.target} has no way to keep {kept}."
        lost = series([code(name, 40) for name in self.dropped], "or")
        return "Translate it." + (f" {self.target} has no equivalent of {lost}." if lost else "")

    def fault(self, first: Fault, advice: str = "") -> Fault:
        """The one fault to report for a file that does not load, in place of each of its own."""
        remedy = f"The agent is written for {self.source}. {advice or self.advice}"
        return replace(first, cause=OTHER_FORM, remedy=remedy, fixes=self.fixes.copy)


class _Original(NamedTuple):
    document: Document  # with its frontmatter repaired
    is_toml: bool

    @property
    def values(self) -> Values:
        return {key: field.value for key, field in self.document.fields.items()}


def port(data: bytes, host_id: str, file_name: str) -> Port | None:
    """The agent's translation for the host. None unless it is in another host's form."""
    host, original = host_named(host_id), _original(data)
    if host.form is None or original is None:
        return None
    target, values = host.form, original.values
    tools_key, values = _tools_key(values), _with_tools(values)
    if (found := _source(values, original.is_toml, target)) is None:
        return None
    title, source = found
    misread = _misread(values, source, target)
    is_costly = bool(misread) or original.is_toml != bool(target.prompt_key)
    if not is_costly and sum(_marks(values, source)) < 2:
        return None  # one stray key is a slip, which the host's own fault mends
    stem = re.sub(r"(?:\.agent)?\.\w+$", "", file_name)
    agent = source.read(values, stem)
    written = target.write(agent)
    idle = _idle_keys(values, source, target, written)
    guards = [key for key in idle if key not in source.keys and is_guard(key)]
    unkept = (*agent.restrictions, *written.unkept, *guards)
    fixes: list[Fix] = []
    if not unkept:
        text = _rewritten(original, source, target, written.fields, idle)
        action = f"Translate the agent from {title} to {host.title}"
        fixes = Lines.of(data).rewrite(action, text, *values, *written.fields)
    return Port(
        source=title,
        target=host.title,
        key=tools_key if "tools" in misread else next(iter(misread), "name"),
        is_costly=is_costly,
        dropped=tuple(dict.fromkeys([*_lost_tools(agent, written), *idle])),
        unkept=tuple(dict.fromkeys(unkept)),
        fixes=fixes,
    )


def is_in_own_form(agent: Definition) -> bool:
    """Whether the fields that its host has read rule out a port, so that it need not be parsed."""
    form, fields = host_named(agent.host).form, agent.document.fields
    if form is None or not agent.is_whole or not fields:
        return False
    values = _with_tools({key: field.value for key, field in fields.items()})
    return _source(values, bool(form.prompt_key), form) is None


def _tools_key(values: Values) -> str:
    return next((key for key in ("tools", *MEANT_AS_TOOLS) if values.get(key)), "tools")


def _with_tools(values: Values) -> Values:
    """The values, with `tools` filled in from a key that was meant as it."""
    key = _tools_key(values)
    return values if "tools" in values or key not in values else {**values, "tools": values[key]}


def for_shared_file(verdict: Verdict, translation: Port | None) -> Verdict:
    """Without the fixes that would change a field, which another host may be reading."""
    if not verdict.faults or not (translation or verdict.document.fields):
        return verdict
    faults = verdict.faults
    if translation and not verdict.is_sound:
        advice = f"Other hosts may read this file too, so give {translation.target} its own copy."
        faults = (translation.fault(faults[0], advice),)
    return verdict._replace(faults=tuple(replace(fault, fixes=None) for fault in faults))


def _forms() -> Iterator[tuple[str, Form]]:
    return ((host.title, host.form) for host in runtimes() if host.form)


def is_guard(key: str) -> bool:
    """Whether some host, or an author who has it wrong, holds an agent back by this key."""
    letters = re.sub(r"[^a-z]", "", key.lower())
    if re.search(r"tool|permission|sandbox|readonly", letters):
        return True
    return any(key in form.guard_keys for _, form in _forms())


def any_hosts_grants(tool: str) -> tuple[Grant, ...]:
    """What a tool gives, whichever host's name it has."""
    return next((found for _, form in _forms() if (found := form.grants(tool))), ())


def same_tool(tool: str, form: Form) -> list[str]:
    """The form's names for a tool that is named as another host names it."""
    names = map(form.tool_name, any_hosts_grants(tool))
    return list(dict.fromkeys(filter(None, names)))


def _original(data: bytes) -> _Original | None:
    if not data.removeprefix(BOM.encode()).startswith(b"---"):
        table = toml.parse_toml(data) if re.search(rb"(?m)^name *=", data) else None
        if table is None or table.error:
            return None
        return _Original(Document(data, table.fields()), is_toml=True)
    document = _frontmatter(data)
    if document is None and (fix := next(repair.repair_yaml(data), None)):
        document = _frontmatter(apply_fixes(data, [fix]))
    return _Original(document, is_toml=False) if document else None


def _frontmatter(data: bytes) -> Document | None:
    found = cut(decode(data).removeprefix(BOM))
    fields = parse_yaml(found.yaml, edits.LENIENT, first_line=2).fields if found else {}
    starts = {field.line for field in fields.values()}
    if not found or not fields or len(starts) < len(fields):
        return None
    return Document(data, fields, found.body, found.body_line)


def _source(values: Values, is_toml: bool, target: Form) -> tuple[str, Form] | None:
    """The host of which the fields bear the most marks, if that is not the target."""
    if bool(target.prompt_key) == is_toml and _is_all_known(values, target):
        return None
    alike = [(title, form) for title, form in _forms() if bool(form.prompt_key) == is_toml]
    title, source = max(alike, key=lambda pair: (_marks(values, pair[1]), pair[1] is target))
    if source is target or (is_toml and not isinstance(values.get(source.prompt_key), str)):
        return None
    return title, source


def _is_all_known(values: Values, form: Form) -> bool:
    """Whether every tool, key and model is the form's own, so that no other has more marks."""
    model, tools = values.get("model"), values.get("tools")
    if isinstance(tools, dict) or (isinstance(model, str) and not form.has_model(model)):
        return False
    if not values.keys() <= {"name", "description", *form.keys}:
        return False
    return form.own_tools(values) == set(split_tools(tools))


def _marks(values: Values, form: Form) -> tuple[int, int]:
    """Its tools decide. Then its keys and its model do."""
    tools = form.own_tools(values)
    is_minority = 3 * len(tools) < len(split_tools(values.get("tools")))
    model = values.get("model")
    others = [key for key in form.keys if key in values and key not in ("tools", "model")]
    if isinstance(model, str) and form.has_model(model):
        others.append("model")
    return (0, len(others) + len(tools)) if is_minority else (len(tools), len(others))


def _misread(values: Values, source: Form, target: Form) -> list[str]:
    """The keys that say what the agent may do, in words that the target does not know."""
    keys = [key for key in source.guard_keys if values.get(key) and key not in target.keys]
    known = {name.lower() for names in target.tools.values() for name in names}
    strange = {
        t for t in source.own_tools(values) if not target.grants(t) and t.lower() not in known
    }
    is_other_shape = isinstance(values.get("tools"), dict) != target.has_tool_map
    return ["tools", *keys] if "tools" in values and (strange or is_other_shape) else keys


def _idle_keys(values: Values, source: Form, target: Form, written: Written) -> list[str]:
    """The keys that are neither translated nor left as they are."""
    lost = {source.trait_keys[trait] for trait in written.lost if isinstance(trait, Trait)}
    done = {*_translated(source), *written.fields, "name", "description"} - lost
    return [
        key
        for key in values
        if key not in done
        and (key in lost or key in source.keys or (target.is_closed and key not in target.keys))
    ]


def _translated(source: Form) -> set[str]:
    return {*source.access_keys, *source.trait_keys.values(), source.prompt_key, *MEANT_AS_TOOLS}


def _lost_tools(agent: NeutralAgent, written: Written) -> list[str]:
    allowed = agent.allowed or {}
    kept = {word for grant, word in allowed.items() if grant not in written.lost}
    return [*agent.strange_tools, *(word for word in allowed.values() if word not in kept)]


def _rewritten(
    original: _Original, source: Form, target: Form, fields: dict[str, Any], idle: list[str]
) -> str:
    """The whole file. What has no equivalent stays in it, as a comment."""
    document, file = original.document, Lines.of(original.document.data)
    if not original.is_toml and not target.prompt_key:
        return _edited(document, fields, idle, _translated(source))
    notes = [_comment(line) for key in idle for line in _lines_of(document, file, key)]
    fields = {"name": fields["name"], "description": document.get("description", ""), **fields}
    if target.prompt_key:
        pairs = [f"{key} = {toml_edits.literal(value)}" for key, value in fields.items()]
        prompt = document.body.strip().replace("\r\n", "\n")
        text = re.sub(r'"(?=""|\Z)', r'\\"', prompt.replace("\\", "\\\\"))
        lines = [*pairs, *notes, f'{target.prompt_key} = """', *text.split("\n"), '"""']
    else:
        pairs = [line for key, value in fields.items() for line in edits.block(key, value)]
        prompt = document.get(source.prompt_key).strip()
        lines = ["---", *pairs, *notes, "---", *prompt.split("\n")]
    return "".join(line + file.newline for line in lines)


def _edited(document: Document, fields: dict[str, Any], idle: list[str], spent: set[str]) -> str:
    """Frontmatter with only those lines changed that need it."""
    file = Lines.of(document.data)
    lines = list(file.lines)

    def put(start: int, end: int, new: list[str]) -> None:
        lines[start:end] = [line + file.newline for line in new]

    added = {key: value for key, value in fields.items() if key not in document.fields}
    name = edits.block("name", added.pop("name")) if "name" in added else []
    last = max(field.end_line for field in document.fields.values())
    put(last, last, [line for key, value in added.items() for line in edits.block(key, value)])
    for key, field in sorted(document.fields.items(), key=lambda pair: -pair[1].line):
        place = field.line - 1, field.end_line
        if key in idle:
            put(*place, [_comment(line) for line in _lines_of(document, file, key)])
        elif key in fields and fields[key] != field.value:
            put(*place, edits.block(key, fields[key]))
        elif key in spent and key not in fields:
            put(*place, [])
    put(1, 1, name)
    return "".join(lines)


def _lines_of(document: Document, file: Lines, key: str) -> list[str]:
    line, end = document.span(key)
    return file.lines[line - 1 : end]


def _comment(line: str) -> str:
    return f"# {line}".rstrip()


def comment_out(document: Document, keys: list[str]) -> list[Fix]:
    """The edit that makes comments of these fields."""
    title = f"Make {series([*map(code, keys)], limit=3)} a comment"
    return Lines.of(document.data).rewrite(title, _edited(document, {}, keys, set()), *keys)


def set_or_inherit(document: Document, model: str | None) -> list[Fix]:
    """The edit that names this model, or that leaves the choice to the parent if there is none."""
    return edits.set_value(document, "model", model) if model else comment_out(document, ["model"])
