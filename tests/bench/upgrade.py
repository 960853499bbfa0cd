"""Upgrade a real server from a released commit, with jobs waiting and comments posted.

python -m tests.bench.upgrade [--release 5a28b66] [--python PYTHON]

The release is taken from this checkout's git history and installed in a scratch environment,
unless --python names an interpreter that has it installed.
"""

import argparse
import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path

from bot.sandbox.server import Sandbox
from tests.support.app import FLEET, REVIEWER, misspelt
from tests.support.files import agent
from tests.support.jobs import settled, unfinished
from tests.support.serve import ROOT, Server

RELEASE = "5a28b66"
PATIENCE = 300  # seconds
STRICT = {".github/reaudit.yml": "fail-on: warning\n"}
# Faults of several rules and hosts, each of which has a suggested fix.
FAULTY = {
    REVIEWER: misspelt(),
    ".claude/agents/typo.md": agent("typo", "Sorts invoices.", extra="tools: Read, Grpe\n"),
    ".claude/agents/model.md": agent("model", "Draws maps.", extra="model: sonet\n"),
    ".claude/skills/pdf/SKILL.md": agent("pdf", "Fills in forms.", extra="tools: Read\n"),
    ".codex/agents/notes.toml": 'name = "notes"\ndescription = "Notes."\ninstructions = "Do."\n',
}
OVERLAPPING = {
    f".claude/agents/{name}.md": agent(name, "Reviews pull requests for bugs and security flaws.")
    for name in ("checker", "inspector")
}


def check_out(release, folder):
    archive = subprocess.check_output(["git", "archive", release], cwd=ROOT)
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)


def install(source, venv):
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    pip = [venv / "bin/pip", "install", "-q", "--disable-pip-version-check"]
    subprocess.run([*pip, "-r", source / "deploy/requirements.txt", source], check=True)
    return venv / "bin/python"


def said(pr):
    return [c.body for c in (*pr.review_comments, *pr.comments) if c.author == pr.hub.bot]


async def upgrade(github, folder, python, source):
    """Yields each thing that must hold, and whether it does."""
    url = f"sqlite:///{folder}/jobs.sqlite"
    repo = github.create_repo("acme/shop", FLEET | STRICT)
    async with Server(github, folder, url) as server:
        server.env["REAUDIT_CATCH_UP_SECONDS"] = "0"  # the jobs must come from the database
        server.python, server.source = python, source
        await server.start()
        commented, kept = repo.open_pr(FAULTY), repo.open_pr(OVERLAPPING)
        await settled(github, url, PATIENCE)
        yield "the release fails the overlap", not kept.can_merge()
        for name in ("checker", "inspector"):
            kept.comment(f"/reaudit keep {name} They differ.", author="acme")
        await settled(github, url, PATIENCE)
        before = {pr: said(pr) for pr in (commented, kept)}
        threads = len(commented.threads)
        yield (
            f"the release posts {threads} suggestions and accepts `keep`",
            threads > 2 and kept.can_merge(),
        )

        # One job dies between its review and its check, and two have not begun.
        go = asyncio.Event()
        held = github.faults.add(go.wait, "POST */reviews", after=True)
        cut_short = repo.open_pr({REVIEWER: misspelt(), "notes.txt": "One.\n"})
        await github.wait_for(lambda: held.hits, PATIENCE)
        for pr in (commented, kept):
            pr.push({"notes.txt": "Two.\n"})
        await github.delivered()
        server.kill()
        go.set()
        yield "three jobs wait in the release's database", unfinished(url) == 3

        server.python, server.source = sys.executable, ROOT
        await server.start()
        await settled(github, url, PATIENCE)
        yield "each job ends in a check", all(len(pr.checks) == 1 for pr in repo.pulls.values())
        yield (
            "no comment is repeated",
            len(cut_short.threads) == 1
            and all(len(said(pr)) == len(bodies) for pr, bodies in before.items()),
        )
        yield (
            "no old finding is called fixed",
            not any('"fixed"' in body for body in said(commented)),
        )
        yield "`keep` still holds", kept.can_merge()
        commented.accept_suggestions()
        await settled(github, url, PATIENCE)
        old = commented.threads[:threads]
        yield "each old comment is marked fixed", all('"fixed"' in thread.body for thread in old)
        yield "nothing crashed or was refused", not (server.has_crashed() or github.refusals)


async def measure(folder, python, source):
    misses = 0
    async with Sandbox() as github:
        async for claim, holds in upgrade(github, folder, python, source):
            print(f"  {'ok' if holds else 'MISSED'}: {claim}")
            misses += not holds
    return misses


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--release", default=RELEASE)
    parser.add_argument("--python")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="reaudit-upgrade-") as name:
        folder, source = Path(name), Path(name, "release")
        check_out(args.release, source)
        python = args.python or install(source, folder / "venv")
        print(f"An upgrade from {args.release}")
        return int(asyncio.run(measure(folder, python, source)) > 0)


if __name__ == "__main__":
    sys.exit(main())
