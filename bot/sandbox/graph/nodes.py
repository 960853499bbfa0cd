"""The GraphQL objects, as dicts. A field that costs something is a function."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from bot.sandbox import auth, pull_shapes, shapes
from bot.sandbox.clock import iso
from bot.sandbox.git import TreeItem
from bot.sandbox.history import FileChange
from bot.sandbox.hub import Hub
from bot.sandbox.model import Comment, Json, Refusal, Review, ReviewComment, Token
from bot.sandbox.rest.contents import find_object, standing
from bot.sandbox.state import PullState, RepoState

T = TypeVar("T")
Field = Callable[..., Any]
EMOJI = {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN"}
PULL_ORDERS: dict[str, Callable[[PullState], int]] = {
    "COMMENTS": lambda pr: len(pr.comments),
    "CREATED_AT": lambda pr: pr.number,
    "UPDATED_AT": lambda pr: pr.last_event,
}


class QueryProblem(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def connection(items: Callable[[], Sequence[T]], node: Callable[[T], Json]) -> Field:
    def resolve(
        info: Any,
        first: int | None = None,
        last: int | None = None,
        after: str | None = None,
        before: str | None = None,
    ) -> Json:
        everything = items()
        asked = {s.name.value for s in info.field_nodes[0].selection_set.selections if _named(s)}
        if asked == {"totalCount"}:
            return {"totalCount": len(everything)}
        if (first is None) == (last is None):
            message = f"You must provide a `first` or `last` value to paginate `{info.field_name}`."
            raise QueryProblem("MISSING_PAGINATION_BOUNDARIES", message)
        if not 1 <= (first or last or 0) <= 100:
            raise QueryProblem("EXCESSIVE_PAGINATION", "A page holds between 1 and 100 records.")
        span = range(_offset(after, -1) + 1, min(_offset(before, len(everything)), len(everything)))
        span = span[:first] if first else span[-(last or 0) :]
        page = {
            "hasNextPage": span.stop < len(everything),
            "hasPreviousPage": span.start > 0,
            "startCursor": f"cursor:{span[0]}" if span else None,
            "endCursor": f"cursor:{span[-1]}" if span else None,
        }
        nodes = [node(everything[i]) for i in span]
        return {"totalCount": len(everything), "nodes": nodes, "pageInfo": page}

    return resolve


def _named(selection: Any) -> bool:
    return hasattr(selection, "name")


def _offset(cursor: str | None, default: int) -> int:
    if cursor is None:
        return default
    if not cursor.startswith("cursor:") or not cursor[7:].isdecimal():
        raise QueryProblem("INVALID_CURSOR_ARGUMENTS", f"`{cursor}` is not a valid cursor.")
    return int(cursor[7:])


def _ids(kind: str, number: int) -> Json:
    return {"id": shapes.node_id(kind, number), "databaseId": number, "fullDatabaseId": str(number)}


class Viewer:
    """What one installation token sees."""

    def __init__(self, hub: Hub, token: Token) -> None:
        self.hub, self.token = hub, token

    def root(self, cost: int) -> Json:
        quota = self.hub.meters[self.token.installation.id].headers("graphql")
        rate: Json = {n: int(quota[f"x-ratelimit-{n}"]) for n in ("limit", "remaining", "used")}
        return {
            "repository": self.repository,
            "viewer": {"login": self.hub.bot},
            "rateLimit": rate | {"cost": cost, "resetAt": iso(int(quota["x-ratelimit-reset"]))},
            "resolveReviewThread": self.resolve_thread,
        }

    def guard(self, repo: RepoState, needs: str, field: Field) -> Field:
        def resolve(info: object, **arguments: Any) -> Any:
            try:
                auth.require_permission(self.token, repo, needs)
            except Refusal:
                raise QueryProblem("FORBIDDEN", auth.NOT_ACCESSIBLE) from None
            return field(info, **arguments)

        return resolve

    def actor(self, login: str | None) -> Json | None:
        if login is None:
            return None
        kind = "Bot" if login.endswith("[bot]") else "User"
        # Unlike REST, GraphQL leaves the suffix off.
        name = {"__typename": kind, "login": login.removesuffix("[bot]")}
        return name | _ids("User", self.hub.user_id(login))

    def repository(self, _: object, owner: str, name: str, **__: object) -> Json:
        try:
            return self.repo(auth.visible_repo(self.hub, self.token, owner, name))
        except Refusal:
            message = f"Could not resolve to a Repository with the name '{owner}/{name}'."
            raise QueryProblem("NOT_FOUND", message) from None

    def repo(self, repo: RepoState) -> Json:
        def lookup(_: object, oid: str | None = None, expression: str = "") -> Json | None:
            if oid is not None and not repo.store.is_id(oid):
                raise QueryProblem("INVALID", f"Could not coerce {oid!r} to GitObjectID")
            return self.git_object(repo, find_object(repo, oid or expression))

        def pull(_: object, number: int) -> Json:
            if number not in repo.pulls:
                message = f"Could not resolve to a PullRequest with the number of {number}."
                raise QueryProblem("NOT_FOUND", message)
            return self.pull(repo.pulls[number])

        def pulls(info: object, states: list[str] | None = None, **page: Any) -> Any:
            found = [pr for pr in repo.pulls.values() if not states or _state(pr) in states]
            if order := page.pop("orderBy", None):
                found.sort(key=PULL_ORDERS[order["field"]], reverse=order["direction"] == "DESC")
            return connection(lambda: found, self.pull)(info, **page)

        default, code = f"refs/heads/{repo.default_branch}", "contents=read"
        owner_kind = shapes.user(self.hub, repo.owner)["type"]
        return _ids("Repository", repo.id) | {
            "name": repo.name,
            "nameWithOwner": repo.full_name,
            "owner": (self.actor(repo.owner) or {}) | {"__typename": owner_kind},
            "url": shapes.web_url(repo),
            "isPrivate": repo.private,
            "isFork": repo.parent is not None,
            "isEmpty": not repo.branches,
            "isArchived": False,
            "visibility": repo.visibility.upper(),
            "defaultBranchRef": self.guard(repo, code, lambda _: self.ref(repo, default)),
            "ref": self.guard(repo, code, lambda _, **a: self.ref(repo, a["qualifiedName"])),
            "object": self.guard(repo, code, lookup),
            "pullRequest": self.guard(repo, "pull_requests=read", pull),
            "pullRequests": self.guard(repo, "pull_requests=read", pulls),
        }

    def ref(self, repo: RepoState, name: str) -> Json | None:
        if (full := repo.qualify(name)) is None:
            return None
        base = repo.refs()[full]

        def compare(_: object, **arguments: str) -> Json:
            if (head := repo.resolve(arguments["headRef"])) is None:
                raise QueryProblem(
                    "NOT_FOUND", f"Could not resolve head ref '{arguments['headRef']}'."
                )
            ahead, behind = repo.history.between(base, head), repo.history.between(head, base)
            return {
                "aheadBy": len(ahead),
                "behindBy": len(behind),
                "status": standing(len(ahead), len(behind)).upper(),
                "baseTarget": self.git_object(repo, base),
                "headTarget": self.git_object(repo, head),
                "commits": connection(lambda: ahead, lambda sha: self.commit(repo, sha)),
            }

        _, kind, short = full.split("/", 2)
        names = {"name": short, "prefix": f"refs/{kind}/"}
        return names | {"target": self.commit(repo, base), "compare": compare}

    def git_object(self, repo: RepoState, sha: str | None) -> Json | None:
        kind = repo.store.kind(sha) if sha else None
        builders = {"commit": self.commit, "tree": self.tree, "blob": self.blob}
        return builders[kind](repo, sha) if sha and kind in builders else None

    def commit(self, repo: RepoState, sha: str) -> Json:
        found = repo.store.commit(sha)
        return {
            "__typename": "Commit",
            "oid": sha,
            "message": found.message,
            "committedDate": iso(found.time),
            "tree": self.tree(repo, found.tree),
            "parents": connection(lambda: found.parents, lambda p: self.commit(repo, p)),
        }

    def tree(self, repo: RepoState, sha: str) -> Json:
        def entry(name: str, item: TreeItem) -> Json:
            return {
                "name": name,
                "mode": int(item.mode, 8),
                "type": item.kind,
                "oid": item.sha,
                "size": repo.store.size(item.sha) if item.kind == "blob" else 0,
                "object": lambda _: (
                    None if item.kind == "commit" else self.git_object(repo, item.sha)
                ),
            }

        def entries(_: Any) -> list[Json]:
            return [entry(name, item) for name, item in repo.store.tree(sha).items()]

        return {"__typename": "Tree", "oid": sha, "entries": entries}

    def blob(self, repo: RepoState, sha: str) -> Json:
        data, limits = repo.store.read(sha), self.hub.limits
        binary = None if limits.unknown_binary else b"\0" in data[:8000]
        # The stricter reading: a byte order mark is lost, as are bytes that are not UTF-8.
        text = data[: limits.blob_text_bytes].decode("utf-8-sig", errors="replace")
        return {
            "__typename": "Blob",
            "oid": sha,
            "byteSize": len(data),
            "isBinary": binary,
            "isTruncated": len(data) > limits.blob_text_bytes,
            "text": text if binary is False else None,
        }

    def pull(self, pr: PullState) -> Json:
        repo, source = pr.repo, pr.head_repo
        readable = source and (source is repo or not source.private)
        reviews = [r for r in pr.all_reviews if r.state != "PENDING" or r.author == self.hub.bot]
        return _ids("PullRequest", pr.id) | {
            "number": pr.number,
            "title": pr.title,
            "body": pr.body,
            "url": pull_shapes.web_url(pr),
            "state": _state(pr),
            "closed": pr.state == "closed",
            "merged": pr.merged,
            "isDraft": pr.draft,
            "isInMergeQueue": pr.queued,
            "isCrossRepository": source is not repo,
            "author": self.actor(pr.author),
            "headRefOid": pr.head_sha,
            "headRefName": pr.branch,
            "headRepository": lambda _: self.repo(source) if source and readable else None,
            "baseRefOid": pr.base_sha,
            "baseRefName": pr.base,
            "baseRef": self.guard(
                repo, "contents=read", lambda _: self.ref(repo, f"refs/heads/{pr.base}")
            ),
            "changedFiles": lambda _: len(pr.changes()),
            "files": connection(lambda: pr.changes()[: self.hub.limits.pull_files], _file),
            "commits": connection(pr.commits, lambda sha: {"commit": self.commit(repo, sha)}),
            "comments": connection(lambda: pr.comments, lambda c: self.comment(pr, c)),
            "reviews": connection(lambda: reviews, lambda r: self.review(pr, r)),
            "reviewThreads": connection(lambda: pr.threads, lambda t: self.thread(pr, t)),
        }

    def comment(self, pr: PullState, comment: Comment) -> Json:
        groups = [
            {
                "content": EMOJI.get(content, content.upper()),
                "viewerHasReacted": (self.hub.bot, content) in comment.reaction_ids,
            }
            for content in pull_shapes.REACTIONS
        ]
        return _ids("Comment", comment.id) | {
            "body": comment.body,
            "url": pull_shapes.comment_url(pr, comment),
            "author": self.actor(comment.author),
            "editor": self.actor(comment.editor),
            "viewerDidAuthor": comment.author == self.hub.bot,
            "createdAt": iso(comment.created_at),
            "updatedAt": iso(comment.updated_at),
            "lastEditedAt": iso(comment.updated_at) if comment.editor else None,
            "reactionGroups": groups,
        }

    def review(self, pr: PullState, review: Review) -> Json:
        return self.comment(pr, review) | {
            "state": review.state,
            "commit": self.commit(pr.repo, review.commit_id),
            "comments": connection(lambda: review.comments, lambda c: self.review_comment(pr, c)),
        }

    def review_comment(self, pr: PullState, comment: ReviewComment) -> Json:
        parent, anchor = comment.in_reply_to, comment.anchor
        return {
            **self.comment(pr, comment),
            **_place(comment),
            "outdated": comment.outdated,
            "commit": self.commit(pr.repo, anchor.commit_id),
            "originalCommit": self.commit(pr.repo, anchor.original_commit_id),
            "replyTo": lambda _: self.review_comment(pr, parent) if parent else None,
            "pullRequestReview": lambda _: self.review(pr, comment.review),
        }

    def thread(self, pr: PullState, root: ReviewComment) -> Json:
        return _place(root) | {
            "id": shapes.node_id("Thread", root.id),
            "isOutdated": root.outdated,
            "isResolved": root.resolved_by is not None,
            "resolvedBy": self.actor(root.resolved_by),
            "comments": connection(
                lambda: [root, *pr.replies(root)], lambda c: self.review_comment(pr, c)
            ),
        }

    def resolve_thread(self, info: Any, **arguments: Json) -> Json:
        pulls = (pr for repo in self.hub.repos.values() for pr in repo.pulls.values())
        threads = [(pr, root) for pr in pulls for root in pr.threads]
        for pr, root in threads:
            if shapes.node_id("Thread", root.id) == arguments["input"]["threadId"]:
                self.guard(pr.repo, "contents=write", lambda _: None)(info)
                pr.resolve(root, self.hub.bot)
                return {"thread": self.thread(pr, root)}
        raise QueryProblem("NOT_FOUND", "Could not resolve to a node with that global id")


def _state(pr: PullState) -> str:
    return "MERGED" if pr.merged else pr.state.upper()


def _file(change: FileChange) -> Json:
    return {
        "path": change.path,
        "changeType": "DELETED" if change.status == "removed" else change.status.upper(),
        "additions": change.count("+"),
        "deletions": change.count("-"),
    }


def _place(comment: ReviewComment) -> Json:
    return {
        "path": comment.path,
        "line": comment.line,
        "startLine": comment.start_line,
        "originalLine": comment.anchor.original_line,
        "originalStartLine": comment.anchor.original_start_line,
    }
