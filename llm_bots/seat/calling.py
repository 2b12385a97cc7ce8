"""Logs a seat's calls in the journal, as long as the seat may still answer its form."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from llm_bots.calls.caller import Caller, CallLog, NotNeeded, Terms
from llm_bots.calls.record import Call
from llm_bots.journal import calls
from llm_bots.otree_internals import database
from llm_bots.otree_internals.jobs import FOR_A_PERSON, UNDER_WAY, URGENT
from llm_bots.seat.deciding import OpenForm
from llm_bots.settings.shared import Asking

# A server that is stopping must not wait for a database that is away.
_LAST_WORD_SECONDS = 2


class JournalLog:
    """Is a `CallLog` in oTree's database, for questions that no page awaits."""

    async def begin(self, call: Call) -> bool:
        await database.under_lock(partial(calls.store.add, call))
        return True

    async def end(self, call: Call) -> None:
        await database.under_lock(partial(calls.save, call), URGENT)

    async def abandon(self, call: Call) -> None:
        mark = database.under_lock(partial(calls.store.mark_interrupted, id=call.id), URGENT)
        with suppress(Exception):  # then the next server to start marks it
            await asyncio.wait_for(mark, _LAST_WORD_SECONDS)


@dataclass
class FormLog(JournalLog):
    """Logs a call for an open form, and looks at the form in the same transaction."""

    caller: Caller
    form: OpenForm
    #: The form's other calls under way. A good reply to one of them makes this call needless.
    rivals: Sequence[Call] = ()

    async def begin(self, call: Call) -> bool:
        return await self.form.occupant.under_lock(partial(self._begin, call))

    async def end(self, call: Call) -> None:
        await database.under_lock(partial(self._end, call), URGENT)

    def _begin(self, call: Call) -> bool:
        if call.is_test:
            if self.form.occupant.is_retired:
                raise NotNeeded
        else:
            if any(rival.outcome in ("answered", "accepted") for rival in self.rivals):
                raise NotNeeded
            self.form.require_seat()
            if self.form.is_closed():
                return False
        calls.store.add(call)
        return True

    def _end(self, call: Call) -> None:
        if call.outcome == "answered":
            if self.caller.flights[call.id].is_superseded:
                call.outcome = "superseded"
            elif self.form.is_closed():
                call.outcome = "late"
            else:
                self.form.occupant.note_reply()
        calls.save(call)


def terms_of(asking: Asking, log: CallLog, priority: int = UNDER_WAY) -> Terms:
    return Terms(log, asking.call_seconds, asking.retries, asking.attempts, priority)


def terms_for(caller: Caller, form: OpenForm, rivals: Sequence[Call] = ()) -> Terms:
    """Gives the terms of a call for this form. A person's partner goes first."""
    priority = FOR_A_PERSON if form.occupant.seat.partners_a_person else UNDER_WAY
    return terms_of(form.occupant.asking, FormLog(caller, form, rivals), priority)


def mark_if_abandoned(caller: Caller, call: Call) -> None:
    """Logs a pending call as interrupted if nothing awaits its reply. Call it under the lock.

    Its age cannot tell: a call's time limit leaves out loading the model and storing the reply.
    """
    if call.id not in caller.flights:
        calls.store.mark_interrupted(id=call.id)


def supersede(caller: Caller, rivals: Sequence[Call]) -> None:
    """Notes that another call's reply to their form has been accepted. Call it under the lock."""
    for call in rivals:
        if flight := caller.flights.get(call.id):
            flight.is_superseded = True
        calls.mark_superseded(call)
