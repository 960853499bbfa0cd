"""The protocol, against a server of another project. Its model is too small to judge."""

import secrets
import socket
import subprocess
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from bot.language_model import ModelClient
from tests.support.adviser import NEW, OLD
from tests.support.files import cli, write

pytestmark = pytest.mark.model_server

FOLDER = Path(__file__).parents[2] / ".cache/model-server"
KEY = secrets.token_hex(16)


def wait_until_ready(server, url):
    while server.poll() is None:
        try:
            build_opener(ProxyHandler({})).open(f"{url}/health", timeout=5).close()
            return
        except OSError:
            time.sleep(0.5)
    pytest.fail("llama-server ended before it was ready")


@pytest.fixture(scope="module")
def url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [FOLDER / "llama/bin/llama-server", "--model", FOLDER / "model.gguf"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--api-key", KEY, "--offline"]
    command += ["--threads", "1", "--ctx-size", "4096", "--n-predict", "80", "--temp", "0"]
    with subprocess.Popen(command, env={}) as server:
        try:
            wait_until_ready(server, f"http://127.0.0.1:{port}")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


@pytest.fixture
def ask(url, tmp_path, monkeypatch):
    settings = {"URL": url, "API": "openai", "MODEL": "small", "KEY": KEY, "SECONDS": "200"}
    for name, value in settings.items():
        monkeypatch.setenv(f"REAUDIT_OPINION_{name}", value)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    project = write(tmp_path / "project", OLD | NEW)

    def ask():
        flags = "--no-user", "--second-opinion", "--card=database-doctor", "--format=json"
        run = cli("check", project, *flags)
        assert run.code == 0
        return run.json["second_opinion"]

    return ask


def test_the_models_own_words_come_back(url):
    client = ModelClient(url=url, api="openai", model="small", key=KEY, timeout=200)
    reply = client.ask("Answer in a few words.", "What is the capital of France?")
    assert "Paris" in reply.text and reply.input_tokens > 10 and reply.output_tokens


def test_each_kind_of_question_is_answered_and_then_cached(ask):
    first, second = ask(), ask()
    print(first)
    assert (first["calls"], first["unanswered"], first["stopped"]) == (3, 0, None)
    assert (second["calls"], second["cached"]) == (0, 3)
    assert second["definitions"] == first["definitions"]


def test_a_wrong_key_is_named(ask, monkeypatch):
    monkeypatch.setenv("REAUDIT_OPINION_KEY", "not-the-key")
    assert "Check `REAUDIT_OPINION_KEY`" in ask()["stopped"]
