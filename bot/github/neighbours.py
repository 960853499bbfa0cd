"""Look up the other repositories that a review reads: scopes, dotfiles and the owner's defaults."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bot.github.client import Repository
from bot.github.errors import RateLimited, RequestRefused, Unavailable
from bot.github.objects import has_id
from bot.github.transport import ApiCall
from rules.model.config import CONFIG_PATH

FIELDS = (
    "databaseId nameWithOwner visibility defaultBranchRef { target { oid } } "
    f'config: object(expression: "HEAD:{CONFIG_PATH}") {{ oid ... on Blob {{ text }} }}'
)
RECENT_PULLS = (
    "pullRequests(states: OPEN, first: 100, orderBy: {field: UPDATED_AT, direction: DESC}) "
    "{ pageInfo { hasNextPage } nodes { number headRefOid } }"
)


@dataclass(frozen=True)
class RecentPulls:
    """The open pull requests that were updated last."""

    heads: Mapping[int, str]  # by number
    is_all: bool


@dataclass(frozen=True)
class Neighbour:
    repo: Repository
    head: str  # of its default branch
    is_public: bool
    config: bytes | None = None  # empty when it has none; None when its tree must be asked


@dataclass
class Survey:
    public: dict[str, Neighbour] = field(default_factory=dict)  # by the name that was asked for
    blobs: dict[str, bytes] = field(default_factory=dict)
    recent: RecentPulls | None = None  # None if GraphQL gave no answer


async def survey(repo: Repository, names: Sequence[str], oids: Sequence[str] = ()) -> Survey:
    """Which of `names` are public, and `repo`'s own blobs and pull requests, in one request."""
    try:
        data = await _ask(repo, names, oids)
    except (Unavailable, RateLimited):  # GraphQL has outages and a quota of its own
        found = {name: await _describe(repo.other(name)) for name in names}
        return Survey({name: n for name, n in found.items() if n and n.is_public})
    result = Survey()
    for index, name in enumerate(names):
        about = data.get(f"r{index}")
        if about and about["visibility"] == "PUBLIC" and about["defaultBranchRef"]:
            result.public[name] = Neighbour(
                repo.other(about["nameWithOwner"], about["databaseId"]),
                about["defaultBranchRef"]["target"]["oid"],
                is_public=True,
                config=_intact_content(about["config"]) if about["config"] else b"",
            )
    own = data.get("own") or {}
    if pulls := own.pop("pullRequests", None):
        heads = {pull["number"]: pull["headRefOid"] for pull in pulls["nodes"]}
        result.recent = RecentPulls(heads, is_all=not pulls["pageInfo"]["hasNextPage"])
    for blob in filter(None, own.values()):
        if (content := _intact_content(blob)) is not None:
            result.blobs[blob["oid"]] = content
    return result


async def _ask(repo: Repository, names: Sequence[str], oids: Sequence[str]) -> dict[str, Any]:
    def select(alias: str, full_name: str, fields: str) -> str:
        owner, name = map(json.dumps, full_name.split("/"))
        return f"{alias}: repository(owner: {owner}, name: {name}) {{ {fields} }}"

    parts = [select(f"r{index}", name, FIELDS) for index, name in enumerate(names)]
    blobs = [
        f'b{i}: object(oid: "{o}") {{ oid ... on Blob {{ text }} }}' for i, o in enumerate(oids)
    ]
    parts.append(select("own", repo.full_name, " ".join([RECENT_PULLS, *blobs])))
    body = {"query": f"query {{ {' '.join(parts)} }}"}
    call = ApiCall("POST", repo.github.settings.graphql_url, body, attempts=2)
    answer = (await repo.github.transport.send(call, repo.auth)).data or {}
    if not answer.get("data") or _has_real_errors(answer):
        raise Unavailable("GitHub's GraphQL API gave an incomplete answer")
    return dict(answer["data"])


def _has_real_errors(answer: dict[str, Any]) -> bool:
    """Whether an error has left a null that would pass for "there is no such repository"."""
    return any(error.get("type") != "NOT_FOUND" for error in answer.get("errors", ()))


def _intact_content(blob: dict[str, Any]) -> bytes | None:
    """The blob's content, or None if GraphQL has re-encoded or cut it, as its id shows."""
    data = (blob.get("text") or "").encode(errors="replace")
    return data if has_id(data, blob["oid"]) else None


async def _describe(repo: Repository) -> Neighbour | None:
    try:
        about = await repo.get("")
        repo = repo.other(about["full_name"], about["id"])
        ref = await repo.get("/git/ref/heads{/branch*}", branch=about["default_branch"].split("/"))
    except RequestRefused:
        return None
    return Neighbour(repo, ref["object"]["sha"], about.get("visibility") == "public")


async def private_sibling(repo: Repository, name: str) -> Neighbour | None:
    """The repository `name`, if the same installation holds it and `repo` is private too."""
    owner = repo.full_name.partition("/")[0].lower()
    if name.partition("/")[0].lower() != owner:
        return None
    # Asked each time: a repository can be made public between two pushes.
    if (await repo.get("")).get("visibility") != "private":
        return None
    try:
        found = await repo.github.request(
            "GET", "/repos{/repo*}/installation", repo=name.split("/")
        )
    except RequestRefused:
        return None
    # An account has one installation. The name may redirect to a repository that has moved away.
    if found["account"]["login"].lower() != owner:
        return None
    return await _describe(repo.github.read_only(found["id"], name))
