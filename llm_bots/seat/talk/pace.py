"""Times a seat's turns among people: it answers as things happen, and leaves if nothing does."""

import logging
import math
import time

from llm_bots.journal import seats
from llm_bots.journal.turns import Turn
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.hooks import messaging
from llm_bots.otree_internals.hooks.messaging import Whereabouts
from llm_bots.seat.occupant import Occupant
from llm_bots.seat.talk.room import Next, Room

logger = logging.getLogger("llm_bots")

# Arrivals are not announced, and nor is what passes through another server.
_LOOK_SECONDS = 2
_IDLE_WHEN_AWAITED_SECONDS = 3
_SECONDS_AFTER_A_FAILURE = 3

OUT_OF_TURNS = "has used its llm_max_turns on a page that it cannot leave. Retry gives it more."


class TurnTimer:
    """Decides when a seat that is among people speaks, waits or leaves."""

    def __init__(self, occupant: Occupant, room: Room) -> None:
        self._occupant, self._room = occupant, room
        self._deadline = room.deadline or math.inf
        self.quiet_since = now = time.time()
        # Its own timer runs while it waits for the others to come.
        self._begins_by = now + (self._deadline - now) / 3
        self._has_raised_alarm = False

    async def wait(self) -> Next:
        self.quiet_since = time.time()
        while (move := await self._occupant.under_lock(self.look)) == Next.WAIT:
            limits = (self._deadline, self.quiet_since + self._occupant.asking.idle_seconds)
            coming = [limit - time.time() for limit in limits if limit > time.time()]
            await self._occupant.alarm.sleep(min([_LOOK_SECONDS, *coming]))
        return move

    def look(self) -> Next:
        """Decide what the seat is to do now. Call it under the lock."""
        occupant, room, now = self._occupant, self._room, time.time()
        occupant.require_seat()
        where, rows = room.where(), room.rows()
        move = room.what_next(rows)
        if where is None or move not in (Next.SPEAK, Next.WAIT):
            return move
        occupant.alarm.listen(messaging.alarm_channels(where, room.channels))
        others = _Others(room, where)
        if others.are_still_to_come:
            self.quiet_since = max(now, self.quiet_since)
        if move == Next.SPEAK:
            has_begun = any(row.kind == "taken" for row in rows) or room.is_spoken_to(rows)
            may_begin = has_begun or others.group_has_come or now >= self._begins_by
            return move if may_begin else Next.WAIT
        if self._must_stay(others):
            return self._while_it_must_stay(rows)
        limit = occupant.asking.idle_seconds
        if others.wait_for_this_seat:
            limit = min(limit, _IDLE_WHEN_AWAITED_SECONDS)
        return Next.LEAVE if now - self.quiet_since >= limit else Next.WAIT

    def _must_stay(self, others: "_Others") -> bool:
        """Say whether the seat must stay as a person would, unless the page could never end."""
        room = self._room
        if room.can_leave or room.deadline:
            return not room.can_leave
        return room.ends_by_itself and others.include_a_person

    def _while_it_must_stay(self, rows: list[Turn]) -> Next:
        """Retry a failed turn, or raise the alarm, as a person may be stuck waiting for it."""
        seat, room = self._occupant.seat, self._room
        has_failed = rows and rows[-1].kind == "taken" and not rows[-1].answer
        if room.has_turns_left(rows):
            is_time = time.time() - self.quiet_since >= _SECONDS_AFTER_A_FAILURE
            return Next.SPEAK if has_failed and is_time and room.fields().fields else Next.WAIT
        if not self._has_raised_alarm and (has_failed or room.is_due(rows)):
            self._has_raised_alarm = True
            seats.update(seat.participant_code, error=OUT_OF_TURNS)
            logger.warning("P%s of %s %s", seat.id_in_session, seat.session_code, OUT_OF_TURNS)
        return Next.WAIT


class _Others:
    """Where everyone else who could take part is."""

    def __init__(self, room: Room, where: Whereabouts) -> None:
        here, in_group = where.page_index, set(room.group())
        seated = [s for s in room.company(where) if s.participant_code != where.participant_code]
        # A channel for the whole session takes one query, and not one for each seat.
        known = participants.progress(where.session_code) if len(seated) >= len(in_group) else {}
        places = [
            (seat, known.get(code := seat.participant_code) or participants.progress_of(code))
            for seat in seated
        ]
        group = [place for seat, place in places if seat.participant_code in in_group]
        people = [place for seat, place in places if seat.kind == "human"]
        self.include_a_person = bool(people)
        self.group_has_come = all(place.page_index >= here for place in group)
        self.wait_for_this_seat = (
            bool(group)
            and all(place.is_waiting and place.page_index > here for place in group)
            and not any(0 < place.page_index <= here for place in people)
        )
        # Beyond its group, not those who have yet to begin: they may never come.
        is_anyone_behind = any(0 < place.page_index < here for _, place in places)
        self.are_still_to_come = not self.wait_for_this_seat and (
            is_anyone_behind or not self.group_has_come
        )
