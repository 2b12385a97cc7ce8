"""The next request on a page, and when to stop asking. Both follow from the logged calls alone."""

from collections.abc import Sequence
from dataclasses import replace

from llm_bots.answer import AnswerFormat, Explain
from llm_bots.calls.blame import ends_asking
from llm_bots.journal.calls import Call
from llm_bots.prompt.builder import build_prompt
from llm_bots.prompt.keys import Keys, Translation
from llm_bots.providers.base import Request
from llm_bots.seat.deciding import OpenForm
from llm_bots.settings.shared import Asking

_UNUSABLE = ("refused", "truncated", "unreadable", "rejected")


def make_request(form: OpenForm, calls: Sequence[Call]) -> tuple[Request, Explain]:
    occupant, reading = form.occupant, form.reading
    *past, current = reading.screens
    explain = reading.explain
    # Claude may take a request for an explanation as one for its hidden thinking.
    if any(call.outcome == "refused" and call.error == "reasoning_extraction" for call in calls):
        explain = "none"
        current = replace(current, question=form.question(explain))
    prompt = build_prompt(
        [*past, current],
        occupant.seat.persona_text,
        occupant.texts,
        occupant.asking,
        explains=explain != "none",
        private=reading.private,
    )
    for call in calls:
        if call.outcome in _UNUSABLE and call.outcome != "refused" and call.explain == explain:
            problem = occupant.texts.say("cut_short") if call.outcome == "truncated" else call.error
            if call.outcome == "rejected" and not occupant.asking.sends_field_names:
                problem = Translation(current, reading.private).complaint(problem)
            prompt = prompt.asking_again(call.reply, occupant.texts.say("retry", problem=problem))
    prompt = prompt.without(reading.private)
    # By replies, not attempts, so that a failed connection changes no draw.
    replies = sum(call.outcome in _UNUSABLE for call in calls)
    seed = form.draws("call", replies).randrange(2**31)
    schema = AnswerFormat(reading.fields, explain).under(keys_of(form)).schema()
    return Request(prompt.system, prompt.messages, schema, occupant.asking.options, seed), explain


def keys_of(form: OpenForm) -> Keys:
    """The keys under which a model is asked for the author's fields."""
    if form.occupant.asking.sends_field_names:
        return {}
    keys = Translation(form.reading.screens[-1], form.reading.private).asked
    return {one.name: keys[one.name] for one in form.reading.fields if one.name in keys}


def count_errors(calls: Sequence[Call], kind: str) -> int:
    return sum(call.error_kind == kind for call in calls)


def reason_to_stop(asking: Asking, calls: Sequence[Call]) -> str:
    unusable = [call.outcome for call in calls if call.outcome in _UNUSABLE]
    if len(unusable) >= asking.attempts:
        return unusable[-1]
    if count_errors(calls, "overflow"):
        return "prompt_too_long"
    return "provider_error" if ends_asking(error_kinds(calls), asking.retries) else ""


def error_kinds(calls: Sequence[Call]) -> list[str]:
    return [call.error_kind for call in calls]
