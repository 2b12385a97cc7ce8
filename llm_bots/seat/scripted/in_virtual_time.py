"""Plays a live page among machines alone. Whoever has the earliest thing to do goes next.

Time moves in whole seconds, and stands still during a call.
"""

import asyncio
import math
import time
from collections.abc import Sequence
from dataclasses import replace

from llm_bots.browser.limits import max_open_pages
from llm_bots.journal import turns
from llm_bots.journal.turns import Turn
from llm_bots.seat.deciding import Decider
from llm_bots.seat.occupant import Step
from llm_bots.seat.scripted.live import LivePage
from llm_bots.seat.scripted.step_fields import MAX_WAIT_SECONDS, BrowserStep
from llm_bots.seat.scripted.visit import Visit
from llm_bots.seat.talk.floor import Floor, speaker_in
from llm_bots.seat.talk.room import Claim, Next

# A page may answer each message with another, and time must pass all the same.
_DELIVERIES_A_SECOND = 50
_ROUND_TRIPS = 2
# The tab is this far into each second, so that its socket has opened in the first.
_CONNECTING_MS = 100
# For a page whose timers run for ever, and which nobody can leave.
_LONGEST_SILENCE_SECONDS = 600
_MOST_FAILED = 3
_MOST_IN_VAIN = 20
_ADMISSION_SECONDS = 0.1
# A group that waits this long for a call, as for a batch, makes room for another.
_STALLED_SECONDS = 60

#: The company of each seat that has been let in, and when the seat last had the floor.
_admitted: dict[str, tuple[frozenset[str], float]] = {}


class InVirtualTime(LivePage):
    """A live page whose time jumps to the next thing that any seat has to do."""

    def __init__(self, visit: Visit, decide: Decider, floor: Floor) -> None:
        super().__init__(visit, decide, floor)
        #: The present second, that of anyone's last turn, and that of this seat's next.
        self._now = self._spoken_at = self._next_turn_at = int(visit.loaded_at)
        self._deliveries = 0
        #: How many turns in a row had no usable answer, and how many left the screen the same.
        self._failed = self._in_vain = 0
        self._last_looks: object = None

    @property
    def is_stuck(self) -> bool:
        is_same = self._last_looks == self.sight.frame.looks
        return is_same and self._in_vain >= _MOST_IN_VAIN

    def _count(self, step: BrowserStep | None, looks: object) -> None:
        """Count the turns in a row that have failed, and those that have changed nothing.

        A timed page is exempt from the second: its timer bounds the turns, and it may reward a
        press that shows nothing.
        """
        if not self.visit.is_careful:
            return
        self._failed = self._failed + 1 if self._failure else 0
        if looks != self._last_looks or math.isfinite(self.visit.timer_ms) or (step and step.said):
            self._in_vain = 0
        elif step and (step.pressed or step.key or not (step.entered or step.wait)):
            self._in_vain += 1
        self._last_looks = looks

    async def play(self) -> Step:
        try:
            return await super().play()
        finally:
            _admitted.pop(self.visit.code, None)

    async def take_turns(self) -> None:
        visit, occupant = self.visit, self.occupant
        if not (speaker := await occupant.under_lock(lambda: speaker_in(self.room, occupant.seat))):
            return
        speaker = replace(speaker, claimant=self)
        while not visit.tab.state.has_ended:
            move = await self.floor.wait(speaker)
            if not visit.tab.events:
                await _admit(visit.code, speaker.company)
                await occupant.under_lock(self.take_received)  # sent before the page was there
                self._next_turn_at = self._now + 1
            _admitted[visit.code] = speaker.company, time.monotonic()
            self._deliveries += 1
            await self._catch_up()
            if move == Next.LEAVE:
                return
            if move == Next.SPEAK and self.room.offer.fields and not visit.tab.state.has_ended:
                form, looks = await self.open_turn(), self.sight.frame.looks
                await self.decide(form)
                step = await self.carry_out(form)
                self._count(step, looks)
                if self._failed >= _MOST_FAILED and visit.page.shown.has_live_method:
                    return
                self.room.looks_again = bool(step and step.wait)
                self._next_turn_at = self._now + max(1, step.wait if step else 0)

    async def let_a_second_pass(self) -> None:
        await self._catch_up()
        self._now += 1
        await self._catch_up()

    async def _catch_up(self) -> None:
        ms = (self._now - int(self.visit.loaded_at)) * 1000 + _CONNECTING_MS
        for _ in range(_ROUND_TRIPS):
            if not await self.run_to(ms, await self.occupant.under_lock(self.take_received)):
                return

    def is_late(self) -> bool:
        return False

    def claim(self) -> Claim:
        rows = self.room.rows()
        last_turn = self.room.last_turn(rows)
        return min(Claim(max(at, self._now), move, last_turn) for at, move in self._coming(rows))

    def follow(self, claim: Claim) -> None:
        if claim.second > self._now:
            self._now, self._deliveries = int(claim.second), 0
        if claim.move == Next.SPEAK:
            self._spoken_at = self._now

    def _coming(self, rows: Sequence[Turn]) -> list[tuple[float, Next]]:
        visit, room, now = self.visit, self.room, self._now
        if not visit.tab.events:
            return [(now, Next.LOAD)]
        is_over = visit.tab.state.now > visit.timer_ms + 1000
        if room.has_nothing_to_do or not room.where() or is_over:
            return [(now, Next.LEAVE)]
        coming: list[tuple[float, Next]] = []
        if turns.unread(visit.code, visit.index):
            coming.append((now + (self._deliveries >= _DELIVERIES_A_SECOND), Next.LOAD))
        tab_second = visit.tab.state.now // 1000
        timer = visit.tab.state.next_timer
        for ms in (visit.timer_ms, math.inf if timer is None else timer):
            if math.isfinite(ms):
                second = max(math.ceil((ms - _CONNECTING_MS) / 1000), tab_second + 1)
                coming.append((visit.loaded_at + second, Next.LOAD))
        has_turns = room.has_turns_left(rows) and not self.is_stuck
        if has_turns and room.is_due(rows):
            return [*coming, (self._next_turn_at, Next.SPEAK)]
        if room.can_leave and not has_turns:
            return [*coming, (self._next_turn_at, Next.LEAVE)]
        # Until then, another seat may only be waiting.
        silent_at = self._spoken_at + max(self.occupant.asking.idle_seconds, MAX_WAIT_SECONDS + 1)
        if room.can_leave:
            coming.append((silent_at, Next.LEAVE))
        elif math.isinf(visit.timer_ms) and has_turns and room.offer.fields:
            coming.append((silent_at, Next.SPEAK))  # the page may be waiting for this seat
        elif math.isinf(visit.timer_ms):
            coming.append((self._spoken_at + _LONGEST_SILENCE_SECONDS, Next.LEAVE))
        return coming


async def _admit(code: str, company: frozenset[str]) -> None:
    """Wait until the browser has room for the group, as a page that loses its window replays."""
    while True:
        long_ago = time.monotonic() - _STALLED_SECONDS
        busy = set[str]().union(*(others for others, at in _admitted.values() if at > long_ago))
        if not busy or busy & company or len(busy | company) <= max_open_pages():
            break
        await asyncio.sleep(_ADMISSION_SECONDS)
    _admitted[code] = company, time.monotonic()
