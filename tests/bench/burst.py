"""Bursts of deliveries against real `reaudit serve` processes with their default settings.

python -m tests.bench.burst [--pulls 100] [--only calm|storm|sick]
"""

import argparse
import asyncio
import math
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack

from bot.review.plan import UNFINISHED
from bot.sandbox.server import Sandbox
from tests.postgres.cluster import Cluster
from tests.support.app import misspelt
from tests.support.files import agent
from tests.support.jobs import query, settled, unfinished
from tests.support.serve import Server, killing_workers

EVENTS = 10  # for each pull request: its opening, and nine pushes
PULLS_IN_A_REPOSITORY = 10  # each repository has an installation of its own
FLEET = {
    f".claude/agents/base{n}.md": agent(f"base{n}", f"Keeps ledger{n} of region{n} in order.")
    for n in range(50)
}
KILLS = 5
FAILING = 0.1
PATIENCE = 1200  # seconds
MAX_P99, MAX_BYTES = 1.0, 400e6


class Author:
    """Opens with a faulty agent. The last push mends it, adds another, or does neither."""

    def __init__(self, repo, number):
        self.repo, self.number, self.pr = repo, number, None
        self.first, self.second = (f".claude/agents/{name}{number}.md" for name in ("one", "two"))
        self.faulty = {self.first}
        self.asked = None

    def act(self, wave):
        name = f"one{self.number}"
        if wave == 0:
            self.pr = self.repo.open_pr({self.first: misspelt(name)})
        elif wave == EVENTS - 1 and self.number % 3 == 0:
            self.pr.push({self.first: misspelt(name).replace("allowed-tools", "tools")})
            self.faulty = set()
        elif wave == EVENTS - 1 and self.number % 3 == 1:
            self.pr.push({self.second: misspelt(f"two{self.number}")})
            self.faulty.add(self.second)
        else:
            self.pr.push({f"notes{self.number}.txt": f"{wave}\n"})

    def faults(self):
        check, threads = self.pr.check, Counter(thread.path for thread in self.pr.threads)
        if check is None or check.status != "completed":
            yield "no completed check on the final head"
        else:
            errors = [a["path"] for a in check.annotations if a["annotation_level"] == "failure"]
            conclusion = "failure" if self.faulty else "success"
            if sorted(errors) != sorted(self.faulty) or check.conclusion != conclusion:
                yield "a wrong check"
        answers = sum(comment.author != self.pr.author for comment in self.pr.comments)
        if self.faulty - threads.keys() or (self.asked and not answers):
            yield "a lost comment"
        if any(count > 1 for count in threads.values()) or answers > bool(self.asked):
            yield "a doubled comment"


def authors_on(github, pulls):
    owners = range(math.ceil(pulls / PULLS_IN_A_REPOSITORY))
    repos = [github.create_repo(f"owner{n}/shop", FLEET) for n in owners]
    return [Author(repos[n % len(repos)], n) for n in range(pulls)]


def judge(github, authors):
    faults = Counter(fault for author in authors for fault in author.faults())
    runs = [run for repo in github.repos.values() for run in repo.check_runs]
    faults["a check left in progress"] = sum(run.status != "completed" for run in runs)
    faults["a request that GitHub refused"] = len(github.refusals)
    again = len(runs) - len({(run.head_sha, run.summary) for run in runs})
    print(f"  {len(github.requests):,} API requests; {len(runs)} checks, {again} of them repeats")
    return [f"{fault}: {count}" for fault, count in faults.items() if count]


async def calm(github, folder, pulls):
    print(f"{pulls * EVENTS:,} deliveries over {pulls} pull requests, at once, on SQLite")
    url, peak = f"sqlite:///{folder}/jobs.sqlite", 0
    async with Server(github, folder, url) as server:
        await server.start()
        authors = authors_on(github, pulls)
        github.webhooks.hold()
        for wave in range(EVENTS):
            for author in authors:
                author.act(wave)
        burst, began = list(github.deliveries), time.monotonic()
        github.webhooks.burst()
        done = asyncio.create_task(settled(github, url, PATIENCE))
        while not done.done():
            peak = max(peak, await asyncio.to_thread(server.memory))
            await asyncio.wait([done], timeout=0.2)
        await done
    times = sorted(delivery.duration for delivery in burst)
    p50, p99 = (times[math.ceil(len(times) * share) - 1] for share in (0.5, 0.99))
    taken = sum(delivery.status == 202 for delivery in burst)
    print(f"  acknowledged {taken:,}; p50 {p50:.2f} s, p99 {p99:.2f} s, most {times[-1]:.2f} s")
    print(f"  peak memory {peak / 1e6:.0f} MB; all done after {time.monotonic() - began:.0f} s")
    targets = {
        "not all were acknowledged": taken == pulls * EVENTS,
        f"p99 is not under {MAX_P99} s": p99 < MAX_P99,
        f"memory is not under {MAX_BYTES / 1e6:.0f} MB": peak < MAX_BYTES,
    }
    return judge(github, authors) + [miss for miss, is_met in targets.items() if not is_met]


async def storm(github, folder, pulls):
    print(f"The same in {EVENTS} waves on two replicas, with failing calls and {KILLS} kills")
    async with AsyncExitStack() as stack:
        url = stack.enter_context(Cluster()).new_database()
        servers = [await stack.enter_async_context(Server(github, folder, url)) for _ in range(2)]
        await asyncio.gather(*(server.start() for server in servers))
        authors, began = authors_on(github, pulls), time.monotonic()
        ways = [(kind, after) for kind in (502, "drop") for after in (False, True)]
        for seed, (kind, after) in enumerate(ways):
            rate = 1 - (1 - FAILING) ** (1 / len(ways))
            github.faults.add(kind, rate=rate, seed=seed, after=after)
        for wave in range(EVENTS):
            await send_wave(github, authors, wave)
            if wave % 2:  # five times, the last after the last push
                await kill_amid_wave(github, servers[wave // 2 % 2], pulls)
            else:
                await asyncio.sleep(3)
        await recovered(github, url)
        cut = query(url, "SELECT count(*) FROM dbos.workflow_status WHERE recovery_attempts > 1")
        orphans = sum(len(server.orphans()) for server in servers)
        crashes = sum(server.has_crashed() for server in servers)
        for server in filter(Server.has_crashed, servers):
            print(server.log.read_text().partition("Traceback")[2][:3000])
    failed = sum(request.injected for request in github.requests) / len(github.requests)
    missed = sum(delivery.status != 202 for delivery in needed(github))
    print(f"  {failed:.1%} of calls failed; {missed} of {len(needed(github)):,} deliveries missed")
    print(f"  {cut[0][0]} jobs taken over; all done after {time.monotonic() - began:.0f} s")
    left = {"orphaned workers": orphans, "replicas that met a fault of their own": crashes}
    return judge(github, authors) + [f"{what}: {count}" for what, count in left.items() if count]


async def sick(github, folder, pulls):
    print("The same on two replicas, one of which has each audit process killed as it starts")
    async with AsyncExitStack() as stack:
        url = stack.enter_context(Cluster()).new_database()
        servers = [await stack.enter_async_context(Server(github, folder, url)) for _ in range(2)]
        await asyncio.gather(*(server.start() for server in servers))
        killed = await stack.enter_async_context(killing_workers(servers[0]))
        authors, began = authors_on(github, pulls), time.monotonic()
        # Asked throughout: on a busy machine a trial audit can outrun the kill.
        is_blamed = [False, False]
        for wave in range(EVENTS):
            await send_wave(github, authors, wave)
            await asyncio.sleep(3)
            for number, server in enumerate(servers):
                is_blamed[number] |= "audit processes" in (await server.readiness())[1]
        await recovered(github, url)
        statuses = [(await server.readiness())[0] for server in servers]
        crashes = sum(server.has_crashed() for server in servers)
    runs = [run for repo in github.repos.values() for run in repo.check_runs]
    unfinished_checks = sum(run.title == UNFINISHED for run in runs)
    print(f"  {len(killed)} processes killed; all done after {time.monotonic() - began:.0f} s")
    print(f"  /readyz ends at {statuses}; {unfinished_checks} checks said that they did not finish")
    targets = {
        "only the sick replica fails /readyz": is_blamed == [True, False] and statuses[1] == 200,
        "no check reports a dead process": not unfinished_checks,
        "no replica meets a fault of its own": not crashes,
    }
    return judge(github, authors) + [target for target, is_met in targets.items() if not is_met]


async def send_wave(github, authors, wave):
    github.webhooks.hold()
    for author in authors:
        author.act(wave)
        if author.number % 50 == wave:
            author.asked = author.pr.comment("/reaudit help")
        await asyncio.sleep(0)  # the sandbox must go on answering
    github.webhooks.burst()


async def kill_amid_wave(github, server, pulls):
    wave = needed(github)[-pulls:]
    await github.wait_for(lambda: any(delivery.status is not None for delivery in wave))
    server.kill()
    await server.start()


def needed(github):
    return [
        d
        for d in github.deliveries
        if d.event == "pull_request" or d.payload.get("comment", {}).get("body") == "/reaudit help"
    ]


async def recovered(github, url):
    def is_done():
        stored = {row[0] for row in query(url, "SELECT delivery FROM reaudit_inbox")}
        return guids <= stored and not unfinished(url)

    guids = {delivery.guid for delivery in needed(github)}
    async with asyncio.timeout(PATIENCE):
        while not await asyncio.to_thread(is_done):
            await asyncio.sleep(1)


async def measure(scenario, pulls):
    with tempfile.TemporaryDirectory(prefix="reaudit-burst-") as folder:
        async with Sandbox() as github:
            github.webhooks.muted.add("check_suite")
            misses = await scenario(github, folder, pulls)
    for miss in misses:
        print(f"  MISSED: {miss}")
    if not misses:
        print("  every final head has a completed, correct check; no comment lost or doubled")
    return misses


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--pulls", type=int, default=100)
    parser.add_argument("--only", choices=["calm", "storm", "sick"])
    args = parser.parse_args()
    scenarios = [s for s in (calm, storm, sick) if args.only in (None, s.__name__)]
    return int(any([asyncio.run(measure(s, args.pulls)) for s in scenarios]))  # noqa: C419


if __name__ == "__main__":
    sys.exit(main())
