"""A repository as a git remote: pushes and forks, and the webhooks about its commits."""

from collections.abc import Callable
from typing import Any, Self

from bot.sandbox import shapes
from bot.sandbox.git import Files
from bot.sandbox.history import History
from bot.sandbox.model import CheckRun
from bot.sandbox.state import RepoState
from bot.sandbox.webhooks import Webhooks


class Remote(RepoState):
    def __init__(
        self,
        webhooks: Webhooks,
        directory: dict[str, Any],
        full_name: str,
        history: History,
        default_branch: str,
        *,
        private: bool,
    ) -> None:
        super().__init__(webhooks.hub, full_name, history, default_branch, private=private)
        self.webhooks = webhooks
        self.on_push: list[Callable[[str, str], None]] = []  # each gets the branch and the commit
        self._directory = directory  # the hub's repositories, by full name in lower case

    def publish(self) -> None:
        if self._directory.setdefault(self.full_name.lower(), self) is not self:
            raise ValueError(f"{self.full_name} exists already")

    def delete(self) -> None:
        del self._directory[self.full_name.lower()]

    def fork(self, owner: str) -> Self:
        name = f"{owner}/{self.name}"
        known: Self | None = self._directory.get(name.lower())
        if known and known.parent is self:
            return known
        fork = type(self)(
            self.webhooks,
            self._directory,
            name,
            self.history,
            self.default_branch,
            private=self.private,
        )
        fork.parent, fork.branches = self, dict(self.branches)
        fork.publish()
        return fork

    def commit(self, files: Files, branch: str | None = None, *, message: str = "Edit") -> str:
        """Commit to a branch. One that does not exist starts from the default branch."""
        branch = branch or self.default_branch
        parent = self.branches.get(branch) or self.branches.get(self.default_branch)
        changes = self.store.entries(files, parent)
        sha = self.store.write_commit([parent] if parent else [], changes, message)
        return self.move(branch, sha)

    def create_branch(self, name: str, start: str | None = None) -> str:
        return self.move(name, self._commit(start))

    def move(self, branch: str, sha: str) -> str:
        """Point a branch at a commit, as a push does."""
        self.branches[branch] = sha
        if sha not in self.suite_ids and self.webhooks.wants("check_suite", self):
            payload = {"action": "requested", "check_suite": shapes.check_suite(self, sha)}
            self.webhooks.emit("check_suite", self, self.owner, payload)
        for notify in self.on_push:
            notify(branch, sha)
        return sha

    def emit_check(self, action: str, run: CheckRun, sender: str, **extra: object) -> None:
        shape = shapes.check_run(self, run)
        shape["check_suite"] = shapes.check_suite(self, run.head_sha)
        payload = {"action": action, "check_run": shape, **extra}
        self.webhooks.emit("check_run", self, sender, payload)
