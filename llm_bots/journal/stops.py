"""Keeps each session's outages and pauses, and the heartbeat by which an outage is found."""

import time
from collections.abc import Callable

from sqlalchemy import and_, bindparam, select, union

from llm_bots._base.clock import Cause, Clock, Stop
from llm_bots.journal.tables import heartbeat, seats, stops, visitors
from llm_bots.otree_internals import snapshots
from llm_bots.otree_internals.database import execute

# A working server beats about once a second.
_GAP_SECONDS = 3
_NOTICEABLE_SECONDS = 1

_OF_SESSION = (
    select([stops.c.cause, stops.c.started_at, stops.c.ended_at])
    .where(stops.c.session_code == bindparam("session"))
    .order_by(stops.c.started_at)
)
_LAST_BEAT = select([heartbeat.c.at])
_BEAT = heartbeat.update()
_UNDER_WAY = union(
    select([seats.c.session_code]).where(seats.c.state.in_(["present", "ready", "paused"])),
    select([visitors.c.session_code]).where(visitors.c.status == "waiting"),
)

# Emptied at each beat, so that another server's pause is soon known here.
_clocks: dict[str, Clock] = {}


def clock_of(session_code: str) -> Clock:
    known = {} if snapshots.is_in_use() else _clocks
    if session_code not in known:
        rows = execute(_OF_SESSION, session=session_code)
        known[session_code] = Clock(tuple(Stop(*row) for row in rows))
    return known[session_code]


def pause(session_code: str) -> None:
    if not clock_of(session_code).is_paused:
        execute(stops.insert(), session_code=session_code, cause="pause", started_at=time.time())
        _clocks.clear()


def resume(session_code: str) -> None:
    is_open = and_(stops.c.session_code == session_code, stops.c.ended_at.is_(None))
    execute(stops.update().where(is_open), ended_at=time.time())
    _clocks.clear()


class Heartbeat:
    """Stores the time. A gap since the time that was last stored, by any server, is an outage."""

    def __init__(self, after_outage: Callable[[str], None]) -> None:
        self._after_outage = after_outage
        self._has_beaten = False

    def __call__(self, database_was_away: bool) -> None:
        _clocks.clear()
        last, now = execute(_LAST_BEAT).scalar(), time.time()
        execute(heartbeat.insert() if last is None else _BEAT, at=now)
        if last is not None and now - last > (0 if database_was_away else _GAP_SECONDS):
            later: Cause = "database" if database_was_away else "busy"
            self._record(Stop(later if self._has_beaten else "server", last, now))
        self._has_beaten = True

    def after_creating(self, session_code: str, begun_at: float) -> None:
        """Notes that the other sessions stood still while one was created, however briefly."""
        if (now := time.time()) - begun_at >= _NOTICEABLE_SECONDS:
            self._record(Stop("busy", begun_at, now), but=session_code)
            execute(_BEAT, at=now)
            _clocks.clear()

    def _record(self, stop: Stop, but: str = "") -> None:
        for code in {code for (code,) in execute(_UNDER_WAY).fetchall()} - {but}:
            goes_on = and_(
                stops.c.session_code == code,
                stops.c.cause == stop.cause,
                stops.c.ended_at == stop.started_at,
            )
            if not execute(stops.update().where(goes_on), ended_at=stop.ended_at).rowcount:
                execute(stops.insert(), session_code=code, **vars(stop))
            self._after_outage(code)
