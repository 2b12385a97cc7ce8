"""A model's answer to a form.

What happens next follows from the page's logged calls alone, so a seat that is started again
goes on exactly where it stopped, and buys no reply twice.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any, cast

from llm_bots.answer import AnswerFormat, Explain, UnreadableAnswer
from llm_bots.errors import LabError
from llm_bots.journal.calls import Call, messages_of
from llm_bots.journal.decisions import Note
from llm_bots.prompt.builder import build_prompt
from llm_bots.providers.base import CallError, Request
from llm_bots.seat.budget import OverBudget
from llm_bots.seat.calling import Caller
from llm_bots.seat.desk import Desk, Reading, Rejected, Step

_UNUSABLE = ("refused", "truncated", "unreadable", "rejected")
_MAX_ADAPTATIONS = 6
_MAX_BACKOFF_SECONDS = 30
_MAX_RETRY_AFTER_SECONDS = 300


class ModelFailure(LabError):
    """No call to this model can succeed."""


def make_request(desk: Desk, reading: Reading, calls: list[Call]) -> tuple[Request, Explain]:
    """The next request on this page, given the calls made on it so far."""
    *past, current = reading.screens
    explain = reading.explain
    # Claude may take a request for an explanation as one for its hidden thinking.
    if any(call.outcome == "refused" and call.error == "reasoning_extraction" for call in calls):
        explain = "none"
        current = replace(current, question=desk.question(reading.fields, explain))
    prompt = build_prompt(
        [*past, current],
        desk.seat.persona_text,
        desk.texts,
        desk.asking,
        explains=explain != "none",
    )
    for call in calls:
        if call.outcome in _UNUSABLE and call.outcome != "refused" and call.explain == explain:
            problem = desk.texts.say("cut_short") if call.outcome == "truncated" else call.error
            prompt = prompt.asking_again(call.reply, desk.texts.say("retry", problem=problem))
    # By replies, not attempts, so that a failed connection changes no draw.
    replies = sum(call.outcome in _UNUSABLE for call in calls)
    seed = desk.draws(reading.shown, "call", replies).randrange(2**31)
    schema = AnswerFormat(reading.fields, explain).schema()
    return Request(prompt.system, prompt.messages, schema, desk.asking.options, seed), explain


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

    async def __call__(self, desk: Desk, reading: Reading) -> Step:
        calls = list(reading.calls)
        while True:
            if calls and calls[-1].outcome == "answered":
                result = await _submit(desk, reading, calls[-1])
                if not isinstance(result, Rejected):
                    return result
            if reason := _reason_to_give_up(desk, calls):
                return await desk.give_up(reading, reason)
            # If the page times out the call goes on, to be logged as late.
            attempt = self._in_background(self._attempt(desk, reading, calls))
            deadline = reading.shown.deadline
            await asyncio.wait([attempt], timeout=deadline and max(0, deadline - time.time()))
            if not attempt.done():
                return await desk.give_up(reading, "timeout")
            if reason := attempt.result():
                return await desk.give_up(reading, reason)

    async def _attempt(self, desk: Desk, reading: Reading, calls: list[Call]) -> str:
        """Add one call to `calls`, or give the reason why there can be no more."""
        request, explain = make_request(desk, reading, calls)
        shown, seat = reading.shown, desk.seat
        call = Call(
            seat.model,
            messages_of(request),
            session_code=seat.session_code,
            participant_code=seat.participant_code,
            page_index=shown.page_index,
            app=shown.app,
            round_number=shown.round_number,
            page=shown.page,
            attempt=len(calls) + 1,
            explain=explain,
            changes=[] if explain == reading.explain else ["no explanation, after a refusal"],
        )
        try:
            result = await self._caller.call(desk, call, request, lambda c: _judge(reading, c))
        except OverBudget:
            return "budget"
        if result is None or call.outcome == "late":
            return "timeout"
        calls.append(call)
        if not isinstance(result, CallError):
            return ""
        if result.kind == "fatal" and self._stops_on_failure:
            raise ModelFailure(f"{seat.model}: {result}")
        if result.kind == "transient" and not _reason_to_give_up(desk, calls):
            if (result.retry_after or 0) > _MAX_RETRY_AFTER_SECONDS:
                return "provider_error"
            backoff = min(2.0 ** (_count(calls, "transient") - 1), _MAX_BACKOFF_SECONDS)
            jitter = desk.draws(shown, "backoff", call.attempt).uniform(0.5, 1)
            await asyncio.sleep(
                backoff * jitter if result.retry_after is None else result.retry_after
            )
        return ""


def _format_of(reading: Reading, call: Call) -> AnswerFormat:
    return AnswerFormat(reading.fields, cast(Explain, call.explain))


def _judge(reading: Reading, call: Call) -> None:
    try:
        _format_of(reading, call).read(call.reply)
    except UnreadableAnswer as problem:
        call.outcome, call.error = "unreadable", str(problem)


async def _submit(desk: Desk, reading: Reading, call: Call) -> Step | Rejected:
    try:
        answer = _format_of(reading, call).read(call.reply)
    except UnreadableAnswer:
        # The form has changed since the reply was logged, as it can after a restart.
        return await desk.give_up(reading, "unreadable")
    shuffled = [field for field in reading.fields if field.choices and desk.asking.shuffle_options]
    note = Note(
        "llm",
        call.model,
        reasoning=answer.explanation,
        answer=answer.as_json(),
        option_order={field.name: [choice.label for choice in field.choices] for field in shuffled},
        call=call,
    )
    return await desk.submit(reading, answer.form, note)


def _count(calls: list[Call], error_kind: str) -> int:
    return sum(call.error_kind == error_kind for call in calls)


def _reason_to_give_up(desk: Desk, calls: list[Call]) -> str:
    if sum(call.outcome in _UNUSABLE for call in calls) >= desk.asking.attempts:
        return calls[-1].outcome
    if _count(calls, "overflow"):
        return "prompt_too_long"
    if (
        (calls and calls[-1].error_kind in ("invalid", "fatal"))
        or _count(calls, "transient") > desk.asking.retries
        or _count(calls, "adapted") > _MAX_ADAPTATIONS
    ):
        return "provider_error"
    return ""
