"""Sends a request, and fills in the record of the call."""

import time
from typing import Any

from llm_bots.calls.blame import note_long_waits
from llm_bots.journal.calls import Call
from llm_bots.providers import Models
from llm_bots.providers.base import CallError, Reply, Request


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
    elif isinstance(result, CallError) and not result.may_be_billed:
        call.charged_usd = 0
    note_long_waits(models, call, result)
    return result


def most_usd(
    models: Models, model: str, messages: list[dict[str, Any]], schema: object, max_tokens: int
) -> float:
    images = sum(len(message.get("images", ())) for message in messages)
    return models.most_usd(model, (messages, schema), images, max_tokens)
