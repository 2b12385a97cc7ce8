"""Submits a machine's answer to a page's own form. This is where its decisions are stored."""

import asyncio
import math
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from random import Random

from llm_bots.answer import Explain
from llm_bots.journal import calls, recording, seats
from llm_bots.journal.decisions import Note
from llm_bots.otree_internals import groups, participants
from llm_bots.otree_internals.hooks import visits
from llm_bots.otree_internals.hooks.submissions import Recorder
from llm_bots.otree_internals.hooks.visits import Shown
from llm_bots.otree_internals.participants import PageProgress
from llm_bots.otree_internals.tracing.entries import causes_of_error
from llm_bots.page.view import WAITING, View
from llm_bots.seat import seeing, virtual_time
from llm_bots.seat.deciding import OpenForm, Played, Rejected
from llm_bots.seat.not_taken import NotTaken, blaming_the_answer, send_back
from llm_bots.seat.occupant import Occupant, Step
from llm_bots.seat.reading import Reading
from llm_bots.settings import baselines

# The experimenter may move a seat on before its time is up.
_LOOK_SECONDS = 2
_sitting_out: set[tuple[str, int]] = set()


class PageForm(OpenForm):
    """Takes a page's answer. It also turns a page that has no fields."""

    def __init__(self, occupant: Occupant, reading: Reading) -> None:
        self.occupant, self.reading = occupant, reading
        self._seat, self._shown = occupant.seat, reading.shown
        self._place = (occupant.seat.participant_code, reading.shown.page_index)

    def draws(self, *purpose: str | int) -> Random:
        return self.occupant.draws(self._shown, *purpose)

    def question(self, explain: Explain) -> str:
        return self.occupant.question(self.reading.fields, explain)

    def is_closed(self) -> bool:
        return not participants.is_on_page(*self._place)

    def play_rule(self, rule: str, rng: Random, *, is_stand_in: bool) -> Played:
        player = visits.player_on(self._seat.participant_code, self._shown)
        occasion = baselines.Occasion(self._shown.page, player, self.reading.view, rng)
        return baselines.play(rule, self._shown.app, occasion)

    async def submit(self, values: Mapping[str, str], note: Note | None = None) -> Step | Rejected:
        def work() -> Step | Rejected:
            with blaming_the_answer(if_any=self.reading.fields):
                again = self._post(values, note)
            if again is None:
                return self.occupant.open_under_lock()
            view = seeing.see(self._seat.participant_code, again)
            if note and note.call:
                words = complaint(self.reading.view, view)
                note.call.outcome, note.call.error = "rejected", words
                calls.save(note.call, "outcome", "error")
            return Rejected(view)

        if note and WAITING.value in values.values():
            return await self.sit_out(replace(note, waited=True))
        await self.take_a_persons_time()
        try:
            return await self.occupant.under_lock(work)
        except NotTaken as failure:
            return await send_back(self.occupant, self.reading, note, failure)

    async def give_up(self, reason: str, fallback: str = "") -> Step:
        if reason != "timeout":
            await self.occupant.hold_before_giving_up(self._shown, reason)
        note = Note("missing", self._seat.model, missing_reason=reason, fallback=fallback)
        return await self._time_out(note)

    async def read_again(self) -> Step:
        return await self.occupant.open()

    async def sit_out(self, note: Note | None = None) -> Step:
        """Let the page's time run out. Machines alone wait only while one may yet press."""

        def must_stay() -> bool:
            place = participants.progress_of(self._seat.participant_code)
            if place.page_index != self._shown.page_index:
                return False
            return bool(self._seat.cohort) or (note is not None and bool(self._others_to_decide()))

        def is_held_up() -> bool:
            """Tells whether others still decide. With machines alone, the timer waits too."""
            return must_stay() and not all(place.is_waiting for place in self._others_to_decide())

        _sitting_out.add(self._place)
        try:
            while (left := (self._shown.deadline or 0) - time.time()) > 0:
                if not await self.occupant.under_lock(must_stay):
                    break
                await asyncio.sleep(min(left, _LOOK_SECONDS if self._seat.cohort else 0.2))
            while not self.occupant.is_attended and await self.occupant.under_lock(is_held_up):
                await asyncio.sleep(0.2)
            return await self._time_out(note)
        finally:
            _sitting_out.discard(self._place)

    def _post(self, values: Mapping[str, str] | None, note: Note | None) -> Shown | None:
        """Posts the form. If oTree accepts it, the decision is recorded in the same transaction."""
        self.require_seat()
        view, shown = self.reading.view, self._shown
        if self.occupant.asking.has_virtual_time and not self.reading.is_scripted:
            virtual_time.pass_plain_page(self._place[0], shown, timed_out=values is None)
        unseen = () if values is None else view.unseen_fields
        # The seat stops waiting in time, so a reply that it has is late only by the lab's queue.
        has_reply = note and note.call and not (self.reading.has_turns or self.reading.is_scripted)
        may_be_late = bool(has_reply) or not self.occupant.is_attended
        record = recorder(self.reading, note)
        return visits.submit(*self._place, values, record, unseen, may_be_late=may_be_late)

    async def _time_out(self, note: Note | None) -> Step:
        """Move on with no decision, by the path of a person who times out."""

        def work() -> Step:
            self._post(None, note)
            return self.occupant.open_under_lock()

        try:
            return await self.occupant.under_lock(work)
        except Exception as error:
            # Among machines alone, the seat ends when the app fails on spoiled values.
            if note and causes_of_error(error) and not self._seat.cohort:
                keep = partial(recording.record_unstored, self._seat, self._shown, note)
                await self.occupant.under_lock(keep)
            raise

    def _others_to_decide(self) -> list[PageProgress]:
        """Lists the group's undecided seats, without whom a result would show too early."""
        player = visits.player_on(self._seat.participant_code, self._shown)
        index = self._shown.page_index
        return [
            place
            for code in groups.codes_in_group(player)
            if (code, index) not in _sitting_out
            and (place := participants.progress_of(code)).page_index <= index
            and (seat := seats.find(code))
            and seat.state == "ready"
        ]

    async def take_a_persons_time(self) -> None:
        delay = self.occupant.asking.delay
        if self._seat.cohort and delay[1]:
            due = self.reading.read_at + self.draws("delay").uniform(*delay)
            # The delay must not turn an answer into a timeout.
            await asyncio.sleep(min(due, (self._shown.deadline or math.inf) - 2) - time.time())


def is_sitting_out(participant_code: str, page_index: int) -> bool:
    return (participant_code, page_index) in _sitting_out


def recorder(reading: Reading, note: Note | None) -> Recorder:
    """Gives what records the decision. A live page that only reports what is looked at has none."""
    if not (reading.view.may_decide_live or reading.shown.form or reading.has_turns):
        return lambda _: None
    return partial(recording.record, note=note)


def complaint(before: View, after: View) -> str:
    """Gives the page's errors, and any hint that came with them."""
    hints = [block.text for block in after.blocks if block not in before.blocks]
    return "\n".join([*after.errors, *hints])
