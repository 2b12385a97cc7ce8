"""A seat's turns on a chat or a live page, from its arrival to its leaving."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from llm_bots.journal import screens
from llm_bots.seat.desk import Decider, Desk, Rejected, Step
from llm_bots.seat.reading import Reading
from llm_bots.talk.floor import Floor, Speaker
from llm_bots.talk.pace import Pace
from llm_bots.talk.room import Next, Room
from llm_bots.talk.turn_desk import TurnDesk, send_apart


class Conversation:
    def __init__(self, desk: Desk, reading: Reading, decide: Decider, floor: Floor) -> None:
        self._desk, self._page, self._decide, self._floor = desk, reading, decide, floor
        self._room = Room(desk, reading, asyncio.get_running_loop())
        self._among_people = False
        self._has_timed_out = False

    async def hold(self, fill_in: Callable[[Reading], Awaitable[Step]]) -> Step:
        """Talk, and then leave the page: by `fill_in`, if it has a form."""
        while True:
            try:
                await self._talk()
            finally:
                self._floor.give_back(self._desk.seat.participant_code)
            if self._page.shown.form:
                return await fill_in(await self._desk.turn(self._with_all_that_was_said))
            if self._has_timed_out:
                return await self._desk.give_up(self._page, "timeout")
            result = await self._desk.submit(self._page, {})
            if not isinstance(result, Rejected):
                return result
            if not await self._desk.turn(partial(self._reopen, result)):
                return await self._desk.give_up(self._page, "rejected")

    async def _talk(self) -> None:
        desk, room = self._desk, self._room
        wait = await desk.turn(self._enter)
        if wait is None:
            return
        if self._among_people:
            self._floor.stand_apart(desk.seat.participant_code, self._page.shown.page_index)
        while not self._has_timed_out and (move := await wait()) not in (Next.LEAVE, Next.WAIT):
            if move == Next.LOAD:
                await send_apart(desk, room, await desk.turn(self._load))
            else:
                turn = await desk.turn(self._begin_turn)
                await self._decide(turn, turn.reading)
                self._has_timed_out = turn.has_timed_out
        self._has_timed_out |= await desk.turn(room.end)

    def _enter(self) -> Callable[[], Awaitable[Next]] | None:
        """How to wait for a turn. `None` if the talk is over already."""
        seat, room = self._desk.seat, self._room
        where, rows = room.where(), room.rows()
        if where is None or (rows and rows[-1].kind == "end"):
            return None
        seated = room.company(where)
        # Also after a replacement: the others may be keeping a person's pace still.
        self._among_people = any(each.kind == "human" or each.replaces for each in seated)
        if self._among_people:
            return Pace(self._desk, room).wait
        company = frozenset(each.participant_code for each in seated)
        links = {seat.participant_code, *room.channels}
        if room.live and not room.live.solo:
            links.add(f"{where.session_code} {where.page_index} {where.group}")
        speaker = Speaker(
            seat.participant_code,
            seat.id_in_session,
            where.page_index,
            room,
            company,
            frozenset(links),
        )
        return partial(self._floor.wait, speaker)

    def _load(self) -> list[object]:
        self._desk.require_seat()
        return self._room.load()

    def _begin_turn(self) -> TurnDesk:
        self._desk.require_seat()
        return TurnDesk(self._desk, self._page, self._room, among_people=self._among_people)

    def _with_all_that_was_said(self) -> Reading:
        return replace(
            self._page, screens=screens.with_exchanges(self._desk.seat, self._page.screens)
        )

    def _reopen(self, rejected: Rejected) -> bool:
        if has_turns := self._room.has_turns_left(self._room.rows()) and self._room.form().fields:
            self._room.add("notice", notices=rejected.view.errors)
        return bool(has_turns)
