"""Turns cells of text into numbers, and numbers back into cells."""

import math
import re
import unicodedata

import pandas as pd

#: How R, Excel, pandas and databases write that a cell has no value.
NO_VALUE = ("", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null")


def as_number(cell: str) -> float | None:
    """Reads a number. Exports have no thousands marks, so a point or a comma marks decimals."""
    cell = unicodedata.normalize("NFKC", cell)  # digits of full width
    cell = cell.replace("\u2212", "-").replace(",", ".").replace("\u066b", ".")
    return float(cell) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", cell) else None


def number_in(cell: str) -> float | None:
    """Reads a cell of a numeric column: NaN if it has no value, and `None` if it is text."""
    if cell in NO_VALUE:
        return math.nan
    # A spreadsheet may have turned 1 and 0 into TRUE and FALSE.
    return {"true": 1.0, "false": 0.0}.get(cell.lower(), as_number(cell))


def is_text(cells: pd.Series, *, has_decimal_commas: bool) -> bool:
    """Tells whether a column of an unknown type would lose something if it were read as numbers.

    oTree writes no number as `0071`, `+49` or `1,2`, or with over 15 digits.
    """
    distinct = set(cells.unique()) - {""}
    if distinct and distinct <= set(NO_VALUE):
        return True
    pattern = r"0\d+|\+\d+|\d{16,}" + ("" if has_decimal_commas else r"|.*,.*")
    return any(re.fullmatch(pattern, cell) for cell in distinct)


def numbers_or_text(cells: pd.Series, *, is_text: bool = False) -> pd.Series:
    """Gives numbers if every filled cell holds one. An empty cell becomes a missing value."""
    numbers = {} if is_text else {cell: number_in(cell) for cell in cells.unique()}
    if is_text or None in numbers.values():
        return cells.mask(cells == "").astype("str")
    values = cells.map(numbers).astype(float)
    is_whole = (values % 1 == 0).all() and (values.abs() < 2**53).all()
    return values.astype("int64") if is_whole else values


def spelled_alike(cell: str) -> str:
    """Spells a treatment's level so that 0.7 and 0,70 are one, as are all roundings of 1/30."""
    number = number_in(cell)
    if number is None or math.isnan(number):
        return cell
    # A spreadsheet keeps nine decimals, which are fewer digits the smaller the number is.
    return f"{number:.7g}" if abs(number) < 1e5 else as_text(round(number, 2))


def as_texts(values: pd.Series) -> pd.Series:
    """Spells numbers as an export does, and no value as the empty text."""
    return values.map({value: as_text(value) for value in values.unique()}).astype(object)


def as_text(value: object) -> str:
    if value is None or value != value:
        return ""
    return f"{value:.15g}" if isinstance(value, int | float) else str(value)
