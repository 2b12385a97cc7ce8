"""Logs what happened to each seat and person, and when. Rows are only ever added."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from sqlalchemy import Column, String, and_, func, select

from llm_bots.journal import tables
from llm_bots.journal.seats import Seat
from llm_bots.journal.tables import AnyText, Rows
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
    detail: AnyText


# No foreign key to the participant: a seat that is used again gets a new code.
_whose = Column("participant_code", String(16), index=True)
rows = tables.table_of(
    Event, "event", tables.id_column(), tables.session_column(index=True), _whose
)
_event = rows.table.c


@cache
def _of_kinds(kinds: tuple[Kind, ...]) -> Rows[Event]:
    return rows.where(_event.event.in_(kinds))


def add(seat: Seat, kind: Kind, detail: str = "") -> None:
    index = participants.page_index(participants.find(seat.participant_code))
    who = (seat.session_code, seat.participant_code, seat.id_in_session)
    rows.add(Event(*who, time.time(), index, kind, detail))


def add_to_each(some: Sequence[Seat], kind: Kind, detail: str) -> None:
    """Logs an event for several seats of one session, all at the same time."""
    progress, now = participants.progress(some[0].session_code), time.time()
    made = (
        Event(s.session_code, code, s.id_in_session, now, progress[code].page_index, kind, detail)
        for s in some
        if (code := s.participant_code)
    )
    rows.add(*made)


def of_seat(seat: Seat, *kinds: Kind) -> list[Event]:
    return _of_kinds(kinds).all(participant_code=seat.participant_code)


def of_kinds(session_code: str, *kinds: Kind) -> list[Event]:
    return _of_kinds(kinds).all(session_code=session_code)


def latest_messages(session_code: str, count: int) -> list[tuple[float, str, int, int]]:
    """Gives each message's time and text, how many got it, and the first of their numbers."""
    sent = and_(_event.session_code == session_code, _event.event == "message")
    alike = (_event.at, _event.detail)
    query = select([*alike, func.count(), func.min(_event.id_in_session)]).where(sent)
    rows = execute(query.group_by(*alike).order_by(_event.at.desc()).limit(count))
    return [tuple(row) for row in rows]


def seconds_added(seat: Seat, since: float = 0) -> int:
    """Gives the time that the experimenter has given this seat."""
    return sum(int(each.detail) for each in of_seat(seat, "time_added") if each.at >= since)


def handed_back_at(seat: Seat) -> float:
    """Gives when the seat last went back to its person, or 0."""
    return max((each.at for each in of_seat(seat, "held_by") if each.detail == "person"), default=0)
