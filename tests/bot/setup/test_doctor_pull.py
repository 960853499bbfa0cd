"""`reaudit doctor OWNER/REPO#N`, with and without `--write`, against the sandbox."""

import asyncio
import os
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest

from bot.cli.main import main
from bot.demo.samples import sample_files
from bot.settings import Settings
from tests.support.app import FLEET, REVIEWER, misspelt
from tests.support.setup import reaudit

SAMPLE = sample_files("scratch")
((SAMPLE_PATH, SAMPLE_TEXT),) = SAMPLE.items()


@pytest.fixture
def repo(github):
    return github.create_repo("acme/shop", FLEET)


@pytest.fixture
def doctor(github, repo, tmp_path, monkeypatch, capsys):
    """Runs with no server, and with no pauses. Gives the status and the output on one line."""
    github.hook_url = "https://reaudit.example/webhook"
    from_env = Settings.from_env
    monkeypatch.setattr(
        Settings, "from_env", lambda env: replace(from_env(env), write_gap=0, poll=0.03)
    )
    monkeypatch.setattr("bot.setup.doctor_writes.LAG_WAITS", ())
    monkeypatch.setattr("bot.logs.start", lambda env: None)
    env = github.env | {"REAUDIT_DATA_DIR": str(tmp_path / "data")}

    async def doctor(*args):
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", env)
            status = await asyncio.to_thread(main, ["doctor", *args])
        return status, " ".join("".join(capsys.readouterr()).split())

    return doctor


def writes(requests):
    return [
        request
        for request in requests
        if request.method != "GET" and not request.path.endswith(("/graphql", "/access_tokens"))
    ]


async def test_it_prints_what_the_app_then_posts_and_writes_nothing(github, app, repo, tmp_path):
    github.webhooks.hold()
    pr = repo.open_pr({REVIEWER: misspelt()}, fork=True)
    env = app.env | {"REAUDIT_PUBLIC_URL": app.running.url, "REAUDIT_DATA_DIR": f"{tmp_path}/no"}
    status, output = await reaudit(env, "doctor", f"acme/shop#{pr.number}")
    assert status == 0, output
    assert not writes(github.requests)
    assert not (tmp_path / "no").exists()
    assert all(token.repository_ids == {repo.id} for token in github.tokens.values())
    assert "the server has posted no check on it" in output
    assert "the check `1 error` as failure, with 1 annotation" in output

    github.webhooks.release()
    await app.settle()
    quoted = "\n".join(line[4:] for line in output.splitlines() if line.startswith("  |"))
    for posted in (pr.check.summary, pr.reviews[0].body, pr.threads[0].body):
        assert posted.strip() in quoted


async def test_each_write_is_read_back_beside_the_running_app(github, app, repo, tmp_path):
    assert (await reaudit({}, "doctor", "--sample", str(tmp_path)))[0] == 0
    pr = repo.open_pr({SAMPLE_PATH: (tmp_path / SAMPLE_PATH).read_bytes()})
    await app.settle()
    env = app.env | {"REAUDIT_PUBLIC_URL": app.running.url}
    status, output = await reaudit(env, "doctor", f"acme/shop#{pr.number}", "--write")
    assert status == 0, output
    assert "the server has posted the check `1 error`" in output
    topics = [line.split()[:2] for line in output.splitlines()[-6:-2]]
    assert topics == [["ok", topic] for topic in ("annotations", "suggestion", "edit", "reaction")]

    await app.settle()
    assert (len(pr.check.annotations), pr.can_merge()) == (51, False)
    _, comment = pr.threads
    assert (comment.start_line, comment.line, "Edited." in comment.body) == (2, 3, True)
    assert list(comment.reactions) == [(github.bot, "eyes")]
    pr.accept_suggestions([comment])
    assert b"It is a sample.\nallowed-tools" in pr.read(SAMPLE_PATH)


@pytest.mark.parametrize(
    "files",
    [{REVIEWER: misspelt()}, SAMPLE | {"logo.png": b"\0"}, {SAMPLE_PATH: misspelt()}],
    ids=["another file", "one more file", "another text"],
)
async def test_it_writes_on_no_other_pull_request(github, repo, doctor, files):
    repo.open_pr(files)
    status, output = await doctor("acme/shop#1", "--write")
    assert (status, "nothing is written" in output) == (2, True)
    assert not writes(github.requests)


async def test_the_link_makes_a_scratch_pull_request_that_takes_two_trials(github, repo, doctor):
    status, output = await doctor("acme/shop")
    (link,) = [urlsplit(word) for word in output.split() if "/new/main?" in word]
    assert (status, link.path) == (2, "/acme/shop/new/main")
    query = parse_qs(link.query)
    pr = repo.open_pr({query["filename"][0]: query["value"][0].replace("\n", "\r\n").rstrip()})
    for _ in range(2):
        status, output = await doctor(f"{github.web_url}/ACME/shop/pull/1/files", "--write")
        assert (status, "the server has posted no check" in output) == (0, True)
    assert len(pr.threads) == 2


async def test_a_write_that_does_not_come_back_is_named(github, repo, doctor):
    pr = repo.open_pr(SAMPLE)
    github.faults.add(lambda: pr.checks[-1].annotations.pop(), "GET */annotations")
    github.faults.add(lambda: pr.threads[0].reaction_ids.clear(), "POST */reactions", after=True)
    status, output = await doctor("acme/shop#1", "--write")
    assert status == 1
    assert "mend annotations GitHub lists 50, and lacks 1 of the 51 sent" in output
    assert "ok edit" in output
    assert "mend reaction GitHub took it, but does not say that the App has reacted" in output


async def test_a_refused_read_is_something_to_mend(github, repo, doctor):
    repo.open_pr({REVIEWER: misspelt()})
    github.faults.add(410, "GET */compare/*", times=None)
    status, output = await doctor("acme/shop#1")
    assert (status, "mend review GitHub answered 410" in output) == (1, True)
    assert not writes(github.requests)


async def test_a_spent_quota_is_no_verdict(github, repo, doctor):
    repo.open_pr({REVIEWER: misspelt()})
    github.faults.add("primary-403", "GET */compare/*", wait=3000)
    status, output = await doctor("acme/shop#1")
    assert (status, "rate limit is used up" in output, "mend" in output) == (2, True, False)


async def test_a_pull_request_that_cannot_be_reviewed(repo, doctor):
    repo.open_pr({"a": "1"}).close()
    for pull, expected, words in [
        ("acme/shop#1", 2, "is closed"),
        ("acme/shop#2", 2, "acme/shop has no number 2"),
        ("acme/other#1", 1, "the App is not installed on `acme/other`"),
    ]:
        status, output = await doctor(pull)
        assert (status, words in output) == (expected, True), output


async def test_bad_arguments_send_nothing_and_lose_nothing(github, doctor, tmp_path):
    assert (await doctor("--sample", str(tmp_path)))[0] == 0
    (tmp_path / SAMPLE_PATH).write_text("mine")
    for args, words in [
        *(([pull], "OWNER/REPO#N") for pull in ("", "shop#1", "a/..#1", "a/b#0", "a/b#x", "a/b/c")),
        (["--write"], "needs a scratch pull request"),
        (["--sample", str(tmp_path)], "File exists"),
        (["--sample", str(tmp_path / "gone")], "is not a folder"),
    ]:
        status, output = await doctor(*args)
        assert (status, words in output) == (2, True), output
    assert (tmp_path / SAMPLE_PATH).read_text() == "mine"
    assert not github.requests
