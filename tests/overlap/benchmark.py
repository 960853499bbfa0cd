"""Time the overlap search: python -m tests.overlap.benchmark [FOLDER of agents and skills]."""

import sys
import time
from pathlib import Path

from rules.analysis.overlap.search import find_overlaps
from rules.model.view import View
from tests.overlap.fleets import described, fleet_of
from tests.overlap.word_statistics import named_descriptions


def measure(title, texts):
    view = View(fleet_of(texts))
    start = time.process_time()
    overlaps = find_overlaps(view)
    took = (time.process_time() - start) * 1000
    print(f"{title:32} {len(texts):5} descriptions {len(overlaps):6} pairs {took:7.0f} ms")


def main():
    if sys.argv[1:]:
        real = named_descriptions(Path(sys.argv[1]))
        measure("real, cold", real[:483])
        measure("real, all", real)
    texts = described(4830)
    measure("generated, cold", texts[:483])
    measure("generated, ten times as many", texts)
    text = "Reviews pull requests to part{} for logic bugs, missing tests and unclear naming."
    measure("identical", [(f"agent{n}", text) for n in range(2000)])
    measure("near copies", [(f"agent{n}", text.format(f"{n}x")) for n in range(2000)])
    measure("templated siblings", [(f"part{n}", text.format(n)) for n in range(2000)])


if __name__ == "__main__":
    main()
