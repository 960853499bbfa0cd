"""API requests for pull requests to a monorepo, against a real `reaudit serve`.

python -m tests.bench.monorepo [--packages 1200]
"""

import argparse
import asyncio
import sys
import tempfile
import time

from bot.sandbox.server import Sandbox
from tests.support.app import misspelt
from tests.support.files import agent
from tests.support.monorepo import edits, monorepo
from tests.support.serve import Server

FILES = 100  # in each package
UNRELATED, EDITED_AGENT = 10, 30  # the most requests
PATIENCE = 600  # seconds


def steps(packages):
    """Each step's name, how many packages the base moves in, the change, and the most requests."""
    last = f"packages/p{packages - 1:04}"
    readme = {"README.md": "# Edited\n"}
    source = {f"{last}/src/file0.py": "edited = True\n"}
    broken = {f"{last}/.claude/agents/helper.md": misspelt(f"helper{packages - 1}")}
    sound = {".claude/agents/planner.md": agent("planner", "Plans releases.")}
    yield "README, cold", 0, readme, UNRELATED
    yield "a source file, nearly cold", 1, source, UNRELATED
    yield "an agent, listed in full for the first time", 1, sound, None
    for moved in (0, 1, 10, packages):
        yield "README", moved, readme, UNRELATED
        yield "an agent", moved, broken, EDITED_AGENT
        yield "a source file", moved, source, UNRELATED


async def measure(github, folder, packages):
    files = monorepo(packages, FILES)
    print(f"{len(files):,} files in {packages:,} packages")
    repo, misses = github.create_repo("acme/mono", files), 0
    async with Server(github, folder, catch_up=0, request_timeout=PATIENCE) as server:
        await server.start()
        for turn, (name, moved, change, most) in enumerate(steps(packages)):
            github.webhooks.hold()
            pr = repo.open_pr(change)
            if moved:
                repo.commit(edits(packages, moved, turn))
            asked, began = len(github.requests), time.monotonic()
            github.webhooks.release()
            check = await pr.wait_for_check(timeout=PATIENCE)
            requests = len(github.requests) - asked
            is_broken = any("allowed-tools" in text for text in change.values())
            is_right = check.title == "1 error" if is_broken else pr.can_merge()
            is_met = is_right and (most is None or requests <= most)
            misses += not is_met
            print(
                f"  {name}; the base moved in {moved:,}: {requests} requests, "
                f"{time.monotonic() - began:.1f} s; {check.title}{'' if is_met else '  MISSED'}"
            )
        print(f"  memory {server.memory() / 1e6:.0f} MB")
    return misses


async def run(packages):
    with tempfile.TemporaryDirectory(prefix="reaudit-monorepo-") as folder:
        async with Sandbox() as github:
            return await measure(github, folder, packages)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--packages", type=int, default=1200)
    return int(asyncio.run(run(parser.parse_args().packages)) > 0)


if __name__ == "__main__":
    sys.exit(main())
