"""Puts one turn to a model or a rule as if it were a form, and carries out the answer."""

import asyncio
import math
import time
from collections.abc import Mapping
from dataclasses import replace
from random import Random
from typing import Any

from llm_bots.answer import AnswerFormat, Explain, UnreadableAnswer
from llm_bots.calls.record import Series
from llm_bots.journal import calls, screens, seats
from llm_bots.journal.decisions import Note
from llm_bots.otree_internals.hooks import messaging
from llm_bots.otree_internals.hooks.visits import Finished
from llm_bots.otree_internals.outages import is_too_large_to_store
from llm_bots.seat import virtual_time
from llm_bots.seat.deciding import OpenForm, Played, Rejected
from llm_bots.seat.not_taken import send_back
from llm_bots.seat.occupant import Occupant, Step
from llm_bots.seat.reading import Reading
from llm_bots.seat.talk import typists
from llm_bots.seat.talk.room import Room, report_live_error
from llm_bots.seat.talk.turn_fields import Move
from llm_bots.settings import baselines


class TurnForm(OpenForm):
    """One turn, as an `OpenForm`. `Finished` here means that the turn is over."""

    def __init__(
        self, occupant: Occupant, page: Reading, room: Room, *, among_people: bool
    ) -> None:
        """Begin the next turn, or take up the open one. Call it under the lock."""
        self.occupant, self._room, self._among_people = occupant, room, among_people
        self._fields = room.fields()
        occupant.asked_at = time.time()
        self.has_timed_out = False
        explain: Explain = "none" if page.explain == "none" else "once"
        rows = room.rows()
        self._number = sum(row.kind == "taken" for row in rows) + 1
        listed = (
            occupant.listed(one, page.shown, "turn", self._number) for one in self._fields.fields
        )
        shown, fields = replace(page.shown, deadline=room.deadline), tuple(listed)
        series = Series.of_turn(self._series())
        self.reading = replace(page, shown=shown, fields=fields, explain=explain, series=series)
        if not rows or rows[-1].kind != "open":
            request = self.question(explain)
            before = next((row.request for row in reversed(rows) if row.answer), "")
            question = self.occupant.texts.say("talk_again") if request == before else request
            room.add("open", number=self._number, request=request, question=question)
        self._turn = room.rows()[-1]
        if page.screens:
            *past, current = screens.with_exchanges(self.occupant.seat, page.screens)
            current = replace(current, question=self._turn.question, is_turn=True)
            made = calls.of_page(self.occupant.seat.participant_code, shown.page_index, series)
            self.reading = replace(
                self.reading, screens=(*past, current), calls=tuple(made), read_at=time.time()
            )

    def _series(self) -> int:
        return self._number

    def is_closed(self) -> bool:
        last = self._room.rows()[-1]
        return (last.id, last.kind) != (self._turn.id, "open") or not self._room.where()

    async def submit(self, values: Mapping[str, str], note: Note) -> Step | Rejected:
        try:
            move = self._fields.read(values)
        except UnreadableAnswer as problem:
            if call := note.call:
                call.outcome, call.error = "rejected", str(problem)
                await self.occupant.under_lock(lambda: calls.save(call, "outcome", "error"))
            return Rejected(self.reading.view)
        await self._type(move)
        try:
            return await self._take(move, note)
        except Exception as error:
            if not is_too_large_to_store(error):
                raise
            return await send_back(self.occupant, self.reading, note, error)

    async def give_up(self, reason: str, fallback: str = "") -> Step:
        if reason == "timeout":
            self.has_timed_out = True
            return Finished()
        note = Note("missing", self.occupant.seat.model, missing_reason=reason, fallback=fallback)
        return await self._take(Move({}, [], leaves=False), note)

    def draws(self, *purpose: str | int) -> Random:
        return self.occupant.draws(self.reading.shown, "turn", self._number, *purpose)

    def question(self, explain: Explain) -> str:
        say, keys = self.occupant.texts.say, AnswerFormat(self.reading.fields, explain).describe()
        question = say("talk_question", keys=keys)
        return f"{question}\n{say('talk_honesty')}" if self._room.chats else question

    def play_rule(self, rule: str, rng: Random, *, is_stand_in: bool) -> Played:
        """Play the turn at random, since an app's rules are written for its forms."""
        return baselines.RANDOM, self._fields.at_random(rng, speaks=is_stand_in)

    async def _type(self, move: Move) -> None:
        if self._among_people:
            speed = self.occupant.asking.typing_speed or math.inf
            seconds = sum(map(len, move.said.values())) / speed
            seconds += self.draws("delay").uniform(*self.occupant.asking.delay)
            # The time that the call took counts, and the delay must not cost the message.
            due = min(self.reading.read_at + seconds, (self._room.deadline or math.inf) - 1)
            if move.said:
                # As a person's would be, or its absence would give the machine away.
                code, left = self.occupant.seat.participant_code, due - time.time()
                await self.occupant.under_lock(lambda: typists.note(code, left))
            await asyncio.sleep(due - time.time())

    def _record_outcome(self, note: Note, *, is_in_time: bool) -> None:
        """Log whether the answer's call came in time, and end the hold if it was no fallback."""
        if note.call:
            note.call.outcome = "accepted" if is_in_time else "late"
            calls.save(note.call, "outcome")
            if not note.fallback:
                seats.end_hold(self.occupant.seat)

    async def _take(self, move: Move, note: Note) -> Finished:
        def work() -> list[Any]:
            self.require_seat()
            where = self._room.where()
            is_in_time = where is not None and not self._room.is_late()
            self._record_outcome(note, is_in_time=is_in_time)
            return self._room.take(where, self._turn, move, note) if where and is_in_time else []

        await send_apart(self.occupant, self._room, await self.occupant.under_lock(work))
        return Finished()


async def send_apart(occupant: Occupant, room: Room, all_data: list[Any]) -> None:
    """Send messages to an asynchronous live method, outside the lock as it may wait long."""
    for data in all_data:
        if where := await occupant.under_lock(room.where):
            try:
                with virtual_time.of_seat(where.participant_code, occupant.asking):
                    await messaging.call_async_live_method(where, data)
            except Exception as error:
                report_live_error(where, error)
