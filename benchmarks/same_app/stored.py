"""Reads what was stored, from the database itself and from oTree's exports, as cells."""

import base64
import io
import pickle
import sqlite3
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import psycopg2  # type: ignore[import-untyped]

from benchmarks.same_app.records import Place

_SQLITE_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"
_POSTGRES_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"

#: Stock stores page times in batches, so the rows of their export are compared. The queue holds the
#: timeouts that are still to come, and those are compared by letting timers run out.
_JUDGED_BY_THEIR_EFFECT = ("otree_pagetimebatch", "otree_taskqueuemessage")

Tables = dict[str, list[dict[str, Any]]]


class _Unpickler(pickle.Unpickler):
    """Gives `Currency('10')` and the like as words, since their classes need a running project."""

    def find_class(self, module: str, name: str) -> Any:
        return lambda *arguments: (f"{module}.{name}", *arguments)


def _unpickled(text: str) -> Any:
    return _Unpickler(io.BytesIO(base64.b64decode(text))).load()


def read_tables(folder: Path, postgres_url: str | None) -> Tables:
    """Every row of every table, in the order of their ids."""
    connection = (
        psycopg2.connect(postgres_url) if postgres_url else sqlite3.connect(folder / "db.sqlite3")
    )
    tables = {}
    with closing(connection):
        cursor = connection.cursor()
        cursor.execute(_POSTGRES_TABLES if postgres_url else _SQLITE_TABLES)
        for (table,) in sorted(cursor.fetchall()):
            cursor.execute(f'SELECT * FROM "{table}"')
            names = [column[0] for column in cursor.description]
            rows = [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
            tables[table] = sorted(rows, key=lambda row: row.get("id", 0))
    return tables


def cells_of_tables(
    tables: Tables, session_code: str, own_apps: list[str], all_apps: set[str]
) -> dict[Place, str]:
    """The cells of one session. A row that belongs to no session counts for each."""
    [session] = (row["id"] for row in tables["otree_session"] if row["code"] == session_code)
    owners = {row["id"]: row["session_id"] for row in tables["otree_participant"]}
    cells = {}
    for table, rows in tables.items():
        source, app = f"table {table}", table.rpartition("_")[0]
        if app in all_apps and app not in own_apps:
            continue
        cells[Place(source, "", "exists")] = "yes"
        if (app != "otree" and app not in own_apps) or table in _JUDGED_BY_THEIR_EFFECT:
            continue
        key = "id" if table == "otree_session" else "session_id"
        own = [
            r
            for r in rows
            if (r.get(key) or owners.get(r.get("participant_id"))) in (session, None)
        ]
        for number, row in enumerate(own, 1):
            # The ids of oTree's logs depend on how the cases of a server took turns.
            is_a_log = app == "otree" and table not in ("otree_session", "otree_participant")
            for column, value in _columns(row).items():
                if not (is_a_log and column == "id"):
                    cells[Place(source, f"row {number}", column)] = repr(value)
    return cells


def _columns(row: dict[str, Any]) -> dict[str, Any]:
    columns = dict(row)
    if "_vars" in columns:
        columns["_vars"] = _unpickled(columns["_vars"])
    if "_anonymous_code" in columns:
        config = _unpickled(columns.pop("config"))
        columns |= {f"config.{key}": value for key, value in config.items()}
    return columns


def cells_of_export(name: str, rows: list[dict[str, str]]) -> dict[Place, str]:
    cells = {Place(f"export {name}", "", "header"): "\n".join(rows[0])} if rows else {}
    for number, row in enumerate(rows, 1):
        cells |= {Place(f"export {name}", f"row {number}", key): text for key, text in row.items()}
    return cells


def with_waits_sorted(page_times: list[dict[str, str]]) -> list[dict[str, str]]:
    """oTree lists those who leave a wait page together by a query with no ORDER BY."""
    runs = groupby(page_times, lambda row: row["is_wait_page"] == "1" and row["page_index"])
    return [
        row
        for is_a_wait, rows in runs
        for row in (
            sorted(rows, key=itemgetter("participant_id_in_session")) if is_a_wait else rows
        )
    ]


def without_apps(rows: list[dict[str, str]], apps: set[str]) -> list[dict[str, str]]:
    """The wide export has columns for every app of the project."""
    return [
        {key: text for key, text in row.items() if key.partition(".")[0] not in apps}
        for row in rows
    ]
