"""Time the rules that read prompts: `python -m tests.prompts.benchmark FOLDER`.

Every `.md` file below the folder is laid out as a Claude Code project agent.
"""

import sys
import time
from pathlib import Path

from rules.checks.registry import all_rules
from rules.engine.audit import narrowed
from rules.hosts.load import load_fleet
from rules.model.config import Config
from rules.model.view import View
from tests.support.files import agent, sources

OWN = ("asks-user", "placeholder", "broken-reference", "privilege-gained", "convention-")
# Each is repeated to fill a file: as one line, and as many lines that every detector looks at.
HOSTILE = ("[a](b.md)", "```\n", "<example>", "and ask a ", "Never use a. ", ". ", "1. a b c d\n")
BAIT = " ask TODO references/a.md [a](b.md) codex never\n"


def milliseconds(files):
    view = View(load_fleet(sources(files), Config()))
    parts = [p for rule in all_rules().values() if rule.id.startswith(OWN) for p in rule.parts]
    start = time.process_time()
    for part in parts:
        list(part.check(narrowed(view, None, part.kinds)))
    return round(1000 * (time.process_time() - start))


def hostile(body):
    return {
        ".claude/agents/a.md": agent("a", body=body),
        ".claude/skills/b/SKILL.md": agent("b", body=body),
        "AGENTS.md": body,
    }


def main(folder):
    paths = enumerate(sorted(Path(folder).rglob("*.md")))
    files = {f".claude/agents/{n}/{path.name}": path.read_bytes() for n, path in paths}
    print(f"{len(files)} agents: {milliseconds(files)} ms")
    for unit in HOSTILE:
        bodies = unit * (990_000 // len(unit)), (unit * (1900 // len(unit)) + BAIT) * 500
        print(f"{unit!r}: {max(milliseconds(hostile(body)) for body in bodies)} ms")


if __name__ == "__main__":
    main(sys.argv[1])
