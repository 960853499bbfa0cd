from collections import defaultdict
from collections.abc import Iterable, Iterator

from rules.analysis.parts.gains import configured_gains, definition_gains
from rules.checks.examples import reviewer
from rules.formats.patterns import late
from rules.model.definition import Kind, Scope
from rules.model.finding import Hit, Severity, SharedCause, subjects
from rules.model.gain import CHANGED_CODE, GAINED, Gain
from rules.model.rule import Reach, part_of, rule
from rules.model.view import View
from rules.model.words import code, plural, sentences, series

# The rules whose errors explain a lost guard.
EXPLAINING = ("hook-broken", "settings-ignored")
NAMED = late(r"(the (?:pre-approved tool|\w+ rule)) (`[^`]+`)(, which can run any command)?")


@rule(
    GAINED,
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=Kind,
    what="A change lets something run that could not, or removes a safeguard.",
    why="One word in a list, or one deleted line, is easy to miss in review. It reports an "
    "agent's new write and shell tools, pre-approved tools, load-time shell, hooks, MCP servers "
    "and their scripts, and settings that loosen a host. Rules are compared by what they match, "
    "so narrowing, reordering and read-only grants are quiet. A suppression counts only once it "
    "is on the base branch. A grant that a deny rule covers is quiet too, while a grant of an "
    "interpreter, such as `Bash(python3:*)`, counts as the whole shell. Letting the model start a "
    "manual-only skill that acts is also a gain. Most settings are taken at their word, and three "
    "are reported although they had no effect on the real CLI: a Copilot skill's `allowed-tools`, "
    "a Codex agent's `sandbox_mode`, and `bypassPermissions` in a project's Claude Code settings.",
    before=reviewer("tools: Read, Grep"),
    bad=reviewer("tools: Read, Grep, Bash"),
    good=reviewer("tools: Read, Grep, Glob"),
    guard=True,
)
def check(view: View) -> Iterator[Hit]:
    return _hits(view, definition_gains(view))


@part_of(GAINED, reach=Reach.TREE)
def in_settings_and_plugins(view: View) -> Iterator[Hit]:
    return _hits(view, configured_gains(view))


def _hits(view: View, gains: Iterable[Gain]) -> Iterator[Hit]:
    """One for each file."""
    config = view.fleet.config
    is_told = all(config.rules.get(id, "error") == "error" for id in EXPLAINING)
    by_path = defaultdict(list)
    for gain in gains:
        is_quiet = gain.is_mild or (gain.is_explained and (is_told or not gain.is_loss))
        if config.approve_gains or not is_quiet:
            by_path[gain.path].append(gain)
    for path, found in by_path.items():
        first = min(found, key=lambda gain: gain.is_loss)
        # A loss has its line on the base branch, where the file may have been longer.
        line = min(first.line, view.fleet.sources.last_line(path) or 1)
        lines = (each for gain in found for each in gain.id.split("\n"))
        cause = _new_plugin(view, first)
        yield Hit(path, line, line, _message(view, found), subjects(lines), cause=cause)


def _new_plugin(view: View, gain: Gain) -> SharedCause | None:
    """The cause that the gains of a wholly new plugin share. None for any other gain."""
    is_shipped = any(d.scope is Scope.PLUGIN for d in view.fleet.by_path.get(gain.path, ()))
    if view.before is None or not (is_shipped or gain.owner.kind == "plugin"):
        return None
    plugin = next((each for each in view.fleet.plugins if each.root == gain.owner.root), None)
    earlier = view.before.fleet.plugins
    if plugin is None or any(old.root == plugin.root or old.name == plugin.name for old in earlier):
        return None
    return SharedCause(plugin.root, f"The new plugin {code(plugin.name)} also lets things run")


def _message(view: View, gains: list[Gain]) -> str:
    def listed(are_losses: bool) -> str:
        phrases = dict.fromkeys(gain.phrase for gain in gains if gain.is_loss == are_losses)
        return _in_series(_grouped(phrases))

    first, given, taken = gains[0], listed(False), listed(True)
    if all(gain.runner for gain in gains):
        verb = "edits" if first.phrase.startswith(CHANGED_CODE) else "adds"
        is_itself = first.path.rpartition("/")[2] in first.runner
        script = f"{first.runner}, which" if is_itself else f"a script that {first.runner}"
        return sentences(
            f"This change {verb} {script} runs for {first.who}",
            "Read it as code that will run on your machine",
        )
    parts = [_opening(view, first, given) if given else ""]
    if taken:
        parts.append(f"It removes {taken}" if given else f"This change removes {taken}")
    readings = view.fleet.by_path.get(first.path)
    if first.id == "all" and readings and "tools" not in readings[0].document.fields:
        parts.append("Without `tools` there is no limit")
    advice = "Check that its task needs that, and take away what it does not"
    return sentences(*parts, advice if given and readings else "Check that this is meant")


def _grouped(phrases: Iterable[str]) -> list[str]:
    """The phrases, joined where only a name differs, as in "the allow rules `a` and `b`"."""
    names: dict[tuple[str, str], list[str]] = {}
    for phrase in phrases:
        if named := NAMED.fullmatch(phrase):
            names.setdefault((named[1], named[3] or ""), []).append(named[2])
        else:
            names[phrase, ""] = []
    return [
        f"{plural(noun, len(own))} {series(own, limit=6)}{tail}" if own else noun
        for (noun, tail), own in names.items()
    ]


def _in_series(phrases: list[str]) -> str:
    """The phrases as one series, with semicolons if they hold commas of their own."""
    if len(phrases) < 2 or not any(", " in p or " and " in p for p in phrases):
        return series(phrases, limit=4)
    shown = phrases if len(phrases) <= 4 else [*phrases[:3], f"{len(phrases) - 3} more"]
    return f"{'; '.join(shown[:-1])}; and {shown[-1]}"


def _opening(view: View, gain: Gain, given: str) -> str:
    ways = (*view.fleet.by_path.get(gain.path, ()), *view.fleet.readings_of(gain.path))
    readings = [d for d in ways if d.host in gain.hosts]
    if not readings:
        return f"This change gives {gain.who} {given}"
    kind, was = readings[0].kind, view.earlier(readings[0])
    if was is None:
        return f"This new {kind} has {given}"
    if not was.is_sound:
        return f"This {kind} now loads, and has {given}"
    return f"This change gives the {kind} {given}"
