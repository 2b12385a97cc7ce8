"""Gets a model's answer to a form in time, and applies the session's policy if there is none.

What happens next follows from the page's logged calls alone, so a seat that is started again
goes on exactly where it stopped. A form gets a second call at once only if the first is late.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from llm_bots.answer import by_posted_value
from llm_bots.calls.blame import is_the_providers
from llm_bots.calls.budget import OverBudget
from llm_bots.calls.caller import Caller, NotNeeded
from llm_bots.calls.record import HELP, RATE_LIMIT, Call
from llm_bots.calls.retrying import error_kinds, pause_after, reason_to_stop
from llm_bots.errors import LabError
from llm_bots.journal import calls, seats
from llm_bots.journal.decisions import Note
from llm_bots.language import in_english
from llm_bots.otree_internals.jobs import URGENT
from llm_bots.providers.base import CallError
from llm_bots.providers.seeing import NOT_SENT
from llm_bots.seat import seeing
from llm_bots.seat.asked import Asked
from llm_bots.seat.by_rule import decide_by_rule
from llm_bots.seat.calling import mark_if_abandoned, supersede, terms_for
from llm_bots.seat.deciding import OpenForm, Rejected
from llm_bots.seat.occupant import Step
from llm_bots.settings import baselines

logger = logging.getLogger("llm_bots")

_LOOK_SECONDS = 0.5
_CAPS = {
    "budget": "The next call could take the session past llm_budget_usd. Raise the budget.",
    "call_cap": "The session has made as many calls as llm_max_calls allows. Raise it.",
}
SILENT = "{model} is not answering. Press Retry, or give the seat to another model."


@dataclass(frozen=True)
class ModelDecider:
    caller: Caller
    in_background: Callable[[Coroutine[Any, Any, Any]], asyncio.Task[Any]]
    stops_on_failure: bool

    async def __call__(self, form: OpenForm) -> Step:
        occupant, reading = form.occupant, form.reading
        seat, asking = occupant.seat, occupant.asking
        open_calls = [
            call
            for call in reading.calls
            if call.outcome in ("pending", "answered")
            and call.model == (asking.fallback_model if call.is_fallback else seat.model)
        ]
        flights = self.caller.flights
        if ended := [c for c in open_calls if c.outcome == "pending" and c.id not in flights]:
            for call in ended:
                await occupant.under_lock(partial(mark_if_abandoned, self.caller, call))
            return await form.read_again()
        # An extra seat's model is named to the participants, so no other may answer for it.
        has_fallback = asking.fallback_model and not seat.is_extra
        deadline = None if self.stops_on_failure else reading.shown.deadline
        cutoff = (time.time() + deadline) / 2 if has_fallback and deadline else None
        asked = Asked(form, list(reading.calls), seat.model, cutoff=cutoff, deadline=deadline)
        result: Step | str
        if open_calls and (last := open_calls[-1]).is_fallback and not asked.good_replies():
            earlier = [c for c in reading.calls if c.stint == last.stint and not c.is_fallback]
            result = reason_to_stop(earlier, asking.attempts, asking.retries) or "slow"
        else:
            result = await self._ask_or_hold(asked)
        if isinstance(result, str) and asking.fallback_model and has_fallback:
            if baselines.is_baseline(asking.fallback_model):
                return await decide_by_rule(form, asking.fallback_model, result)
            asked = Asked(form, asked.page_calls, asking.fallback_model, result, deadline=deadline)
            result = await self._ask_or_hold(asked)
            if seat.holding_since and not (asking.hold_seconds or isinstance(result, str)):
                await occupant.under_lock(partial(seats.end_hold, seat))  # it was for the fallback
        return await self._fail(asked, result) if isinstance(result, str) else result

    async def _fail(self, asked: Asked, reason: str) -> Step:
        occupant, last = asked.occupant, asked.calls[-1] if asked.calls else None
        why = f"{asked.model}: {last.error if last and last.error else reason}"
        if last and last.outcome in ("unreadable", "rejected") and not in_english():
            why = f"{asked.model}: Its reply was {last.outcome}, and it was told: {last.error}"
        pauses = occupant.asking.on_failure == "pause"
        if self.stops_on_failure and (pauses or (last and is_the_providers(last))):
            raise LabError(why)
        if not self.stops_on_failure:
            outcome = "is paused" if pauses else "made no decision"
            if asked.reading.series.purpose == HELP:
                outcome = "got no help"
            seat = occupant.seat
            logger.warning("P%s of %s %s (%a)", seat.id_in_session, seat.session_code, outcome, why)
        if pauses:
            await occupant.pause(f"{reason}. {why}")
        return await asked.form.give_up(reason, asked.fallback)

    async def _ask_or_hold(self, asked: Asked) -> Step | str:
        """Asks, and holds the seat for trouble that the experimenter can still mend."""
        occupant = asked.occupant
        _take_up_calls_under_way(self.caller, asked)
        try:
            result = await self._ask(asked)
        finally:
            # A call that has been sent goes on, to be logged. The others would use up a slot.
            for task, call in asked.awaited.items():
                if self.caller.is_queued(call):
                    task.cancel()
        if isinstance(result, str) and occupant.asking.on_failure != "pause":
            if result in _CAPS and occupant.seat.cohort:
                await occupant.hold(_CAPS[result])
            elif result == "provider_error" and any(map(is_the_providers, asked.calls)):
                await occupant.hold(self._trouble(asked))
        return result

    async def _ask(self, asked: Asked) -> Step | str:
        """Gives the next step, or the reason why this model gave no usable answer."""
        occupant, resumes_at = asked.occupant, 0.0
        while True:
            for call in asked.good_replies():
                if not isinstance(step := await _submit(self.caller, asked, call), Rejected):
                    return step
            if not (is_waiting := asked.latest in asked.awaited):
                if reason := asked.reason_to_stop:
                    return reason
                if asked.cutoff and resumes_at > asked.cutoff:
                    await occupant.hold(self._trouble(asked))
                    return "provider_error"
            if time.time() >= asked.holds_at:
                await self._hold_the_timer(asked)
            is_resting = not is_waiting and resumes_at > time.time()
            if time.time() >= asked.ends_at:
                if is_resting or asked.cutoff:
                    return "provider_error" if is_resting else "slow"
                return await asked.form.give_up("timeout", asked.fallback)
            if is_waiting:
                await self._mind_lateness(asked)
            elif not is_resting:
                self._send(asked)
            for task in await self._wait(asked, resumes_at if is_resting else math.inf):
                call = asked.awaited.pop(task)
                try:
                    reply = task.result()
                except OverBudget as cap:
                    if not asked.awaited:
                        return str(cap)
                    asked.page_calls.remove(call)
                    asked.may_repeat, asked.latest = False, list(asked.awaited)[-1]
                    continue
                except NotNeeded:
                    asked.page_calls.remove(call)
                    continue
                if reply is None or call.outcome == "late":  # the page has moved on
                    return await asked.form.give_up("timeout", asked.fallback)
                if isinstance(reply, CallError) and call in asked.calls:
                    jitter = asked.form.draws("backoff", len(asked.calls))
                    resumes_at = time.time() + pause_after(reply, call, asked.calls, jitter)

    async def _wait(self, asked: Asked, until: float) -> list[asyncio.Task[Any]]:
        """Gives the awaited tasks that have ended, once one has or it is time to look again."""
        seconds = min(until, asked.holds_at, asked.ends_at) - time.time()
        if self._is_in_a_hurry(asked):
            seconds = min(seconds, _LOOK_SECONDS, asked.seconds / 20)
        if asked.awaited:
            limit = None if seconds == math.inf else seconds
            await asyncio.wait(asked.awaited, timeout=limit, return_when=asyncio.FIRST_COMPLETED)
        else:
            await asyncio.sleep(seconds)
        return [task for task in asked.awaited if task.done()]

    def _is_in_a_hurry(self, asked: Asked) -> bool:
        return not self.stops_on_failure and bool(asked.occupant.seat.cohort or asked.deadline)

    async def _mind_lateness(self, asked: Asked) -> None:
        """Make a late call again, and tell the console if that does not help either."""
        if not self._is_in_a_hurry(asked):
            return
        asking, awaited = asked.occupant.asking, list(asked.awaited.values())
        lateness = self.caller.latencies[asked.model, asking.options]
        if (
            asked.may_repeat
            and not asked.reason_to_stop
            and self.caller.models.can_race(asked.model)
            and lateness.claim_another(list(map(self.caller.age, awaited)), asked.seconds)
        ):
            self._send(asked)
            return
        oldest = max(awaited, key=self.caller.age)
        limit = min(2 * lateness.patience(asked.seconds), asked.seconds * 2 / 3)
        if not asked.is_overdue and self.caller.age(oldest) > limit:
            asked.is_overdue = True
            await asked.occupant.under_lock(partial(calls.mark_overdue, oldest), URGENT)

    async def _hold_the_timer(self, asked: Asked) -> None:
        """Holds the seat, unless a fallback is to take over or the trouble has lasted too long."""
        occupant, why = asked.occupant, self._trouble(asked)
        await occupant.hold(why, is_last_resort=not asked.cutoff)
        if occupant.asking.on_failure == "pause":
            await occupant.pause(why)
        asked.holds_at = math.inf

    def _trouble(self, asked: Asked) -> str:
        """Names the cause and the fix, for the console."""
        failed = [call for call in asked.calls if call.error_kind]
        if failed and failed[-1].error_kind == "fatal":  # its message has the fix
            return f"{asked.model}: {failed[-1].error}"
        if failed and failed[-1].error_kind != RATE_LIMIT:
            fix = "Check the account and the service's status, or give the seat to another model."
            return f"{asked.model}: {failed[-1].error} {fix}"
        if not all(map(self.caller.is_queued, asked.awaited.values())):
            return SILENT.format(model=asked.model)
        if failed or asked.model in self.caller.models.congested():
            return (
                f"{asked.model} is waiting for its turn under a rate limit, and will go on by "
                "itself. To speed it up, raise the limit or give some seats to another model."
            )
        if asked.awaited:
            return f"The lab is getting ready to call {asked.model}, and will go on by itself."
        return f"{asked.model} needs more time than its page has left, and will go on by itself."

    def _send(self, asked: Asked) -> None:
        call, request = asked.next_call()
        earlier = error_kinds(asked.calls)
        asked.page_calls.append(call)
        terms = terms_for(self.caller, asked.form, rivals=list(asked.awaited.values()))
        sending = self.caller.call(call, request, terms, asked.read, earlier)
        asked.latest = self.in_background(sending)
        asked.awaited[asked.latest] = call


def _take_up_calls_under_way(caller: Caller, asked: Asked) -> None:
    """Awaits the calls from before a pause, a hold or a Retry. A good reply to any one counts."""
    for place, logged in enumerate(asked.page_calls):
        if logged.model == asked.model and (flight := caller.flights.get(logged.id)):
            asked.page_calls[place] = asked.awaited[flight.task] = flight.call
            if logged.outcome != "interrupted":  # by Retry, which asks for another call at once
                asked.latest = flight.task


async def _submit(caller: Caller, asked: Asked, call: Call) -> Step | Rejected:
    occupant, reading = asked.occupant, asked.reading
    if not (answer := asked.read(call)):
        # The form has changed since the reply was logged, as it can after a restart.
        return await asked.form.give_up("unreadable", asked.fallback)
    if NOT_SENT in call.changes:
        await occupant.require_whole(seeing.gaps_of_the_blind(reading.screens))
    shuffled = [one for one in reading.fields if one.choices and occupant.asking.shuffle_options]
    note = Note(
        "llm",
        call.model,
        reasoning=answer.explanation,
        answer=answer.as_json(),
        fallback=asked.fallback,
        option_order={one.name: [choice.label for choice in one.choices] for one in shuffled},
        call=call,
    )
    if len(reading.fields) == 1 and call.probabilities and call.valid_share is not None:
        [field] = reading.fields
        chances, kept = by_posted_value(field, call.probabilities)
        if chances:  # a replayed call may have had other options
            valid = call.valid_share * kept
            note = replace(note, probabilities={field.name: chances}, valid_share=valid)
    asked.submitted.add(call.attempt)
    step = await asked.form.submit(answer.form, note)
    rivals = [*asked.awaited.values(), *asked.good_replies()]
    if rivals and call.outcome == "accepted":
        await occupant.under_lock(partial(supersede, caller, rivals))
    return step
