"""Plays a live page in a session with people. Its tab keeps running while the model thinks."""

import asyncio
import time
from typing import Any

from llm_bots.otree_internals.hooks import messaging
from llm_bots.seat.scripted.live import LivePage
from llm_bots.seat.scripted.tab_room import StepForm
from llm_bots.seat.talk.pace import TurnTimer
from llm_bots.seat.talk.room import Next

_TICK_SECONDS = 0.5
# A page that polls has news all the time.
_SECONDS_BETWEEN_TURNS = 1


class InRealTime(LivePage):
    """A live page whose time is the computer's."""

    among_people = True

    async def take_turns(self) -> None:
        visit, occupant = self.visit, self.occupant
        self.floor.stand_apart(visit.code, visit.index)
        pace, next_turn_at = TurnTimer(occupant, self.room), time.time() + _SECONDS_BETWEEN_TURNS
        await self._tick()
        while not visit.tab.state.has_ended:
            move = await occupant.under_lock(pace.look)
            if move == Next.LEAVE:
                return
            if move != Next.WAIT and time.time() >= next_turn_at and self.room.offer.fields:
                form = await self.open_turn()
                await self._think(form)
                step = await self.carry_out(form)
                self.room.looks_again = bool(step and step.wait)
                next_turn_at = time.time() + max(_SECONDS_BETWEEN_TURNS, step.wait if step else 0)
                pace.quiet_since = next_turn_at
            await occupant.alarm.sleep(_TICK_SECONDS)
            await self._tick()

    async def let_a_second_pass(self) -> None:
        await asyncio.sleep(1)
        await self._tick()

    async def _think(self, form: StepForm) -> None:
        thinking = asyncio.create_task(self.decide(form))
        try:
            while not (thinking.done() or self.visit.tab.state.has_ended):
                await asyncio.wait([thinking], timeout=_TICK_SECONDS)
                await self._tick()
            if thinking.done():
                thinking.result()
        finally:
            thinking.cancel()

    async def _tick(self) -> None:
        def receive() -> list[Any]:
            if where := self.room.where():
                self.occupant.alarm.listen(messaging.alarm_channels(where, self.room.channels))
            return self.take_received()

        await self.run_to(self.visit.real_ms, await self.occupant.under_lock(receive))
        # The answer to what the page has just sent.
        if received := await self.occupant.under_lock(receive):
            await self.run_to(self.visit.tab.state.now, received)
