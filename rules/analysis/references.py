"""Where agents, skills and commands call an agent or a skill by name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from rules.hosts.host import ExplicitCall, Host
from rules.hosts.registry import host_of, runtimes
from rules.model.definition import Definition, Kind, Scope
from rules.model.fix import Fix, decode, encode, fix_between, split_lines
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code


class Reference(NamedTuple):
    path: str
    line: int
    name: str  # as written


def bare(name: str) -> str:
    """Without the plugin or folders before it."""
    return name.rpartition(":")[2]


def names_of(definition: Definition) -> set[str]:
    """All that it could be called by, even if it is skipped: that is another rule's finding."""
    own = definition.document.get("name")
    names = {bare(definition.label), own if isinstance(own, str) else ""}
    if not definition.is_sound:
        written = re.search(rb"^name\s*[:=]\s*[\"']?([^\"'\r\n]+)", definition.document.data, re.M)
        names.add(decode(written[1]).strip() if written else "")
    return names - {""}


def known_names(view: View) -> Mapping[Kind, set[str]]:
    """For `View.fact`: by the kind that they are listed with."""
    return _names_by_kind(view.fleet.definitions)


def installed_names(view: View) -> Mapping[Kind, set[str]]:
    """The same without those of catalogues, which no host reads where they lie."""
    fleet = view.fleet
    if not fleet.catalogues:
        return view.fact(known_names)
    return _names_by_kind(d for d in fleet.definitions if not fleet.guessed_hosts(d.path))


def _names_by_kind(definitions: Iterable[Definition]) -> Mapping[Kind, set[str]]:
    names: dict[Kind, set[str]] = {kind: set() for kind in Kind}
    for definition in definitions:
        names[definition.kind.traits.listed_with] |= names_of(definition)
    return names


def agent_hosts(view: View) -> Mapping[str, set[str]]:
    """For `View.fact`: by name, the hosts that have such an agent. None can call another's."""
    hosts = defaultdict(set)
    for definition in (d for d in view.fleet.definitions if not d.is_guessed):
        for name in names_of(definition) if definition.kind is Kind.AGENT else ():
            hosts[name].add(definition.host)
    return dict(hosts)


def callers(view: View) -> dict[str, bytes]:
    """The slice's files that a host follows, and that can therefore make a call."""
    return {d.path: d.document.data for d in view.sound() if d.is_hosted and in_project(d.path)}


def explicit_calls(view: View) -> Iterator[tuple[str, Host, ExplicitCall]]:
    """The calls in the slice's files that a host resolves itself, each with its path and host."""
    for definition in view.sound():
        host = host_of(definition)
        yield from ((definition.path, host, call) for call in host.calls(definition))


def mentions(files: Mapping[str, bytes], kind: Kind, name: str) -> Iterator[Reference]:
    """Lines that call `name`, in a field, in call syntax or in prose that says what it is."""
    needle = encode(name)
    for path, data in files.items():
        if needle in data:
            pattern = _call_pattern(kind, name)
            for number, line in enumerate(split_lines(decode(data)), 1):
                if name in line and pattern.search(line[:2000]):
                    yield Reference(path, number, name)


def _call_pattern(kind: Kind, name: str) -> re.Pattern[str]:
    word = rf"(?<![\w/.-])(?:[\w-]+::?)*{re.escape(name)}(?![\w-])"
    noun = "(?:sub-?)?agents?" if kind is Kind.AGENT else kind
    forms = [rf"[`*\"']{word}[`*\"']+ {noun}\b", rf"\b{noun}:? [`*\"']+{word}[`*\"']"]
    # A plain word before "agent" may be just a word, as in "a research agent".
    lead = "" if "-" in name else r"\b(?i:use|invoke|call|launch|spawn|run|ask|to) the "
    forms.append(rf"{lead}{word} {noun}\b")
    if kind is Kind.AGENT:
        forms += [
            rf"\b(?i:spawn|delegate to) (?:an? |the )?[`*]+{word}[`*]",
            rf"^agent:\s*[\"']?{word}",
            rf"(?<![\w.])@(?:agent-)?{re.escape(name)}(?![\w/-])",
        ]
    else:
        forms.append(rf"\b{kind}[\"']?\s*[:=]\s*[\"']{word}")
    forms += [form for host in runtimes() for form in host.call_forms(kind, word)]
    return re.compile("|".join(forms))


def removed_names(view: View, kind: Kind) -> dict[str, str | None]:
    """Names that the change took away, each with its new one if the definition was renamed."""
    if view.before is None:
        return {}
    gone: dict[str, str | None] = {}
    listed = (old for old in view.before.sound() if old.kind.traits.listed_with is kind)
    displaced = [old for old in listed if not _keeps_its_name(view, old)]
    for old in (old for old in displaced if old.path in view.changed):
        name = bare(old.label)
        is_left = name in view.fact(known_names if old.is_guessed else installed_names)[kind]
        if is_left and kind is Kind.AGENT and not old.is_guessed:
            is_left = old.host in view.fact(agent_hosts)[name]
        if not is_left:
            gone[name] = next((bare(d.label) for d in _successors(view, old) if d.name), None)
    # A call that names the plugin breaks too when the name lives on, but in another plugin.
    for old in (old for old in displaced if old.scope is Scope.PLUGIN):
        if bare(old.label) not in gone and (old.host, old.label) not in view.fact(_labels, kind):
            successors = _successors(view, old)
            if all(d.is_sound for d in successors):
                gone[old.label] = successors[0].label if successors else None
    return gone


def _keeps_its_name(view: View, old: Definition) -> bool:
    readings = view.fleet.by_path.get(old.path, ())
    return any(d.is_sound and (d.host, d.label) == (old.host, old.label) for d in readings)


def _successors(view: View, old: Definition) -> list[Definition]:
    """What the same host makes of its file after the change."""
    readings = view.fleet.by_path.get(view.renames.get(old.path, old.path), ())
    return [d for d in readings if d.host == old.host]


def _labels(view: View, kind: Kind) -> set[tuple[str, str]]:
    return {(d.host, d.label) for d in view.sound() if d.kind.traits.listed_with is kind}


def by_file(references: Iterator[Reference]) -> Mapping[tuple[str, str], list[int]]:
    lines = defaultdict(list)
    for reference in references:
        lines[reference.path, reference.name].append(reference.line)
    return lines


def renaming(data: bytes, lines: list[int], old: str, new: str) -> list[Fix]:
    word = re.compile(rf"(?:(?<=@agent-)|(?<![\w/.-])){re.escape(old)}(?![\w-])")
    text = split_lines(decode(data))
    for number in lines:
        text[number - 1] = word.sub(lambda _: new, text[number - 1])
    fields = ("agent", "description", "developer_instructions", "skills", "tools")
    title = f"Replace {code(old)} with {code(new)}"
    fix = fix_between(title, data, encode("".join(text)), fields)
    return [fix] if fix else []
