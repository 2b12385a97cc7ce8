"""Has one caller make the calls of every worker, under one rate limit and one budget."""

import asyncio

from llm_bots.calls.blame import is_the_providers
from llm_bots.calls.budget import OverBudget
from llm_bots.calls.caller import Caller, ModelFailure, Terms
from llm_bots.errors import LabError
from llm_bots.providers import CallError
from llm_lab.study.ledger import Ledger
from llm_lab.study.messages import Ask, Delivery, place_of, result_of
from llm_lab.study.progress import dollars


def over_budget(cap_usd: float | None) -> LabError:
    return LabError(
        f"The next call could take the study past its budget of {dollars(cap_usd or 0)}. "
        "To go on, give a higher --budget."
    )


class Buyer:
    """Answers workers. What would fail every seat alike stops the run, and loses no decision."""

    def __init__(self, caller: Caller, ledger: Ledger) -> None:
        self._caller = caller
        self._ledger = ledger
        self._purchases: dict[tuple[object, ...], asyncio.Task[Delivery]] = {}

    @property
    def in_flight(self) -> set[asyncio.Task[Delivery]]:
        """Gives the purchases whose calls are being paid for."""
        flights = self._caller.flights.values()
        return {each.task for each in flights if each.is_awaited and not each.is_queued}

    async def answer(self, ask: Ask) -> Delivery:
        # A worker that takes over from a dead one joins the calls that are still under way.
        key = (*place_of(ask.fields).values(), ask.digest)
        if key not in self._purchases:
            if result := self._ledger.result_for(ask):
                return Delivery(result)
            self._purchases[key] = asyncio.create_task(self._buy(ask))
            self._purchases[key].add_done_callback(lambda _: self._forget(key))
        try:
            return await asyncio.shield(self._purchases[key])
        except asyncio.CancelledError:
            # Only the end of the run cancels a question, and nothing may be bought after it.
            self._stop(LabError("The run has stopped."))
            raise

    async def finish(self) -> None:
        """Sends no more, and waits for the replies that are being paid for."""
        purchases = set(self._purchases.values())
        for purchase in purchases - self.in_flight:
            purchase.cancel()
        await asyncio.gather(*purchases, return_exceptions=True)

    def _forget(self, key: tuple[object, ...]) -> None:
        purchase = self._purchases.pop(key)
        if not purchase.cancelled():
            purchase.exception()  # or asyncio would print each one that nobody awaits any more

    def _stop(self, why: LabError) -> LabError:
        """Ends the buying, and gives the first reason that there was for that."""
        self._ledger.stop = self._ledger.stop or why
        return self._ledger.stop

    async def _buy(self, ask: Ask) -> Delivery:
        call, terms = ask.call(), Terms(self._ledger, ask.seconds, ask.retries)
        self._ledger.keep_images(ask)
        try:
            result = await self._caller.call(call, ask.request(), terms, None, ask.earlier_errors)
        except OverBudget:
            raise self._stop(over_budget(self._caller.budget.cap_usd)) from None
        if is_the_providers(call):
            raise self._stop(ModelFailure(call))
        return Delivery(result_of(call), result.retry_after if isinstance(result, CallError) else 0)
