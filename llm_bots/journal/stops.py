"""Keeps each session's outages and pauses, and the heartbeat by which an outage is found."""

import time
from collections.abc import Callable

from sqlalchemy import select, union

from llm_bots._base.clock import Cause, Clock, Stop
from llm_bots.journal import seats, tables, visitors
from llm_bots.otree_internals import snapshots
from llm_bots.otree_internals.database import execute

# A working server beats about once a second.
_GAP_SECONDS = 3
_NOTICEABLE_SECONDS = 1

_rows = tables.table(
    "stop",
    tables.id_column(),
    tables.session_column(index=True),
    cause=str,
    started_at=float,
    ended_at=float,
)
_in_order = _rows.sorted_by(_rows.table.c.started_at)
_heartbeat = tables.table("heartbeat", at=float)
_seat, _visitor = seats.rows.table.c, visitors.rows.table.c
_UNDER_WAY = union(
    select([_seat.session_code]).where(_seat.state.in_(["present", "ready", "paused"])),
    select([_visitor.session_code]).where(_visitor.status == "waiting"),
)

# Emptied at each beat, so that another server's pause is soon known here.
_clocks: dict[str, Clock] = {}


def clock_of(session_code: str) -> Clock:
    known = {} if snapshots.is_in_use() else _clocks
    if session_code not in known:
        rows = _in_order.select("cause", "started_at", "ended_at", session_code=session_code)
        known[session_code] = Clock(tuple(Stop(*row) for row in rows))
    return known[session_code]


def pause(session_code: str) -> None:
    if not clock_of(session_code).is_paused:
        _rows.insert(session_code=session_code, cause="pause", started_at=time.time())
        _clocks.clear()


def resume(session_code: str) -> None:
    still_open = _rows.where(_rows.table.c.ended_at.is_(None))
    still_open.change({"ended_at": time.time()}, session_code=session_code)
    _clocks.clear()


class Heartbeat:
    """Stores the time. A gap since the time that was last stored, by any server, is an outage."""

    def __init__(self, after_outage: Callable[[str], None]) -> None:
        self._after_outage = after_outage
        self._has_beaten = False

    def __call__(self, database_was_away: bool) -> None:
        _clocks.clear()
        last, now = _heartbeat.value("at"), time.time()
        if not _heartbeat.change({"at": now}):
            _heartbeat.insert(at=now)
        if last is not None and now - last > (0 if database_was_away else _GAP_SECONDS):
            later: Cause = "database" if database_was_away else "busy"
            self._record(Stop(later if self._has_beaten else "server", last, now))
        self._has_beaten = True

    def after_creating(self, session_code: str, begun_at: float) -> None:
        """Notes that the other sessions stood still while one was created, however briefly."""
        if (now := time.time()) - begun_at >= _NOTICEABLE_SECONDS:
            self._record(Stop("busy", begun_at, now), but=session_code)
            _heartbeat.change({"at": now})
            _clocks.clear()

    def _record(self, stop: Stop, but: str = "") -> None:
        for code in {code for (code,) in execute(_UNDER_WAY).fetchall()} - {but}:
            goes_on = {"session_code": code, "cause": stop.cause, "ended_at": stop.started_at}
            if not _rows.change({"ended_at": stop.ended_at}, **goes_on):
                _rows.insert(session_code=code, **vars(stop))
            self._after_outage(code)
