"""Who sits where."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import and_, bindparam, or_

from llm_bots.journal.tables import seats
from llm_bots.otree_internals.database import execute


@dataclass(frozen=True)
class Seat:
    participant_code: str
    session_code: str
    id_in_session: int
    kind: Literal["human", "llm", "baseline"] = "human"
    model: str = ""
    #: In the first round.
    role: str = ""
    persona: str = ""
    persona_text: str = ""
    is_extra: bool = False
    partners_a_person: bool = False
    #: A machine's seat is `held` until the first person arrives, then `ready`, then `done`.
    state: str = ""
    #: The index of the first page on which this seat's group had a missing decision.
    saw_missing_at: int | None = None


_is_this_seat = seats.c.participant_code == bindparam("code")
_FIND = seats.select().where(_is_this_seat)
_UPDATE = seats.update().where(_is_this_seat)
_READY = seats.select().where(seats.c.state == "ready").order_by(seats.c.id_in_session)
_OF_SESSION = (
    seats.select()
    .where(seats.c.session_code == bindparam("session"))
    .order_by(seats.c.id_in_session)
)
_RELEASE = (
    seats.update()
    .where(and_(seats.c.session_code == bindparam("session"), seats.c.state == "held"))
    .values(state="ready")
)
_FLAG = _UPDATE.where(
    or_(seats.c.saw_missing_at.is_(None), seats.c.saw_missing_at > bindparam("index"))
).values(saw_missing_at=bindparam("index"))


def add(new_seats: Iterable[Seat]) -> None:
    execute(seats.insert(), *map(asdict, new_seats))


def find(participant_code: str) -> Seat | None:
    row = execute(_FIND, code=participant_code).first()
    return Seat(**row) if row else None


def of_session(session_code: str) -> list[Seat]:
    return [Seat(**row) for row in execute(_OF_SESSION, session=session_code)]


def ready() -> list[Seat]:
    return [Seat(**row) for row in execute(_READY)]


def release(session_code: str) -> bool:
    """Let a session's held seats start. False if it has none."""
    return bool(execute(_RELEASE, session=session_code).rowcount)


def finish(participant_code: str) -> None:
    execute(_UPDATE, code=participant_code, state="done")


def mark_partners_of_people(participant_codes: Iterable[str]) -> None:
    for code in participant_codes:
        execute(_UPDATE, code=code, partners_a_person=True)


def flag_missing(participant_codes: Iterable[str], page_index: int) -> None:
    for code in participant_codes:
        execute(_FLAG, code=code, index=page_index)
