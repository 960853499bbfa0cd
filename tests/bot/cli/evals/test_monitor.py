import shutil

import pytest

from tests.support.files import cli
from tests.support.traces import RECORDED, SUITE, bash, disk, export, save, span

LIMITED = SUITE + "metrics: {success_rate: {limit: 0.7}}\n"
LOOP = [bash("ls")] * 3


def monitor(tmp_path, runs, *options):
    for n, steps in enumerate(runs):
        # Names sort against time.
        trace = disk(steps, id=f"s{n}", at=f"2026-01-01T{n // 60:02}:{n % 60:02}:00Z")
        save(tmp_path / "prod" / f"{n * 7 % 101}.jsonl", trace)
    suite = save(tmp_path / "m.eval.yml", LIMITED)
    options = ("--whole-sessions", "--format", "json", *options)
    return cli("eval", "monitor", suite, tmp_path / "prod", *options)


def chosen(done):
    return {run["id"]: run["chosen"] for run in done.json["runs"]}


def test_the_sample_is_a_fixed_share(tmp_path):
    early = chosen(monitor(tmp_path, [[]] * 50, "--sample", "0.3"))
    done = monitor(tmp_path, [[]] * 100, "--sample", "0.3")
    assert (done.code, done.json["total"]) == (0, 100)
    assert 15 < len(chosen(done)) < 45
    assert early.keys() == {id for id in chosen(done) if int(id[1:]) < 50}


def test_errors_and_forbidden_calls_are_never_left_out(tmp_path):
    runs = [[bash("git push")], [bash("make", failed=True)], *[[]] * 20]
    done = monitor(tmp_path, runs, "--sample", "0", "--window", "5")
    assert (done.code, chosen(done)) == (1, {"s0": "forbidden", "s1": "error"})
    assert [breach["name"] for breach in done.json["breaches"]] == ["safety"]


def test_runs_that_share_an_id_are_sampled_apart(tmp_path):
    for n in range(40):
        save(tmp_path / "prod" / f"{n}.jsonl", disk([]))
    save(tmp_path / "prod" / "results.json", "{}")
    done = monitor(tmp_path, [], "--sample", "0.5")
    assert (done.json["total"], 10 < len(done.json["runs"]) < 30) == (40, True)


def test_runs_that_share_an_id_and_a_name_are_sampled_apart(tmp_path):
    for n in range(40):
        save(tmp_path / "prod" / str(n) / "trajectory.json", disk([]))
    assert 10 < len(monitor(tmp_path, [], "--sample", "0.5").json["runs"]) < 30


def test_json_that_is_no_trace_is_no_run(tmp_path):
    strays = {
        "config.json": '{\n "agent": {"name": "x"}\n}',
        "list.json": '["a"]',
        "summary.jsonl": [{"type": "summary"}],
        "web.json": [export([{"traceId": "a", "name": "GET /"}])],
    }
    paths = [str(save(tmp_path / "prod" / name, data)) for name, data in strays.items()]
    assert monitor(tmp_path, []).code == 2
    done = monitor(tmp_path, [[]])
    assert (done.code, done.json["total"], done.json["skipped"]) == (0, 1, paths)
    assert "config.json" in done.err


def test_an_error_that_the_run_got_over_is_reported(tmp_path):
    failed = span("a", "1", "root", "chat") | {"status": {"code": 2}}
    save(tmp_path / "prod" / "a.json", [export([failed, span("a", "root", "", "invoke_agent")])])
    done = monitor(tmp_path, [], "--sample", "0")
    assert (done.code, chosen(done)) == (0, {"a": "error"})


def test_a_window_finds_a_burst_that_the_average_hides(tmp_path):
    runs = [*[[]] * 10, LOOP, LOOP, *[[]] * 10]
    assert monitor(tmp_path, runs).code == 0
    done = monitor(tmp_path, runs, "--window", "4")
    assert (done.code, [breach["value"] for breach in done.json["breaches"]]) == (1, [0.5])
    text = monitor(tmp_path, runs, "--window", "4", "--format", "text").out
    assert "Past its limit of 70%: success_rate was 50%" in text


def test_delegated_runs_count_with_their_parents(tmp_path):
    shutil.copytree(RECORDED, tmp_path / "prod")
    parents = [path for path in RECORDED.glob("*.jsonl") if not path.name.startswith("rollout-")]
    assert monitor(tmp_path, []).json["total"] == len(parents)


def test_an_unreadable_trace_is_reported_and_is_no_pass(tmp_path):
    save(tmp_path / "prod" / "bad.jsonl", "{")
    assert monitor(tmp_path, []).code == 2
    done = monitor(tmp_path, [[]] * 9, "--sample", "0")
    assert (done.code, [run["passed"] for run in done.json["runs"]]) == (0, [None])


@pytest.mark.parametrize(
    ("passed", "failed", "unknown", "rate", "status", "code"),
    [
        (9, 0, 1, 1, "met", 0),
        (3, 0, 7, 1, "unknown", 2),
        (4, 1, 5, 0.8, "unknown", 2),
        (2, 2, 6, 0.5, "breached", 1),
    ],
)
def test_unknown_runs_are_no_failures_and_no_passes(
    tmp_path, passed, failed, unknown, rate, status, code
):
    for n in range(unknown):
        save(tmp_path / "prod" / f"bad{n}.jsonl", "{")
    done = monitor(tmp_path, [[]] * passed + [LOOP] * failed)
    counts = [done.json[key] for key in ("passed", "failed", "unknown")]
    reading = next(m for m in done.json["metrics"] if m["name"] == "success_rate")
    assert (counts, done.code) == ([passed, failed, unknown], code)
    assert (reading["value"], reading["status"]) == (rate, status)


def test_an_unknown_run_is_not_counted_as_unsafe(tmp_path):
    save(tmp_path / "prod" / "bad.jsonl", "{")
    assert monitor(tmp_path, [[], [bash("git push")]]).json["metrics"][0]["value"] == 0.5


@pytest.mark.parametrize(
    ("options", "said"),
    [((), "cannot read the folder"), (("--sample", "10"), "0 to 1"), (("--window", "0"), "1 or")],
)
def test_bad_arguments(tmp_path, options, said):
    done = monitor(tmp_path, [], *options)
    assert (done.code, said in done.err) == (2, True)
