"""The JSON for pull requests, reviews and comments."""

from bot.sandbox import shapes
from bot.sandbox.clock import iso
from bot.sandbox.model import Comment, Json, Review, ReviewComment
from bot.sandbox.state import PullState

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


def web_url(pr: PullState) -> str:
    return f"{shapes.web_url(pr.repo)}/pull/{pr.number}"


def _url(pr: PullState, kind: str = "pulls") -> str:
    return f"{shapes.api_url(pr.repo)}/{kind}/{pr.number}"


def association(pr: PullState, login: str) -> str:
    # GitHub shows an App a private member as an outsider, so this says nothing about access.
    return "OWNER" if login == pr.repo.owner else "NONE"


def _by(pr: PullState, login: str) -> Json:
    return {"user": shapes.user(pr.hub, login), "author_association": association(pr, login)}


def _hrefs(**urls: str) -> Json:
    return {name: {"href": url} for name, url in urls.items()}


def _reactions(url: str, given: list[tuple[str, str]]) -> Json:
    counts = {name: sum(content == name for _, content in given) for name in REACTIONS}
    return {"url": f"{url}/reactions", "total_count": len(given), **counts}


def _as_issue(pr: PullState) -> Json:
    return {
        **_by(pr, pr.author),
        **dict.fromkeys(("assignee", "milestone", "active_lock_reason")),
        "number": pr.number,
        "title": pr.title,
        "body": pr.body or None,
        "state": pr.state,
        "draft": pr.draft,
        "locked": False,
        "labels": [],
        "assignees": [],
        "html_url": web_url(pr),
        "comments_url": _url(pr, "issues") + "/comments",
        "created_at": iso(pr.created_at),
        "updated_at": iso(pr.hub.clock.now()),
        "closed_at": iso(pr.hub.clock.now()) if pr.state == "closed" else None,
    }


def issue(pr: PullState) -> Json:
    url = _url(pr, "issues")
    return {
        **shapes.identity("Issue", pr.id),
        **_as_issue(pr),
        **shapes.links(url, "labels events"),
        "url": url,
        "repository_url": shapes.api_url(pr.repo),
        "comments": len(pr.comments),
        "reactions": _reactions(url, []),
        "pull_request": {"url": _url(pr), "html_url": web_url(pr)},
    }


def pull(pr: PullState) -> Json:
    def end(owner: str, ref: str, sha: str, repo: Json | None) -> Json:
        who = shapes.user(pr.hub, owner)
        return {"label": f"{owner}:{ref}", "ref": ref, "sha": sha, "user": who, "repo": repo}

    url, page = _url(pr), web_url(pr)
    parts = "comments commits statuses issue review_comments review_comment"
    source = shapes.repository(pr.head_repo) if pr.head_repo else None
    return {
        **shapes.identity("PullRequest", pr.id),
        **shapes.links(url, parts),
        **_as_issue(pr),
        "url": url,
        "issue_url": _url(pr, "issues"),
        "diff_url": f"{page}.diff",
        "patch_url": f"{page}.patch",
        "merged_at": iso(pr.hub.clock.now()) if pr.merged else None,
        "merge_commit_sha": None,
        "auto_merge": None,
        "requested_reviewers": [],
        "requested_teams": [],
        "head": end(pr.head_owner, pr.branch, pr.head_sha, source),
        "base": end(pr.repo.owner, pr.base, pr.base_sha, shapes.repository(pr.repo)),
        "_links": _hrefs(self=url, html=page, **{part: f"{url}/{part}" for part in parts.split()}),
    }


def full_pull(pr: PullState) -> Json:
    changes = pr.changes()
    return pull(pr) | {
        "changed_files": len(changes),
        "additions": sum(change.count("+") for change in changes),
        "deletions": sum(change.count("-") for change in changes),
        "commits": len(pr.commits()),
        "comments": len(pr.comments),
        "review_comments": len(pr.review_comments),
        "merged": pr.merged,
        "merged_by": None,
        "mergeable": None,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
    }


def comment_url(pr: PullState, comment: Comment) -> str:
    kinds = {Review: "pullrequestreview-", ReviewComment: "discussion_r"}
    return f"{web_url(pr)}#{kinds.get(type(comment), 'issuecomment-')}{comment.id}"


def _comment(pr: PullState, comment: Comment, kind: str) -> Json:
    url = f"{shapes.api_url(pr.repo)}/{kind}/comments/{comment.id}"
    return {
        **shapes.identity("Comment", comment.id),
        **_by(pr, comment.author),
        "url": url,
        "html_url": comment_url(pr, comment),
        "body": comment.body,
        "created_at": iso(comment.created_at),
        "updated_at": iso(comment.updated_at),
        "reactions": _reactions(url, comment.reactions),
    }


def issue_comment(pr: PullState, comment: Comment) -> Json:
    app = shapes.app(pr.hub) if comment.author == pr.hub.bot else None
    extra = {"issue_url": _url(pr, "issues"), "performed_via_github_app": app}
    return _comment(pr, comment, "issues") | extra


def review_comment(pr: PullState, comment: ReviewComment) -> Json:
    anchor, shape = comment.anchor, _comment(pr, comment, "pulls")
    plain = (
        "path side line start_line original_line original_start_line commit_id "
        "original_commit_id diff_hunk"
    )
    if comment.in_reply_to:
        shape["in_reply_to_id"] = comment.in_reply_to.id
    return shape | {
        **{name: getattr(anchor, name) for name in plain.split()},
        "pull_request_review_id": comment.review.id,
        "pull_request_url": _url(pr),
        "position": None if anchor.outdated else anchor.position,
        "original_position": anchor.position,
        "start_side": anchor.side if anchor.original_start_line else None,
        "subject_type": "line" if anchor.original_line else "file",
        "_links": _hrefs(self=shape["url"], html=shape["html_url"], pull_request=_url(pr)),
    }


def review(pr: PullState, item: Review) -> Json:
    submitted = {} if item.state == "PENDING" else {"submitted_at": iso(item.created_at)}
    return {
        **shapes.identity("Comment", item.id),
        **_by(pr, item.author),
        **submitted,
        "body": item.body,
        "state": item.state,
        "commit_id": item.commit_id,
        "html_url": comment_url(pr, item),
        "pull_request_url": _url(pr),
        "_links": _hrefs(html=comment_url(pr, item), pull_request=_url(pr)),
    }
