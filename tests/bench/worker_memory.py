"""One audit process's memory over 2,000 pushes to 100 repositories.

python -m tests.bench.worker_memory FOLDER
"""

import asyncio
import random
import sys
from pathlib import Path

import psutil

from bot.review.pool import Pool
from rules.model.config import Config
from rules.model.snapshot import Blobs
from rules.model.sources import Sources
from rules.review import Request, build_report
from tests.bench import layouts
from tests.bench.fleet import row
from tests.support.files import snapshot

REPOSITORIES, PUSHES, AGENTS_EACH, EVERY = 100, 2000, 60, 250
LIMIT_MB = 300


def repositories(fleet, rng):
    """No two share a file, so nothing that is kept for one serves another."""
    return [
        {
            path: fleet[path] + b"\nRepository %d.\n" % n
            for path in rng.sample(sorted(fleet), AGENTS_EACH)
        }
        for n in range(REPOSITORIES)
    ]


async def readings(fleet):
    """The worker's megabytes after every so many pushes. One push in five is merged."""
    rng, pool, found = random.Random(0), Pool(size=1, timeout=120), []
    bases = repositories(fleet, rng)
    for push in range(1, PUSHES + 1):
        number, blobs = rng.randrange(REPOSITORIES), Blobs()
        base = bases[number]
        path = rng.choice(sorted(base))
        head = base | {path: base[path] + b"\nPush %d.\n" % push}
        request = Request(Sources(snapshot(head, blobs)), Config(), snapshot(base, blobs))
        await pool.run(build_report, request, installation=1, repository=number)
        if push % 5 == 0:
            bases[number] = head
        if push % EVERY == 0:
            [worker] = psutil.Process().children()
            found.append(worker.memory_info().rss / 2**20)
    await pool.close()
    return found


def main(folder):
    found = asyncio.run(readings(layouts.flat(layouts.read(Path(folder)))))
    row(f"Worker, MB every {EVERY} pushes", " ".join(f"{mb:.0f}" for mb in found))
    growth = found[-1] / found[len(found) // 2 - 1] - 1
    held = [
        row("Worker, most memory", f"{max(found):.0f} MB", f"{LIMIT_MB} MB", max(found) < LIMIT_MB),
        row("Worker, growth in the second half", f"{growth:.1%}", "5%", growth <= 0.05),
    ]
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
