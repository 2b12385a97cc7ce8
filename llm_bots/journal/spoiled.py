"""Keeps what rests on a value that nobody chose: the app's cells, and seats that saw one.

oTree puts such a value in for a missing decision. From then on, the code of that session's apps is
followed, and whatever it computes or shows from a spoiled cell is spoiled in turn.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from sqlalchemy import and_, bindparam, func, not_, select

from llm_bots.journal import seats
from llm_bots.journal.seats import Seat
from llm_bots.journal.tables import decisions, spoiled_cells
from llm_bots.otree_internals.database import execute, fetch, remembered
from llm_bots.otree_internals.hooks.submissions import Submission
from llm_bots.otree_internals.tracing import cells
from llm_bots.otree_internals.tracing.cells import StoredCell
from llm_bots.otree_internals.tracing.changes import NONE, Cause, Causes
from llm_bots.otree_internals.tracing.flow import Flow

#: The `missing_reason` of a form that was not put to a model, as its seat was spoiled.
NOT_BOUGHT = "spoiled"
# In a large session, every cell could otherwise come to name every timeout.
_MOST_CAUSES_KEPT = 20

_columns = spoiled_cells.c
_of_session = _columns.session_code == bindparam("session")
_of_row = and_(_columns.holder == bindparam("table"), _columns.row_id == bindparam("id"))
_OF_FIELD = select([_columns.row_id, _columns.causes]).where(
    and_(_of_session, _columns.holder == bindparam("table"), _columns.field == bindparam("name"))
)
_INSERT = spoiled_cells.insert()
_CLEAR_ROW = spoiled_cells.delete().where(_of_row)
_CLEAR = _CLEAR_ROW.where(_columns.field == bindparam("name"))
_NOTE_LOST = (
    decisions.update()
    .where(decisions.c.participant_code == bindparam("code"))
    .where(decisions.c.page_index == bindparam("index"))
    .values(lost=True)
)


def accepts_zeros(config: Mapping[str, Any]) -> bool:
    """Tells whether oTree's zeros count as data, as in a session from before the setting."""
    return bool(config.get("llm_accept_zeros", True))


def causes_of(session_code: str, cell: StoredCell) -> Causes:
    def read() -> dict[int, Causes]:
        rows = fetch(_OF_FIELD, session=session_code, table=cell.table, name=cell.field)
        return {row_id: _as_causes(causes) for row_id, causes in rows}

    key = f"{session_code} {cell.table} {cell.field}"
    return remembered(spoiled_cells, key, read).get(cell.row_id, NONE)


def seen_by(seat: Seat) -> Causes:
    return _as_causes(seat.spoiled_by or ())


def in_pay_of(seat: Seat, participant: Any) -> Causes:
    cell = cells.cell_of(participant, "payoff") if seat.is_traced else None
    return causes_of(seat.session_code, cell) if cell else NONE


def _as_causes(stored: Iterable[list[Any]]) -> Causes:
    return frozenset(Cause(*each) for each in stored)


def _first(causes: Causes) -> list[Cause]:
    return sorted(causes, key=lambda cause: (cause.page_index, cause))[:_MOST_CAUSES_KEPT]


def note_form(seat: Seat, form: Submission, put_in: Iterable[str], *, is_cause: bool) -> None:
    """Mark the fields that oTree has `put_in`, and the answers of a seat that is spoiled."""
    seen, code = seen_by(seat), seat.participant_code
    for name in form.answered() if seat.is_traced else ():
        _store(seat, cells.cell_of(form.row, name), seen, is_answer=name not in form.missing_fields)
    for name in put_in:
        own = {Cause(code, form.page_index, name)} if is_cause else set()
        _store(seat, cells.cell_of(form.row, name), seen | own)
    if put_in and not seat.is_traced:
        seats.trace(seat.session_code)


def _store(seat: Seat, cell: StoredCell | None, causes: Causes, *, is_answer: bool = False) -> None:
    assert cell is not None
    execute(_CLEAR, table=cell.table, id=cell.row_id, name=cell.field)
    if causes:
        execute(
            _INSERT,
            session_code=seat.session_code,
            participant_code=cells.owner_of(cell),
            holder=cell.table,
            row_id=cell.row_id,
            field=cell.field,
            causes=_first(causes),
            is_answer=is_answer,
        )


def note_lost(causes: Causes) -> None:
    for code, index in {cause[:2] for cause in causes}:
        execute(_NOTE_LOST, code=code, index=index)


class JournalTracer:
    """Stores in the journal what `tracing.entries` finds to be spoiled."""

    def begin(self, participant_code: str, *, is_their_act: bool = False) -> Flow | None:
        seat = seats.find(participant_code)
        if seat is None or not seat.is_traced:
            return None
        return Flow(partial(causes_of, seat.session_code), seen_by(seat) if is_their_act else NONE)

    def keep(self, participant_code: str, flow: Flow, forgiven: Causes = NONE) -> None:
        seat = seats.find(participant_code)
        assert seat is not None
        changed, new_rows = flow.changes.take()
        # SQLite gives the id of a deleted row, such as a group, to the next.
        for table, row_id in new_rows:
            execute(_CLEAR_ROW, table=table, id=row_id)
        changed = {
            cell: causes - forgiven
            for cell, causes in changed.items()
            if cell.field != cells.GROUP_NUMBER and (causes or causes_of(seat.session_code, cell))
        }
        for cell, causes in changed.items():
            if cell.field == cells.GROUP:  # whom they meet rests on it
                self.show(cells.owner_of(cell) or "", causes)
            else:
                _store(seat, cell, causes)
        note_lost(NONE.union(*changed.values()))

    def show(self, participant_code: str, causes: Causes) -> None:
        seat = seats.find(participant_code) if causes else None
        if seat and (new := causes - seen_by(seat)):
            seats.update(participant_code, spoiled_by=_first(new | seen_by(seat)))
            note_lost(new)


def computed_cells(session_code: str | None) -> dict[str, set[StoredCell]]:
    """Gives by session the spoiled cells that hold nobody's answer. `None` is every session."""
    query = select([_columns.session_code, _columns.holder, _columns.row_id, _columns.field])
    query = query.where(_columns.session_code == session_code) if session_code else query
    found: dict[str, set[StoredCell]] = {}
    for code, *cell in execute(query.where(not_(_columns.is_answer))):
        found.setdefault(code, set()).add(StoredCell(*cell))
    return found


def loss_in(session_code: str) -> str:
    """Says in a sentence how much is spoiled, or nothing if no decision is `lost`."""
    own = decisions.c.session_code == session_code
    reason = decisions.c.missing_reason
    causes = select([reason, func.count()]).where(and_(own, decisions.c.lost)).group_by(reason)
    reasons = dict(fetch(causes.order_by(reason)))
    if not reasons:
        return ""
    made = select([func.count()]).where(and_(own, decisions.c.is_decision))
    total, later = (execute(q).scalar() for q in (made, made.where(decisions.c.spoiled)))
    stored = select([func.count()]).where(_of_session).where(not_(_columns.is_answer))
    why = ", ".join(f"{count} {reason or 'unseen'}" for reason, count in reasons.items())
    missing, values = sum(reasons.values()), execute(stored, session=session_code).scalar()
    return (
        f"The app has no rule for {missing} missing "
        f"decision{'' if missing == 1 else 's'} ({why}). That has spoiled {values} stored "
        f"value{'' if values == 1 else 's'}, and {later} more of the {total} decisions."
    )
