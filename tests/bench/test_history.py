"""The history replay, on a small repository, through real git and the real command."""

import json
import shlex
import sys

import pytest

from tests.bench.history.__main__ import main
from tests.bench.history.runs import read_commits, read_results, write_commits
from tests.support.repos import Checkout

AGENT = ".claude/agents/reviewer.md"
SOUND = "---\nname: reviewer\ndescription: Use to review a diff.\n---\nYou review diffs.\n"
NAMELESS = SOUND.replace("name: reviewer\n", "")


class History:
    """A repository whose agent is broken and then fixed."""

    def __init__(self, folder):
        self.folder = folder
        self.clones = folder / "clones"
        self.repo = Checkout(self.clones / "team+tools", {AGENT: SOUND, "demo.gif": "large"})
        self.broken = self.commit({AGENT: NAMELESS})
        self.fixed = self.commit({AGENT: SOUND})

    def commit(self, files):
        commit = self.repo.commit(files).git("rev-parse", "HEAD")
        return {"repository": "team/tools", "commit": commit}

    def main(self, *args):
        return main([*map(str, args), "--clones", str(self.clones)])

    def run(self, name, commits, *options):
        write_commits(self.folder / "list.jsonl", commits)
        return self.main("run", self.folder / "list.jsonl", self.folder / name, *options)


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


def test_a_fix_is_reverted_and_counts_only_on_its_labelled_file(history, tmp_path, capsys):
    history.commit({AGENT: NAMELESS})
    mislabelled = {**history.commit({AGENT: SOUND}), "files": ["other.md"]}
    assert (
        history.run("run", [history.broken, {**history.fixed, "files": [AGENT]}, mislabelled]) == 0
    )
    summary = capsys.readouterr().out
    assert "Failed checks: 3 (100.0%)" in summary
    assert "Fixes reported: 1/2" in summary

    main(["misses", str(tmp_path / "run")])
    (miss,) = capsys.readouterr().out.splitlines()
    assert mislabelled["commit"][:10] in miss

    main(["messages", str(tmp_path / "run"), "--rule", "not-loaded"])
    assert capsys.readouterr().out.count(f" {AGENT}:") == 3
    main(["messages", str(tmp_path / "run"), "--rule", "another-rule"])
    assert capsys.readouterr().out == ""


def test_runs_are_equal_until_a_config_changes_a_verdict(history, tmp_path, capsys):
    (tmp_path / "team+tools.yml").write_text("fail-on: never\n")
    history.run("first", [history.broken])
    history.run("second", [history.broken])
    history.run("lenient", [history.broken], "--configs", tmp_path)
    assert main(["compare", str(tmp_path / "first"), str(tmp_path / "second")]) == 0
    assert main(["compare", str(tmp_path / "first"), str(tmp_path / "lenient")]) == 1
    assert ".passed" in capsys.readouterr().out
    assert history.repo.git("status", "--porcelain") == ""


def test_a_second_start_reviews_only_what_is_left(history, tmp_path, capsys):
    calls = tmp_path / "calls"
    report = json.dumps({"passed": True, "headline": "", "findings": []})
    crashes_once = f"""
with open({str(calls)!r}, "a") as calls:
    calls.write("x")
    assert calls.tell() != 2, "a crash"
print({report!r})
"""
    commits = [history.broken, history.fixed]
    command = ["--reaudit", shlex.join([sys.executable, "-c", crashes_once])]
    assert history.run("run", commits, *command) == 1
    assert "a crash" in read_results(tmp_path / "run")[1]["error"]
    assert main(["compare", str(tmp_path / "run"), str(tmp_path / "run")]) == 1
    assert history.run("run", commits, *command) == 0
    assert calls.read_text() == "xxx"
    assert history.run("run", commits) == 2
    assert "another list, command or option" in capsys.readouterr().err


def test_a_file_that_the_clone_lacks_does_not_stop_a_review(history, tmp_path):
    blob = history.repo.git("rev-parse", "HEAD:demo.gif")
    (history.repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert history.run("run", [history.broken]) == 0
    assert read_results(tmp_path / "run")[0]["passed"] is False


def test_samples_are_seeded_disjoint_and_about_agents(history, tmp_path, capsys):
    hook = history.commit({"hooks/hooks.json": "{}"})
    history.commit({"src/commands/start.ts": "", "agents/README.md": ""})
    write_commits(tmp_path / "taken", [history.fixed])
    lists = [tmp_path / "a", tmp_path / "b"]
    sample = ["sample", "team/tools", "--exclude", tmp_path / "taken"]
    sample += ["--out", lists[0], "--out", lists[1]]

    assert history.main(*sample, "--count", 1) == 0
    drawn = [read_commits(path) for path in lists]
    assert drawn in ([[history.broken], [hook]], [[hook], [history.broken]])
    history.main(*sample, "--count", 1)
    assert [read_commits(path) for path in lists] == drawn
    assert history.main(*sample, "--count", 2) == 2
    assert "the histories hold 2" in capsys.readouterr().err
