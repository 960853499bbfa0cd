"""The Action installs all that `reaudit check` can import, and no more."""

from tests.support.requirements import ROOT, pins_for_check


def test_the_actions_pins_are_those_that_check_imports():
    stored = (ROOT / "deploy/requirements-check.txt").read_text()
    assert stored == pins_for_check(), "Run `make requirements`."


def test_check_needs_nothing_of_the_server():
    pins = pins_for_check()
    assert "ruamel-yaml==" in pins
    assert not [name for name in ("aiohttp", "cryptography", "dbos", "sqlalchemy") if name in pins]
