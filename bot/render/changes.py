"""What a change does to the fleet, as messages in the sense of `rules.model.words`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bot.render.summary import by_rule
from rules.hosts.registry import host_title
from rules.model.access import ALL_TOOLS
from rules.model.config import CONFIG_PATH
from rules.model.definition import Status
from rules.model.words import code, count, series
from rules.report.model import Change
from rules.report.shifts import Shift
from rules.scoring.model import Scorecard

MAX_LISTED = 10
MIN_TOKENS = 100  # about what one description takes; less is not worth a line
VERBS = {
    "added": "Adds",
    "removed": "Removes",
    "renamed": "Renames",
    "edited": "Edits",
    "affected": "Affects",
}
OUTCOMES = {
    None: "no longer seen by",
    Status.LOADS: "loads in",
    Status.DEGRADED: "loses fields in",
    Status.SHADOWED: "shadowed in",
    Status.AMBIGUOUS: "shares its name in",
    Status.SKIPPED: "skipped by",
}


def shift_sentences(change: Change) -> list[str]:
    """The telling ones first. Past a screenful the rest are counted."""
    shifts = sorted(_once(change.shifts), key=lambda s: (not _is_telling(s), s.row.path))
    if len(shifts) <= MAX_LISTED:
        return [*map(_shift, shifts)]
    rest = Counter(shift.action for shift in shifts[MAX_LISTED - 1 :])
    counted = series([f"{number:,} {action}" for action, number in rest.most_common()])
    return [*map(_shift, shifts[: MAX_LISTED - 1]), f"Besides these: {counted}."]


def _is_telling(shift: Shift) -> bool:
    return bool(shift.statuses or shift.tools_gained)


def _once(shifts: Sequence[Shift]) -> Iterator[Shift]:
    """A file that is linked into several folders is named once, unless their fates differ."""
    seen = set()
    for shift in sorted(shifts, key=lambda s: (not _is_telling(s), not s.row.hosted)):
        key = shift.action, shift.row.real, shift.row.id.role
        if _is_telling(shift) or key not in seen:
            yield shift
        seen.add(key)


def _shift(shift: Shift) -> str:
    row, was = shift.row, shift.before
    what = f"{VERBS[shift.action]} the {row.kind} {code(row.name)}"
    if was and shift.action == "renamed":
        place = row.path if was.real == row.real else row.real
        moved = f"Moves the {row.kind} {code(row.name)} to {code(place, 200)}"
        renamed = f"Renames the {row.kind} {code(was.name)} to {code(row.name)}"
        if was.kind is not row.kind:
            moved = f"Moves the {was.kind} {code(row.name)} to {code(place, 200)}, as a {row.kind}"
        what = moved if was.name == row.name else renamed
    effects = "; ".join(_effects(shift)) if shift.action != "removed" else ""
    return f"{what}: {effects}." if effects else f"{what}."


def _effects(shift: Shift) -> Iterator[str]:
    for status, words in OUTCOMES.items():
        if hosts := [host_title(s.host) for s in shift.statuses if s.after is status]:
            now = "now " if shift.before and status else ""
            yield f"{now}{words} {series(hosts)}"
    if shift.tools_gained:
        tools = series([*map(code, shift.tools_gained)])
        yield "gains " + ("all tools" if shift.tools_gained == (ALL_TOOLS,) else tools)
    card, old = shift.row.card, shift.before and shift.before.card
    if card and old and (reason := _score_reason(old, card)):
        now, was = (f"{each.points}/{each.assessed}" for each in (card, old))
        if now != was:
            yield f"scores {now}, was {was}, as it {reason}"


def _score_reason(old: Scorecard, new: Scorecard) -> str:
    """The points that are newly lost or earned, as a clause."""
    moved = sorted(new.verdicts.items() - old.verdicts.items())
    moves = {
        "loses": [name for name, earned in moved if earned is False],
        "earns": [name for name, earned in moved if earned],
    }
    clauses = (f"{verb} {series([*map(code, names)])}" for verb, names in moves.items() if names)
    return ", and ".join(clauses)


def effect_sentences(change: Change) -> Iterator[str]:
    if change.resolved:
        yield f"Resolves {count(len(change.resolved), 'finding')}: {by_rule(change.resolved)}."
    for host, before, after in change.listings:
        if abs(after - before) >= MIN_TOKENS:
            way = "grows" if after > before else "shrinks"
            yield f"{host_title(host)}'s listing {way} from about {before:,} tokens to {after:,}."
    if change.suppressions:
        ids = sorted({rule for rules in change.suppressions.values() for rule in rules})
        paths = series([code(path, 200) for path in change.suppressions])
        yield f"Adds a comment that suppresses {series([*map(code, ids)])} in {paths}."
    if CONFIG_PATH in change.paths:
        yield f"The change to {code(CONFIG_PATH)} takes effect once it is merged."
    for host in dict.fromkeys(change.new_folders.values()):
        folders = [code(path, 200) for path, each in change.new_folders.items() if each == host]
        yield f"A running {host_title(host)} needs a restart to see the new {series(folders)}."
