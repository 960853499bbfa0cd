"""A review that reads from GitHub for real and sends nothing, and what the doctor says of it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import aiohttp
from yarl import URL

from bot.github.errors import GitHubError
from bot.github.transport import ApiCall, Auth, Reply, Transport
from bot.review.plan import UNFINISHED
from bot.setup.diagnosis import Diagnosis, failed_request
from rules.model.words import code, count, series

# What a read is called, by the first of these that its path holds.
READ_NAMES = {
    "/compare/": "comparison",
    "/git/trees/": "tree",
    "/git/blobs/": "file",
    "/check-runs": "list of checks",
    "/collaborators/": "permission",
    "/pulls": "pull request",
}


class ReadingTransport(Transport):
    """Sends reads and asks for tokens. Every other request is kept, and answered in its place."""

    def __init__(self, session: aiohttp.ClientSession) -> None:
        super().__init__(session)
        self._reads: Counter[str] = Counter()
        self._errors: list[GitHubError] = []
        self._withheld: list[ApiCall] = []

    async def send(self, call: ApiCall, auth: Auth) -> Reply:
        asks_for_token = URL(call.url).name == "access_tokens"
        if not (call.method == "GET" or call.is_graphql or asks_for_token):
            self._withheld.append(call)
            return Reply({"id": 0, "html_url": ""})
        try:
            reply = await super().send(call, auth)
        except GitHubError as error:
            self._errors.append(error)
            raise
        if auth.installation:
            self._reads[_name_of_read(call)] += 1
        return reply

    def reads_made(self, seen: str) -> Iterator[Diagnosis]:
        """`seen` says what they showed."""
        kinds = series([f"{name} ({n})" for name, n in self._reads.items()], limit=10)
        total = count(self._reads.total(), "request")
        yield Diagnosis("ok", "reads", f"{total} showed {seen}: {kinds}")
        for error in self._errors:
            yield Diagnosis("note", "reads", f"the review did without this: {error}")

    def would_post(self) -> Iterator[Diagnosis]:
        yield _check(self._bodies_with("output"))
        for review in self._bodies_with("comments"):
            yield Diagnosis("ok", "would post", "a review", quoted=review["body"])
            yield from map(_review_comment, review["comments"])
        for call in self._withheld:
            if not call.body.keys() & {"output", "comments"}:
                yield Diagnosis("ok", "would post", str(call), quoted=call.body.get("body", ""))

    def _bodies_with(self, key: str) -> list[Any]:
        return [call.body for call in self._withheld if key in call.body]

    def has_verdict(self) -> bool:
        checks = self._bodies_with("output")
        return bool(checks) and checks[-1]["output"]["title"] != UNFINISHED

    def why_unfinished(self) -> Diagnosis:
        if self._errors:
            return failed_request("review", self._errors[-1])
        if checks := self._bodies_with("output"):
            summary = checks[-1]["output"]["summary"]
            return Diagnosis("mend", "review", "it would fail unfinished", quoted=summary)
        return Diagnosis("unknown", "review", "it came to no verdict", "Try again.")


def _name_of_read(call: ApiCall) -> str:
    if call.is_graphql:
        return "GraphQL"
    path = URL(call.url).path
    return next((name for part, name in READ_NAMES.items() if part in path), "repository")


def _check(requests: list[Any]) -> Diagnosis:
    """One check, whose annotations may take several requests."""
    last = requests[-1]
    annotations = [note for body in requests for note in body["output"]["annotations"]]
    text = (
        f"the check {code(last['output']['title'])} as {last['conclusion']}, "
        f"with {count(len(annotations), 'annotation')}"
    )
    places = [f"{note['path']}:{note['start_line']}: {note['title']}" for note in annotations]
    quoted = "\n".join([last["output"]["summary"].rstrip(), "", *places])
    return Diagnosis("ok", "would post", text, quoted=quoted)


def _review_comment(comment: Any) -> Diagnosis:
    lines = "-".join(str(comment[key]) for key in ("start_line", "line") if key in comment)
    text = f"a comment on {code(comment['path'], 300)}:{lines}"
    return Diagnosis("ok", "would post", text, quoted=comment["body"])
