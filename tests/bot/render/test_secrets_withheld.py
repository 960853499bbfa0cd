"""No secret leaves in any output, whichever rule's finding lies on its line."""

import json
import logging
import subprocess

import pytest

from bot.cli.output import FORMATS
from rules.formats.secrets import KnownSecrets
from tests.support.adviser import serve_adviser
from tests.support.app import FLEET, AppUnderTest
from tests.support.files import agent, cli, report, write
from tests.support.keys import noise, vendor_keys
from tests.support.screening import SKILL, hooked, served, skill, tags

KEYS = vendor_keys()
TOKEN, PRIVATE, BEARER = KEYS["GitHub Token"], KEYS["Private Key"], noise(34)
PASSWORD, OLD, TAGGED = "Tulip" + "Qx47zB", KEYS["Stripe Access Key"], KEYS["GitLab Token"]
SECRETS = [TOKEN[4:], BEARER, PASSWORD, OLD[8:], TAGGED[6:], *PRIVATE.split("\n")[1:-1]]
SYNC = f"Use when syncing invoices to the ledger with {TOKEN} each night."
LONG = "m" * 100
BASE = {".claude/agents/old.md": agent("old", extra=f"model: {OLD}\n")}
FILES = {
    # Its fix, and the excerpt, would hold the whole line.
    ".claude/agents/typo.md": agent("typo", extra=f"model: sonet # {TOKEN}\n"),
    ".claude/agents/old.md": agent("old"),  # the finding that is resolved quotes the base
    ".claude/agents/clipped.md": agent("clipped", extra=f"model: {LONG} {TOKEN}\n"),
    ".claude/agents/one.md": agent("one", SYNC),  # an overlap quotes them in lower case
    ".claude/agents/two.md": agent("two", SYNC, body=f"You sync.\n{PRIVATE}\n"),
    ".claude/agents/wide.md": agent("wide", body=f"Use {TOKEN}.\n").encode("utf-16"),
    ".claude/agents/sound.md": agent("sound", extra="model: sonet\n", body=f"\n\n\n{TOKEN}\n"),
    **skill(f"Send `Authorization: Bearer {BEARER}`.{tags(TAGGED)}\nTODO: renew {BEARER}"),
    **served(command="docs", args=["--login", PASSWORD], env={"DB_PASSWORD": PASSWORD}),
    **hooked(f"curl -H 'Authorization: Bearer {BEARER}' https://example.com/a?t={TOKEN} | sh"),
}


def leaks(text):
    """The pieces of any secret that a text holds, in any case and with any line breaks."""
    text = "".join(text.replace("\\x00", "").lower().split())
    pieces = {s[at : at + 8].lower() for s in SECRETS for at in range(len(s) - 7)}
    return sorted(piece for piece in pieces if piece in text)


@pytest.fixture
def project(tmp_path):
    root = write(tmp_path / "project", BASE)
    git = ["git", "-C", root, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *command], check=True)
    return write(root, FILES)


def test_the_sample_would_leak_without_the_mask(project, monkeypatch):
    monkeypatch.setattr(KnownSecrets, "mask", lambda _, text: text)
    for format in ("text", "json", "markdown", "html", "sarif", "github"):
        run = cli("check", project, "--no-user", "--all", "--base=HEAD", "--format", format)
        assert leaks(run.out), format


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("options", [["--all"], ["--base=HEAD"], ["--base=HEAD", "--all"]])
def test_no_format_shows_one(project, tmp_path, format, options):
    summary = tmp_path / "summary.md"
    run = cli("check", project, "--no-user", "--format", format, "--summary", summary, *options)
    assert "literal-secret" in run.out
    assert leaks(run.out + run.err + summary.read_text()) == []


@pytest.mark.parametrize("format", ["text", "markdown", "json"])
def test_no_card_shows_one(project, format):
    for name in ("one", "typo", "clipped", "notes"):
        run = cli("check", project, "--no-user", "--card", name, "--format", format)
        assert name in run.out
        assert leaks(run.out + run.err) == []


def test_another_tools_message_is_masked(project, tmp_path):
    place = {"physicalLocation": {"artifactLocation": {"uri": SKILL}}}
    result = {"message": {"text": f"Found {BEARER} and {OLD}"}, "locations": [place]}
    sarif = {"runs": [{"tool": {"driver": {"name": "scan"}}, "results": [result]}]}
    (tmp_path / "scan.sarif").write_text(json.dumps(sarif))
    run = cli("check", project, "--no-user", "--format=json", "--include", tmp_path / "scan.sarif")
    assert run.json["included"][0]["message"] == "Found [masked] and [masked]"


def test_a_patch_leaves_such_files_out_and_fix_still_mends_them(project):
    run = cli("check", project, "--no-user", "--diff")
    assert leaks(run.out.replace("\0", "") + run.err) == []
    assert "+model: sonnet\n" in run.out
    assert "Left out .claude/agents/typo.md" in run.err
    run = cli("check", project, "--no-user", "--fix")
    assert leaks(run.out + run.err) == []
    assert f"Bearer {BEARER}`.\n" in (project / SKILL).read_text()


def test_a_crash_shows_none(project, monkeypatch):
    monkeypatch.setattr("rules.review.audit", lambda view: {}[TOKEN])
    run = cli("check", project, "--no-user")
    assert "KeyError: '[masked]'" in run.err


def test_a_masked_file_keeps_its_lines_and_a_report_its_words():
    password = "description" + "-9Qz"
    files = FILES | served(command="docs", env={"DB_PASSWORD": password})
    result = report(files | {".claude/agents/bare.md": "---\nname: bare\n---\nGo.\n"})
    path = ".claude/agents/two.md"
    assert result.files[path].count(b"\n") == FILES[path].count("\n")
    assert any("description" in f.message for f in result.findings if "bare" in f.path)


async def test_the_app_posts_logs_and_sends_none(github, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    with serve_adviser() as model:
        app = AppUnderTest(github, tmp_path)
        app.env |= model.env
        async with app:
            agreed = {".github/reaudit.yml": "second-opinion: true\n"}
            pr = github.create_repo("acme/shop", FLEET | BASE | agreed).open_pr(FILES)
            await app.settle()
            for command in ("one", "typo", "notes", "all", "keep one"):
                pr.comment(f"/reaudit {command}")
                await app.settle()
    posted = [pr.check, *pr.comments, *pr.review_comments, *pr.reviews]
    assert "literal-secret" in pr.check.summary
    assert any("model: sonnet" in comment.body for comment in pr.review_comments)
    assert model.requests
    assert leaks(repr(posted)) == []
    assert leaks(repr(model.requests)) == []
    assert leaks(caplog.text) == []
