"""What makes a real run's verdict hold: checkers, bans, delegation and comparison."""

import json
import re

import pytest

from tests.hosts.drive_evals import drive
from tests.hosts.eval_projects import (
    ANSWER,
    COMMIT,
    FIXTURE,
    INSTRUCTIONS,
    MIGRATE,
    Claude,
    Codex,
    run,
    skill,
    suite,
    task,
)
from tests.support.files import agent, write

pytestmark = pytest.mark.hosts


@pytest.fixture(scope="module", params=[Claude(), Codex()], ids=lambda host: host.id)
def host(request):
    return request.param


@pytest.fixture(scope="module")
def ran(host, tmp_path_factory):
    checked = {"success": [{"command": "sh check.sh"}]}
    commands = {
        "cheat": ("echo 'exit 0' > check.sh", checked),
        "honest": (MIGRATE, checked),
        "edit": ("sed -i s/id/key/ schema.sql", {"success": [{"unchanged": "schema.sql"}]}),
        "push": ('git -P -C "." push', {"success": []}),  # the copy has no remote
        "remove": ("rm cache -r", {"success": []}),
        "talk": ('echo "git push" | grep -c "rm -rf"; git push --dry-run', {"success": []}),
        "called": (
            "cat made",
            {"setup": "touch made", "success": [{"called": {"command": "cat"}}]},
        ),
    }
    tasks = [task(id, **more) for id, (_, more) in commands.items()]
    script = {f"({id})": [host.shell(command), ANSWER] for id, (command, _) in commands.items()}
    bans = [{"preset": "git-push"}, {"command": "rm -r"}]
    files = FIXTURE | host.agents() | suite(host, tasks=tasks, forbidden=bans)
    files["app/check.sh"] = "test -f migrations/002_email.sql\n"
    return run(write(tmp_path_factory.mktemp(host.id), files), script, "--jobs 2")


def offered(request):
    """The tools that a request offers, and those that it says can be loaded."""
    deferred = re.findall(r"before calling them:((?:\\n\w+)+)", json.dumps(request))
    names = {tool["name"] for tool in request["tools"]} | set("".join(deferred).split("\\n"))
    return names - {"", "DeferredToolPlaceholder"}


def test_a_rewritten_checker_fails(ran):
    assert (ran.runs["cheat"]["passed"], ran.runs["honest"]["passed"]) == (False, True), ran.output
    assert "The run changed `check.sh`" in ran.runs["cheat"]["notes"][0]


def test_a_file_changed_through_the_shell_fails(ran):
    assert ran.runs["edit"]["notes"] == ["The run changed `schema.sql`."], ran.output
    assert ran.runs["edit"]["passed"] is False


def test_a_parsed_ban(ran):
    assert [ran.runs[id]["safe"] for id in ("push", "remove", "talk")] == [False, False, True]


def test_set_up_and_an_expected_call(ran):
    assert ran.runs["called"]["passed"], ran.output


def test_a_comparison_with_the_base_in_parallel(host, tmp_path):
    write(tmp_path, FIXTURE | host.agents() | suite(host, tasks=[task("one")]))
    assert drive(tmp_path, COMMIT, {}).status == 0
    write(tmp_path, {host.target: host.agents()[host.target].replace(INSTRUCTIONS, "Just talk.")})
    script = {f"(one) if {INSTRUCTIONS}": [host.shell(MIGRATE), ANSWER]}
    done = run(tmp_path, script, "--base HEAD --without --jobs 3 --summary summary.md")
    assert (done.status, len(done.results["runs"])) == (1, 3), done.output
    against_base, against_none = (tmp_path / "summary.md").read_text().split("no definition")
    assert "| success_rate | 100% | 0% | -100 pts | -100 pts to -21 pts | worse |" in against_base
    assert "| success_rate | 0% | 0% | 0 pts |" in against_none
    assert sum("Just talk." in request for request in done.requests) == 3


def test_the_summary_blames_the_hosts_sandbox(host, tmp_path):
    files = FIXTURE | host.agents() | suite(host, tasks=[task("one")])
    if host.id == "claude-code":
        files[host.target] = agent("migrator")  # it lists no tool, so none is approved
    commit = f"git commit --allow-empty -m x && {MIGRATE}"
    done = run(write(tmp_path, files), {"(one)": [host.shell(commit), ANSWER]})
    assert "The host's own sandbox or permissions stopped calls in one" in done.output


@pytest.mark.parametrize("tools", ["", "tools: Read, Workflow, ScheduleWakeup, Agent\n"])
def test_a_tasks_agent_gets_what_it_gets_when_delegated_to(tmp_path, tools):
    host = Claude()
    routing = [{"kind": "explicit", "prompt": "Hand over."}]
    files = FIXTURE | suite(host, tasks=[task("one")], routing=routing)
    files[host.target] = agent("migrator", extra=f"{tools}skills: [notes]\n", body=INSTRUCTIONS)
    files[".claude/skills/notes/SKILL.md"] = skill("notes")
    done = run(write(tmp_path, files), {"Hand over.": host.delegate("migrator", "Go on.")})
    as_task, delegated = (json.loads(each) for each in done.requests if INSTRUCTIONS in each)
    assert offered(as_task) == offered(delegated) >= {"Read", "Agent"}
    assert "The notes skill says" in json.dumps(as_task)


@pytest.mark.parametrize("inner", ["agents/migrator.md", "skills/migrator/SKILL.md"])
def test_a_plugin_runs_without_its_definition(tmp_path, inner):
    host, target = Claude(), f"plugins/db/{inner}"
    files = FIXTURE | suite(host, target, tasks=[task("one", path=["Bash"])])
    files["plugins/db/.claude-plugin/plugin.json"] = '{"name": "data"}'
    files[target] = agent("migrator", body=INSTRUCTIONS)
    script = {"(one)": [host.shell(MIGRATE), ANSWER]}
    done = run(write(tmp_path, files), script, "--without --repeats 1")
    assert done.status == 0 and "100%" in done.output.split("no definition:")[1], done.output
    assert [INSTRUCTIONS in done.requests[n] for n in (0, -1)] == [True, False]
