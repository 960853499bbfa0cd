"""Time the cards: python -m tests.rules.scoring.benchmark FOLDER (of Claude Code agents)."""

import sys
import time
from pathlib import Path

from rules.engine.audit import audit
from rules.hosts.load import load_fleet
from rules.model.config import Config
from rules.model.rule import Context
from rules.scoring.cards import score_fleet
from tests.support.files import sources


def main():
    paths = sorted(Path(sys.argv[1]).rglob("*.md"))
    files = {f".claude/agents/{n}/{path.name}": path.read_bytes() for n, path in enumerate(paths)}
    for title in ("cold", "warm"):
        fleet = load_fleet(sources(files), Config())
        audit(Context(fleet))  # as in a review, where the rules run first
        start = time.process_time()
        cards = score_fleet(fleet)
        print(f"{title}: {len(cards)} cards in {(time.process_time() - start) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
