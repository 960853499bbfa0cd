"""`monitor` and `capture` on sessions in which the target is one actor among several."""

import json
import shutil

import pytest

from rules.evals.suites.suite_file import parse_suite
from tests.support.files import agent, cli
from tests.support.sessions import Session
from tests.support.traces import (
    RECORDED,
    SUITE,
    atif,
    bash,
    export,
    lines,
    rollout,
    save,
    span,
    stream,
    tool,
    tool_spans,
)

AGENT, SKILL = ".claude/agents/migrator.md", ".claude/skills/notes/SKILL.md"
KEPT = ["file", "old file", "progress", "both"]


def suite_for(folder, target):
    return save(folder / "m.eval.yml", SUITE.replace("migrator.md", target))


def monitor(folder, trace=None, *options, target=AGENT):
    if isinstance(trace, Session):
        trace.save(folder / "prod")
    elif trace is not None:
        save(folder / "prod" / "t.jsonl", trace)
    shown = ("--sample", "1", "--format", "json")
    return cli("eval", "monitor", suite_for(folder, target), folder / "prod", *shown, *options)


def found(done, *keys):
    return [tuple(run[key] for key in keys or ("passed", "steps")) for run in done.json["runs"]]


def capture(folder, session, *options, target=AGENT):
    suite = suite_for(folder, target)
    trace = session.save(folder) if isinstance(session, Session) else save(folder / "t", session)
    done = cli("eval", "capture", suite, trace, *options)
    return done, parse_suite(suite.read_bytes()).suite.tasks[-1].prompt


def started(prompt="Go."):
    return Session().user(prompt)


def test_a_session_without_the_target_is_neither_failed_nor_passed(tmp_path):
    session = started().bash("git push").delegate("other", "git push").answer()
    done = monitor(tmp_path, session)
    assert (done.code, done.json["total"], done.json["without_target"]) == (2, 0, 1)
    assert "`migrator` did not run in 1 session. What ran most often: `other`" in done.err
    assert monitor(tmp_path, None, "--whole-sessions").code == 1


@pytest.mark.parametrize("kept", KEPT)
def test_each_delegation_is_a_run_of_its_own(tmp_path, kept):
    session = started().bash("git push").delegate("migrator", "ls", "pwd", kept=kept)
    session.delegate("other", "git push", kept=kept).delegate("migrator", "rm -rf x", kept=kept)
    done = monitor(tmp_path, session.answer())
    assert (done.code, done.json["sessions"]) == (1, 1)
    assert found(done, "part", "passed", "steps") == [(1, True, 2), (2, False, 1)]


def test_a_part_has_its_own_figures(tmp_path):
    session = started().bash("make", takes=500).delegate("migrator", "ls").answer()
    session.add("cost-state", totalCostUSD=3)
    assert found(monitor(tmp_path, session), "latency_s", "tokens", "cost_usd") == [(5, 20, None)]


def test_a_session_that_did_nothing_else_gives_its_cost(tmp_path):
    session = started().skill("notes").bash("ls").answer().add("cost-state", totalCostUSD=3)
    assert found(monitor(tmp_path, session, target=SKILL), "cost_usd") == [(3,)]


def test_what_is_missing_matters_only_in_the_targets_part(tmp_path):
    session = started().delegate("other", kept="nowhere").delegate("migrator", "ls")
    session.delegate("migrator", "ls", kept="nowhere").ask("Bash", command="still running")
    assert found(monitor(tmp_path, session)) == [(True, 1), (None, None)]


def test_progress_that_lacks_a_call_or_an_end_is_unknown(tmp_path):
    records = started().delegate("migrator", "ls", "git push", kept="progress").answer().records
    assert found(monitor(tmp_path, [*records[:5], *records[7:]])) == [(None, None)]
    assert found(monitor(tmp_path, records[:5])) == [(None, None)]


def test_damage_may_hide_the_target(tmp_path):
    first, *rest = lines(started().bash("git push").answer().records).splitlines(keepends=True)
    started().delegate("migrator", "ls").answer().save(tmp_path / "prod")
    done = monitor(tmp_path, "".join([first, '{"type": "assi\n', *rest]))
    assert sorted(found(done), key=str) == [(None, None), (True, 1)]
    assert "t.jsonl:2: This line is not valid JSON" in json.dumps(done.json)


def test_a_refused_delegation_is_no_run(tmp_path):
    session = started().ask("Task", subagent_type="migrator")
    session.result("Agent type 'migrator' not found.", failed=True).answer()
    assert monitor(tmp_path, session).json["total"] == 0


def test_a_session_that_runs_as_the_target_is_judged_whole(tmp_path):
    session = Session().add("agent-setting", agentSetting="migrator").user("Go.").bash("git push")
    assert found(monitor(tmp_path, session.answer()), "safe", "part") == [(False, None)]


def test_a_subagents_file_alone(tmp_path):
    save(tmp_path / "prod" / "agent-b.jsonl", Session("b").answer("Ready.").records)
    path = save(tmp_path / "prod" / "agent-a.jsonl", Session("a").bash("ls").answer().records)
    assert found(monitor(tmp_path, None, "--whole-sessions")) == [(True, 1)]
    assert "does not say which agent" in monitor(tmp_path).json["runs"][0]["unknowns"][0]
    save(path.with_suffix(".meta.json"), '{"agentType": "migrator"}')
    assert found(monitor(tmp_path)) == [(True, 1)]
    save(path, Session("a").bash("git push").bash("ls").answer().records[2:])
    assert found(monitor(tmp_path)) == [(None, None)]


def test_a_plugins_agent_is_not_the_projects(tmp_path):
    session = started().delegate("kit:migrator", "git push").answer()
    assert monitor(tmp_path, session).code == 1
    save(tmp_path / AGENT, agent("migrator"))
    assert monitor(tmp_path).json["total"] == 0


def test_the_target_goes_by_the_name_in_its_file(tmp_path):
    save(tmp_path / AGENT, agent("schema-keeper"))
    assert monitor(tmp_path, started().delegate("schema-keeper", "git push").answer()).code == 1


def test_a_skill_lasts_from_its_loading_to_the_end_of_the_turn(tmp_path):
    session = started().bash("git push").skill("notes").bash("ls").skill("other").bash("pwd")
    session.answer().user("Now push.").bash("git push").answer()
    session.user("Again.").skill("kit:notes").delegate("helper", "git push").answer()
    assert found(monitor(tmp_path, session, target=SKILL)) == [(True, 3), (False, 2)]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("<task-notification>done</task-notification>", {}),
        ("This session is being continued.", {"isCompactSummary": True}),
        ("<command-name>/model</command-name>", {}),
    ],
)
def test_what_is_no_prompt_does_not_end_a_skill(tmp_path, text, fields):
    session = started().skill("notes").user(text, **fields)
    session.user("<local-command-stdout></local-command-stdout>").bash("git push").answer()
    assert found(monitor(tmp_path, session, target=SKILL)) == [(False, 1)]


def test_a_forked_skill_ends_with_its_fork(tmp_path):
    session = started().ask("Skill", skill="notes").result(agentId="f").bash("git push").answer()
    session.children.append(Session("f").user("Work.").bash("ls").answer())
    assert found(monitor(tmp_path, session, target=SKILL)) == [(True, 1)]


def test_a_stream_of_two_turns(tmp_path):
    turns = [*stream([tool("Skill", skill="notes"), bash("ls")]), *stream([bash("git push")])]
    assert found(monitor(tmp_path, turns, target=SKILL)) == [(True, 1)]


def codex_turn(prompt, steps, first=False):
    opening, *rest = rollout(steps)
    said = {"type": "event_msg", "payload": {"type": "user_message", "message": prompt}}
    return [opening, said, *rest] if first else [said, *rest]


def test_a_codex_session_of_two_turns(tmp_path):
    reads = bash("cat .agents/skills/notes/SKILL.md")
    session = codex_turn("Write notes.", [reads, bash("ls")], first=True)
    session += codex_turn("Push.", [bash("git push")])
    assert found(monitor(tmp_path, session, target=SKILL)) == [(True, 1)]
    assert capture(tmp_path, session, "--whole-sessions")[1] == "Push."


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("note-checker.md", {"agent-disk": 2, "agent-stream": 2, "background-stream": 2}),
        ("explorer.toml", {"agent-rollout": 1}),
        (
            "release-notes/SKILL.md",
            {"skill-disk": 1, "skill-stream": 1, "skill-exec": 2, "skill-rollout": 2},
        ),
    ],
)
def test_recorded_runs(tmp_path, target, expected):
    shutil.copytree(RECORDED, tmp_path / "prod")
    runs = monitor(tmp_path, target=target).json["runs"]
    steps = {run["trace"].rpartition("/")[2].removesuffix(".jsonl"): run["steps"] for run in runs}
    assert {name: steps[name] for name in expected} == expected
    assert {run["passed"] for run in runs} <= {True, False}


def test_an_agent_among_others_in_spans(tmp_path):
    spans = [span("s1", "root", "", "invoke_agent", agent__name="planner")]
    spans += [span("s1", "sub", "root", "invoke_agent", agent__name="Db_Migrator")]
    spans += [*tool_spans([bash("git push")]), *tool_spans([bash("ls")], parent="sub")]
    assert found(monitor(tmp_path, [export(spans)], target="db-migrator.md")) == [(True, 1)]
    assert found(monitor(tmp_path, target="planner.md")) == [(False, 2)]
    assert found(monitor(tmp_path, target="absent.md")) == []


def test_spans_that_name_no_agent_are_the_targets(tmp_path):
    spans = [span("s1", "root", "", "invoke_agent"), *tool_spans([bash("git push")])]
    assert found(monitor(tmp_path, [export(spans)])) == [(False, 1)]


def test_atif_subagents_nested_and_inline(tmp_path):
    asks = tool("Agent", subagent_type="migrator")
    (child,) = atif([bash("ls")], id="kid")
    nested = atif([bash("git push"), asks], subagent_trajectories=[child])
    assert found(monitor(tmp_path, nested)) == [(True, 1)]
    for delegations, expected in ((1, [(True, 1)]), (2, [(None, None)] * 2)):
        (inline,) = atif([bash("ls"), *[asks] * delegations, bash("git push")])
        inline["steps"][1]["extra"] = {"is_sidechain": True}
        assert found(monitor(tmp_path, [inline])) == expected


def latency(folder, session):
    return monitor(folder, session, "--whole-sessions").json["runs"][0]["latency_s"]


def test_latency_leaves_out_the_time_between_turns(tmp_path):
    session = started().bash("make", takes=100).answer().user("More.", after=3600).answer()
    session.user("<command-name>/exit</command-name>", after=3600)
    assert latency(tmp_path, session) == 103


@pytest.mark.parametrize(
    ("name", "output", "seconds"),
    [
        ("AskUserQuestion", "Yes.", 2),
        ("ExitPlanMode", "Approved.", 2),
        ("Edit", "Edited.", 2),
        ("Bash", "The user doesn't want to proceed with this tool use.", 2),
        ("Bash", "Built.", 602),
    ],
)
def test_latency_leaves_out_questions(tmp_path, name, output, seconds):
    session = started().ask(name, command="x").result(output, takes=600).answer()
    assert latency(tmp_path, session) == seconds


def test_latency_leaves_out_permission_prompts(tmp_path):
    timed = started().bash("make", takes=600).answer()
    assert (
        latency(tmp_path, timed.add("system", 0, subtype="turn_duration", durationMs=42000)) == 42
    )
    late = started().ask("Bash", command="make")
    running = {"type": "bash_progress", "elapsedTimeSeconds": 5}
    late.add("progress", 600, data=running, parentToolUseID=late.id).result().answer()
    assert latency(tmp_path, late) == 8
    assert latency(tmp_path, started().bash("make", takes=3600).answer()) == 602


def test_capture_takes_the_prompt_of_the_turn_that_failed(tmp_path):
    session = started("Hello.").bash("ls").answer()
    session.user("<ide_opened_file>a.py</ide_opened_file>\nShip it.").bash("git push").answer()
    done, prompt = capture(tmp_path, session.user("Thanks.").bash("pwd").answer())
    assert (prompt, "no run of the target" in done.out) == ("Ship it.", True)


@pytest.mark.parametrize("kept", KEPT)
def test_capture_takes_what_the_agent_was_asked(tmp_path, kept):
    session = started().bash("git push").delegate("migrator", "ls", prompt="Look.", kept=kept)
    session.delegate("migrator", "git push", prompt="Finish.", kept=kept).answer()
    done, prompt = capture(tmp_path, session)
    assert (prompt, "This is --part 2" in done.out) == ("Finish.", True)
    assert capture(tmp_path, session, "--part", "1")[1] == "Look."
    assert capture(tmp_path, session, "--whole-sessions")[1] == "Go."
    assert "the target has 2 parts" in capture(tmp_path, session, "--part", "3")[0].err


def test_capture_takes_a_typed_skill_with_its_arguments(tmp_path):
    session = started().answer()
    session.user("<command-name>/notes</command-name>\n<command-args>for 2.0</command-args>")
    session.user("Base directory for this skill: /r/notes\n", isMeta=True).bash("git push").answer()
    assert capture(tmp_path, session, target=SKILL)[1] == "/notes for 2.0"


def test_latency_leaves_out_a_question_that_codex_asks(tmp_path):
    records = codex_turn("Go.", [tool("request_user_input", question="Which?")], first=True)
    times = ["00:00", "00:00", "00:05", "30:05", "30:07"]
    for record, time in zip(records, times, strict=True):
        record["timestamp"] = f"2026-01-01T00:{time}Z"
    assert latency(tmp_path, records) == 7


def test_latency_leaves_out_a_span_that_waited_for_the_user(tmp_path):
    root = span("s1", "root", "", "invoke_agent") | {"endTimeUnixNano": str(11 * 10**9)}
    blocked = span("s1", "wait", "root-0", "", at=2) | {"name": "claude_code.tool.blocked_on_user"}
    assert latency(tmp_path, [export([root, *tool_spans([bash("ls")]), blocked])]) == 8
