"""Collects the causes that one run of an app's code gives to cells, or takes from them.

No row is held here. oTree reads a row afresh once nothing holds it, and the app could tell.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from otree.database import db
from otree.models import Participant
from sqlalchemy.orm.attributes import instance_state

from llm_bots.otree_internals.tracing.cells import PAYOFF, StoredCell, cell_of


class Cause(NamedTuple):
    """A field of a form for which oTree has put in a value."""

    participant_code: str
    page_index: int
    field: str


Causes = frozenset[Cause]
NONE: Causes = frozenset()


class CauseChanges:
    """The causes of each cell as one run has changed them, before they are stored."""

    def __init__(self, stored: Callable[[StoredCell], Causes]) -> None:
        """Start with no changes. `stored(cell)` returns a cell's causes before the run."""
        self._stored = stored
        self._of_cells: dict[StoredCell, Causes] = {}
        #: The causes in rows that have no id yet, by SQLAlchemy's state of the row.
        self._of_unstored: dict[Any, dict[str, Causes]] = {}
        self._new_rows: set[tuple[str, int]] = set()

    def of(self, row: Any, field: str) -> Causes:
        if (cell := self._cell(row, field)) is None:
            return self._of_unstored.get(instance_state(row), {}).get(field, NONE)
        return self.of_cell(cell)

    def of_cell(self, cell: StoredCell) -> Causes:
        if cell in self._of_cells:
            return self._of_cells[cell]
        return NONE if cell[:2] in self._new_rows else self._stored(cell)

    def replace(self, row: Any, field: str, causes: Causes) -> None:
        if cell := self._cell(row, field):
            self._of_cells[cell] = causes
        else:
            self._of_unstored.setdefault(instance_state(row), {})[field] = causes
        if causes and field == PAYOFF:
            self.add_to(
                StoredCell(Participant.__table__.name, row.participant_id, "payoff"), causes
            )

    def add(self, row: Any, field: str, causes: Causes) -> None:
        self.replace(row, field, self.of(row, field) | causes)

    def add_to(self, cell: StoredCell, causes: Causes) -> None:
        if causes:
            self._of_cells[cell] = self.of_cell(cell) | causes

    def take(self) -> tuple[dict[StoredCell, Causes], set[tuple[str, int]]]:
        """Return the cells that may have changed and each new row's table and id, and reset."""
        if self._of_unstored:
            db._db.flush()
            self._note_ids()
        taken = self._of_cells, self._new_rows
        self._of_cells, self._new_rows = {}, set()
        return taken

    def _cell(self, row: Any, field: str) -> StoredCell | None:
        first = next(iter(self._of_unstored), None)
        cell = cell_of(row, field)
        if first and cell and (first.identity or instance_state(row) in self._of_unstored):
            self._note_ids()
        return cell

    def _note_ids(self) -> None:
        for state in [each for each in self._of_unstored if each.identity]:
            row = (state.class_.__table__.name, state.identity[0])
            self._new_rows.add(row)
            self._of_cells |= {
                StoredCell(*row, f): c for f, c in self._of_unstored.pop(state).items()
            }
