"""Keeps the sessions' calls in oTree's database. Every function here runs under the lock."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sqlalchemy import ForeignKeyConstraint, and_, func, select

from llm_bots.calls.record import DOUBTFUL, FORM, OVERDUE, Call, Series
from llm_bots.calls.schema import call_table, piece_table
from llm_bots.calls.store import CallStore
from llm_bots.otree_internals.database import execute, metadata

# No foreign key to the participant: a trial of the settings has none.
calls = call_table(
    metadata, ForeignKeyConstraint(["session_code"], ["otree_session.code"], ondelete="CASCADE")
)
_of_a_seat = ForeignKeyConstraint(
    ["participant_code"], ["otree_participant.code"], ondelete="CASCADE"
)
store = CallStore(calls, piece_table(metadata, _of_a_seat), execute)
save = store.save

_TOTALS = [
    func.count().label("calls"),
    func.count(calls.c.cost_usd).label("priced"),
    *(
        func.coalesce(func.sum(calls.c[name]), 0).label(name)
        for name in ("input_tokens", "output_tokens", "cost_usd")
    ),
]


def add_trials(session_code: str, trials: Iterable[Call]) -> None:
    """Logs the calls that tried a model's settings, before there was a session to log them in."""
    for call in trials:
        store.add(replace(call, session_code=session_code))


def of_page(participant_code: str, page_index: int, series: Series = FORM) -> list[Call]:
    return store.find(participant_code=participant_code, page_index=page_index, **series._asdict())


def mark_late(participant_code: str, page_index: int) -> None:
    """Notes that the replies which the seat holds for this page will not be submitted."""
    place = {"participant_code": participant_code, "page_index": page_index}
    store.change({"outcome": "late"}, outcome="answered", **place)


def mark_overdue(call: Call) -> None:
    store.change({"error": OVERDUE}, id=call.id, outcome="pending")


def mark_superseded(call: Call) -> None:
    for outcome in ("answered", "late"):
        store.change({"outcome": "superseded"}, id=call.id, outcome=outcome)


def totals(session_code: str) -> dict[str, Any]:
    """Counts a session's `calls` and its `priced` ones, and sums their tokens and known cost."""
    query = select(_TOTALS).where(calls.c.session_code == session_code)
    return dict(execute(query).first())


def by_seat(session_code: str) -> dict[str, dict[str, Any]]:
    """Gives the `totals` of each participant."""
    query = select([calls.c.participant_code, *_TOTALS]).where(calls.c.session_code == session_code)
    rows = execute(query.group_by(calls.c.participant_code))
    names = rows.keys()
    return {row[0]: dict(zip(names, row, strict=True)) for row in rows.fetchall()}


def last_error(session_code: str) -> str:
    """Gives the provider's words on the session's latest failed call."""
    failed = and_(
        calls.c.session_code == session_code,
        calls.c.error_kind.in_(["transient", "overflow", "invalid", DOUBTFUL]),
    )
    query = select([calls.c.error]).where(failed).order_by(calls.c.started_at.desc()).limit(1)
    return str(execute(query).scalar() or "")
