"""How the credentials file and the environment make the settings."""

import json
import re
from pathlib import Path

import pytest

from bot import settings as settings_module
from bot.cli.serve import ENVIRONMENT
from bot.errors import CannotRun
from bot.registration import Registration, Store
from bot.settings import NotRegistered, Settings
from tests.support.setup import ROOT, blank_env, reaudit


@pytest.fixture
def version_1(github):
    return {
        "version": 1,
        "app_id": "7",
        "private_key": github.private_key,
        "webhook_secret": "the stored secret",
        "api_url": "http://127.0.0.1:1/api/v3",
        "public_url": "http://127.0.0.1:2",
    }


@pytest.fixture
def load(tmp_path):
    def load(stored, **env):
        text = stored if isinstance(stored, str) else json.dumps(stored)
        (tmp_path / "credentials.json").write_text(text)
        return Settings.from_env({"REAUDIT_DATA_DIR": str(tmp_path), **env})

    return load


def test_the_file_gives_the_credentials_and_the_addresses(load, version_1):
    settings = load(version_1)
    assert settings.credentials.app_id == "7"
    assert settings.graphql_url == "http://127.0.0.1:1/api/graphql"
    assert settings.public_url == "http://127.0.0.1:2"
    assert "stored secret" not in repr(settings)


def test_a_variable_replaces_one_stored_value(load, version_1):
    credentials = load(version_1, REAUDIT_WEBHOOK_SECRET="new").credentials
    assert (credentials.app_id, credentials.webhook_secret) == ("7", "new")


def test_another_app_takes_nothing_from_the_file(github, load, version_1):
    with pytest.raises(CannotRun, match="REAUDIT_WEBHOOK_SECRET is not set"):
        load(version_1, REAUDIT_APP_ID="8")
    assert load(version_1, **github.env).public_url is None
    assert load("damaged", **github.env).credentials.app_id == str(github.app_id)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        *((text, "is damaged") for text in ("", "{", "[]", "{}", '{"version": "1"}')),
        ({"version": 2}, "newer reaudit"),
        ({"webhook_secret": None}, "no text for webhook_secret"),
        ({"private_key": "x"}, "credentials.json does not hold an RSA private key"),
    ],
)
def test_a_bad_file_never_reopens_set_up(load, version_1, change, words):
    with pytest.raises(CannotRun, match=words) as raised:
        load(change if isinstance(change, str) else version_1 | change)
    assert not isinstance(raised.value, NotRegistered)


def test_stored_credentials_are_never_replaced(tmp_path):
    store, first = Store(tmp_path), Registration(*"abcde")
    store.save(first)
    store.save(first)  # as after the download was put there by hand
    with pytest.raises(FileExistsError):
        store.save(Registration(*"vwxyz"))
    assert store.load() == first
    assert list(tmp_path.iterdir()) == [store.path]


@pytest.mark.parametrize(
    "names", [["REAUDIT_APP_ID", "REAUDIT_PRIVATE_KEY"], ["REAUDIT_WEBHOOK_SECRET"]]
)
async def test_partial_credentials_stop_start_up(github, tmp_path, names):
    env = blank_env(github, tmp_path) | {name: github.env[name] for name in names}
    status, output = await reaudit(env, "serve")
    assert status == 2
    assert "is not set" in output
    assert "/setup" not in output


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REAUDIT_WORKERS", "0"),
        ("REAUDIT_AUDIT_SECONDS", "2m"),
        ("REAUDIT_DRAIN_SECONDS", "9" * 5000),
        ("REAUDIT_PUBLIC_URL", "http://user:pass@127.0.0.1"),
        ("REAUDIT_DATABASE_URL", "postgresql://user:p@ss@127.0.0.1/jobs"),
    ],
)
def test_a_bad_setting_is_named(load, version_1, name, value):
    with pytest.raises(CannotRun, match=name):
        load(version_1, **{name: value})


def test_limits_are_settings(load, version_1):
    settings = load(version_1, REAUDIT_WORKERS="5", REAUDIT_AUDIT_SECONDS=" 30 ")
    assert (settings.workers, settings.audit_timeout) == (5, 30)


def test_every_setting_is_in_the_help_and_the_manual():
    source = Path(settings_module.__file__).read_text() + (ROOT / "bot/logs.py").read_text()
    manual = (ROOT / "docs/operations.md").read_text()
    names = set(re.findall(r"REAUDIT_\w+", source))
    assert set(re.findall(r"REAUDIT_\w+", ENVIRONMENT)) == names
    assert set(re.findall(r"REAUDIT_\w+", manual)) == names
