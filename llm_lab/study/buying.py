"""Makes the calls of every worker, under one rate limit and one budget."""

import asyncio
import math

from llm_bots.errors import LabError
from llm_bots.journal.calls import ATTEMPTS_A_TURN, now
from llm_bots.providers import CallError, Models, Reply
from llm_bots.seat import calling
from llm_bots.seat.budget import Budget, OverBudget
from llm_lab.study.ledger import Ledger
from llm_lab.study.messages import Answer, Ask, result_of
from llm_lab.study.progress import dollars

# A seat that is told to wait for longer gives up its decision.
_LONGEST_WAIT_SECONDS = 300


def most_usd(models: Models, ask: Ask) -> float:
    asked = (ask.model, ask.fields["messages"], ask.schema, ask.options["max_tokens"])
    return calling.most_usd(models, *asked)


def over_budget(cap_usd: float) -> LabError:
    return LabError(
        f"The next call could take the study past its budget of {dollars(cap_usd)}. "
        "To go on, give a higher --budget."
    )


class Buyer:
    """What would fail every seat alike stops the run, and makes no decision missing."""

    def __init__(self, models: Models, ledger: Ledger, cap_usd: float | None) -> None:
        self._models = models
        self._ledger = ledger
        self._budget = Budget(cap_usd, ledger.charged_usd())
        self._purchases: dict[tuple[object, ...], asyncio.Task[Answer]] = {}
        self._in_flight: set[asyncio.Task[Answer] | None] = set()
        #: By model. One that has not answered since this start has no entry.
        self._failures_since_reply: dict[str, float] = {}
        self._stop: LabError | None = None

    @property
    def num_in_flight(self) -> int:
        return len(self._in_flight)

    async def answer(self, ask: Ask) -> Answer:
        # A worker that takes over from a dead one joins the calls that are still under way.
        key = (*ask.place, ask.digest)
        if key not in self._purchases:
            if result := self._ledger.result_for(ask):
                return Answer(result)
            self._purchases[key] = asyncio.create_task(self._buy(ask))
            self._purchases[key].add_done_callback(lambda _: self._forget(key))
        try:
            return await asyncio.shield(self._purchases[key])
        except asyncio.CancelledError:
            # Only the end of the run cancels a question, and nothing may be bought after it.
            self._stop = self._stop or LabError("The run has stopped.")
            raise

    async def finish(self) -> None:
        """Send no more, and wait for the replies that are being paid for."""
        purchases = list(self._purchases.values())
        for purchase in purchases:
            if purchase not in self._in_flight:
                purchase.cancel()
        await asyncio.gather(*purchases, return_exceptions=True)

    def _forget(self, key: tuple[object, ...]) -> None:
        purchase = self._purchases.pop(key)
        if not purchase.cancelled():
            purchase.exception()  # or asyncio would print each one that nobody awaits any more

    async def _buy(self, ask: Ask) -> Answer:
        call = ask.call()
        async with self._models.slot(ask.model, 0):
            most = most_usd(self._models, ask)
            try:
                await self._budget.reserve(most)
            except OverBudget:
                self._stop = self._stop or over_budget(self._budget.cap_usd or 0)
                raise self._stop from None
            self._in_flight.add(asyncio.current_task())
            try:
                if self._stop:
                    raise self._stop
                row = self._ledger.add(ask, "sent", most)
                call.started_at, call.charged_usd = now(), most
                result = await calling.send(self._models, call, ask.request(), ask.seconds)
                problem = self._problem(ask, result)
                self._ledger.settle(row, call, "set_aside" if problem else "answered")
            finally:
                self._in_flight.discard(asyncio.current_task())
                self._budget.settle(most, call.charged_usd)
        if problem:
            self._stop = self._stop or LabError(problem)
            raise self._stop
        return Answer(result_of(call), result.retry_after if isinstance(result, CallError) else 0)

    def _problem(self, ask: Ask, result: Reply | CallError) -> str:
        if isinstance(result, Reply):
            self._failures_since_reply[ask.model] = 0
            return ""
        if result.kind == "fatal":
            return f"{ask.model}: {result}"
        if result.kind != "transient":
            return ""
        failures = self._failures_since_reply.get(ask.model, math.inf) + 1
        self._failures_since_reply[ask.model] = failures
        if (result.retry_after or 0) > _LONGEST_WAIT_SECONDS:
            return f"{ask.model} asks for a pause of {result.retry_after:.0f} s: {result}"
        is_outage = min(ask.fields["attempt"] % ATTEMPTS_A_TURN, failures) > ask.retries
        # Only once for a call, so that one that always fails cannot hold up the study for ever.
        if is_outage and not self._ledger.has(ask, "set_aside"):
            return f"{ask.model} has stopped answering: {result}"
        return ""
