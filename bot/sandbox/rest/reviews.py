"""Reviews, and the threads that they start."""

from bot.sandbox import anchors, pull_shapes
from bot.sandbox.model import Anchor, Json, Refusal, Review, ReviewComment, invalid, not_found
from bot.sandbox.rest.comments import BODY, checked_body, require_own
from bot.sandbox.rest.routing import (
    INTEGER,
    MAX_BODY_CHARACTERS,
    PAGING,
    REPO,
    TEXT,
    RestCall,
    RouteTable,
    array,
    fields,
    one_of,
)

routes = RouteTable()
READ, WRITE = "pull_requests=read", "pull_requests=write"
PULL = f"{REPO}/pulls/{{pull_number}}"
REVIEW = f"{PULL}/reviews/{{review_id}}"
STATES = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
ONE_DRAFT = "User can only have one pending review per pull request"
# `position` is being retired, so it is refused.
PLACE = {
    **dict.fromkeys(("path", "body"), TEXT),
    **dict.fromkeys(("line", "start_line"), INTEGER),
    **dict.fromkeys(("side", "start_side"), one_of("LEFT RIGHT")),
}
NEW_REVIEW = fields(
    commit_id=TEXT,
    body=TEXT,
    event=one_of(" ".join(STATES)),
    comments=array(fields("path body", **PLACE)),
)
NEW_COMMENT = fields(
    "body commit_id path",
    commit_id=TEXT,
    in_reply_to=INTEGER,
    subject_type=one_of("line file"),
    **PLACE,
)


@routes.add(f"POST {PULL}/reviews", WRITE, body=NEW_REVIEW)
def create_review(call: RestCall) -> Json:
    pr, hub = call.pull, call.hub
    text, specs = call.body.get("body", ""), call.body.get("comments", [])
    commit = call.body.get("commit_id", pr.head_sha)
    state = STATES.get(call.body.get("event", ""), "PENDING")
    texts = [text, *(spec["body"] for spec in specs)]
    try:
        if max(map(len, texts)) > MAX_BODY_CHARACTERS:
            raise ValueError("Body is too long (maximum is 65536 characters)")
        required = texts if state in ("COMMENTED", "CHANGES_REQUESTED") else texts[1:]
        if not all(body.strip() for body in required):
            raise ValueError("Body can't be blank")
        placed = _place(call, commit, specs)
    except ValueError as error:
        # One bad comment sinks the review, and GitHub does not say which.
        raise Refusal(422, "Unprocessable Entity", [str(error)]) from None
    if len(specs) > hub.limits.review_comments:
        raise Refusal(502, "Server Error")
    hub.written += texts
    return pull_shapes.review(pr, pr.add_review(hub.bot, text, placed, state=state, commit=commit))


@routes.add(f"GET {PULL}/reviews", READ, query=PAGING)
def list_reviews(call: RestCall) -> list[Json]:
    return [pull_shapes.review(call.pull, review) for review in call.page(_visible(call))]


@routes.add(f"GET {REVIEW}", READ)
def get_review(call: RestCall) -> Json:
    return pull_shapes.review(call.pull, _review(call))


@routes.add(f"PUT {REVIEW}", WRITE, body=BODY)
def update_review(call: RestCall) -> Json:
    review = _review(call)
    require_own(call, review)
    call.pull.edit_comment(review, checked_body(call, "PullRequestReview"))
    return pull_shapes.review(call.pull, review)


@routes.add(f"DELETE {REVIEW}", WRITE)
def delete_review(call: RestCall) -> Json:
    review = _review(call)
    if review.state != "PENDING":
        raise Refusal(422, "Unprocessable Entity", ["Can not delete a non-pending review"])
    call.pull.all_reviews.remove(review)
    return pull_shapes.review(call.pull, review)


@routes.add(f"GET {PULL}/comments", READ, query=PAGING)
def list_comments(call: RestCall) -> list[Json]:
    return [pull_shapes.review_comment(call.pull, c) for c in call.page(call.pull.review_comments)]


@routes.add(f"POST {PULL}/comments", WRITE, status=201, body=NEW_COMMENT)
def create_comment(call: RestCall) -> Json:
    if "in_reply_to" in call.body:
        return _reply(call, call.body["in_reply_to"])
    pr, commit = call.pull, call.body["commit_id"]
    try:
        placed = _place(call, commit, [call.body])
    except ValueError as error:
        raise invalid("PullRequestReviewComment", "line", str(error)) from None
    checked_body(call, "PullRequestReviewComment")
    review = pr.add_review(call.hub.bot, None, placed, commit=commit)
    return pull_shapes.review_comment(pr, review.comments[0])


@routes.add(f"POST {PULL}/comments/{{comment_id}}/replies", WRITE, status=201, body=BODY)
def create_reply(call: RestCall) -> Json:
    return _reply(call, int(call.params["comment_id"]))


def _reply(call: RestCall, comment_id: int) -> Json:
    pr, kind = call.pull, "PullRequestReviewComment"
    parent: ReviewComment | None = next((c for c in pr.review_comments if c.id == comment_id), None)
    if parent is None:
        raise not_found()
    if parent.in_reply_to:
        raise invalid(kind, "in_reply_to", "Replies to replies are not supported")
    if _has_draft(call):
        raise invalid(kind, "user_id", ONE_DRAFT)
    return pull_shapes.review_comment(pr, pr.reply(parent, checked_body(call, kind), call.hub.bot))


def _place(call: RestCall, commit: str, specs: list[Json]) -> list[tuple[Anchor, str]]:
    pr = call.pull
    if _has_draft(call):
        raise ValueError(ONE_DRAFT)
    if commit != pr.head_sha and commit not in pr.commits():
        raise ValueError("The commitOID is not part of the pull request")
    return [(anchors.place(pr, commit, spec), spec["body"]) for spec in specs]


def _has_draft(call: RestCall) -> bool:
    return any(review.state == "PENDING" for review in _visible(call))


def _visible(call: RestCall) -> list[Review]:
    return [r for r in call.pull.all_reviews if r.state != "PENDING" or r.author == call.hub.bot]


def _review(call: RestCall) -> Review:
    for review in _visible(call):
        if review.id == int(call.params["review_id"]):
            return review
    raise not_found()
