"""How large a session's prompts are, and so the range of tokens that a call will take."""

import json
from dataclasses import dataclass

from llm_bots.answer import AnswerFormat, Explain
from llm_bots.preview import rehearse
from llm_bots.providers.base import TOKENS_AN_IMAGE, Request
from llm_bots.seat.desk import Desk
from llm_bots.seat.reading import Reading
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

    def input_tokens(self, end: int) -> float:
        return (
            self.characters / _CHARACTERS_A_TOKEN[end]
            + self.images * _TOKENS_AN_IMAGE[end]
            + self.past_explanations * _TOKENS_AN_EXPLANATION[end]
        )

    def output_tokens(self, end: int, cap: int) -> float:
        least = self.answer_characters / _CHARACTERS_A_TOKEN[0]
        return cap if end else min(least + self.explanations * _TOKENS_AN_EXPLANATION[0], cap)


def measure(plan: SessionPlan) -> list[PromptSize]:
    sizes: list[PromptSize] = []

    def note(desk: Desk, reading: Reading, request: Request, explain: Explain) -> None:
        answer = AnswerFormat(reading.fields, "none").random(desk.draws(reading.shown, "size"))
        explanations = {"none": 0, "once": 1, "each": len(reading.fields)}[explain]
        answers = sum(message.role == "assistant" for message in request.messages)
        texts = (json.dumps(request.schema), request.system, *(m.text for m in request.messages))
        asked = (
            desk.seat.id_in_session,
            desk.seat.model,
            sum(map(len, texts)),
            len(request.images),
        )
        sizes.append(
            PromptSize(*asked, len(answer.as_json()), explanations, explanations * answers)
        )

    rehearse(plan, note)
    return sizes
