"""One logged call: within the limits and the budget, stored before and after."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
    nullcontext,
    suppress,
)
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from llm_bots.calls.blame import Blame, needs_evidence
from llm_bots.calls.lateness import Latencies
from llm_bots.calls.one_call import most_usd, send
from llm_bots.journal import calls, sessions
from llm_bots.journal.calls import DOUBTFUL, PROBE_SERIES, RATE_LIMIT, Call, now
from llm_bots.otree_internals import database
from llm_bots.otree_internals.jobs import FOR_A_PERSON, UNDER_WAY, URGENT
from llm_bots.providers import Models
from llm_bots.providers.base import CallError, Reply, Request
from llm_bots.providers.budget import Budget
from llm_bots.seat.deciding import OpenForm
from llm_bots.settings.shared import Asking

# A server that is stopping must not wait for a database that is away.
_LAST_WORD_SECONDS = 2


class NotNeeded(Exception):
    """A call was neither sent nor logged, since the form has had its reply."""


@dataclass
class Flight:
    """A call whose result this process has yet to store. It outlives the seat's stint."""

    call: Call
    task: asyncio.Task[Any]
    is_superseded: bool = False


#: By the `id` of the call, since a new stint may reuse the number of one that was never logged.
_flights: dict[int, Flight] = {}


class Caller:
    def __init__(self, models: Models, budget: Budget, latencies: Latencies | None = None) -> None:
        self.models = models
        self.budget = budget
        self.latencies = latencies or Latencies()
        self._blame = Blame()
        self._queued: set[int] = set()

    def is_queued(self, call: Call) -> bool:
        """Whether it still waits for its slot, and so can be dropped at no cost."""
        return id(call) in self._queued

    def is_congested(self, model: str) -> bool:
        return model in self.models.congested()

    async def call(
        self,
        form: OpenForm,
        call: Call,
        request: Request,
        read: Callable[[Call], None],
        earlier_errors: Sequence[str] = (),
        rivals: Sequence[Call] = (),
    ) -> Reply | CallError | None:
        """Send the request and fill in `call`. `None` if the page moved on before it was sent.

        `read` judges a complete reply, so that its outcome is stored with it. `earlier_errors`
        has the error kind of each of the seat's earlier calls to this model on the page.
        Raises `NotNeeded` if one of its `rivals` gets a good reply before it has been sent.
        """
        with _in_flight(call) as flight:
            with self._blame.watching(call, request):
                result = await self._send(form, call, request, partial(_begin, form, call, rivals))
            if result is None:
                return None
            if call.outcome == "answered":
                read(call)
            retries = form.occupant.asking.retries
            if flight.is_superseded or not needs_evidence(call, earlier_errors, retries):
                await database.under_lock(partial(_store, form, flight), URGENT)
                return result
            # Stored first as doubtful, so that a restart from here on asks again.
            await form.occupant.under_lock(partial(calls.save, replace(call, error_kind=DOUBTFUL)))
            if not form.occupant.is_retired:
                probe = partial(self._probe, form)
                await self._blame.judge(call, request, earlier_errors, probe)
                await form.occupant.under_lock(partial(calls.save, call, "error_kind", "error"))
            return result

    async def _probe(self, form: OpenForm, probe: Call, request: Request) -> Reply | CallError:
        result = await self._send(form, probe, request, partial(_begin_probe, probe))
        assert result is not None
        if isinstance(result, Reply):
            probe.outcome = "accepted"
        await form.occupant.under_lock(partial(calls.save, probe))
        return result

    async def _send(
        self, form: OpenForm, call: Call, request: Request, begin: Callable[[], bool]
    ) -> Reply | CallError | None:
        priority = FOR_A_PERSON if form.occupant.seat.partners_a_person else UNDER_WAY
        if self.budget.cap_usd is not None:
            asked = (call.model, call.messages, request.schema, request.options.max_tokens)
            call.charged_usd = most_usd(self.models, *asked)
        self._queued.add(id(call))
        try:
            await self.budget.reserve(reserved := call.charged_usd)
        except BaseException:
            self._queued.discard(id(call))
            raise
        counts = False
        try:
            async with self.models.slot(call.model, priority), _logged_if_cut_off(call):
                self._queued.discard(id(call))
                if not (counts := await form.occupant.under_lock(begin)):
                    return None
                seconds = form.occupant.asking.call_seconds
                with self._timing(call, request):
                    result = await send(self.models, call, request, seconds)
            counts = call.error_kind != RATE_LIMIT
            return result
        finally:
            self._queued.discard(id(call))
            self.budget.settle(reserved, call.charged_usd if counts else None)

    def _timing(self, call: Call, request: Request) -> AbstractContextManager[None]:
        """A probe's trivial answer says nothing of how long a decision takes."""
        if call.series == PROBE_SERIES:
            return nullcontext()
        return self.latencies.of(call.model, request.options).timing(call)


def budget_left(session_code: str, asking: Asking) -> Budget:
    """The session's budget, less what its logged calls have used. Call it under the lock."""
    trials = sessions.trial_calls(session_code)
    spent = calls.charged_usd(session_code) + sum(call.charged_usd for call in trials)
    made = (
        calls.totals(session_code)["calls"] - calls.count_rate_limited(session_code) + len(trials)
    )
    return Budget(asking.budget_usd, spent, asking.max_calls, made)


def mark_if_abandoned(call: Call) -> None:
    """Log a pending call as interrupted if nothing awaits its reply. Call it under the lock.

    Its age cannot tell: a call's time limit leaves out loading the model and storing the reply.
    """
    if not flight_of(call):
        calls.mark_interrupted(call)


def flight_of(logged: Call) -> Flight | None:
    """The call that this row of the log stands for, if it is still under way."""
    for flight in list(_flights.values()):  # a copy, as this also runs in oTree's thread
        if (flight.call.key, flight.call.started_at) == (logged.key, logged.started_at):
            return flight
    return None


def supersede(rivals: Sequence[Call]) -> None:
    """Another call's reply to the same form has been accepted. Call it under the lock."""
    for call in rivals:
        if flight := _flights.get(id(call)):
            flight.is_superseded = True
        calls.mark_superseded(call)


@contextmanager
def _in_flight(call: Call) -> Iterator[Flight]:
    task = asyncio.current_task()
    assert task is not None
    _flights[id(call)] = Flight(call, task)
    try:
        yield _flights[id(call)]
    finally:
        del _flights[id(call)]


@asynccontextmanager
async def _logged_if_cut_off(call: Call) -> AsyncIterator[None]:
    """A call that nobody awaits any more must not stay `pending`."""
    try:
        yield
    except BaseException:
        mark = database.under_lock(partial(calls.mark_interrupted, call), URGENT)
        with suppress(Exception):  # then the next server to start marks it
            await asyncio.wait_for(mark, _LAST_WORD_SECONDS)
        raise


def _begin(form: OpenForm, call: Call, rivals: Sequence[Call]) -> bool:
    if any(rival.outcome in ("answered", "accepted") for rival in rivals):
        raise NotNeeded
    form.require_seat()
    if form.is_closed():
        return False
    call.started_at = now()
    calls.add(call)
    return True


def _begin_probe(probe: Call) -> bool:
    probe.attempt += len(calls.of_page(probe.participant_code, probe.page_index, PROBE_SERIES))
    probe.started_at = now()
    calls.add(probe)
    return True


def _store(form: OpenForm, flight: Flight) -> None:
    call = flight.call
    if call.outcome == "answered":
        if flight.is_superseded:
            call.outcome = "superseded"
        elif form.is_closed():
            call.outcome = "late"
        else:
            form.occupant.note_reply()
    calls.save(call)
