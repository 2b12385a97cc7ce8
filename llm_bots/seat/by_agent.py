"""The answer of a user's own agent to a form. Its code runs outside oTree's lock."""

import asyncio
import json
import logging
import time
from dataclasses import replace
from functools import partial

from llm_bots.answer import Answer, AnswerFormat
from llm_bots.calls.blame import is_the_providers
from llm_bots.errors import LabError
from llm_bots.journal import seats
from llm_bots.journal.calls import ATTEMPTS_A_SERIES, Call, messages_of
from llm_bots.journal.decisions import Note
from llm_bots.page.view import View
from llm_bots.prompt.builder import Prompt
from llm_bots.prompt.memory import Screen
from llm_bots.providers import Message, Request, Usage
from llm_bots.providers.budget import OverBudget
from llm_bots.seat.by_model import SILENT, ModelFailure
from llm_bots.seat.calling import Caller
from llm_bots.seat.deciding import OpenForm, Rejected
from llm_bots.seat.occupant import SeatChanged, Step
from llm_bots.seat.requests import error_kinds, reason_to_stop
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
                if calls_made.awaited and not reading.series:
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
    """An agent's calls for one form. After a restart, it gets the logged replies again."""

    def __init__(self, caller: Caller, form: OpenForm) -> None:
        self._caller, self._form = caller, form
        self._unused = [c for c in form.reading.calls if c.outcome in ("answered", "accepted")]
        first = form.reading.series * ATTEMPTS_A_SERIES
        self._last_attempt = max((call.attempt for call in form.reading.calls), default=first)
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
        made: list[Call] = []
        while not (made and made[-1].reply) and not reason_to_stop(occupant.asking, made):
            await asyncio.sleep(sum(call.error_kind == "transient" for call in made))
            made.append(await self._call(model, request, made))
        if is_the_providers(last := made[-1]):
            await occupant.hold(f"{model}: {last.error}")
            if not occupant.is_attended:
                raise ModelFailure(f"{model}: {last.error}")
        if last.outcome != "accepted":
            raise LabError(f"{model} gave no whole reply: {last.error or last.outcome}")
        return last.reply

    async def _call(self, model: str, request: Request, earlier: list[Call]) -> Call:
        seat, shown = self._form.occupant.seat, self._form.reading.shown
        self._last_attempt += 1
        if self._last_attempt % ATTEMPTS_A_SERIES == 0:
            raise LabError(f"An agent may make {ATTEMPTS_A_SERIES - 1} calls for one form.")
        place = (seat.participant_code, shown.page_index, shown.app, shown.round_number, shown.page)
        call = Call(
            model, messages_of(request), seat.session_code, *place, self._last_attempt, seat.stint
        )
        # Shielded, so that a reply which misses the agent's deadline is still logged.
        sending = self._caller.call(self._form, call, request, _judge, error_kinds(earlier))
        self.awaited = model
        if await asyncio.shield(sending) is None:
            raise SeatChanged  # the page has moved on
        self.awaited = ""
        return call


def _judge(call: Call) -> None:
    call.outcome = "accepted" if call.reply else "unreadable"
