"""What an analysis needs of a tidy export, and the check of each cell against it."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from llm_bots.errors import LabError

#: Turns a cell that is not empty into its value, or raises ValueError with what it must be.
Kind = Callable[[str], object]
_NO_VALUE = ("", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null")


def text(cell: str) -> str:
    return cell


def as_number(cell: str) -> float | None:
    """Exports have no thousands marks, so a point or a comma is the decimal mark."""
    cell = unicodedata.normalize("NFKC", cell)  # digits of full width
    cell = cell.replace("\u2212", "-").replace(",", ".").replace("\u066b", ".")
    return float(cell) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", cell) else None


@dataclass(frozen=True)
class Number:
    low: float = 0
    high: float = math.inf
    whole: bool = False

    def __call__(self, cell: str) -> float:
        number = as_number(cell)
        if number is None or not self.low <= number <= self.high or (self.whole and number % 1):
            top = f" to {self.high:g}" if self.high < math.inf else " up"
            raise ValueError(f"a {'whole ' if self.whole else ''}number from {self.low:g}{top}")
        return number


class Flag(Number):
    def __call__(self, cell: str) -> float:
        number = {"true": 1.0, "false": 0.0}.get(cell.lower(), as_number(cell))
        if number is None or number not in (0, 1):
            raise ValueError("1 or 0")
        return number


FLAG = Flag()
COUNT = Number(whole=True)


def one_of(*names: str) -> Kind:
    spellings = {name.lower(): name for name in names}

    def read(cell: str) -> str:
        if cell.lower() not in spellings:
            raise ValueError(f"one of {', '.join(names)}")
        return spellings[cell.lower()]

    return read


@dataclass(frozen=True)
class Layout:
    name: str
    #: The decision's columns. They identify the export, and overlaps must agree on them.
    decision: Mapping[str, Kind]
    #: Further columns that the file must have.
    required: Mapping[str, Kind] = field(default_factory=dict)
    #: Columns that count as empty if the file lacks them.
    optional: Mapping[str, Kind] = field(default_factory=dict)
    #: Settings that make a condition where they vary, each with the value that goes unsaid.
    settings: Mapping[str, str | None] = field(default_factory=dict)
    #: Settings that make a condition only where they have none of these values.
    usual: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: Factors by which the analysis splits its tables itself.
    own_factors: tuple[str, ...] = ()

    def fits(self, sheet: pd.DataFrame) -> bool:
        # The first is the mark, so that a file which lacks another gets a message about that one.
        return next(iter(self.decision)) in sheet.columns


def typed(path: Path, cells: pd.Series, kind: Kind) -> pd.Series:
    """Numbers as floats with NaN for an empty cell, and all else as text with "" for one."""
    is_number = isinstance(kind, Number)
    values: dict[str, object] = {}
    for cell in cells.unique():
        try:
            is_empty = cell in _NO_VALUE
            values[cell] = (math.nan if is_number else "") if is_empty else kind(cell)
        except ValueError as error:
            raise LabError(
                f"{path}, row {cells.index[cells == cell][0]}: {cells.name} is {cell[:60]!r}, but "
                f"must be {error}. If a spreadsheet changed it, use the file as it was exported."
            ) from None
    return cells.map(values).astype(float if is_number else str)
