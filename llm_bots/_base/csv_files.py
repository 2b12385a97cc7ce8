"""Writes every CSV file of the lab, so that no spreadsheet runs a cell as a formula."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:  # the server writes CSV too, and must start without pandas
    import pandas as pd

Rows = Iterable[Iterable[object]]
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_FORMULA = re.compile(r"\s*[=+@-]")


def encodable(text: str) -> str:
    """Replace NULs and lone surrogates, which only the JSON Lines log can keep."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def inert(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run."""
    if not isinstance(value, str):
        return value
    text = encodable(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def without_guard(cell: str) -> str:
    """Take off the apostrophe that `inert` has added."""
    return cell[1:].lstrip() if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def as_cell(value: object) -> object:
    """Spell a value as the lab's files do: yes and no as 1 and 0, and a collection as JSON."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False) if value else ""
    return int(value) if isinstance(value, bool) else inert(value)


def write_rows(file: IO[str], rows: Rows, cell: Callable[[object], object] = as_cell) -> None:
    """Write the rows to an open file, with each value as `cell` spells it."""
    copy_rows(file, (map(cell, row) for row in rows))


def copy_rows(file: IO[str], rows: Rows) -> None:
    """Write cells as they are. It is for rows from a file that has been guarded already."""
    csv.writer(file).writerows(rows)


def as_csv(rows: Rows, write: Callable[[IO[str], Rows], None] = write_rows) -> str:
    """Return the text of a CSV file with these rows."""
    write(text := io.StringIO(), rows)
    return text.getvalue()


def save_frame(path: Path, frame: "pd.DataFrame", digits: int = 10) -> None:
    """Save a frame for a spreadsheet, with that many significant digits in each decimal."""

    def cell(value: object) -> object:
        return value + 0 if isinstance(value, float) else inert(value)  # never -0

    # Excel reads UTF-8 only after a byte order mark.
    frame.map(cell).rename(columns=inert).to_csv(
        path, index=False, encoding="utf-8-sig", float_format=f"%.{digits}g"
    )
