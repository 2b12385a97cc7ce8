"""Makes each of the journal's tables from its record, and reads and writes its rows.

A record's annotations are a stored format: a change that old rows cannot follow needs a migration.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from types import UnionType
from typing import Annotated, Any, Generic, Literal, TypeVar, Union, get_args, get_origin

import sqlalchemy as sa

from llm_bots.calls.schema import Json
from llm_bots.otree_internals.database import execute, metadata

Record = TypeVar("Record")
#: A text that may hold any character, such as a model's or a person's.
AnyText = Annotated[str, "stored as JSON"]
_TYPES = {str: sa.Text, int: sa.Integer, float: sa.Float, bool: sa.Boolean, bytes: sa.LargeBinary}


@dataclass(frozen=True)
class Rows(Generic[Record]):
    """A table, or some of its rows. A method that takes `**of` works on those with these values.

    Each statement is compiled once, so keep the result of `where` if it is used often.
    """

    table: Any
    #: The dataclass as which a row is read, or `None` for SQLAlchemy's own rows.
    record: Any = None
    order_by: Any = None
    conditions: tuple[Any, ...] = ()
    _statements: dict[tuple[object, ...], Any] = field(default_factory=dict, init=False)

    def where(self, *conditions: Any) -> "Rows[Record]":
        return replace(self, conditions=(*self.conditions, *conditions))

    def sorted_by(self, column: Any) -> "Rows[Record]":
        return replace(self, order_by=column)

    def all(self, **of: object) -> list[Record]:
        return self._records(self._run("all", self._select_records, of))

    def first(self, **of: object) -> Record | None:
        found = self._records(self._run("first", lambda: self._select_records().limit(1), of))
        return found[0] if found else None

    def select(self, *names: str, **of: object) -> list[Any]:
        """Gives these columns of each row."""
        return list(self._run(names, lambda: self._select(*names), of).fetchall())

    def values(self, name: str, /, **of: object) -> list[Any]:
        return [value for (value,) in self.select(name, **of)]

    def value(self, name: str, /, **of: object) -> Any:
        """Gives one column of the first row, or `None` if there is no row."""
        return next(iter(self.values(name, **of)), None)

    def exist(self, **of: object) -> bool:
        one = self._run("one", lambda: self._from(sa.literal_column("1")).limit(1), of)
        return one.first() is not None

    def count(self, **of: object) -> int:
        return int(self._run("count", lambda: self._from(sa.func.count()), of).scalar())

    def tally(self, *names: str, **of: object) -> list[Any]:
        """Gives each distinct set of these columns' values, in order, and then its count."""

        def query() -> Any:
            alike = [self.table.c[name] for name in names]
            return self._from(*alike, sa.func.count()).group_by(*alike).order_by(*alike)

        return list(self._run(("tally", names), query, of).fetchall())

    def add(self, *records: Record) -> None:
        """Stores new records. The database gives each its `id`, if the table has one."""
        self.insert(*({k: v for k, v in vars(each).items() if k != "id"} for each in records))

    def insert(self, *rows: dict[str, Any], **values: object) -> None:
        if ("insert",) not in self._statements:
            self._statements["insert",] = self.table.insert()
        execute(self._statements["insert",], *rows, **values)

    def change(self, values: Mapping[str, object], /, **of: object) -> int:
        """Sets these values, and gives the number of rows that have got them."""
        return int(self._run("update", self.table.update, of, **values).rowcount)

    def delete(self, **of: object) -> None:
        self._run("delete", self.table.delete, of)

    def _from(self, *columns: Any) -> Any:
        return sa.select(columns).select_from(self.table)

    def _select(self, *names: str) -> Any:
        return self._from(*(self.table.c[name] for name in names)).order_by(self.order_by)

    def _select_records(self) -> Any:
        named = fields(self.record) if self.record else self.table.c
        return self._select(*(each.name for each in named))

    def _records(self, result: Any) -> list[Record]:
        if self.record is None:
            return list(result.fetchall())
        # The console reads a thousand seats at a time, and a frozen class sets each field slowly.
        names, records = result.keys(), []
        for row in result.fetchall():
            records.append(record := object.__new__(self.record))
            vars(record).update(zip(names, row, strict=True))
        return records

    def _run(
        self, kind: object, make: Callable[[], Any], of: dict[str, object], /, **values: object
    ) -> Any:
        if (key := (kind, *of)) not in self._statements:
            equal = (self.table.c[name] == sa.bindparam(f"of_{name}") for name in of)
            self._statements[key] = make().where(sa.and_(sa.true(), *equal, *self.conditions))
        return execute(self._statements[key], **values, **{f"of_{k}": v for k, v in of.items()})


def table(name: str, /, *keys: Any, **hints: Any) -> Rows[Any]:
    """Makes a table with these keys and indexes, and a column of the right type for each hint."""
    columns = {key.name: key for key in keys if isinstance(key, sa.Column)}
    columns |= {n: sa.Column(n, _type_of(hint)) for n, hint in hints.items() if n not in columns}
    indexes = (key for key in keys if isinstance(key, sa.Index))
    made = sa.Table(f"llm_bots_{name}", metadata, *columns.values(), *indexes)
    return Rows(made, order_by=made.c.get("id"))


def table_of(record: type[Record], name: str, /, *keys: Any, **more: Any) -> Rows[Record]:
    """Makes a `table` with a column for each field of a dataclass, as which its rows are read."""
    hints = {each.name: each.type for each in fields(record)}  # type: ignore[arg-type]
    return replace(table(name, *keys, **hints, **more), record=record)


def _type_of(hint: Any) -> Any:
    hint = get_args(hint)[0] if get_origin(hint) in (Union, UnionType) else hint
    return sa.Text if get_origin(hint) is Literal else _TYPES.get(hint, Json)


# Rows refer to codes, not ids: SQLite gives a deleted session's ids to the next one.
def session_column(**options: bool) -> Any:
    target = sa.ForeignKey("otree_session.code", ondelete="CASCADE")
    return sa.Column("session_code", sa.String(16), target, nullable=False, **options)


def participant_column(*, primary_key: bool = True) -> Any:
    target = sa.ForeignKey("otree_participant.code", ondelete="CASCADE")
    return sa.Column("participant_code", sa.String(16), target, primary_key=primary_key)


def id_column() -> Any:
    return sa.Column("id", sa.Integer, primary_key=True)


def one_a_page() -> list[Any]:
    """Makes the keys of a table with one row for each participant and page."""
    page = sa.Column("page_index", sa.Integer, primary_key=True)
    return [participant_column(), page, session_column(index=True)]


def many_a_page(name: str) -> list[Any]:
    """Makes the keys of a table with any number of rows for each participant and page."""
    page = sa.Column("page_index", sa.Integer)
    index = sa.Index(f"llm_bots_{name}_page", "participant_code", "page_index")
    return [id_column(), participant_column(primary_key=False), page, index]
