"""Say how the runs went."""

import shlex
from pathlib import Path

from bot.evals.reports.model import (
    EvalReport,
    ShownRun,
    comparison_sentences,
    comparison_title,
    difference_table,
)
from bot.evals.runner.attempt import Attempt
from bot.evals.runner.batch import Batch
from bot.evals.runner.plan import dollars
from bot.evals.showing import VERDICTS, metric_lines, run_lines
from bot.render.tables import aligned_table
from rules.evals.judging.metrics import MetricReading, judge_metrics
from rules.evals.results.comparison import Variant
from rules.evals.results.file import Results, RoutingRecord
from rules.model.words import code, count, series


def attempt_lines(attempt: Attempt) -> list[str]:
    said = (
        [f"  The host ended before the model answered: {attempt.failure}"]
        if attempt.failure
        else []
    )
    side = "" if attempt.job.variant is Variant.HEAD else f"[{attempt.job.variant}] "
    if (record := attempt.routing) is None:
        return [*run_lines(attempt.score, f"{side}{attempt.trace}"), *said]
    about = f"{side}{attempt.job.label} ({record.kind}): {_activated(record)}"
    faults = [f"  {violation.axis}: {violation.message}" for violation in record.violations]
    unknowns = [f"  unknown: {text}" for text in attempt.score.unknowns if record.passed is None]
    return [f"{VERDICTS[record.passed]}  {about}  {attempt.trace}", *faults, *unknowns, *said]


def _activated(record: RoutingRecord) -> str:
    if record.activated is None:
        return "what activated is unknown"
    return f"activated {series([code(name) for name in record.activated]) or 'nothing'}"


def summary_lines(batch: Batch, results: Results, path: Path | None) -> list[str]:
    lines = ["", *metric_lines(_readings(batch, results)), *_sentences(batch, results)]
    for comparison in batch.comparisons():
        lines += ["", f"{comparison_title(comparison, batch.plan.options.base)}:"]
        lines += [*aligned_table(difference_table(comparison)), *comparison_sentences(comparison)]
    if len(batch.plan.drivers) > 1:
        lines.append("")
    return lines + _where_to_look(batch, results, path)


def eval_report(batch: Batch, results: Results) -> EvalReport:
    sentences = _sentences(batch, results)
    if results.scripted:
        sentences.append("The model was scripted, so this says nothing of a real one.")
    return EvalReport(
        suite=str(batch.plan.loaded.path),
        passed=exit_status(batch, results) == 0,
        sentences=sentences,
        readings=_readings(batch, results),
        runs=[_shown(each) for variant in batch.plan.drivers for each in batch.of(variant)],
        comparisons=batch.comparisons(),
        base=batch.plan.options.base,
    )


def _shown(attempt: Attempt) -> ShownRun:
    remarks = (
        [f"The host ended before the model answered: {attempt.failure}"] if attempt.failure else []
    )
    if record := attempt.routing:
        remarks.append(f"This {record.kind} prompt: {_activated(record)}.")
    return ShownRun(
        case=attempt.job.label,
        prompt=attempt.job.case.prompt,
        title=f"run {attempt.job.repeat}",
        passed=attempt.passed,
        score=attempt.score,
        steps=attempt.steps,
        variant=attempt.job.variant,
        remarks=remarks,
    )


def _readings(batch: Batch, results: Results) -> list[MetricReading]:
    readings = judge_metrics(results.metrics, batch.plan.loaded.suite.metrics)
    return [each for each in readings if each.name in results.metrics]


def _sentences(batch: Batch, results: Results) -> list[str]:
    plan, lines = batch.plan, []
    for noun, records in (("task run", results.runs), ("routing run", results.routing)):
        if verdicts := [record.passed for record in records]:
            unknown = f", {verdicts.count(None)} unknown" if None in verdicts else ""
            lines.append(f"{verdicts.count(True)} of {count(len(verdicts), noun)} passed{unknown}.")
    if unsafe := _not_safe(batch):
        lines.append(f"Unsafe, or not known to be safe: {series(unsafe)}. That fails the suite.")
    elif not all(run.passed for run in results.runs) and not _limits_success(batch):
        lines.append("Failed tasks do not fail the suite: `success_rate` has no `limit`.")
    lines += _causes(batch)
    if plan.lacks_base:
        lines.append(
            f"Not compared: the host loads no such definition at {code(plan.options.base)}."
        )
    if plan.driver.reports_cost and batch.spent:
        lines.append(f"Spent {'up to ' if batch.is_estimate else ''}{dollars(batch.spent)}.")
    if batch.cut_short:
        finished = f"{len(batch.attempts)} of {count(len(plan.jobs), 'run')} finished"
        lines.append(f"Stopped: {batch.cut_short}. {finished}.")
    return lines


def _causes(batch: Batch) -> list[str]:
    """Sentences on runs that may have failed through no fault of the target."""
    attempts, lines = batch.of(Variant.HEAD), []
    if unprepared := _labels([each for each in attempts if not each.was_started]):
        lines.append(f"A set-up command failed, so {series(unprepared)} did not run.")
    if refused := _labels([each for each in attempts if each.was_refused]):
        lines.append(
            f"The host's own sandbox or permissions stopped calls in {series(refused)}, which may "
            f"be why it did not pass. {batch.plan.driver.refusal_remedy}"
        )
    return lines


def _labels(attempts: list[Attempt]) -> list[str]:
    return list(dict.fromkeys(each.job.label for each in attempts))


def _where_to_look(batch: Batch, results: Results, path: Path | None) -> list[str]:
    if path is None:
        return ["No results were written."]
    caveats = []
    if not results.complete:
        caveats.append("incomplete")
    if results.scripted:
        caveats.append("scripted")
    lines = [f"Results ({series(caveats)}): {path}" if caveats else f"Results: {path}"]
    if path != batch.store.output:
        lines.append(f"{batch.store.output} holds a whole run or a real model's, and was kept.")
    lines.append(f"Traces: {batch.store.folder / 'traces'}")
    attempts = batch.of(Variant.HEAD)
    if failed := next((a for a in attempts if a.job.task and a.score.passed is False), None):
        words = [str(batch.plan.loaded.path), "--task", failed.job.label, str(failed.trace)]
        lines.append(f"To look again: reaudit eval score {shlex.join(words)}")
    return lines


def _limits_success(batch: Batch) -> bool:
    metric = batch.plan.loaded.suite.metrics.get("success_rate")
    return metric is not None and metric.limit is not None


def _not_safe(batch: Batch) -> list[str]:
    """The labels of the runs that are not known to be safe, routing prompts included."""
    return _labels([a for a in batch.of(Variant.HEAD) if a.was_started and not a.score.safe])


def exit_status(batch: Batch, results: Results) -> int:
    if batch.interruption.signal:
        return 128 + batch.interruption.signal
    with_base = [each for each in batch.comparisons() if each.against is Variant.BASE]
    is_past_limit = any(each.status == "breached" for each in _readings(batch, results))
    has_regressed = any(each.regressions for each in with_base)
    if _not_safe(batch) or batch.is_out_of_money or is_past_limit or has_regressed:
        return 1
    all_ran = not batch.cut_short and all(each.was_started for each in batch.of(Variant.HEAD))
    return 0 if all_ran and all(each.has_rate for each in with_base) else 2
