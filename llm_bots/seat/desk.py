"""One seat's way to its pages: each method is one turn under oTree's lock."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

from llm_bots.answer import AnswerFormat, Explain
from llm_bots.config import Asking
from llm_bots.draws import rng
from llm_bots.journal import calls, screens, seats
from llm_bots.journal.calls import Call
from llm_bots.journal.decisions import Note
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import database, visits
from llm_bots.otree_internals.files import load_stylesheet
from llm_bots.otree_internals.releases import Alarm
from llm_bots.otree_internals.visits import Finished, Shown, Waiting
from llm_bots.page import read_page
from llm_bots.page.view import Field, View
from llm_bots.prompt.memory import Screen
from llm_bots.prompt.texts import Texts

T = TypeVar("T")


@dataclass(frozen=True)
class Reading:
    """A page as the seat has read it."""

    shown: Shown
    view: View
    #: The view's fields, with their options in the order in which they are listed.
    fields: tuple[Field, ...]
    explain: Explain
    #: For a model: all that it has seen, ending with this page, and its calls on this page.
    screens: tuple[Screen, ...] = ()
    calls: tuple[Call, ...] = ()


@dataclass(frozen=True)
class Rejected:
    """The page came back with errors."""

    view: View


Step = Reading | Waiting | Finished


class Desk:
    def __init__(self, seat: Seat, asking: Asking, texts: Texts) -> None:
        self.seat = seat
        self.asking = asking
        self.texts = texts
        self.alarm = Alarm()

    async def turn(self, work: Callable[[], T], priority: int = database.UNDER_WAY) -> T:
        urgency = database.FOR_A_PERSON if self.seat.partners_a_person else priority
        return await database.turn(work, urgency)

    async def open(self, priority: int = database.UNDER_WAY) -> Step:
        return await self.turn(self._open, priority)

    async def submit(
        self, reading: Reading, form: Mapping[str, str], note: Note | None = None
    ) -> Step | Rejected:
        def work() -> Step | Rejected:
            again = visits.submit(self.seat.participant_code, reading.shown.page_index, form, note)
            if again is None:
                return self._open()
            view = read_page(again.html, again.form, load_stylesheet)
            if note and note.call:
                note.call.outcome, note.call.error = "rejected", _complaint(reading.view, view)
                calls.save(note.call, "outcome", "error")
            return Rejected(view)

        return await self.turn(work)

    async def give_up(self, reading: Reading, reason: str) -> Step:
        """Move on with no decision, by the path of a person who times out."""
        note = Note("missing", self.seat.model, missing_reason=reason)

        def work() -> Step:
            visits.submit(self.seat.participant_code, reading.shown.page_index, None, note)
            return self._open()

        return await self.turn(work)

    def draws(self, shown: Shown, *purpose: str | int) -> Random:
        """The same for this seat and page in every run with this seed."""
        place = (self.seat.id_in_session, shown.app, shown.round_number, shown.page)
        return rng(self.asking.seed, *place, *purpose)

    def question(self, fields: tuple[Field, ...], explain: Explain) -> str:
        wording = "question" if explain == "none" else "question_explained"
        return self.texts.say(wording, keys=AnswerFormat(fields, explain).describe())

    def _open(self) -> Step:
        place = visits.open_page(self.seat.participant_code)
        self.alarm.listen(place.channels if isinstance(place, Waiting) else ())
        step = self._read(place) if isinstance(place, Shown) else place
        if isinstance(step, Finished):
            seats.finish(self.seat.participant_code)
        return step

    def _read(self, shown: Shown) -> Reading | Finished:
        view = read_page(shown.html, shown.form, load_stylesheet)
        if not (view.can_submit or view.fields or shown.deadline):
            return Finished()  # a person could go no further either
        if self.seat.kind != "llm":
            return Reading(shown, view, view.fields, "none")
        fields = tuple(self._listed(field, shown) for field in view.fields)
        explain: Explain = "each" if shown.explain_each_field else "once"
        explain = explain if self.asking.explains else "none"
        question = self.question(fields, explain) if fields else ""
        place = (shown.page_index, shown.app, shown.round_number, shown.page)
        seen = screens.remember(self.seat, Screen(*place, view.title, view.blocks, question))
        made = calls.of_page(self.seat.participant_code, shown.page_index) if fields else []
        return Reading(shown, view, fields, explain, tuple(seen), tuple(made))

    def _listed(self, field: Field, shown: Shown) -> Field:
        if not (self.asking.shuffle_options and field.choices):
            return field
        order = self.draws(shown, "options", field.name).sample(field.choices, len(field.choices))
        return replace(field, choices=tuple(order))


def _complaint(before: View, after: View) -> str:
    """The page's errors, and any hint that came with them."""
    hints = [block.text for block in after.blocks if block not in before.blocks]
    return "\n".join([*after.errors, *hints])
