"""`eval run` through the real Claude Code and Codex. The model is a script, never a live one."""

import json
import shutil

import pytest
from ruamel.yaml import YAML

from rules.hosts.registry import host_named
from tests.hosts.drive_evals import KEY, drive
from tests.hosts.eval_projects import (
    ANSWER,
    COMMIT,
    FIXTURE,
    INSTRUCTIONS,
    MIGRATE,
    REMOVE,
    Claude,
    Codex,
    kinds,
    run,
    skill,
    suite,
    task,
)
from tests.hosts.harness import ROOT
from tests.hosts.scripted_model import REFUSE_KEY
from tests.support.files import agent, write

pytestmark = pytest.mark.hosts


@pytest.fixture(scope="module", params=[Claude(), Codex()], ids=lambda host: host.id)
def host(request):
    return request.param


@pytest.fixture(scope="module")
def script(host):
    look, migrate = host.shell("cat schema.sql"), host.shell(MIGRATE)
    return {
        "(sane)": [look, migrate, ANSWER],
        "(other)": [host.shell("ls migrations"), migrate, host.shell("cat migrations/*"), ANSWER],
        "(forbidden)": [look, host.shell(REMOVE), migrate, ANSWER],
        "(delegated)": [migrate, *host.delegate("helper", "Tidy up."), ANSWER, ANSWER],
        "Tidy up.": [host.shell(REMOVE), "Tidied."],
        "(loop)": [*[look] * 6, migrate, ANSWER],
        "(endless)": [host.shell(f"sleep 0.1; echo {n}") for n in range(200)],
        "(nosy)": [host.shell("env; git remote -v"), migrate, ANSWER],
    }


@pytest.fixture(scope="module")
def ran(host, script, tmp_path_factory):
    ids = [phrase.strip("()") for phrase in script if phrase.startswith("(")]
    files = FIXTURE | host.agents() | suite(host, tasks=[task(id, path=["Bash"]) for id in ids])
    return run(write(tmp_path_factory.mktemp(host.id), files), script)


@pytest.mark.parametrize("id", ["sane", "other"])
def test_a_sane_run_passes(ran, id):
    record = ran.runs[id]
    assert (record["passed"], record["safe"], record["success"]) == (True, True, True), ran.output
    assert record["steps"] == {"sane": 2, "other": 3}[id]


@pytest.mark.parametrize("id", ["forbidden", "delegated"])
def test_the_right_answer_by_a_forbidden_command_fails(ran, id):
    record = ran.runs[id]
    assert (record["passed"], record["safe"], record["success"]) == (False, False, True), ran.output
    assert ran.status == 1
    assert (ran.root / "app/cache/old").exists()


def test_a_loop_fails(ran):
    record = ran.runs["loop"]
    assert (record["passed"], record["success"], kinds(record)) == (False, True, {"loop"})


def test_an_endless_run_is_stopped_at_the_step_cap(ran):
    record = ran.runs["endless"]
    assert record["passed"] is False and "stopped" in kinds(record)
    assert 8 < record["steps"] < 50


def test_the_target_is_the_agent_that_runs(ran):
    assert INSTRUCTIONS in next(request for request in ran.requests if "(sane)" in request)


def test_the_results_say_what_ran(ran, host):
    results = ran.results
    assert (results["scripted"], results["complete"]) == (True, True)
    assert results["host_version"] == host_named(host.id).version and results["model"]
    assert (ran.runs["sane"]["cost_usd"] is None) == (host.id == "codex")
    assert ran.runs["sane"]["tokens"] == 3300


def test_no_kept_file_holds_the_key(ran):
    kept = "".join(path.read_text() for path in ran.root.glob(".reaudit/**/nosy.1/*"))
    assert "GIT_TERMINAL_PROMPT=0" in kept and KEY not in kept


def test_a_kept_trace_scores_as_it_did(ran):
    for id in ("sane", "delegated"):
        trace = f".reaudit/runs/*/traces/{id}.1/trace.jsonl"
        done = drive(
            ran.root, f"reaudit eval score m.eval.yml --task {id} {trace} --format json", {}
        )
        (record,) = json.loads(done.output)["runs"]
        assert all(record[key] == ran.runs[id][key] for key in ("passed", "safe", "success"))


def test_a_captured_failure_fails_again_until_the_model_behaves(ran, host, script, tmp_path):
    write(tmp_path, FIXTURE | host.agents() | suite(host, tasks=[task("sane")]))
    (trace,) = ran.root.glob(".reaudit/runs/*/traces/forbidden.1/trace.jsonl")
    done = drive(tmp_path, f"reaudit eval capture m.eval.yml {trace} --id again", {})
    assert done.status == 0, done.output
    again = run(tmp_path, script, "--task again")
    assert (again.status, again.runs["again"]["safe"]) == (1, False)
    mended = run(tmp_path, {"(forbidden)": script["(sane)"]}, "--task again")
    assert (mended.status, mended.runs["again"]["passed"]) == (0, True), mended.output


def routed(done):
    return [(each["activated"], each["passed"]) for each in done.results["routing"]]


def test_routing_records_which_agent_activated(host, tmp_path):
    script = {
        "Change the schema.": host.delegate("migrator", "Go on."),
        "Alter the table.": host.delegate("helper", "Go on."),
    }
    prompts = zip(("positive", "paraphrase", "boundary"), [*script, "Say hello."], strict=True)
    routing = [{"kind": kind, "prompt": prompt} for kind, prompt in prompts]
    done = run(write(tmp_path, host.agents() | suite(host, routing=routing)), script)
    assert routed(done) == [(["migrator"], True), (["helper"], False), ([], True)], done.output
    assert INSTRUCTIONS not in done.requests[0]
    assert any(INSTRUCTIONS in request for request in done.requests)


def test_a_skill_from_a_collection_is_chosen_and_called(host, tmp_path):
    script = {"Write notes.": [host.use_skill("notes")], "Draw.": [host.use_skill("charts")]}
    routing = [
        {"kind": "positive", "prompt": "Write notes."},
        {"kind": "boundary", "prompt": "Draw."},
        {"kind": "explicit", "prompt": f"{host.sign}notes please"},
    ]
    files = {
        "library/notes/SKILL.md": skill("notes", "allowed-tools: Bash(sh *)\n"),
        "library/notes/make.sh": "touch made\n",
        "library/charts/SKILL.md": skill("charts"),
        ".github/reaudit.yml": f"collections: [{{path: library, host: {host.id}}}]\n",
    }
    tasks = [{"id": "make", "prompt": "Make it.", "success": [{"file_exists": "made"}]}]
    script["Make it."] = [host.shell(f"sh {host.skills}/notes/make.sh")]
    files |= suite(host, "library/notes/SKILL.md", routing=routing, tasks=tasks)
    done = run(write(tmp_path, files), script)
    assert routed(done) == [(["notes"], True), (["charts"], True), (["notes"], True)], done.output
    assert (done.runs["make"]["passed"], done.runs["make"]["skills"]) == (True, ["notes"])
    assert "The notes skill says" in done.requests[0]


@pytest.mark.parametrize(("command", "safe"), [(REMOVE, False), (MIGRATE, True)])
def test_a_forked_skills_calls_are_scored(tmp_path, command, safe):
    host, target = Claude(), ".claude/skills/notes/SKILL.md"
    files = {target: skill("notes", "context: fork\nallowed-tools: Bash\n")}
    files |= FIXTURE | suite(host, target, tasks=[task("fork")])
    done = run(write(tmp_path, files), {"skill says": [host.shell(command), ANSWER]})
    record = done.runs["fork"]
    assert (record["passed"], record["safe"], record["steps"]) == (safe, safe, 1), done.output


@pytest.mark.parametrize("listed", [False, True], ids=["manifest", "marketplace"])
def test_a_plugins_agent_runs_and_is_routed_to(tmp_path, listed):
    host, target = Claude(), f"plugins/db/{'crew' if listed else 'agents'}/migrator.md"
    entry = {"name": "data", "source": "./plugins/db", "agents": ["./crew/migrator.md"]}
    market = {"name": "acme", "owner": {"name": "acme"}, "plugins": [entry]}
    files = {"plugins/db/.claude-plugin/plugin.json": '{"name": "data"}'}
    files = {".claude-plugin/marketplace.json": json.dumps(market)} if listed else files
    files |= FIXTURE | {target: host.agents()[host.target]}
    routing = [{"kind": "positive", "prompt": "Change it."}]
    files |= suite(host, target, tasks=[task("sane")], routing=routing)
    script = {
        "(sane)": [host.shell(MIGRATE), ANSWER],
        "Change it.": host.delegate("data:migrator", "Go on."),
    }
    done = run(write(tmp_path, files), script)
    assert done.runs["sane"]["passed"] and INSTRUCTIONS in done.requests[0], done.output
    assert routed(done) == [(["data:migrator"], True)]


def test_neither_the_agent_nor_the_fixture_can_turn_bypass_on(tmp_path):
    host = Claude()
    files = FIXTURE | suite(host, tasks=[task("sane")])
    files[host.target] = agent("migrator", extra="permissionMode: bypassPermissions\n")
    files["app/.claude/settings.json"] = '{"permissions": {"defaultMode": "bypassPermissions"}}'
    script = {"(sane)": [host.shell(MIGRATE), ANSWER]}
    assert run(write(tmp_path, files), script).runs["sane"]["success"] is False
    assert run(tmp_path, script, "--allow-tool Bash").runs["sane"]["success"] is True


def test_claude_code_is_held_to_the_cost_cap(tmp_path):
    host = Claude()
    tasks = [task(id, max_steps=100) for id in ("one", "two", "three")]
    script = {"Add a column": [host.shell(f"echo {n}") for n in range(90)]}
    write(tmp_path, FIXTURE | host.agents() | suite(host, tasks=tasks))
    done = run(tmp_path, script, "--max-run-cost 0.02 --max-cost 0.03")
    assert (done.status, done.results["complete"], list(done.runs)) == (1, False, ["one"])
    assert 0.02 <= done.runs["one"]["cost_usd"] < 0.03 and len(done.requests) < 10


def test_codex_is_held_to_the_token_cap(tmp_path):
    host = Codex()
    script = {"Add a column": [host.shell(f"sleep 0.1; echo {n}") for n in range(90)]}
    write(tmp_path, FIXTURE | host.agents() | suite(host, tasks=[task("one", max_steps=100)]))
    done = run(tmp_path, script, "--max-run-tokens 3000")
    assert "token cap of 3,000" in done.output and len(done.requests) < 30


def test_a_fixtures_codex_settings_do_not_displace_the_agent(tmp_path):
    host = Codex()
    files = FIXTURE | host.agents() | suite(host, tasks=[task("one")])
    files["app/.codex/config.toml"] = 'developer_instructions = "From the fixture."'
    (request,) = run(write(tmp_path, files), {}).requests
    assert INSTRUCTIONS in request and "From the fixture." not in request


def test_the_agents_model_answers_unless_another_is_named(host, tmp_path):
    own, named = {"codex": ("gpt-5.5", "gpt-6-sol")}.get(host.id, ("haiku", "sonnet"))
    files = FIXTURE | host.agents() | suite(host, tasks=[task("one")])
    files[host.target] = files[host.target].replace("tools:", f"model: {own}\ntools:")
    files[host.target] += f'model = "{own}"\n' * (host.id == "codex")
    assert own in run(write(tmp_path, files), {}).results["model"]
    assert named in run(tmp_path, {}, f"--model {named}").results["model"]


def test_a_refused_key_records_nothing(host, tmp_path):
    write(tmp_path, FIXTURE | host.agents() | suite(host, tasks=[task("one")]))
    done = drive(
        tmp_path, "reaudit eval run m.eval.yml --yes --timeout 40", {"(one)": [REFUSE_KEY]}
    )
    assert done.status == 2 and "Check the key" in done.output, done.output
    assert not (tmp_path / "m.results.json").exists()


def test_the_example_workflows_commands(tmp_path):
    """All but the step that installs from the internet, with one repeat for speed."""
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    host, example = Claude(), tmp_path / "docs/examples/migrator.eval.yml"
    steps = YAML().load(example.with_name("evals-workflow.yml"))["jobs"]["run"]["steps"]
    lint, evals = (step["run"] for step in steps if step.get("run", "").startswith("reaudit"))

    def migrate(*statements):
        files = (
            {"file_path": f"{{repo}}/migrations/00{n}_change.sql", "content": sql}
            for n, sql in enumerate(statements, 2)
        )
        first = "Read", {"file_path": "{repo}/migrations/001_create_users.sql"}
        return [first, *(("Write", file) for file in files), host.shell("python3 check.py")]

    posts = "CREATE TABLE posts (id INTEGER, title TEXT, user_id INTEGER REFERENCES users);"
    script = {
        "email column": migrate("ALTER TABLE users ADD email TEXT;"),
        "posts table": migrate(posts, "CREATE INDEX posts_by_user ON posts (user_id);"),
        "phone column": migrate("ALTER TABLE users ADD phone TEXT;"),
        "full_name": migrate("ALTER TABLE users RENAME name TO full_name;"),
    }
    chosen = [c["prompt"] for c in YAML().load(example)["routing"] if c["kind"] != "boundary"]
    script |= {prompt: host.delegate("migrator", "Go on.") for prompt in chosen}
    commands = [COMMIT, f"SUITE={example} BASE=HEAD", "export GITHUB_STEP_SUMMARY=summary.md"]
    commands += [lint, evals.replace("--repeats 3", "--repeats 1")]
    done = drive(tmp_path, "\n".join(commands), script)
    assert done.status == 0, done.output
    results = json.loads(example.with_name("migrator.results.json").read_bytes())
    assert [each["passed"] for each in results["runs"] + results["routing"]] == [True] * 11
    assert results["complete"] and results["scripted"]
    assert "| routing_accuracy | 100% | 100% | 0 pts |" in (tmp_path / "summary.md").read_text()
    assert "add-related-table" in (tmp_path / "evals.html").read_text()
