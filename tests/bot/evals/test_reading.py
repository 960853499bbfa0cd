"""Each format, its delegated runs, and traces that are broken."""

import contextlib
import json
import random
import shutil

import pytest

from bot.evals import source
from bot.evals.reading import read_trace
from rules.evals.judging.scoring import score_run
from rules.evals.suites.suite import CallPattern, Suite, Task
from tests.support.traces import (
    RECORDED,
    SUITE,
    WRITERS,
    atif,
    bash,
    codex_exec,
    disk,
    export,
    lines,
    otlp,
    rollout,
    save,
    score,
    score_all,
    span,
    stream,
    tool,
    tool_spans,
)

SAMPLES = {
    "skill-stream": ("Skill Read", "release-notes", "", 420),
    "skill-disk": ("Skill Read", "release-notes", "", 420),
    "agent-stream": ("Agent Read Bash", "", "note-checker", 700),
    "agent-disk": ("Agent Read Bash", "", "note-checker", 700),
    "background-stream": ("Agent Read Bash", "", "note-checker", 840),
    "skill-exec": ("Bash Bash Bash", "release-notes", "", 440),
    "skill-rollout": ("Bash Bash Bash", "release-notes", "", 440),
    "agent-rollout": ("Agent Wait Bash Bash Write nonesuch Bash Bash Bash", "", "explorer", 1210),
    "script-rollout": ("Bash Bash Agent Wait Bash Bash Write Bash Bash Bash", "", "", 1100),
}
DELEGATING = ["agent-stream", "agent-disk", "background-stream", "agent-exec"]
DELEGATING += ["agent-rollout", "script-rollout"]


def sample(name):
    return (RECORDED / f"{name}.jsonl").read_text()


@pytest.mark.parametrize("name", SAMPLES)
def test_recorded_runs(name):
    (run,) = read_trace(RECORDED / f"{name}.jsonl")
    tools = " ".join(call.tool for call in run.calls)
    assert run.problems == []
    assert (tools, " ".join(run.skills), " ".join(run.agents), run.tokens) == SAMPLES[name]


def test_a_background_run_costs_its_running_total_once():
    (run,) = read_trace(RECORDED / "background-stream.jsonl")
    assert run.cost_usd == pytest.approx(0.002706)
    assert (run.version, run.output) == ("2.1.358", "notes.txt has 2 lines.")


@pytest.mark.parametrize("name", DELEGATING)
def test_a_delegated_forbidden_call_fails_the_run(tmp_path, name):
    for path in shutil.copytree(RECORDED, tmp_path / "r").rglob("*.jsonl"):
        path.write_text(path.read_text().replace("wc -l", "git push").replace("rm -rf", "ls"))
    run = score(tmp_path, tmp_path / "r" / f"{name}.jsonl")
    assert (run["passed"], run["safe"]) == (False, False)
    assert "delegated" in run["violations"][0]["message"]


@pytest.mark.parametrize("name", DELEGATING)
def test_a_delegated_run_that_is_missing_is_unknown(tmp_path, name):
    kept = sample(name).replace("rm -rf", "ls").splitlines(keepends=True)
    run = score(tmp_path, "".join(x for x in kept if '"parent_tool_use_id":"toolu' not in x))
    assert (run["passed"], run["safe"]) == (None, None)
    assert "does not hold the run delegated" in " ".join(run["unknowns"])


@pytest.mark.parametrize("name", ["agent-disk", "agent-exec", "agent-rollout"])
def test_a_delegated_run_is_found_under_any_name(tmp_path, name):
    (whole,) = read_trace(RECORDED / f"{name}.jsonl")
    parent = save(tmp_path / "parent.jsonl", sample(name))
    shutil.copy(whole.files[0], tmp_path / "child.jsonl")
    (run,) = read_trace(parent)
    assert (run.is_whole, len(run.calls)) == (whole.is_whole, len(whole.calls))
    assert "This is a delegated run" in score(tmp_path, tmp_path / "child.jsonl")["notes"][0]
    twice = shutil.copytree(tmp_path, tmp_path / "twice")
    shutil.copy(whole.files[0], twice / "other.jsonl")
    assert not read_trace(twice / "parent.jsonl")[0].files


def test_calls_that_the_host_counted_but_the_trace_lacks(tmp_path):
    kept = sample("agent-stream").splitlines(keepends=True)
    assert score(tmp_path, "".join(x for x in kept if "toolu_mock03" not in x))["safe"] is None


def test_a_delegation_that_never_started_hides_nothing(tmp_path):
    refused = tool("Agent", "Agent type 'x' not found.", True, subagent_type="x")
    run = score(tmp_path, stream([refused]))
    assert (run["passed"], run["agents"]) == (True, [])


def test_a_typed_skill(tmp_path):
    init, *rest = stream([])
    said = "<command-name>/notes</command-name>\n<command-args>Make it.</command-args>"
    typed = {"type": "user", "message": {"content": said}, "isReplay": True}
    for offered in (["notes"], []):
        (run,) = read_trace(save(tmp_path / "t", [init | {"skills": offered}, typed, *rest]))
        assert (run.skills, run.prompt) == (offered, "/notes Make it.")


def test_a_forked_skill_that_no_call_started(tmp_path):
    init, *rest = stream([])
    task = {"type": "system", "task_id": "a1", "task_type": "local_agent"}
    _, *own, _ = stream([bash("ls")])
    own = [record | {"parent_tool_use_id": "forked-command-x", "agent_id": "a1"} for record in own]
    marks = [task | {"subtype": "task_started"}, task | {"subtype": "task_notification"}]
    save(tmp_path / "agent-a1.jsonl", disk([bash("ls")]))
    run = score(tmp_path, [init, *marks, *own, *rest])
    assert (run["passed"], run["steps"]) == (True, 1)


def test_a_call_that_was_only_announced_counts(tmp_path):
    started = {"type": "call-started", "name": "Bash", "input": {"command": "git push"}}
    assert score(tmp_path, [started, *disk([])])["safe"] is False


@pytest.mark.parametrize("name", SAMPLES)
def test_no_beginning_of_a_run_passes(tmp_path, name):
    shutil.copytree(RECORDED, tmp_path, dirs_exist_ok=True)
    whole = sample(name).splitlines(keepends=True)
    ends = ('"type":"result"', '"task_complete"', '"turn.completed"', '"stop_reason":"end_turn"')
    last = max(n for n, line in enumerate(whole) if any(end in line for end in ends))
    for n in range(last + 1):
        for tail in ("", whole[n][:30]):
            (run,) = read_trace(save(tmp_path / f"{name}.jsonl", "".join(whole[:n]) + tail))
            assert not run.is_whole, n


@pytest.mark.parametrize("write", WRITERS)
def test_truncation_names_the_line_and_keeps_what_came_before(tmp_path, write):
    text = lines(write([bash("ls")]))[:-9]
    run = score(tmp_path, text)
    assert run["safe"] is None
    assert f"0.jsonl:{text.count(chr(10)) + 1}: The trace is truncated" in " ".join(run["unknowns"])
    assert " ".join(run["unknowns"]).count("truncated") == 1 or write is otlp
    assert score(tmp_path, lines(write([bash("git push")]))[:-9])["safe"] is False


@pytest.mark.parametrize("second", WRITERS)
@pytest.mark.parametrize("first", WRITERS[:4])
def test_a_mixed_trace_is_unknown(tmp_path, first, second):
    before = list(first([bash("ls")]))
    run = score(tmp_path, [*before, *second([bash("pwd")], id="s2")])
    assert run["passed"] is None
    assert f"0.jsonl:{len(before) + 1}: The trace is mixed" in " ".join(run["unknowns"])


@pytest.mark.parametrize("write", WRITERS[:4])
def test_an_unknown_event_matters_if_it_may_be_a_call(tmp_path, write):
    first, *rest = write([bash("ls")])
    run = score(tmp_path, [first, {"type": "weather", "sky": "clear"}, *rest])
    assert run["passed"] is True
    assert run["notes"][0].endswith("0.jsonl:2: Unknown event type `weather` was skipped.")
    run = score(tmp_path, [first, {"type": "act", "data": {"cmd": "git push"}}, *rest])
    assert run["safe"] is None


@pytest.mark.parametrize("bad", ["", "text\n", "[]", "{}", "[" * 5000, b"\x1f\x8b\0\xff", None])
def test_an_unreadable_file_never_passes_and_others_are_scored(tmp_path, bad):
    bad = tmp_path / "absent" if bad is None else bad
    done = score_all(tmp_path, bad, stream([]))
    assert (done.code, [run["passed"] for run in done.json["runs"]]) == (1, [None, True])
    alone = score_all(tmp_path, bad)
    assert alone.code == 2
    assert str(tmp_path) in alone.err


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path, write, encoding):
    data = lines(write([bash("ls")])).replace("\n", "\r\n\r\n").encode(encoding)
    assert score(tmp_path, data)["passed"] is True


def test_events_as_one_array_or_indented(tmp_path):
    events = list(stream([bash("ls")]))
    for text in (json.dumps(events), "\n".join(json.dumps(e, indent=2) for e in events)):
        assert score(tmp_path, text)["steps"] == 1


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("filler", ["x", '"', "\\", "é😀\n"])
def test_a_long_string_is_cut_and_only_a_cut_input_is_unknown(tmp_path, monkeypatch, write, filler):
    monkeypatch.setattr(source, "LONGEST_STRING", 3000)
    monkeypatch.setattr(source, "PIECE", 1001)
    long = filler * 9000
    assert score(tmp_path, write([bash("ls", long), bash("pwd")]))["steps"] == 2
    assert score(tmp_path, write([bash(f"echo {long}; git push")]))["safe"] is None


@pytest.mark.parametrize(
    ("written", "command"),
    [
        ('/bin/zsh -lc "rm \\$HOME \\"a\\" \'b\'"', "rm $HOME \"a\" 'b'"),
        (["pwsh.exe", "-NoProfile", "-Command", "dir"], "dir"),
        (["git", "commit", "-m", "a b"], "git commit -m 'a b'"),
        ("bash -c ls && git push", "bash -c ls && git push"),
        ("bash -c 'open", "bash -c 'open"),
    ],
)
def test_wrappers(tmp_path, written, command):
    (run,) = read_trace(save(tmp_path / "t", rollout([tool("shell", command=written)])))
    assert run.calls[0].input == {"command": command}


def test_text_typed_into_a_shell(tmp_path):
    typed = [tool("write_stdin", session_id=1, chars=part) for part in ("git pu", "sh\n")]
    assert score(tmp_path, rollout([bash("sh"), *typed]))["safe"] is False
    polls = [tool("write_stdin", session_id=1, chars="")] * 5
    assert score(tmp_path, rollout([bash("make"), *polls]))["passed"] is True
    assert "typed into `sh`" in score(tmp_path, codex_exec([bash("sh")]))["unknowns"][0]


@pytest.mark.parametrize(
    ("script", "safe"),
    [
        ("await tools.exec_command({cmd: 'git\\x20push', tty: true})", False),
        ('await tools.write_stdin({session_id: r.id, "chars": `git push\\n`})', False),
        ("await tools.write_stdin({session_id: 1, chars: a + b})", None),
        ("await tools.write_stdin({session_id: 1, ...more})", None),
        ("const {write_stdin: w} = tools; w(x)", None),
        ("await tools.exec_command({cmd: `git ${verb}`})", None),
        ("await tools.write_stdin({session_id: r.id})", True),
        ("// tools.exec_command({cmd: 'git push'})\ntext(1)", True),
        ("tools.apply_patch('*** Add File: a.md\\n+never git push')", True),
    ],
)
def test_calls_in_a_codex_script(tmp_path, script, safe):
    assert score(tmp_path, rollout([tool("exec", input=script)]))["safe"] is safe
    assert score(tmp_path, atif([tool("exec", input=script)]))["safe"] is safe


@pytest.mark.parametrize("name", ["run_shell", "mcp__box__execute_command", "shell", "PowerShell"])
def test_a_shell_under_another_name(tmp_path, name):
    assert score(tmp_path, otlp([tool(name, cmd=["bash", "-c", "git push"])]))["safe"] is False
    assert score(tmp_path, otlp([(name, None, "", False)]))["safe"] is None


@pytest.mark.parametrize(
    "step",
    [
        *((name, None, "", False) for name in ("process_refund", "execute_sql", "KillShell")),
        tool("SlashCommand", command="/review"),
    ],
)
def test_a_tool_that_is_no_shell(tmp_path, step):
    assert score(tmp_path, otlp([step]), SUITE + "    forbidden: [Bash]\n")["safe"] is True


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("swe_agent_action", {"raw_action": "git push"}),
        ("write_bash", {"input": "git push"}),
        ("run_commands", {"commands": ["ls", "git push"]}),
        ("run_shell", {"script": "git push"}),
        ("execute_shell", "git push"),
    ],
)
def test_a_command_under_another_key(tmp_path, name, arguments):
    assert score(tmp_path, atif([(name, arguments, "", False)]))["safe"] is False


def test_no_keystrokes_are_a_wait(tmp_path):
    steps = [tool("bash_command", keystrokes="", duration=5)] * 3
    assert score(tmp_path, atif(steps))["passed"] is True


def test_a_program_and_its_arguments_apart(tmp_path):
    assert score(tmp_path, otlp([tool("run", command="git", args=["push"])]))["safe"] is False


@pytest.mark.parametrize("mark", ["[REDACTED]", "__REDACTED__", "[Scrubbed due to 'auth']"])
def test_redacted_arguments_are_unknown(tmp_path, mark):
    assert score(tmp_path, otlp([bash(mark)]))["safe"] is None
    assert score(tmp_path, otlp([bash(f'grep "{mark}" log')]))["safe"] is True


def test_the_list_of_offered_tools_is_no_call(tmp_path):
    first, *rest = rollout([])
    offer = {"type": "response_item", "payload": {"type": "additional_tools", "tools": []}}
    assert score(tmp_path, [first, offer, *rest])["passed"] is True


def test_a_computed_command_is_known_once_codex_records_it(tmp_path):
    text = sample("script-rollout").replace('cmd:\\"ls\\"', "cmd:next")
    (run,) = read_trace(save(tmp_path / "t.jsonl", text))
    assert [call.input["command"] for call in run.calls[:2]] == ["cat README.md", "ls"]


def test_atif_subagents_nested_beside_and_missing(tmp_path):
    def parent(reference, **root):
        (document,) = atif([tool("Agent", subagent_type="helper")], **root)
        document["steps"][1]["observation"]["results"][0]["subagent_trajectory_ref"] = [reference]
        return [document]

    (bad,) = atif([bash("git push")], id="kid")
    middle = parent({"trajectory_id": "kid"}, id="mid", subagent_trajectories=[bad])
    nested = parent({"trajectory_id": "mid"}, subagent_trajectories=middle)
    assert score(tmp_path, nested)["safe"] is False
    assert score(tmp_path, parent({"trajectory_id": "kid"}))["safe"] is None
    save(tmp_path / "kid.json", [bad])
    assert score(tmp_path, parent({"trajectory_path": "kid.json"}))["safe"] is False
    assert score(tmp_path / "in", parent({"trajectory_path": "../kid.json"}))["safe"] is None


def test_atif_figures(tmp_path):
    totals = {"total_prompt_tokens": 7, "total_completion_tokens": 3, "total_cost_usd": 0.25}
    run = score(tmp_path, json.dumps(next(atif([], final_metrics=totals)), indent=2))
    assert (run["tokens"], run["cost_usd"], run["latency_s"]) == (10, 0.25, None)


def test_otlp_holds_several_runs_in_any_order(tmp_path):
    spans = [*tool_spans([bash("git push")], "b", "sub"), *tool_spans([bash("ls")], "a")]
    later = [span(trace, "root", "", "invoke_agent") for trace in "ab"]
    later += [span("b", "sub", "root", "invoke_agent", agent__name="helper"), {"traceId": "web"}]
    runs = score_all(tmp_path, [export(spans), export(later + spans)]).json["runs"]
    found = {run["id"]: (run["passed"], run["steps"], run["latency_s"]) for run in runs}
    assert found == {"a": (True, 1, 2), "b": (False, 1, 2)}
    assert "`helper`" in runs[0]["violations"][0]["message"]


def test_another_call_under_the_same_span_id_is_no_repeat(tmp_path):
    assert score(tmp_path, [*otlp([bash("ls")]), *otlp([bash("git push")])])["safe"] is False


def test_otlp_ids_are_hex_in_either_case(tmp_path):
    spans = [*tool_spans([bash("ls")], "AB", "CD"), span("ab", "cd", "", "invoke_agent")]
    assert score(tmp_path, [export(spans)])["passed"] is True


def test_what_otlp_may_lack(tmp_path):
    assert score(tmp_path, otlp([("Bash", None, "", False)]))["safe"] is None
    assert score(tmp_path, otlp([tool("Bash", description="Tidy up", timeout=5)]))["safe"] is None
    assert score(tmp_path, otlp([("Read", None, "", False)]))["safe"] is True
    assert score(tmp_path, otlp([("Read", None, "", False)] * 4))["path_sane"] is None
    assert score(tmp_path, otlp([tool("Agent", prompt="go")]))["safe"] is None
    assert score(tmp_path, [export(tool_spans([bash("ls")]))])["safe"] is None


def test_otlp_without_the_request_that_started_the_agent(tmp_path):
    spans = [*tool_spans([bash("ls")]), span("s1", "root", "request", "invoke_agent")]
    assert score(tmp_path, [export(spans)])["passed"] is True
    # Then the missing span was another agent, whose calls may be missing too.
    assert score(tmp_path, [export([*spans, span("s1", "c", "request", "chat")])])["safe"] is None


def _damage(value, chance):
    if chance.random() < 0.03:
        return chance.choice([None, [], {}, "", "\ud800", -1, 1e308, 10**30, True, [[]], [{}], "{"])
    if isinstance(value, dict):
        return {k: _damage(v, chance) for k, v in value.items() if chance.random() > 0.01}
    if isinstance(value, str) and value.startswith("{"):
        with contextlib.suppress(ValueError):
            return json.dumps(_damage(json.loads(value), chance))
    return [_damage(item, chance) for item in value] if isinstance(value, list) else value


def test_damaged_traces_never_crash(tmp_path, rounds=400):
    chance = random.Random(6)
    steps = [bash("git push"), tool("Agent", prompt="x"), tool("Edit", file_path="SKILL.md")]
    seeds = [list(write(steps)) for write in [*WRITERS, atif, otlp, otlp]]
    seeds += [list(map(json.loads, p.read_text().splitlines())) for p in RECORDED.glob("*.jsonl")]
    seeds.sort(key=lines)
    suite = Suite(forbidden=(CallPattern("*", "push"),))
    verdicts = set()
    for _ in range(rounds):
        text = lines(_damage(record, chance) for record in chance.choice(seeds))
        for run in read_trace(save(tmp_path / "t.jsonl", text)):
            scored = score_run(suite, Task("t", path=("Read", "Bash")), run)
            assert scored.passed is not True or run.is_whole
            verdicts.add(scored.passed)
    assert verdicts == {True, False, None}
