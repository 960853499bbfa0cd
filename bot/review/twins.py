"""Pull requests that share a head share its checks, and the newest decides for them all.

Left at that, anybody could clear a failing commit by also proposing it to a laxer branch. So a
commit passes only if it passes in each of its *twins*: the other open pull requests that propose
it to another base.
"""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace

from bot.github.client import Repository
from bot.github.neighbours import RecentPulls
from bot.github.pulls import Pull, pulls_with_head, read_pull
from bot.jobs.run import JobRun
from bot.review.checks import own_runs, post_check, subjects_of
from bot.review.plan import Check
from bot.review.subject import Subject

ELSEWHERE = "This commit fails in another pull request"

Passes = Callable[[Pull], Awaitable[bool]]


async def post_verdict(
    repo: Repository,
    run: JobRun,
    pull: Pull,
    check: Check,
    recent: RecentPulls | None,
    passes: Passes,
) -> tuple[Check, str]:
    """The check as it was posted, and its web address. `passes` audits a twin."""
    subject = Subject(pull.head, pull.number)
    if check.conclusion != "success":
        return check, await post_check(repo, run, subject, check)
    proposers = await _proposers(repo, pull.head, recent)
    posters = await _other_posters(run, pull)
    url = ""
    while True:
        if twin := await _failing_twin(repo, pull, {*proposers, *posters}, passes):
            held = _held_back(check, twin)
            return held, await post_check(repo, run, subject, held)
        url = url or await post_check(repo, run, subject, check)
        # A twin may have posted a failure in the meantime, which this pass has just covered.
        posters_before, posters = posters, await _other_posters(run, pull)
        if posters == posters_before:
            return check, url


async def _proposers(repo: Repository, head: str, recent: RecentPulls | None) -> set[int]:
    """The pull requests that may propose this commit.

    Where many are open, those that have been quiet for a while are known by their checks.
    """
    if recent is None:
        return set(await pulls_with_head(repo, head))
    numbers = {number for number, commit in recent.heads.items() if commit == head}
    if not recent.is_all:
        subjects = subjects_of(await own_runs(repo, head))
        numbers |= {subject.number for subject in subjects if subject.number}
    return numbers


async def _other_posters(run: JobRun, pull: Pull) -> list[int]:
    return [number for number in await run.posters(pull.head) if number != pull.number]


async def _failing_twin(
    repo: Repository, pull: Pull, numbers: Collection[int], passes: Passes
) -> int | None:
    """The first twin in which the commit fails. Each is audited, as its own check may be due."""
    for number in sorted(set(numbers) - {pull.number}):
        other = await read_pull(repo, number)
        is_twin = other.is_open and other.head == pull.head and other.base_ref != pull.base_ref
        if is_twin and not await passes(other):
            return number
    return None


def _held_back(check: Check, number: int) -> Check:
    summary = (
        f"The change passes here ({check.title.lower()}). But this commit fails in pull request "
        f"{number}, and GitHub shows one verdict for both.\n\n"
        "Fix or close that one, or push a commit to this one alone. "
        "If this check then stays, press **Re-run**."
    )
    return replace(check, conclusion="failure", title=ELSEWHERE, summary=summary)
