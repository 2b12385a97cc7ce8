"""Makes every call of the lab: within the limits and the budget, and logged before and after."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Protocol, TypeVar

from llm_bots._base.draws import rng
from llm_bots.calls.blame import Blame, is_the_providers, needs_evidence, note_long_waits
from llm_bots.calls.budget import Budget
from llm_bots.calls.flight import Flight
from llm_bots.calls.lateness import Latencies, Lateness
from llm_bots.calls.record import DOUBTFUL, NO_REPLY, RATE_LIMIT, Call, now
from llm_bots.calls.retrying import error_kinds, pause_after, reason_to_stop
from llm_bots.errors import LabError
from llm_bots.providers import CallError, Models, Reply, Request
from llm_bots.providers.base import TOKENS_AN_IMAGE, Usage

T = TypeVar("T")

#: Looks at a complete reply, and marks its call as `unreadable` if it is of no use.
Read = Callable[[Call], object]
#: Makes the call with a given attempt's number, after the calls that count against the question.
NextCall = Callable[[Sequence[Call], int], tuple[Call, Request]]


class NotNeeded(Exception):
    """A call was neither sent nor logged, since nobody wants its reply any more."""


class ModelFailure(LabError):
    """The account or the service has failed this call, and would fail any other."""

    def __init__(self, call: Call) -> None:
        super().__init__(f"{call.model}: {call.error}")
        self.call = call


class CallLog(Protocol):
    """Is where a caller stores its calls."""

    async def begin(self, call: Call) -> bool:
        """Stores a call that is about to be sent. False if it is too late to send it."""

    async def end(self, call: Call) -> None:
        """Stores its result. A verdict on whose fault an error is may follow."""

    async def abandon(self, call: Call) -> None:
        """Notes that nobody awaits the call any more, if it has been stored and has no result."""


@dataclass(frozen=True)
class Terms:
    """Says where the calls for one question are logged, and how far they may go."""

    log: CallLog
    #: How long one call may take.
    seconds: float
    retries: int
    attempts: int = 1
    #: Lower numbers get a provider's slot first.
    priority: int = 0
    #: `Caller.ask` gives up rather than wait beyond so many seconds in all.
    patience: float = math.inf


class Caller:
    """Calls models for one session, study or command, whose calls share a budget."""

    def __init__(
        self,
        models: Models,
        budget: Budget,
        latencies: Latencies | None = None,
        answered_before: Callable[[str], bool] = lambda model: False,
    ) -> None:
        self.models = models
        self.budget = budget
        self.latencies = defaultdict(Lateness) if latencies is None else latencies
        #: Every call that is under way, by its `id`.
        self.flights: dict[str, Flight] = {}
        self._blame = Blame(self.flights, answered_before)

    def is_queued(self, call: Call) -> bool:
        return call.id in self.flights and self.flights[call.id].is_queued

    def age(self, call: Call) -> float:
        return self.flights[call.id].age if call.id in self.flights else 0

    async def ask(
        self,
        next_call: NextCall,
        terms: Terms,
        read: Read | None = None,
        logged: Sequence[Call] = (),
    ) -> tuple[Call, str]:
        """Calls until a reply is usable. Gives the last call, and why it is of no use, if so.

        It goes on from the question's `logged` calls, whose failures count against no limit.
        It raises `ModelFailure` for trouble of the account or the service, and `OverBudget`.
        """
        calls = [call for call in logged if call.outcome not in NO_REPLY]
        attempt = max((call.attempt for call in logged), default=0)
        resumes_at, ends_at = 0.0, time.monotonic() + terms.patience

        def accept(call: Call) -> None:
            call.outcome = "accepted"
            if read:
                read(call)

        while not (calls and calls[-1].outcome in ("accepted", "answered")):
            if calls and is_the_providers(calls[-1]):
                raise ModelFailure(calls[-1])
            if reason := reason_to_stop(calls, terms.attempts, terms.retries):
                return calls[-1], reason
            await asyncio.sleep(resumes_at - time.monotonic())
            attempt += 1
            call, request = next_call(calls, attempt)
            # Shielded, so that a reply is logged even if whoever asked has stopped waiting.
            result = await asyncio.shield(
                self.call(call, request, terms, accept, error_kinds(calls))
            )
            if result is None:
                raise NotNeeded
            calls.append(call)
            if isinstance(result, CallError):
                jitter = rng(request.seed, "backoff", call.digest, attempt)
                resumes_at = time.monotonic() + pause_after(result, call, calls, jitter)
                if time.monotonic() + (result.retry_after or 0) > ends_at:
                    return call, "provider_error"
        return calls[-1], ""

    async def call(
        self,
        call: Call,
        request: Request,
        terms: Terms,
        read: Read | None = None,
        earlier_errors: Sequence[str] = (),
    ) -> Reply | CallError | None:
        """Sends one request and fills in `call`. Gives `None` if the log says that it is too late.

        `earlier_errors` has the error kind of each earlier call to this model for the question.
        """
        task = asyncio.current_task()
        assert task is not None
        flight = self.flights[call.id] = Flight(call, request, task)
        try:
            if (result := await self._send(flight, terms)) is None:
                return None
            if read and call.outcome == "answered":
                read(call)
            if not flight.is_superseded and needs_evidence(call, earlier_errors, terms.retries):
                # Stored first as doubtful, so that a restart from here on asks again.
                await terms.log.end(replace(call, error_kind=DOUBTFUL))
                with suppress(NotNeeded):
                    probe = partial(self.call, terms=terms)
                    await self._blame.judge(call, request, earlier_errors, probe)
            await terms.log.end(call)
            return result
        finally:
            del self.flights[call.id]

    async def _send(self, flight: Flight, terms: Terms) -> Reply | CallError | None:
        call, request = flight.call, flight.request
        # With no cap it can wait for the slot, by when the prices have loaded in their thread.
        listed = cache(partial(most_usd, self.models, call, request))

        def marked_up() -> float:  # asked again after every reply, for as long as the call waits
            return listed() * self.models.markup(call.model)

        reserved = await self.budget.reserve(call.model, marked_up)
        counts = False
        try:
            async with self.models.slot(call.model, terms.priority):
                flight.is_queued = False
                call.started_at = now()
                call.charged_usd = reserved or marked_up()
                if not (counts := await terms.log.begin(call)):
                    return None
                result = await self._complete(flight, terms.seconds)
            counts = call.error_kind != RATE_LIMIT
            if isinstance(result, Reply) and not call.is_test:
                self.budget.note_cost(call.model, call.cost_usd or 0)
            return result
        except BaseException:
            if not flight.is_queued:
                await terms.log.abandon(call)
            raise
        finally:
            self.budget.settle(call.model, reserved, call.charged_usd if counts else None)

    async def _complete(self, flight: Flight, seconds: float) -> Reply | CallError:
        call, request = flight.call, flight.request
        flight.sent_at = time.monotonic()
        result: Reply | CallError
        try:
            result = await self.models.complete(call.model, request, seconds)
        except CallError as error:
            result = error
        call.latency_seconds = round(flight.age, 3)
        note_result(self.models, call, result)
        note_long_waits(self.models, call, result)
        # A test's trivial answer says nothing about real prompts.
        if isinstance(result, Reply) and not call.is_test:
            self._blame.note_reply(flight)
            self.latencies[call.model, request.options].note_reply(flight.sent_at)
        return result


def most_usd(models: Models, call: Call, request: Request) -> float:
    """Gives the most that the call costs by the price list. No token is shorter than a byte."""
    size = len(repr((call.messages, request.schema)).encode(errors="replace"))
    size += TOKENS_AN_IMAGE * len(request.images)
    return models.cost_usd(call.model, Usage(size, request.options.max_tokens)) or 0


def note_result(
    models: Models, call: Call, result: Reply | CallError, price_share: float = 1
) -> None:
    """Fills in a call's result and cost. It stays charged at its most while that is unknown."""
    call.note(result)
    cost = models.cost_usd(call.model, result.usage, call.model_version)
    if cost is not None:
        is_stated = result.usage.cost_usd is not None
        call.cost_usd = call.charged_usd = cost if is_stated else cost * price_share
    elif isinstance(result, CallError) and not result.may_be_billed:
        call.charged_usd = 0


async def for_each(items: Iterable[T], ask: Callable[[T], Awaitable[None]], at_once: int) -> None:
    """Asks about each item. After a failure it begins no more, but lets those under way end."""
    queue = iter(items)
    failures: list[Exception] = []

    async def work() -> None:
        for item in queue:
            try:
                await ask(item)
            except Exception as error:
                failures.append(error)
            if failures:
                return

    await asyncio.gather(*(work() for _ in range(at_once)))
    if failures:
        raise failures[0]
