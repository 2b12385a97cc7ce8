"""Keeps who decided each form, and in which circumstances."""

from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import Text, and_, bindparam, func, literal, select

from llm_bots._base.apps import app_of
from llm_bots.calls.record import Call
from llm_bots.journal import seats, tables
from llm_bots.journal.seats import Seat
from llm_bots.journal.tables import AnyText
from llm_bots.otree_internals.database import execute, fetch

DecidedBy = Literal["human", "llm", "baseline", "agent", "replay", "missing"]

_LONGEST_CHARTED = 350


@dataclass(frozen=True)
class Decision:
    participant_code: str
    session_code: str
    page_index: int
    app: str
    round_number: int
    page: str
    is_decision: bool
    form_model: str
    decided_by: DecidedBy
    #: The kind of seat at the time, and whom a machine in it had replaced.
    seat: str
    replaces: str
    #: Why the seat's own model did not decide, if the session's fallback was asked.
    fallback: str
    model: str
    model_version: AnyText
    reasoning: AnyText
    #: The answer as JSON, by the options' labels, with a model's explanations.
    answer: AnyText
    missing_reason: str
    missing_fields: list[str]
    #: The labels as they were listed, for each field whose options were shuffled.
    option_order: dict[str, list[str]]
    changes: list[str]
    #: What the seat's pages had last said about the other participants.
    told_about_others: str | None = None
    #: Each field's stored value, and its option's label. Earlier releases kept neither.
    fields: dict[str, list[Any]] | None = None
    #: How often the page sent the form back with an error.
    rejections: int | None = None
    is_quiz: bool | None = None
    passed: bool | None = None
    #: The help that a person had, and the counts of `llm_record_typing`, by the export's columns.
    help: dict[str, Any] | None = None
    typing: dict[str, int] | None = None
    #: The seat had been shown something that rests on a value which nobody chose.
    spoiled: bool | None = None
    #: It is missing, and has either spoiled something or is a loss in itself: see `recording.py`.
    lost: bool | None = None
    #: Whom it was made among, and the help on offer. Earlier releases kept neither.
    partners: str | None = None
    help_offered: str | None = None
    #: Under `llm_probabilities`: each posted value's probability, and the share that was valid.
    probabilities: dict[str, float] | None = None
    valid_share: float | None = None


@dataclass(frozen=True)
class Note:
    """Holds what a machine's seat sends along with its form, or in place of one."""

    decided_by: DecidedBy
    model: str
    reasoning: str = ""
    answer: str = ""
    missing_reason: str = ""
    fallback: str = ""
    option_order: dict[str, list[str]] = field(default_factory=dict)
    call: Call | None = None
    #: The answer was to let the time run out, so what oTree stores for that stands.
    waited: bool = False
    #: By the name of the one field that the model was asked for.
    probabilities: dict[str, dict[str, float]] = field(default_factory=dict)
    valid_share: float | None = None


rows = tables.table_of(Decision, "decision", *tables.one_a_page())
_decision, _seat = rows.table.c, seats.rows.table.c
_made = rows.where(_decision.is_decision, _decision.decided_by != "missing")
_EARLIER_HOLDERS = select(
    [
        *(_decision[n] for n in ("participant_code", "page_index", "app", "round_number")),
        *(_decision.seat, _decision.decided_by, _seat.kind),
    ]
).where(
    and_(
        _seat.session_code == bindparam("session"),
        _seat.cohort == bindparam("number"),
        _seat.stint > 0,
        _decision.participant_code == _seat.participant_code,
        _decision.seat != _seat.kind,
        *_made.conditions,
    )
)


def was_asked(participant_code: str) -> bool:
    """Tells whether the seat has left any page with a decision on it."""
    return rows.exist(participant_code=participant_code, is_decision=True)


def any_in_cohort_before(seat: Seat, page_index: int) -> bool:
    """Tells whether a seat of this one's cohort has left an earlier page with a decision on it."""
    is_theirs = _decision.participant_code.in_(seats.codes_in_cohort(seat))
    return rows.where(is_theirs, _decision.page_index < page_index).exist(is_decision=True)


def made_by(participant_code: str) -> list[tuple[int, str, int]]:
    """Gives the page index, app and round of each decision of this seat that is not missing."""
    return _made.select("page_index", "app", "round_number", participant_code=participant_code)


def answers_of(participant_code: str) -> dict[int, str]:
    return dict(rows.select("page_index", "answer", participant_code=participant_code))


def decision_of(player: Any, page: str) -> Decision | None:
    """Gives the record of this player's form on the page of that name, once it is submitted."""
    place = {"app": app_of(player), "round_number": player.round_number, "page": page}
    return rows.first(participant_code=player.participant.code, **place)


def on_page(participant_code: str, page_index: int) -> Decision | None:
    return rows.first(participant_code=participant_code, page_index=page_index)


def of_session(session_code: str) -> list[Decision]:
    return rows.sorted_by(_decision.page_index).all(session_code=session_code)


def latest(participant_code: str) -> Decision | None:
    last_first = rows.sorted_by(_decision.page_index.desc())
    return last_first.first(participant_code=participant_code, is_decision=True)


def of_earlier_holders(seat: Seat) -> list[Any]:
    """Gives this cohort's decisions whose `seat` is not the `kind` that now holds it."""
    return fetch(_EARLIER_HOLDERS, session=seat.session_code, number=seat.cohort)


def count_answers(session_code: str, app: str, *, by_seat: bool) -> list[Any]:
    """Rows of page, round, who decided, the fields as JSON, the seat's code or "", and a count.

    Long forms and long texts are left out, as no chart could show them.
    """
    # Earlier releases kept only the answer.
    given = func.coalesce(_decision.fields, _decision.answer, type_=Text)
    alike = [_decision.page, _decision.round_number, _decision.decided_by, given]
    code = _decision.participant_code if by_seat else literal("")
    counted = and_(
        _decision.session_code == session_code,
        _decision.app == app,
        *_made.conditions,
        _decision.spoiled.isnot(True),
        func.length(given) <= _LONGEST_CHARTED,
    )
    groups = [*alike, code] if by_seat else alike
    query = select([*alike, code, func.count()]).where(counted).group_by(*groups)
    return list(execute(query.order_by(func.min(_decision.page_index))))


def makers(session_code: str) -> list[Any]:
    """Gives each distinct way in which a seat of the session has had a decision made."""
    names = ("participant_code", "seat", "decided_by", "replaces", "fallback")
    return _made.tally(*names, session_code=session_code)
