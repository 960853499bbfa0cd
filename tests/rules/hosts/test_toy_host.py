"""A host that is one folder and nothing else works with every command and format."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.files import agent, write

ROOT = Path(__file__).parents[3]
REVIEWS = "Reviews pull requests for bugs, missing tests, and naming conventions."
BASE = {
    ".toy/helpers/first.md": agent("first", REVIEWS),
    ".toy/tricks/fold/SKILL.md": agent("fold", "Use to fold a paper crane, step by step."),
    "shelf/spare.md": agent("spare"),
    ".github/reaudit.yml": "collections: [{path: shelf/*.md, host: toy}]\n",
}
CHANGE = {
    ".toy/helpers/broken.md": "---\nname: broken\n---\nYou help.\n",
    ".toy/helpers/moody.md": agent("moody", REVIEWS, "mood: calmm\nmodell: big\n"),
    ".toy/helpers/twin.md": agent("first", "Use to water the plants."),
}
FORMATS = ("text", "json", "markdown", "github", "sarif", "html")
COMMANDS = {
    **{name: ["check", "--format", name] for name in FORMATS},
    **{f"base {name}": ["check", "--base", "main", "--format", name] for name in FORMATS},
    "all": ["check", "--all", "--host", "toy"],
    "agent card": ["check", "--card", "moody"],
    "skill card": ["check", "--card", "fold", "--format", "markdown"],
    "diff": ["check", "--diff"],
    "explain": ["explain", "--all"],
    "lint": ["eval", "lint"],
    "fix": ["check", "--fix"],
}
# In a process of its own, as the hosts are found once.
SCRIPT = """
import asyncio, json, sys
from pathlib import Path
from bot.sandbox.server import Sandbox
from tests.support.files import cli
from tests.support.serve import Server

async def review(base, change, data):
    async with Sandbox() as github, Server(github, Path(data), write_gap=0, debounce=0) as server:
        await server.start()
        check = await github.create_repo("acme/toys", base).open_pr(change).wait_for_check()
        return {"code": check.conclusion, "out": check.summary, "err": ""}

commands, *pull_request = json.load(sys.stdin)
runs = {name: vars(cli(*command)) for name, command in commands.items()}
print(json.dumps(runs | {"app": asyncio.run(review(*pull_request))}))
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    place = tmp_path_factory.mktemp("toy")
    code, project = place / "code", place / "project"
    for folder in ("rules", "bot", "docs/schemas", "tests/support"):
        shutil.copytree(ROOT / folder, code / folder)
    shutil.copy(ROOT / "app.yml", code)
    shutil.copytree(ROOT / "tests/toy_host", code / "rules/hosts/toy")
    write(place / "home", {".toy/helpers/mine.md": agent("moody", "Use to sulk.")})
    write(project, BASE)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init", "-qb", "main"], ["add", "-A"], [*identity, "commit", "-qm", "Base"]):
        subprocess.run(["git", *step], cwd=project, check=True)
    write(project, CHANGE)
    (place / "data").mkdir()
    done = subprocess.run(
        [sys.executable, "-P", "-c", SCRIPT],
        input=json.dumps([COMMANDS, BASE, CHANGE, str(place / "data")]),
        cwd=project,
        env={"PYTHONPATH": str(code), "HOME": str(place / "home"), "PATH": "/usr/bin:/bin"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_every_command_and_format_works_with_it(runs):
    for name in (*FORMATS, *(f"base {name}" for name in FORMATS), "all", "app"):
        assert runs[name]["code"] in (1, "failure"), runs[name]["err"]
        assert "Toy 1.0 skips this agent" in runs[name]["out"], name
    report = json.loads(runs["json"]["out"])
    assert report["hosts"]["toy"] == "1.0"
    assert {finding["rule"] for finding in report["findings"]} >= {
        *("not-loaded", "name-collision", "shadowed", "invalid-value", "ignored-field"),
        "description-overlap",
    }
    assert {d["scope"] for d in report["definitions"]} == {"project", "user", "collection"}
    assert "a project agent for Toy" in runs["agent card"]["out"]
    assert "Discovered by Toy 1.0:** Yes" in runs["skill card"]["out"]
    assert "+mood: calm\n+model: big\n" in runs["diff"]["out"]
    assert "Fixed .toy/helpers/moody.md" in runs["fix"]["err"]
    assert (runs["explain"]["code"], runs["lint"]["code"]) == (0, 0)
