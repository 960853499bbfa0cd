"""`reaudit serve` as a process of its own, wired to a sandbox GitHub."""

import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, suppress
from functools import partialmethod
from pathlib import Path

import aiohttp
import psutil

ROOT = Path(__file__).parents[2]
BRISK = {"debounce": 0.05, "poll": 0.05, "lease": 2, "write_gap": 0, "drain": 1, "catch_up": 0}


class Server:
    """`timings` replace defaults in Settings that no variable sets. Its port outlives a restart."""

    def __init__(self, github, folder, database_url=None, **timings):
        self.github, self.timings, self.process = github, timings, None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = Path(folder, f"serve-{self.port}.log")
        self.env = github.env | {"PORT": str(self.port), "REAUDIT_DATA_DIR": f"{folder}/data"}
        self.env |= {"PATH": os.environ["PATH"], "REAUDIT_DATABASE_URL": database_url or ""}
        self.python, self.source = sys.executable, ROOT  # another release's, for an upgrade
        self.workers = []  # those that it had when it was killed
        github.webhook_urls.append(f"{self.url}/webhook")

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        self.kill()

    def spawn(self):
        module = ["tests.support.serve", json.dumps(self.timings)] if self.timings else ["bot"]
        with self.log.open("a") as log:
            command = [self.python, "-m", *module, "serve"]
            self.process = subprocess.Popen(
                command, env=self.env, cwd=self.source, stdout=log, stderr=log
            )

    async def start(self):
        self.spawn()
        await self.github.wait_for(lambda: not self.is_alive or self._listens(), 90)
        assert self.is_alive, self.log.read_text()
        return self

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @property
    def is_alive(self):
        return self.process is not None and self.process.poll() is None

    def family(self):
        if not self.is_alive:
            return []
        process = psutil.Process(self.process.pid)
        return [process, *process.children(recursive=True)]

    def audit_processes(self):
        return self.family()[1:]

    async def readiness(self):
        async with aiohttp.request("GET", f"{self.url}/readyz") as response:
            return response.status, await response.text()

    def memory(self):
        """Resident bytes, workers included. Pages that they share count once for each."""
        total = 0
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total

    def kill(self):
        """`kill -9`, to the server alone."""
        if self.is_alive:
            self.workers += self.family()[1:]
            self.process.kill()
            self.process.wait()

    def orphans(self):
        def runs(process):
            with suppress(psutil.NoSuchProcess):
                return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

        return list(filter(runs, self.workers))

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    async def stop(self):
        self.workers += self.family()[1:]
        self.process.terminate()
        return await asyncio.to_thread(self.process.wait, 60)

    def said(self, words):
        return words in self.log.read_text()

    def has_crashed(self):
        """Whether a job or a chore has ended in an exception that nothing expected."""
        return bool(re.search(r"(job \S+|\w\.\w+) failed|audit crashed", self.log.read_text()))


@asynccontextmanager
async def killing_workers(server):
    """`kill -9` each of the server's audit processes as it starts. Yields the ids so far."""
    killed, stop = set(), threading.Event()

    def watch():
        while not stop.wait(0.01):
            for process in server.audit_processes():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
                    killed.add(process.pid)

    watching = asyncio.create_task(asyncio.to_thread(watch))
    try:
        yield killed
    finally:
        stop.set()
        await watching


if __name__ == "__main__":
    import runpy

    from bot.settings import Settings

    Settings.__init__ = partialmethod(Settings.__init__, **json.loads(sys.argv.pop(1)))
    runpy.run_module("bot", run_name="__main__")
