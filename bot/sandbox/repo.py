"""A repository, to which people propose changes."""

from bot.sandbox.git import Files
from bot.sandbox.pull import PullRequest
from bot.sandbox.remote import Remote


class Repo(Remote):
    pulls: dict[int, PullRequest]

    def open_pr(
        self,
        files: Files | None = None,
        *,
        author: str = "alice",
        branch: str | None = None,
        base: str | None = None,
        fork: bool = False,
        draft: bool = False,
        title: str = "Update the agents",
    ) -> PullRequest:
        """Commit `files` to `branch`, which starts at `base` if it is new, and propose it."""
        number = len(self.pulls) + 1
        base, branch = base or self.default_branch, branch or f"change-{number}"
        source = self.fork(author) if fork else self
        if not fork:
            self.collaborators.setdefault(author, "write")  # They pushed the branch.
        source.branches.setdefault(branch, self.branches.get(branch, self.branches[base]))
        if files is not None:
            source.commit(files, branch, message=title)
        if self.history.merge_base(self.branches[base], source.branches[branch]) is None:
            raise ValueError(f"{base} and {branch} have no common history")
        pr = PullRequest(
            self, source, number=number, branch=branch, base=base, author=author, title=title
        )
        self.pulls[number] = pr
        source.on_push.append(pr.follow_push)
        pr.draft = draft
        pr.emit("opened")
        return pr
