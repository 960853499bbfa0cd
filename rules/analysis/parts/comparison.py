"""What one owner's parts allow after a change that they did not allow before."""

import hashlib
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rules.analysis.parts.powers import only_reads, real_reach, script_only_reads
from rules.analysis.parts.script_faults import script_faults
from rules.analysis.parts.scripts import path_of, pulls_in, script_uses, scripts_of
from rules.formats.secrets import mask
from rules.hosts.launches import quoted
from rules.model.fix import fix_between
from rules.model.gain import CHANGED_CODE, Gain
from rules.model.parts import FETCH, READ, SHELL, Launch, Part, PartKind, Permission
from rules.model.paths import lies_in
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import code, series

RUNNING = (PartKind.HOOK, PartKind.SERVER, PartKind.SHELL)


@dataclass(frozen=True)
class PartsCompared:
    view: View
    before: View
    parts_before: Sequence[Part]
    parts_after: Sequence[Part]

    def gains(self) -> Iterator[Gain]:
        if self.parts_before != self.parts_after:
            yield from self._grants()
            yield from self._settings()
            yield from self._launches()
            yield from self._lost_safeguards()
        yield from self._lost_guards()
        yield from self._scripts()

    def _grants(self) -> Iterator[Gain]:
        held = [real_reach(rule) for _, rule in _rules(self.parts_before, PartKind.GRANT)]
        limits = [rule for _, rule in _rules(self.parts_after, PartKind.SAFEGUARD)]
        limits_before = _rules(self.parts_before, PartKind.SAFEGUARD)
        fresh = []
        for part, rule in _rules(self.parts_after, PartKind.GRANT):
            reach = real_reach(rule)
            is_known = reach in held or any(each.covers(reach) for each in held)
            if part.is_exception:
                is_idle = not any(each.covers(rule) for _, each in limits_before)
            else:
                is_idle = any(each.covers(rule) for each in limits)
            if not (is_known or is_idle or only_reads(reach)):
                fresh.append((part, rule, reach))
        # The widest first, as a message names only a few.
        for part, rule, reach in sorted(fresh, key=lambda each: each[2] != Permission(SHELL)):
            phrase = part.phrase
            if reach != rule or reach == Permission(SHELL):
                phrase += ", which can run any command"
            yield _gain(part, phrase, is_mild=rule.tool in (READ, FETCH))

    def _settings(self) -> Iterator[Gain]:
        for part in self.parts_after:
            if part.kind is PartKind.SETTING and not _is_matched(part, self.parts_before):
                yield _gain(part, part.phrase)

    def _lost_safeguards(self) -> Iterator[Gain]:
        limits = _rules(self.parts_after, PartKind.SAFEGUARD)
        exceptions = [
            rule for part, rule in _rules(self.parts_after, PartKind.GRANT) if part.is_exception
        ]

        def still_holds(rule: Permission, level: int) -> bool:
            """Whether a limit as strict covers its calls, and no exception to that limit does."""
            around = [each for each in exceptions if each.covers(rule)]
            covering = (each for p, each in limits if p.level >= level and each.covers(rule))
            return any(not any(map(limit.covers, around)) for limit in covering)

        for part in (part for part in self.parts_before if part.kind is PartKind.SAFEGUARD):
            if _is_matched(part, self.parts_after):
                continue
            if not (part.permission and still_holds(part.permission, part.level)):
                yield _loss(part, part.phrase)

    def _launches(self) -> Iterator[Gain]:
        for part in self.parts_after:
            if part.kind not in RUNNING or not part.launch:
                continue
            same = [p for p in self._before_by_action.get(_action(part), ()) if p.launch]
            given = {pair for p in same if p.launch for pair in p.launch.environment}
            extra = sorted(set(part.launch.environment) - given)
            if not same or (part.is_unasked and not any(p.is_unasked for p in same)):
                is_idle = part.kind is PartKind.SHELL and script_only_reads(part.launch.script)
                yield _gain(part, _launch_phrase(part), is_mild=is_idle, also=extra)
            elif extra:
                names = series([code(pair.partition("=")[0]) for pair in extra])
                yield _gain(part, f"a new value of {names} for {_title(part)}", also=extra)

    @cached_property
    def _before_by_action(self) -> dict[object, list[Part]]:
        found: dict[object, list[Part]] = {}
        for part in self.parts_before:
            if part.kind in RUNNING:
                found.setdefault(_action(part), []).append(part)
        return found

    def _lost_guards(self) -> Iterator[Gain]:
        """A loss for each working guard that no working guard takes over from.

        One whose command has changed is reported as a gain already, and not again here.
        """
        guards_after = [part for part in self.parts_after if part.guard]
        for guard in self.parts_before:
            if not guard.guard or _is_dead(self.before, guard):
                continue
            heirs = [part for part in guards_after if _action(part) == _action(guard)]
            if not heirs:
                heirs = [p for p in guards_after if _action(p) not in self._before_by_action]
            covering = [heir for heir in heirs if _guards_as_much(heir, guard)]
            if all(_is_dead(self.view, heir) for heir in covering):
                loss = _loss(guard, _launch_phrase(guard, noun="guard"))
                yield loss._replace(is_explained=bool(covering))

    def _scripts(self) -> Iterator[Gain]:
        for part in self.parts_after:
            for path in self._changed_scripts(part):
                if gain := self._script_gain(part, path):
                    yield gain

    def _changed_scripts(self, part: Part) -> Iterator[str]:
        """The part's scripts that changed, and the changed files beside them that they pull in."""
        project = self.view.fleet.sources.project
        for script in map(self.view.fleet.real, scripts_of(part.launch)):
            if script in self.view.changed:
                yield script
            folder = posixpath.dirname(script)
            # A slice would not bring in a definition for a file that it does not name.
            if not (folder and part.launch and part.owner.kind in ("plugin", "project")):
                continue
            for path in sorted(self.view.changed):
                is_beside = path != script and lies_in(path, folder) and path in project.entries
                if is_beside and pulls_in(part.launch, _text(self.view, script), path):
                    yield path

    def _script_gain(self, part: Part, path: str) -> Gain | None:
        try:
            after = self.view.fleet.sources.read(path)
        except Unreadable:
            return None
        try:
            before = self.before.fleet.sources.read(self.view.old_path(path))
        except Unreadable:
            before = b""
        if before.replace(b"\r\n", b"\n") == after.replace(b"\r\n", b"\n"):
            return None
        edit = fix_between("", before, after)
        what = CHANGED_CODE if before else "new code in "
        return Gain(
            id=f"script {hashlib.sha256(after).hexdigest()}",
            owner=part.owner,
            path=path,
            line=min(edit.line, after.count(b"\n", 0, -1) + 1) if edit else 1,
            phrase=f"{what}{code(path)}, run by {_title(part)}",
            # A host that has users approve a hook does not ask again when only its script changes.
            is_unasked=part.is_unasked or part.kind is PartKind.HOOK,
            is_mild=part.is_mild,
            is_explained=_action(part) not in self._before_by_action,  # the part is itself a gain
            hosts=(part.host,),
            runner=_title(part),
        )


def _text(view: View, path: str) -> str:
    try:
        return view.fleet.sources.read(path).decode(errors="replace")
    except Unreadable:
        return ""


def _rules(parts: Sequence[Part], kind: PartKind) -> list[tuple[Part, Permission]]:
    return [(part, part.permission) for part in parts if part.kind is kind and part.permission]


def _is_matched(part: Part, others: Sequence[Part]) -> bool:
    """Whether one of the others is the same setting or safeguard, or more of it."""
    return any(
        other.kind is part.kind
        and (other.name == part.name or (part.scale and other.scale == part.scale))
        and other.level >= part.level
        for other in others
    )


def _action(part: Part) -> tuple[object, ...]:
    """What it runs and when, however the path of its script is spelt."""
    launch = part.launch or Launch()
    script, words = launch.script, launch.words
    for use in sorted(script_uses(launch), key=lambda use: use.span, reverse=True):
        if path := path_of(use, launch):
            # From its owner's folder, so that a plugin can move.
            place = "\0" + posixpath.relpath(f"/{path}", f"/{part.owner.root}")
            script = script and script[: use.span[0]] + place + script[use.span[1] :]
            words = tuple(place if word == use.text else word for word in words)
    event = part.name.lower() if part.kind is PartKind.HOOK else ""
    return part.kind, event, script.strip(), words, launch.other


def _guards_as_much(after: Part, before: Part) -> bool:
    def names(part: Part) -> set[str]:
        return {name.strip() for name in re.split("[|,]", part.matcher)}

    # A condition such as `Bash(rm *)` is within its tool.
    uncovered = {
        name for name in names(before) - names(after) if name.partition("(")[0] not in names(after)
    }
    return after.name.lower() == before.name.lower() and not (after.matcher and uncovered)


def _is_dead(view: View, guard: Part) -> bool:
    """Whether its script cannot start, and the calls go ahead."""
    stops_on = guard.guard.stops_on if guard.guard else None
    faults = (fault for fault in script_faults(view, guard) if fault.is_certain)
    return stops_on is not None and any(f.exit_code not in (None, *stops_on) for f in faults)


def _title(part: Part, noun: str = "hook") -> str:
    if part.phrase:
        return part.phrase.partition(", ")[0]
    if part.kind is PartKind.SERVER:
        return f"the MCP server {code(part.name)}"
    if part.kind is PartKind.SHELL:
        return "a load-time command"
    matcher = f" on {quoted(part.matcher)}" if part.matcher else ""
    return f"a {code(part.name)} {noun}{matcher}"


def _launch_phrase(part: Part, noun: str = "hook") -> str:
    text = part.launch.text if part.launch else ""
    if not text or ", " in part.phrase:  # such a phrase says itself what runs
        return part.phrase or _title(part, noun)
    if part.kind is PartKind.HOOK and not part.phrase:
        verb = "runs" if part.launch and not part.launch.is_prompt else "asks a model"
        return f"{_title(part, noun)} that {verb} {quoted(text)}"
    return f"{_title(part)} ({quoted(text)})"


def _gain(part: Part, phrase: str, is_mild: bool = False, also: Sequence[str] = ()) -> Gain:
    """The part as a gain. `also` holds environment values, which become part of its id."""
    lines = [part.id, *(f"given {' '.join(pair.split())}" for pair in also)]
    return Gain(
        id="\n".join(lines),
        owner=part.owner,
        path=part.path,
        line=part.line,
        phrase=mask(phrase),
        is_unasked=part.is_unasked,
        is_mild=is_mild or part.is_mild or not part.is_unasked,
        hosts=(part.host,),
    )


def _loss(part: Part, phrase: str) -> Gain:
    return Gain(
        id=f"lost {part.id}",
        owner=part.owner,
        path=part.path,
        line=part.line,
        phrase=mask(phrase),
        is_loss=True,
        is_mild=part.is_mild and not part.guard,
        hosts=(part.host,),
    )
