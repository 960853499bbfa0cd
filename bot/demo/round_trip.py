"""Open a pull request, wait for the App's review, accept it, and wait again."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from bot.demo.samples import sample_files
from bot.demo.screen import Screen
from bot.errors import CannotRun
from bot.render.text import Terminal
from bot.review.plan import UNFINISHED
from bot.sandbox.pull import PullRequest
from bot.sandbox.server import Sandbox
from bot.server.app import App, running
from bot.settings import Settings
from rules.model.words import count

NAME = "demo/project"
# A fix can uncover a fault that has a fix of its own, and a review holds only so many.
MAX_REVIEWS = 5


@dataclass(frozen=True)
class Branch:
    """Two commits of a repository on this machine."""

    path: Path
    base: str
    head: str


async def round_trip(branch: Branch | None, terminal: Terminal) -> int:
    """The exit status. A user's own branch may rightly stay red; the sample may not."""
    screen = Screen(terminal)
    with tempfile.TemporaryDirectory(prefix="reaudit-demo-") as folder:
        async with Sandbox() as github:
            # Only the sandbox's settings: the user's own may point at the real GitHub.
            settings = Settings.from_env({**github.env, "REAUDIT_DATA_DIR": folder, "PORT": "0"})
            async with running(
                replace(settings, debounce=0.05, poll=0.05, write_gap=0, catch_up=0)
            ) as app:
                github.webhook_urls = [app.webhook_url]
                screen.step(f"The App is at {app.url}, and a sandbox GitHub at {github.api_url}.")
                pr = _open(github, branch)
                screen.step(
                    f"Opened a pull request that changes {count(len(pr.changes()), 'file')}."
                )
                await _follow(pr, app, screen, settings.audit_timeout + 60)
                is_green = pr.can_merge()
    screen.step(
        "The pull request can merge."
        if is_green
        else "The check stays red: what is left needs its author."
    )
    return 0 if is_green or branch else 1


def _open(github: Sandbox, branch: Branch | None) -> PullRequest:
    if branch is None:
        return github.create_repo(NAME, sample_files("base")).open_pr(sample_files("change"))
    try:
        repo = github.import_repo(NAME, branch.path, {"main": branch.base, "change": branch.head})
        return repo.open_pr(branch="change")
    except ValueError as error:
        raise CannotRun(f"cannot read {branch.path}: {error}") from None


async def _follow(pr: PullRequest, app: App, screen: Screen, patience: float) -> None:
    for number in range(1, MAX_REVIEWS + 1):
        seen = len(pr.threads)
        try:
            check = await pr.wait_for_check(timeout=patience)
        except TimeoutError:
            raise CannotRun(f"the App posted no check in {patience:.0f} seconds") from None
        await app.idle()
        comments = pr.threads[seen:]
        screen.check(check)
        if check.title == UNFINISHED:
            raise CannotRun("the audit could not finish; the check above says why")
        screen.review(comments)
        suggestions = [comment for comment in comments if comment.suggestion is not None]
        if not suggestions or number == MAX_REVIEWS:
            return
        pr.accept_suggestions(suggestions)
        screen.step(f"Accepted {count(len(suggestions), 'suggestion')}.")
