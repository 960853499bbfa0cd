"""Time the cards: python -m tests.rules.scoring.benchmark FOLDER (of Claude Code agents)."""

import sys
import time
from pathlib import Path

from rules.engine.audit import audit
from rules.hosts.load import load_fleet
from rules.model.config import Config
from rules.model.view import View
from rules.scoring.cards import score
from tests.support.files import sources


def main():
    paths = sorted(Path(sys.argv[1]).rglob("*.md"))
    files = {f".claude/agents/{n}/{path.name}": path.read_bytes() for n, path in enumerate(paths)}
    project = sources(files)
    for title in ("cold", "warm"):
        view = View(load_fleet(project, Config()))
        audit(view)  # as in a review, where the rules run first
        start = time.process_time()
        cards = score(view)
        print(f"{title}: {len(cards)} cards in {(time.process_time() - start) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
