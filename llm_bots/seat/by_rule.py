"""A baseline's answer to a form."""

from llm_bots.answer import Answer, AnswerFormat, UnreadableAnswer
from llm_bots.errors import LabError
from llm_bots.journal.decisions import Note
from llm_bots.seat.desk import Desk, Rejected, Step
from llm_bots.seat.reading import Reading

# A random answer may need many draws to pass a page's own checks.
ATTEMPTS = 50


async def _answer(
    desk: Desk, reading: Reading, rule: str, attempt: int, *, is_stand_in: bool
) -> tuple[str, Answer]:
    """The rule that really decided, and its answer."""
    shown = reading.shown

    def work() -> tuple[str, Answer]:
        rng = desk.draws(shown, "rule", attempt)
        used, values = desk.play_rule(rule, reading, rng, is_stand_in=is_stand_in)
        answer_format = AnswerFormat(reading.fields, reading.explain)
        if values is None:
            return used, answer_format.random(rng)
        try:
            return used, answer_format.from_values(values)
        except UnreadableAnswer as problem:
            raise LabError(f"{used} gave {dict(values)} on {shown.page}: {problem}") from None

    return await desk.turn(work)


async def decide_by_rule(desk: Desk, reading: Reading, rule: str = "", fallback: str = "") -> Step:
    """Decide by the seat's own rule, unless another is given."""
    # In a model's place, for a preview or an estimate.
    is_stand_in = desk.seat.kind == "llm" and not fallback
    rule = rule or desk.seat.model
    for attempt in range(1, ATTEMPTS + 1):
        used, answer = await _answer(desk, reading, rule, attempt, is_stand_in=is_stand_in)
        result = await desk.submit(
            reading, answer.form, Note("baseline", used, answer=answer.as_json(), fallback=fallback)
        )
        if not isinstance(result, Rejected):
            return result
    return await desk.give_up(reading, "rejected", fallback)
