"""GitHub's limits, and the meter that enforces the rates."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass

from bot.sandbox.clock import Clock
from bot.sandbox.model import Refusal

HOUR = 3600
SECONDARY = (
    "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
)
PRIMARY = "API rate limit exceeded for installation."


@dataclass
class Limits:
    """GitHub's values by default. Lower one to reach it with little data."""

    tree_entries: int = 100_000
    tree_bytes: int = 7_000_000
    pull_files: int = 3000
    compare_files: int = 300
    compare_commits: int = 250
    patch_bytes: int = 500_000  # a longer patch is left out, and takes no comments
    blob_text_bytes: int = 512_000
    graphql_objects: int = 250  # more lookups in one query time out
    graphql_nodes: int = 500_000
    review_comments: int = 70  # more in one review have drawn a 502
    payload_bytes: int = 25 * 2**20
    delivery_seconds: float = 10
    hang_seconds: float = 60
    token_lag: int = 0  # the first requests with a new token get 401
    unknown_binary: bool = False  # GraphQL answers null for `isBinary` and `text`
    local_hook_urls: bool = False  # registration accepts a loopback webhook URL
    hourly: int = 5000
    concurrent: int = 100
    rest_points_per_minute: int = 900
    graphql_points_per_minute: int = 2000
    # Check runs count too: GitHub does not say that they are exempt.
    creations_per_minute: int = 80
    creations_per_hour: int = 500

    def lift_rates(self) -> None:
        """For a benchmark that packs hours of traffic into a minute."""
        self.hourly = self.rest_points_per_minute = self.graphql_points_per_minute = 10**9
        self.creations_per_minute = self.creations_per_hour = 10**9


class Meter:
    """What one installation has used."""

    def __init__(self, limits: Limits, clock: Clock) -> None:
        self._limits = limits
        self._clock = clock
        self._reset = 0
        self._recent: dict[str, deque[float]] = defaultdict(deque)
        self.used = {"core": 0, "graphql": 0}
        self.points = self.writes = self.active = self.peak_active = 0

    def remaining(self, resource: str) -> int:
        if self._clock.now() >= self._reset:
            self._reset = int(self._clock.now()) + HOUR
            self.used = dict.fromkeys(self.used, 0)
        return max(0, self._limits.hourly - self.used[resource])

    def headers(self, resource: str) -> dict[str, str]:
        return {
            "x-ratelimit-remaining": str(self.remaining(resource)),
            "x-ratelimit-limit": str(self._limits.hourly),
            "x-ratelimit-used": str(self.used[resource]),
            "x-ratelimit-reset": str(self._reset),
            "x-ratelimit-resource": resource,
        }

    def charge(self, resource: str, *, write: bool, creates: bool) -> None:
        limits = self._limits
        self.peak_active = max(self.peak_active, self.active)
        if not self.remaining(resource):
            raise Refusal(403, PRIMARY)
        if self.active > limits.concurrent:
            raise Refusal(403, SECONDARY)
        is_rest = resource == "core"
        points = 5 if write else 1
        most = limits.rest_points_per_minute if is_rest else limits.graphql_points_per_minute
        windows = [(resource, points, most, 60)]
        if creates:
            windows.append(("minute", 1, limits.creations_per_minute, 60))
            windows.append(("hour", 1, limits.creations_per_hour, HOUR))
        for window in windows:
            self._require_room(*window)
        for name, amount, _, _ in windows:
            self._recent[name].extend([self._clock.now()] * amount)
        self.used[resource] += 1
        self.points += points
        if write:
            self.writes += 1

    def _require_room(self, name: str, amount: int, most: int, seconds: int) -> None:
        now, recent = self._clock.now(), self._recent[name]
        while recent and recent[0] <= now - seconds:
            recent.popleft()
        if len(recent) + amount > most:
            wait = math.ceil(recent[0] + seconds - now) if recent else seconds
            raise Refusal(403, SECONDARY, headers={"retry-after": str(wait)})
