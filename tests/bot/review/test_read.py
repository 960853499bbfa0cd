from bot.sandbox.git import Submodule
from tests.support.app import FLEET


async def test_a_submodule_named_like_an_agent_is_said_to_be_unread(github, app):
    pr = github.create_repo("acme/shop", FLEET).open_pr({".claude/agents/lib.md": Submodule()})
    await app.settle()
    assert pr.check.conclusion == "failure"
    assert "`not-read`" in pr.check.summary
