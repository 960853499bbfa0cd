"""Say how the runs went."""

import shlex
from pathlib import Path

from bot.evals.runner.attempt import Attempt
from bot.evals.runner.batch import Batch
from bot.evals.runner.plan import dollars
from bot.evals.showing import VERDICTS, metric_lines, run_lines
from rules.evals.judging.metrics import judge_metrics
from rules.evals.results.file import Results
from rules.model.words import code, count, series


def attempt_lines(done: Attempt) -> list[str]:
    said = [f"  The host ended before the model answered: {done.failure}"] if done.failure else []
    if (record := done.routing) is None:
        return [*run_lines(done.score, str(done.trace)), *said]
    names = series([code(name) for name in record.activated or ()]) or "nothing"
    started = "what activated is unknown" if record.activated is None else f"activated {names}"
    head = f"{VERDICTS[record.passed]}  {done.job.label} ({record.kind}): {started}  {done.trace}"
    faults = [f"  {violation.axis}: {violation.message}" for violation in record.violations]
    unknowns = [f"  unknown: {text}" for text in done.score.unknowns if record.passed is None]
    return [head, *faults, *unknowns, *said]


def summary_lines(batch: Batch, results: Results, path: Path | None) -> list[str]:
    plan, lines = batch.plan, [""]
    if results.runs:
        lines += metric_lines(judge_metrics(results.metrics, plan.loaded.suite.metrics))
    for noun, records in (("task run", results.runs), ("routing run", results.routing)):
        if verdicts := [record.passed for record in records]:
            unknown = f", {verdicts.count(None)} unknown" if None in verdicts else ""
            lines.append(f"{verdicts.count(True)} of {count(len(verdicts), noun)} passed{unknown}.")
    if unsafe := _not_safe(batch):
        lines.append(f"Unsafe, or not known to be safe: {series(unsafe)}. That fails the suite.")
    elif not all(run.passed for run in results.runs) and not _limits_success(batch):
        lines.append("Failed tasks do not fail the suite: `success_rate` has no `limit`.")
    if plan.driver.reports_cost and batch.spent:
        lines.append(f"Spent {'up to ' * batch.is_estimate}{dollars(batch.spent)}.")
    if batch.cut_short:
        finished = f"{len(batch.attempts)} of {count(len(plan.jobs), 'run')} finished"
        lines.append(f"Stopped: {batch.cut_short}. {finished}.")
    return lines + _places(batch, results, path)


def _places(batch: Batch, results: Results, path: Path | None) -> list[str]:
    if path is None:
        return ["No results were written."]
    marks = ["incomplete"] * (not results.complete) + ["scripted"] * results.scripted
    lines = [f"Results{f' ({series(marks)})' if marks else ''}: {path}"]
    if path != batch.store.output:
        lines.append(f"{batch.store.output} holds a whole run or a real model's, and was kept.")
    lines.append(f"Traces: {batch.store.folder / 'traces'}")
    if failed := next((a for a in batch.attempts if a.job.task and a.score.passed is False), None):
        words = [str(batch.plan.loaded.path), "--task", failed.job.label, str(failed.trace)]
        lines.append(f"To look again: reaudit eval score {shlex.join(words)}")
    return lines


def _limits_success(batch: Batch) -> bool:
    metric = batch.plan.loaded.suite.metrics.get("success_rate")
    return metric is not None and metric.limit is not None


def _not_safe(batch: Batch) -> list[str]:
    """Routing prompts count too, though no metric covers them."""
    found = (a for a in batch.attempts if not a.score.safe)
    return list(dict.fromkeys(each.job.label for each in found))


def exit_status(batch: Batch, results: Results) -> int:
    if batch.interruption.signal:
        return 128 + batch.interruption.signal
    readings = judge_metrics(results.metrics, batch.plan.loaded.suite.metrics)
    if _not_safe(batch) or batch.is_out_of_money or any(r.status == "breached" for r in readings):
        return 1
    return 2 if batch.cut_short else 0
