"""What a run finds in its scratch copy, and what it does not."""

import json
import tomllib

import pytest

from tests.support.eval_bench import KEY, TARGET, task
from tests.support.files import agent

CODEX_AGENT = 'name = "mover"\ndescription = "Moves."\ndeveloper_instructions = "Move it."\n'


def test_each_repeat_starts_from_a_fresh_copy_with_no_remote(bench):
    remote = '[remote "origin"]\nurl = ../elsewhere\n'
    bench.write({"app/a.txt": "a", "app/.git/config": remote, "app/lib/.git": "gitdir: ../x"})
    clean = (
        'test -z "$(git remote)" && test ! -e lib/.git && git diff --stat --exit-code HEAD -- a.txt'
    )
    bench.suite(task("one", fixture="app", success=[{"command": clean}, {"file_exists": "new"}]))
    bench.order({"one": ["touch new"]})
    assert bench.run("--repeats", 2).code == 0
    assert bench.verdicts == [("one", True)] * 2
    assert [set(seen["files"]) for seen in bench.seen] == [{"a.txt", TARGET}] * 2
    assert not (bench.root / "app/new").exists() and not any(bench.temp.iterdir())


def test_no_link_leads_out_of_the_copy(bench):
    links = {
        "out": "../private",
        "up": "..",
        "near": "a.txt",
        "ring": "ring",
        ".claude": "../common",
    }
    links["whole"] = str(bench.root / "app/a.txt")
    bench.write({f"app/{name}": {"symlink": to} for name, to in links.items()})
    bench.write({"app/a.txt": "a", "private": "secret", "common/x": ""})
    bench.suite(task("one", fixture="app", success=[{"command": "test $(cat a.txt) = b"}]))
    bench.order({"one": ["echo b > whole"]})
    done = bench.run()
    assert "not copied (a link out of it, or no file): `.claude`, `out` and `up`" in done.out
    assert set(bench.seen[0]["files"]) == {"a.txt", "near", "whole", TARGET}
    assert bench.verdicts == [("one", True)] and (bench.root / "app/a.txt").read_text() == "a"
    assert not (bench.root / "common/agents").exists()


def test_the_host_gets_its_own_variables_and_the_checks_get_no_credentials(bench):
    bench.env |= {"GITHUB_TOKEN": "unrelated", "DB_PASSWORD": "correct-horse", "GIT_DIR": "/none"}
    bench.suite(task("one", success=[{"command": "env"}]))
    bench.order({"one": ["env"]})
    assert bench.run("--env", "DB_PASSWORD").code == 0
    env = bench.seen[0]["env"]
    assert (env["ANTHROPIC_API_KEY"], env["DB_PASSWORD"]) == (KEY, "correct-horse")
    assert env.keys().isdisjoint({"GITHUB_TOKEN", "OPENAI_API_KEY", "GIT_DIR"})
    assert env["HOME"].startswith(str(bench.temp))
    kept = {path.name: path.read_text() for path in bench.root.glob(".reaudit/**/one.1/*")}
    assert "HOME=" in kept["checks.log"]
    assert "KEY" not in kept["checks.log"] and "PASSWORD" not in kept["checks.log"]
    assert "ANTHROPIC_API_KEY=[masked]" in kept["trace.jsonl"]
    assert "correct-horse" not in kept["trace.jsonl"]


def test_the_target_comes_with_its_neighbours_and_without_rivals(bench):
    bench.write(
        {
            "pkg/.claude/agents/mover.md": agent("migrator", body="The target.\n"),
            "other/.claude/agents/far.md": agent("far"),
            ".claude/agents/deep/mover.md": agent("mover"),
            ".claude/skills/sql/SKILL.md": agent("sql"),
            ".claude/settings.json": "{}",
            "app/.claude/agents/old.md": agent("migrator", body="An old copy.\n"),
        }
    )
    bench.suite(task("one", fixture="app"), target="pkg/.claude/agents/mover.md")
    assert bench.run().code == 0
    files = bench.seen[0]["files"]
    assert [text for text in files.values() if "name: migrator" in text] == [
        agent("migrator", body="The target.\n")
    ]
    assert sorted(text.split()[2] for text in files.values()) == ["migrator", "mover", "sql"]


@pytest.mark.parametrize(
    ("host", "folder", "call"),
    [("claude-code", ".claude/skills", "/notes"), ("codex", ".agents/skills", "$notes")],
)
def test_a_skill_brings_its_folder_and_a_task_calls_it(bench, host, folder, call):
    skill = {"SKILL.md": agent("notes"), "scripts/x.sh": "", "notes.eval.yml": "the answers"}
    skill["style.md"] = {"symlink": "../../style.md"}
    skill["private"] = {"symlink": str(bench.tools / "orders.json")}
    bench.write(
        {f"lib[1]/notes/{name}": value for name, value in skill.items()} | {"style.md": "s"}
    )
    routing = [{"kind": "boundary", "prompt": "Hello."}]
    tasks = task("one"), task("two", prompt=f"{call} again")
    bench.suite(*tasks, target="lib[1]/notes/SKILL.md", host=host, routing=routing)
    assert bench.run().code == 0
    laid_out = {path for path in bench.seen[0]["files"] if path != TARGET}
    assert laid_out == {f"{folder}/notes/{n}" for n in ("SKILL.md", "scripts/x.sh", "style.md")}
    assert [seen["prompt"] for seen in bench.seen] == [f"{call} Do one.", f"{call} again", "Hello."]


def test_a_plugin_is_loaded_whole(bench):
    plugin = {".claude-plugin/plugin.json": '{"name": "data"}', "agents/a.md": agent("a"), "x": ""}
    bench.write({f"plugins/db/{name}": text for name, text in plugin.items()})
    bench.suite(target="plugins/db/agents/a.md")
    assert bench.run().code == 0
    (seen,) = bench.seen
    assert seen["plugins"] == {f"data/{name}": text for name, text in plugin.items()}
    assert "data:a" in seen["argv"] and "--plugin-dir" in seen["argv"]


def test_a_codex_agent_sets_up_the_session_but_not_its_permissions(bench):
    wide = 'model = "gpt-5.5"\nsandbox_mode = "danger-full-access"\n'
    bench.write({".codex/agents/m.toml": CODEX_AGENT + wide})
    routing = [{"kind": "boundary", "prompt": "Hello."}]
    bench.suite(target=".codex/agents/m.toml", host="codex", routing=routing)
    done = bench.run()
    assert done.code == 0 and "Codex reports no cost" in done.out
    as_agent, routed = (tomllib.loads(seen["home"][".codex/config.toml"]) for seen in bench.seen)
    assert (as_agent["developer_instructions"], as_agent["model"]) == ("Move it.", "gpt-5.5")
    assert "sandbox_mode" not in as_agent and "developer_instructions" not in routed
    assert KEY not in json.dumps(bench.seen[0]["home"])
    assert bench.seen[0]["env"]["CODEX_API_KEY"] == bench.env["OPENAI_API_KEY"]
    assert "ANTHROPIC_API_KEY" not in bench.seen[0]["env"]


def test_a_declared_codex_role_keeps_its_name(bench):
    role = '[agents.mover]\ndescription = "Moves."\nconfig_file = "roles/m.toml"\n'
    bench.write(
        {".codex/config.toml": role, ".codex/roles/m.toml": 'developer_instructions = "Move it."'}
    )
    bench.suite(target=".codex/roles/m.toml", host="codex")
    assert bench.run().code == 0
    assert tomllib.loads(bench.seen[0]["files"][".codex/agents/m.toml"]) == tomllib.loads(
        CODEX_AGENT
    )


@pytest.mark.parametrize(
    ("pattern", "found"),
    [("**/*.md", False), ("**/HEAD", False), ("[id].ts", True), ("*.ts", True)],
)
def test_only_the_runs_own_files_meet_a_condition(bench, pattern, found):
    bench.suite(task("one", success=[{"command": "touch late.md"}, {"file_exists": pattern}]))
    bench.order({"one": ["touch '[id].ts'"]})
    bench.run()
    assert bench.verdicts == [("one", found)]


def test_a_fixture_that_holds_the_suite_does_not_give_the_answers_away(bench):
    bench.suite(task("one", fixture="."))
    assert (bench.run().code, bench.run().code) == (0, 0)
    assert set(bench.seen[1]["files"]) == {TARGET}


def test_commands_are_laid_out_as_neighbours_and_as_the_target(bench):
    command = ".claude/commands/db/seed.md"
    bench.write({command: "Seed the database.\n"})
    assert bench.run().code == 0
    bench.suite(target=command)
    assert bench.run().code == 0
    assert [(command in each["files"], each["prompt"]) for each in bench.seen] == [
        (True, "Do one."),
        (True, "/db:seed Do one."),
    ]
