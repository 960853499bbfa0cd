"""CPU, memory and API requests for one fleet, beside two other linters.

python -m tests.bench.fleet FOLDER --rivals DIR
"""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from bot.sandbox.server import Sandbox
from rules.engine.index import FleetIndex
from rules.engine.reach import find_slice
from rules.model.config import Config
from rules.model.snapshot import Blobs
from tests.bench import layouts
from tests.support.files import sources, write
from tests.support.serve import Server

REAUDIT = Path(sys.executable).with_name("reaudit")
RUNS = 5
# A small parent, because a child's peak memory starts from that of the process that forked it.
MEASURE = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def run_once(command, folder):
    env = {"PATH": os.environ["PATH"], "HOME": str(folder.parent / "home"), "LANG": "C.UTF-8"}
    measured = [sys.executable, "-S", "-c", MEASURE, *command]
    done = subprocess.run(measured, cwd=folder, env=env, capture_output=True, text=True)
    code, cpu, memory = map(float, done.stdout.split())
    if code not in (0, 1) or "Traceback" in done.stderr:
        sys.exit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    return cpu, memory


def costs(commands, folder, runs=RUNS):
    """Each command's median CPU seconds and peak megabytes, after one run that warms the disk.

    They take turns, so that a busy spell on the machine weighs on all alike.
    """
    rounds = [[run_once(command, folder) for command in commands] for _ in range(runs + 1)]
    return [
        (statistics.median(cpu for cpu, _ in samples[1:]), max(mb for _, mb in samples))
        for samples in zip(*rounds, strict=True)
    ]


def row(what, measured, target="", holds=None):
    verdict = {True: "holds", False: "MISSED", None: ""}[holds]
    print(f"{what:<44}{measured:<26}{target:<22}{verdict}", flush=True)
    return holds is not False


def middling(fleet):
    return sorted(fleet, key=lambda path: len(fleet[path]))[len(fleet) // 2]


def with_one_change(fleet, folder):
    """A repository whose branch `main` holds the fleet, and in which one file is edited."""
    write(folder, fleet)
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    for step in (["init", "-qb", "main"], ["add", "-A"], [*identity, "commit", "-qm", "Fleet"]):
        subprocess.run(["git", *step], cwd=folder, check=True)
    return write(folder, {middling(fleet): fleet[middling(fleet)] + b"\nMore.\n"})


def command_line(fleet, rivals, scratch):
    """Whether each target holds, and agnix's CPU seconds."""
    folder = with_one_change(fleet, scratch / "fleet")
    whole, change = [REAUDIT, "check", "--format", "json"], [REAUDIT, "check", "--base", "main"]
    commands = [rivals / "skilllint", "check", "."], [rivals / "agnix", "."], whole, change
    skilllint, agnix, *ours = costs(commands, folder)
    for name, (cpu, memory) in (("skilllint", skilllint), ("agnix", agnix)):
        row(f"{name}, {len(fleet)} agents", f"{cpu:.2f} s, {memory:.0f} MB")
    held = []
    titles = {"check, JSON": 3, "check --base, one changed file": 5}
    for (title, parts), (cpu, memory) in zip(titles.items(), ours, strict=True):
        measured = f"{cpu:.2f} s ({cpu / skilllint[0]:.2f}), {memory:.0f} MB"
        limit = skilllint[0] / parts
        held.append(row(title, measured, f"{limit:.2f} s, 150 MB", cpu <= limit and memory < 150))
    ten = write(scratch / "ten", layouts.multiplied(fleet, 10))
    [(cpu, memory)] = costs([whole], ten, runs=1)
    ratio = cpu / ours[0][0]
    measured = f"{cpu:.1f} s ({ratio:.1f}x), {memory:.0f} MB"
    held.append(row("check, JSON, ten times the fleet", measured, "15x", ratio <= 15))
    return held, agnix[0]


def judged_by_a_push(fleet):
    """How many files a one-file push parses, and how many it judges, once its base is indexed."""
    path, base = middling(fleet), sources(fleet)
    index = FleetIndex.of(base, Config())
    with patch.object(Blobs, "parsed", autospec=True, side_effect=Blobs.parsed) as parsed:
        difference = index.changed(base.project.edits({path: fleet[path] + b"\nMore.\n"}))
    judged = set().union(*find_slice(difference).paths.values())
    return len({call.args[1].path for call in parsed.call_args_list}), len(judged)


def cpu_of(server):
    return sum(sum(process.cpu_times()[:2]) for process in server.family())


async def pushes(fleet, scratch):
    """A real `reaudit serve`, whose processes' CPU is read from the system.

    Returns a warm push's CPU seconds, and the requests of a warm, a cold and an unrelated change.
    """
    path = middling(fleet)
    scratch.mkdir()
    async with Sandbox() as github:
        github.limits.lift_rates()
        async with Server(github, scratch, write_gap=0, catch_up=0, debounce=0.05) as server:
            await server.start()

            async def spend(act):
                """CPU seconds and requests, from an event to its check."""
                github.requests.clear()
                before = cpu_of(server)
                check = await act().wait_for_check(timeout=120)
                if check.conclusion != "success":  # an audit that crashes is quick too
                    sys.exit(f"the check did not pass:\n{server.log.read_text()[-2000:]}")
                await asyncio.sleep(0.3)
                return cpu_of(server) - before, list(github.requests)

            repo = github.create_repo("acme/fleet", fleet | {"README.md": "Fleet\n"})
            _, unrelated = await spend(lambda: repo.open_pr({"README.md": "Agents\n"}))
            _, cold = await spend(lambda: repo.open_pr({path: fleet[path] + b"\nFirst.\n"}))
            pr = repo.pulls[2]

            def push():
                pr.push({path: pr.read(path) + b"\nMore.\n"})
                return pr

            warm = [await spend(push) for _ in range(RUNS * 2)]
    return (
        statistics.median(cpu for cpu, _ in warm),
        max((r for _, r in warm), key=len),
        cold,
        unrelated,
    )


def app(fleet, scratch, budget):
    """Whether each target holds."""
    ten = layouts.multiplied(fleet, 10)
    cpu, warm, cold, unrelated = asyncio.run(pushes(fleet, scratch / "app"))
    ratio = asyncio.run(pushes(ten, scratch / "app-ten"))[0] / cpu
    fetched = sum("blobs" in r.path or "object(oid" in str(r.body) for r in unrelated)
    held = [
        row("App, warm push: CPU", f"{cpu:.3f} s", f"{budget:.3f} s", cpu <= budget),
        row("App, warm push, ten times the fleet", f"{ratio:.1f}x", "2x", ratio <= 2),
        row("App, warm push: requests", f"{len(warm)}", "12", len(warm) <= 12),
        row("App, cold: requests", f"{len(cold)}", "25", len(cold) <= 25),
        row("App, unrelated change: requests", f"{len(unrelated)}", "8", len(unrelated) <= 8),
        row("App, unrelated change: blob requests", f"{fetched}", "0", fetched == 0),
    ]
    for each in (fleet, ten):
        parsed, judged = judged_by_a_push(each)
        measured = f"{parsed} parsed, {judged} judged"
        held.append(row(f"A push to {len(each)} agents: files", measured, "1 parsed", parsed == 1))
    return held


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rivals", type=Path, required=True, help="holds skilllint and agnix")
    args = parser.parse_args()
    files, rivals = layouts.read(args.folder), args.rivals.resolve()
    if not files:
        sys.exit(f"{args.folder} holds no .md file")
    row("Measure", "Measured", "At most")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        fleet = layouts.flat(files)
        held, agnix = command_line(fleet, rivals, scratch)
        held += app(fleet, scratch, budget=0.06 * agnix)
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())
