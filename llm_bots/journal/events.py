"""Logs what happened to each seat and person, and when. Rows are only ever added."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import and_, bindparam, func, select

from llm_bots.journal.seats import Seat
from llm_bots.journal.tables import events
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.database import execute

Kind = Literal[
    "came",  # a browser opened the seat for the first time
    "held_by",  # the seat went to this model or rule, or back to its `person`
    "told",  # a page said this about the others
    "away",  # `gone`, with no browser, or `idle`
    "back",
    "time_added",  # so many seconds
    "ended",  # the person's part, in this way
    "seat_reused",  # it went to the next recruit, and these answers were cleared from it
    "called",  # the person called the experimenter, with these words
    "call_closed",  # by the `experimenter` or the `person`
    "message",  # the experimenter sent them this text
    "message_read",  # they closed the message with this text
]


@dataclass(frozen=True)
class Event:
    session_code: str
    participant_code: str
    id_in_session: int
    at: float
    page_index: int
    event: Kind
    detail: str


_INSERT = events.insert()
_ALL = select([column for column in events.c if column.name != "id"]).order_by(events.c.id)
_OF_SEAT = _ALL.where(events.c.participant_code == bindparam("code")).where(
    events.c.event.in_(bindparam("kinds", expanding=True))
)


def add(seat: Seat, kind: Kind, detail: str = "") -> None:
    index = participants.page_index(participants.find(seat.participant_code))
    who = (seat.session_code, seat.participant_code, seat.id_in_session)
    execute(_INSERT, vars(Event(*who, time.time(), index, kind, detail)))


def add_to_each(some: Sequence[Seat], kind: Kind, detail: str) -> None:
    """Logs an event for several seats of one session, all at the same time."""
    progress, now = participants.progress(some[0].session_code), time.time()
    made = (
        Event(s.session_code, code, s.id_in_session, now, progress[code].page_index, kind, detail)
        for s in some
        if (code := s.participant_code)
    )
    execute(_INSERT, *map(vars, made))


def of_seat(seat: Seat, *kinds: Kind) -> list[Event]:
    return [Event(**row) for row in execute(_OF_SEAT, code=seat.participant_code, kinds=kinds)]


def of_kinds(session_code: str, *kinds: Kind) -> list[Event]:
    return _where(events.c.session_code == session_code, events.c.event.in_(kinds))


def latest_messages(session_code: str, count: int) -> list[tuple[float, str, int, int]]:
    """Gives each message's time and text, how many got it, and the first of their numbers."""
    sent = and_(events.c.session_code == session_code, events.c.event == "message")
    alike = (events.c.at, events.c.detail)
    query = select([*alike, func.count(), func.min(events.c.id_in_session)]).where(sent)
    rows = execute(query.group_by(*alike).order_by(events.c.at.desc()).limit(count))
    return [tuple(row) for row in rows]


def of_session(session_code: str) -> list[Event]:
    return _where(events.c.session_code == session_code)


def _where(*conditions: object) -> list[Event]:
    return [Event(**row) for row in execute(_ALL.where(and_(*conditions)))]


def seconds_added(seat: Seat, since: float = 0) -> int:
    """Gives the time that the experimenter has given this seat."""
    given = and_(
        events.c.participant_code == seat.participant_code,
        events.c.event == "time_added",
        events.c.at >= since,
    )
    return sum(int(seconds) for (seconds,) in execute(select([events.c.detail]).where(given)))


def handed_back_at(seat: Seat) -> float:
    """Gives when the seat last went back to its person, or 0."""
    is_return = and_(
        events.c.participant_code == seat.participant_code,
        events.c.event == "held_by",
        events.c.detail == "person",
    )
    return execute(select([func.max(events.c.at)]).where(is_return)).scalar() or 0
