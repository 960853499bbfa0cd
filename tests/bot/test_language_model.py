"""What the model client reports. The judge's tests cover its errors as a user sees them."""

import pytest

from bot.language_model import APIS, ModelClient, ModelFailure, ModelReply, NoAnswer
from tests.support.model_provider import KEY, serve_provider

RATE_LIMIT = (429, {"retry-after-ms": "1"}, "")


@pytest.fixture(params=APIS)
def provider(request):
    with serve_provider(request.param, "Yes.") as server:
        yield server


def ask(provider, **options):
    return ModelClient(provider.url, provider.api, "m", KEY, **options).ask("Be brief.", "Is it?")


def test_a_reply_counts_its_tokens_and_the_rate_limits_before_it(provider):
    provider.faults = [RATE_LIMIT]
    assert ask(provider) == ModelReply("Yes.", input_tokens=120, output_tokens=7, rate_limits=1)


def test_a_lasting_rate_limit_is_reported(provider):
    provider.faults = [RATE_LIMIT, (429, {"retry-after": "3600"}, "")]
    with pytest.raises(NoAnswer) as raised:
        ask(provider)
    error = raised.value
    assert (error.failure, error.wait, error.rate_limits) == (ModelFailure.RATE_LIMITED, 3600, 2)


@pytest.mark.parametrize("stall", [0.01, 60], ids=["trickling", "silent"])
def test_a_slow_reply_times_out(provider, stall):
    provider.stall = stall
    with pytest.raises(NoAnswer, match=r"within 0\.1 s") as raised:
        ask(provider, timeout=0.1)
    assert raised.value.failure is ModelFailure.TIMED_OUT


@pytest.mark.parametrize(
    ("url", "key", "words"),
    [
        ("http://example.com", KEY, "must use https"),
        ("https://me:secret@example.com", "", "any key in KEY"),
        ("example.com", "", "http or https"),
        ("https://example.com", "a\nb", "no key has"),
    ],
)
def test_an_unsafe_setting_is_named(url, key, words):
    assert words in ModelClient(url, "openai", "m", key).problem("URL", "KEY")
