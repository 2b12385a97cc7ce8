"""Finds a bad key, model or setting before anyone is paid to wait for it."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

from llm_bots.calls.blame import TEST_QUESTION, TEST_SCHEMA
from llm_bots.calls.budget import OverBudget
from llm_bots.calls.caller import Caller, CallLog, ModelFailure, Terms
from llm_bots.calls.file import CallFile
from llm_bots.calls.record import OUTAGE, RATE_LIMIT, TRIAL, Call, beside_prompt, messages_of
from llm_bots.errors import SettingError
from llm_bots.providers import Models
from llm_bots.providers.base import Message, Options, Request, Usage
from llm_bots.settings.shared import Asking

_TRIAL_SECONDS = 20
_TRIAL_TOKENS = 32
# Longer than a limit by the minute can keep a call out.
_RATE_LIMIT_SECONDS = 65


def check_models(names: Sequence[str], asking: Asking, *, always_call: bool = False) -> list[Call]:
    """Raises `SettingError`, or gives the trial calls that were made.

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
        if always_call:
            # With the session's own cap and a schema, which a model may refuse too.
            trials = dict.fromkeys(names, _closed_trial(asking.options, asking.seed))
        else:
            trials = {name: short for name in names if (short := trial_of(models, name, asking))}
        with closing(CallFile(None)) as log:
            caller = log.caller(models, asking.budget_usd)
            for name, request in trials.items():
                await try_out(caller, log, name, request, asking)
            return sorted(log.each(), key=lambda call: call.started_at)
    except OverBudget:
        problem = "It is too small even for a trial call. Raise it."
        raise SettingError.about("llm_budget_usd", asking.budget_usd, problem) from None
    finally:
        await models.close()


def trial_of(models: Models, name: str, asking: Asking) -> Request | None:
    """Gives a short request with the session's settings, if only a call can tell that they work."""
    options = asking.options
    if not (_refusable(options) and models.needs_trial_call(name)):
        return None
    cap = min((options.thinking_budget or 0) + _TRIAL_TOKENS, options.max_tokens)
    short = replace(options, max_tokens=cap)
    if options.probabilities:  # only a closed question asks for them
        return _closed_trial(short, asking.seed)
    return Request("This is a test.", (Message("user", "Say OK."),), None, short, asking.seed)


def _closed_trial(options: Options, seed: int) -> Request:
    return Request("This is a test.", (Message("user", TEST_QUESTION),), TEST_SCHEMA, options, seed)


async def try_out(
    caller: Caller, log: CallLog, name: str, request: Request, asking: Asking
) -> None:
    """Makes a trial call, and raises `SettingError` if it gets no reply."""

    def next_call(_: Sequence[Call], attempt: int) -> tuple[Call, Request]:
        call = Call(name, messages_of(request), page="(trial of settings)", attempt=attempt)
        call.purpose = TRIAL.purpose
        # With the options that it stands for, by which a study knows what it has tried.
        call.request = beside_prompt(replace(request, options=asking.options))
        return call, request

    seconds = asking.call_seconds if request.schema else _TRIAL_SECONDS
    try:
        terms = Terms(log, seconds, retries=2, patience=_RATE_LIMIT_SECONDS)
        last, reason = await caller.ask(next_call, terms)
    except ModelFailure as failure:
        raise _failed(failure.call, request.options) from None
    if reason:
        raise _failed(last, request.options)


def _refusable(options: Options) -> str:
    given = {
        "llm_temperature": options.temperature,
        "llm_effort": options.effort,
        "llm_thinking_budget": options.thinking_budget,
        "llm_probabilities": options.probabilities or None,
    }
    return ", ".join(f"{key}={value!r}" for key, value in given.items() if value is not None)


def _failed(call: Call, options: Options) -> SettingError:
    said = f"A trial call to {call.model} failed: {call.error}"
    if call.error_kind in ("transient", RATE_LIMIT, OUTAGE):
        return SettingError(f"{said} Try again, or name another model.")
    if call.error_kind == "fatal":  # its message has the cause and the fix
        return SettingError(said)
    suspects = f", or {settings}" if (settings := _refusable(options)) else ""
    return SettingError(f"{said} Check the account{suspects}, or name another model.")
