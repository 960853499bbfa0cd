"""`reaudit doctor` against the sandbox."""

import asyncio
import os

import pytest

from bot.cli.main import main
from bot.registration import Registration, Store
from tests.support.app import FLEET
from tests.support.setup import blank_env, free_port, reaudit


@pytest.fixture
def doctor(app, github, monkeypatch, capsys):
    """Runs beside the App, which holds the SQLite file. Gives the status and the lines by topic."""
    github.create_repo("acme/shop", FLEET)

    async def doctor(**changes):
        env = app.env | {"REAUDIT_PUBLIC_URL": app.running.url} | changes
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", env)
            status = await asyncio.to_thread(main, ["doctor"])
        return status, " ".join(capsys.readouterr().out.split())

    return doctor


async def test_a_sound_app_has_nothing_to_mend(github, app):
    await github.create_repo("acme/shop", FLEET).open_pr({"a": "1"}).wait_for_check()
    await app.settle()
    before = len(github.requests)
    status, output = await reaudit(app.env | {"REAUDIT_PUBLIC_URL": app.running.url}, "doctor")
    topics = "key permissions events webhook server deliveries installations database"
    assert [line.split()[:2] for line in output.splitlines()[:-2]] == [
        ["ok", topic] for topic in topics.split()
    ]
    assert status == 0
    assert {request.method for request in github.requests[before:]} == {"GET"}


async def test_a_key_of_another_app(app, doctor):
    app.expects_refusals = True
    status, output = await doctor(REAUDIT_APP_ID="1")
    assert status == 1
    assert "mend key GitHub answered 401" in output
    assert "ok database" in output


async def test_missing_and_needless_permissions_and_events(github, doctor):
    github.permissions |= {"checks": "read", "contents": "write"}
    github.repos["acme/shop"].installation.permissions = dict(github.permissions)
    github.events = ["pull_request", "pull_request_review_comment", "merge_group"]
    status, output = await doctor()
    assert status == 1
    assert "mend permissions the App lacks `checks: write` Grant" in output
    assert "note permissions reaudit has no use for `contents: write`" in output
    assert "mend events the App is not sent `issue_comment` Subscribe" in output
    assert f"{github.web_url}/organizations/acme/settings/apps/reaudit/permissions" in output
    assert "2 things to mend" in output


async def test_pending_permissions_are_found_on_any_page(github, doctor):
    for number in range(100):
        github._installation(f"account-{number}")
    late = github.create_repo("late/x", FLEET).installation
    del late.permissions["merge_queues"]
    github.repos["acme/shop"].installation.suspended = True
    status, output = await doctor()
    assert status == 1
    assert "mend installations `late` has not accepted `merge_queues: read`" in output
    assert f"/settings/installations/{late.id}" in output
    assert "note installations `acme` is suspended" in output
    assert "up to date on 100 accounts" in output


async def test_an_app_that_is_installed_nowhere(github, doctor):
    github.installations.clear()
    status, output = await doctor()
    assert status == 1
    assert f"Install it at {github.web_url}/apps/reaudit/installations/new" in output


async def test_a_webhook_that_goes_elsewhere_and_is_not_signed(github, app, doctor):
    github.hook_url, github.webhook_secret = f"{app.running.url}/hook\x1b[2J", ""
    status, output = await doctor()
    assert status == 1
    assert f"/hook\\x1b[2J`, not to `{app.running.webhook_url}`" in output
    assert "GitHub signs nothing" in output


async def test_a_mistyped_address_that_was_registered_is_named_and_not_called(github, doctor):
    github.hook_url = "https://https://host/webhook"
    status, output = await doctor(REAUDIT_PUBLIC_URL="https://https://host")
    assert status == 1
    assert "mend webhook `https://https://host/webhook` is mistyped" in output
    assert "mend server its address, `https://https://host`, is mistyped" in output


async def test_a_webhook_without_encryption_is_noted(github, doctor):
    github.hook_url = "http://reaudit.example/webhook"
    status, output = await doctor(REAUDIT_PUBLIC_URL="")
    assert (status, "note webhook GitHub delivers without encryption" in output) == (0, True)


async def test_secrets_that_differ(github, doctor):
    github.webhook_secret = "what GitHub has"
    github.repos["acme/shop"].open_pr({"a": "1"})
    await github.delivered()
    status, output = await doctor(REAUDIT_WEBHOOK_SECRET="what the doctor has")
    assert status == 1
    assert "mend server it refuses this webhook secret" in output
    assert "Give GitHub and reaudit the same secret" in output


async def test_a_server_that_cannot_be_reached_from_here_is_only_a_note(github, doctor):
    url = f"http://127.0.0.1:{free_port()}"
    github.hook_url = f"{url}/webhook"
    status, output = await doctor(REAUDIT_PUBLIC_URL=url)
    assert status == 0
    assert "note server" in output


async def test_an_outage_is_not_a_verdict(github, doctor):
    github.faults.add(503, "GET /app/installations", times=None)
    status, output = await doctor()
    assert status == 2
    assert "unknown installations GitHub answered 503" in output
    assert "Nothing to mend" not in output


async def test_databases_that_do_not_work(doctor, tmp_path):
    (tmp_path / "bad").write_text("not a database" * 100)
    for url, words in [
        (f"sqlite:///{tmp_path}/bad", "is damaged"),
        (f"sqlite:///{tmp_path}/bad/jobs", "cannot be written"),
        (f"postgresql://me:open-sesame@127.0.0.1:{free_port()}/open-sesame", "cannot be opened"),
    ]:
        status, output = await doctor(REAUDIT_DATABASE_URL=url)
        assert (status, words in output, "sesame" in output) == (1, True, False)
    assert (await doctor(REAUDIT_DATA_DIR=str(tmp_path / "new")))[0] == 0
    assert not (tmp_path / "new").exists()


async def test_credentials_that_others_can_read(doctor, tmp_path):
    store = Store(tmp_path / "data")
    store.save(Registration(*"abcde"))
    store.path.chmod(0o644)
    status, output = await doctor()
    assert status == 1
    assert f"chmod 600 {store.path}" in output


async def test_with_no_credentials_it_cannot_run(github, tmp_path):
    status, output = await reaudit(blank_env(github, tmp_path), "doctor")
    assert status == 2
    assert "Run `reaudit serve`" in output
