"""Time the overlap search: python -m tests.overlap.benchmark [FOLDER of agents and skills]."""

import sys
import time
from pathlib import Path

from rules.analysis.overlap import lexicon, matches, profile, quotes, search
from rules.analysis.overlap.search import find_overlaps
from rules.hosts.claude import CLAUDE
from rules.model.config import Config
from rules.model.definition import Definition, Document, Kind, Scope, Status
from rules.model.fleet import Fleet, Offer
from tests.overlap.fleets import described
from tests.overlap.word_statistics import named_descriptions
from tests.support.files import sources


def fleet(texts):
    how = CLAUDE, Kind.AGENT, Scope.PROJECT, Status.LOADS
    agents = tuple(Definition(f"{n}.md", *how, *text, Document()) for n, text in enumerate(texts))
    offer = Offer(CLAUDE, Kind.AGENT, "", agents)
    return Fleet(sources({}), Config(), frozenset([CLAUDE]), agents, (offer,))


def measure(title, texts, is_cold=True):
    if is_cold:
        for cached in (profile.profile, quotes.shared_claims, lexicon.term, search._among):
            cached.cache_clear()
        matches._solved.clear()
    subject = fleet(texts)
    start = time.process_time()
    overlaps = find_overlaps(subject)
    took = (time.process_time() - start) * 1000
    print(f"{title:32} {len(texts):5} descriptions {len(overlaps):6} pairs {took:7.0f} ms")


def main():
    if sys.argv[1:]:
        real = named_descriptions(Path(sys.argv[1]))
        measure("real, cold", real[:483])
        measure("real, one changed", [("new", real[0][1] + " Fast."), *real[1:483]], is_cold=False)
        measure("real, all", real)
    texts = described(4830)
    measure("generated, cold", texts[:483])
    measure("generated, one changed", [("new", "Tunes queries."), *texts[1:483]], is_cold=False)
    measure("generated, ten times as many", texts)
    text = "Reviews pull requests to part{} for logic bugs, missing tests and unclear naming."
    measure("identical", [(f"agent{n}", text) for n in range(2000)])
    measure("near copies", [(f"agent{n}", text.format(f"{n}x")) for n in range(2000)])
    measure("templated siblings", [(f"part{n}", text.format(n)) for n in range(2000)])


if __name__ == "__main__":
    main()
