"""Keeps everyone who came with a recruitment id or to a lobby, with or without getting a seat."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Column, String

from llm_bots._base.clock import Clock
from llm_bots.journal import tables

#: Someone is in the lobby for this long after their page last asked, which it does every 2 s.
PRESENT_SECONDS = 10

Status = Literal[
    "waiting",
    "seated",
    "unmatched",  # too few others came
    "surplus",  # every seat was taken
    "closed",  # the room closed while they waited
    "vacated",  # they had a seat, which went to someone else
]


@dataclass
class Visitor:
    session_code: str
    #: The recruitment id, or a random one from the browser's cookie.
    visitor_id: str
    label: str
    study_id: str
    submission_id: str
    first_seen: float
    present_since: float
    last_seen: float
    status: Status = "waiting"
    participant_code: str = ""
    room: str | None = None
    #: What the experimenter has added to their wait.
    seconds_added: int | None = None
    #: How their part ended, if they have vacated a seat.
    ending: str | None = None
    #: Their label came with no platform's id or study. Earlier releases did not tell.
    is_at_a_desk: bool | None = None

    @property
    def is_from_a_platform(self) -> bool:
        return bool(self.label) and not self.is_at_a_desk

    def is_in_lobby(self, clock: Clock) -> bool:
        return clock.seconds_since(self.last_seen) <= PRESENT_SECONDS

    @property
    def visit(self) -> int:
        """Tells this visit from others by the same browser, or from the same desk."""
        return int(self.first_seen * 1000)


_keys = tables.session_column(primary_key=True), Column("visitor_id", String(100), primary_key=True)
# The snapshot has their participant's rows from before they began, while the seat could go to
# someone else.
rows = tables.table_of(Visitor, "visitor", *_keys, snapshot=str)
_by_arrival = rows.sorted_by(rows.table.c.first_seen)
_with_snapshots = _by_arrival.where(rows.table.c.snapshot.isnot(None))
add = rows.add


def save(visitor: Visitor) -> None:
    rows.change(vars(visitor), session_code=visitor.session_code, visitor_id=visitor.visitor_id)


def find(session_code: str, visitor_id: str) -> Visitor | None:
    return rows.first(session_code=session_code, visitor_id=visitor_id)


def find_by_participant(participant_code: str) -> Visitor | None:
    return _by_arrival.first(participant_code=participant_code)


def to_room(room: str, visitor_id: str) -> list[Visitor]:
    """Gives this id's visits to any of the room's sessions."""
    return _by_arrival.all(room=room, visitor_id=visitor_id)


def of_session(session_code: str) -> list[Visitor]:
    return _by_arrival.all(session_code=session_code)


def waiting(session_code: str) -> list[Visitor]:
    return _by_arrival.all(session_code=session_code, status="waiting")


def any_among(participant_codes: Any) -> bool:
    """Tells whether a visitor has one of the seats that this query gives."""
    return rows.where(rows.table.c.participant_code.in_(participant_codes)).exist()


def studies(session_code: str) -> set[str]:
    """Gives the ids of the platform's studies from which its visitors came."""
    return {study for study, _ in rows.tally("study_id", session_code=session_code) if study}


def recruitment_ids(session_code: str) -> list[str]:
    """Gives the ids that a platform gave, which identify people and must reach no provider."""
    came = [visitor for visitor in of_session(session_code) if visitor.label]
    return list({id_: None for visitor in came for id_ in (visitor.label, visitor.visitor_id)})


def keep_snapshot(visitor: Visitor, snapshot: str) -> None:
    rows.change(
        {"snapshot": snapshot}, session_code=visitor.session_code, visitor_id=visitor.visitor_id
    )


def has_snapshot(session_code: str, participant_code: str) -> bool:
    return _with_snapshots.exist(session_code=session_code, participant_code=participant_code)


def with_snapshots(session_code: str) -> list[str]:
    """Gives the codes of the participants for whom a snapshot is kept."""
    return _with_snapshots.values("participant_code", session_code=session_code)


def drop_snapshot(participant_code: str) -> str:
    """Gives what it was."""
    stored = rows.value("snapshot", participant_code=participant_code)
    rows.change({"snapshot": None}, participant_code=participant_code)
    return str(stored)
