"""One seat's way to its pages: each method is one turn under oTree's lock."""

import asyncio
import dataclasses
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import NoReturn, TypeVar

from llm_bots import baselines
from llm_bots.answer import AnswerFormat, Explain
from llm_bots.config import Asking
from llm_bots.draws import rng
from llm_bots.journal import calls, decisions, screens, seats
from llm_bots.journal.calls import Call
from llm_bots.journal.decisions import Note
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import database, groups, participants, visits
from llm_bots.otree_internals.releases import Alarm
from llm_bots.otree_internals.visits import Finished, Shown, Waiting
from llm_bots.page.view import WAITING, Field, View
from llm_bots.page_hooks import hooks_of
from llm_bots.prompt.memory import Screen
from llm_bots.prompt.texts import Texts
from llm_bots.providers.base import Image
from llm_bots.seat import seeing

T = TypeVar("T")

# The experimenter may move a seat on before its time is up.
_LOOK_SECONDS = 2
_sitting_out: set[tuple[str, int]] = set()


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
    #: Recruitment ids, which must not reach a provider.
    private: tuple[str, ...] = ()
    #: What the page may show a person, and a model does not get.
    unseen: tuple[str, ...] = ()
    #: Whether the seat talks or acts here before any form, and which turn this is, if it is one.
    has_turns: bool = False
    turn: int = 0
    read_at: float = dataclasses.field(default_factory=time.time)


@dataclass(frozen=True)
class Rejected:
    """The page came back with errors."""

    view: View


Step = Reading | Waiting | Finished
Decider = Callable[["Desk", Reading], Awaitable[Step]]


class SeatChanged(Exception):
    """The seat has been paused or given to another player, or the server is stopping."""


class Desk:
    def __init__(self, seat: Seat, asking: Asking, texts: Texts) -> None:
        self.seat = seat
        self.asking = asking
        self.texts = texts
        self.alarm = Alarm()
        self.is_retired = False

    def require_seat(self) -> None:
        """Call it in each turn that acts, so that a page never has two deciders."""
        now = None if self.is_retired else seats.find(self.seat.participant_code)
        if now is None or (now.state, now.stint) != ("ready", self.seat.stint):
            raise SeatChanged

    def has_moved_on(self, page_index: int) -> bool:
        """Whether an answer would come too late. Call it in a turn."""
        return decisions.is_made(self.seat.participant_code, page_index)

    async def turn(self, work: Callable[[], T], priority: int = database.UNDER_WAY) -> T:
        urgency = database.FOR_A_PERSON if self.seat.partners_a_person else priority
        return await database.turn(work, urgency)

    async def open(self, priority: int = database.UNDER_WAY) -> Step:
        def work() -> Step:
            self.require_seat()
            return self._open()

        return await self.turn(work, priority)

    async def submit(
        self, reading: Reading, form: Mapping[str, str], note: Note | None = None
    ) -> Step | Rejected:
        def work() -> Step | Rejected:
            self.require_seat()
            place = (self.seat.participant_code, reading.shown.page_index)
            again = visits.submit(*place, form, note, reading.view.unseen_fields)
            if again is None:
                return self._open()
            view = seeing.see(self.seat.participant_code, again)
            if note and note.call:
                note.call.outcome, note.call.error = "rejected", _complaint(reading.view, view)
                calls.save(note.call, "outcome", "error")
            return Rejected(view)

        if note and WAITING.value in form.values():
            return await self.sit_out(reading, replace(note, waited=True))
        await self._take_a_persons_time(reading)
        return await self.turn(work)

    async def sit_out(self, reading: Reading, note: Note | None = None) -> Step:
        """Let the page's time run out. Machines alone wait only while one may yet press."""
        place = code, index = self.seat.participant_code, reading.shown.page_index

        def must_stay() -> bool:
            if participants.progress_of(code).page_index != index:
                return False
            return bool(self.seat.cohort) or (note is not None and self._others_decide(reading))

        _sitting_out.add(place)
        try:
            while (left := (reading.shown.deadline or 0) - time.time()) > 0:
                if not await self.turn(must_stay):
                    break
                await asyncio.sleep(min(left, _LOOK_SECONDS if self.seat.cohort else 0.2))
            return await self._time_out(reading, note)
        finally:
            _sitting_out.discard(place)

    def _others_decide(self, reading: Reading) -> bool:
        """The timer may be all that keeps the next page from showing a result too early."""
        player = visits.player_on(self.seat.participant_code, reading.shown)
        index = reading.shown.page_index
        return any(
            (code, index) not in _sitting_out
            and participants.progress_of(code).page_index <= index
            and (seat := seats.find(code))
            and seat.state == "ready"
            for code in groups.codes_in_group(player)
        )

    async def give_up(self, reading: Reading, reason: str, fallback: str = "") -> Step:
        """Move on with no decision, by the path of a person who times out."""
        note = Note("missing", self.seat.model, missing_reason=reason, fallback=fallback)
        return await self._time_out(reading, note)

    async def _time_out(self, reading: Reading, note: Note | None) -> Step:
        def work() -> Step:
            self.require_seat()
            visits.submit(self.seat.participant_code, reading.shown.page_index, None, note)
            return self._open()

        return await self.turn(work)

    async def pause(self, why: str) -> NoReturn:
        """Leave the page as it is, for the experimenter."""

        def work() -> None:
            self.require_seat()
            seats.update(self.seat.participant_code, state="paused", error=why)

        await self.turn(work)
        raise SeatChanged

    async def _take_a_persons_time(self, reading: Reading) -> None:
        if self.seat.cohort and self.asking.delay[1]:
            shown = reading.shown
            due = reading.read_at + self.draws(shown, "delay").uniform(*self.asking.delay)
            # The delay must not turn an answer into a timeout.
            await asyncio.sleep(min(due, (shown.deadline or math.inf) - 2) - time.time())

    def draws(self, shown: Shown, *purpose: str | int) -> Random:
        """The same for this seat and page in every run with this seed."""
        place = (self.seat.id_in_session, shown.app, shown.round_number, shown.page)
        return rng(self.asking.seed, *place, *purpose)

    def question(self, fields: tuple[Field, ...], explain: Explain) -> str:
        wording = "question" if explain == "none" else "question_explained"
        return self.texts.say(wording, keys=AnswerFormat(fields, explain).describe())

    def play_rule(
        self, rule: str, reading: Reading, rng: Random, *, is_stand_in: bool
    ) -> tuple[str, Mapping[str, object] | None]:
        """As `baselines.play`. Call it in a turn."""
        shown = reading.shown
        player = visits.player_on(self.seat.participant_code, shown)
        return baselines.play(
            rule, shown.app, baselines.Turn(shown.page, player, reading.view, rng)
        )

    def _open(self) -> Step:
        place = visits.open_page(self.seat.participant_code)
        self.alarm.listen(place.channels if isinstance(place, Waiting) else ())
        if isinstance(place, Waiting) and place.is_live and self.seat.kind == "llm":
            seeing.note_unseen(place.app, place.page, ["the chat or live messages of a wait page"])
        step = self.read(place) if isinstance(place, Shown) else place
        if isinstance(step, Finished):
            seats.update(self.seat.participant_code, state="done", error="")
        return step

    def read(self, shown: Shown) -> Reading | Finished:
        is_model = self.seat.kind == "llm"
        view = seeing.see(self.seat.participant_code, shown)
        if view.chats and not self.asking.max_turns:
            view = seeing.without_chats(view)
        is_live = bool(hooks_of(shown.app, shown.page).live and self.asking.max_turns)
        # Among people, a model may later take over from a rule, and needs what it saw.
        remembers = is_model or self.seat.cohort
        images, lacking = seeing.images_of(view, sends=bool(remembers and self.asking.sends_images))
        unseen = tuple(dict.fromkeys([*view.unseen, *lacking]))
        if is_model:
            hidden = [f"a way to fill in {name}" for name in view.unseen_fields]
            seeing.note_unseen(shown.app, shown.page, [*unseen, *hidden])
        leads_on = is_live or (view.file_may_submit and not shown.is_last)
        if not (view.can_submit or view.fields or shown.deadline or leads_on):
            if not shown.is_last and visits.has_more_pages(self.seat.participant_code):
                seeing.note_dead_end(shown.app, shown.page)
            return Finished()  # a person could go no further either
        has_turns = is_live or bool(is_model and view.chats)
        reading = Reading(shown, view, view.fields, "none", unseen=unseen, has_turns=has_turns)
        return self.remember(reading, images) if remembers else reading

    def remember(self, reading: Reading, images: tuple[Image, ...]) -> Reading:
        shown, view, is_model = reading.shown, reading.view, self.seat.kind == "llm"
        fields = tuple(self.listed(field, shown) for field in view.fields)
        explain: Explain = "each" if shown.explain_each_field else "once"
        explain = explain if is_model and self.asking.explains else "none"
        question = self.question(fields, explain) if fields else ""
        place = (shown.page_index, shown.app, shown.round_number, shown.page)
        screen = Screen(*place, view.title, view.blocks, question, "", images, reading.has_turns)
        made = calls.of_page(self.seat.participant_code, shown.page_index) if fields else []
        is_asked = fields or reading.has_turns
        return replace(
            reading,
            fields=fields,
            explain=explain,
            screens=screens.remember(self.seat, screen),
            calls=tuple(made),
            private=tuple(participants.labels(self.seat.session_code) if is_asked else ()),
        )

    def listed(self, field: Field, shown: Shown) -> Field:
        if not (self.asking.shuffle_options and field.choices and self.seat.kind == "llm"):
            return field
        order = self.draws(shown, "options", field.name).sample(field.choices, len(field.choices))
        return replace(field, choices=tuple(order))


def _complaint(before: View, after: View) -> str:
    """The page's errors, and any hint that came with them."""
    hints = [block.text for block in after.blocks if block not in before.blocks]
    return "\n".join([*after.errors, *hints])
