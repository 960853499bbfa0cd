"""Run one process under a watch, and leave nothing of it behind."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

POLL_S = 0.05
GRACE_S = 2
PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class ProcessLaunch:
    command: Sequence[str]
    env: Mapping[str, str]
    stdin: bytes = b""


@dataclass(frozen=True)
class Ended:
    status: int
    seconds: float
    stopped: str | None  # the cap that ended it


def supervise(
    launch: ProcessLaunch, cwd: Path, out: Path, err: Path, watch: Callable[[float], str | None]
) -> Ended:
    """Run the process until it ends or is stopped, and say how it ended.

    `watch` is given the seconds so far, and stops the process by returning a reason.
    """
    # Files, not pipes: a process that it leaves behind cannot hold a file open against us.
    with (
        TemporaryFile() as stdin,
        out.open("ab") as stdout,
        err.open("ab") as stderr,
        _ending_orphans(),
    ):
        stdin.write(launch.stdin)
        stdin.seek(0)
        started, stopped = time.monotonic(), None
        process = subprocess.Popen(
            launch.command,
            cwd=cwd,
            env=launch.env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            while not stopped and not _ends_within(process, POLL_S):
                stopped = watch(time.monotonic() - started)
            seconds = time.monotonic() - started
        finally:
            _stop(process)
    return Ended(process.returncode, seconds, stopped)


def _ends_within(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    descendants = []
    if process.poll() is None:
        with suppress(psutil.Error):  # hosts start their shells in groups of their own
            descendants = psutil.Process(process.pid).children(recursive=True)
        _signal_group(process.pid, signal.SIGINT)  # on this one Claude Code reports its cost
        _ends_within(process, GRACE_S)
    _signal_group(process.pid, signal.SIGKILL)
    process.wait()
    _kill(descendants)


def _signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def _kill(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


@contextmanager
def _ending_orphans() -> Iterator[None]:
    """On Linux, adopt the orphans of what starts in here, and end them too."""
    me = psutil.Process()
    earlier = set(me.children())
    _adopt_orphans(True)
    try:
        yield
    finally:
        deadline = time.monotonic() + GRACE_S
        while (orphans := [*set(me.children()) - earlier]) and time.monotonic() < deadline:
            _kill(orphans)
            psutil.wait_procs(orphans, timeout=GRACE_S)
        _adopt_orphans(False)


def _adopt_orphans(adopt: bool) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, int(adopt), 0, 0, 0)


class Interruption:
    """Notes a signal instead of raising, so that no result is lost half written."""

    def __init__(self) -> None:
        self.signal: int | None = None

    @contextmanager
    def caught(self) -> Iterator[None]:
        def note(number: int, _frame: object) -> None:
            self.signal = number

        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under `nohup`
            numbers.append(signal.SIGHUP)
        before = {number: signal.signal(number, note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
