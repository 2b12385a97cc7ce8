"""Plays a seat's turns on a chat or a live page, from its arrival to its leaving."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from llm_bots.journal import screens
from llm_bots.seat.deciding import Decider, Rejected
from llm_bots.seat.occupant import Occupant, Step
from llm_bots.seat.page_form import PageForm
from llm_bots.seat.reading import Reading
from llm_bots.seat.talk.floor import Floor, speaker_in
from llm_bots.seat.talk.pace import TurnTimer
from llm_bots.seat.talk.room import Next, Room
from llm_bots.seat.talk.turn_form import TurnForm, send_apart


class Conversation:
    """One seat's stay on a chat or a live page."""

    def __init__(self, occupant: Occupant, reading: Reading, decide: Decider, floor: Floor) -> None:
        self._occupant, self._page, self._decide, self._floor = occupant, reading, decide, floor
        self._room = Room(occupant, reading)
        self._page_form = PageForm(occupant, reading)
        self._among_people = False
        self._has_timed_out = False

    async def hold(self, fill_in: Callable[[Reading], Awaitable[Step]]) -> Step:
        """Talk, and then leave the page: by `fill_in`, if it has a form."""
        while True:
            try:
                await self._talk()
            finally:
                self._floor.give_back(self._occupant.seat.participant_code)
            if await self._occupant.under_lock(self._room.has_no_end):
                return await self._page_form.give_up("no_end")
            if self._page.shown.form:
                return await fill_in(await self._occupant.under_lock(self._with_all_that_was_said))
            if self._has_timed_out:
                return await self._page_form.give_up("timeout")
            result = await self._page_form.submit({})
            if not isinstance(result, Rejected):
                return result
            if not await self._occupant.under_lock(partial(self._reopen, result)):
                return await self._page_form.give_up("rejected")

    async def _talk(self) -> None:
        occupant, room = self._occupant, self._room
        wait = await occupant.under_lock(self._enter)
        if wait is None:
            return
        if self._among_people:
            self._floor.stand_apart(occupant.seat.participant_code, self._page.shown.page_index)
        while not self._has_timed_out and (move := await wait()) not in (Next.LEAVE, Next.WAIT):
            if move == Next.LOAD:
                await send_apart(occupant, room, await occupant.act(room.load))
            else:
                begin = partial(
                    TurnForm, occupant, self._page, room, among_people=self._among_people
                )
                turn = await occupant.act(begin)
                await self._decide(turn)
                self._has_timed_out = turn.has_timed_out
        self._has_timed_out |= await occupant.under_lock(room.end)

    def _enter(self) -> Callable[[], Awaitable[Next]] | None:
        """Return the function that waits for a turn, or `None` if the talk is already over."""
        seat, room = self._occupant.seat, self._room
        where, rows = room.where(), room.rows()
        if where is None or (rows and rows[-1].kind == "end"):
            return None
        seated = room.company(where)
        # Also after a replacement: the others may be keeping a person's pace still.
        self._among_people = any(each.kind == "human" or each.replaces for each in seated)
        if self._among_people:
            return TurnTimer(self._occupant, room).wait
        speaker = speaker_in(room, seat)
        return partial(self._floor.wait, speaker) if speaker else None

    def _with_all_that_was_said(self) -> Reading:
        return replace(
            self._page, screens=screens.with_exchanges(self._occupant.seat, self._page.screens)
        )

    def _reopen(self, rejected: Rejected) -> bool:
        if has_turns := self._room.has_turns_left(self._room.rows()) and self._room.fields().fields:
            self._room.add("notice", notices=rejected.view.errors)
        return bool(has_turns)
