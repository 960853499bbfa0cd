"""Pull requests and comparisons, reduced to the fields that a review uses."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from bot.github.client import Repository
from bot.github.errors import DiffTooSlow, NotVisible
from bot.github.objects import SHA

COMPARE_FILES = 300  # GitHub lists no more, and does not say that it stopped


@dataclass(frozen=True)
class Pull:
    number: int
    head: str
    base_ref: str  # the payload's `base.sha` is neither the branch's tip nor the merge base
    author: str
    is_open: bool
    is_draft: bool
    is_fork: bool
    head_ref: str
    head_home: str | None  # the web address of the branch's repository; None for a deleted fork
    has_comments: bool  # in the conversation
    has_threads: bool


@dataclass(frozen=True)
class BranchComparison:
    base: str  # the tip of the base branch now
    merge_base: str
    head: str
    changed: frozenset[str]
    removed: frozenset[str]  # also moved away, or turned into another kind of file
    patches: Mapping[str, str]  # absent for binary and very large changes
    is_whole: bool  # False when more files may have changed than are listed here


async def read_pull(repo: Repository, number: int) -> Pull:
    data = await repo.get("/pulls/{number}", number=number)
    head_repo = data["head"].get("repo") or {}  # null for a deleted fork
    return Pull(
        number=number,
        head=data["head"]["sha"],
        base_ref=data["base"]["ref"],
        author=(data["user"] or {}).get("login", ""),
        is_open=data["state"] == "open",
        is_draft=bool(data.get("draft")),
        is_fork=head_repo.get("id") != data["base"]["repo"]["id"],
        head_ref=data["head"]["ref"],
        head_home=head_repo.get("html_url"),
        has_comments=data.get("comments") != 0,
        has_threads=data.get("review_comments") != 0,
    )


async def pulls_with_head(repo: Repository, head: str) -> list[int]:
    """The numbers of the open pull requests at this commit.

    It scans them all, because GitHub's own lookup leaves out pull requests from forks.
    """
    return [p["number"] async for p in repo.each("/pulls?state=open") if p["head"]["sha"] == head]


async def compare(repo: Repository, base: str, head: str) -> BranchComparison:
    """How `head` differs from `base`, which is a branch or a commit.

    A fork's head is read through the base repository.
    """
    # In full, or a tag of the branch's name would stand in for it.
    base = base if SHA.fullmatch(base) else f"refs/heads/{base}"
    # The page size applies to the commits, which are not needed.
    path = "/compare{/base*}...{head}?per_page=1"
    try:
        data = await repo.get(path, base=base.split("/"), head=head)
    except DiffTooSlow:
        try:  # only the first page holds the diff
            data = await repo.get(f"{path}&page=2", base=base.split("/"), head=head)
        except DiffTooSlow:
            return await _compare_commits(repo, base, head)
    files = data.get("files") or []
    removed = {f["filename"] for f in files if f["status"] in ("removed", "changed")}
    removed |= {f["previous_filename"] for f in files if f["status"] == "renamed"}
    return BranchComparison(
        base=data["base_commit"]["sha"],
        merge_base=data["merge_base_commit"]["sha"],
        head=head,
        changed=frozenset(f["filename"] for f in files) | removed,
        removed=frozenset(removed),
        patches=_patches(files),
        is_whole="files" in data and len(files) < COMPARE_FILES,
    )


async def _compare_commits(repo: Repository, base: str, head: str) -> BranchComparison:
    """A comparison that lists no files, made without asking GitHub for a diff."""
    if SHA.fullmatch(base):  # a merge group is built on its base
        tip = merge_base = base
    else:
        tip, merge_base = await _find_merge_base(repo, base, head)
    return BranchComparison(
        base=tip,
        merge_base=merge_base,
        head=head,
        changed=frozenset(),
        removed=frozenset(),
        patches={},
        is_whole=False,
    )


async def _find_merge_base(repo: Repository, ref: str, head: str) -> tuple[str, str]:
    """The branch's tip, and its newest commit that one of the head's own commits builds on."""
    own: set[str] = set()
    parent_dates: dict[str, str] = {}
    cursor = None
    while True:
        answer = await repo.query(
            f"ref(qualifiedName: {json.dumps(ref)}) {{ compare(headRef: {json.dumps(head)}) {{ "
            f"baseTarget {{ oid }} commits(first: 100, after: {json.dumps(cursor)}) {{ "
            "pageInfo { hasNextPage endCursor } "
            "nodes { oid parents(first: 10) { nodes { oid committedDate } } } } } }"
        )
        if not (comparison := (answer["ref"] or {}).get("compare")):
            raise NotVisible("GitHub cannot compare the head with its base branch", 404)
        commits = comparison["commits"]
        for commit in commits["nodes"]:
            own.add(commit["oid"])
            parent_dates |= {p["oid"]: p["committedDate"] for p in commit["parents"]["nodes"]}
        if not commits["pageInfo"]["hasNextPage"]:
            break
        cursor = commits["pageInfo"]["endCursor"]
    shared = [(date, oid) for oid, date in parent_dates.items() if oid not in own]
    return comparison["baseTarget"]["oid"], max(shared)[1] if shared else head


async def read_patches(repo: Repository, number: int) -> dict[str, str]:
    """The patches of up to 3,000 changed files, by path; none if GitHub cannot make them.

    The list takes no commit, so check the head again afterwards.
    """
    try:
        return _patches([file async for file in repo.each("/pulls/{number}/files", number=number)])
    except DiffTooSlow:
        return {}


def _patches(files: Iterable[Any]) -> dict[str, str]:
    return {file["filename"]: file["patch"] for file in files if file.get("patch")}


async def can_write(repo: Repository, login: str) -> bool:
    data = await repo.get("/collaborators/{login}/permission", login=login)
    return data["permission"] in ("admin", "write")
