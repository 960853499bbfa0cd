"""Put a question to the model, unless its answer is known or a cap is reached."""

import asyncio
import hashlib
from datetime import UTC, datetime
from typing import NamedTuple

from bot.daemons import Daemons
from bot.language_model import ModelFailure, NoAnswer
from bot.opinion.ledger import Ledger, Spending
from bot.opinion.settings import KEY, PREFIX, OpinionSettings
from rules.opinion.questions import Question

BYTES_A_TOKEN = 3  # on the safe side; the server's own count replaces the estimate
LONGEST_ANSWER = 20_000  # characters that are kept, from the end: some models think aloud first
REMEDIES = {
    ModelFailure.WRONG_KEY: f" Check `{KEY}`.",
    ModelFailure.WRONG_ADDRESS: f" Check `{PREFIX}URL` and `{PREFIX}MODEL`.",
}


class Unanswered(Exception):
    """The model gave no answer to a question. `Adviser.stopped` says why."""


class Account(NamedTuple):
    name: str  # as stored
    period: str  # as said, such as "today"
    cap: Spending


class Adviser:
    """The model, for one consultation. After a failure it gives only what is cached."""

    def __init__(
        self, settings: OpinionSettings, ledger: Ledger, *, owner: str, pull: str, period: str
    ) -> None:
        """Cached answers are shared only within one `owner`.

        `pull` names the account that the cap for each pull request applies to, and `period` is how
        a message says that, such as "in this run".
        """
        self._client, self._ledger, self._owner = settings.client, ledger, owner
        self._accounts = (
            Account(f"pull/{owner}/{pull}", period, settings.per_pull),
            Account(f"day/{datetime.now(UTC).date()}", "today", settings.per_day),
        )
        self._may_call = True
        self.model = settings.client.model
        self.stopped: str | None = None
        self.spent = Spending()
        self.recalled = self.unanswered = 0

    async def ask(self, question: Question) -> str:
        """The answer, which is kept even if it is no good: it was paid for. Raises Unanswered."""
        about = "\n".join([self._owner, self._client.url, self.model, question.digest])
        digest = hashlib.sha256(about.encode(errors="replace")).hexdigest()
        if (answer := await self._ledger.recall(digest)) is not None:
            self.recalled += 1
            return answer
        if not self._may_call or (answer := await self._call(question)) is None:
            self.unanswered += 1
            raise Unanswered
        await self._ledger.keep(digest, answer)
        return answer

    async def accounts(self) -> tuple[str, ...]:
        """A clause for each cap, which says how much of it is used."""
        totals = await self._charge(Spending())
        return tuple(
            f"{used.calls:,} of {cap.calls:,} calls and {used.tokens:,} of {cap.tokens:,} tokens"
            f" {period}"
            for (_, period, cap), used in zip(self._accounts, totals, strict=True)
        )

    async def _call(self, question: Question) -> str | None:
        question_tokens = _tokens(question.instructions + question.content)
        reserved = question_tokens + self._client.max_tokens
        if not await self._reserve(reserved):
            return None
        try:
            loop = asyncio.get_running_loop()
            reply = await loop.run_in_executor(Daemons(), self._client.ask, *question)
        except NoAnswer as error:
            self.stopped = f"{error}{REMEDIES.get(error.failure, '')}"
            self._may_call = error.failure is ModelFailure.REFUSED
            # A question that timed out may still be billed.
            await self._settle(
                reserved, question_tokens if error.failure is ModelFailure.TIMED_OUT else 0
            )
            return None
        answer = reply.text[-LONGEST_ANSWER:].encode(errors="replace").decode()
        used = (reply.input_tokens or question_tokens) + (
            reply.output_tokens or _tokens(reply.text)
        )
        await self._settle(reserved, used)
        return answer

    async def _reserve(self, tokens: int) -> bool:
        """Whether a call may be made. It is charged first, so that two cannot share the last."""
        totals = await self._charge(Spending(1, tokens))
        for (_, period, cap), total in zip(self._accounts, totals, strict=True):
            if total.calls > cap.calls or total.tokens > cap.tokens:
                await self._charge(Spending(-1, -tokens))
                what = "calls" if total.calls > cap.calls else "tokens"
                self.stopped, self._may_call = f"The cap on {what} {period} is reached.", False
                return False
        return True

    async def _settle(self, reserved: int, used: int) -> None:
        """Replace the tokens that were reserved for a call with those that it used."""
        await self._charge(Spending(0, used - reserved))
        self.spent = Spending(self.spent.calls + 1, self.spent.tokens + used)

    async def _charge(self, amount: Spending) -> list[Spending]:
        """Add the amount to each account, and return their totals."""
        return [await self._ledger.charge(account.name, amount) for account in self._accounts]


def _tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_A_TOKEN
