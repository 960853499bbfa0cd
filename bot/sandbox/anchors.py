"""Where a review comment may sit, how pushes move it, and what its suggestion does."""

import re

from bot.sandbox.model import Anchor, Json, ReviewComment
from bot.sandbox.state import PullState

# GitHub's wording varies, so a client must not depend on it.
OFF_DIFF = (
    "Pull request review thread line must be part of the diff",
    "Line could not be resolved",
    "Pull request review thread diff hunk can't be blank",
)


def place(pr: PullState, commit: str, spec: Json) -> Anchor:
    """Anchor a comment in the diff at `commit`, or raise ValueError with GitHub's reason."""
    change = next((c for c in pr.changes(commit) if c.path == spec["path"]), None)
    if change is None:
        raise ValueError("Path could not be resolved")
    side = spec.get("side", "RIGHT")
    line, start = spec.get("line"), spec.get("start_line")
    if spec.get("subject_type") == "file":
        return Anchor(change.path, side, commit_id=commit, original_commit_id=commit)
    if len(change.patch) > pr.hub.limits.patch_bytes:
        raise ValueError(f"Diff entry {change.path} is too large")
    end = change.locate(line, side) if line else None
    if line is None or end is None:
        raise ValueError(OFF_DIFF[pr.hub.next_id() % len(OFF_DIFF)])
    hunk, last_row = end
    first_row = last_row
    if start is not None:
        if start >= line:
            raise ValueError("Pull request review thread start line must precede the end line.")
        if "start_side" not in spec:
            raise ValueError("Pull request review thread start side can't be blank")
        found = change.locate(start, spec["start_side"])
        if found is None or found[0] != hunk:
            raise ValueError(
                "Pull request review thread start line must be part of the same hunk as the line."
            )
        _, first_row = found
    rows = change.hunks[hunk][: last_row + 1]
    return Anchor(
        path=change.path,
        side=side,
        commit_id=commit,
        original_commit_id=commit,
        original_line=line,
        original_start_line=start,
        line=line,
        start_line=start,
        position=sum(map(len, change.hunks[:hunk])) + last_row,
        diff_hunk="\n".join(row.text for row in rows),
        covers_deletion=any(row.right is None for row in rows[first_row:]),
    )


def follow(pr: PullState, anchor: Anchor) -> None:
    """Carry an anchor to the current head. Editing one of its lines outdates it."""
    if anchor.outdated:
        return
    shown = next((c for c in pr.changes() if c.path == anchor.path), None)
    if shown and anchor.line is None:
        anchor.commit_id = pr.head_sha
        return
    lines = _moved_lines(pr, anchor) if shown else []
    if shown and lines and all(shown.locate(line, anchor.side) for line in lines):
        anchor.commit_id, anchor.line = pr.head_sha, lines[-1]
        anchor.start_line = lines[0] if anchor.start_line else None
    else:
        anchor.outdated = True
        anchor.line = anchor.start_line = None


def _moved_lines(pr: PullState, anchor: Anchor) -> list[int]:
    assert anchor.line
    lines = list(range(anchor.start_line or anchor.line, anchor.line + 1))
    if anchor.side == "LEFT" or anchor.commit_id == pr.head_sha:
        return lines
    pushed = pr.repo.history.diff(anchor.commit_id, pr.head_sha)
    change = next((c for c in pushed if c.old_path == anchor.path), None)
    if change is None:
        return lines
    moved = [now for line in lines if (now := change.follow(line))]
    intact = len(moved) == len(lines) and moved[-1] - moved[0] == len(lines) - 1
    return moved if intact else []


def apply_suggestions(pr: PullState, comments: list[ReviewComment]) -> dict[str, bytes]:
    """The files as a batch would leave them, or ValueError if GitHub would not apply it."""
    if pr.state != "open" or pr.queued:
        raise ValueError("suggestions cannot be applied to a closed or queued pull request")
    if not comments:
        raise ValueError("there is no suggestion to apply")
    files: dict[str, list[bytes]] = {}
    lowest: dict[str, int] = {}
    # From the bottom up, so that an edit does not move the lines of the next.
    for comment in sorted(comments, key=lambda c: -(c.line or 0)):
        text, path = _applicable(comment).encode(), comment.path
        assert comment.line
        if path not in files:
            files[path] = re.findall(rb"[^\n]*\n|[^\n]+", pr.read(path))
        if comment.line >= lowest.get(path, comment.line + 1):
            raise ValueError(f"two suggestions in the batch touch {path}:{comment.line}")
        lowest[path] = comment.start_line or comment.line
        span = slice(lowest[path] - 1, comment.line)
        before = b"".join(files[path][span])
        after = text if before.endswith(b"\n") else text.removesuffix(b"\n")
        if after == before:
            raise ValueError(f"the suggestion at {path}:{comment.line} changes nothing")
        files[path][span] = [after]
    return {path: b"".join(lines) for path, lines in files.items()}


def _applicable(comment: ReviewComment) -> str:
    """The comment's suggestion. Raises ValueError if GitHub would not apply it."""
    text = comment.suggestion
    obstacles = {
        "holds no suggestion": text is None,
        "is outdated": comment.outdated,
        "is not on a line": comment.line is None,
        "is resolved": (comment.in_reply_to or comment).resolved_by,
        "is pending": comment.review.state == "PENDING",
        "covers deleted lines": comment.anchor.covers_deletion or comment.anchor.side == "LEFT",
    }
    for reason, applies in obstacles.items():
        if applies:
            raise ValueError(f"the comment at {comment.path}:{comment.line} {reason}")
    return text or ""
