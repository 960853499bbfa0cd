"""An audit process. It lives long, so that each repository's index stays warm.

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

from bot.review.workspaces import Workspaces
from rules.formats.secrets import mask_sure
from rules.model.limits import OverLimit
from rules.review import BlobsNeeded, Request

LENGTH = struct.Struct("!Q")
MAX_MEMORY = 2 * 2**30


def frame(value: object) -> bytes:
    """The value as it is sent between the processes: its length, then its pickle."""
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def _answer(function: Callable[[Request], object], request: Request) -> bytes:
    try:
        return frame(("done", function(request)))
    except BlobsNeeded as needed:
        return frame(("needs", needed.entries))
    except OverLimit as error:
        return frame(("over", str(error)))
    except MemoryError:
        return frame(("over", f"it passed the memory limit of {MAX_MEMORY // 2**30} GiB"))
    except Exception as error:
        return frame(("crashed", (type(error).__name__, mask_sure(traceback.format_exc()))))


def main() -> None:
    tasks, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # a stray print must not break a frame
    with suppress(ValueError, OSError):  # the limit is lower already, or the system has none
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    # An audit builds many objects and few cycles, and each collection walks the warm caches.
    gc.set_threshold(100_000)
    workspaces = Workspaces()
    while len(header := tasks.read(LENGTH.size)) == LENGTH.size:
        task = tasks.read(LENGTH.unpack(header)[0])
        function, request, repository, seconds = pickle.loads(task)
        # Ends a runaway audit even if the server has died and cannot.
        signal.alarm(math.ceil(seconds) + 5)
        with workspaces.serving(repository, request) as warm:
            answers.write(_answer(function, warm))
            answers.flush()
        signal.alarm(0)


if __name__ == "__main__":
    main()
