"""Records who sits where."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import and_, bindparam, func, or_, select

from llm_bots.journal import calls
from llm_bots.journal.tables import seats, visitors
from llm_bots.otree_internals.database import execute, fetch, remembered

#: Ends the error of a seat that holds because its app has no rule for a missing decision.
NO_RULE = "The app has no rule for that. Press Retry, or give the seat to another model."


@dataclass(frozen=True)
class Seat:
    participant_code: str
    session_code: str
    id_in_session: int
    kind: Literal["human", "llm", "baseline", "agent"] = "human"
    model: str = ""
    #: In the first round.
    role: str = ""
    persona: str = ""
    persona_text: str = ""
    is_extra: bool = False
    partners_a_person: bool = False
    #: A person's seat is `open`, then `present`. A machine's is `held` until the session is
    #: complete and any person has arrived, then `ready` or `paused`. Both end as `done`.
    state: str = "open"
    #: The index of the first page on which the app's own rule met a missing decision of its group.
    saw_missing_at: int | None = None
    #: Seats that ever meet or wait for each other share a number; 0 if no person is among them.
    cohort: int = 0
    #: Goes up when the experimenter steps in, and attempts are then counted afresh.
    stint: int = 0
    #: Why the seat is paused or stuck.
    error: str = ""
    #: `dropout` or `absent`, if a machine holds a seat that was meant for a person.
    replaces: str = ""
    #: The money that the person had earned when they were replaced.
    bonus_at_handover: str = ""
    can_hand_back: bool = False
    #: The kind when the session was made, which a game may have told people.
    first_kind: str = "human"
    #: By the session's clock: from when a paused seat's page timer has stood still, since when
    #: its model has been out of reach, and when it is to try that model again by itself.
    paused_at: float | None = None
    holding_since: float | None = None
    retry_at: float | None = None
    #: A machine has ended on a page with no button, although more pages follow.
    is_at_dead_end: bool | None = None
    #: When a person's browser first opened the seat.
    came_at: float | None = None
    #: `gone`, `idle` or `silent`, until they are back: see `server/absence.py`.
    absence: str | None = None
    #: The first decision that they missed by being away, if they have made none since.
    left_on_page: int | None = None
    handed_over_on_page: int | None = None
    #: By the session's clock: until when a stand-in plays no further than others need it to.
    waits_until: float | None = None
    #: How the person's part ended, once that is final. Read it by `standing.ending_of`.
    ending: str | None = None
    #: What the seat was last told of the others: by the game, and in our notice of changes.
    told_sentence: str | None = None
    told_notice: str | None = None
    #: Counts the changes to those two.
    told_version: int | None = None
    told_on_page: int | None = None
    #: Another seat has changed since this one's page was drawn.
    told_is_stale: bool | None = None
    #: The page whose words changed while it was open.
    corrected_page: int | None = None
    #: The page on which they have kept someone waiting for nearly as long as is allowed.
    hurried_on_page: int | None = None
    #: Its person gets the help that `llm_help` names.
    has_help: bool | None = None
    #: The row of a persona table that the seat was dealt.
    traits: dict[str, str] | None = None
    #: Something in its session is spoiled, so its apps' code is followed.
    is_traced: bool | None = None
    #: The causes of what it has been shown that is spoiled. Read them by `spoiled.seen_by`.
    spoiled_by: list[list[Any]] | None = None

    @property
    def holds_for_an_answer(self) -> bool:
        """Tells whether it waits for the experimenter, before oTree puts in a value."""
        return self.state == "paused" and self.error.endswith(NO_RULE)

    @property
    def has_left(self) -> bool:
        """Tells whether its person counts as having left, as long as they do not come back."""
        has_missed = self.left_on_page and (self.state == "done" or self.absence)
        return bool(has_missed) or self.absence == "silent"

    @property
    def told(self) -> str:
        return " ".join(filter(None, (self.told_sentence, self.told_notice)))


_is_this_seat = seats.c.participant_code == bindparam("code")
_FIND = seats.select().where(_is_this_seat)
_UPDATE = seats.update().where(_is_this_seat)
_IN_STATE = (
    seats.select().where(seats.c.state == bindparam("wanted")).order_by(seats.c.id_in_session)
)
_READY = select([seats.c.participant_code, seats.c.stint, seats.c.session_code]).where(
    seats.c.state == "ready"
)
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
_RELEASE_COHORT = _RELEASE.where(or_(seats.c.cohort == bindparam("number"), seats.c.cohort == 0))
_OF_COHORT = _OF_SESSION.where(seats.c.cohort == bindparam("number"))
_REPLACEMENTS = _OF_COHORT.where(seats.c.kind != seats.c.first_kind)
_PEOPLE = _OF_COHORT.where(seats.c.kind == "human")
_ABSENT = seats.select().where(and_(seats.c.state == "present", seats.c.absence != ""))
_RECRUITS = _IN_STATE.params(wanted="present").where(
    and_(
        seats.c.came_at.isnot(None),
        func.coalesce(seats.c.absence, "") == "",
        seats.c.participant_code.in_(select([visitors.c.participant_code])),
    )
)
_TURNED_AWAY = select([seats.c.participant_code]).where(
    and_(seats.c.session_code == bindparam("session"), seats.c.ending == "turned_away")
)
_in_cohort = and_(
    seats.c.session_code == bindparam("session"), seats.c.cohort == bindparam("number")
)
_STALE = seats.update().where(and_(_in_cohort, seats.c.kind == "human")).values(told_is_stale=True)
_ONE = select([seats.c.id_in_session]).where(_in_cohort).limit(1)
_ONE_REPLACED = _ONE.where(seats.c.kind != seats.c.first_kind)
_ONE_ENDED = _ONE.where(seats.c.ending != "")
_ONE_RETURNABLE = _ONE.where(seats.c.can_hand_back)
_FIRST_KINDS = (
    select([seats.c.first_kind, func.count()])
    .where(seats.c.session_code == bindparam("session"))
    .group_by(seats.c.first_kind)
)
_KINDS = select([seats.c.kind, func.count()]).where(_in_cohort).group_by(seats.c.kind)
_FLAG = _UPDATE.where(
    or_(seats.c.saw_missing_at.is_(None), seats.c.saw_missing_at > bindparam("index"))
).values(saw_missing_at=bindparam("index"))


def add(new_seats: Iterable[Seat]) -> None:
    execute(seats.insert(), *map(vars, new_seats))


def find(participant_code: str) -> Seat | None:
    def read() -> Seat | None:
        return next(iter(_seats(_FIND, code=participant_code)), None)

    # One page asks for its seat a dozen times.
    return remembered(seats, participant_code, read)


def of_session(session_code: str) -> list[Seat]:
    return _seats(_OF_SESSION, session=session_code)


def numbered(session_code: str, number: int) -> Seat | None:
    return next((seat for seat in of_session(session_code) if seat.id_in_session == number), None)


def _seats(query: Any, **params: object) -> list[Seat]:
    # The console reads a thousand at a time, and a frozen class sets each field slowly.
    names, seated = seats.c.keys(), []
    for row in fetch(query, **params):
        seated.append(seat := object.__new__(Seat))
        vars(seat).update(zip(names, row, strict=True))
    return seated


def count_kinds(seat: Seat) -> Counter[str]:
    """Counts how many seats of each kind this one's cohort has."""
    rows = execute(_KINDS, session=seat.session_code, number=seat.cohort)
    return Counter(dict(rows.fetchall()))


def is_among_people_alone(seat: Seat) -> bool:
    """Tells whether people hold every seat of this one's cohort."""
    return count_kinds(seat).keys() <= {"human"}


def has_machines(session_code: str) -> bool:
    """Tells whether a machine holds or has held a seat of the session."""
    is_one = or_(seats.c.kind != "human", seats.c.can_hand_back)
    query = select([seats.c.id_in_session]).where(seats.c.session_code == session_code)
    return bool(fetch(query.where(is_one).limit(1)))


def count_first_kinds(session_code: str) -> Counter[str]:
    return Counter(dict(execute(_FIRST_KINDS, session=session_code).fetchall()))


def count_extra(session_code: str) -> int:
    is_extra = and_(seats.c.session_code == session_code, seats.c.is_extra)
    return int(execute(select([func.count()]).where(is_extra)).scalar())


def in_state(state: str) -> list[Seat]:
    return _seats(_IN_STATE, wanted=state)


def at_dead_ends() -> list[Seat]:
    return _seats(seats.select().where(and_(seats.c.is_at_dead_end, seats.c.state == "done")))


def ready_stints() -> list[tuple[str, int, str]]:
    """Gives the participant's code, the stint and the session's code of each ready seat."""
    return [tuple(row) for row in fetch(_READY)]


def of_cohort(seat: Seat) -> list[Seat]:
    rows = execute(_OF_COHORT, session=seat.session_code, number=seat.cohort)
    return [Seat(**row) for row in rows]


def codes_in_cohort(seat: Seat) -> Any:
    """Makes a query for the codes in this seat's cohort, to use within another query."""
    is_in_it = and_(seats.c.session_code == seat.session_code, seats.c.cohort == seat.cohort)
    return select([seats.c.participant_code]).where(is_in_it)


def replacements(seat: Seat) -> list[Seat]:
    """Gives the seats that this one may meet, and that have changed their kind."""
    found = _seats(_REPLACEMENTS, session=seat.session_code, number=seat.cohort)
    return [other for other in found if other.participant_code != seat.participant_code]


def people_in_cohort(seat: Seat) -> list[Seat]:
    return [Seat(**row) for row in execute(_PEOPLE, session=seat.session_code, number=seat.cohort)]


def turned_away(session_code: str) -> set[str]:
    """Gives the codes of the seats whose person found no group."""
    return {code for (code,) in fetch(_TURNED_AWAY, session=session_code)}


def recruits_at_play() -> list[Seat]:
    """Gives the seats of those who came by a lobby or with an id, and are not known to be away."""
    return _seats(_RECRUITS)


def absent() -> list[Seat]:
    return [Seat(**row) for row in execute(_ABSENT)]


def any_has_changed(seat: Seat) -> bool:
    """Tells whether a seat of this cohort has changed its kind, or its person's part has ended."""
    return _exists(_ONE_REPLACED, seat) or _exists(_ONE_ENDED, seat)


def any_can_return(seat: Seat) -> bool:
    """Tells whether a person in this cohort has been given their seat back, or could be."""
    return _exists(_ONE_RETURNABLE, seat)


def _exists(query: object, seat: Seat) -> bool:
    return bool(seat.cohort and fetch(query, session=seat.session_code, number=seat.cohort))


def mark_told_stale(seat: Seat) -> None:
    execute(_STALE, session=seat.session_code, number=seat.cohort)


def remove(participant_code: str) -> None:
    """Deletes the seat, and all that the journal holds under its participant's code."""
    logged = calls.store.table
    execute(logged.delete().where(logged.c.participant_code == participant_code))
    for table in seats.metadata.tables.values():
        if "participant_code" in table.c and table.c.participant_code.foreign_keys:
            execute(table.delete().where(table.c.participant_code == participant_code))


def release(session_code: str, cohort: int | None) -> None:
    """Start the held seats of a session, or of one cohort and of those with no people in them."""
    if cohort is None:
        execute(_RELEASE, session=session_code)
    else:
        execute(_RELEASE_COHORT, session=session_code, number=cohort)


def update(participant_code: str, **values: object) -> None:
    execute(_UPDATE, code=participant_code, **values)


def finish(participant_code: str, **more: object) -> None:
    update(participant_code, state="done", **more)
    calls.mark_left_over(participant_code)


def end_hold(seat: Seat) -> None:
    """End the seat's hold, since its own model has answered."""
    if seat.holding_since:
        update(seat.participant_code, holding_since=None, error="")


def flag_missing(participant_codes: Iterable[str], page_index: int) -> None:
    for code in participant_codes:
        execute(_FLAG, code=code, index=page_index)


def trace(session_code: str) -> None:
    execute(seats.update().where(seats.c.session_code == session_code).values(is_traced=True))


def is_a_machines(participant_code: str) -> bool:
    seat = find(participant_code)
    return seat is not None and seat.kind != "human"
