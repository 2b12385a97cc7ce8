"""Keeps the values of some cells out of an export."""

import csv
import io
import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import Any, TextIO

import otree.export
from otree.database import AnyModel, db

from llm_bots._base.csv_files import copy_rows
from llm_bots.otree_internals import snapshots
from llm_bots.otree_internals.patching import Hook, around, replace
from llm_bots.otree_internals.repairs.transactions import without_a_trace
from llm_bots.otree_internals.scopes import holding
from llm_bots.otree_internals.tracing import cells
from llm_bots.otree_internals.tracing.cells import StoredCell
from llm_bots.settings.games import in_session

logger = logging.getLogger("llm_bots")

#: Gives the cells to hide, in the session with that code or in all.
Hidden = Callable[[str | None], Collection[StoredCell]]
_Rows = list[list[str]]

_FAR = 1_000_003
_hidden: ContextVar[Collection[StoredCell]] = ContextVar("hidden", default=())


@dataclass
class _Replacing:
    """A `Watcher` that gives readers `other(row, field, value)` for the hidden cells."""

    hidden: Collection[StoredCell]
    other: Callable[[Any, str, Any], Any]
    met: set[StoredCell] = field(default_factory=set)

    def read(self, row: Any, field: str, value: Any) -> Any:
        if (cell := cells.cell_of(row, field)) is None or cell not in self.hidden:
            return value
        self.met.add(cell)
        return self.other(row, field, value)

    def write(self, row: Any, field: str, value: Any) -> None:
        pass


@contextmanager
def emptied(hidden: Collection[StoredCell]) -> Iterator[None]:
    """Make the hidden cells read as `None` within the block."""
    as_none = cells.watched_by(_Replacing(hidden, lambda *_: None)) if hidden else nullcontext()
    with holding(_hidden, hidden), as_none:
        yield


def hide_in_exports(hidden_in: Hidden) -> None:
    """Hide cells in the Data tab and custom exports. Make oTree's files within `emptied`."""
    usual = vars(AnyModel)["values_dicts"].__func__

    def values(model: Any, *args: Any, **kwargs: Any) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = usual(model, *args, **kwargs)
        if hidden := _hidden.get():
            table, names = model.__table__.name, cells.fields_of(model)
            for row in rows:
                row |= {
                    name: None for name in names if StoredCell(table, row["id"], name) in hidden
                }
        return rows

    replace(AnyModel, "values_dicts", classmethod(values), Hook("Empties spoiled cells."))

    @around(otree.export, "get_rows_for_data_tab_app", Hook("Empties them in the Data tab."))
    def data_tab(original: Callable[[Any, str], Any], session: Any, app: str) -> Iterator[Any]:
        with emptied(hidden_in(session.code)):
            return iter(list(original(session, app)))

    @around(otree.export, "custom_export_app", Hook("Empties what a custom export makes of them."))
    def custom(
        original: Callable[..., None], app: str, file: TextIO, session_code: Any = None, **more: Any
    ) -> None:
        write = partial(original, app, session_code=session_code, **more)
        with in_session(None):  # an export may hold many
            if hidden := hidden_in(session_code):
                copy_rows(file, _without(hidden, write, app))
            else:
                write(file)


def _without(hidden: Collection[StoredCell], write: Callable[[TextIO], None], app: str) -> _Rows:
    """Return a custom export's rows, with every cell emptied that depends on a hidden one.

    The app's code would fail on empty values. So it gets others, and what changes is emptied.
    """
    as_stored = _Replacing(hidden, lambda _row, _field, value: value)
    real = _rows_of(write, as_stored)
    others = _with_other_values(as_stored.met, write, real) if as_stored.met else []
    if as_stored.met and len(others) < 2:
        for name in sorted({cell.field for cell in as_stored.met}):
            some = {cell for cell in as_stored.met if cell.field == name}
            others += (found := _with_other_values(some, write, real))
            if not found:
                logger.warning("A custom export of %s may hold spoiled values of %s.", app, name)
    return [
        [cell if all(rows[y][x] == cell for rows in others) else "" for x, cell in enumerate(row)]
        for y, row in enumerate(real)
    ]


def _with_other_values(
    hidden: Collection[StoredCell], write: Callable[[TextIO], None], real: _Rows
) -> list[_Rows]:
    """Return the export with higher values and with lower ones, where it keeps its shape."""
    found = []
    for sign in (1, -1):
        try:
            rows = _rows_of(write, _Replacing(hidden, partial(_other_value, sign)))
        except Exception:  # such as a value that is looked up in a table
            continue
        if list(map(len, rows)) == list(map(len, real)):
            found.append(rows)
    return found


def _rows_of(write: Callable[[TextIO], None], watcher: _Replacing) -> _Rows:
    with _forgetting(), cells.watched_by(watcher):
        write(text := io.StringIO(newline=""))
    csv.field_size_limit(2**31 - 1)
    return list(csv.reader(io.StringIO(text.getvalue(), newline="")))


def _forgetting() -> AbstractContextManager[None]:
    """Return a scope that forgets what an export stores, as it may store what it works out."""
    if not snapshots.is_in_use():
        return without_a_trace()
    db._db.expunge_all()
    return nullcontext()


def _other_value(sign: int, row: Any, field: str, value: Any) -> Any:
    column = type(row).__table__.c.get(field)
    options = getattr(column, "form_props", {}).get("choices") or ()
    allowed = [each[0] if isinstance(each, list | tuple) else each for each in options]
    if others := [each for each in allowed if each != value]:
        return others[0 if sign < 0 else -1]
    # By a different amount in each row, or a difference of two cells would stay the same.
    step = sign * (_FAR + hash(cells.cell_of(row, field)) % _FAR)
    return _moved(value, step)


def _moved(value: Any, step: int) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float | Decimal):
        return value + step
    if isinstance(value, dict):
        return {key: _moved(each, step) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_moved(each, step) for each in value]
    return f"{value} " if isinstance(value, str) else value
