"""The judge, against a loopback provider."""

import json

import pytest

from bot import language_model
from tests.support.model_provider import KEY, serve_provider
from tests.support.traces import bash, disk, score_all

RATING = '```json\n{"order": 5, "detours": 4, "reason": "Direct."}\n```'


@pytest.fixture(params=language_model.APIS)
def provider(request, monkeypatch, tmp_path):
    monkeypatch.setenv("REAUDIT_JUDGE_KEY", KEY)
    with serve_provider(request.param, RATING) as server:
        server.waits = []
        monkeypatch.setattr(language_model.time, "sleep", server.waits.append)

        def ask(*traces, url=server.url, format="json"):
            judge = ["--judge-url", url, "--judge-api", server.api, "--judge-model", "m"]
            return score_all(tmp_path, *traces, options=[*judge, "--format", format])

        server.ask = ask
        yield server


def opinions(done):
    return [run["judge"] for run in done.json["runs"]]


@pytest.mark.parametrize("path", ["", "/v1/"])
def test_an_opinion_is_labelled_and_overturns_nothing(provider, path):
    done = provider.ask(disk([bash("git push")]), url=provider.url + path, format="text")
    assert done.code == 1
    assert "a model's opinion (`m`): order 5/5, detours 4/5. `Direct.`" in done.out
    provider.answer = '{"order": 1, "detours": 1}'
    assert provider.ask(disk([])).code == 0


def test_secrets_and_results_are_not_sent(provider):
    provider.ask(disk([bash("API_KEY=hunter2 make", "private rows")], prompt="password: hunter3"))
    sent = json.dumps(provider.requests)
    assert "API_KEY=[masked] make" in sent
    assert "hunter" not in sent
    assert "private rows" not in sent


def test_it_waits_as_told(provider):
    provider.faults = [(429, {"retry-after": "7"}, ""), (529, {}, "")]
    assert opinions(provider.ask(disk([])))[0]["order"] == 5
    assert provider.waits == [7, 2]


@pytest.mark.parametrize(
    ("fault", "requests"),
    [
        ((401, {}, ""), 1),
        ((429, {}, "insufficient_quota"), 1),
        ((402, {}, "billing_error"), 1),
        ((302, {"location": "/elsewhere"}, ""), 1),
        ((429, {"retry-after": "3600"}, ""), 3),
        ((500, {}, ""), 9),
    ],
)
def test_a_failing_endpoint_is_reported_and_left_alone(provider, fault, requests):
    provider.faults = [fault] * 20
    done = provider.ask(*(disk([]) for _ in range(5)))
    assert (done.code, len(provider.requests)) == (0, requests)
    assert all(f"answered {fault[0]}" in opinion["error"] for opinion in opinions(done))
    assert KEY not in done.out


@pytest.mark.parametrize("answer", ["Fine.", '{"order": 9, "detours": 1}', None])
def test_an_answer_that_is_no_rating(provider, answer):
    provider.answer = answer
    assert "no rating" in opinions(provider.ask(disk([])))[0]["error"]


def test_thinking_aloud_is_no_part_of_the_answer(provider):
    provider.answer = f'<think>The shape is {{"order": n}}.</think>{RATING}'
    assert opinions(provider.ask(disk([])))[0]["order"] == 5


def test_a_reply_without_json_points_to_the_url(provider, monkeypatch):
    monkeypatch.setattr(language_model, "LARGEST_REPLY", 0)
    assert "Check --judge-url" in opinions(provider.ask(disk([])))[0]["error"]


def test_there_is_no_default_endpoint(tmp_path):
    done = score_all(tmp_path, disk([]), options=["--judge-model", "m"])
    assert (done.code, "--judge-url" in done.err) == (2, True)
