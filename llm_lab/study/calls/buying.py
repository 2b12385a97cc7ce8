"""Makes the calls of every worker, under one rate limit and one budget."""

import asyncio
from dataclasses import replace
from functools import partial

from llm_bots.calls import one_call
from llm_bots.calls.blame import TEST_SCHEMA, Blame, is_the_providers, needs_evidence
from llm_bots.errors import LabError
from llm_bots.journal.calls import Call, now
from llm_bots.providers import CallError, Models, Reply, Request
from llm_bots.providers.budget import Budget, OverBudget
from llm_lab.study.ledger import Ledger
from llm_lab.study.messages import Answer, Ask, result_of
from llm_lab.study.progress import dollars


def most_usd(models: Models, ask: Ask) -> float:
    asked = (ask.model, ask.fields["messages"], ask.schema, ask.options["max_tokens"])
    return one_call.most_usd(models, *asked)


def as_probe(ask: Ask, probe: Call) -> Ask:
    return replace(ask, fields=vars(probe), schema=TEST_SCHEMA, images={}, earlier_errors=[])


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
        self._blame = Blame(ledger.has_reply)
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
        call, request = ask.call(), ask.request()
        with self._blame.watching(call, request):
            row, result = await self._send(ask, call, request)
        is_for_seat = False
        try:
            if needs_evidence(call, ask.earlier_errors, ask.retries):
                probe = partial(self._probe, ask)
                await self._blame.judge(call, request, ask.earlier_errors, probe)
            if is_the_providers(call):
                self._stop = self._stop or LabError(f"{ask.model}: {call.error}")
                raise self._stop
            is_for_seat = True
        finally:
            # What is set aside is asked again by the next run.
            self._ledger.settle(row, call, "answered" if is_for_seat else "set_aside", commit=False)
            await self._ledger.commit_with_others()
        return Answer(result_of(call), result.retry_after if isinstance(result, CallError) else 0)

    async def _probe(self, ask: Ask, probe: Call, request: Request) -> Reply | CallError:
        row, result = await self._send(as_probe(ask, probe), probe, request)
        if isinstance(result, Reply):
            probe.outcome = "accepted"
        self._ledger.settle(row, probe, "set_aside")
        return result

    async def _send(self, ask: Ask, call: Call, request: Request) -> tuple[int, Reply | CallError]:
        """Gives the call's row in the ledger, which is not settled yet, and its result."""
        if self._stop:
            raise self._stop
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
                row = self._ledger.add(ask, "sent", most, commit=False)
                await self._ledger.commit_with_others()
                call.started_at, call.charged_usd = now(), most
                return row, await one_call.send(self._models, call, request, ask.seconds)
            finally:
                self._in_flight.discard(asyncio.current_task())
                self._budget.settle(most, call.charged_usd)
