"""A sandbox GitHub, and the real App receiving its webhooks."""

import logging
import os

import pytest

from bot.sandbox.server import Sandbox
from tests.sandbox.loopback import loopback_only  # noqa: F401

# Otherwise DBOS logs to the stream that its first test captures, and fails once that is closed.
logging.getLogger("dbos").addHandler(logging.NullHandler())


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, because the App's tests also wait for its timers."""
    if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ:
        return None
    return (os.cpu_count() or 1) + 1


@pytest.fixture
async def github():
    async with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
async def app(github, tmp_path):
    """A test fails if GitHub had to refuse a request, or if the bot's text came alive."""
    from tests.support.app import AppUnderTest  # late: most tests need no server

    async with AppUnderTest(github, tmp_path / "data") as app:
        yield app
    assert not github.refusals or app.expects_refusals
    assert not github.fired()
