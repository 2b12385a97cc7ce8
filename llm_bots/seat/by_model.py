"""A model's answer to a form, and the session's policy when there is none.

What happens next follows from the page's logged calls alone, so a seat that is started again
goes on exactly where it stopped, and buys no reply twice.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

from llm_bots.answer import Answer, AnswerFormat, Explain, UnreadableAnswer
from llm_bots.errors import LabError
from llm_bots.journal.calls import (
    ATTEMPTS_A_SERIES,
    DOUBTFUL,
    RATE_LIMIT,
    REWORDED,
    Call,
    messages_of,
)
from llm_bots.journal.decisions import Note
from llm_bots.prompt.builder import STRUCK_ID
from llm_bots.providers.base import CallError
from llm_bots.providers.budget import OverBudget
from llm_bots.providers.seeing import NOT_SENT
from llm_bots.seat import seeing
from llm_bots.seat.by_rule import decide_by_rule
from llm_bots.seat.calling import Caller, mark_if_abandoned
from llm_bots.seat.deciding import OpenForm, Rejected
from llm_bots.seat.occupant import Occupant, Step
from llm_bots.seat.reading import Reading
from llm_bots.seat.requests import count_errors, error_kinds, keys_of, make_request, reason_to_stop
from llm_bots.sending.blame import is_the_providers
from llm_bots.settings import baselines

logger = logging.getLogger("llm_bots")

_MAX_BACKOFF_SECONDS = 30
# A seat that is kept waiting stops its timer when so little is left.
_TIMER_MARGIN_SECONDS = 3
_CAPS = {
    "budget": "The next call could take the session past llm_budget_usd. Raise the budget.",
    "call_cap": "The session has made as many calls as llm_max_calls allows. Raise it.",
}
_SILENT = "{model} is not answering. Press Retry, or give the seat to another model."


class ModelFailure(LabError):
    """A model cannot go on, and nobody is there to mend it."""


@dataclass
class _Asked:
    """One model at one form."""

    form: OpenForm
    #: Every call on the page, whichever model it went to.
    page_calls: list[Call]
    model: str
    #: Why the seat's own model failed, if this is the fallback.
    fallback: str = ""
    #: When to turn to the fallback, so that it can answer before the page's timer ends.
    cutoff: float | None = None
    #: When the page's timer ends. Among machines alone it stands still during calls.
    deadline: float | None = None
    #: The replies that have been read, by attempt.
    answers: dict[int, Answer] = field(default_factory=dict)

    @property
    def occupant(self) -> Occupant:
        return self.form.occupant

    @property
    def reading(self) -> Reading:
        return self.form.reading

    def read(self, call: Call) -> Answer:
        """Raises `UnreadableAnswer`."""
        if call.attempt not in self.answers:
            answer_format = AnswerFormat(self.reading.fields, cast(Explain, call.explain))
            is_earlier = REWORDED in call.changes or call in self.reading.calls
            prompt = "\n".join(one["content"] for one in call.messages) if is_earlier else ""
            keys = call.answer_keys or {}
            self.answers[call.attempt] = answer_format.read_as_asked(call.reply, keys, prompt)
        return self.answers[call.attempt]

    @property
    def calls(self) -> list[Call]:
        mine = (self.occupant.seat.stint, bool(self.fallback))
        return [call for call in self.page_calls if (call.stint, call.is_fallback) == mine]


class ModelDecider:
    def __init__(
        self,
        caller: Caller,
        in_background: Callable[[Coroutine[Any, Any, Any]], asyncio.Task[Any]],
        *,
        stops_on_failure: bool,
    ) -> None:
        self._caller = caller
        self._in_background = in_background
        self._stops_on_failure = stops_on_failure

    async def __call__(self, form: OpenForm) -> Step:
        occupant, reading = form.occupant, form.reading
        seat, asking = occupant.seat, occupant.asking
        last = reading.calls[-1] if reading.calls else None
        is_usable = last and last.model == (
            asking.fallback_model if last.is_fallback else seat.model
        )
        if last and is_usable and last.outcome == "pending":
            await occupant.under_lock(partial(mark_if_abandoned, last))
            is_ending = (reading.shown.deadline or math.inf) - time.time() < _TIMER_MARGIN_SECONDS
            if is_ending and not reading.series:
                await occupant.hold(_SILENT.format(model=last.model))
            await asyncio.sleep(0.5)  # begun before a pause; its reply will be in the journal
            return await form.read_again()
        # An extra seat's model is named to the participants, so no other may answer for it.
        has_fallback = asking.fallback_model and not seat.is_extra
        deadline = None if self._stops_on_failure else reading.shown.deadline
        cutoff = (time.time() + deadline) / 2 if has_fallback and deadline else None
        asked = _Asked(form, list(reading.calls), seat.model, cutoff=cutoff, deadline=deadline)
        result: Step | str
        if last and is_usable and last.is_fallback and last.outcome == "answered":
            earlier = [c for c in reading.calls if c.stint == last.stint and not c.is_fallback]
            result = reason_to_stop(asking, earlier) or "slow"
        else:
            result = await self._ask_or_hold(asked)
        if isinstance(result, str) and asking.fallback_model and has_fallback:
            if baselines.is_baseline(asking.fallback_model):
                return await decide_by_rule(form, asking.fallback_model, result)
            asked = _Asked(form, asked.page_calls, asking.fallback_model, result, deadline=deadline)
            result = await self._ask_or_hold(asked)
        return await self._fail(asked, result) if isinstance(result, str) else result

    async def _fail(self, asked: _Asked, reason: str) -> Step:
        occupant, last = asked.occupant, asked.calls[-1] if asked.calls else None
        why = f"{asked.model}: {last.error if last and last.error else reason}"
        pauses = occupant.asking.on_failure == "pause"
        if self._stops_on_failure and (pauses or (last and is_the_providers(last))):
            raise ModelFailure(why)
        if not self._stops_on_failure:
            outcome = "is paused" if pauses else "made no decision"
            seat = occupant.seat
            logger.warning("P%s of %s %s (%a)", seat.id_in_session, seat.session_code, outcome, why)
        if pauses:
            await occupant.pause(f"{reason}. {why}")
        return await asked.form.give_up(reason, asked.fallback)

    async def _ask_or_hold(self, asked: _Asked) -> Step | str:
        """Trouble that the experimenter can mend costs no decision while there is time to."""
        result, occupant = await self._ask(asked), asked.occupant
        if isinstance(result, str) and occupant.asking.on_failure != "pause":
            if result in _CAPS and occupant.seat.cohort:
                await occupant.hold(_CAPS[result])
            elif result == "provider_error" and asked.calls and is_the_providers(asked.calls[-1]):
                await occupant.hold(self._trouble(asked))
        return result

    async def _ask(self, asked: _Asked) -> Step | str:
        """The next step, or the reason why this model gave no usable answer."""
        occupant = asked.occupant
        while True:
            last = asked.page_calls[-1] if asked.page_calls else None
            if last and (last.outcome, last.model) == ("answered", asked.model):
                result = await _submit(asked, last)
                if not isinstance(result, Rejected):
                    return result
            if reason := reason_to_stop(occupant.asking, asked.calls):
                return reason
            if last and (last.attempt + 1) % ATTEMPTS_A_SERIES == 0:  # the next is another turn's
                return "provider_error"
            # If the page times out the call goes on, to be logged as late.
            attempt = self._in_background(self._attempt(asked))
            try:
                await self._wait(asked, attempt)
            finally:
                if asked.calls and self._caller.is_queued(asked.calls[-1]):
                    attempt.cancel()  # or it would use up a slot under the rate limit
            if asked.cutoff and not attempt.done():
                return "slow"
            try:
                reply = attempt.result() if attempt.done() else None
            except OverBudget as cap:
                return str(cap)
            if reply is None:
                return await asked.form.give_up("timeout", asked.fallback)
            if not isinstance(reply, CallError) or reason_to_stop(occupant.asking, asked.calls):
                continue
            if not await self._back_off(asked, _pause_after(reply, asked)):
                return "provider_error"

    async def _back_off(self, asked: _Asked, seconds: float) -> bool:
        """False if the time for this model ends first."""
        if asked.cutoff and seconds > (_seconds_left(asked) or 0):
            await asked.occupant.hold(self._trouble(asked))
            return False
        pause = asyncio.create_task(asyncio.sleep(seconds))
        try:
            await self._wait(asked, pause)
            return pause.done()
        finally:
            pause.cancel()

    async def _wait(self, asked: _Asked, task: asyncio.Task[Any]) -> None:
        """Until the task ends or time is up. Time that the provider wastes is given back."""
        if (left := _seconds_left(asked)) is not None and not asked.reading.series:
            await asyncio.wait([task], timeout=left - min(_TIMER_MARGIN_SECONDS, left / 4))
            if not task.done() and self._is_kept_waiting(asked):
                await asked.occupant.hold(self._trouble(asked))
        await asyncio.wait([task], timeout=_seconds_left(asked))

    def _is_kept_waiting(self, asked: _Asked) -> bool:
        calls = asked.calls
        if any(error_kinds(calls)) or self._caller.is_congested(asked.model):
            return True
        return bool(calls) and (self._caller.is_queued(calls[-1]) or self._caller.hangs(calls[-1]))

    def _trouble(self, asked: _Asked) -> str:
        """The cause and the fix, for the console."""
        failed = [call for call in asked.calls if call.error_kind]
        if failed and failed[-1].error_kind == "fatal":  # its message has the fix
            return f"{asked.model}: {failed[-1].error}"
        if failed and failed[-1].error_kind != RATE_LIMIT:
            fix = "Check the account and the service's status, or give the seat to another model."
            return f"{asked.model}: {failed[-1].error} {fix}"
        if failed or self._caller.is_congested(asked.model):
            return (
                f"{asked.model} is waiting for its turn under a rate limit, and will go on by "
                "itself. To speed it up, raise the limit or give some seats to another model."
            )
        if asked.calls and self._caller.is_queued(asked.calls[-1]):
            return f"The lab is getting ready to call {asked.model}, and will go on by itself."
        return _SILENT.format(model=asked.model)

    async def _attempt(self, asked: _Asked) -> object:
        """Add one call to the page's. `None` if the page has moved on."""
        occupant, reading = asked.occupant, asked.reading
        request, explain = make_request(asked.form, asked.calls)
        first = reading.series * ATTEMPTS_A_SERIES + 1
        changes = [f"unseen: {thing}" for thing in reading.unseen]
        if explain != reading.explain:
            changes.append("no explanation, after a refusal")
        if reading.private and STRUCK_ID in repr(messages_of(request)):
            changes.append(f"a recruitment id was replaced with {STRUCK_ID}")
        call = Call(
            asked.model,
            messages_of(request),
            session_code=occupant.seat.session_code,
            participant_code=occupant.seat.participant_code,
            page_index=reading.shown.page_index,
            app=reading.shown.app,
            round_number=reading.shown.round_number,
            page=reading.shown.page,
            attempt=max((call.attempt for call in asked.page_calls), default=first - 1) + 1,
            stint=occupant.seat.stint,
            is_fallback=bool(asked.fallback),
            explain=explain,
            answer_keys=dict(keys_of(asked.form)) or None,
            changes=changes,
        )
        earlier = error_kinds(asked.calls)
        # Now, since the fallback may be asked while this call is still on its way.
        asked.page_calls.append(call)
        result = await self._caller.call(asked.form, call, request, partial(_judge, asked), earlier)
        return None if call.outcome == "late" else result


def _seconds_left(asked: _Asked) -> float | None:
    deadline = asked.cutoff or asked.deadline
    return None if deadline is None else max(0.001, deadline - time.time())


def _pause_after(error: CallError, asked: _Asked) -> float:
    # The limiter does the waiting for a rate limit.
    if error.kind != "transient" or asked.calls[-1].error_kind in (RATE_LIMIT, DOUBTFUL):
        return 0
    if error.retry_after is not None:
        return error.retry_after
    backoff = min(2.0 ** (count_errors(asked.calls, "transient") - 1), _MAX_BACKOFF_SECONDS)
    jitter = asked.form.draws("backoff", len(asked.calls))
    return backoff * jitter.uniform(0.5, 1)


def _judge(asked: _Asked, call: Call) -> None:
    try:
        asked.read(call)
    except UnreadableAnswer as problem:
        call.outcome, call.error = "unreadable", str(problem)


async def _submit(asked: _Asked, call: Call) -> Step | Rejected:
    occupant, reading = asked.occupant, asked.reading
    try:
        answer = asked.read(call)
    except UnreadableAnswer:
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
    return await asked.form.submit(answer.form, note)
