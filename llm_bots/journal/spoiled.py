"""Keeps what rests on a value that nobody chose: the app's cells, and seats that saw one.

oTree puts such a value in for a missing decision. From then on, the code of that session's apps is
followed, and whatever it computes or shows from a spoiled cell is spoiled in turn.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from sqlalchemy import Column, Index, Integer, String, Text

from llm_bots.journal import decisions, seats, tables
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals.database import remembered
from llm_bots.otree_internals.hooks.submissions import Submission
from llm_bots.otree_internals.tracing import cells
from llm_bots.otree_internals.tracing.cells import StoredCell
from llm_bots.otree_internals.tracing.changes import NONE, Cause, Causes
from llm_bots.otree_internals.tracing.flow import Flow

#: The `missing_reason` of a form that was not put to a model, as its seat was spoiled.
NOT_BOUGHT = "spoiled"
# In a large session, every cell could otherwise come to name every timeout.
_MOST_CAUSES_KEPT = 20

# A cell of an app's own tables, or an entry of `vars`, that rests on a value which nobody chose.
_rows = tables.table(
    "spoiled_cell",
    Column("holder", String(200), primary_key=True),
    Column("row_id", Integer, primary_key=True, autoincrement=False),
    Column("field", Text, primary_key=True),
    tables.session_column(),
    tables.participant_column(primary_key=False),
    Index("llm_bots_spoiled_cell_field", "session_code", "holder", "field"),
    causes=list,
    is_answer=bool,
)


def accepts_zeros(config: Mapping[str, Any]) -> bool:
    """Tells whether oTree's zeros count as data, as in a session from before the setting."""
    return bool(config.get("llm_accept_zeros", True))


def causes_of(session_code: str, cell: StoredCell) -> Causes:
    def read() -> dict[int, Causes]:
        of = {"session_code": session_code, "holder": cell.table, "field": cell.field}
        return {
            row_id: _as_causes(causes) for row_id, causes in _rows.select("row_id", "causes", **of)
        }

    key = f"{session_code} {cell.table} {cell.field}"
    return remembered(_rows.table, key, read).get(cell.row_id, NONE)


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
        seats.rows.change({"is_traced": True}, session_code=seat.session_code)


def _store(seat: Seat, cell: StoredCell | None, causes: Causes, *, is_answer: bool = False) -> None:
    assert cell is not None
    place = {"holder": cell.table, "row_id": cell.row_id, "field": cell.field}
    _rows.delete(**place)
    if causes:
        whose = {"session_code": seat.session_code, "participant_code": cells.owner_of(cell)}
        _rows.insert(place | whose | {"causes": _first(causes), "is_answer": is_answer})


def note_lost(causes: Causes) -> None:
    for code, index in {cause[:2] for cause in causes}:
        decisions.rows.change({"lost": True}, participant_code=code, page_index=index)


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
        for holder, row_id in new_rows:
            _rows.delete(holder=holder, row_id=row_id)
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


def hidden_cells(session_code: str | None) -> set[StoredCell]:
    """Gives the cells that exports leave empty: spoiled ones that hold nobody's answer.

    `None` is every session. Where people alone have played, all stands, as in oTree.
    """
    of = {"session_code": session_code} if session_code else {}
    found = _rows.select("session_code", "holder", "row_id", "field", is_answer=False, **of)
    with_machines = set(filter(seats.has_machines, {row.session_code for row in found}))
    return {StoredCell(*cell) for code, *cell in found if code in with_machines}


def loss_in(session_code: str) -> str:
    """Says in a sentence how much is spoiled, or nothing if no decision is `lost`."""
    reasons = dict(decisions.rows.tally("missing_reason", session_code=session_code, lost=True))
    if not reasons:
        return ""
    made = partial(decisions.rows.count, session_code=session_code, is_decision=True)
    total, later = made(), made(spoiled=True)
    why = ", ".join(f"{count} {reason or 'unseen'}" for reason, count in reasons.items())
    missing, values = sum(reasons.values()), _rows.count(session_code=session_code, is_answer=False)
    return (
        f"The app has no rule for {missing} missing "
        f"decision{'' if missing == 1 else 's'} ({why}). That has spoiled {values} stored "
        f"value{'' if values == 1 else 's'}, and {later} more of the {total} decisions."
    )
