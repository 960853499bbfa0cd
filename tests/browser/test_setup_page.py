"""Set-up in a real browser, from the printed link to a reviewed pull request."""

import pytest

from bot.sandbox.server import Sandbox
from tests.browser.chromium import browser, page  # noqa: F401
from tests.support.app import FLEET, REVIEWER, misspelt
from tests.support.serve import Server
from tests.support.setup import blank_env, reaudit, serving

pytestmark = pytest.mark.browser


async def finish(page, github, owner):  # noqa: F811
    await page.get_by_role("button", name="Continue to GitHub").click()
    await page.get_by_role("button", name=f"Create GitHub App for {owner}").click()
    await page.get_by_text("The App is running.").wait_for()
    await page.get_by_role("link", name="Install on repositories").click()
    await page.get_by_role("heading", name=f"Install {github.name}").wait_for()
    await reviewed(github, "acme/shop")


async def reviewed(github, name):
    pr = github.create_repo(name, FLEET).open_pr({REVIEWER: misspelt()})
    assert (await pr.wait_for_check(timeout=60)).conclusion == "failure"
    await github.wait_for(lambda: pr.reviews)
    assert pr.reviews[0].author == github.bot
    assert {request.path for request in github.refusals} <= {"/favicon.ico"}  # the browser's


async def test_a_user_registers_with_the_keyboard(github, page, tmp_path):  # noqa: F811
    hosts = set()
    page.on("request", lambda request: hosts.add("/".join(request.url.split("/")[:3])))
    async with Server(github, tmp_path) as server:
        server.env = blank_env(github, tmp_path / "data")
        server.env |= {"PORT": str(server.port), "REAUDIT_PUBLIC_URL": server.url}
        await server.start()
        await github.wait_for(lambda: server.said("token="))
        (link,) = [word for word in server.log.read_text().split() if "token=" in word]
        await page.goto(link)
        assert await page.get_by_label("Organisation name").is_hidden()
        for _ in range(4):  # the owner, the two fixed addresses, the name
            await page.keyboard.press("Tab")
        await page.keyboard.type("Shop <b> reviewer")
        await page.keyboard.press("Enter")
        await page.get_by_text("Shop <b> reviewer").wait_for()
        await page.get_by_role("link", name="Change the answers").click()
        await page.get_by_label("App name").fill("Shop reviewer")
        await page.keyboard.press("Enter")
        await finish(page, github, "your account")
        assert (await reaudit(server.env, "doctor"))[0] == 0
        await page.goto(link)
        assert await page.get_by_role("heading").inner_text() == "Set-up is closed"
        assert await server.stop() == 0
    assert github.bot == "shop-reviewer[bot]"
    assert hosts == {server.url, github.web_url}


async def test_an_organisation_on_an_enterprise_server(page, tmp_path):  # noqa: F811
    """The form, and then the stored file, give the sandbox's address and the server's own."""
    async with Sandbox(enterprise=True) as github:
        env = {k: v for k, v in blank_env(github, tmp_path).items() if not k.endswith("_URL")}
        await page.set_viewport_size({"width": 340, "height": 700})
        async with serving(github, env) as served:
            await page.goto(served.link)
            await page.get_by_label("An organisation").check()
            await page.get_by_label("GitHub Enterprise").check()
            await page.get_by_label("Server address").fill(github.web_url)
            await page.get_by_label("Public URL").fill(served.url)
            await page.get_by_role("button", name="Continue").click()

            await page.locator("#organization[aria-invalid]:focus").wait_for()
            assert await page.evaluate("document.documentElement.scrollWidth") <= 340
            await page.keyboard.type("acme")
            await page.keyboard.press("Enter")
            await finish(page, github, "acme")
        async with serving(github, env):
            await reviewed(github, "acme/after-a-restart")


@pytest.fixture
async def form(github, page, tmp_path):  # noqa: F811
    """The first page, which asks for the public URL. Gives the server."""
    env = blank_env(github, tmp_path)
    del env["REAUDIT_PUBLIC_URL"]
    async with serving(github, env) as served:
        await page.goto(served.link)
        yield served


async def answer(page, public_url):  # noqa: F811
    await page.get_by_label("An organisation").check()
    await page.get_by_label("Organisation name").fill("acme")
    await page.get_by_label("App name").fill("Shop reviewer")
    await page.get_by_label("Public URL").fill(public_url)
    async with page.expect_navigation():
        await page.keyboard.press("Enter")


async def answers_shown(page):  # noqa: F811
    assert await page.get_by_label("An organisation").is_checked()
    labels = "Organisation name", "App name", "Public URL"
    return [await page.get_by_label(label).input_value() for label in labels]


async def heading(page):  # noqa: F811
    return await page.get_by_role("heading", level=1).inner_text()


async def test_a_mistyped_address_is_refused_beside_its_field(page, form):  # noqa: F811
    for typed in ("https:/host", "https//host", "https://https://host", "https://a.example,com"):
        await answer(page, typed)
        assert await heading(page) == "Register the GitHub App"
        await page.locator("#public_url[aria-invalid]:focus").wait_for()
        assert await answers_shown(page) == ["acme", "Shop reviewer", typed]


async def test_plain_http_is_warned_of_outside_loopback(page, form):  # noqa: F811
    await answer(page, "http://reaudit.example.com")
    assert "without encryption" in await page.get_by_role("alert").inner_text(timeout=2000)
    await page.get_by_role("link", name="Change the answers").click()
    await answer(page, form.url)
    assert await heading(page) == "Create it on GitHub"
    assert await page.get_by_role("alert").count() == 0


async def test_back_and_reload_send_no_form_again(page, form):  # noqa: F811
    await answer(page, "https:/host")
    await answer(page, form.url)
    async with page.expect_navigation():
        await page.get_by_role("button", name="Continue to GitHub").click()
    methods = set()
    page.on("request", lambda request: methods.add(request.method))

    await page.go_back()
    await page.reload()
    assert await heading(page) == "Create it on GitHub"
    for _ in ("the refused answers", "the printed link"):
        await page.go_back()
        assert (await answers_shown(page))[:2] == ["acme", "Shop reviewer"]
    await page.reload()
    assert await answers_shown(page) == ["acme", "Shop reviewer", form.url]
    assert methods == {"GET"}


async def test_starting_again_keeps_the_answers(github, page, form):  # noqa: F811
    await answer(page, form.url)
    await page.get_by_role("button", name="Continue to GitHub").click()
    await page.get_by_role("heading", name="Create GitHub App").wait_for()
    github.clock.advance(3601)
    await page.get_by_role("button", name="Create GitHub App for acme").click()
    await page.get_by_role("link", name="Start again").click()
    assert await answers_shown(page) == ["acme", "Shop reviewer", form.url]


async def test_the_last_page_can_be_reloaded(github, page, form):  # noqa: F811
    await answer(page, form.url)
    await page.get_by_role("button", name="Continue to GitHub").click()
    await page.get_by_role("button", name="Create GitHub App for acme").click()
    await page.get_by_text("The App is running.").wait_for()
    await page.reload()
    await page.get_by_role("link", name="Install on repositories").click(timeout=2000)
    assert await heading(page) == "Install Shop reviewer"
