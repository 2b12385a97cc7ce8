"""Records who sits where."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Index, and_, bindparam, func, or_, select

from llm_bots.journal import calls, tables, visitors
from llm_bots.journal.tables import AnyText
from llm_bots.otree_internals.database import execute, remembered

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
    persona_text: AnyText = ""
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
    error: AnyText = ""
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


_indexes = (
    Index("llm_bots_seat_state", "state"),
    Index("llm_bots_seat_cohort", "session_code", "cohort"),
)
rows = tables.table_of(
    Seat, "seat", tables.participant_column(), tables.session_column(index=True), *_indexes
)
_seat = rows.table.c
_in_order = rows.sorted_by(_seat.id_in_session)
_replaced = _in_order.where(_seat.kind != _seat.first_kind)
_ended = rows.where(_seat.ending != "")
_away = rows.where(_seat.absence != "")
_recruits = _in_order.where(
    _seat.came_at.isnot(None),
    func.coalesce(_seat.absence, "") == "",
    _seat.participant_code.in_(select([visitors.rows.table.c.participant_code])),
)
_FLAG = (
    rows.table.update()
    .where(_seat.participant_code == bindparam("code"))
    .where(or_(_seat.saw_missing_at.is_(None), _seat.saw_missing_at > bindparam("index")))
    .values(saw_missing_at=bindparam("index"))
)


def _cohort(seat: Seat) -> dict[str, object]:
    return {"session_code": seat.session_code, "cohort": seat.cohort}


def add(new_seats: Iterable[Seat]) -> None:
    rows.add(*new_seats)


def find(participant_code: str) -> Seat | None:
    # One page asks for its seat a dozen times.
    return remembered(
        rows.table, participant_code, lambda: rows.first(participant_code=participant_code)
    )


def of_session(session_code: str) -> list[Seat]:
    return _in_order.all(session_code=session_code)


def numbered(session_code: str, number: int) -> Seat | None:
    return next((seat for seat in of_session(session_code) if seat.id_in_session == number), None)


def count_kinds(seat: Seat) -> Counter[str]:
    """Counts how many seats of each kind this one's cohort has."""
    return Counter(dict(rows.tally("kind", **_cohort(seat))))


def is_among_people_alone(seat: Seat) -> bool:
    """Tells whether people hold every seat of this one's cohort."""
    return count_kinds(seat).keys() <= {"human"}


def has_machines(session_code: str) -> bool:
    """Tells whether a machine holds or has held a seat of the session."""
    return rows.where(or_(_seat.kind != "human", _seat.can_hand_back)).exist(
        session_code=session_code
    )


def count_first_kinds(session_code: str) -> Counter[str]:
    return Counter(dict(rows.tally("first_kind", session_code=session_code)))


def in_state(state: str) -> list[Seat]:
    return _in_order.all(state=state)


def at_dead_ends() -> list[Seat]:
    return rows.all(is_at_dead_end=True, state="done")


def of_cohort(seat: Seat) -> list[Seat]:
    return _in_order.all(**_cohort(seat))


def codes_in_cohort(seat: Seat) -> Any:
    """Makes a query for the codes in this seat's cohort, to use within another query."""
    is_in_it = and_(_seat.session_code == seat.session_code, _seat.cohort == seat.cohort)
    return select([_seat.participant_code]).where(is_in_it)


def replacements(seat: Seat) -> list[Seat]:
    """Gives the seats that this one may meet, and that have changed their kind."""
    found = _replaced.all(**_cohort(seat))
    return [other for other in found if other.participant_code != seat.participant_code]


def recruits_at_play() -> list[Seat]:
    """Gives the seats of those who came by a lobby or with an id, and are not known to be away."""
    return _recruits.all(state="present")


def absent() -> list[Seat]:
    return _away.all(state="present")


def any_has_changed(seat: Seat) -> bool:
    """Tells whether a seat of this cohort has changed its kind, or its person's part has ended."""
    return bool(seat.cohort) and any(some.exist(**_cohort(seat)) for some in (_replaced, _ended))


def any_can_return(seat: Seat) -> bool:
    """Tells whether a person in this cohort has been given their seat back, or could be."""
    return bool(seat.cohort) and rows.exist(**_cohort(seat), can_hand_back=True)


def mark_told_stale(seat: Seat) -> None:
    rows.change({"told_is_stale": True}, **_cohort(seat), kind="human")


def remove(participant_code: str) -> None:
    """Deletes the seat, and all that the journal holds under its participant's code."""
    logged = calls.store.table
    execute(logged.delete().where(logged.c.participant_code == participant_code))
    for each in rows.table.metadata.tables.values():
        if "participant_code" in each.c and each.c.participant_code.foreign_keys:
            execute(each.delete().where(each.c.participant_code == participant_code))


def release(session_code: str, cohort: int | None) -> None:
    """Start the held seats of a session, or of one cohort and of those with no people in them."""
    these = rows if cohort is None else rows.where(_seat.cohort.in_([cohort, 0]))
    these.change({"state": "ready"}, session_code=session_code, state="held")


def update(participant_code: str, **values: object) -> None:
    rows.change(values, participant_code=participant_code)


def finish(participant_code: str, **more: object) -> None:
    """Ends a seat. The replies that it still holds will not be submitted."""
    update(participant_code, state="done", **more)
    calls.store.change({"outcome": "late"}, outcome="answered", participant_code=participant_code)


def end_hold(seat: Seat) -> None:
    """End the seat's hold, since its own model has answered."""
    if seat.holding_since:
        update(seat.participant_code, holding_since=None, error="")


def flag_missing(participant_codes: Iterable[str], page_index: int) -> None:
    for code in participant_codes:
        execute(_FLAG, code=code, index=page_index)


def is_a_machines(participant_code: str) -> bool:
    seat = find(participant_code)
    return seat is not None and seat.kind != "human"
