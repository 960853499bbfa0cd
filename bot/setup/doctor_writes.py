"""Make each kind of write on a scratch pull request, as a review does, and read it back."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from urllib.parse import quote, urlencode

from bot.github.client import Repository
from bot.github.errors import GitHubError
from bot.github.pulls import Pull, read_patches
from bot.github.threads import Thread
from bot.jobs.run import JobRun
from bot.review.checks import BATCH, own_runs, post_check
from bot.review.comments import edit, post_review
from bot.review.memory import recall
from bot.review.plan import Annotation, Check
from bot.review.subject import Subject
from bot.review.suggestions import Draft, suggestion_block
from bot.setup.diagnosis import Diagnosis, failed_request
from rules.model.fix import Fix

TRIAL_TITLE = "A trial by reaudit doctor"
TRIAL_TEXT = "`reaudit doctor --write` posted this. Close the pull request when you have seen it."
ANNOTATIONS = BATCH + 1  # so that a second request has to append to the first
SUGGESTED = Fix(
    title="Reword the sample",
    line=2,
    end_line=3,
    replacement="name: reaudit-trial\ndescription: Use only when asked by name. It is a sample.\n",
)
LAG_WAITS = (1, 2, 4)  # seconds; GraphQL can show a write a moment late
REPORT_IT = "Reviews will go wrong on this GitHub. Please report it, with this output."


@dataclass(frozen=True)
class Sample:
    """The one file that a scratch pull request adds."""

    path: str
    text: str

    def editor_link(self, home: str, branch: str) -> str:
        """GitHub's page for a new file, filled in."""
        query = urlencode({"filename": self.path, "value": self.text}, quote_via=quote)
        return f"{home}/new/{quote(branch)}?{query}"

    async def is_all_of(self, repo: Repository, pull: Pull) -> bool:
        """Whether the pull request adds this file and nothing else, line endings aside."""
        if (await repo.get("/pulls/{number}", number=pull.number))["changed_files"] != 1:
            return False
        patch = (await read_patches(repo, pull.number)).get(self.path, "")
        added = [line[1:] for line in patch.splitlines() if line.startswith("+")]
        return "\n".join(added).strip("\ufeff\n") == self.text.strip("\n")


class WriteTrial:
    def __init__(self, repo: Repository, run: JobRun, pull: Pull, sample: Sample) -> None:
        self._repo, self._run, self._pull, self._sample = repo, run, pull, sample
        self._stamp = f"Trial `{secrets.token_hex(4)}`."  # tells this run from earlier ones
        self._body = f"{self._stamp}\n\n{suggestion_block(SUGGESTED)}"

    async def perform(self) -> list[Diagnosis]:
        diagnoses = [await self._step("annotations", self._annotate)]
        diagnoses.append(await self._step("suggestion", self._suggest))
        if diagnoses[-1].status == "ok":  # the rest act on its comment
            diagnoses.append(await self._step("edit", self._edit))
            diagnoses.append(await self._step("reaction", self._react))
        return diagnoses

    async def _step(self, topic: str, write: Callable[[], Awaitable[str]]) -> Diagnosis:
        await asyncio.sleep(self._repo.github.settings.write_gap)
        try:
            return Diagnosis("ok", topic, await write())
        except GitHubError as error:
            return failed_request(topic, error)
        except NotReadBack as error:
            return Diagnosis("mend", topic, str(error), REPORT_IT)

    async def _annotate(self) -> str:
        annotations = tuple(
            Annotation(
                path=self._sample.path,
                start_line=1,
                end_line=1,
                annotation_level="notice",
                title=TRIAL_TITLE,
                message=f"Annotation {number} of {ANNOTATIONS}.",
            )
            for number in range(1, ANNOTATIONS + 1)
        )
        # A failure, so that the trial can never be what lets the sample merge.
        check = Check("failure", TRIAL_TITLE, f"{self._stamp} {TRIAL_TEXT}", annotations)
        subject = Subject(self._pull.head, self._pull.number)
        url = await post_check(self._repo, self._run, subject, check)
        runs = await own_runs(self._repo, self._pull.head)
        run = next((run for run in runs if run["html_url"] == url), None)
        if run is None or run["conclusion"] != check.conclusion:
            raise NotReadBack("GitHub does not list the check as completed")
        listed = [a async for a in self._repo.each("/check-runs/{id}/annotations", id=run["id"])]
        missing = [
            sent
            for sent in map(asdict, annotations)
            if not any(sent.items() <= found.items() for found in listed)
        ]
        if missing or len(listed) != ANNOTATIONS:
            raise NotReadBack(
                f"GitHub lists {len(listed)}, and lacks {len(missing)} of the {ANNOTATIONS} sent"
            )
        return f"{ANNOTATIONS} were sent in two requests and read back: {url}"

    async def _suggest(self) -> str:
        memory = await recall(self._repo, self._pull)
        draft = Draft(self._sample.path, SUGGESTED, self._body)
        if not await post_review(self._repo, self._pull, memory, TRIAL_TEXT, [draft]):
            raise NotReadBack("GitHub refused the review; the log above has its reason")
        lines, author = (SUGGESTED.line, SUGGESTED.end_line), await self._repo.github.login()
        await self._thread(
            "the comment does not come back as the App's, on its lines and with its text",
            lambda thread: (thread.open_lines, thread.root.author) == (lines, author),
        )
        return f"one on lines {lines[0]} to {lines[1]} was posted and read back"

    async def _edit(self) -> str:
        comment = (await self._thread("the comment is gone")).root
        self._body = self._body.replace(self._stamp, f"{self._stamp} Edited.")
        if not await edit(self._repo, comment, self._body):
            raise NotReadBack("GitHub refused the edit; the log above has its reason")
        await self._thread(
            "the edit does not come back as the App's own", lambda thread: thread.root.is_authentic
        )
        return "the comment was edited and read back as the App's own"

    async def _react(self) -> str:
        comment = (await self._thread("the comment is gone")).root
        path = "/pulls/comments/{id}/reactions"
        await self._repo.write("POST", path, {"content": "eyes"}, look=None, id=comment.id)
        await self._thread(
            "GitHub took it, but does not say that the App has reacted",
            lambda thread: thread.root.is_heard,
        )
        return "one was added and read back as the App's own"

    async def _thread(
        self, fault: str, is_right: Callable[[Thread], bool] = lambda _: True
    ) -> Thread:
        """The trial's thread, read as a review reads it. Raises NotReadBack with `fault`."""
        for seconds in (0, *LAG_WAITS):
            await asyncio.sleep(seconds)
            for thread in (await recall(self._repo, self._pull)).conversation.threads:
                has_text = thread.root.body.replace("\r\n", "\n").strip() == self._body.strip()
                if has_text and is_right(thread):
                    return thread
        raise NotReadBack(fault)


class NotReadBack(Exception):
    """GitHub does not show what was written. The text says how."""
