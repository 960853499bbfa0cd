"""Run a plan's jobs in turn, within the cost cap, and collect the results."""

import datetime
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from bot.errors import CannotRun
from bot.evals.runner.attempt import Attempt, attempt
from bot.evals.runner.job import Job
from bot.evals.runner.plan import Plan, dollars
from bot.evals.runner.process import Interruption
from bot.evals.runner.store import Store
from rules.evals.judging.metrics import measure
from rules.evals.results.file import Results, content_hash

# So many runs in a row with no word from the model mean a bad key or a broken CLI.
MAX_FAILURES = 3


class Batch:
    def __init__(self, plan: Plan, store: Store) -> None:
        self.plan, self.store = plan, store
        self.interruption = Interruption()
        self.attempts: list[Attempt] = []
        self.spent = 0.0
        self.is_estimate = False  # some run did not say what it cost
        self.cut_short: str | None = None  # why some jobs did not run
        self.is_out_of_money = False
        self._version: str | None = None

    def run(self, tick: Callable[[], object]) -> Iterator[Attempt]:
        """Each finished run, once it is saved."""
        try:
            self._version = self.plan.driver.version()
            for job in self.plan.jobs:
                if self._must_stop():
                    return
                if done := self._run(job, tick):
                    self.attempts.append(done)
                    self.store.save(self.results())
                    yield done
            if len(self.attempts) < len(self.plan.jobs):
                self._must_stop()
        except (OSError, CannotRun) as error:
            self.cut_short = f"a run could not be made: {error}"

    def _must_stop(self) -> bool:
        failures = [each.failure for each in self.attempts[-MAX_FAILURES:] if each.failure]
        if self.interruption.signal:
            self.cut_short = "interrupted"
        elif self.spent >= (cap := self.plan.options.max_cost):
            self.cut_short = f"the cost cap of {dollars(cap)} was reached; see --max-cost"
            self.is_out_of_money = True
        elif len(failures) == MAX_FAILURES:
            self.cut_short = f"the model gave no answer {MAX_FAILURES} times in a row"
        return self.cut_short is not None

    def _run(self, job: Job, tick: Callable[[], object]) -> Attempt | None:
        """None for a run that was cut off through no fault of its own."""
        options = self.plan.options
        budget = min(options.max_run_cost, options.max_cost - self.spent)
        folder = self.store.trace_folder(job.folder_name)
        done = attempt(self.plan, job, folder, budget, self.interruption, tick)
        cost = done.score.cost_usd
        if self.plan.driver.reports_cost and not done.failure:
            # A run that was killed before it said what it cost may have spent all that it could.
            self.spent += budget if cost is None else cost
            self.is_estimate |= cost is None
        errors = any(violation.kind == "error" for violation in done.score.violations)
        is_starved = errors and budget < options.max_run_cost and (cost or 0) >= budget
        is_cut_off = is_starved or self.interruption.signal
        return None if is_cut_off and done.score.safe is not False else done

    @property
    def never_started(self) -> str | None:
        """What the host said, if no run got as far as the model."""
        failures = [each.failure for each in self.attempts]
        return failures[-1] if failures and all(failures) else None

    def results(self) -> Results:
        plan, attempts = self.plan, self.attempts
        runs = tuple(each.score for each in attempts if each.job.task)
        is_done = len(attempts) == len(plan.jobs) and not self.interruption.signal
        # Under routing prompts the main model answers, which need not be the target's.
        models = _commonest(each.model for each in attempts if each.job.task or not runs)
        return Results(
            host=plan.loaded.suite.host,
            host_version=self._version or _commonest(each.version for each in attempts),
            model=models or plan.options.model,
            date=datetime.date.today(),
            scripted=plan.driver.is_scripted,
            complete=plan.is_whole and is_done,
            target_hash=content_hash(plan.driver.target.data),
            suite_hash=content_hash(plan.loaded.data),
            runs=runs,
            routing=tuple(each.routing for each in attempts if each.routing),
            metrics=measure(runs) if runs else {},
        )


def _commonest(values: Iterable[str | None]) -> str | None:
    return next((value for value, _ in Counter(filter(None, values)).most_common(1)), None)
