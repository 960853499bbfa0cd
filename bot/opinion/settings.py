"""The model to ask and the caps on asking it, from the environment."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.errors import CannotRun
from bot.language_model import APIS, ModelClient
from bot.opinion.ledger import Spending

PREFIX = "REAUDIT_OPINION_"
KEY = PREFIX + "KEY"  # its own name, so that a provider's key never goes to another address
NEEDED = ("URL", "API", "MODEL")
DEFAULTS = {
    "SECONDS": 60,
    "CALLS_PER_PULL": 60,
    "TOKENS_PER_PULL": 200_000,
    "CALLS_PER_DAY": 1_000,
    "TOKENS_PER_DAY": 3_000_000,
}
LARGEST = 10**9
LONGEST_WAIT = 15  # seconds; a longer rate limit is reported, and the next run asks again


@dataclass(frozen=True)
class OpinionSettings:
    client: ModelClient
    per_pull: Spending
    per_day: Spending


def read_opinion_settings(environment: Mapping[str, str]) -> OpinionSettings | None:
    """The settings, or None if there is no key, whatever else is set. Raises CannotRun."""
    given = {
        name.removeprefix(PREFIX): value.strip()
        for name, value in environment.items()
        if name.startswith(PREFIX) and value.strip()
    }
    if "KEY" not in given:
        return None
    if missing := [PREFIX + name for name in NEEDED if name not in given]:
        raise CannotRun(f"{KEY} is set, so {' and '.join(missing)} must be set too.")
    numbers = {name: _number(name, given.get(name, str(usual))) for name, usual in DEFAULTS.items()}
    if given["API"].lower() not in APIS:
        raise CannotRun(f"{PREFIX}API must be {' or '.join(APIS)}, not {given['API']!r}.")
    client = ModelClient(
        url=given["URL"],
        api=given["API"].lower(),
        model=given["MODEL"],
        key=given["KEY"],
        timeout=numbers["SECONDS"],
        longest_wait=LONGEST_WAIT,
    )
    if problem := client.problem(url_name=f"{PREFIX}URL", key_name=KEY):
        raise CannotRun(problem)
    return OpinionSettings(
        client=client,
        per_pull=Spending(numbers["CALLS_PER_PULL"], numbers["TOKENS_PER_PULL"]),
        per_day=Spending(numbers["CALLS_PER_DAY"], numbers["TOKENS_PER_DAY"]),
    )


def _number(name: str, text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 10 and 1 <= int(text) <= LARGEST):
        raise CannotRun(f"{PREFIX}{name} must be a whole number from 1 to {LARGEST}, not {text!r}.")
    return int(text)
