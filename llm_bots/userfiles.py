"""Reads text and tables as people really save them."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from statistics import median_low

import charset_normalizer

from llm_bots.errors import SettingError

MAX_BYTES = 5_000_000
MAX_COLUMNS = 16_384  # as in Excel
MAX_CELLS = 5_000_000
MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
THOUSANDS_OR_A_FRACTION = (
    "could be thousands or a fraction. Write it with no thousands mark, or with a fourth decimal."
)
_MAX_TITLE_ROWS = 50
#: Each line's number and cells.
_Lines = list[tuple[int, list[str]]]


def decode(data: bytes, source: object, *, any_byte: bool = False) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, with any line ends. `source` names it in errors.

    `any_byte` also lets in the five bytes that Windows-1252 lacks, for a file whose numbers matter
    more than its letters.
    """
    # Judged by its first character alone, text goes to the first encoding that can read all of
    # it. Judged by how it looks, a short UTF-8 text such as £5 would pass for Windows-1252.
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252", *(["latin_1"] if any_byte else [])],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise _not_text(source)
    return re.sub(r"\r+\n?", "\n", str(match)).rstrip("\x1a")


def _not_text(source: object) -> SettingError:
    return SettingError(f"{source} is not a text file. Save it as CSV or text, in UTF-8.")


def read_text(path: Path) -> str:
    """Read a small text file in any encoding that `decode` knows."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SettingError(f"{path} cannot be read: {error.strerror}. Check its path.") from None
    if len(data) > MAX_BYTES:
        raise SettingError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Shorten it.")
    text = decode(data, path)
    if "\0" in text:
        raise _not_text(path)
    return unicodedata.normalize("NFC", text)


@dataclass(frozen=True)
class Row:
    """One row of a table, by lower-case column name."""

    path: Path
    line: int
    cells: dict[str, str]

    def error(self, problem: str) -> SettingError:
        return SettingError(f"{self.path}, line {self.line}: {problem}")

    def number(self, column: str) -> Decimal:
        """Read a cell as a number of zero or more, with a decimal point or comma."""
        text = self.cells[column]
        digits = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", text.removeprefix("+"))
        if MAYBE_THOUSANDS.fullmatch(digits):
            raise self.error(f"{column} {text!r} {THOUSANDS_OR_A_FRACTION}")
        if not re.fullmatch(r"(\d{1,15}([.,]\d{0,20})?|[.,]\d{1,20})([eE][-+]?\d\d?)?", digits):
            raise self.error(f"{column} {text!r} must be a plain number, zero or more.")
        return Decimal(digits.replace(",", "."))


def read_table(path: Path, columns: Collection[str]) -> list[Row]:
    """Read the rows under the first header that has these columns, whatever the separator."""
    for lines in _splittings(path):
        for position, (_, cells) in enumerate(lines[:_MAX_TITLE_ROWS]):
            if set(columns) <= set(column_names(cells)):
                return _rows(path, column_names(cells), lines[position + 1 :])
    raise SettingError(f"{path} needs a header row with the columns {', '.join(columns)}.")


def read_any_table(path: Path) -> list[Row]:
    """Read the rows of a table whose columns are not known beforehand.

    The separator is the one that fills most cells of the typical row, and the header is the first
    row that is as full.
    """

    def width(lines: _Lines) -> int:
        return median_low([sum(map(bool, cells)) for _, cells in lines] or [0])

    lines = max(_splittings(path), key=width)
    if not (typical := width(lines)):
        raise SettingError(f"{path} is empty. Give it a header and a row for each person.")
    first = next(n for n, (_, cells) in enumerate(lines) if sum(map(bool, cells)) >= typical)
    return _rows(path, column_names(lines[first][1]), lines[first + 1 :])


def _splittings(path: Path) -> Iterator[_Lines]:
    """Yield the file's lines that are not empty, as split by each possible separator."""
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
        yield [(line, cells) for line, cells in lines if any(cells)]


def column_names(cells: Iterable[str]) -> list[str]:
    """Spell names as a row's keys are: in lower case, with _ for spaces and hyphens."""
    return [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]


def _rows(path: Path, header: list[str], lines: _Lines) -> list[Row]:
    if len(header) > MAX_COLUMNS or len(header) * len(lines) > MAX_CELLS:
        raise SettingError(
            f"{path} has {len(header):,} columns and {len(lines):,} rows. The limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Remove those that are not needed."
        )
    for name, count in Counter(header).items():
        if name and count > 1:
            raise SettingError(f"{path} has two columns called {name}. Remove one.")
    rows = []
    for line, cells in lines:
        padded = cells + [""] * (len(header) - len(cells))
        row = Row(path, line, {n: cell for n, cell in zip(header, padded, strict=False) if n})
        if any(cells[len(header) :]):
            raise row.error("more cells than columns. Put quotes round text with a separator.")
        # A header may be repeated where files were joined.
        if column_names(padded[:1]) != header[:1] or column_names(padded) != header:
            rows.append(row)
    if not rows:
        raise SettingError(f"{path} has no rows under its header. Add at least one.")
    return rows
