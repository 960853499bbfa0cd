"""Listing a repository that GitHub will not list at once, and sharing out the quota."""

import aiohttp
import pytest

from bot.github.client import GitHub
from bot.github.errors import RequestRefused
from bot.github.transport import Transport
from bot.readers import trees
from bot.sandbox.git import Submodule, Symlink
from bot.settings import Settings
from tests.support.app import FLEET, REVIEWER, is_whole, misspelt
from tests.support.monorepo import edits, monorepo

PACKAGES = 30
ODD = {'packages/p0029/é "#{x}/a.b': "", "packages/p0029/src.py": "", "zz/sub": Submodule()}
ODD |= {"zz/link": Symlink("../README.md")}


@pytest.fixture
async def listed(github, tmp_path):
    """Lists a repository's default branch, checks it against git, and counts the requests."""

    async def no_wait(_):
        pass

    async def listed(repo):
        asked, head = len(github.requests), repo.branches["main"]
        view = api.repository(repo.installation.id, repo.id, repo.full_name)
        entries = await cache.whole(view, head)
        expected = sorted((path, item.sha) for path, item in repo.history.leaves(head).items())
        assert sorted((entry.path, entry.oid) for entry in entries) == expected
        assert all(e.size == repo.store.size(e.oid) for e in entries)
        return len(github.requests) - asked

    github.limits.tree_entries = 100
    settings = Settings.from_env(github.env | {"REAUDIT_DATA_DIR": str(tmp_path)})
    async with aiohttp.ClientSession() as session:
        api, cache = GitHub(settings, Transport(session, no_wait)), trees.TreeCache()
        listed.cache = cache
        yield listed
    assert {refused.status for refused in github.refusals} <= {502}  # a query that timed out


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
async def test_only_the_folders_that_changed_are_listed_again(github, listed, object_format):
    files = monorepo(PACKAGES, 5) | ODD | {"zz/sub": None}
    repo = github.create_repo("acme/mono", files, object_format=object_format)
    assert await listed(repo) <= 7
    assert await listed(repo) == 0
    repo.commit(edits(PACKAGES, 1, turn=1))
    assert await listed(repo) == 2
    repo.commit(edits(PACKAGES, PACKAGES, turn=2))
    assert await listed(repo) == 3
    repo.commit(dict.fromkeys(path for path in files if path.startswith("packages/")))
    assert await listed(repo) == 1


@pytest.mark.parametrize("fault", ["graphql-error", "graphql-partial"])
async def test_the_listing_is_whole_when_graphql_fails(github, listed, fault):
    github.faults.add(fault, "POST /graphql", times=None)
    await listed(github.create_repo("acme/mono", monorepo(PACKAGES, 5) | ODD))


async def test_a_query_that_is_too_large_is_halved(github, listed):
    github.limits.graphql_objects = 10
    await listed(github.create_repo("acme/mono", monorepo(PACKAGES, 5) | ODD))
    assert sum("/git/trees/" in request.path for request in github.requests) <= 3


async def test_a_repository_that_is_larger_than_the_cache(github, listed, monkeypatch):
    monkeypatch.setattr(trees, "CACHED_ENTRIES", 20)
    listed.cache.contents = trees.TreeCache().contents
    assert await listed(github.create_repo("acme/mono", monorepo(PACKAGES, 5))) <= 7


async def test_a_repository_past_the_limit_is_refused(github, listed, monkeypatch):
    monkeypatch.setattr(trees, "MAX_ENTRIES", 100)
    with pytest.raises(RequestRefused, match="more than 100 files"):
        await listed(github.create_repo("acme/mono", monorepo(PACKAGES, 5)))


async def test_one_repository_leaves_quota_for_its_neighbours(github, app):
    await app.restart(retry_delays=(0.01,))
    github.limits.hourly = 50
    greedy, modest = (github.create_repo(f"acme/{name}", FLEET) for name in ("mono", "shop"))
    # GraphQL cannot carry these files, so each costs a request.
    files = {f".claude/agents/a{n}.md": misspelt(f"café{n}").encode("latin-1") for n in range(60)}
    starved = greedy.open_pr(files)
    await github.wait_for(lambda: github.meters[greedy.installation.id].used["core"] >= 40)
    pr = modest.open_pr({REVIEWER: misspelt()})
    await pr.wait_for_check(timeout=10)
    assert is_whole(pr) and not starved.checks
    assert await app.running.queue.waiting()
