"""Gets a baseline's answer to a form."""

from dataclasses import replace

from llm_bots.answer import Answer, AnswerFormat, UnreadableAnswer
from llm_bots.errors import LabError
from llm_bots.journal.decisions import Note
from llm_bots.language import current, speaking
from llm_bots.language.catalogues import Catalogue
from llm_bots.seat.deciding import OpenForm, Rejected
from llm_bots.seat.occupant import Step

# A random answer may need many draws to pass a page's own checks.
ATTEMPTS = 50


async def _answer(
    form: OpenForm, rule: str, attempt: int, *, is_stand_in: bool
) -> tuple[str, Answer]:
    """Gives the rule that really decided, and its answer."""
    reading, shown = form.reading, form.reading.shown

    def work() -> tuple[str, Answer]:
        rng = form.draws("rule", attempt)
        used, values = form.play_rule(rule, rng, is_stand_in=is_stand_in)
        answer_format = AnswerFormat(reading.fields, reading.explain)
        if values is None:
            return used, answer_format.random(rng)
        try:
            with speaking(replace(current(), catalogue=Catalogue())):  # the experimenter reads it
                return used, answer_format.from_values(values)
        except UnreadableAnswer as problem:
            raise LabError(
                f"{used} gave {dict(values)} on {shown.page}: {problem} "
                "Change the rule to fit the form. A game's own rules are in its baselines.py."
            ) from None

    return await form.occupant.under_lock(work)


async def decide_by_rule(form: OpenForm, rule: str = "", fallback: str = "") -> Step:
    """Decide by the seat's own rule, unless another is given."""
    # In a model's place, for a preview or an estimate.
    is_stand_in = form.occupant.seat.kind == "llm" and not fallback
    rule = rule or form.occupant.seat.model
    for attempt in range(1, ATTEMPTS + 1):
        used, answer = await _answer(form, rule, attempt, is_stand_in=is_stand_in)
        result = await form.submit(
            answer.form, Note("baseline", used, answer=answer.as_json(), fallback=fallback)
        )
        if not isinstance(result, Rejected):
            return result
    return await form.give_up("rejected", fallback)
