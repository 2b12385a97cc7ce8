"""Lets time pass on a scripted page that is not live, and notes each state of its screen."""

import math

from llm_bots.language import translated
from llm_bots.page.view import CLOSE
from llm_bots.seat.scripted.sight import Frame
from llm_bots.seat.scripted.step_fields import leads_on
from llm_bots.seat.scripted.unasked import Timing
from llm_bots.seat.scripted.visit import Visit

SECOND_MS = 1000
_GLANCE_MS = 100
_QUIET_MS = 3000
_LOOK_AHEAD_MS = 30_000
_LONGEST_WAIT_MS = 3_600_000
# A screen that changes so often beside a button, as a falling price does, is asking when to press.
_MOVING_FRAMES = 5
_MOST_FRAMES = 300
# Each plays the page again from its start. After them, the seat says how long it waits.
_MOST_REWINDS = 3


class Watch:
    """Lets a tab's time pass for as long as a person would watch before acting."""

    def __init__(self, visit: Visit) -> None:
        self._visit, self._sight = visit, visit.sight
        #: Whether the page goes on by itself, so that to wait is a choice.
        self.moves = False
        #: Whether its timers replace one stimulus with another, so that waiting may miss a trial.
        self.has_trials = False
        #: What a page that only reports has given to `liveSend`, as JSON.
        self.reported: list[str] = []
        self._rewinds = 0

    @property
    def is_time_running(self) -> bool:
        return self._visit.tab.state.next_timer is not None or math.isfinite(self._visit.timer_ms)

    @property
    def may_run_out(self) -> bool:
        """Whether time may end the page. A library's timer that only polls does not."""
        visit = self._visit
        shows_it = self.moves or self._sight.has_a_clock or visit.tab.state.next_delay is not None
        is_sure = math.isfinite(visit.timer_ms) or not visit.is_careful
        return self.is_time_running and (shows_it or is_sure)

    @property
    def timing(self) -> Timing:
        has_timer = self._visit.tab.state.next_timer is not None
        return Timing(math.isfinite(self._visit.timer_ms), has_timer, self.moves)

    async def until_ready(self) -> None:
        """Let a second pass, and then more while the page is still unfolding."""
        before = self._sight.frame.controls
        await self._watch_until(self._visit.tab.state.now + SECOND_MS)
        await self._until_unfolded(before)

    async def _until_unfolded(self, before: set[str]) -> None:
        visit = self._visit
        self.moves &= self._sight.frame.controls == before and self.is_time_running
        while not self._offers_something() and await self.until_a_change():
            pass
        if self._rewinds >= _MOST_REWINDS:
            self.moves = visit.tab.state.next_timer is not None
        elif not (self.moves or self._sight.frame.controls == {translated(CLOSE)}):
            await self._look_ahead()

    async def until_after_a_press(self, before: Frame, delay: int | None) -> None:
        """Wait after a press, also for a timer that it set to send the form or end feedback.

        `delay` is the state's `next_delay` before the press.
        """
        tab = self._visit.tab
        await self._watch_until(tab.state.now + SECOND_MS)
        due = tab.state.next_delay
        is_set = due is not None and due != delay and due <= tab.state.now + _LOOK_AHEAD_MS
        if due and is_set and not self._sight.has_replaced(before):
            await self._watch_until(due + _GLANCE_MS)
        await self._until_unfolded(before.controls)

    async def for_a_glance(self) -> None:
        await self._watch_until(self._visit.tab.state.now + _GLANCE_MS)

    async def until(self, ms: int) -> None:
        """Let time pass until `ms`. If the page moves, the seat sees only how it ends up."""
        await self._run(ms, looks=not self.moves)
        await self._watch_until(ms)

    async def _watch_until(self, ms: int) -> None:
        while self._visit.tab.state.now < ms and not self._visit.tab.state.has_ended:
            await self._run(ms)

    async def until_a_change(self) -> bool:
        """Wait for the screen to change, and return `False` if no change is coming."""
        tab, timer_ms = self._visit.tab, self._visit.timer_ms
        limit = _LONGEST_WAIT_MS if math.isinf(timer_ms) else int(timer_ms) + 2 * SECOND_MS
        while self.is_time_running and tab.state.now < limit and not tab.state.has_ended:
            if await self._run(min(limit, tab.state.now + _LOOK_AHEAD_MS)) or tab.state.has_ended:
                return True
        return False

    async def until_time_is_up(self) -> None:
        await self._run(int(self._visit.timer_ms) + 2 * SECOND_MS, looks=False)

    def _offers_something(self) -> bool:
        return bool(self._sight.frame.controls) or self._sight.frame.drawn.takes_keys

    async def _look_ahead(self) -> None:
        """Wait for what timers will show, unless waiting would cost the chance to answer."""
        tab, sight = self._visit.tab, self._sight
        began, frame = tab.state, sight.frame
        events, untold, reported = len(tab.events), len(sight.untold), len(self.reported)
        limit = began.now + int(min(_LOOK_AHEAD_MS, (self._visit.timer_ms - began.now) / 2))
        decides = not all(map(leads_on, frame.drawn.buttons))
        changed_at, frames, has_replaced = began.now, 0, False
        while not self.moves and (until := self._worth_waiting_until(changed_at, limit)):
            if await self._run(until):
                changed_at, frames = tab.state.now, frames + 1
                has_replaced |= sight.has_replaced(frame)
            is_lost = tab.state.has_ended or not frame.controls <= sight.frame.controls
            never_rests = changed_at + _QUIET_MS > limit
            self.moves = is_lost or (frames >= _MOVING_FRAMES and (decides or never_rests))
        # A presentation comes to rest and leaves the form as it was. Trials do neither.
        goes_on = tab.state.next_timer is not None or tab.state.hidden != began.hidden
        could_answer = decides or frame.drawn.entries or frame.drawn.takes_keys
        if self._visit.is_careful and has_replaced and could_answer and (self.moves or goes_on):
            self.moves = self.has_trials = True
        if self.moves or (not frames and tab.state.now > began.now + _QUIET_MS):
            tab.go_back(events, began)
            self._rewinds += 1
            sight.frame = frame
            del sight.untold[untold:], self.reported[reported:]

    def _worth_waiting_until(self, changed_at: int, limit: int) -> int | None:
        state = self._visit.tab.state
        until = changed_at + _QUIET_MS
        if state.next_delay is not None and state.next_delay < limit:
            until = max(until, state.next_delay + SECOND_MS)
        until = min(until, limit)
        has_timer = state.next_timer is not None and state.next_timer <= until
        return until if has_timer and state.now < until and not state.has_ended else None

    async def _run(self, until: int, *, looks: bool = True) -> bool:
        """Run until that time or the screen's next state, and say whether it looks different."""
        tab, sight = self._visit.tab, self._sight
        looks &= len(sight.untold) < _MOST_FRAMES
        state = await tab.run(until, seen=sight.frame.changes if looks else None)
        self.reported += state.sent
        sight.untold += state.notices
        # A page that has sent its form is on its way out, unless that is all that it ever did.
        if state.changes == sight.frame.changes or (state.has_ended and sight.frame.lines):
            return False
        if has_changed := await sight.look(tab):
            sight.untold.append(sight.frame)
        return has_changed
