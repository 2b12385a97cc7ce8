"""Asks the models of a finished session what was unclear on each page.

They are asked afterwards, each time with the screens up to that page alone. So the question
changes no decision, uses up no timer, and is answered without hindsight.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from llm_bots.answer import AnswerFormat, Explain
from llm_bots.config import Asking
from llm_bots.journal import calls, screens, seats, sessions
from llm_bots.journal.calls import PRETEST_TURN
from llm_bots.journal.decisions import Note
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import database, visits
from llm_bots.otree_internals.sessions import config_of
from llm_bots.otree_internals.visits import Finished, Shown
from llm_bots.page.view import Choice, Field, View
from llm_bots.prompt.memory import Exchange, Screen
from llm_bots.prompt.texts import Texts
from llm_bots.providers import Models
from llm_bots.seat import seeing
from llm_bots.seat.budget import Budget
from llm_bots.seat.by_model import ModelDecider
from llm_bots.seat.calling import Caller, budget_left
from llm_bots.seat.desk import Desk, Step
from llm_bots.seat.reading import Reading

VERDICTS = ("clear", "partly clear", "unclear")
FIELDS = (
    Field("understanding", "in your own words, what this screen tells or asks you", "text"),
    Field(
        "unclear", "what on it is ambiguous, contradictory or missing, if anything", "text", False
    ),
    Field("suggestion", "how to put that right", "text", False),
    Field(
        "verdict",
        "this screen as a whole",
        "choice",
        choices=tuple(map(Choice, VERDICTS, VERDICTS)),
    ),
)


@dataclass(frozen=True)
class Remark:
    id_in_session: int
    role: str
    model: str
    app: str
    round_number: int
    page: str
    page_index: int
    #: Empty, with a reason, if the model gave no usable reply.
    verdict: str = ""
    understanding: str = ""
    unclear: str = ""
    suggestion: str = ""
    missing_reason: str = ""


class _Interview(Desk):
    """Takes down the answer where a desk would submit it."""

    def __init__(self, seat: Seat, asking: Asking, texts: Texts, remarks: list[Remark]) -> None:
        super().__init__(seat, asking, texts)
        self._remarks = remarks

    def require_seat(self) -> None:
        return

    def has_moved_on(self, page_index: int) -> bool:
        return False

    def draws(self, shown: Shown, *purpose: str | int) -> Random:
        return super().draws(shown, "pretest", *purpose)

    def question(self, fields: tuple[Field, ...], explain: Explain) -> str:
        return self.texts.say("pretest", keys=AnswerFormat(fields, explain).describe())

    async def submit(
        self, reading: Reading, form: Mapping[str, str], note: Note | None = None
    ) -> Step:
        if note and (call := note.call):
            call.outcome = "accepted"
            await self.turn(partial(calls.save, call, "outcome"))
        return self._take_down(reading.shown, form)

    async def give_up(self, reading: Reading, reason: str, fallback: str = "") -> Step:
        return self._take_down(reading.shown, {"missing_reason": reason})

    def readings(self) -> list[Reading]:
        """One for the first time that the seat saw each page."""
        seen = self._with_last_page(screens.of_seat(self.seat))
        firsts: dict[tuple[str, str], int] = {}
        for position, screen in enumerate(seen):
            firsts.setdefault((screen.app, screen.page), position)
        return [self._about(seen[position], seen[:position]) for position in firsts.values()]

    def _with_last_page(self, seen: Sequence[Screen]) -> Sequence[Screen]:
        """A seat does not store a page that it cannot leave, and is still on it."""
        last = visits.open_page(self.seat.participant_code)
        if not isinstance(last, Shown):
            return seen
        view = seeing.see(self.seat.participant_code, last)
        images, _ = seeing.images_of(view, sends=self.asking.sends_images)
        place = (last.page_index, last.app, last.round_number, last.page)
        return [*seen, Screen(*place, view.title, view.blocks, images=images)]

    def _about(self, screen: Screen, earlier: Sequence[Screen]) -> Reading:
        asked = replace(
            screen,
            exchanges=(*screen.exchanges, Exchange((), screen.question, screen.answer)),
            question=self.question(FIELDS, "none"),
            is_turn=True,
        )
        shown = Shown(screen.page_index, screen.app, screen.round_number, screen.page, "", {})
        view = View(screen.title, screen.blocks)
        return Reading(shown, view, FIELDS, "none", (*earlier, asked), turn=PRETEST_TURN)

    def _take_down(self, shown: Shown, said: Mapping[str, Any]) -> Finished:
        seat = self.seat
        where = (shown.app, shown.round_number, shown.page, shown.page_index)
        blank = Remark(seat.id_in_session, seat.role, seat.model, *where)
        self._remarks.append(replace(blank, **said))
        return Finished()


async def interview(session_code: str, remarks: list[Remark]) -> None:
    """Adds to `remarks` as they come, so that an error loses none that was paid for."""

    def load() -> tuple[Asking, Texts, Budget, list[Seat]]:
        asking = Asking.from_config(config_of(session_code))
        # Only the model that played can say what it found unclear.
        asking = replace(asking, on_failure="retry", fallback_model=None)
        budget = budget_left(session_code, asking)
        return asking, sessions.texts_of(session_code), budget, seats.of_session(session_code)

    asking, texts, budget, seated = await database.turn(load)
    models = Models()
    decide = ModelDecider(Caller(models, budget), asyncio.create_task, stops_on_failure=True)

    async def ask(seat: Seat) -> None:
        desk = _Interview(seat, asking, texts, remarks)
        for reading in await database.turn(desk.readings):
            await decide(desk, reading)

    try:
        asked = [ask(seat) for seat in seated if seat.kind == "llm"]
        for outcome in await asyncio.gather(*asked, return_exceptions=True):
            if outcome:
                raise outcome
    finally:
        await models.close()
