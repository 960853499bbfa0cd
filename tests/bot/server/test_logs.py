"""The log of a real process: one record to a line, with the delivery, and with no secret."""

import json
import subprocess
import sys

import jwt
import pytest

from tests.support.app import FLEET, REVIEWER, misspelt
from tests.support.serve import BRISK, ROOT, Server
from tests.support.setup import free_port, reaudit, visit

PASSWORD = "pa'ss/wörd\\9"
FORGED = '\n2030-01-01T00:00:00.000+00:00 info forged\r\u2028{"message": "forged"}\x1b[2J'
# Every way in which a library or a crash can write, each with the text from standard input.
NOISE = """
import logging, os, sys, threading, warnings
from bot import logs
logs.start(os.environ)
from dbos._logger import dbos_logger, init_logger
init_logger()
text = sys.stdin.buffer.read().decode()
def fail(*_):
    try:
        raise ValueError(text)
    except ValueError as error:
        raise RuntimeError("failed") from error
class Leftover:
    __del__ = fail
log = logging.getLogger("library")
log.info("%s", text)
log.info("%r", text)
log.info("%d", text)
dbos_logger.warning(text)
warnings.warn(text)
try:
    fail()
except RuntimeError:
    log.exception("failed")
thread = threading.Thread(target=fail)
thread.start()
thread.join()
Leftover()
"""
RECORDS = 8


def noise(text, **env):
    command = [sys.executable, "-c", NOISE]
    done = subprocess.run(command, input=text.encode(), env=env, cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stderr.decode()


@pytest.mark.parametrize("style", ["json", "text"])
async def test_no_secret_is_written_and_no_line_is_forged(github, style):
    token = f"ghs_4242_{'a' * 40}.{'b-_' * 30}.TOKENEND"
    signed = jwt.encode({"iss": "4242"}, github.private_key, "RS256")
    secrets = [github.webhook_secret, "the old secret", PASSWORD, token, signed, github.private_key]
    others = "postgresql://u:OTHER@db/x password=OTHER /setup/callback?code=OTHER&state=OTHER"
    output = noise(
        f"before {' '.join(secrets)} {others} after{FORGED}",
        REAUDIT_LOG_FORMAT=style,
        REAUDIT_WEBHOOK_SECRET=github.webhook_secret,
        REAUDIT_WEBHOOK_SECRET_PREVIOUS="the old secret",
        REAUDIT_DATABASE_URL="postgresql://me:pa'ss%2Fw%C3%B6rd%5C9@127.0.0.1/jobs",
    )
    key_line = github.private_key.splitlines()[3]
    for piece in (*secrets[:2], "ss/w", "TOKENEND", signed[-20:], key_line, "OTHER", "\x1b"):
        assert piece not in output
    assert output.count("before") == output.count(" after") == RECORDS
    records = [line for line in output.splitlines() if not line.startswith("    ")]
    assert len(records) == RECORDS
    if style == "json":
        assert "dbos" in {json.loads(line)["logger"] for line in records}


async def test_each_record_of_a_job_carries_its_delivery(github, tmp_path):
    async with Server(github, tmp_path, **BRISK) as server:
        server.env["REAUDIT_LOG_LEVEL"] = "debug"
        await server.start()
        github.faults.add(502, "GET */pulls/*")
        pr = github.create_repo("acme/shop", FLEET).open_pr({REVIEWER: misspelt()})
        await github.wait_for(lambda: server.said("acme/shop#1"), 60)
        await visit(f"{server.url}/webhook", "POST", headers={"X-GitHub-Delivery": '"} {"'})
        assert await server.stop() == 0
    assert pr.check.conclusion == "failure"
    output = server.log.read_text()
    records = [json.loads(line) for line in output.splitlines()]
    guid = next(d.guid for d in github.deliveries if d.event == "pull_request")
    for words in ("is queued for", "trying again", "acme/shop#1"):
        assert [r["delivery"] for r in records if words in r["message"]] == [guid]
    assert "delivery" not in records[-1]
    for secret in (*github.tokens, github.webhook_secret, github.private_key.splitlines()[3]):
        assert secret not in output


@pytest.mark.parametrize("url", ["me:open-sesame@127.0.0.1:{}/jobs", "me:open-sesame@127.0.0.1:x"])
async def test_a_start_that_fails_keeps_the_password(github, tmp_path, url):
    env = Server(github, tmp_path, f"postgresql://{url.format(free_port())}").env
    status, output = await reaudit(env, "serve")
    assert status == 2
    assert "the job database cannot be opened" in output
    assert "sesame" not in output
