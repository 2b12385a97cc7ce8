"""Reads Excel's workbooks, within limits on what they unpack to."""

import io
import re
import unicodedata
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from llm_bots.errors import SettingError
from llm_bots.userfiles import MAX_CELLS, Lines

ZIPPED, OLD_OR_PROTECTED = b"PK\3\4", b"\xd0\xcf\x11\xe0"
#: Of several sheets, the one that holds a table of people.
SHEET = "respondents"
MAX_UNPACKED_BYTES = 50_000_000
_DAMAGE = (BadZipFile, LookupError, OSError, SyntaxError, TypeError, ValueError, zlib.error)
_MERGED = re.compile(r'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NOT_WORKED_OUT = re.compile(r'<c r="(\w+)"(?![^>]*t="str")[^>]*><f>[^<]*</f>(<v ?/>|<v></v>)?</c>')


class Numeral(str):
    """A cell that is stored as a number, so that its point is a decimal point."""


@contextmanager
def opened(path: Path, data: bytes, most_bytes: int) -> Iterator[list[Any]]:
    """Give the workbook's sheets, with the values that its formulas had when it was saved."""
    from openpyxl import load_workbook

    try:
        if sum(part.file_size for part in ZipFile(io.BytesIO(data)).infolist()) > most_bytes:
            raise SettingError(
                f"{path} unpacks to over {most_bytes:,} bytes. Save the sheet you need as CSV."
            )
        with warnings.catch_warnings(action="ignore"):  # of styles that openpyxl does not know
            sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs state a wrong size
            yield sheets
    except _DAMAGE:
        raise SettingError(f"{path} is not a readable workbook. Save it as .xlsx or CSV.") from None


def lines_of(path: Path, data: bytes) -> Lines:
    """Read the one visible sheet that is filled in, or else the one called `SHEET`."""
    with opened(path, data, MAX_UNPACKED_BYTES) as sheets:
        named = [sheet for sheet in sheets if sheet.title.strip().lower() == SHEET]
        shown = named or [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        filled = {sheet.title: lines for sheet in shown if (lines := _lines(path, sheet))}
    if len(filled) > 1:
        raise SettingError(
            f"{path} has the sheets {', '.join(filled)}. Rename the one with the people to {SHEET}."
        )
    return next(iter(filled.values()), [])


def _lines(path: Path, sheet: Any) -> Lines:
    from openpyxl.worksheet.cell_range import CellRange

    # openpyxl shows merged cells only in a mode that builds each cell of a range, however large.
    markup = sheet._get_source().read().decode(errors="replace")
    if formula := _NOT_WORKED_OUT.search(markup):
        raise SettingError(
            f"{path}: the formula in {formula[1]} has no value yet. Open the file in a "
            "spreadsheet, and save it."
        )
    rows: dict[int, list[str]] = {}
    size = 0
    for line, cells in enumerate(sheet.rows, 1):
        if (size := size + max(len(cells), 1)) > MAX_CELLS:
            raise SettingError(f"{path} has over {MAX_CELLS:,} cells. Remove those not needed.")
        if any(texts := [_as_shown(cell) for cell in cells]):
            rows[line] = texts
    # Merged down, a cell holds for each of its rows. Merged across, it is a title.
    for area in map(CellRange, _MERGED.findall(markup)):
        place = slice(area.min_col - 1, area.min_col)
        if value := rows.get(area.min_row, [])[place]:
            for line in filter(rows.__contains__, range(area.min_row, area.max_row + 1)):
                rows[line] += [""] * (area.min_col - len(rows[line]))
                rows[line][place] = value
    return list(rows.items())


def _as_shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).upper()
    if isinstance(value, datetime):
        has_time = "h" in cell.number_format.lower()
        return value.isoformat(" ", "seconds") if has_time else value.date().isoformat()
    if not isinstance(value, int | float):
        text = re.sub(r"(_x000D_|\r)\n?", "\n", str(value))
        return unicodedata.normalize("NFC", text).strip()
    if cell.number_format.endswith("0%"):
        return f"{100 * value:.15g}%"
    is_padded = re.fullmatch("0+", cell.number_format)  # as a postcode is
    return Numeral(f"{value:.15g}".zfill(len(cell.number_format) if is_padded else 0))


def save(path: Path, rows: list[list[str]]) -> None:
    from openpyxl import Workbook

    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cells in book.active.rows:
        for cell in cells:
            cell.data_type = "s"  # never a formula
    book.save(path)
