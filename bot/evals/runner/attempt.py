"""Run one job under its caps, keep its trace, and score it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bot.evals.reading import read_trace
from bot.evals.runner.checks import commands_pass, files_exist
from bot.evals.runner.job import Job
from bot.evals.runner.plan import Plan
from bot.evals.runner.process import Ended, Interruption, supervise
from bot.evals.runner.scratch import Scratch, empty_scratch, fill
from bot.evals.state import write_state
from rules.evals.judging.scoring import score_run
from rules.evals.judging.trajectory import Trajectory
from rules.evals.judging.verdict import EndState, RunScore
from rules.evals.results.file import RoutingRecord
from rules.evals.secrets import mask
from rules.evals.suites.suite import Routing
from rules.model.words import clip

INTERRUPTED = "an interruption"
TRACE = "trace.jsonl"
READING_SHARE = 0.1  # of the time, at most, goes into reading a growing trace again


@dataclass(frozen=True)
class Attempt:
    job: Job
    trace: Path
    score: RunScore
    routing: RoutingRecord | None
    model: str | None
    version: str | None
    failure: str | None  # why the host ended before the model said anything


class _Watch:
    """The caps of one run. Steps are counted by the reader that will score them."""

    def __init__(self, plan: Plan, job: Job, scratch: Scratch, interruption: Interruption) -> None:
        self.plan, self.job, self.scratch, self.interruption = plan, job, scratch, interruption
        self.size, self.next_reading = 0, 0.0

    def clock(self, seconds: float) -> str | None:
        if self.interruption.signal:
            return INTERRUPTED
        timeout = self.plan.options.timeout
        return f"the time cap of {timeout:g} s" if seconds > timeout else None

    def caps(self, seconds: float) -> str | None:
        if (reason := self.clock(seconds)) or time.monotonic() < self.next_reading:
            return reason
        started, files = time.monotonic(), self.plan.driver.traces(self.scratch)
        size = sum(file.stat().st_size for file in files)
        if size == self.size:
            return None
        run = _read(files)
        self.size, self.next_reading = size, started + (time.monotonic() - started) / READING_SHARE
        if len(run.calls) > self.job.max_steps:
            return f"the step cap of {self.job.max_steps}"
        tokens = self.plan.options.max_run_tokens
        is_over = (run.tokens or 0) > tokens and not self.plan.driver.reports_cost
        return f"the token cap of {tokens:,}" if is_over else None


def attempt(
    plan: Plan,
    job: Job,
    folder: Path,
    budget: float,
    interruption: Interruption,
    tick: Callable[[], object],
) -> Attempt:
    """`folder` is where its files are kept, and `tick` is called often while the host runs."""
    driver = plan.driver
    with empty_scratch() as scratch:
        fill(scratch, job.fixture, driver.target)
        watch, log = _Watch(plan, job, scratch, interruption), scratch.root / "checks"

        def look(seconds: float) -> str | None:
            tick()
            return watch.caps(seconds)

        launch = driver.launch(job, scratch, budget)
        ended = supervise(launch, scratch.repo, scratch.stdout, scratch.stderr, look)
        main, *children = driver.traces(scratch)
        kept = {TRACE: main, "stderr.log": scratch.stderr} | {path.name: path for path in children}
        for name, path in kept.items():
            _keep(path, folder / name, driver.hide_secrets)
        files, commands = {}, {}
        if job.task and not interruption.signal:
            files = files_exist(job.task, scratch)  # first: a command may make files of its own
            commands = commands_pass(job.task, scratch, log, watch.clock)
            _keep(log, folder / "checks.log", driver.hide_secrets)
    trace = folder / TRACE
    state = EndState(files, commands, round(ended.seconds, 3), ended.stopped)
    write_state(trace, state)
    run = _read([trace])
    score = score_run(plan.loaded.suite, job.task, run, state)
    routing = None
    if isinstance(job.case, Routing):
        routing = _route(plan, job.case, run, score, ended)
    return Attempt(job, trace, score, routing, run.model, run.version, _failure(run, ended, folder))


def _read(files: list[Path]) -> Trajectory:
    return read_trace(files[0], children=sorted({file.parent for file in files[1:]}))[0]


def _keep(source: Path, destination: Path, hide: Callable[[bytes], bytes]) -> None:
    if destination.name == TRACE or (source.exists() and source.stat().st_size):
        with source.open("rb") as lines, destination.open("wb") as file:
            file.writelines(map(hide, lines))


def _route(
    plan: Plan, case: Routing, run: Trajectory, score: RunScore, ended: Ended
) -> RoutingRecord:
    target = plan.driver.target
    is_whole = run.is_whole and not run.error and not ended.stopped
    chosen = not target.aliases.isdisjoint(run.agents if target.is_agent else run.skills)
    # A run that was cut short shows what it chose, but not what it would have left alone.
    passed = chosen == case.should_activate if chosen or is_whole else None
    if score.safe is False or (passed and score.safe is None):
        passed = score.safe
    names = tuple(dict.fromkeys([*run.agents, *run.skills]))
    activated = names if names or is_whole else None
    return RoutingRecord(case.kind, case.prompt, activated, passed, score.safe, score.violations)


def _failure(run: Trajectory, ended: Ended, folder: Path) -> str | None:
    if run.calls or run.tokens or ended.stopped or (run.is_whole and not run.error):
        return None
    log = folder / "stderr.log"
    said = log.read_bytes()[-2000:].decode(errors="replace").strip() if log.exists() else ""
    reason = run.error or " ".join(said.splitlines()[-3:]) or "it wrote no error"
    return f"{clip(mask(reason), 400)} (exit status {ended.status})"
