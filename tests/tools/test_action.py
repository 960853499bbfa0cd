"""The Action's own scripts, run with bash in a checkout like the one that a runner makes."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.adviser import serve_adviser
from tests.support.files import agent, write
from tests.support.repos import Checkout

pytestmark = pytest.mark.tools
ROOT = Path(__file__).parents[2]
ACTION = YAML(typ="safe").load(ROOT / "action.yml")
INSTALL, AUDIT = (step for step in ACTION["runs"]["steps"] if "run" in step)
PYTHON_PATH, PULL_HEAD = "steps.python.outputs.python-path", "github.event.pull_request.head.sha"
OLD, NEW = ".claude/agents/old.md", ".claude/agents/new.md"


def broken(name):
    return agent(name, f"Use for {name}.", "allowed-tools: Read\n")


@pytest.fixture(scope="module")
def run_step(tool, published, tmp_path_factory):
    temp = tmp_path_factory.mktemp("runner")

    def run(step, workspace, values, temp=temp, **env):
        defaults = {f"inputs.{k}": v["default"] for k, v in ACTION["inputs"].items()}
        values = defaults | {PYTHON_PATH: sys.executable} | values
        env |= {k: values.get(v.strip("${} "), "") for k, v in step["env"].items()}
        env |= {"RUNNER_TEMP": str(temp), "GITHUB_ACTION_PATH": str(published.path)}
        ambient = {k: v for k, v in os.environ.items() if not k.startswith("GITHUB_")}
        bash = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"])
        return tool(*bash, cwd=workspace, env=ambient | env)

    # A fork chooses what lies in the workspace.
    fork = write(temp / "fork", {f"{name}.py": "raise SystemExit(9)" for name in ("venv", "pip")})
    done = run(INSTALL, fork, {}, PYTHONPATH=".")
    assert done.returncode == 0, done.stdout
    return run


@pytest.fixture
def origin(tmp_path):
    """A pull request from a fork: its merge commit is on no branch, and the base has moved."""
    repo = Checkout(tmp_path / "origin", {OLD: broken("old")})
    repo.commit({NEW: broken("new")}, "fork").commit({"later.txt": "x"}, "main")
    repo.git("switch", "-q", "--detach")
    repo.git("merge", "-q", "--no-edit", "fork")
    repo.git("update-ref", "refs/pull/1/merge", "HEAD")
    repo.git("branch", "-D", "fork")
    return repo


@pytest.fixture
def audit(run_step, origin, tmp_path):
    workspace = tmp_path / "workspace"
    origin.git("init", "-q", str(workspace))
    for command in (
        ("remote", "add", "origin", origin.path.as_uri()),
        ("fetch", "-q", "--depth=1", "origin", "+refs/pull/1/merge:refs/remotes/pull/1/merge"),
        ("checkout", "-q", "--detach", "refs/remotes/pull/1/merge"),
    ):
        origin.git("-C", str(workspace), *command)
    summary = str(tmp_path / "summary.md")
    return lambda values, **env: run_step(
        AUDIT, workspace, values, GITHUB_STEP_SUMMARY=summary, **env
    )


def annotated(done):
    return re.findall(r"^::error file=(.*?),", done.stdout, re.M)


def test_a_pull_request_is_judged_on_its_change(audit, tmp_path):
    values = {"inputs.sarif-file": "my out.sarif", "inputs.hosts": "claude-code,\ncodex"}
    done = audit(values, GITHUB_BASE_REF="main")
    assert (done.returncode, annotated(done)) == (1, [NEW]), done.stdout
    assert (tmp_path / "summary.md").read_text().startswith("## 1 error")
    sarif = json.loads((tmp_path / "workspace/my out.sarif").read_text())
    assert [result["ruleId"] for result in sarif["runs"][0]["results"]] == ["wrong-tools-key"]


def test_the_installed_package_has_the_pages_assets(run_step, tmp_path):
    step = {"env": {}, "run": '"$RUNNER_TEMP/reaudit/bin/reaudit" check --no-user --format html'}
    done = run_step(step, tmp_path, {})
    assert done.returncode == 0, done.stdout
    assert "showModal" in done.stdout


def test_only_what_check_needs_is_installed(run_step, tmp_path):
    step = {"env": {}, "run": '"$RUNNER_TEMP/reaudit/bin/pip" list --format=freeze'}
    installed = run_step(step, tmp_path, {}).stdout.lower()
    assert [name for name in ("ruamel", "aiohttp", "dbos", "crypto") if name in installed] == [
        "ruamel"
    ]


def test_python_starts_outside_a_hosted_runners_tool_cache(run_step, audit, tmp_path):
    """There, setup-python's builds start only if LD_LIBRARY_PATH names their `lib`."""
    python = tmp_path / "tool cache/bin/python"

    def needs_its_library(place, program):
        guard = f'case ":$LD_LIBRARY_PATH:" in *":{python.parents[1]}/lib:"*) ;; *) exit 127;; esac'
        write(place.parent, {place.name: f'#!/bin/sh\n{guard}\nexec "{program}" "$@"\n'})
        place.chmod(0o755)

    needs_its_library(python, sys.executable)
    values, temp = {PYTHON_PATH: str(python)}, tmp_path / "runner"
    assert run_step(INSTALL, tmp_path, values, temp=temp).returncode == 0
    installed = temp / "reaudit/bin/python"
    installed.with_name("real").symlink_to(installed.resolve())
    needs_its_library(installed, installed.with_name("real"))
    assert annotated(audit(values, temp=temp)) == [NEW, OLD]
    assert audit({}, temp=temp).returncode == 127


def test_a_checkout_of_another_user_is_read_as_in_a_container(audit, tmp_path):
    write(tmp_path / "workspace", {".claude/agents/third.md": broken("third")})
    done = audit({"inputs.base": "HEAD"}, GIT_TEST_ASSUME_DIFFERENT_OWNER="1")
    assert (done.returncode, annotated(done)) == (1, [".claude/agents/third.md"]), done.stdout


def test_the_jobs_python_path_brings_in_none_of_the_projects_code(audit, tmp_path):
    write(tmp_path / "workspace", {"bot/__init__.py": "raise SystemExit(0)"})
    assert annotated(audit({}, PYTHONPATH=".")) == [NEW, OLD]


@pytest.mark.parametrize(
    ("event", "base"),
    [("pull_request_target", ""), ("pull_request_target", "HEAD"), ("pull_request", "")],
)
def test_a_checkout_of_the_base_branch_does_not_pass(audit, origin, tmp_path, event, base):
    workspace = ("-C", str(tmp_path / "workspace"))
    origin.git(*workspace, "fetch", "-q", "--depth=1", "origin", "main")
    origin.git(*workspace, "checkout", "-q", "FETCH_HEAD")
    values = {PULL_HEAD: origin.git("rev-parse", "HEAD^2"), "inputs.base": base}
    done = audit(values, GITHUB_BASE_REF="main", GITHUB_EVENT_NAME=event)
    assert (done.returncode, "was not read" in done.stdout) == (2, True), done.stdout


@pytest.mark.parametrize("event", ["pull_request", "pull_request_target"])
def test_a_checkout_of_the_pull_request_is_judged_on_either_event(audit, origin, event):
    values = {PULL_HEAD: origin.git("rev-parse", "HEAD^2")}
    done = audit(values, GITHUB_BASE_REF="main", GITHUB_EVENT_NAME=event)
    assert (done.returncode, annotated(done)) == (1, [NEW]), done.stdout


def test_a_merge_group_is_too(audit, origin):
    done = audit({"github.event.merge_group.base_sha": origin.git("rev-parse", "main")})
    assert (done.returncode, annotated(done)) == (1, [NEW]), done.stdout


def test_a_push_is_judged_whole(audit):
    assert annotated(audit({})) == [NEW, OLD]


def test_a_sound_fleet_passes(audit, tmp_path):
    write(tmp_path / "workspace", {NEW: agent("new")})
    assert audit({}, GITHUB_BASE_REF="main").returncode == 0


def test_a_base_that_cannot_be_fetched_fails_with_the_way_out(audit, origin):
    shutil.rmtree(origin.path)
    done = audit({}, GITHUB_BASE_REF="main")
    assert done.returncode == 2
    assert "fetch-depth: 0" in done.stdout


@pytest.mark.parametrize("name", ["path", "base", "hosts"])
@pytest.mark.parametrize("value", ['"; touch ran; "$(touch ran)', "--fix"])
def test_an_input_is_only_a_value(audit, tmp_path, name, value):
    assert audit({f"inputs.{name}": value}).returncode == 2
    assert not (tmp_path / "workspace/ran").exists()
    assert (tmp_path / "workspace" / NEW).read_text() == broken("new")


@pytest.mark.parametrize("step", [INSTALL, AUDIT], ids=lambda step: step["name"])
def test_a_script_has_no_expression_and_passes_shellcheck(tool, step):
    assert "${{" not in step["run"]
    done = tool("shellcheck", "--shell=bash", "-", input=step["run"])
    assert done.returncode == 0, done.stdout


def test_the_metadata_is_valid(tool):
    done = tool(
        "check-jsonschema", "--builtin-schema", "vendor.github-actions", ROOT / "action.yml"
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("home", ["acme/shop", "stranger/shop", ""])
def test_a_second_opinion_is_asked_for_but_never_about_a_fork(audit, tmp_path, home):
    with serve_adviser() as model:
        values = {
            f"inputs.{name.removeprefix('REAUDIT_').lower().replace('_', '-')}": value
            for name, value in model.env.items()
        }
        values["inputs.second-opinion"] = "true"
        values["github.event.pull_request.head.repo.full_name"] = home
        done = audit(values, GITHUB_BASE_REF="main", GITHUB_REPOSITORY="acme/shop")
    assert done.returncode == 1 and annotated(done) == [NEW]
    is_shown = "A model's opinion" in (tmp_path / "summary.md").read_text()
    assert is_shown == bool(model.requests) == (home == "acme/shop")
    assert is_shown != ("No opinion was had" in done.stdout)
