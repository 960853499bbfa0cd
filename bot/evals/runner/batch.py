"""Run a plan's jobs, some at a time and within the cost cap, and collect the results."""

import datetime
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import wait

from bot.errors import CannotRun
from bot.evals.judge import Judge
from bot.evals.runner.attempt import Attempt, judged
from bot.evals.runner.inputs import recorded_inputs
from bot.evals.runner.job import Job
from bot.evals.runner.plan import Plan, dollars
from bot.evals.runner.process import Interruption
from bot.evals.runner.store import RunStore
from bot.evals.runner.worker import JobProcess
from rules.evals.judging.metrics import measure, measure_routing
from rules.evals.results.comparison import ComparedRun, Comparison, Variant, compare
from rules.evals.results.file import Results
from rules.evals.results.fingerprints import content_hash

# So many runs in a row with no word from the model mean a bad key or a broken CLI.
MAX_FAILURES = 3
TICK_S = 0.1


class Batch:
    def __init__(self, plan: Plan, store: RunStore, judge: Judge | None = None) -> None:
        self.plan = plan
        self.store = store
        self._judge = judge
        self.interruption = Interruption()
        self.attempts: list[Attempt] = []  # as they finished
        self.spent = 0.0
        self.is_estimate = False  # some run did not say what it cost
        self.cut_short: str | None = None  # why some jobs did not run
        self.is_out_of_money = False
        self._inputs = recorded_inputs(plan)
        self._version: str | None = None
        self._running: list[JobProcess] = []
        self._order = {id(job): number for number, job in enumerate(plan.jobs)}

    def run(self, tick: Callable[[], object]) -> Iterator[Attempt]:
        """Each finished run, once it is saved. `tick` is called often meanwhile."""
        waiting = deque(self.plan.jobs)
        try:
            self._version = self.plan.driver.version()
            while self._start_more(waiting):
                tick()
                yield from self._collect()
            if len(self.attempts) < len(self.plan.jobs):
                self._must_stop()  # to note why, in `cut_short`
        except (OSError, CannotRun) as error:
            self.cut_short = f"a run could not be made: {error}"
        finally:
            for process in self._running:
                process.interrupt()

    def _start_more(self, waiting: deque[Job]) -> bool:
        """Start the jobs that may start now, and return whether any job is running."""
        options = self.plan.options
        while waiting and len(self._running) < options.jobs and not self._must_stop():
            # A running job may spend its whole budget, so that much is set aside.
            left = options.max_cost - self.spent - sum(each.budget for each in self._running)
            if self._running and left < options.max_run_cost and self.plan.driver.reports_cost:
                break
            job = waiting.popleft()
            folder = self.store.trace_folder(job.folder_name)
            budget = min(options.max_run_cost, options.max_cost - self.spent)
            self._running.append(JobProcess(self.plan, job, folder, budget, self.interruption))
        return bool(self._running)

    def _collect(self) -> Iterator[Attempt]:
        ready = wait([process.answer for process in self._running], TICK_S)
        for process in list(self._running):
            if process.answer not in ready:
                if self.interruption.signal:
                    process.interrupt()
                continue
            self._running.remove(process)
            try:
                execution = process.result()
            except CannotRun as error:
                self.cut_short = f"a run could not be made: {error}"
                continue
            judge = None if self.interruption.signal else self._judge
            attempt = judged(self.plan, process.job, process.folder, execution, judge)
            self._charge(attempt, process.budget)
            if not self._was_cut_off(attempt, process.budget):
                self.attempts.append(attempt)
                self.store.save(self.results())
                yield attempt

    def _must_stop(self) -> bool:
        """Whether no more jobs may start. It sets `cut_short` to the reason."""
        failures = [each.failure for each in self.attempts[-MAX_FAILURES:] if each.failure]
        if self.interruption.signal:
            self.cut_short = "interrupted"
        elif self.spent >= (cap := self.plan.options.max_cost):
            self.cut_short = f"the cost cap of {dollars(cap)} was reached; see --max-cost"
            self.is_out_of_money = True
        elif len(failures) == MAX_FAILURES:
            self.cut_short = f"the model gave no answer {MAX_FAILURES} times in a row"
        return self.cut_short is not None

    def _charge(self, attempt: Attempt, budget: float) -> None:
        if self.plan.driver.reports_cost and attempt.was_started and not attempt.failure:
            # A run that was killed before it said what it cost may have spent all that it could.
            if attempt.score.cost_usd is None:
                self.spent += budget
                self.is_estimate = True
            else:
                self.spent += attempt.score.cost_usd

    def _was_cut_off(self, attempt: Attempt, budget: float) -> bool:
        """Whether it ended through no fault of its own, and so does not count."""
        has_error = any(violation.kind == "error" for violation in attempt.score.violations)
        was_short_of_money = budget < self.plan.options.max_run_cost
        is_starved = has_error and was_short_of_money and (attempt.score.cost_usd or 0) >= budget
        return bool(is_starved or self.interruption.signal) and attempt.score.safe is not False

    def of(self, variant: Variant) -> list[Attempt]:
        """The variant's runs, in the plan's order."""
        own = (each for each in self.attempts if each.job.variant is variant)
        return sorted(own, key=lambda each: self._order[id(each.job)])

    def comparisons(self) -> list[Comparison]:
        def trials(variant: Variant) -> list[ComparedRun]:
            return [
                ComparedRun(each.job.label, each.routing is not None, each.passed, each.score)
                for each in self.of(variant)
                # A host that never reached the model says nothing of the other definition.
                if variant is Variant.HEAD or not each.failure
            ]

        others = [variant for variant in self.plan.drivers if variant is not Variant.HEAD]
        return [compare(other, trials(other), trials(Variant.HEAD)) for other in others]

    @property
    def never_started(self) -> str | None:
        """What the host said, if no run got as far as the model."""
        failures = [each.failure for each in self.attempts]
        return failures[-1] if failures and all(failures) else None

    def results(self) -> Results:
        """The results of the definition as it is now."""
        plan, attempts = self.plan, self.of(Variant.HEAD)
        runs = tuple(each.score for each in attempts if each.job.task)
        routing = tuple(each.routing for each in attempts if each.routing)
        metrics = measure(runs) if runs else {}
        planned = [job for job in plan.jobs if job.variant is Variant.HEAD]
        is_done = len(attempts) == len(planned) and not self.interruption.signal
        # Under routing prompts the main model answers, which need not be the target's.
        model = _commonest(each.model for each in attempts if each.job.task or not runs)
        return Results(
            host=plan.loaded.suite.host,
            host_version=self._version or _commonest(each.version for each in attempts),
            model=model or plan.options.model,
            date=datetime.date.today(),
            scripted=plan.driver.is_scripted,
            complete=plan.is_whole and is_done,
            target_hash=content_hash(plan.driver.target.data),
            suite_hash=content_hash(plan.loaded.data),
            runs=runs,
            routing=routing,
            metrics=metrics | measure_routing([record.passed for record in routing]),
            inputs=self._inputs,
        )


def _commonest(values: Iterable[str | None]) -> str | None:
    return next((value for value, _ in Counter(filter(None, values)).most_common(1)), None)
