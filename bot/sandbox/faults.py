"""Failures to inject into API requests, before or after they take effect."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from bot.sandbox.limits import PRIMARY, SECONDARY
from bot.sandbox.model import Exchange, Refusal

Kind = int | str | Callable[[], object]
NAMED = {
    "drop",
    "hang",
    "too-quick",
    "graphql-error",
    "slow-diff",
    "graphql-partial",
    "graphql-no-author",
    "secondary-200",
    "primary-403",
    "primary-429",
    "secondary-403",
    "secondary-429",
    "secondary-bare",
}
SLOW_DIFF = "Server Error: Sorry, this diff is taking too long to generate."
MESSAGES = {401: "Bad credentials", 403: "Resource not accessible by integration", 404: "Not Found"}


@dataclass
class InjectedFault:
    kind: Kind
    route: str
    times: int | None
    skip: int
    rate: float | None
    after: bool
    wait: int
    matching: str
    dice: random.Random
    hits: int = 0

    def strikes(self, request: Exchange) -> bool:
        names = (f"{request.method} {where}" for where in (request.route, request.path))
        if not any(fnmatchcase(name, self.route) for name in names):
            return False
        if self.matching and self.matching not in str(request.body):
            return False
        if self.skip:
            self.skip -= 1
            return False
        if self.rate is not None:
            return self.dice.random() < self.rate
        return self.times is None or self.hits < self.times

    def refusal(self, now: float) -> Refusal:
        """The answer for a kind that is a JSON error."""
        if self.kind == 422:
            return Refusal(422, "Unprocessable Entity", ["Line could not be resolved"])
        if isinstance(self.kind, int):
            return Refusal(self.kind, MESSAGES.get(self.kind, "Server Error"))
        if self.kind == "too-quick":
            return Refusal(422, "Unprocessable Entity", ["was submitted too quickly"])
        if self.kind == "slow-diff":
            error = {"resource": "Comparison", "field": "diff", "code": "not_available"}
            return Refusal(422, SLOW_DIFF, [error])
        if self.kind == "secondary-bare":
            return Refusal(403, SECONDARY)
        family, _, status = str(self.kind).partition("-")
        if family == "secondary":
            return Refusal(int(status), SECONDARY, headers={"retry-after": str(self.wait)})
        headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(now) + self.wait)}
        return Refusal(int(status), PRIMARY, headers=headers)


class Faults:
    def __init__(self) -> None:
        self._faults: list[InjectedFault] = []

    def add(
        self,
        kind: Kind,
        route: str = "*",
        *,
        times: int | None = 1,
        skip: int = 0,
        rate: float | None = None,
        seed: int = 0,
        after: bool = False,
        wait: int = 1,
        matching: str = "",
    ) -> InjectedFault:
        """Strike `times` requests (None: all), or a seeded share of them, once `skip` have passed.

        `route` is a glob over "METHOD /route" or "METHOD /path", and `matching` is text that the
        body must hold. With `after`, the request takes effect first. `wait` is how many seconds
        a rate limit asks for. A callable is run, and the request then goes on as usual.
        """
        if isinstance(kind, str) and kind not in NAMED:
            raise ValueError(f"unknown fault {kind!r}; choose from {', '.join(sorted(NAMED))}")
        fault = InjectedFault(
            kind=kind,
            route=route,
            times=times,
            skip=skip,
            rate=rate,
            after=after,
            wait=wait,
            matching=matching,
            dice=random.Random(seed),
        )
        self._faults.append(fault)
        return fault

    def clear(self) -> None:
        self._faults.clear()

    def draw(self, request: Exchange) -> list[InjectedFault]:
        """Every callable that strikes this request, and the first failure that does."""
        drawn: list[InjectedFault] = []
        for fault in self._faults:
            failing = any(not callable(other.kind) for other in drawn)
            if (callable(fault.kind) or not failing) and fault.strikes(request):
                fault.hits += 1
                drawn.append(fault)
        return drawn
