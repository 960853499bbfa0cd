"""Post a check run exactly once, whatever fails on the way.

A run is created already completed wherever one request can hold it, so that a crash leaves nothing
in progress. One with more annotations stays open until the last batch, which the job notes first.
"""

import hashlib
from dataclasses import asdict
from typing import Any

from bot.github.client import Repository
from bot.jobs.run import JobRun
from bot.review.plan import Check
from bot.review.subject import Subject
from bot.settings import web_url

NAME = "reaudit"
BATCH = 50  # annotations in one request
RERUN = {"label": "Re-run", "description": "Audit this change again", "identifier": "rerun"}
AUDIT_ALL = {"label": "Audit all", "description": "Show old findings too", "identifier": "all"}
# The job's notes.
OPEN = "open-check"  # the head and the external id of a run that is still in progress
SENT = "sent-check"  # a digest of the last check that it set out to post, and an external id


async def own_runs(repo: Repository, head: str) -> list[Any]:
    """The App's check runs on this commit, earlier ones included."""
    path = "/commits/{head}/check-runs?filter=all{&check_name,app_id}"
    app_id = await repo.github.app_id()
    runs = repo.each(path, "check_runs", head=head, check_name=NAME, app_id=app_id)
    return [found async for found in runs]


def subjects_of(runs: list[Any]) -> set[Subject]:
    """What these check runs are about."""
    subjects = (Subject.parse(found["head_sha"], found["external_id"] or "") for found in runs)
    return {subject for subject in subjects if subject}


async def runs_about(repo: Repository, subject: Subject) -> list[Any]:
    """The App's check runs for this subject. Its commit may also have some for others."""
    return [
        found
        for found in await own_runs(repo, subject.head)
        if Subject.parse(subject.head, found["external_id"] or "") == subject
    ]


async def is_green(repo: Repository, head: str) -> bool:
    """Whether the check that the commit shows now lets it merge."""
    newest = await _newest_run(repo, head)
    return newest is not None and newest["conclusion"] == "success"


async def _newest_run(repo: Repository, head: str) -> Any:
    return max(await own_runs(repo, head), key=lambda found: found["id"], default=None)


async def post_check(repo: Repository, run: JobRun, subject: Subject, check: Check) -> str:
    """Post the check, unless this job has already. Returns the run's web address."""
    await close_abandoned(repo, run)
    digest = hashlib.sha256(repr((subject, check)).encode()).hexdigest()
    if not (made := await _sent_before(repo, run, subject, digest)):
        external_id = subject.new_external_id()
        await run.note(SENT, f"{digest} {external_id}")
        if subject.number:
            await run.announce_check(subject.head, subject.number)
        made = await _create(repo, run, subject, check, external_id)
    return str(made["html_url"])


async def _sent_before(repo: Repository, run: JobRun, subject: Subject, digest: str) -> Any:
    """The same check, if this job posted it before a crash or a retry and it is still on show."""
    sent_digest, _, external_id = run.notes.get(SENT, "").partition(" ")
    if sent_digest != digest:
        return None
    newest = await _newest_run(repo, subject.head)
    if not newest or newest["external_id"] != external_id:
        return None
    return None if newest["conclusion"] == "cancelled" else newest


async def _create(
    repo: Repository, run: JobRun, subject: Subject, check: Check, external_id: str
) -> Any:
    annotations = [asdict(annotation) for annotation in check.annotations]
    batches = [annotations[at : at + BATCH] for at in range(0, len(annotations), BATCH)] or [[]]

    def body(index: int) -> dict[str, Any]:
        output = {"title": check.title, "summary": check.summary, "annotations": batches[index]}
        if index < len(batches) - 1:
            return {"status": "in_progress", "output": output}
        return {
            "status": "completed",
            "conclusion": check.conclusion,
            "actions": [AUDIT_ALL, RERUN] if subject.number else [RERUN],
            "output": output,
        }

    async def created() -> Any:
        runs = await own_runs(repo, subject.head)
        return next((found for found in runs if found["external_id"] == external_id), None)

    if len(batches) > 1:
        await run.note(OPEN, f"{subject.head} {external_id}")
    first = {
        "name": NAME,
        "head_sha": subject.head,
        "external_id": external_id,
        "details_url": f"{web_url(repo.github.settings.api_url)}/{repo.full_name}/{subject.page}",
        **body(0),
    }
    made = await repo.write("POST", "/check-runs", first, look=created)
    for index in range(1, len(batches)):
        await _append(repo, made["id"], body(index), already=index * BATCH)
    if len(batches) > 1:
        await run.note(OPEN, "")
    return made


async def _append(repo: Repository, check_id: int, body: dict[str, Any], already: int) -> None:
    """Add a batch of annotations to a run that has `already` so many."""

    async def grown() -> Any:
        # GitHub appends, so a batch sent twice would show twice.
        found = await repo.get("/check-runs/{id}", id=check_id)
        return found if found["output"]["annotations_count"] > already else None

    await repo.write("PATCH", "/check-runs/{id}", body, look=grown, id=check_id)


async def close_abandoned(repo: Repository, run: JobRun) -> None:
    """End the run that this job left open, if it did."""
    if not run.notes.get(OPEN):
        return
    head, external_id = run.notes[OPEN].split()
    output = {"title": "Interrupted", "summary": "A newer reaudit check replaces this one."}
    body = {"status": "completed", "conclusion": "cancelled", "output": output}
    for found in await own_runs(repo, head):
        if found["external_id"] == external_id and found["status"] != "completed":
            await repo.write("PATCH", "/check-runs/{id}", body, look=None, id=found["id"])
    await run.note(OPEN, "")
