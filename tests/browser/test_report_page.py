import pytest

from bot.render.html.page import render_html
from tests.browser.chromium import browser, page  # noqa: F401
from tests.browser.fleet import ACTIVE, FLEET, HOSTILE, crowd
from tests.support.files import agent, report

pytestmark = pytest.mark.browser
# The lowest contrast of any text against the nearest background that is painted.
CONTRAST = """() => {
  const pen = document.createElement("canvas").getContext("2d");
  const paint = (colour) => {
    pen.clearRect(0, 0, 1, 1); pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data];
  };
  const light = (rgb) => [0.2126, 0.7152, 0.0722].reduce(
    (sum, weight, i) => sum + weight * ((rgb[i] / 255 + 0.055) / 1.055) ** 2.4, 0.05);
  const behind = (node) => {
    const rgb = paint(getComputedStyle(node).backgroundColor);
    return rgb[3] ? rgb : behind(node.parentElement);
  };
  return Math.min(...[...document.querySelectorAll("main *")].map((node) => {
    const [a, b] = [light(paint(getComputedStyle(node).color)), light(behind(node))];
    return Math.max(a, b) / Math.min(a, b);
  }));
}"""


@pytest.fixture
def show(page, tmp_path):  # noqa: F811
    async def load(files):
        file = tmp_path / "report.html"
        file.write_text(render_html(report(files, name=ACTIVE)), encoding="utf-8")
        page.on("request", lambda request: requests.append(request.url))
        await page.goto(file.as_uri())
        return page

    requests = []
    yield load
    assert len(requests) == 1  # the page itself


async def column(shown, number):
    return await shown.locator(f"#fleet tbody tr > :nth-child({number})").all_inner_texts()


async def names(shown):
    return await shown.locator("#fleet tbody button").all_inner_texts()


async def test_the_table_starts_with_the_worst_and_sorts_both_ways(show):
    shown = await show(FLEET)
    assert (await names(shown))[0] == "threat-modeller"
    await shown.get_by_role("button", name="Name", exact=True).click()
    assert await names(shown) == sorted(await names(shown))
    for reverse, order in ((False, "ascending"), (True, "descending")):
        await shown.get_by_role("button", name="Score", exact=True).click()
        scores = [text.split()[0].split("/") for text in await column(shown, 5)]
        shares = [int(points) / int(top) for points, top in scores]
        assert shares == sorted(shares, reverse=reverse)
        assert await shown.locator("[aria-sort]").get_attribute("aria-sort") == order


async def test_search_and_filters_combine(show):
    shown = await show(FLEET)
    await shown.get_by_label("Search").fill("LOG")
    assert await names(shown) == ["log-finder", "log-finder"]
    await shown.locator("[name=standing]").select_option("shadowed")
    assert await shown.locator("output").inner_text() == "1 of 11"
    await shown.locator("[name=kind]").select_option("skill")
    assert await names(shown) == []


async def test_a_card_opens_from_the_map_by_keyboard_and_gives_the_focus_back(show):
    shown = await show(FLEET)
    await shown.locator(".map").get_by_role("button", name="pr-reviewer").press("Enter")
    card = await shown.get_by_role("dialog", name="pr-reviewer").inner_text()
    assert "Priority fixes" in card
    assert "description-overlap" in card  # reported on the other file of the pair
    await shown.keyboard.press("Escape")
    assert not await shown.locator("dialog").is_visible()
    assert await shown.evaluate("document.activeElement.textContent") == "pr-reviewer"


async def test_the_charts_have_words(show):
    shown = await show(FLEET)
    assert (
        await shown.get_by_role("img", name="code-reviewer and pr-reviewer: overlap").count() == 1
    )
    assert await shown.get_by_role("img", name="points").count() == 2


async def test_hostile_names_stay_text_in_every_card(show):
    shown = await show(HOSTILE)
    assert "<img src=x" in await shown.title()
    for button in await shown.locator("#fleet tbody button").all():
        name = await button.text_content()
        await button.click()
        assert await shown.locator("#card-title").text_content() == name
        assert await shown.locator("img, dialog b").count() == 0
        await shown.get_by_role("button", name="Close").click()
    assert any("</script></template>" in name for name in await names(shown))


async def test_the_policy_stops_a_script_that_is_not_the_pages(browser):  # noqa: F811
    opened = await browser.new_page()
    added = "<script>document.title = 'ran'</script></body>"
    await opened.set_content(render_html(report(FLEET)).replace("</body>", added))
    assert await opened.title() != "ran"
    assert await opened.locator("output").inner_text() == "11 of 11"


@pytest.mark.parametrize("scheme", ["light", "dark"])
async def test_it_is_legible_and_fits_a_phone(show, scheme):
    shown = await show(FLEET | HOSTILE)
    await shown.emulate_media(color_scheme=scheme)
    await shown.set_viewport_size({"width": 375, "height": 700})
    background = await shown.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (background == "rgb(255, 255, 255)") == (scheme == "light")
    assert await shown.evaluate(CONTRAST) >= 4.5
    assert await shown.evaluate("document.documentElement.scrollWidth") <= 375


async def test_a_large_fleet_is_searched_beyond_the_rows_on_show(show):
    files = crowd(1400)
    shown = await show(files)
    assert len(await names(shown)) == 100
    await shown.get_by_label("Search").fill(max(files))
    assert len(await names(shown)) == 1
    await shown.get_by_label("Search").fill("")
    await shown.get_by_role("button", name="Show all 1,400").click()
    assert len(await names(shown)) == 1400


async def test_the_filters_and_the_table_agree_after_back_and_forward(page, tmp_path):  # noqa: F811
    report_file, other = tmp_path / "report.html", tmp_path / "other.html"
    report_file.write_text(render_html(report(FLEET)), encoding="utf-8")
    other.write_text("Elsewhere")
    for file in (other, report_file):
        await page.goto(file.as_uri())
    await page.get_by_label("Search").fill("log")
    await page.locator("[name=standing]").select_option("shadowed")
    await page.go_back()
    await page.go_forward()
    await page.wait_for_function("() => document.querySelector('#search').value")
    await page.get_by_text("1 of 11", exact=True).wait_for(timeout=3000)
    assert await page.locator("[name=standing]").input_value() == "shadowed"
    assert await names(page) == ["log-finder"]


async def test_a_phone_shows_every_cell_without_scrolling_sideways(show):
    shown = await show(FLEET | HOSTILE)
    await shown.set_viewport_size({"width": 340, "height": 700})
    edges = "cells => cells.map(cell => cell.getBoundingClientRect().right)"
    assert max(await shown.locator("#fleet th, #fleet td").evaluate_all(edges)) <= 340
    for number in (5, 6):  # the score and the standing
        assert await shown.locator(f"#fleet tbody tr > :nth-child({number})").last.is_visible()


async def test_show_all_hands_the_focus_to_the_first_new_row(show):
    shown = await show(crowd(130))
    await shown.get_by_role("button", name="Show all").press("Enter")
    focused = await shown.evaluate("document.activeElement.textContent")
    assert focused[:50] == (await names(shown))[100]


async def test_search_is_the_first_stop_and_has_a_key(show):
    shown = await show(FLEET)
    for keys in (["Tab", "Enter"], ["Tab", "Tab", "Tab", "Tab", "/"]):
        for key in keys:
            await shown.keyboard.press(key)
        assert await shown.evaluate("document.activeElement.id") == "search"
    await shown.keyboard.type("skills/seed")
    assert await names(shown) == ["seed-data"]


async def test_a_neighbour_opens_its_own_card(show):
    shown = await show(FLEET)
    await shown.locator("#fleet").get_by_role("button", name="pr-reviewer").click()
    neighbours = shown.locator("dialog h3:text('Closest neighbours') + ul")
    await neighbours.get_by_role("button", name="code-reviewer").click(timeout=3000)
    assert await shown.locator("#card-title").inner_text() == "code-reviewer"
    await shown.keyboard.press("Escape")
    assert await shown.evaluate("document.activeElement.textContent") == "pr-reviewer"


async def test_standing_sorts_from_the_worst_to_the_best(show):
    shown = await show(FLEET | {".claude/agents/late.md": "\n" + agent("late")})
    await shown.get_by_role("button", name="Standing", exact=True).click()
    tones = "cells => cells.map(cell => [...cell.children].map(badge => badge.classList[1]))"
    cells = await shown.locator("#fleet tbody tr > :nth-child(6)").evaluate_all(tones)
    ranks = [min(map(["error", "warning", "fair", "good"].index, cell)) for cell in cells]
    assert (ranks, len(set(ranks)) > 2) == (sorted(ranks), True)
    assert "skipped" in (await column(shown, 6))[0]


async def test_the_card_of_a_definition_that_a_manifest_costs_gives_the_reason(show):
    manifest = {"kit/.claude-plugin/plugin.json": '{"name": "kit", "agents": 5}'}
    shown = await show(manifest | {"kit/agents/alpha.md": agent("alpha")})
    assert "1 definition, alpha," in await shown.locator(".findings").inner_text()
    await shown.locator("#fleet").get_by_role("button", name="alpha").click()
    facts = await shown.locator("dialog dl").inner_text()
    assert "Because of kit/.claude-plugin/plugin.json: agents is not a path" in facts
