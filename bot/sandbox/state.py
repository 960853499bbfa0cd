"""A repository and its pull requests as they stand. Nothing here sends a webhook."""

from collections.abc import Mapping

from bot.sandbox.history import FileChange, History
from bot.sandbox.hub_state import HubState
from bot.sandbox.model import CheckRun, Comment, Installation, Review, ReviewComment


class RepoState:
    def __init__(
        self, hub: HubState, full_name: str, history: History, default_branch: str, *, private: bool
    ) -> None:
        self.hub = hub
        self.id = hub.next_id()
        self.full_name = full_name
        self.owner, self.name = full_name.split("/")
        self.private = private
        self.internal = False  # private, yet open to everyone in the enterprise
        self.history = history
        self.store = history.store
        self.default_branch = default_branch
        self.branches: dict[str, str] = {}
        self.tags: dict[str, str] = {}
        self.collaborators = {self.owner: "admin"}
        self.installation: Installation | None = None
        self.parent: RepoState | None = None
        self.pulls: Mapping[int, PullState] = {}
        self.check_runs: list[CheckRun] = []
        self.suite_ids: dict[str, int] = {}
        self._hidden_until: dict[str, float] = {}

    def __repr__(self) -> str:
        return f"<Repo {self.full_name}>"

    @property
    def visibility(self) -> str:
        if self.internal:
            return "internal"
        return "private" if self.private else "public"

    def role(self, login: str) -> str:
        roles = {name.lower(): role for name, role in self.collaborators.items()}
        return roles.get(login.lower(), "none" if self.private else "read")

    def refs(self) -> dict[str, str]:
        return {
            **{f"refs/heads/{name}": sha for name, sha in self.branches.items()},
            **{f"refs/tags/{name}": sha for name, sha in self.tags.items()},
            **{f"refs/pull/{number}/head": pr.head_sha for number, pr in self.pulls.items()},
        }

    def qualify(self, name: str) -> str | None:
        """A ref's full name. As in git, a tag hides a branch of the same name."""
        refs = self.refs()
        names = (prefix + name for prefix in ("", "refs/", "refs/tags/", "refs/heads/"))
        return next((full for full in names if full in refs), None)

    def hide(self, sha: str, seconds: float) -> None:
        """Let the API deny a commit for a while, as it does one just pushed to a fork."""
        self._hidden_until[sha] = self.hub.clock.now() + seconds

    def is_hidden(self, sha: str) -> bool:
        return self.hub.clock.now() < self._hidden_until.get(sha, 0)

    def resolve(self, ref: str) -> str | None:
        """The commit for a name or a full SHA. A fork's commits resolve, its branches do not."""
        if self.store.kind(ref) == "commit":
            return ref
        full = self.qualify(f"refs/heads/{self.default_branch}" if ref == "HEAD" else ref)
        return self.refs()[full] if full else None

    def files(self, ref: str | None = None) -> dict[str, bytes]:
        leaves = self.history.leaves(self._commit(ref))
        return {path: self.store.read(e.sha) for path, e in leaves.items() if e.kind == "blob"}

    def read(self, path: str, ref: str | None = None) -> bytes:
        entry = self.store.find(self.store.commit(self._commit(ref)).tree, path)
        if entry is None or entry.kind != "blob":
            raise FileNotFoundError(path)
        return self.store.read(entry.sha)

    def suite_id(self, sha: str) -> int:
        if sha not in self.suite_ids:
            self.suite_ids[sha] = self.hub.next_id()
        return self.suite_ids[sha]

    def checks(self, sha: str) -> list[CheckRun]:
        return [run for run in self.check_runs if run.head_sha == sha]

    def passes(self, sha: str, required: str = "reaudit") -> bool:
        """Whether a required check would let this commit merge."""
        runs = [run for run in self.checks(sha) if run.name == required]
        return bool(runs) and runs[-1].conclusion in ("success", "neutral", "skipped")

    async def wait_for_check(
        self,
        sha: str,
        after: CheckRun | None = None,
        timeout: float = 30,  # noqa: ASYNC109
    ) -> CheckRun:
        """Wait until the newest run on `sha` is complete, and newer than `after`."""

        def done() -> CheckRun | None:
            runs = [run for run in self.checks(sha) if after is None or run.id > after.id]
            return runs[-1] if runs and runs[-1].status == "completed" else None

        return await self.hub.wait_for(done, timeout)

    def _commit(self, ref: str | None) -> str:
        if sha := self.resolve(ref or "HEAD"):
            return sha
        raise ValueError(f"{self.full_name} has no commit {ref or 'HEAD'}")


class PullState:
    def __init__(
        self,
        repo: RepoState,
        source: RepoState,
        *,
        number: int,
        branch: str,
        base: str,
        author: str,
        title: str,
    ) -> None:
        self.repo, self.hub = repo, repo.hub
        self.id, self.number = self.hub.next_id(), number
        self.author = author
        self.title = title
        self.body = ""
        self.head_repo: RepoState | None = source
        self.head_owner = source.owner
        self.branch, self.base = branch, base
        self.head_sha = source.branches[branch]
        # As at GitHub, this goes stale when the base branch moves.
        self.base_sha = repo.branches[base]
        self.state = "open"
        self.draft = self.merged = self.queued = False
        self.group_sha: str | None = None  # the head of its latest merge group
        self.created_at = self.hub.clock.now()
        self.last_event = 0  # higher for one that was updated later
        self.comments: list[Comment] = []
        self.all_reviews: list[Review] = []

    def __repr__(self) -> str:
        return f"<PullRequest {self.repo.full_name}#{self.number}>"

    @property
    def reviews(self) -> list[Review]:
        """The reviews, without the empty ones that wrap lone comments and replies."""
        return [review for review in self.all_reviews if not review.implicit]

    @property
    def review_comments(self) -> list[ReviewComment]:
        return [c for r in self.all_reviews if r.state != "PENDING" for c in r.comments]

    @property
    def threads(self) -> list[ReviewComment]:
        return [comment for comment in self.review_comments if comment.in_reply_to is None]

    def replies(self, thread: ReviewComment) -> list[ReviewComment]:
        return [comment for comment in self.review_comments if comment.in_reply_to is thread]

    @property
    def checks(self) -> list[CheckRun]:
        return self.repo.checks(self.head_sha)

    @property
    def check(self) -> CheckRun | None:
        return next(reversed(self.checks), None)

    def can_merge(self, required: str = "reaudit") -> bool:
        return self.repo.passes(self.head_sha, required)

    async def wait_for_check(self, after: CheckRun | None = None, timeout: float = 30) -> CheckRun:  # noqa: ASYNC109
        return await self.repo.wait_for_check(self.head_sha, after, timeout)

    def read(self, path: str) -> bytes:
        return self.repo.read(path, self.head_sha)

    def merge_base(self, head: str | None = None) -> str:
        return self.repo.history.merge_base(self._base_tip, head or self.head_sha) or self.base_sha

    def changes(self, head: str | None = None) -> list[FileChange]:
        return self.repo.history.diff(self.merge_base(head), head or self.head_sha)

    def commits(self) -> list[str]:
        return self.repo.history.between(self._base_tip, self.head_sha)

    @property
    def _base_tip(self) -> str:
        return self.base_sha if self.merged else self.repo.branches.get(self.base, self.base_sha)
