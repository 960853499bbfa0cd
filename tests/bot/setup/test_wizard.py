"""Set-up over HTTP: what it refuses, and that it never loses what GitHub has issued."""

import asyncio
import base64
import json
import shutil
import stat

import pytest

from bot.errors import CannotRun
from bot.settings import Settings
from rules.checks.registry import all_rules
from tests.support.app import FLEET, REVIEWER, misspelt
from tests.support.setup import blank_env, create_at_github, free_port, serving, visit

CONVERSION = "POST */conversions"


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def env(github, data):
    return blank_env(github, data)


@pytest.fixture
async def served(github, env):
    async with serving(github, env) as served:
        yield served


def break_folder(data):
    """Permissions do not stop root, so a file takes the folder's place. Returns the cure."""
    away = data.rename(data.with_name("away"))
    data.touch()
    return lambda: (data.unlink(), away.rename(data))


async def test_from_nothing_to_a_review_and_closed_for_good(github, env, data):
    async with serving(github, env) as served:
        assert (await visit(f"{served.url}/healthz")).status == 200
        assert (await visit(f"{served.url}/readyz")).status == 503
        assert (await visit(f"{served.url}/webhook", "POST", data="{}")).status == 503
        link, form = served.link, await visit(served.link)
        second_tab = await create_at_github(link)
        back = await create_at_github(link, owner="organization", organization="acme")

        done = await visit(back)
        assert "reaudit-acme is registered" in done.text
        assert (await visit(f"{served.url}/readyz")).status == 200
        assert "Install reaudit-acme" in (await done.click("Install on repositories")).text
        assert github.webhook_secret not in done.source
        assert stat.S_IMODE((data / "credentials.json").stat().st_mode) == 0o600
        assert stat.S_IMODE(data.stat().st_mode) == 0o700
        assert [p.name for p in data.iterdir() if "sqlite" not in p.name] == ["credentials.json"]
        pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
        assert (await pr.wait_for_check()).conclusion == "failure"
        again = [await visit(link), await form.submit(), await visit(second_tab)]
        again.append(await visit(back.update_query(state="another")))
        assert {page.status for page in again} == {404}
        assert (await visit(back)).links == done.links
    async with serving(github, env) as served:
        assert served.shown == []
        assert "Set-up is closed" in (await visit(link)).text
        assert (await visit(f"{served.url}/readyz")).status == 200
    assert not github.refusals


async def test_a_wrong_token_or_state_gets_nothing(github, served, data):
    form, back = await visit(served.link), await create_at_github(served.link)
    token = form.fields["token"]
    for wrong in ("", "é", token[:-1], "../token"):
        pages = [
            await visit(f"{served.url}/setup", params={"token": wrong}),
            await form.submit(token=wrong),
            await visit(back.update_query(state=wrong)),
        ]
        assert [(page.status, token in page.source) for page in pages] == [(403, False)] * 3
    assert (await visit(back.update_query(state=token))).status == 403
    assert (await visit(back.update_query(code="../app"))).status == 400
    assert (await form.submit(name="x" * 20_000)).status == 413
    assert not github.requests
    assert not (data / "credentials.json").exists()


async def test_bad_answers_come_back_as_text(served):
    typed = '"><script>alert(1)</script>'
    page = await (await visit(served.link)).submit(owner="organization", organization=typed)
    assert page.status == 400
    assert "as it appears in its URL" in page.text
    assert page.fields["organization"] == typed
    assert "<script" not in page.source


async def test_an_answer_too_long_for_an_address_is_still_refused_on_the_form(served):
    page = await (await visit(served.link)).submit(name="x" * 10_000)
    assert (page.status, "34 printable characters" in page.text) == (400, True)


async def test_a_mistyped_setting_is_not_registered(github, env):
    async with serving(github, env | {"REAUDIT_PUBLIC_URL": "https://https://host"}) as served:
        page = await (await visit(served.link)).submit()
    assert (page.status, "Give an address such as" in page.text) == (400, True)


async def test_the_home_page_explains_the_app_and_gives_no_token_away(served):
    page = await visit(served.url)
    assert (page.status, "not set up yet" in page.text) == (200, True)
    assert served.link.partition("token=")[2] not in page.source

    await visit(await create_at_github(served.link))
    page = await visit(served.url)
    assert "not set up yet" not in page.text
    assert "/reaudit keep NAME" in page.text
    assert all(f'id="{rule}"' in page.source for rule in all_rules())


async def test_the_answers_can_be_changed_and_settings_cannot(github, served):
    other = f"http://127.0.0.1:{free_port()}"
    form = await visit(served.link)
    page = await form.submit(name="Ours", public_url=other, github="enterprise", server=other)
    assert page.manifest["hook_attributes"]["url"] == f"{served.url}/webhook"
    assert page.manifest["default_permissions"] == github.permissions
    assert str(page.action).startswith(f"{github.web_url}/settings/apps/new?state=")
    assert (await page.click("Change the answers")).fields["name"] == "Ours"


async def test_a_name_that_was_changed_at_github_is_followed(github, served):
    back = await create_at_github(served.link, name="taken")
    github.manifest_codes[back.query["code"]][0]["name"] = "Free name"
    done = await visit(back)
    assert "Free name is registered" in done.text
    assert (await done.click("Install on repositories")).status == 200


async def test_an_expired_code_leads_back_to_the_start(github, served):
    back = await create_at_github(
        served.link, owner="organization", organization="acme", name="Ours"
    )
    github.clock.advance(3601)
    page = await visit(back)
    assert page.status == 400
    assert "works once, and for an hour" in page.text
    form = await page.click("Start again")
    assert "Who will own the App?" in form.text
    assert (form.fields["organization"], form.fields["name"]) == ("acme", "Ours")


@pytest.mark.parametrize("fault", [502, "drop", "secondary-403"])
async def test_an_outage_at_github_can_be_retried(github, served, fault):
    github.faults.add(fault, CONVERSION)
    page = await visit(await create_at_github(served.link))
    assert page.status == 503
    assert "is registered" in (await page.click("Try again")).text


async def test_a_folder_that_cannot_be_written_stops_start_up(github, env, data):
    data.touch()
    with pytest.raises(CannotRun, match="cannot be written"):
        async with serving(github, env):
            pass


async def test_the_code_is_not_spent_until_the_folder_takes_a_file(github, served, monkeypatch):
    back = await create_at_github(served.link)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full_disk)
        page = await visit(back)
    assert "No space left" in page.text
    assert not github.requests
    assert "is registered" in (await page.click("Try again")).text


def full_disk(_):
    raise OSError(28, "No space left on device")


async def test_credentials_that_cannot_be_stored_are_kept_and_offered(github, served, data):
    back, cures = await create_at_github(served.link), []
    github.faults.add(lambda: cures.append(break_folder(data)), CONVERSION)
    page = await visit(back)
    assert page.status == 500
    offered = base64.b64decode(page.links["Download the credentials"].partition(",")[2])
    assert json.loads(offered)["private_key"] == github.private_key

    cures[0]()
    assert "is registered" in (await page.click("Try again")).text
    assert (data / "credentials.json").read_bytes() == offered
    assert len(github.requests) == 1


async def test_a_secret_is_made_if_github_issues_none(github, env, served):
    github.webhook_secret = ""
    done = await visit(await create_at_github(served.link))
    secret = Settings.from_env(env).credentials.webhook_secret
    assert len(secret) == 64
    assert secret in done.text
    reloaded = await visit(done.url)
    assert secret not in reloaded.source
    assert "webhook_secret in the credentials file" in reloaded.text

    repo = github.create_repo("acme/shop", FLEET)
    repo.open_pr({"a": "1"})
    await github.delivered()
    assert {delivery.status for delivery in github.deliveries} == {401}
    github.webhook_secret = secret
    assert (await repo.open_pr({"b": "1"}).wait_for_check()).conclusion == "success"


async def test_a_public_url_may_be_given_as_the_webhooks(github, env):
    webhook_url = env["REAUDIT_PUBLIC_URL"] + "/webhook"
    async with serving(github, env | {"REAUDIT_PUBLIC_URL": webhook_url}) as served:
        assert "The App is running" in (await visit(await create_at_github(served.link))).text
    assert github.webhook_urls == [webhook_url]


async def test_set_up_outlives_a_restart(github, env):
    async with serving(github, env) as first:
        back = await create_at_github(first.link)
    async with serving(github, env) as second:
        assert second.link == first.link
        assert "The App is running" in (await visit(back)).text


@pytest.mark.parametrize("who_leaves", ["browser", "server"])
async def test_a_code_that_is_being_spent_is_spent_to_the_end(github, env, data, who_leaves):
    asked = asyncio.Event()

    async def slowly():
        asked.set()
        await asyncio.sleep(0.3)

    github.faults.add(slowly, CONVERSION)
    async with serving(github, env) as served:
        browser = asyncio.create_task(visit(await create_at_github(served.link)))
        await asked.wait()
        if who_leaves == "browser":
            browser.cancel()
            await github.wait_for((data / "credentials.json").exists)
    await asyncio.wait([browser])
    assert Settings.from_env(env).credentials.app_id == str(github.app_id)


async def test_a_broken_database_is_named_and_the_credentials_stay(github, env, data):
    with pytest.raises(CannotRun, match="not a database"):
        async with serving(github, env) as served:
            (data / "jobs.sqlite").write_text("not a database" * 100)
            page = await visit(await create_at_github(served.link))
    assert "The App has not started: the job database cannot be opened" in page.text
    assert Settings.from_env(env).credentials.webhook_secret == github.webhook_secret


async def test_a_link_is_not_valid_for_another_data_folder(github, env, data):
    async with serving(github, env) as first:
        shutil.rmtree(data)
    async with serving(github, env):
        assert (await visit(first.link)).status == 403
