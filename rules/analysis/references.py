"""Where agents, skills and commands call an agent or a skill by name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from rules.formats.markdown import Markdown, read_markdown
from rules.formats.patterns import late
from rules.formats.quoting import is_example
from rules.hosts.host import CallForm, ExplicitCall, Host
from rules.hosts.registry import host_of, runtimes
from rules.model.definition import Definition, Document, Kind, Scope, Status
from rules.model.fix import Fix, decode, encode, fix_between, split_lines
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code, loose

MOST_MENTIONS, MOST_COLUMNS = 200, 2000
SKILL_ORDER = late(
    r"\b(?:[Ii]nvoke|[Ll]oad|[Cc]all|[Uu]se|[Rr]un) (?:the )?[`*]*/?([\w:-]+)[`*]* skill\b"
)
FOR_THE_USER = late(r"\b(?:users?|suggest|recommend|instead|manually)\b", re.IGNORECASE)
ORDER = late(r"\b(?:run|invoke|call|execute|use)(?: the)? [`*]*\Z", re.IGNORECASE)
ADDRESS = late(r"\b(?:GET|POST|PUT|PATCH|DELETE|cd|endpoint|route|path)\W{1,3}\Z|\]\(\Z")

# What stands before a name that is told of as history, which is no call.
PAST = late(
    r"(?i)\b(?:old|former(?:ly)?|removed|retired|deprecated|replaces|supersedes|absorb(?:s|ed)"
    r"|(?:merged|adapted|derived|forked|ported|migrated|renamed|split)(?: in| off| out)? from"
    r"|successor (?:of|to))(?: the)? [`*]*\Z"
)
GONE = late(
    r"[`*]*(?: \w+)? (?:(?:was|has been) (?:removed|retired|replaced|renamed|merged)"
    r"|no longer exists)"
)
# A call that is made only if there is such a definition, by what stands before or after its name.
THERE = r"(?:available|installed|present)\b"
IF_THERE = rf"\b(?:if|when|where) (?:(?:it is |it's |one is )?{THERE}|(?:it|one) exists)"
IF_THERE_BEFORE = late(rf"(?i){IF_THERE}[^.;]{{0,40}}\Z")
IF_THERE_AFTER = late(rf"(?i)[^.;]{{0,40}}{IF_THERE}")
IF, IS_THERE = late(r"(?i)\bif (?:an? |the )?[`*]*\Z"), late(rf"[`*]* (?:is {THERE}|exists)")
# `@name` is as often a person or a decorator.
PEOPLE = late(
    r"(?i)\b(?:(?:on|in) (?:GitHub|GitLab|Slack|Discord)|e?-?mail|cc|thanks|maintain\w+)\b"
)
HAND_OVER = late(
    r"(?i)\b(?:use|invoke|call|launch|spawn|run|(?:delegate|hand|pass)[\w ]{0,30} to)"
    r"(?: the)? [`*]*\Z"
)
PLACE = late(r"[`*\"']* (?:endpoint|route|path|page|URL|folder|directory)\b")


class Mention(NamedTuple):
    line: int
    written: str  # the name, with any prefix
    is_example: bool
    is_order: bool  # False for `/name` or `@name` with no word of running it
    is_optional: bool  # the text allows for its being absent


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
    return _by_kind(view.tally(_count_names))


def _count_names(readings: Sequence[Definition]) -> list[tuple[tuple[Kind, str], int]]:
    return [((d.kind.traits.listed_with, name), 1) for d in readings for name in names_of(d)]


def installed_names(view: View) -> Mapping[Kind, set[str]]:
    """The same without those of catalogues, which no host reads where they lie."""
    fleet = view.fleet
    if not fleet.catalogues:
        return view.fact(known_names)
    installed = [d for d in fleet.definitions if not fleet.guessed_hosts(d.path)]
    return _by_kind(key for key, _ in _count_names(installed))


def _by_kind(found: Iterable[tuple[Kind, str]]) -> Mapping[Kind, set[str]]:
    names: dict[Kind, set[str]] = {kind: set() for kind in Kind}
    for kind, name in found:
        names[kind].add(name)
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


def namesakes(view: View, host: str, call: ExplicitCall) -> Sequence[Definition]:
    """The host's definitions in use that a call may be meant for, whatever its prefix."""
    return view.fact(_by_short_name).get((host, call.kind, loose(bare(call.name))), ())


def answering(view: View, host: str, call: ExplicitCall) -> list[Definition]:
    """The definitions that answer this call in this host."""
    found = namesakes(view, host, call)
    return [d for d in found if any(map(call.is_for, host_of(d).names_for(d, call)))]


def _by_short_name(view: View) -> Mapping[tuple[str, Kind, str], Sequence[Definition]]:
    found = defaultdict(list)
    for d in view.fleet.definitions:
        if d.is_sound and d.status is not Status.SHADOWED:
            for name in {loose(bare(name)) for name in (*names_of(d), d.claim) if name}:
                found[d.host, d.kind.traits.listed_with, name].append(d)
    return dict(found)


def plugin_names(view: View) -> set[str]:
    """For `View.fact`: all that stands before a colon in some definition's name."""
    return set(view.tally(_count_prefixes))


def _count_prefixes(readings: Sequence[Definition]) -> list[tuple[str, int]]:
    return [(d.label.partition(":")[0], 1) for d in readings if ":" in d.label]


def skills_ordered(document: Document) -> tuple[ExplicitCall, ...]:
    """Sentences that tell the model to load a skill. It finds the full name, as in a preload."""
    if not SKILL_ORDER.search(document.body):
        return ()
    page, found = read_markdown(document), []
    for match in islice(SKILL_ORDER.finditer(page.text), MOST_MENTIONS):
        line = page.line_at(match.start())
        if not (is_example(page, *match.span()) or FOR_THE_USER.search(line.raw[:MOST_COLUMNS])):
            found.append(ExplicitCall(Kind.SKILL, match[1], line.number, form=CallForm.SHORTHAND))
    return tuple(found)


def mentions(files: Mapping[str, bytes], kind: Kind, name: str) -> dict[str, list[Mention]]:
    """By path, where `name` stands in a field, in call syntax or in prose that says what it is."""
    needle = encode(name)
    holding = ((path, data) for path, data in files.items() if needle in data)
    found = {path: list(_mentions(Markdown(decode(data)), kind, name)) for path, data in holding}
    return {path: each for path, each in found.items() if each}


def _mentions(page: Markdown, kind: Kind, name: str) -> Iterator[Mention]:
    pattern, qualified = _call_pattern(kind, name), re.compile(_qualified(name))
    for line in islice((line for line in page.lines() if name in line.raw), MOST_MENTIONS):
        for match in pattern.finditer(line.raw[:MOST_COLUMNS]):
            before, after = line.raw[: match.start()], line.raw[match.end() :]
            is_past = PAST.search(before) or GONE.match(after)
            if is_past and not ORDER.search(PAST.sub("", before)):
                continue
            is_slash = match[0].startswith("/")
            if is_slash and not _is_slash_command(before, match[0], after):
                continue
            start, end = line.start + match.start(), line.start + match.end()
            is_order = not is_slash or bool(ORDER.search(before))
            if match[0] == f"@{name}" and not HAND_OVER.search(before):
                if PEOPLE.search(line.raw[:MOST_COLUMNS]) or page.region_at(start):
                    continue
                is_order = False
            is_optional = _is_optional(before, after)
            written = qualified.search(match[0].removeprefix("@agent-"))
            yield Mention(
                line=line.number,
                written=written[0].replace("::", ":") if written else name,
                is_example=is_example(page, start, end),
                is_order=is_order and not is_optional,
                is_optional=is_optional,
            )


def _is_optional(before: str, after: str) -> bool:
    is_asked = IF.search(before) and IS_THERE.match(after)
    return bool(is_asked or IF_THERE_BEFORE.search(before) or IF_THERE_AFTER.match(after))


def _is_slash_command(before: str, written: str, after: str) -> bool:
    """A plain word after a slash is as often a folder or an address."""
    if ADDRESS.search(before) or PLACE.match(after):
        return False
    return bool(ORDER.search(before)) or before.endswith("`") or not written[1:].isalnum()


def _qualified(name: str) -> str:
    return rf"(?:[\w-]+::?)*{re.escape(name)}(?![\w-])"


def _call_pattern(kind: Kind, name: str) -> re.Pattern[str]:
    word = rf"(?<![\w/.-]){_qualified(name)}"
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
        forms.append(rf"(?<![^\s`(*\"'])/{_qualified(name)}(?![/:]\S|\.\w)")
    forms += [form for host in runtimes() for form in host.call_forms(kind, word)]
    return re.compile("|".join(forms))


def removed_names(view: View, kind: Kind) -> dict[str, str | None]:
    """Names that the change took away, each with its new one if the definition was renamed."""
    if view.before is None:
        return {}
    gone: dict[str, str | None] = {}
    listed = (old for old in view.before.sound() if old.kind.traits.listed_with is kind)
    # A file that a link now brings to a host is no longer guessed at, and is still there.
    listed = (old for old in listed if not (old.is_guessed and old.real in view.fleet.links))
    displaced = [old for old in listed if not _keeps_its_name(view, old)]
    for old in (old for old in displaced if old.path in view.changed):
        name = bare(old.label)
        is_left = name in view.fact(known_names if old.is_guessed else installed_names)[kind]
        if is_left and kind is Kind.AGENT and not old.is_guessed:
            is_left = old.host in view.fact(agent_hosts)[name]
        if not is_left:
            gone[name] = next((bare(d.label) for d in successors_of(view, old) if d.name), None)
    # A call by the full name breaks too when the name lives on in another plugin or folder.
    for old in (d for d in displaced if d.scope is Scope.PLUGIN or d.kind is Kind.COMMAND):
        if bare(old.label) not in gone and (old.host, old.label) not in view.fact(_labels, kind):
            successors = successors_of(view, old)
            if all(d.is_sound for d in successors):
                gone[old.label] = successors[0].label if successors else None
    return gone


def _keeps_its_name(view: View, old: Definition) -> bool:
    readings = view.fleet.by_path.get(old.path, ())
    return old in readings or any(
        d.is_sound and (d.host, d.label) == (old.host, old.label) for d in readings
    )


def successors_of(view: View, old: Definition) -> list[Definition]:
    """What the same host makes of its file after the change."""
    readings = view.fleet.by_path.get(view.renames.get(old.path, old.path), ())
    return [d for d in readings if d.host == old.host]


def _labels(view: View, kind: Kind) -> set[tuple[str, str]]:
    return {(d.host, d.label) for d in view.sound() if d.kind.traits.listed_with is kind}


def renaming(data: bytes, lines: list[int], old: str, new: str) -> list[Fix]:
    word = re.compile(rf"(?:(?<=@agent-)|(?<=/)(?<![\w.]/)|(?<![\w/.-])){re.escape(old)}(?![\w-])")
    text = split_lines(decode(data))
    for number in set(lines):
        text[number - 1] = word.sub(partial(_renamed, new), text[number - 1])
    fields = (
        "agent",
        "agents",
        "description",
        "developer_instructions",
        "handoffs",
        "prompt",
        "skills",
        "tools",
    )
    title = f"Replace {code(old)} with {code(new)}"
    fix = fix_between(title, data, encode("".join(text)), fields)
    return [fix] if fix else []


def _renamed(new: str, old: re.Match[str]) -> str:
    """A line may hold the right name already, of which the wrong one is the end."""
    return old[0] if old.string[: old.end()].endswith(new) else new
