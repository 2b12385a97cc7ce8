"""Reads an export as text cells, however a spreadsheet has saved it."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from llm_bots._base import workbooks
from llm_bots._base.csv_files import without_guard
from llm_bots.errors import LabError
from llm_bots.userfiles import decode

MAX_BYTES = 500_000_000
_MAX_TITLE_ROWS = 50

Rows = Iterator[list[str]]
#: Whether these names, in lower case, are the header of a table that is wanted.
IsHeader = Callable[[set[str]], bool]


def read_sheets(
    path: Path, is_header: IsHeader, *, keeps_case: bool = False, only: Container[str] | None = None
) -> list[pd.DataFrame]:
    """Reads each wanted table of the file, indexed by its row in a spreadsheet.

    With `only`, it keeps just the columns of those names, which saves time and memory.
    """
    try:
        if path.stat().st_size > MAX_BYTES:
            raise LabError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Split it by session.")
        data = path.read_bytes()
    except OSError as error:
        raise LabError(f"{path} cannot be read: {error.strerror}. Check its path.") from None
    if data.startswith(workbooks.OLD_OR_PROTECTED):
        raise LabError(f"{path} is an .xls or a protected workbook. Save it as .xlsx or CSV.")
    csv.field_size_limit(2**31 - 1)
    if data.startswith(workbooks.ZIPPED):
        sheets = _workbook(path, data)
    else:
        sheets = [_split(decode(data, path, any_byte=True), is_header)]
    tables = []
    for rows in sheets:
        table = _table(path, _unfolded(rows, is_header), is_header, keeps_case, only)
        if table is not None:
            table.attrs["separator"] = getattr(getattr(rows, "dialect", None), "delimiter", "")
            tables.append(table)
    return tables


def _workbook(path: Path, data: bytes) -> list[Rows]:
    with workbooks.opened(path, data, 4 * MAX_BYTES) as sheets:
        return [
            iter([["" if cell is None else str(cell) for cell in row] for row in sheet.values])
            for sheet in sheets
        ]


def _reader(text: str, separator: str) -> Rows:
    lines = (line[0] for line in re.finditer(r".*\n?", text))  # StringIO would copy the text
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _split(text: str, is_header: IsHeader, may_fold: bool = True) -> Rows:
    # Perhaps all is in one column, with some lines in quotes. `_unfolded` undoes that.
    has_quoted_lines = may_fold and re.search(r'\n"\w+,\w+,\w+,', text)
    for separator in ";\t|" if has_quoted_lines else ",;\t|":
        if _header_row(_reader(text[:200_000], separator), is_header) is not None:
            return _reader(text, separator)
    for separator in ";\t,":
        if _is_folded(next(_reader(text[:200_000], separator), []), is_header):
            return _reader(text, separator)
    return iter([])


def _is_folded(first_row: list[str], is_header: IsHeader) -> bool:
    names = first_row[0].split(",") if first_row else []
    return len(names) > 1 and is_header(set(_names(names)))


def _unfolded(rows: Rows, is_header: IsHeader) -> Rows:
    """Splits the lines that Excel has opened as one cell each, as where it expects semicolons."""
    first_row = next(rows, [])
    rows = chain([first_row], rows)
    if not _is_folded(first_row, is_header):
        return rows
    text = "\n".join(";".join(cells).rstrip(";") for cells in rows)
    return _split(text, is_header, may_fold=False)


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().lstrip("\ufeff").lower()) for cell in cells]


def _header_row(rows: Iterable[list[str]], is_header: IsHeader) -> tuple[int, list[str]] | None:
    """Reads on to the header, and returns its number and its cells."""
    top = enumerate(islice(rows, _MAX_TITLE_ROWS), 1)
    return next(((number, cells) for number, cells in top if is_header(set(_names(cells)))), None)


def _header(path: Path, cells: list[str], keeps_case: bool) -> list[str]:
    names, written = _names(cells), [cell.strip().lstrip("\ufeff") for cell in cells]
    # An app may have a field called MPCR. If most names have capitals, somebody has added them.
    if keeps_case and 2 * sum(map(str.__eq__, written, names)) > len(names):
        names = [re.sub(r"[\s-]+", "_", name) for name in written]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise LabError(f"{path} has two columns called {repeated[0]}. Remove one.")
    return names


def _as_typed(cell: str) -> str:
    return without_guard(unicodedata.normalize("NFC", cell.strip()))


def _table(
    path: Path, rows: Rows, is_header: IsHeader, keeps_case: bool, only: Container[str] | None
) -> pd.DataFrame | None:
    if (found := _header_row(rows, is_header)) is None:
        return None
    top, header = found[0], _header(path, found[1], keeps_case)
    kept = {name: n for n, name in enumerate(header) if name and (only is None or name in only)}
    first_name = next(iter(kept), "").lower()
    as_typed, body = cache(_as_typed), {}  # equal cells share one text
    for number, raw in enumerate(rows, top + 1):
        if any(map(as_typed, raw[len(header) :])):
            raise LabError(f"{path}, row {number}: more cells than columns. Export it again.")
        raw += [""] * (len(header) - len(raw))
        cells = [as_typed(raw[place]) for place in kept.values()]
        # A header may be repeated where files were joined.
        if any(cells) and cells[0].lower().replace(" ", "_") != first_name:
            body[number] = cells
    return pd.DataFrame(list(body.values()), index=list(body), columns=list(kept), dtype=object)
