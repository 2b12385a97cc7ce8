"""Measures a session's prompts, and so the range of what its calls will cost."""

import asyncio
import json
from dataclasses import dataclass, field

from llm_bots.answer import AnswerFormat, Explain
from llm_bots.offline.preview import Run, rehearse
from llm_bots.providers import Models, Usage
from llm_bots.providers.base import TOKENS_AN_IMAGE, Request
from llm_bots.seat.deciding import OpenForm
from llm_bots.seating.plan import SessionPlan

#: The low estimate and the high one. Each pair below has a figure for either.
ENDS = (0, 1)
_CHARACTERS_A_TOKEN = (5, 2.5)
_TOKENS_AN_EXPLANATION = (5, 300)
_TOKENS_AN_IMAGE = (0, TOKENS_AN_IMAGE)


@dataclass(frozen=True)
class PromptSize:
    seat: int
    model: str
    characters: int
    images: int
    answer_characters: int
    explanations: int
    #: Those of its own that the prompt would hold, and that the rule did not write.
    past_explanations: int
    #: As `APP.PAGE`.
    page: str

    def input_tokens(self, end: int) -> float:
        return (
            self.characters / _CHARACTERS_A_TOKEN[end]
            + self.images * _TOKENS_AN_IMAGE[end]
            + self.past_explanations * _TOKENS_AN_EXPLANATION[end]
        )

    def output_tokens(self, end: int, cap: int) -> float:
        least = self.answer_characters / _CHARACTERS_A_TOKEN[0]
        return cap if end else min(least + self.explanations * _TOKENS_AN_EXPLANATION[0], cap)


@dataclass
class Tokens:
    """Adds up one model's calls, at either end of the estimate."""

    calls: float = 0
    read: list[float] = field(default_factory=lambda: [0, 0])
    written: list[float] = field(default_factory=lambda: [0, 0])
    #: Parts of `read`. Only a pilot shows them.
    from_cache: float = 0
    to_cache: float = 0

    def add(self, size: PromptSize, cap: int, times: float = 1) -> None:
        self.calls += times
        for end in ENDS:
            self.read[end] += times * size.input_tokens(end)
            self.written[end] += times * size.output_tokens(end, cap)

    def cost_usd(self, model: str, version: str = "") -> tuple[float, float] | None:
        """Prices the calls by the average one, since some models charge more for long ones."""
        calls, prices = self.calls or 1, Models()

        def cost(end: int) -> float | None:
            usage = Usage(
                input_tokens=round(self.read[end] / calls),
                output_tokens=round(self.written[end] / calls),
                cache_read_tokens=int(self.from_cache / calls),
                cache_write_tokens=int(self.to_cache / calls),
            )
            return prices.cost_usd(model, usage, version)

        low, high = map(cost, ENDS)
        return None if low is None or high is None else (low * calls, high * calls)


def measure(plan: SessionPlan, run: Run = asyncio.run) -> list[PromptSize]:
    sizes: list[PromptSize] = []

    def note(form: OpenForm, request: Request, explain: Explain) -> None:
        seat, reading = form.occupant.seat, form.reading
        answer = AnswerFormat(reading.fields, "none").random(form.draws("size"))
        explanations = {"none": 0, "once": 1, "each": len(reading.fields)}[explain]
        answers = sum(message.role == "assistant" for message in request.messages)
        texts = (json.dumps(request.schema), request.system, *(m.text for m in request.messages))
        asked = (seat.id_in_session, seat.model, sum(map(len, texts)), len(request.images))
        answered = (len(answer.as_json()), explanations, explanations * answers)
        sizes.append(PromptSize(*asked, *answered, f"{reading.shown.app}.{reading.shown.page}"))

    rehearse(plan, note, run)
    return sizes
