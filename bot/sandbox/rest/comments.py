"""Comments on the conversation tab; and reading, editing and reacting to comments of both kinds."""

from bot.sandbox import pull_shapes, shapes
from bot.sandbox.auth import NOT_ACCESSIBLE
from bot.sandbox.clock import iso
from bot.sandbox.model import Comment, Json, Refusal, ReviewComment, invalid, not_found
from bot.sandbox.pull import PullRequest
from bot.sandbox.rest.routing import (
    MAX_BODY_CHARACTERS,
    PAGING,
    REPO,
    TEXT,
    RestCall,
    RouteTable,
    fields,
    one_of,
)

routes = RouteTable()
# On a pull request these need `pull_requests`, although the routes say "issues".
READ, WRITE = "pull_requests=read", "pull_requests=write"
CONVERSATION = f"{REPO}/issues/{{issue_number}}/comments"
ON_ISSUE, ON_DIFF = (f"{REPO}/{kind}/comments/{{comment_id}}" for kind in ("issues", "pulls"))
BODY = fields("body", body=TEXT)
REACTION = fields("content", content=one_of(" ".join(pull_shapes.REACTIONS)))


@routes.add(f"GET {CONVERSATION}", READ, query=f"{PAGING} since")
def list_comments(call: RestCall) -> list[Json]:
    found = [c for c in call.pull.comments if iso(c.updated_at) >= call.query.get("since", "")]
    return [_shape(call.pull, comment) for comment in call.page(found)]


@routes.add(f"POST {CONVERSATION}", WRITE, status=201, body=BODY)
def create_comment(call: RestCall) -> Json:
    return _shape(call.pull, call.pull.comment(checked_body(call, "IssueComment"), call.hub.bot))


@routes.add(f"GET {ON_ISSUE}", READ)
@routes.add(f"GET {ON_DIFF}", READ)
def get_comment(call: RestCall) -> Json:
    return _shape(*_find(call))


@routes.add(f"PATCH {ON_ISSUE}", WRITE, body=BODY)
@routes.add(f"PATCH {ON_DIFF}", WRITE, body=BODY)
def edit_comment(call: RestCall) -> Json:
    pr, comment = _find(call)
    require_own(call, comment)
    pr.edit_comment(comment, checked_body(call, "Comment"))
    return _shape(pr, comment)


@routes.add(f"POST {ON_ISSUE}/reactions", WRITE, status=201, body=REACTION)
@routes.add(f"POST {ON_DIFF}/reactions", WRITE, status=201, body=REACTION)
def react(call: RestCall) -> Json:
    comment, key = _find(call)[1], (call.hub.bot, call.body["content"])
    if key in comment.reaction_ids:
        call.status = 200
    comment.reaction_ids.setdefault(key, call.hub.next_id())
    return _reaction(call, comment, key)


@routes.add(f"GET {ON_ISSUE}/reactions", READ, query=f"{PAGING} content")
@routes.add(f"GET {ON_DIFF}/reactions", READ, query=f"{PAGING} content")
def list_reactions(call: RestCall) -> list[Json]:
    comment = _find(call)[1]
    found = [key for key in comment.reactions if call.query.get("content") in (None, key[1])]
    return [_reaction(call, comment, key) for key in call.page(found)]


def checked_body(call: RestCall, resource: str) -> str:
    """The request's Markdown, noted as written by the App."""
    body: str = call.body["body"]
    if not body.strip():
        raise invalid(resource, "body", "Body cannot be blank")
    if len(body) > MAX_BODY_CHARACTERS:
        raise invalid(resource, "body", "Body is too long (maximum is 65536 characters)")
    call.hub.written.append(body)
    return body


def require_own(call: RestCall, comment: Comment) -> None:
    """Raise Refusal unless the App wrote the comment.

    This is stricter than GitHub: an App that edits a person's words has trusted a forged marker.
    """
    if comment.author != call.hub.bot:
        raise Refusal(403, NOT_ACCESSIBLE)


def _find(call: RestCall) -> tuple[PullRequest, Comment]:
    for pr in call.repo.pulls.values():
        comments = pr.comments if "/issues/" in call.request.route else pr.review_comments
        for comment in comments:
            if comment.id == int(call.params["comment_id"]):
                return pr, comment
    raise not_found()


def _shape(pr: PullRequest, comment: Comment) -> Json:
    if isinstance(comment, ReviewComment):
        return pull_shapes.review_comment(pr, comment)
    return pull_shapes.issue_comment(pr, comment)


def _reaction(call: RestCall, comment: Comment, key: tuple[str, str]) -> Json:
    return {
        **shapes.identity("Reaction", comment.reaction_ids[key]),
        "user": shapes.user(call.hub, key[0]),
        "content": key[1],
        "created_at": iso(comment.created_at),
    }
