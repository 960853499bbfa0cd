"""The gains that a report lists, and whether a change concerns any hook, server or rule."""

from rules.analysis.parts.gains import configured_gains, definition_gains
from rules.analysis.parts.inventory import configured_parts
from rules.analysis.suppressions import suppressions
from rules.model.gain import GAINED, Gain
from rules.model.view import View


def listed_gains(view: View) -> tuple[Gain, ...]:
    """The serious ones first, without those that the base branch suppresses."""
    config, before = view.fleet.config, view.before
    if before is None or config.rules.get(GAINED) == "off":
        return ()
    gains = [
        gain
        for gain in (*definition_gains(view), *configured_gains(view))
        if not view.fleet.ignores(gain.path)
        and GAINED not in suppressions(before.fleet, view.old_path(gain.path))
    ]
    return tuple(sorted(gains, key=lambda gain: (gain.is_mild, gain.path, gain.is_loss, gain.line)))


def alters_parts(view: View) -> bool:
    """Whether the change edits a file in which settings or a plugin have parts."""
    sides = (side.fact(configured_parts) for side in (view, view.before) if side)
    return any(part.path in view.changed for parts in sides for part in parts.found)
