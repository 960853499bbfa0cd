"""Keep one repository from spending the hourly quota that its whole installation shares."""

import time
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from cachetools import LRUCache

from bot.github.errors import RateLimited

# A repository stops once it has spent this many times what is left: alone, at four fifths.
# It needs no count from other replicas, since GitHub's figure for what is left covers them.
SPENT_TO_LEFT = 4


@dataclass
class QuotaHour:
    ends: int
    left: int
    spent: Counter[Hashable] = field(default_factory=Counter)  # on this replica, by spender


class QuotaShares:
    def __init__(self) -> None:
        self._hours: LRUCache[Hashable, QuotaHour] = LRUCache(10_000)

    def require(self, quota: Hashable, spender: Hashable) -> None:
        """Raises RateLimited if the spender has had its share of this hour's quota."""
        hour = self._hours.get(quota)
        if hour is None or hour.ends <= time.time():
            return
        # With nothing left there is nothing to share, and GitHub's own refusal says how long.
        if hour.left and hour.spent[spender] >= SPENT_TO_LEFT * hour.left:
            raise RateLimited(hour.ends - time.time() + 1, "this repository's share of the API")

    def count(self, quota: Hashable, spender: Hashable, headers: Mapping[str, str]) -> None:
        """Note a request, from its answer's headers. A server without limits sends none."""
        ends, left = headers.get("x-ratelimit-reset", ""), headers.get("x-ratelimit-remaining", "")
        if not (ends.isdecimal() and left.isdecimal()):
            return
        hour = self._hours.get(quota)
        if hour is None or int(ends) > hour.ends:
            hour = self._hours[quota] = QuotaHour(int(ends), int(left))
        hour.left = int(left)
        hour.spent[spender] += 1
