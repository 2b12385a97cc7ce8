"""With a person present, a seat answers as things happen, and goes on when nothing does."""

import math
import time

from llm_bots.journal.turns import Turn
from llm_bots.otree_internals import messaging, participants
from llm_bots.otree_internals.messaging import Whereabouts
from llm_bots.seat.desk import Desk
from llm_bots.talk.room import Next, Room

# Arrivals are not announced, and nor is what passes through another server.
_LOOK_SECONDS = 2
_IDLE_WHEN_AWAITED_SECONDS = 3


class Pace:
    def __init__(self, desk: Desk, room: Room) -> None:
        self._desk, self._room = desk, room
        self._deadline = room.deadline or math.inf
        self._quiet_since = now = time.time()
        # Its own timer runs while it waits for the others to come.
        self._begins_by = now + (self._deadline - now) / 3

    async def wait(self) -> Next:
        self._quiet_since = time.time()
        while (move := await self._desk.turn(self._look)) == Next.WAIT:
            limits = (self._deadline, self._quiet_since + self._desk.asking.idle_seconds)
            coming = [limit - time.time() for limit in limits if limit > time.time()]
            await self._desk.alarm.sleep(min([_LOOK_SECONDS, *coming]))
        return move

    def _look(self) -> Next:
        desk, room, now = self._desk, self._room, time.time()
        desk.require_seat()
        where, rows = room.where(), room.rows()
        move = room.what_next(rows)
        if where is None or move not in (Next.SPEAK, Next.WAIT):
            return move
        desk.alarm.listen(messaging.alarm_channels(where, room.channels))
        others = [code for code in room.group() if code != where.participant_code]
        places = [participants.progress_of(code) for code in others]
        if any(place.page_index < where.page_index for place in places):
            self._quiet_since = now
            has_begun = any(row.kind == "taken" for row in rows) or room.is_spoken_to(rows)
            return move if has_begun or now >= self._begins_by else Next.WAIT
        limit = desk.asking.idle_seconds
        if places and all(p.is_waiting and p.page_index > where.page_index for p in places):
            limit = min(limit, _IDLE_WHEN_AWAITED_SECONDS)
        is_idle = move == Next.WAIT and now - self._quiet_since >= limit
        return Next.LEAVE if is_idle and not self._must_stay(where, rows) else move

    def _must_stay(self, where: Whereabouts, rows: list[Turn]) -> bool:
        """As a person would have to, unless the page could then never end."""
        room = self._room
        if room.can_leave or room.deadline:
            return not room.can_leave
        has_person = any(seat.kind == "human" for seat in room.company(where))
        return bool(room.live and room.live.is_over) and has_person and room.has_turns_left(rows)
