"""Run one job in a scratch copy under its caps, and keep its trace. Nothing is judged here."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bot.evals.reading import read_trace
from bot.evals.runner.checks import Inspection, set_up
from bot.evals.runner.job import Job
from bot.evals.runner.plan import Plan
from bot.evals.runner.process import Interruption, supervise
from bot.evals.runner.scratch import Scratch, empty_scratch, fill
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import EndState

INTERRUPTED = "an interruption"
TRACE = "trace.jsonl"
CHECKS_LOG = "checks.log"
READING_SHARE = 0.1  # of the time, at most, goes into reading a growing trace again


@dataclass(frozen=True)
class Execution:
    state: EndState
    status: int = 0  # the host's
    refusals: tuple[str, ...] = ()  # what the host's sandbox or permissions stopped
    failed_setup: str | None = None  # after that command, the host was not started


class _Caps:
    """The caps of one run. Steps are counted by the reader that will score them."""

    def __init__(self, plan: Plan, job: Job, scratch: Scratch, interruption: Interruption) -> None:
        self._options = plan.options
        self._driver = plan.drivers[job.variant]
        self._job = job
        self._scratch = scratch
        self._interruption = interruption
        self._size = 0  # of the trace when it was last read
        self._next_reading = 0.0

    def clock(self, seconds: float) -> str | None:
        """Why a process must stop, if it must."""
        if self._interruption.signal:
            return INTERRUPTED
        timeout = self._options.timeout
        return f"the time cap of {timeout:g} s" if seconds > timeout else None

    def host(self, seconds: float) -> str | None:
        """As `clock`, with the caps on steps and tokens."""
        if (reason := self.clock(seconds)) or time.monotonic() < self._next_reading:
            return reason
        started, files = time.monotonic(), self._driver.traces(self._scratch)
        size = sum(file.stat().st_size for file in files)
        if size == self._size:
            return None
        run = read_run(files)
        self._size = size
        self._next_reading = started + (time.monotonic() - started) / READING_SHARE
        if len(run.calls) > self._job.max_steps:
            return f"the step cap of {self._job.max_steps}"
        tokens = self._options.max_run_tokens
        is_over = (run.tokens or 0) > tokens and not self._driver.reports_cost
        return f"the token cap of {tokens:,}" if is_over else None


def execute(
    plan: Plan, job: Job, folder: Path, budget: float, interruption: Interruption
) -> Execution:
    """What the run left behind. Its files are kept in `folder`."""
    driver = plan.drivers[job.variant]
    with empty_scratch() as scratch:
        fill(scratch, job.fixture, driver.target)
        caps = _Caps(plan, job, scratch, interruption)
        if job.task and (failed := set_up(job.task, scratch, caps.clock)):
            _keep(scratch.log, folder / CHECKS_LOG, driver.hide_secrets)
            return Execution(EndState(), failed_setup=failed)
        inspection = Inspection(job.task, scratch) if job.task else None
        launch = driver.launch(job, scratch, budget)
        ended = supervise(launch, scratch.repo, scratch.stdout, scratch.stderr, caps.host)
        main, *children = driver.traces(scratch)
        traces = {TRACE: main} | {path.name: path for path in children}
        for name, path in (traces | {"stderr.log": scratch.stderr}).items():
            _keep(path, folder / name, driver.hide_secrets)
        state = EndState()
        if inspection and not interruption.signal:
            state = inspection.end_state(caps.clock)
        _keep(scratch.log, folder / CHECKS_LOG, driver.hide_secrets)
    kept = [folder / name for name in traces if (folder / name).exists()]
    return Execution(
        state=replace(state, latency_s=round(ended.seconds, 3), stopped=ended.stopped),
        status=ended.status,
        refusals=() if plan.options.bypass_permissions else tuple(driver.refusals(kept)),
    )


def read_run(files: list[Path]) -> Trajectory:
    """The run in the first file, with those that it delegated in the others."""
    return read_trace(files[0], children=sorted({file.parent for file in files[1:]}))[0]


def _keep(source: Path, destination: Path, hide: Callable[[bytes], bytes]) -> None:
    """Copy a file with its secrets hidden. An empty or missing log is left out."""
    if destination.name == TRACE or (source.exists() and source.stat().st_size):
        with source.open("rb") as lines, destination.open("wb") as file:
            file.writelines(map(hide, lines))
