"""The page of `eval run --format html`, in a real browser."""

import pytest

from tests.browser.chromium import browser, page  # noqa: F401
from tests.support.eval_bench import TARGET, bench, task  # noqa: F401
from tests.support.files import agent

pytestmark = pytest.mark.browser
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def address(bench):  # noqa: F811
    tasks = [task("migrate", success=[{"file_exists": "made"}]), task(HOSTILE)]
    bench.suite(*tasks, forbidden=[{"preset": "recursive-delete"}])
    bench.write({TARGET: agent("migrator", body="Be careful.")})
    work = ["when", ["careful", "touch made"]]
    bench.order({"migrate": ["cat " + "schema/" * 40, work, "rm -rf cache"]})
    file = bench.root / "evals.html"
    file.write_text(bench.run("--without", "--repeats", "2", "--format", "html").out)
    return file.as_uri()


async def test_paths_stand_side_by_side_and_nothing_is_loaded(page, address):  # noqa: F811
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    await page.goto(address)
    runs = page.locator("details").first.locator("article")
    without, head = [await runs.nth(n).bounding_box() for n in (0, 1)]
    assert without["y"] == head["y"] and without["x"] + without["width"] < head["x"]
    assert await runs.nth(1).locator(".apart code").all_inner_texts() == ["touch made"]
    assert "forbidden" in await runs.nth(1).locator("li").last.inner_text()
    assert await page.locator("summary b").last.inner_text() == HOSTILE
    assert asked == [address]


async def test_it_fits_a_phone(page, address):  # noqa: F811
    await page.set_viewport_size({"width": 375, "height": 700})
    await page.goto(address)
    assert await page.evaluate("document.documentElement.scrollWidth") <= 375
