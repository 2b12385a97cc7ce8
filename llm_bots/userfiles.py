"""Reads text and tables as people really save them."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from llm_bots.errors import SettingError

MAX_BYTES = 5_000_000
_MAX_TITLE_ROWS = 50


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16, else Windows-1252, with any line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SettingError(f"{path} cannot be read: {error.strerror}. Check its path.") from None
    if len(data) > MAX_BYTES:
        raise SettingError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Shorten it.")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    else:
        encodings = ["utf-8-sig", "cp1252"]
    for encoding in encodings:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return unicodedata.normalize("NFC", re.sub(r"\r+\n?", "\n", text).rstrip("\x1a"))
    raise SettingError(f"{path} is not a text file. Save it as CSV or text, in UTF-8.")


@dataclass(frozen=True)
class Row:
    """One row of a table, by lower-case column name."""

    path: Path
    line: int
    cells: dict[str, str]

    def error(self, problem: str) -> SettingError:
        return SettingError(f"{self.path}, line {self.line}: {problem}")

    def number(self, column: str) -> Decimal:
        """A number of zero or more, with a decimal point or comma."""
        text = self.cells[column]
        digits = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", text.removeprefix("+"))
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
            raise self.error(
                f"{column} {text!r} could be thousands or a fraction. "
                "Write it with no thousands mark, or with a fourth decimal."
            )
        if not re.fullmatch(r"(\d{1,15}([.,]\d{0,20})?|[.,]\d{1,20})([eE][-+]?\d\d?)?", digits):
            raise self.error(f"{column} {text!r} must be a plain number, zero or more.")
        return Decimal(digits.replace(",", "."))


def read_table(path: Path, columns: Collection[str]) -> list[Row]:
    """The rows under the first header that has these columns, whatever the separator."""
    text = read_text(path)
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=False
        )
        try:
            lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            problem = f"{path}, line {reader.line_num}: {error}. Check its quotes."
            raise SettingError(problem) from None
        lines = [(line, cells) for line, cells in lines if any(cells)]
        for position, (_, cells) in enumerate(lines[:_MAX_TITLE_ROWS]):
            if set(columns) <= set(_column_names(cells)):
                return _rows(path, _column_names(cells), lines[position + 1 :])
    raise SettingError(f"{path} needs a header row with the columns {', '.join(columns)}.")


def _column_names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]


def _rows(path: Path, header: list[str], lines: list[tuple[int, list[str]]]) -> list[Row]:
    for name in header:
        if name and header.count(name) > 1:
            raise SettingError(f"{path} has two columns called {name}. Remove one.")
    rows = []
    for line, cells in lines:
        padded = cells + [""] * (len(header) - len(cells))
        row = Row(path, line, {n: cell for n, cell in zip(header, padded, strict=False) if n})
        if any(cells[len(header) :]):
            raise row.error("more cells than columns. Put quotes round text with a separator.")
        if _column_names(padded) != header:
            rows.append(row)
    if not rows:
        raise SettingError(f"{path} has no rows under its header. Add at least one.")
    return rows
