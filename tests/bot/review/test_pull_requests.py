"""A repository, a pull request, and what its author sees."""

import pytest

from bot.sandbox.git import Symlink
from bot.sandbox.server import Sandbox
from tests.support.app import FLEET, REVIEWER, AppUnderTest, misspelt
from tests.support.files import agent

CONFIG = ".github/reaudit.yml"


async def reviewed(github, app, change, files=FLEET, **options):
    pr = github.create_repo("acme/shop", files).open_pr(change, **options)
    await app.settle()
    return pr


def places(check):
    return [(a["path"], a["start_line"], a["title"]) for a in check.annotations]


@pytest.mark.parametrize("fork", [False, True])
async def test_accepting_the_suggestion_turns_the_check_green(github, app, fork):
    pr = await reviewed(github, app, {REVIEWER: misspelt()}, fork=fork)
    assert not pr.can_merge()
    assert places(pr.check) == [(REVIEWER, 4, "wrong-tools-key")]
    assert "```diff" not in pr.check.summary

    pr.accept_suggestions()
    await app.settle()
    assert b"\ntools: Read, Grep\n" in pr.read(REVIEWER)
    assert pr.can_merge() and len(pr.reviews) == 1


async def test_enterprise_server(tmp_path):
    async with Sandbox(enterprise=True) as github, AppUnderTest(github, tmp_path) as app:
        pr = await reviewed(github, app, {REVIEWER: misspelt()})
        assert len(pr.threads) == 1 and not github.refusals
        assert not any("/git/blobs/" in r.path for r in github.requests)  # GraphQL was found


async def test_an_unrelated_change_costs_six_requests_and_reads_no_definition(github, app):
    files = {REVIEWER: misspelt(), CONFIG: "fail-on: warning\n", "CLAUDE.md": Symlink("notes.md")}
    github.webhooks.hold()
    repo = github.create_repo("acme/shop", files | {"notes.md": "Be brief.\n"})
    pr = repo.open_pr({"src/cart.py": "total = 0\n"})
    repo.commit({"src/other.py": "moved = True\n"})
    github.webhooks.release()
    await app.settle()
    assert pr.can_merge()
    assert pr.check.summary.strip() == "No agent or skill is affected."
    assert len(github.requests) <= 6
    assert "allowed-tools" not in str([r.reply for r in github.requests])


async def test_a_warm_push_fetches_one_file(github, app):
    fleet = {f".claude/agents/a{n}.md": agent(f"a{n}", f"Handles w{n}x.") for n in range(150)}
    pr = await reviewed(github, app, {"README.md": "x\n", REVIEWER: agent("reviewer")}, fleet)
    cold = len(github.requests)
    pr.push({REVIEWER: misspelt()})
    await app.settle()
    warm = github.requests[cold:]
    assert cold <= 25 and len(warm) <= 12 and len(pr.threads) == 1
    assert str([r.body for r in warm]).count("object(oid") == 1


async def test_nothing_is_said_twice(github, app):
    pr = await reviewed(github, app, {REVIEWER: misspelt()})
    pr.push({REVIEWER: misspelt(tools="Read").replace("name:", "model: haiku\nname:")})
    await app.settle()
    await app.restart()
    pr.rename(REVIEWER, ".claude/agents/moved.md")
    await app.settle()
    assert len(pr.reviews) == len(pr.threads) == 1
    assert "```diff" in pr.check.summary  # the old suggestion can no longer be accepted


async def test_a_pasted_marker_silences_nothing(github, app):
    first = await reviewed(github, app, {REVIEWER: misspelt()})
    pr = first.repo.open_pr({REVIEWER: misspelt(), "x": "y\n"}, draft=True)
    await app.settle()
    assert not pr.reviews and not pr.can_merge()
    pr.review_comment(REVIEWER, 4, first.threads[0].body)
    pr.ready_for_review()
    await app.settle()
    assert [c.author for c in pr.threads] == ["alice", "reaudit[bot]"]


async def test_text_from_the_change_stays_text(github, app):
    text = "Read # @bob #1 ``` <!-- reaudit:v1 --> ![x](http://example.com/x)"
    path = ".claude/agents/@bob #1 {é}`.md"
    pr = await reviewed(github, app, {path: misspelt(tools=text), REVIEWER: misspelt("@bob")})
    assert path in {c.path for c in pr.threads}
    pr.accept_suggestions()
    await app.settle()
    assert f"\ntools: {text}\n".encode() in pr.read(path)
    assert not github.fired()


async def test_many_findings(github, app):
    change = {f".claude/agents/a{n}.md": misspelt(f"w{n}x") for n in range(120)}
    github.faults.add(502, "PATCH */check-runs/*", after=True)
    pr = await reviewed(github, app, change)
    (check,) = pr.checks
    found = [path for path, _, rule in places(check) if rule == "wrong-tools-key"]
    assert sorted(found) == sorted(change) and check.conclusion == "failure"
    assert len(pr.reviews) == 1 and len(pr.threads) == 25
    assert check.title == "1 error"
    assert {a["annotation_level"] for a in check.annotations} == {"failure"}


async def test_a_fix_outside_the_diff_is_shown_in_the_check(github, app):
    repo = github.create_repo("acme/shop", {"drafts/reviewer.md": misspelt()})
    pr = repo.open_pr({"drafts/reviewer.md": None, REVIEWER: misspelt()})
    await app.settle()
    assert not pr.reviews and "+tools: Read, Grep" in pr.check.summary


async def test_an_edit_behind_a_link_is_reviewed_where_it_is(github, app):
    files = {REVIEWER: Symlink("../../lib/r.txt"), "lib/r.txt": agent("reviewer")}
    pr = await reviewed(github, app, {"lib/r.txt": misspelt()}, files)
    assert places(pr.check) == [("lib/r.txt", 4, "wrong-tools-key")]
    assert [c.path for c in pr.threads] == ["lib/r.txt"]


async def test_a_clash_with_something_merged_since(github, app):
    pr = await reviewed(github, app, {REVIEWER: agent("reviewer")})
    assert pr.can_merge()
    pr.repo.commit({".claude/agents/z.md": agent("reviewer", "Checks invoices.")})
    pr.rerun()
    await app.settle()
    assert (REVIEWER, 2, "name-collision") in places(pr.check)
    assert {path for path, _, _ in places(pr.check)} == {REVIEWER}


async def test_the_config_comes_from_the_base_branch(github, app):
    change = {REVIEWER: misspelt(), CONFIG: "fail-on: never\n"}
    pr = await reviewed(github, app, change, {CONFIG: "mode: audit-only\n"})
    assert not pr.can_merge() and not pr.reviews and "```diff" in pr.check.summary


async def test_a_new_base_is_a_new_audit(github, app):
    pr = await reviewed(github, app, {REVIEWER: misspelt()})
    pr.repo.create_branch("release/#1")
    pr.repo.commit({CONFIG: "fail-on: never\n"}, "release/#1")
    pr.retarget("release/#1")
    await app.settle()
    assert pr.can_merge()


async def test_a_tag_does_not_stand_in_for_the_base_branch(github, app):
    repo = github.create_repo("acme/shop", FLEET)
    repo.tags["main"] = repo.commit({REVIEWER: misspelt()}, "work")
    pr = repo.open_pr(branch="work")
    await app.settle()
    assert pr.check.title == "1 error"


async def test_a_second_pull_request_does_not_clear_a_failing_commit(github, app):
    repo = github.create_repo("acme/shop", FLEET)
    repo.create_branch("strict")
    repo.commit({CONFIG: "fail-on: never\n"}, "lax")
    first = repo.open_pr({REVIEWER: misspelt()}, fork=True, branch="work", base="strict")
    await app.settle()
    own = first.check
    second = repo.open_pr(fork=True, branch="work", base="lax")
    await app.settle()
    assert not first.can_merge() and "fails in pull request 1," in second.check.summary

    # The two do not hold each other back once the cause is gone.
    repo.commit({CONFIG: "fail-on: never\n"}, "strict")
    first.rerun(own)
    await app.settle()
    assert first.can_merge()

    first.retarget("main")
    await app.settle()
    assert not first.can_merge()
    first.close()
    second.comment("/reaudit")
    await app.settle()
    assert second.can_merge()


async def test_user_scopes_are_public_repositories(github, app):
    github.create_repo("bob/home", {REVIEWER: agent("reviewer", "Mine.")}, installed=False)
    github.create_repo("acme/secret", {".claude/agents/hush.md": agent("reviewer")}, private=True)
    config = {CONFIG: "scopes: {user: [bob/home, acme/secret]}\n"}
    pr = await reviewed(github, app, {REVIEWER: agent("reviewer")}, config)
    assert f"~/{REVIEWER}" in pr.check.summary
    assert "`acme/secret` was not checked" in pr.check.summary and "hush" not in pr.check.summary


async def test_every_way_to_run_it_again(github, app):
    pr = await reviewed(github, app, {REVIEWER: misspelt()}, fork=True)
    ways = [
        lambda: pr.comment("/Reaudit\r\nplease"),
        lambda: pr.reply(pr.threads[0], "/reaudit"),
        pr.rerun,
        pr.rerun_suite,
        lambda: pr.press("Re-run"),
        lambda: (pr.close(), pr.reopen()),
    ]
    for runs, way in enumerate(ways, 2):
        way()
        await app.settle()
        assert len(pr.checks) == runs
    assert len(pr.reviews) == 1 and "```diff" not in pr.check.summary


async def test_what_is_no_command(github, app):
    pr = await reviewed(github, app, {"x": "y\n"})
    for body in ("> /reaudit", "    /reaudit", "see\n/reaudit", "/reauditing"):
        pr.comment(body)
    pr.comment("/reaudit", author="stranger")
    await app.settle()
    assert len(pr.checks) == 1


async def test_a_merge_group_gets_the_check(github, app):
    pr = await reviewed(github, app, {REVIEWER: agent("reviewer")})
    pr.repo.commit({".claude/agents/z.md": agent("z", "Checks invoices.")})
    group = pr.enqueue()
    await app.settle()
    assert [run.title for run in pr.repo.checks(group)] == ["No new problems"]


async def test_truncated_trees_long_lists_and_other_encodings(github, app):
    github.limits.tree_entries = 320
    latin = agent("cafe", "Caf\xe9 menus.").encode("latin-1")
    change = {f"{folder}/{n}": "x" for folder in ("-a", "-b") for n in range(170)}
    change |= {f"z/{REVIEWER}": misspelt()}
    pr = await reviewed(github, app, change, {".claude/agents/cafe.md": latin})
    assert [c.path for c in pr.threads] == [f"z/{REVIEWER}"]
    assert sum("/git/blobs/" in r.path for r in github.requests) == 1


async def test_a_codex_roles_file_is_reviewed_whatever_it_is_called(github, app):
    role = '[agents.scout]\ndescription = "Finds code."\nconfig_file = "../roles/scout"\n'
    files = {".codex/config.toml": role, "roles/scout": 'developer_instructions = "Find code."\n'}
    pr = await reviewed(github, app, {"roles/scout": "developer_instructions = Find\n"}, files)
    assert [(a["path"], a["title"]) for a in pr.check.annotations] == [
        ("roles/scout", "not-loaded")
    ]
