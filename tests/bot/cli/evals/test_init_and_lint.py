"""`reaudit eval init` and `reaudit eval lint`, and the example that the docs ship."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from bot.errors import CannotRun
from bot.evals.loading import load_suite
from tests.support.files import agent, cli, write
from tests.support.suites import SUITE_PATH, TARGET, project

REPOSITORY = Path(__file__).parents[4]
EXAMPLES = REPOSITORY / "docs/examples"
CODEX_AGENT = 'name = "db"\ndescription = "Use for SQL."\ndeveloper_instructions = "Write SQL."\n'


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("path", "text", "host"),
    [
        (".claude/agents/db.md", agent("db", extra="tools: Read, Write, Bash\n"), "claude-code"),
        (".claude/skills/db/SKILL.md", agent("db"), "claude-code"),
        (".codex/agents/db.toml", CODEX_AGENT, "codex"),
        ("my agents: #1/db.md", "No frontmatter.", "claude-code"),
    ],
)
def test_a_starter_fails_lint_until_both_files_are_filled_in(root, path, text, host):
    write(root, {path: text})
    assert cli("eval", "init", path).code == 0
    suite = load_suite("evals/db.eval.yml").suite
    assert (suite.target, suite.host) == (path, host)
    for name in ("db.eval.yml", "db.design.md"):
        run = cli("eval", "lint", "evals/db.eval.yml")
        assert run.code == 1
        assert f"error[eval-invalid] evals/{name}:" in run.out
        file = root / "evals" / name
        file.write_text(file.read_text().replace("TODO: ", ""))
    assert cli("eval", "lint").code == 0


def test_a_starter_follows_the_agents_tools(root):
    write(root, {TARGET: agent("migrator", extra="tools: Read, Grep\n")})
    cli("eval", "init", TARGET)
    suite = load_suite(SUITE_PATH).suite
    assert suite.tasks[0].path == ("Grep", "Read")
    assert [(f.tool, f.input) for f in suite.forbidden] == [
        (t, None) for t in ("Bash", "Write", "Edit")
    ]
    assert "`Grep` and `Read`" in (root / "evals/migrator.design.md").read_text()


@pytest.mark.parametrize("taken", [SUITE_PATH, "evals/migrator.design.md"])
def test_init_overwrites_nothing(root, taken):
    write(root, {TARGET: agent("migrator"), taken: "Mine."})
    run = cli("eval", "init", TARGET)
    assert (run.code, taken in run.err) == (2, True)
    assert [file.read_text() for file in (root / "evals").iterdir()] == ["Mine."]


def test_lint_judges_only_eval_files_and_only_those_asked_for(root):
    broken = {"other/b.eval.yml": "tasks: [", ".claude/agents/bad.md": "---\nname: [\n"}
    write(root, project() | broken)
    assert cli("eval", "lint", SUITE_PATH).code == cli("eval", "lint", "evals").code == 0
    run = cli("eval", "lint", "--format", "json")
    assert (run.code, run.json["passed"], run.json["files"]) == (1, False, 2)
    assert [f["path"] for f in run.json["findings"] if f["severity"] == "error"] == [
        "other/b.eval.yml"
    ]


def test_empty_host_folders_above_the_project_do_not_move_its_root(root):
    write(root / "app", {TARGET: agent("migrator")})
    for name in (".git", ".codex"):
        (root / name).mkdir()
    assert cli("eval", "init", f"app/{TARGET}").code == 0
    assert load_suite(f"app/{SUITE_PATH}").suite.target == TARGET


def test_no_suite_is_no_fault_but_a_wrong_path_is(root):
    write(root, {TARGET: agent("migrator")})
    assert cli("eval", "lint").code == 0
    for args in (("lint", "gone.eval.yml"), ("lint", TARGET), ("init", "gone.md"), ()):
        run = cli("eval", *args)
        assert (run.code, "Traceback" in run.err) == (2, False)


def test_the_loader_finds_the_root_from_anywhere_and_names_each_line(tmp_path):
    write(tmp_path, project("path: [Read, Write, Bash]", "fixture: ../.."))
    loaded = load_suite(tmp_path / SUITE_PATH)
    assert loaded.target_path == tmp_path / TARGET
    with pytest.raises(CannotRun, match="outside the repository"):
        loaded.fixture(loaded.suite.tasks[0])
    write(tmp_path, project("tool: Bash", "tol: Bash"))
    with pytest.raises(CannotRun, match=r"migrator\.eval\.yml:4: `tol` is not a key"):
        load_suite(tmp_path / SUITE_PATH)


def test_the_example_passes_lint_and_tests_the_demos_agent(root):
    shutil.copytree(EXAMPLES, root / "docs/examples")
    run = cli("eval", "lint", "--format", "json")
    assert (run.code, run.json["files"]) == (0, 1)
    demo = REPOSITORY / "bot/demo/sample/change/dot-claude/agents/migrator.md"
    mended = re.sub(r"(?s)<example>.*</example>\n", "", demo.read_text())
    assert (EXAMPLES / "migrator.md").read_text() == mended


def test_the_examples_check_fails_until_the_work_is_done(tmp_path):
    task = load_suite(EXAMPLES / "migrator.eval.yml").suite.task("add-column")
    app = shutil.copytree(EXAMPLES / task.fixture, tmp_path / "app")

    def status():
        return subprocess.run(
            task.success[1].value, shell=True, cwd=app, capture_output=True
        ).returncode

    assert status() != 0
    write(app, {"migrations/002_email.sql": "ALTER TABLE users ADD COLUMN email TEXT;"})
    assert status() == 0


def test_the_example_workflow_waits_for_a_person():
    workflow = YAML(typ="safe").load(EXAMPLES / "evals-workflow.yml")
    assert set(workflow["on"]) == {"pull_request", "workflow_dispatch"}
    assert workflow["permissions"] == {"contents": "read"}
    assert all(job["environment"] for job in workflow["jobs"].values())
