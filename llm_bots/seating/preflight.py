"""Finds a bad key, model or setting before anyone is paid to wait for it."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from llm_bots.config import Asking
from llm_bots.errors import SettingError
from llm_bots.journal.calls import Call, messages_of
from llm_bots.providers import Models
from llm_bots.providers.base import CallError, Message, Options, Request, Usage

_TRIAL_SECONDS = 20
_TRIAL_TOKENS = 32


def check_models(names: Sequence[str], asking: Asking) -> list[Call]:
    """Raise `SettingError`, or give the trial calls that were made."""
    if not names:
        return []
    # In a thread of its own, as the caller's may be running a loop already.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _check_all(names, asking)).result()


def check_prices(names: Sequence[str], budget_usd: float | None) -> None:
    for name in names if budget_usd is not None else ():
        if Models().cost_usd(name, Usage(1, 1)) is None:
            problem = (
                f"The price of {name} is unknown, so no budget can hold. "
                "Give its prices in llm_profiles.toml, or leave the budget empty."
            )
            raise SettingError.about("llm_budget_usd", budget_usd, problem)


async def _check_all(names: Sequence[str], asking: Asking) -> list[Call]:
    models = Models()
    try:
        for name in names:
            await models.check(name, asking.options)
        check_prices(names, asking.budget_usd)
        trials = []
        for name in names:
            if _refusable(asking.options) and models.needs_trial_call(name):
                trials += await _try_settings(models, name, asking)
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


async def _try_settings(models: Models, name: str, asking: Asking) -> list[Call]:
    """No provider lists every setting that a model refuses; only a call can tell."""
    cap = (asking.options.thinking_budget or 0) + _TRIAL_TOKENS
    options = replace(asking.options, max_tokens=min(cap, asking.options.max_tokens))
    request = Request("This is a test.", (Message("user", "Say OK."),), None, options, asking.seed)
    calls: list[Call] = []
    while True:
        call = Call(name, messages_of(request), page="(trial of settings)", attempt=len(calls) + 1)
        calls.append(call)
        started = time.monotonic()
        try:
            reply = await models.complete(name, request, _TRIAL_SECONDS)
        except CallError as error:
            call.note(error)
            if error.kind in ("adapted", "transient") and len(calls) < 3:
                await asyncio.sleep(min(error.retry_after or 0, 5))
                continue
            fix = "Try again" if error.kind == "transient" else "Leave it empty, or change it"
            raise SettingError(
                f"{_refusable(options)}: a trial call to {name} failed: {error} "
                f"{fix}, or name another model."
            ) from None
        call.note(reply)
        call.outcome = "accepted"
        call.cost_usd = models.cost_usd(name, reply.usage, reply.model_version)
        call.charged_usd = call.cost_usd or 0
        call.latency_seconds = round(time.monotonic() - started, 3)
        return calls
