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
from llm_bots.journal import calls, screens, seats, sessions
from llm_bots.journal.calls import PRETEST_SERIES
from llm_bots.journal.decisions import Note
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import database
from llm_bots.otree_internals.hooks import visits
from llm_bots.otree_internals.hooks.visits import Finished, Shown
from llm_bots.otree_internals.sessions import config_of
from llm_bots.page.view import Choice, Field, View
from llm_bots.prompt.memory import Exchange, Screen
from llm_bots.prompt.texts import Texts
from llm_bots.providers import Models
from llm_bots.providers.budget import Budget
from llm_bots.seat import seeing
from llm_bots.seat.by_model import ModelDecider
from llm_bots.seat.calling import Caller, budget_left
from llm_bots.seat.deciding import Played
from llm_bots.seat.occupant import Occupant, Step
from llm_bots.seat.reading import Reading
from llm_bots.settings.shared import Asking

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


class _RemarkForm:
    """An `OpenForm` whose answer is taken down, and goes to no page."""

    def __init__(
        self, occupant: Occupant, screens_so_far: Sequence[Screen], remarks: list[Remark]
    ) -> None:
        self.occupant, self._remarks = occupant, remarks
        *earlier, screen = screens_so_far
        its_form = Exchange((), screen.question, screen.answer, field_labels=screen.field_labels)
        asked = replace(
            screen,
            exchanges=(*screen.exchanges, its_form, Exchange(())),
            question=self.question("none"),
            is_turn=True,
        )
        shown = Shown(screen.page_index, screen.app, screen.round_number, screen.page, "", {})
        view = View(screen.title, screen.blocks)
        self.reading = Reading(
            shown, view, FIELDS, "none", (*earlier, asked), series=PRETEST_SERIES
        )

    def draws(self, *purpose: str | int) -> Random:
        return self.occupant.draws(self.reading.shown, "pretest", *purpose)

    def question(self, explain: Explain) -> str:
        return self.occupant.texts.say("pretest", keys=AnswerFormat(FIELDS, explain).describe())

    def require_seat(self) -> None:
        """The session is over, so the seat cannot change hands."""

    def is_closed(self) -> bool:
        return False

    def play_rule(self, rule: str, rng: Random, *, is_stand_in: bool) -> Played:
        raise AssertionError("A pre-tester has no fallback.")

    async def submit(self, values: Mapping[str, Any], note: Note | None = None) -> Step:
        if note and (call := note.call):
            call.outcome = "accepted"
            await self.occupant.under_lock(partial(calls.save, call, "outcome"))
        seat, shown = self.occupant.seat, self.reading.shown
        where = (shown.app, shown.round_number, shown.page, shown.page_index)
        self._remarks.append(Remark(seat.id_in_session, seat.role, seat.model, *where, **values))
        return Finished()

    async def give_up(self, reason: str, fallback: str = "") -> Step:
        return await self.submit({"missing_reason": reason})

    async def read_again(self) -> Step:
        return Finished()


def _screens_seen(seat: Seat, asking: Asking) -> Sequence[Screen]:
    """A seat does not store a page that it cannot leave, and is still on it."""
    seen, last = screens.of_seat(seat), visits.open_page(seat.participant_code)
    if not isinstance(last, Shown) or (seen and seen[-1].page_index == last.page_index):
        return seen
    view = seeing.see(seat.participant_code, last)
    images, *_ = seeing.images_of(last, view, sends=asking.sends_images)
    place = (last.page_index, last.app, last.round_number, last.page)
    return [*seen, Screen(*place, view.title, view.blocks, images=images)]


async def interview(session_code: str, remarks: list[Remark]) -> None:
    """Adds to `remarks` as they come, so that an error loses none that was paid for."""

    def load() -> tuple[Asking, Texts, Budget, list[Seat]]:
        asking = Asking.from_config(config_of(session_code))
        # Only the model that played can say what it found unclear.
        asking = replace(asking, on_failure="retry", fallback_model=None)
        budget = budget_left(session_code, asking)
        return asking, sessions.texts_of(session_code), budget, seats.of_session(session_code)

    asking, texts, budget, seated = await database.under_lock(load)
    models = Models()
    decide = ModelDecider(Caller(models, budget), asyncio.create_task, stops_on_failure=True)

    async def ask(seat: Seat) -> None:
        occupant, seen = (
            Occupant(seat, asking, texts),
            await database.under_lock(partial(_screens_seen, seat, asking)),
        )
        firsts: dict[tuple[str, str], int] = {}
        for position, screen in enumerate(seen):
            firsts.setdefault((screen.app, screen.page), position)
        for position in firsts.values():
            await decide(_RemarkForm(occupant, seen[: position + 1], remarks))

    try:
        asked = [ask(seat) for seat in seated if seat.kind == "llm"]
        for outcome in await asyncio.gather(*asked, return_exceptions=True):
            if outcome:
                raise outcome
    finally:
        await models.close()
