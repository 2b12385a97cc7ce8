"""Checks the cells of a column against the kind of value that it must hold."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.results.values import NO_VALUE, as_number, as_text, number_in

#: Turns a cell that is not empty into its value, or raises ValueError with what it must be.
Kind = Callable[[str], object]


def text(cell: str) -> str:
    return cell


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
        number = number_in(cell)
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


def checked(path: Path, cells: pd.Series, kind: Kind) -> pd.Series:
    """Spells each cell as an export would, or names the row of one that is not of this kind."""
    if kind is text:
        return cells
    spellings = {}
    for cell in cells.unique():
        try:
            spellings[cell] = "" if cell in NO_VALUE else as_text(kind(cell))
        except ValueError as error:
            raise LabError(
                f"{path}, row {cells.index[cells == cell][0]}: {cells.name} is {cell[:60]!r}, but "
                f"must be {error}. If a spreadsheet changed it, use the file as it was exported."
            ) from None
    return cells.map(spellings).astype(object)
