"""Joins tables of text, in which an empty cell is the empty text."""

from collections.abc import Iterable

import pandas as pd


def stacked(frames: Iterable[pd.DataFrame], columns: Iterable[str] = ()) -> pd.DataFrame:
    """Puts the tables one below the other. A column that a table lacks is empty there."""
    empty = pd.DataFrame(columns=list(columns), dtype=object)
    return pd.concat([empty, *frames], ignore_index=True).astype(object).fillna("").copy()


def looked_up(rows: pd.DataFrame, table: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Finds, for each row, the first filled cell in each of the table's other columns."""
    firsts = table.mask(table == "").groupby(key, sort=False).first().copy().reset_index()
    found = rows[key].astype(object).merge(firsts.astype(object), "left", key)
    return found.drop(columns=key).fillna("").set_axis(rows.index)


def filled(
    rows: pd.DataFrame, table: pd.DataFrame, key: list[str], names: Iterable[str]
) -> pd.DataFrame:
    """Fills the empty cells of these columns from the table's rows with the same key."""
    names = [name for name in dict.fromkeys(names) if name in table and name not in key]
    names = [name for name in names if name not in rows or (rows[name] == "").any()]
    if not names or table.empty:
        return rows
    found = looked_up(rows, table[[*key, *names]], key)
    known = [name for name in names if name in rows]
    found[known] = rows[known].mask(rows[known] == "", found[known])
    order = dict.fromkeys([*rows, *names])
    # Without the copy, each column stays a block of its own, and pandas warns of it.
    return pd.concat([rows.drop(columns=known), found], axis=1)[list(order)].copy()


def has_key(rows: pd.DataFrame, table: pd.DataFrame, key: list[str]) -> pd.Series:
    known = set(zip(*(table[name] for name in key), strict=True))
    own = zip(*(rows[name] for name in key), strict=True)
    return pd.Series([each in known for each in own], rows.index, dtype=bool)
