"""Gets the answer of a user's own agent to a form. Its code runs outside oTree's lock."""

import asyncio
import json
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from llm_bots.answer import Answer, AnswerFormat
from llm_bots.calls.budget import OverBudget
from llm_bots.calls.caller import Caller, ModelFailure, NotNeeded
from llm_bots.calls.record import FORM, Call, messages_of
from llm_bots.calls.retrying import MOST_CALLS
from llm_bots.errors import LabError
from llm_bots.journal import seats
from llm_bots.journal.decisions import Note
from llm_bots.page.view import View
from llm_bots.prompt.builder import Prompt
from llm_bots.prompt.memory import Screen
from llm_bots.providers import Message, Request, Usage
from llm_bots.seat.by_model import SILENT
from llm_bots.seat.calling import terms_for
from llm_bots.seat.deciding import OpenForm, Rejected
from llm_bots.seat.inquiry import Inquiry
from llm_bots.seat.occupant import SeatChanged, Step
from llm_bots.settings.agents import AgentForm, PastPage, agent_named

logger = logging.getLogger("llm_bots")


async def decide_by_agent(caller: Caller, form: OpenForm) -> Step:
    seat, asking, reading = form.occupant.seat, form.occupant.asking, form.reading
    view, calls_made = replace(reading.view, fields=reading.fields), _AgentCalls(caller, form)
    for attempt in range(asking.attempts):
        ends_at = reading.shown.deadline if form.occupant.is_attended else None
        left = (ends_at or float("inf")) - time.time()
        try:
            async with asyncio.timeout(min(asking.call_seconds, left)) as deadline:
                answer = await _answer(form, view, attempt, calls_made)
        except (SeatChanged, ModelFailure):
            raise
        except OverBudget as cap:
            await form.occupant.hold(f"{seat.model} has reached the session's {cap}. Raise it.")
            return await form.give_up(str(cap))
        except Exception as error:
            if deadline.expired():
                if calls_made.awaited and reading.series == FORM:
                    why = SILENT.format(model=calls_made.awaited)
                    await form.occupant.hold(why, is_last_resort=True)
                return await form.give_up("timeout")
            logger.exception("%s made no decision on %s", seat.model, reading.shown.page)
            cause = f"{seat.model} raised {error!r}"[:500]
            await form.occupant.under_lock(
                partial(seats.update, seat.participant_code, error=cause)
            )
            return await form.give_up("agent_error")
        result = await form.submit(answer.form, Note("agent", seat.model, answer=answer.as_json()))
        if not isinstance(result, Rejected):
            return result
        view = replace(view, errors=result.view.errors)
    return await form.give_up("rejected")


async def _answer(form: OpenForm, view: View, attempt: int, calls_made: "_AgentCalls") -> Answer:
    *past, current = form.reading.screens
    history = tuple(
        PastPage(one.page, one.round_number, _text_of(one), json.loads(one.answer or "{}"))
        for one in past
    )
    rng = form.draws("agent", attempt)
    given = AgentForm(
        current.page, current.round_number, _text_of(current), view, history, rng, calls_made.ask
    )
    values = await agent_named(form.occupant.seat.model)(given)
    return AnswerFormat(view.fields, "none").from_values(values)


def _text_of(screen: Screen) -> str:
    news = (line for exchange in screen.exchanges for line in exchange.news)
    return "\n\n".join(
        filter(None, [screen.title, *(block.text for block in screen.blocks), *news])
    )


class _AgentCalls:
    """Makes an agent's calls for one form. After a restart, it gets the logged replies again."""

    def __init__(self, caller: Caller, form: OpenForm) -> None:
        self._caller, self._form = caller, form
        self._unused = [c for c in form.reading.calls if c.outcome in ("answered", "accepted")]
        self._last_attempt = max((call.attempt for call in form.reading.calls), default=0)
        self._asked = 0
        #: The model whose reply the agent waits for, if any.
        self.awaited = ""

    async def ask(self, model: str, prompt: str) -> str:
        occupant, self._asked = self._form.occupant, self._asked + 1
        if self._caller.budget.cap_usd is not None and (
            self._caller.models.cost_usd(model, Usage(1, 1)) is None
        ):
            raise LabError(f"The price of {model} is unknown, so the budget cannot hold it.")
        said = Prompt(occupant.texts.say("agent_system"), (Message("user", prompt),))
        said = said.without(self._form.reading.private)
        seed = self._form.draws("agent call", self._asked).randrange(2**31)
        request = Request(said.system, said.messages, None, occupant.asking.options, seed)
        for call in self._unused:
            if (call.model, call.messages) == (model, messages_of(request)):
                self._unused.remove(call)
                return call.reply

        def next_call(calls: Sequence[Call], _attempt: int) -> tuple[Call, Request]:
            if calls and calls[-1].reply:  # the same request would be cut short again
                raise _no_whole_reply(calls[-1])
            self._last_attempt += 1  # all of the agent's questions are one series
            if self._last_attempt > MOST_CALLS:
                raise LabError(f"An agent may make {MOST_CALLS} calls for one form.")
            return Inquiry.of(self._form).blank_call(model, request, self._last_attempt), request

        self.awaited = model
        try:
            terms = terms_for(self._caller, self._form)
            last, reason = await self._caller.ask(next_call, terms, _require_text)
        except NotNeeded:
            raise SeatChanged from None  # the page has moved on
        except ModelFailure as failure:
            await occupant.hold(str(failure))
            if not occupant.is_attended:
                raise
            last, reason = failure.call, "provider_error"
        self.awaited = ""
        if reason:
            raise _no_whole_reply(last)
        return last.reply


def _no_whole_reply(call: Call) -> LabError:
    return LabError(f"{call.model} gave no whole reply: {call.error or call.outcome}")


def _require_text(call: Call) -> None:
    if not call.reply:
        call.outcome = "unreadable"
