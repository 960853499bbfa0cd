"""Every relative link in the README and the manual leads to a file, and to a heading in it."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    tokens = parse(page)
    headings = [tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for block in parse(page):
        for token in block.children or []:
            if address := token.attrGet("href") or token.attrGet("src"):
                yield address


def dead_links(page):
    dead = []
    for link in links(page):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists() or (url.fragment and url.fragment not in anchors(target)):
            dead.append(link)
    return dead


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_resolves(page):
    assert dead_links(page) == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / urlsplit(link).path for link in links(ROOT / "README.md")}
    manual = [page for page in PAGES[1:] if page.parent.name != "examples"]
    assert [page for page in manual if page not in linked] == []


def test_a_missing_file_or_heading_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `top`\n\n[a](#the-top) [b](page.md#end) ![c](gone.png) `[d](code.md)`\n")
    assert dead_links(page) == ["page.md#end", "gone.png"]
