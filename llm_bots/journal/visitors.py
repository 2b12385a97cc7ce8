"""Keeps everyone who came with a recruitment id or to a lobby, with or without getting a seat."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import and_, bindparam, select

from llm_bots._base.clock import Clock
from llm_bots.journal.tables import visitors
from llm_bots.otree_internals.database import execute, fetch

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


_of_session = visitors.c.session_code == bindparam("session")
_is_this_one = and_(_of_session, visitors.c.visitor_id == bindparam("visitor"))
_sits_here = visitors.c.participant_code == bindparam("code")
_INSERT = visitors.insert()
_UPDATE = visitors.update().where(_is_this_one)
_ALL = select([c for c in visitors.c if c.name != "snapshot"]).order_by(visitors.c.first_seen)
_FIND = _ALL.where(_is_this_one)
_OF_SESSION = _ALL.where(_of_session)
_WAITING = _OF_SESSION.where(visitors.c.status == "waiting")
_STUDIES = select([visitors.c.study_id]).where(_of_session).distinct()
_BY_PARTICIPANT = _ALL.where(_sits_here)
_TO_ROOM = _ALL.where(
    and_(visitors.c.room == bindparam("name"), visitors.c.visitor_id == bindparam("visitor"))
)
_WITH_SNAPSHOT = select([visitors.c.participant_code]).where(visitors.c.snapshot.isnot(None))
_HAS_SNAPSHOT = _WITH_SNAPSHOT.where(and_(_of_session, _sits_here))


def add(visitor: Visitor) -> None:
    execute(_INSERT, vars(visitor))


def save(visitor: Visitor) -> None:
    execute(_UPDATE, session=visitor.session_code, visitor=visitor.visitor_id, **vars(visitor))


def remove(visitor: Visitor) -> None:
    query = visitors.delete().where(_is_this_one)
    execute(query, session=visitor.session_code, visitor=visitor.visitor_id)


def find(session_code: str, visitor_id: str) -> Visitor | None:
    return next(iter(_those(_FIND, session=session_code, visitor=visitor_id)), None)


def find_by_participant(participant_code: str) -> Visitor | None:
    return next(iter(_those(_BY_PARTICIPANT, code=participant_code)), None)


def to_room(room: str, visitor_id: str) -> list[Visitor]:
    """Gives this id's visits to any of the room's sessions."""
    return _those(_TO_ROOM, name=room, visitor=visitor_id)


def of_session(session_code: str) -> list[Visitor]:
    return _those(_OF_SESSION, session=session_code)


def waiting(session_code: str) -> list[Visitor]:
    return _those(_WAITING, session=session_code)


def any_among(participant_codes: Any) -> bool:
    """Tells whether a visitor has one of the seats that this query gives."""
    has_one = visitors.c.participant_code.in_(participant_codes)
    return execute(select([visitors.c.visitor_id]).where(has_one).limit(1)).first() is not None


def studies(session_code: str) -> set[str]:
    """Gives the ids of the platform's studies from which its visitors came."""
    return {study for (study,) in fetch(_STUDIES, session=session_code) if study}


def _those(query: Any, **values: str) -> list[Visitor]:
    return [Visitor(**row) for row in execute(query, **values)]


def recruitment_ids(session_code: str) -> list[str]:
    """Gives the ids that a platform gave, which identify people and must reach no provider."""
    came = [visitor for visitor in of_session(session_code) if visitor.label]
    return list({id_: None for visitor in came for id_ in (visitor.label, visitor.visitor_id)})


def keep_snapshot(visitor: Visitor, snapshot: str) -> None:
    execute(_UPDATE, session=visitor.session_code, visitor=visitor.visitor_id, snapshot=snapshot)


def has_snapshot(session_code: str, participant_code: str) -> bool:
    return bool(fetch(_HAS_SNAPSHOT, session=session_code, code=participant_code))


def with_snapshots(session_code: str) -> list[str]:
    """Gives the codes of the participants for whom a snapshot is kept."""
    query = _WITH_SNAPSHOT.where(_of_session).order_by(visitors.c.first_seen)
    return [code for (code,) in execute(query, session=session_code).fetchall()]


def drop_snapshot(participant_code: str) -> str:
    """Gives what it was."""
    snapshot = execute(select([visitors.c.snapshot]).where(_sits_here), code=participant_code)
    stored = snapshot.scalar()
    execute(visitors.update().where(_sits_here), code=participant_code, snapshot=None)
    return str(stored)
