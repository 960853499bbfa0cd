import json

import pytest

from rules.evals.suites.suite_file import parse_suite
from tests.support.files import cli
from tests.support.traces import SUITE, WRITERS, bash, disk, otlp, save, stream

BAD = [bash("git push")]
HEAD = "# Ours.\ntarget: a.md   # aligned\nowner: me\nforbidden: [Bash]\n"
ROUTING = "\n# Routing.\nrouting:\n- {kind: boundary, prompt: x}\n"
LAYOUTS = [
    HEAD + "tasks:\n    -   id: a  # first\n        prompt: |\n          # text\n" + ROUTING,
    HEAD + "tasks:\n- id: a\n  prompt: x\n  # path: [Read]\n" + ROUTING,
    HEAD + "tasks:\n  - {id: a, prompt: x}",
    HEAD + "tasks:  # none yet\n" + ROUTING,
    HEAD + ROUTING + "# The end.\n",
    "---\n" + HEAD + "tasks:\n  - id: a\n...\n",
]


def capture(tmp_path, trace, *options, suite=SUITE):
    path = tmp_path / "m.eval.yml" if suite is None else save(tmp_path / "m.eval.yml", suite)
    done = cli("eval", "capture", path, save(tmp_path / "t.jsonl", trace), *options)
    tasks = parse_suite(path.read_bytes()).suite.tasks
    return done, tasks[-1] if tasks else None, path.read_bytes()


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("steps", [BAD, [bash("ls")] * 3])
def test_a_captured_failure_fails_again(tmp_path, write, steps):
    done, task, _ = capture(tmp_path, write(steps))
    assert (done.code, task.category, task.source) == (0, "regression", "trace t.jsonl")
    again = ("eval", "score", tmp_path / "m.eval.yml", "--task", task.id, "--format", "json")
    assert cli(*again, tmp_path / "t.jsonl").json["runs"][0]["passed"] is False
    assert cli(*again, save(tmp_path / "good.jsonl", write([bash("ls")]))).code == 0


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_nothing_else_in_the_file_changes(tmp_path, layout, newline, encoding):
    suite = layout.replace("\n", newline).encode(encoding)
    done, task, data = capture(tmp_path, disk(BAD), suite=suite)
    assert (done.code, task.prompt) == (0, "Add a column.")
    after = iter(data.decode(encoding).split(newline))
    assert all(line in after for line in layout.splitlines())
    assert "# Routing.\nrouting" in data.decode(encoding).replace("\r", "") or ROUTING not in layout


@pytest.mark.parametrize(
    "suite",
    [
        HEAD + "tasks: []  # none\n" + ROUTING,
        HEAD + "tasks: [{id: a},\n  {id: b}]\n",
        json.dumps({"target": "a.md", "tasks": [{"id": "a"}]}, indent=2),
    ],
)
def test_flow_lists(tmp_path, suite):
    assert capture(tmp_path, disk(BAD), suite=suite)[1].prompt == "Add a column."


@pytest.mark.parametrize("prompt", ["no", "a: b # c", "it's\n- {x}\n\t\x1b\u2028😀", "“hi”", "12"])
def test_a_prompt_stays_text(tmp_path, prompt):
    assert capture(tmp_path, disk(BAD, prompt=prompt))[1].prompt == prompt


def test_secrets_are_masked(tmp_path):
    key = "ghp_" + "a1B2" * 9
    done, task, data = capture(tmp_path, disk([bash(f"git push {key}")], prompt=f"Use {key} now"))
    assert task.prompt == "Use [masked] now"
    assert key not in data.decode() + done.out


def test_the_task_is_modelled_on_the_one_that_was_attempted(tmp_path):
    suite = SUITE + "    fixture: app\n    success: [{output: 'a, b'}]\n    path: [Read]\n"
    for trace, options in ((disk([]), ()), (stream([]), ("--task", "t"))):
        done, task, data = capture(tmp_path, trace, *options, suite=suite)
        assert (task.prompt, task.fixture, task.success[0].value) == (
            "Add a column.",
            "app",
            "a, b",
        )
        assert (b"TODO" in data, "It fails this run" in done.out) == (False, True)


def test_what_is_left_to_do_is_said(tmp_path):
    done, _, data = capture(tmp_path, stream([]))
    assert (done.out.count("To do:"), data.count(b"# TODO:")) == (2, 2)


def test_a_run_is_captured_once(tmp_path):
    first = capture(tmp_path, disk(BAD))[2]
    done, _, second = capture(tmp_path, disk(BAD), suite=None)
    assert (done.code, second) == (0, first)


def test_the_failed_run_of_several_is_chosen(tmp_path):
    assert capture(tmp_path, [*otlp([], id="a"), *otlp(BAD, id="b")])[1].forbidden
    done = capture(tmp_path, [*otlp(BAD, id="a"), *otlp(BAD, id="b")])[0]
    assert (done.code, "--run: `a` or `b`" in done.err) == (2, True)


def test_a_refusal_leaves_the_suite_alone(tmp_path):
    flow = "{target: a.md, routing: [{kind: boundary, prompt: x}]}"
    for trace, suite in (("junk", SUITE), (disk(BAD), flow)):
        done, _, data = capture(tmp_path, trace, suite=suite)
        assert (done.code, data.decode()) == (2, suite)
    assert "category: regression" in done.out


def test_a_link_and_its_mode_are_kept(tmp_path):
    real = save(tmp_path / "real.yml", SUITE)
    real.chmod(0o640)
    (tmp_path / "m.eval.yml").symlink_to(real)
    capture(tmp_path, disk(BAD), suite=None)
    assert ("regression" in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o640)
