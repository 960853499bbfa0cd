"""Where a check sends its reader."""

from tests.support.app import FLEET


async def test_a_check_links_to_the_change_that_it_judged(github, app):
    repo = github.create_repo("acme/shop", FLEET)
    pr = repo.open_pr({"a": "1"})
    await app.settle()
    assert pr.check.details_url == f"{github.web_url}/acme/shop/pull/{pr.number}/files"

    base, group = repo.branches["main"], pr.enqueue()
    await app.settle()
    (check,) = repo.checks(group)
    assert check.details_url == f"{github.web_url}/acme/shop/compare/{base}...{group}"
