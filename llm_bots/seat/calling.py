"""One logged call: within the limits and the budget, stored before and after."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from llm_bots.config import Asking
from llm_bots.journal import calls, sessions
from llm_bots.journal.calls import Call, now
from llm_bots.otree_internals import database
from llm_bots.providers import Models
from llm_bots.providers.base import TOKENS_AN_IMAGE, CallError, Reply, Request, Usage
from llm_bots.seat.budget import Budget
from llm_bots.seat.desk import Desk


class Caller:
    def __init__(self, models: Models, budget: Budget) -> None:
        self.models = models
        self.budget = budget

    async def call(
        self, desk: Desk, call: Call, request: Request, read: Callable[[Call], None]
    ) -> Reply | CallError | None:
        """Send the request and fill in `call`. `None` if the page moved on before it was sent.

        `read` judges a complete reply, so that its outcome is stored with it.
        """
        priority = database.FOR_A_PERSON if desk.seat.partners_a_person else database.UNDER_WAY
        if self.budget.cap_usd is not None:
            asked = (call.model, call.messages, request.schema, request.options.max_tokens)
            call.charged_usd = most_usd(self.models, *asked)
        await self.budget.reserve(reserved := call.charged_usd)
        result = None
        try:
            async with self.models.slot(call.model, priority):
                if not await desk.turn(lambda: _begin(desk, call)):
                    return None
                result = await send(self.models, call, request, desk.asking.call_seconds)
            if call.outcome == "answered":
                read(call)
            await _store(desk, call)
            return result
        finally:
            self.budget.settle(reserved, None if result is None else call.charged_usd)


async def send(models: Models, call: Call, request: Request, seconds: float) -> Reply | CallError:
    """Fill in `call`. Its `charged_usd`, the most it can cost, stays while the cost is unknown."""
    started = time.monotonic()
    result: Reply | CallError
    try:
        result = await models.complete(call.model, request, seconds)
    except CallError as error:
        result = error
    call.latency_seconds = round(time.monotonic() - started, 3)
    call.note(result)
    call.cost_usd = models.cost_usd(call.model, result.usage, call.model_version)
    if call.cost_usd is not None:
        call.charged_usd = call.cost_usd
    elif isinstance(result, CallError) and call.latency_seconds < seconds:
        call.charged_usd = 0  # turned away; one that ran out of time may still be billed
    return result


def budget_left(session_code: str, asking: Asking) -> Budget:
    """Call it in a turn."""
    trials = sessions.trial_calls(session_code)
    spent = calls.charged_usd(session_code) + sum(call.charged_usd for call in trials)
    made = calls.totals(session_code)["calls"] + len(trials)
    return Budget(asking.budget_usd, spent, asking.max_calls, made)


def most_usd(
    models: Models, model: str, messages: list[dict[str, Any]], schema: object, max_tokens: int
) -> float:
    """No token is shorter than a byte."""
    size = len(repr((messages, schema)).encode(errors="replace"))
    size += TOKENS_AN_IMAGE * sum(len(message.get("images", ())) for message in messages)
    return models.cost_usd(model, Usage(size, max_tokens)) or 0


def _begin(desk: Desk, call: Call) -> bool:
    desk.require_seat()
    if desk.has_moved_on(call.page_index):
        return False
    call.started_at = now()
    calls.add(call)
    return True


async def _store(desk: Desk, call: Call) -> None:
    def work() -> None:
        if call.outcome == "answered" and desk.has_moved_on(call.page_index):
            call.outcome = "late"
        calls.save(call)

    # The reply is paid for: give a database that has dropped its connection time to come back.
    for pause in (1, 2, 4, 8, 16):
        try:
            return await desk.turn(work)
        except Exception:
            await asyncio.sleep(pause)
    return await desk.turn(work)
