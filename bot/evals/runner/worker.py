"""Execute a job in a process of its own.

A run adopts and ends whatever it leaves running. In a shared process it would end its neighbours.
"""

import multiprocessing
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from bot.errors import CannotRun
from bot.evals.runner.execution import Execution, execute
from bot.evals.runner.job import Job
from bot.evals.runner.plan import Plan
from bot.evals.runner.process import Interruption


class JobProcess:
    def __init__(
        self, plan: Plan, job: Job, folder: Path, budget: float, interruption: Interruption
    ) -> None:
        """Start the job. Being forked, it notes signals in its own copy of `interruption`."""
        self.job, self.folder, self.budget = job, folder, budget
        context = multiprocessing.get_context("fork")
        self.answer, sending = context.Pipe(duplex=False)
        arguments = (sending, plan, job, folder, budget, interruption)
        self._process = context.Process(target=_work, args=arguments)
        self._process.start()
        sending.close()

    def interrupt(self) -> None:
        self._process.terminate()

    def result(self) -> Execution:
        """What the job left behind, once it has ended. Raises CannotRun."""
        with self.answer:
            try:
                answer: Execution | str = self.answer.recv()
            except EOFError:
                answer = f"the process that ran {self.job.label} ended without a result"
        self._process.join()
        if isinstance(answer, str):
            raise CannotRun(answer)
        return answer


def _work(
    sending: Connection,
    plan: Plan,
    job: Job,
    folder: Path,
    budget: float,
    interruption: Interruption,
) -> None:
    answer: Execution | str
    try:
        answer = execute(plan, job, folder, budget, interruption)
    except (OSError, CannotRun) as error:
        answer = str(error)
    with suppress(BrokenPipeError):  # the runner was killed meanwhile
        sending.send(answer)
