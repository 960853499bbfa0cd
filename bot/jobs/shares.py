"""Share out the places for running jobs, so that a busy neighbour delays nobody for long."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

# Lanes that may be open at once, over all replicas. More would not be faster: an installation's
# writes go out one a second.
PER_INSTALLATION = 8
PER_REPOSITORY = 4


def admit(ready: Iterable[str], busy: Collection[str]) -> Iterator[str]:
    """The lanes to open now. `ready` has the longest wait first.

    A lane that is busy stays shut, so the pushes that arrive meanwhile become one audit.
    """
    installations = Counter(_installation(lane) for lane in busy)
    repositories = Counter(_repository(lane) for lane in busy)
    waiting = [lane for lane in ready if lane not in busy]
    # In rounds, so that each repository gets a first place before any gets a second.
    for repository_cap in range(1, PER_REPOSITORY + 1):
        still_waiting = []
        for lane in waiting:
            installation, repository = _installation(lane), _repository(lane)
            if (
                installations[installation] < PER_INSTALLATION
                and repositories[repository] < repository_cap
            ):
                installations[installation] += 1
                repositories[repository] += 1
                yield lane
            else:
                still_waiting.append(lane)
        waiting = still_waiting


def _installation(lane: str) -> str:
    return lane.partition("/")[0]


def _repository(lane: str) -> str:
    return lane.rpartition("/")[0]
