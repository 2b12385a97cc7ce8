"""Acts for the machine that holds a seat for one stint: opens its pages, and can pause it."""

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import NoReturn, TypeVar

from llm_bots._base.clock import Clock
from llm_bots.errors import LabError
from llm_bots.journal import seats
from llm_bots.journal.seats import NO_RULE
from llm_bots.journal.spoiled import accepts_zeros
from llm_bots.otree_internals import database, participants
from llm_bots.otree_internals.hooks import timers, visits
from llm_bots.otree_internals.hooks.visits import Finished, OnWaitPage, Shown
from llm_bots.otree_internals.jobs import FOR_A_PERSON, UNDER_WAY, URGENT
from llm_bots.otree_internals.repairs.releases import Alarm
from llm_bots.otree_internals.sessions import config_of
from llm_bots.page import gaps
from llm_bots.page.gaps import Gap
from llm_bots.seat import dead_ends, seeing, standing_in, virtual_time
from llm_bots.seat.reading import Reader, Reading

T = TypeVar("T")

_STAND_IN_SECONDS = 0.5
_HOLD_RETRY_SECONDS = 10
# Time to submit a reply that has come while the timer stood still.
_SECONDS_AFTER_A_STOP = 5

Step = Reading | OnWaitPage | Finished


class SeatChanged(Exception):
    """The seat has been paused or given to another player, or the server is stopping."""


class DeadlineMoved(SeatChanged):
    """The session has stood still or been given time, so the seat must read its timer again."""


@dataclass(eq=False)
class Occupant(Reader):
    _: KW_ONLY
    is_attended: bool = False
    alarm: Alarm = field(default_factory=Alarm)

    def __post_init__(self) -> None:
        self.is_retired = False
        #: Whether the seat has been shown something spoiled, as far as it was last looked up.
        self.is_spoiled = bool(self.seat.spoiled_by)
        #: When the form in hand was opened.
        self.asked_at = time.time()
        #: The session's clock, and the page's deadline on it, when a timed page was opened.
        self._timed_by: tuple[Clock, float | None] | None = None

    def require_seat(self) -> None:
        """Call it under the lock before each action, so that a page never has two deciders."""
        now = None if self.is_retired else seats.find(self.seat.participant_code)
        if now is None or (now.state, now.stint) != ("ready", self.seat.stint):
            raise SeatChanged
        self.is_spoiled = bool(now.spoiled_by)
        if timers.is_paused(self.seat.session_code):
            raise SeatChanged
        if self._timed_by and self._timed_by != self._timing():
            raise DeadlineMoved

    def accept_timer(self) -> None:
        """Notes that the seat has moved its page's deadline itself. Call it under the lock."""
        self._timed_by = self._timed_by and self._timing()

    def end_on(self, shown: Shown) -> Finished:
        """Ends the seat on a page that a person could not leave either. Call it under the lock."""
        is_dead_end = dead_ends.is_one(self.seat.participant_code, shown)
        if is_dead_end and self.is_attended:
            dead_ends.warn(shown.name)
        seats.finish(self.seat.participant_code, error="", is_at_dead_end=is_dead_end)
        return Finished()

    def _timing(self) -> tuple[Clock, float | None]:
        participant = participants.find(self.seat.participant_code)
        return timers.clock(self.seat.session_code), timers.deadline(participant)

    async def under_lock(self, work: Callable[[], T], priority: int = UNDER_WAY) -> T:
        urgency = min(priority, FOR_A_PERSON) if self.seat.partners_a_person else priority
        with virtual_time.of_seat(self.seat.participant_code, self.asking):
            return await database.under_lock(work, urgency)

    async def act(self, work: Callable[[], T], priority: int = UNDER_WAY) -> T:
        """Does `work` under the lock, or raises `SeatChanged` if the seat is no longer its own."""

        def if_still_seated() -> T:
            self.require_seat()
            return work()

        return await self.under_lock(if_still_seated, priority)

    async def open(self, priority: int = UNDER_WAY) -> Step:
        def work() -> Step:
            self._timed_by = None
            self.require_seat()
            return self.open_under_lock()

        return await self.under_lock(work, priority)

    async def wait_until_needed(self, reading: Reading) -> bool:
        """Keeps a person's stand-in waiting. True if it has waited, and must read again."""

        code, index = self.seat.participant_code, reading.shown.page_index
        has_waited = False
        while await self.act(partial(standing_in.must_wait, code, index)):
            has_waited = True
            await asyncio.sleep(_STAND_IN_SECONDS)
        return has_waited

    async def pause(self, why: str) -> NoReturn:
        """Leave the page as it is, for the experimenter."""
        await self.act(partial(self._stand_still, why))
        raise SeatChanged

    async def require_whole(self, lacking: Iterable[Gap]) -> None:
        """Go no further with a page that the templates gave no reason to refuse beforehand."""
        if refused := gaps.unaccepted(lacking, self.asking.accepted_gaps):
            await self.refuse(gaps.refusal(refused))

    async def refuse(self, why: str) -> NoReturn:
        """Stops at a page that cannot be played rightly. No decision is lost."""
        if self.is_attended:
            await self.pause(why)
        raise LabError(why)

    async def hold(self, why: str, *, is_last_resort: bool = False) -> None:
        """Pause for trouble that is not this seat's. The server tries again from time to time.

        It returns only if nobody attends, or the trouble has outlasted `llm_hold_seconds`.
        As a last resort it also holds in a session whose fallback would take over at once.
        """
        seconds = self.asking.last_hold_seconds if is_last_resort else self.asking.hold_seconds

        def work() -> bool:
            now, seat = timers.now(self.seat.session_code), seats.find(self.seat.participant_code)
            since = (seat and seat.holding_since) or now
            ends_at = since + seconds
            if now < ends_at:
                retry_at = min(now + max(_HOLD_RETRY_SECONDS, (now - since) / 10), ends_at)
                self._stand_still(why, holding_since=since, retry_at=retry_at)
            return now < ends_at

        if self.is_attended and await self.act(work, URGENT):
            raise SeatChanged

    def note_reply(self) -> None:
        """Lets a seat that holds go on now, since its reply has come. Call it under the lock."""
        seat = seats.find(self.seat.participant_code) if self.is_attended else None
        if seat and seat.retry_at:
            seats.update(seat.participant_code, retry_at=timers.now(seat.session_code))

    async def hold_before_giving_up(self, shown: Shown, reason: str) -> None:
        """Waits among people for the experimenter, before oTree puts in a value that nobody chose.

        It returns if there is no such danger, or the seat's trouble has lasted too long.
        """

        def work() -> bool:
            code, session = self.seat.participant_code, self.seat.session_code
            if accepts_zeros(config_of(session)) or visits.has_rule_for_missing(code, shown):
                return False
            now, seat = timers.now(session), seats.find(code)
            since = (seat and seat.holding_since) or now
            ends_at = since + self.asking.last_hold_seconds
            if now >= ends_at or not participants.is_on_page(code, shown.page_index):
                return False
            why = f"It has no answer on {shown.page} ({reason}). {NO_RULE}"
            self._stand_still(why, holding_since=since, retry_at=ends_at)
            return True

        is_among_people = self.is_attended and self.seat.cohort
        if is_among_people and shown.form and shown.is_decision and await self.act(work):
            raise SeatChanged

    def _stand_still(self, why: str, **more: float) -> None:
        # The time that went on the failed calls is given back too.
        paused_at = timers.clock(self.seat.session_code).at(self.asked_at)
        code = self.seat.participant_code
        if deadline := timers.deadline(participants.find(code)):
            paused_at = min(paused_at, deadline - _SECONDS_AFTER_A_STOP)
        seats.update(code, state="paused", error=why, paused_at=paused_at, **more)

    def open_under_lock(self) -> Step:
        """Follow the redirects to the page that the seat is on, and read it."""
        place = visits.open_page(self.seat.participant_code)
        seat = seats.find(self.seat.participant_code) if isinstance(place, Shown) else None
        self.is_spoiled = bool(seat and seat.spoiled_by)
        is_timed = isinstance(place, Shown) and place.deadline
        self.asked_at = time.time()
        self._timed_by = self._timing() if is_timed and self.is_attended else None
        self.alarm.listen(place.channels if isinstance(place, OnWaitPage) else ())
        if isinstance(place, OnWaitPage) and place.is_live and self.seat.kind == "llm":
            seeing.note_unseen(place.app, place.page, ["the chat or live messages of a wait page"])
        step = self.read(place) if isinstance(place, Shown) else place
        if isinstance(step, Finished) and isinstance(place, Shown):
            return self.end_on(place)
        if isinstance(step, Finished):
            seats.finish(self.seat.participant_code, error="")
        return step
