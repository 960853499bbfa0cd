"""Every verdict within a set of descriptions, reusing the work done on a similar set."""

from collections.abc import Iterator
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

from rules.analysis.overlap.index import Index
from rules.analysis.overlap.pair import Verdict, judge
from rules.analysis.overlap.profile import Profile
from rules.analysis.overlap.quotes import shared_claims

# A description stops looking after this many warnings. It is in their cluster by then, and a
# thousand copies of one file would otherwise make half a million pairs.
ENOUGH = 12
WORTH_KEEPING = 16  # descriptions; a smaller set is quicker to judge again


class Match(NamedTuple):
    a: Profile
    b: Profile
    verdict: Verdict
    quotes: dict[Profile, tuple[str, ...]]  # filled by `quoted_from`

    def quoted_from(self, one: Profile) -> tuple[str, ...]:
        """What both claim, in the words of one of the two."""
        if one not in self.quotes:
            self.quotes[one] = shared_claims(one, self.b if one is self.a else self.a)
        return self.quotes[one]


# Each description's matches with those that sort before it.
Rows = dict[Profile, list[Match]]

_solved: LRUCache[frozenset[Profile], Rows] = LRUCache(
    # The flat charge keeps the entries few, as each search looks through them all.
    maxsize=24_000,
    getsizeof=lambda rows: 1000 + len(rows) + sum(map(len, rows.values())) // 10,
)
_lock = Lock()


def find_matches(profiles: frozenset[Profile]) -> list[Match]:
    known: Rows = {}
    if len(profiles) >= WORTH_KEEPING:
        with _lock:
            nearest = max(_solved, key=lambda solved: len(solved & profiles), default=None)
            known = _solved[nearest] if nearest else {}
    rows = _search(profiles, known)
    if len(profiles) >= WORTH_KEEPING and _solved.getsizeof(rows) <= _solved.maxsize:
        with _lock:
            _solved[profiles] = rows
    return [match for row in rows.values() for match in row]


def _search(profiles: frozenset[Profile], known: Rows) -> Rows:
    """The same whatever is known: a row is kept only if it loses no match and gains none."""
    ordered = sorted(profiles, key=_place)
    index = Index(ordered)
    kept = {p: known[p] for p in ordered if p in known and all(m.b in profiles for m in known[p])}
    rows = {}
    for at, one in enumerate(ordered):
        if one in kept:
            rows[one] = kept.pop(one)
            continue
        near, earlier = index.near(one), (1 << at) - 1
        rows[one] = _row(one, index.members_of(near & earlier))
        if kept and one not in known:
            for later in index.members_of(near & ~earlier):
                if later in kept and judge(later, one):
                    del kept[later]
    return rows


def _place(one: Profile) -> tuple[int, str, str, str, int]:
    # The index filters hardest when the longer of two descriptions asks.
    return len(one.known), one.name, one.short_name, one.text, id(one)


def _row(one: Profile, others: Iterator[Profile]) -> list[Match]:
    row, warnings = [], 0
    while warnings < ENOUGH and (other := next(others, None)):
        if verdict := judge(one, other):
            row.append(Match(one, other, verdict, {}))
            warnings += verdict.level == "warning"
    return row
