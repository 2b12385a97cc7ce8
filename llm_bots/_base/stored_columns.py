"""Brings a table that an earlier version stored up to today's columns."""

from typing import Any

from sqlalchemy import inspect


def add_columns_of(table: Any, connection: Any) -> list[str]:
    """Adds the columns that the stored table lacks, and gives their names."""
    stored = {column["name"] for column in inspect(connection).get_columns(table.name)}
    missing = [column for column in table.columns if column.name not in stored]
    quote = connection.dialect.identifier_preparer.quote
    for column in missing:
        kind = column.type.compile(connection.dialect)
        connection.execute(
            f"ALTER TABLE {quote(table.name)} ADD COLUMN {quote(column.name)} {kind}"
        )
    return [column.name for column in missing]
