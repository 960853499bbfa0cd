"""Jaeger's JSON, and exports that lack some of a service's spans."""

import json

import pytest

from bot.evals.reading import read_trace
from tests.support.traces import as_jaeger, bash, export, jaeger, save, score, span, tool_spans

AGENT = [span("s1", "root", "lost", "invoke_agent", agent__name="a_b"), *tool_spans([bash("ls")])]
REQUEST = span("s1", "http", "gone", "")


@pytest.mark.parametrize("indent", [None, 2])
def test_the_shapes_that_jaeger_exports(tmp_path, indent):
    (answer,) = jaeger([bash("git push")])
    for shape in (answer, answer["data"], answer["data"][0]):
        run = score(tmp_path, json.dumps(shape, indent=indent))
        assert (run["safe"], run["steps"], run["latency_s"]) == (False, 1, 2)


def test_jaegers_errors_and_logs(tmp_path):
    answer = as_jaeger([span("s1", "root", "", "invoke_agent")])
    (root,) = answer["data"][0]["spans"]
    root["tags"] += [{"key": "error", "value": True}]
    root["tags"] += [{"key": "otel.status_description", "value": "Timed out"}]
    said = json.dumps([{"role": "user", "content": text} for text in ("Earlier.", "Go.")])
    event = {"key": "event", "value": "gen_ai.client.inference.operation.details"}
    root["logs"] = [{"fields": [event, {"key": "gen_ai.input.messages", "value": said}]}]
    (run,) = read_trace(save(tmp_path / "t.json", [answer]))
    assert (run.error, run.prompt) == ("Timed out", "Go.")


def test_other_json_with_a_list_of_data_is_no_trace(tmp_path):
    for data in ([{"id": 1}], [], ["a"]):
        assert read_trace(save(tmp_path / "t.json", [{"data": data}]))[0].is_foreign


@pytest.mark.parametrize("write", [export, as_jaeger])
@pytest.mark.parametrize(
    ("others", "passed"),
    [
        ([REQUEST], True),
        ([REQUEST, span("s1", "gateway", "", "invoke_agent", agent__name="a-b")], True),
        ([span("s1", "index", "gone", "embeddings")], True),
        ([span("s1", "title", "gone", "chat", at=60)], True),
        ([span("s1", "meanwhile", "gone", "chat")], None),
        ([span("s1", "second", "gone", "invoke_agent")], None),
        (list(tool_spans([bash("pwd")], parent="gone")), None),
        (list(tool_spans([bash("git push")], parent="gone")), False),
    ],
)
def test_an_orphan_matters_if_it_may_be_an_agents(tmp_path, write, others, passed):
    assert score(tmp_path, [write([*AGENT, *others])])["passed"] is passed


def test_a_model_call_that_is_recorded_twice_counts_once(tmp_path):
    outer = span("s1", "outer", "root", "", usage__input_tokens="10") | {"name": "call_llm"}
    request = json.dumps({"contents": [{"role": "user", "parts": [{"text": "List them."}]}]})
    given = {"key": "gcp.vertex.agent.llm_request", "value": {"stringValue": request}}
    outer["attributes"][-1] = given
    inner = span("s1", "inner", "outer", "generate_content", usage__input_tokens="10")
    for calls in ([outer], [outer, inner]):
        (run,) = read_trace(save(tmp_path / "t.json", [export([*AGENT, *calls])]))
        assert (run.tokens, run.prompt) == (10, "List them.")
