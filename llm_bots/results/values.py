"""From cells of text to numbers, and the look-up of cells by a key."""

import math
from collections.abc import Iterable

import pandas as pd

from llm_bots.reporting.layout import as_number

_NO_VALUE = ("", "NA", "N/A", "#N/A", "NaN", "nan")


def number_in(cell: str) -> float | None:
    """A spreadsheet may have turned 1 and 0 into TRUE and FALSE."""
    if cell in _NO_VALUE:
        return math.nan
    return {"true": 1.0, "false": 0.0}.get(cell.lower(), as_number(cell))


def numbers_or_text(cells: pd.Series, *, is_text: bool = False) -> pd.Series:
    """Numbers if every cell that is not empty holds one. An empty cell becomes a missing value."""
    numbers = {} if is_text else {cell: number_in(cell) for cell in cells.unique()}
    if is_text or None in numbers.values():
        return cells.mask(cells == "").astype("str")
    values = cells.map(numbers).astype(float)
    is_whole = (values % 1 == 0).all() and (values.abs() < 2**53).all()
    return values.astype("int64") if is_whole else values


def spelled_alike(cell: str) -> str:
    """So that 0.7, 0,70 and a spreadsheet's rounding of 1/3 are one level of a treatment."""
    number = number_in(cell) if cell else None
    return cell if number is None or math.isnan(number) else f"{number:.9g}"


def looked_up(rows: pd.DataFrame, table: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """For each row, the first cell that is not empty in each of the table's other columns."""
    firsts = table.mask(table == "").groupby(key, sort=False).first().copy().reset_index()
    found = rows[key].astype(object).merge(firsts.astype(object), "left", key)
    return found.drop(columns=key).fillna("").set_axis(rows.index)


def filled(
    rows: pd.DataFrame, table: pd.DataFrame, key: list[str], names: Iterable[str]
) -> pd.DataFrame:
    """The rows, with the empty cells of these columns taken from the table."""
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
