"""The cases of `claude plugin eval`. Only faults that no version can accept are named."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rules.formats.own_files.documents import InvalidFile, load_json
from rules.formats.own_files.text import decode
from rules.formats.yaml import parse_yaml
from rules.hosts.claude import CLAUDE
from rules.hosts.claude.frontmatter import DIALECT, read
from rules.model.definition import Kind
from rules.model.eval_cases import EvalCase, GradedCall
from rules.model.finding import Hit
from rules.model.paths import join, upwards
from rules.model.snapshot import Snapshot, Unreadable
from rules.model.words import code, nearest

MANIFEST = ".claude-plugin/plugin.json"
CASE_FILES = ("case.yaml", "prompt.md")
CALLED = {"Skill": Kind.SKILL, "Agent": Kind.AGENT, "Task": Kind.AGENT}
NEEDS = {
    "tool_used": ("tool",),
    "tool_order": ("before", "after"),
    "regex": (),
    "file_exists": ("path",),
    "llm": (),
    "baseline": (),
}
LIST_ITEM = re.compile(r"( *)- ")


class _Grader(NamedTuple):
    path: str
    line: int
    values: Mapping[str, Any]


@dataclass
class _CaseDraft:
    plugin: str  # the plugin's name
    path: str  # of its first file
    graders: list[_Grader] = field(default_factory=list)
    faults: list[Hit] = field(default_factory=list)
    has_prompt: bool = False
    is_certain: bool = False  # it has something that only this format has

    def note(self, path: str, line: int, message: str) -> None:
        self.faults.append(Hit(path, line, line, message, message))


def eval_cases(project: Snapshot, paths: Iterable[str]) -> list[EvalCase]:
    """The cases whose files are among these paths."""
    cases, parts = [], (path.rpartition("/") for path in paths)
    folders = dict.fromkeys(folder for folder, _, name in parts if name in CASE_FILES)
    for folder in folders:
        # What lies inside a case is its material.
        is_nested = any(above in folders for above in upwards(folder)[1:])
        if not is_nested and (plugin := _plugin_of(project, folder)) is not None:
            cases.append(_case(project, plugin, folder))
    # Another harness may keep a `prompt.md` under `evals/` too.
    certain = {case.plugin for case in cases if case.is_certain}
    return [_finished(case) for case in cases if case.plugin in certain]


def _finished(case: _CaseDraft) -> EvalCase:
    paths = (case.path, *(each.path for each in case.graders), *(f.path for f in case.faults))
    return EvalCase(
        host=CLAUDE,
        plugin=case.plugin,
        paths=tuple(dict.fromkeys(paths)),
        calls=tuple(call for grader in case.graders for call in _calls(grader)),
        faults=tuple(case.faults),
    )


def _calls(grader: _Grader) -> Iterator[GradedCall]:
    for call in (grader.values, grader.values.get("before"), grader.values.get("after")):
        if not isinstance(call, Mapping) or not isinstance(pattern := call.get("input_match"), str):
            continue
        if kind := CALLED.get(str(call.get("tool"))):
            yield GradedCall(
                path=grader.path,
                line=grader.line,
                kind=kind,
                pattern=pattern[:2000].replace("\\-", "-"),
                is_forbidden=grader.values.get("max") == 0,
            )


def _plugin_of(project: Snapshot, folder: str) -> str | None:
    root = next((f for f in upwards(folder) if join(f, MANIFEST) in project.entries), None)
    if root is None:
        return None
    home, name = "evals", posixpath.basename(root)
    with suppress(Unreadable, InvalidFile, AttributeError):
        manifest = load_json(project.read(join(root, MANIFEST)))
        name = str(manifest.get("name", name))
        home = str(manifest.get("experimental", {}).get("evals", home))
    home = posixpath.normpath(join(root, home)) + "/"
    inside = folder.removeprefix(home).split("/")[0]
    return name if folder.startswith(home) and inside not in ("results", "mocks") else None


def _case(project: Snapshot, plugin: str, folder: str) -> _CaseDraft:
    paths = [path for name in CASE_FILES if (path := join(folder, name)) in project.entries]
    graders = join(folder, "graders")
    files = [join(graders, n) for n in project.folders.get(graders, ()) if n.endswith(".md")]
    case = _CaseDraft(plugin, paths[0], is_certain=bool(files))
    try:
        for path in (*paths, *files):
            reader = _read_yaml if path.endswith(".yaml") else _read_markdown
            reader(case, path, project.read(path), path in files)
    except Unreadable:
        return case
    if not case.faults and not case.has_prompt:
        case.note(case.path, 1, "This case has no prompt. Add `prompt.md` or `execution.prompt`.")
    elif not case.faults and not case.graders and not project.exists(graders):
        case.note(case.path, 1, "This case has no grader. Add one under `graders/`.")
    for grader in case.graders:
        for message in _grader_faults(grader.values):
            case.note(grader.path, grader.line, message)
    return case


def _read_markdown(case: _CaseDraft, path: str, data: bytes, is_grader: bool) -> None:
    document, fault, failed = read(data)
    if failed and fault and fault.cause == "bad-yaml":
        case.note(path, fault.line, f"Its frontmatter cannot be read: {fault.reason}.")
    elif not is_grader:
        case.has_prompt |= bool(document.body.strip())
    elif document.fields:
        values = {key: document.get(key) for key in document.fields}
        key = next((key for key in ("max", "input_match") if key in values), "type")
        case.graders.append(_Grader(path, document.span(key)[0], values))


def _read_yaml(case: _CaseDraft, path: str, data: bytes, is_grader: bool) -> None:
    text = decode(data)
    case.is_certain |= bool(re.search(r"^(?:schema_version|execution):", text, re.MULTILINE))
    parsed = parse_yaml(text, DIALECT)
    if parsed.error:
        case.note(path, parsed.error.line, f"This is not valid YAML: {parsed.error.reason}.")
    if execution := parsed.fields.get("execution"):
        case.has_prompt |= isinstance(execution.value, dict) and bool(execution.value.get("prompt"))
    if context := parsed.fields.get("context"):
        case.has_prompt |= isinstance(context.value, dict) and "history_file" in context.value
    if (graders := parsed.fields.get("graders")) is None or graders.value is None:
        return
    if not isinstance(graders.value, list) or not all(isinstance(g, dict) for g in graders.value):
        case.note(path, graders.line, "`graders` is not a list of mappings.")
        return
    lines = enumerate(text.split("\n")[graders.line : graders.end_line], graders.line + 1)
    items = [(len(match[1]), n) for n, line in lines if (match := LIST_ITEM.match(line))]
    starts = iter([number for indent, number in items if indent == items[0][0]])
    case.graders += [_Grader(path, next(starts, graders.line), values) for values in graders.value]


def _grader_faults(values: Mapping[str, Any]) -> Iterator[str]:
    kind = values.get("type")
    if not isinstance(kind, str):
        yield "This grader has no `type`."
    elif kind not in NEEDS:
        # A later version may add a type, so only a near miss is worth a word.
        if meant := nearest(kind, NEEDS):
            yield f"{code(kind)} is not a type of grader. Did you mean {code(meant)}?"
    elif missing := [key for key in NEEDS[kind] if values.get(key) is None]:
        yield f"A {code(kind)} grader needs {code(missing[0])}."
    elif kind == "tool_used":
        least, most = values.get("min", 1), values.get("max")
        what = f"This grader for {code(values['tool'])} can never pass"
        if type(least) is int and type(most) is int and most < least:
            if "min" in values:
                yield f"{what}: `max` is below `min`."
            else:
                yield f"{what}: `min` is 1 unless it is set. Add `min: 0` to forbid the call."
