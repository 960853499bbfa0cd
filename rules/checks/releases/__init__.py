"""Rules about getting a plugin, and its updates, to the people who install it."""

from rules.model.view import View


def applies(view: View) -> bool:
    """Without plugins, only a change can make a README's count stale."""
    return bool(view.fleet.plugins or view.fleet.marketplaces or view.before)
