"""An audit process. It lives long, so that the rules' caches and its blobs stay warm.

It answers pickled tasks from `bot.review.pool` on its standard streams. It never imports the
server, and is given no credentials.
"""

import gc
import math
import pickle
import resource
import signal
import struct
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cachetools import LRUCache

from rules.hosts.cache import holding
from rules.model.limits import OverLimit
from rules.review import BlobsNeeded, Request

LENGTH = struct.Struct("!Q")
CACHED_BYTES = 48 * 1024 * 1024
MAX_MEMORY = 2 * 2**30


class _Known(dict[str, bytes | str]):
    """One audit's blobs. What it adds while it tries fixes is dropped with them."""

    cache: LRUCache[str, Any]

    def get(self, oid: str, default: Any = None, /) -> Any:
        if oid not in self and oid in self.cache:
            self[oid] = self.cache[oid]
        return super().get(oid, default)


def frame(value: object) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


@holding()
def _answer(
    function: Callable[[Request], object], request: Request, cache: LRUCache[str, Any]
) -> bytes:
    blobs = request.sources.project.blobs
    cache.update({oid: data for oid, data in blobs.known.items() if isinstance(data, bytes)})
    blobs.known = known = _Known(blobs.known)
    known.cache = cache
    try:
        return frame(("done", function(request)))
    except BlobsNeeded as needed:
        return frame(("needs", needed.entries))
    except OverLimit as error:
        return frame(("over", str(error)))
    except MemoryError:
        return frame(("over", f"it passed the memory limit of {MAX_MEMORY // 2**30} GiB"))
    except Exception as error:
        return frame(("crashed", (type(error).__name__, traceback.format_exc())))


def main() -> None:
    tasks, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # a stray print must not break a frame
    with suppress(ValueError, OSError):  # the limit is lower already, or the system has none
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    # An audit builds many objects and few cycles, and each collection walks the warm caches.
    gc.set_threshold(100_000)
    cache: LRUCache[str, Any] = LRUCache(CACHED_BYTES, lambda data: len(data) + 200)
    while len(header := tasks.read(LENGTH.size)) == LENGTH.size:
        function, request, seconds = pickle.loads(tasks.read(LENGTH.unpack(header)[0]))
        # Ends a runaway audit even if the server has died and cannot.
        signal.alarm(math.ceil(seconds) + 5)
        answers.write(_answer(function, request, cache))
        answers.flush()
        signal.alarm(0)


if __name__ == "__main__":
    main()
