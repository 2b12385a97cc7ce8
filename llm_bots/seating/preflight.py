"""Finds a bad key, model or setting before anyone is paid to wait for it."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from llm_bots.calls import one_call
from llm_bots.calls.blame import TEST_QUESTION, TEST_SCHEMA, ends_asking
from llm_bots.errors import SettingError
from llm_bots.journal.calls import RATE_LIMIT, Call, messages_of
from llm_bots.providers import Models
from llm_bots.providers.base import CallError, Message, Options, Request, Usage
from llm_bots.settings.shared import Asking

_TRIAL_SECONDS = 20
_TRIAL_TOKENS = 32
# Longer than a limit by the minute can keep a call out.
_RATE_LIMIT_SECONDS = 65


def check_models(names: Sequence[str], asking: Asking, *, always_call: bool = False) -> list[Call]:
    """Raise `SettingError`, or give the trial calls that were made.

    A call is made only to try a setting, unless `always_call` asks for one in any case.
    """
    if not names:
        return []
    # In a thread of its own, as the caller's may be running a loop already.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _check_all(names, asking, always_call)).result()


def check_prices(names: Sequence[str], budget_usd: float | None) -> None:
    for name in names if budget_usd is not None else ():
        if Models().cost_usd(name, Usage(1, 1)) is None:
            problem = (
                f"The price of {name} is unknown, so no budget can hold. "
                "Give its prices in llm_profiles.toml, or leave the budget empty."
            )
            raise SettingError.about("llm_budget_usd", budget_usd, problem)


async def _check_all(names: Sequence[str], asking: Asking, always_call: bool) -> list[Call]:
    models = Models()
    try:
        for name in names:
            await models.check(name, asking.options)
        check_prices(names, asking.budget_usd)
        trials = []
        for name in names:
            if always_call:
                # With the session's own cap and a schema, which a model may refuse too.
                trials += await _try(models, name, asking, asking.options, TEST_SCHEMA)
            elif _refusable(asking.options) and models.needs_trial_call(name):
                cap = (asking.options.thinking_budget or 0) + _TRIAL_TOKENS
                short = replace(asking.options, max_tokens=min(cap, asking.options.max_tokens))
                trials += await _try(models, name, asking, short, None)
        return trials
    finally:
        await models.close()


def _refusable(options: Options) -> str:
    given = {
        "llm_temperature": options.temperature,
        "llm_effort": options.effort,
        "llm_thinking_budget": options.thinking_budget,
    }
    return ", ".join(f"{key}={value!r}" for key, value in given.items() if value is not None)


async def _try(
    models: Models, name: str, asking: Asking, options: Options, schema: dict[str, Any] | None
) -> list[Call]:
    """No provider lists every setting that a model refuses; only a call can tell."""
    question = Message("user", TEST_QUESTION if schema else "Say OK.")
    request = Request("This is a test.", (question,), schema, options, asking.seed)
    seconds = asking.call_seconds if schema else _TRIAL_SECONDS
    calls: list[Call] = []
    gives_up_at = time.monotonic() + _RATE_LIMIT_SECONDS
    while True:
        call = Call(name, messages_of(request), page="(trial of settings)", attempt=len(calls) + 1)
        call.charged_usd = one_call.most_usd(
            models, name, call.messages, schema, options.max_tokens
        )
        calls.append(call)
        result = await one_call.send(models, call, request, seconds)
        if not isinstance(result, CallError):
            call.outcome = "accepted"
            return calls
        pause = min(result.retry_after or 0, 5)
        if call.error_kind == RATE_LIMIT:
            pause = result.retry_after or min(2 ** len(calls), 10)
        is_out_of_time = call.error_kind == RATE_LIMIT and time.monotonic() + pause > gives_up_at
        if is_out_of_time or ends_asking([each.error_kind for each in calls], retries=2):
            raise _failed(name, options, result)
        await asyncio.sleep(pause)


def _failed(name: str, options: Options, error: CallError) -> SettingError:
    said = f"trial call to {name} failed: {error}"
    if error.kind == "transient":
        return SettingError(f"A {said} Try again, or name another model.")
    if error.kind == "fatal":  # its message has the cause and the fix
        return SettingError(f"A {said}")
    suspects = f", or {settings}" if (settings := _refusable(options)) else ""
    return SettingError(f"A {said} Check the account{suspects}, or name another model.")
