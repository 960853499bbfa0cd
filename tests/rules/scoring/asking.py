"""Cards and advice for a loaded fleet."""

from rules.model.view import View
from rules.report.focus import counsel
from rules.scoring.cards import score


def score_fleet(fleet):
    return score(View(fleet))


def advise(fleet, definition):
    return counsel(View(fleet), definition)
