"""Draw the set-up form for the manual: `python -m tests.browser.setup_screenshot FILE`."""

import asyncio
import sys

from bot.setup.pages import SetupForm
from tests.browser.chromium import chromium


async def main(path):
    typed = {"owner": "organization", "organization": "acme"}
    async with chromium() as browser:
        page = await browser.new_page(viewport={"width": 720, "height": 400})
        await page.set_content(SetupForm(typed, {}).page("", None, None).text)
        await page.screenshot(path=path, full_page=True)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
