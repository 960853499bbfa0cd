"""A pull request, and what people do to one. Each action sends the webhook that GitHub would."""

from bot.sandbox import anchors, pull_shapes, shapes
from bot.sandbox.git import Files
from bot.sandbox.model import Anchor, CheckRun, Comment, Json, Review, ReviewComment
from bot.sandbox.remote import Remote
from bot.sandbox.state import PullState


class PullRequest(PullState):
    repo: Remote
    head_repo: Remote | None

    # The branch

    def push(self, files: Files, *, message: str = "Edit") -> str:
        return self._source.commit(files, self.branch, message=message)

    def force_push(self, files: Files) -> str:
        """Replace the commits with one that makes these changes to the merge base."""
        store, parent = self.repo.store, self.merge_base()
        sha = store.write_commit([parent], store.entries(files, parent), self.title)
        return self._source.move(self.branch, sha)

    def rebase(self) -> str:
        """Squash the changes onto the tip of the base branch."""
        return self._source.move(self.branch, self._land([self._base_tip]))

    def update_branch(self) -> str:
        """Merge the base branch in."""
        parents = [self.head_sha, self._base_tip]
        sha = self.repo.store.write_commit(parents, self.repo.history.merge(*parents), "Merge")
        return self._source.move(self.branch, sha)

    def rename(self, old: str, new: str) -> str:
        return self.push({old: None, new: self.read(old)}, message="Rename")

    def follow_push(self, branch: str, sha: str) -> None:
        if self.state == "open" and self.head_repo and branch == self.branch:
            self.synchronize(sha)

    def synchronize(self, sha: str) -> None:
        before, self.head_sha = self.head_sha, sha
        if before != sha:
            self.queued = False
            self._move_threads()
            self.emit("synchronize", before=before, after=sha)

    def retarget(self, base: str) -> None:
        before = {"ref": {"from": self.base}, "sha": {"from": self.base_sha}}
        self.base, self.base_sha = base, self.repo.branches[base]
        self._move_threads()
        self.emit("edited", changes={"base": before})

    def delete_fork(self) -> None:
        """Leave the pull request open with a null `head.repo`."""
        fork = self._source
        if fork is self.repo:
            raise ValueError("this pull request is not from a fork")
        fork.delete()
        for pr in self.repo.pulls.values():
            if pr.head_repo is fork:
                pr.head_repo = None

    # Its state

    def edit_title(self, title: str) -> None:
        before, self.title = self.title, title
        self.emit("edited", changes={"title": {"from": before}})

    def ready_for_review(self) -> None:
        self.draft = False
        self.emit("ready_for_review")

    def close(self) -> None:
        self.state, self.queued = "closed", False
        self.emit("closed")

    def reopen(self) -> None:
        self.state, self.head_sha = "open", self._source.branches[self.branch]
        self._move_threads()
        self.emit("reopened")

    def merge(self) -> str:
        sha = self._land([self._base_tip, self.head_sha])
        self.base_sha, self.merged = self._base_tip, True
        self.close()
        return self.repo.move(self.base, sha)

    def enqueue(self) -> str:
        """Join the merge queue, and return the head of the merge group."""
        base = self._base_tip
        sha = self._land([base, self.head_sha])
        branch = f"gh-readonly-queue/{self.base}/pr-{self.number}-{base}"
        self.repo.move(branch, sha)
        self.queued, self.group_sha = True, sha
        group = {
            "head_sha": sha,
            "head_ref": f"refs/heads/{branch}",
            "base_sha": base,
            "base_ref": f"refs/heads/{self.base}",
            "head_commit": shapes.simple_commit(self.repo, sha),
        }
        payload = {"action": "checks_requested", "merge_group": group}
        self.repo.webhooks.emit("merge_group", self.repo, self.author, payload)
        return sha

    # The conversation

    def comment(self, body: str, author: str | None = None) -> Comment:
        now = self.hub.clock.now()
        comment = Comment(self.hub.next_id(), author or self.author, body, now, now)
        self.comments.append(comment)
        self._announce(comment, "created", comment.author)
        return comment

    def review_comment(
        self, path: str, line: int, body: str, author: str | None = None
    ) -> ReviewComment:
        anchor = anchors.place(self, self.head_sha, {"path": path, "line": line})
        return self.add_review(author or self.author, None, [(anchor, body)]).comments[0]

    def reply(self, to: ReviewComment, body: str, author: str | None = None) -> ReviewComment:
        root = to.in_reply_to or to
        review = self.add_review(author or self.author, None, [(to.anchor, body)], reply_to=root)
        return review.comments[0]

    def add_review(
        self,
        author: str,
        body: str | None,
        comments: list[tuple[Anchor, str]],
        *,
        state: str = "COMMENTED",
        commit: str | None = None,
        reply_to: ReviewComment | None = None,
    ) -> Review:
        now, commit = self.hub.clock.now(), commit or self.head_sha
        review = Review(
            self.hub.next_id(), author, body or "", now, now, state=state, commit_id=commit
        )
        review.implicit = body is None
        self.all_reviews.append(review)
        for anchor, text in comments:
            anchors.follow(self, anchor)
            comment = ReviewComment(
                id=self.hub.next_id(),
                author=author,
                body=text,
                created_at=now,
                updated_at=now,
                anchor=anchor,
                review=review,
                in_reply_to=reply_to,
            )
            review.comments.append(comment)
            if state != "PENDING":
                self._announce(comment, "created", author)
        return review

    def edit_comment(self, comment: Comment, body: str, by: str | None = None) -> None:
        """Anyone with write access can edit anyone's comment, the App's included."""
        before, comment.body = comment.body, body
        comment.editor, comment.updated_at = by or comment.author, self.hub.clock.now()
        if not isinstance(comment, Review):
            self._announce(comment, "edited", comment.editor, changes={"body": {"from": before}})

    def delete_comment(self, comment: Comment) -> None:
        if isinstance(comment, ReviewComment):
            replies = self.replies(comment)
            for reply in replies:  # The first reply now heads the thread.
                reply.in_reply_to = None if reply is replies[0] else replies[0]
            comment.review.comments.remove(comment)
        else:
            self.comments.remove(comment)
        self._announce(comment, "deleted", self.author)

    def resolve(self, comment: ReviewComment, by: str | None = None) -> None:
        (comment.in_reply_to or comment).resolved_by = by or self.author

    def accept_suggestions(self, comments: list[ReviewComment] | None = None) -> str:
        """Commit a batch (by default, every open suggestion) and resolve its threads."""
        if comments is None:
            live = [c for c in self.review_comments if not c.outdated and c.suggestion is not None]
            comments = [c for c in live if not (c.in_reply_to or c).resolved_by]
        files = anchors.apply_suggestions(self, comments)
        sha = self.push(files, message="Apply suggestions from code review")
        for comment in comments:
            self.resolve(comment)
        return sha

    # The checks tab

    def rerun(self, check: CheckRun | None = None, by: str | None = None) -> None:
        self.repo.emit_check("rerequested", self._finished(check), by or self.author)

    def rerun_suite(self, by: str | None = None) -> None:
        suite = shapes.check_suite(self.repo, self.head_sha)
        payload = {"action": "rerequested", "check_suite": suite}
        self.repo.webhooks.emit("check_suite", self.repo, by or self.author, payload)

    def press(self, button: str, check: CheckRun | None = None, by: str | None = None) -> None:
        run = self._finished(check)
        found = [a["identifier"] for a in run.actions if button in (a["identifier"], a["label"])]
        if not found:
            raise ValueError(f"the check has no button {button!r}")
        pressed = {"identifier": found[0]}
        self.repo.emit_check("requested_action", run, by or self.author, requested_action=pressed)

    def emit(self, action: str, **extra: object) -> None:
        self.last_event = max(pr.last_event for pr in self.repo.pulls.values()) + 1
        if self.repo.webhooks.wants("pull_request", self.repo):
            payload = {"action": action, "number": self.number, **extra}
            payload["pull_request"] = pull_shapes.full_pull(self)
            self.repo.webhooks.emit("pull_request", self.repo, self.author, payload)

    def _announce(self, comment: Comment, action: str, sender: str, **extra: object) -> None:
        payload: Json = {"action": action, **extra}
        if isinstance(comment, ReviewComment):
            event = "pull_request_review_comment"
            payload["comment"] = pull_shapes.review_comment(self, comment)
            payload["pull_request"] = pull_shapes.pull(self)
        else:
            event = "issue_comment"
            payload["comment"] = pull_shapes.issue_comment(self, comment)
            payload["issue"] = pull_shapes.issue(self)
        self.repo.webhooks.emit(event, self.repo, sender, payload)

    def _finished(self, check: CheckRun | None) -> CheckRun:
        run = check or self.check
        if run is None or run.status != "completed":
            raise ValueError("only a completed check has buttons")
        return run

    def _land(self, parents: list[str]) -> str:
        changes = self.repo.history.merge(parents[0], self.head_sha)
        return self.repo.store.write_commit(parents, changes, self.title)

    def _move_threads(self) -> None:
        for thread in self.threads:
            anchors.follow(self, thread.anchor)

    @property
    def _source(self) -> Remote:
        if self.head_repo is None:
            raise ValueError("the fork has been deleted")
        return self.head_repo
