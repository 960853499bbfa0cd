"""A scripted model for the second opinion, and two agents that it finds to overlap."""

import json
from contextlib import contextmanager

from tests.support.files import agent
from tests.support.model_provider import KEY, serve_provider

TUNER, DOCTOR = ".claude/agents/query-tuner.md", ".claude/agents/database-doctor.md"
TUNES = "Speeds up slow SQL queries by reading their plans and adding indexes."
HEALS = "Looks into a database that has become slow: locks, bloat, vacuum and long queries."
PROMPT = "You find out why the database is slow.\nRead the statistics first.\n"
OLD = {TUNER: agent("query-tuner", TUNES)}
NEW = {DOCTOR: agent("database-doctor", HEALS, extra="tools: Read, Bash\n", body=PROMPT)}
REQUEST = "why is my orders page query so slow?"
REWRITE = "Finds locks and bloat in a database. For one slow query, use query-tuner instead."
BOUNDARY = "Do not rewrite queries: that is query-tuner's job."


def said(verdict, quote="Read the statistics first.", reason="It shows."):
    return {"verdict": verdict, "quote": quote, "reason": reason}


class Script:
    """Each attribute replaces one kind of answer: whole if it is text, or else field by field."""

    def __init__(self):
        self.pair, self.criteria, self.wording = {}, {}, {}

    def __call__(self, body):
        asked = question_of(body)
        if "a" in asked:
            quotes = {f"quote_{side}": asked[side]["description"][:30] for side in "ab"}
            usual = {"verdict": "overlap", "request": REQUEST, "reason": "Both do.", **quotes}
            return _answer(usual, self.pair)
        if "wanted" in asked:
            return _answer({"description": REWRITE, "boundary": BOUNDARY}, self.wording)
        usual = {
            "tier": said("bounded"),
            "least-privilege": said("yes", "tools: Read, Bash"),
            "boundaries": said("no", "You find out why the database is slow."),
            "return-contract": said("unclear", ""),
        }
        return _answer(usual, self.criteria)


def _answer(usual, given):
    return given if isinstance(given, str) else json.dumps(usual | given)


def question_of(body):
    return json.loads(body["messages"][-1]["content"])


@contextmanager
def serve_adviser(api="openai", answer=None):
    """The provider, with `env` to reach it."""
    with serve_provider(api, answer or Script()) as server:
        settings = {"URL": server.url, "API": api, "MODEL": "sage-1", "KEY": KEY}
        server.env = {f"REAUDIT_OPINION_{name}": value for name, value in settings.items()}
        yield server
