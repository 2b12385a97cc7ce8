"""Reads text and tables as people really save them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from statistics import median_low

import charset_normalizer

from llm_bots.errors import SettingError
from llm_bots.locales import code_page, project_language

MAX_BYTES = 5_000_000
MAX_COLUMNS = 16_384  # as in Excel
MAX_CELLS = 5_000_000
MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
THOUSANDS_OR_A_FRACTION = (
    "could be thousands or a fraction. Write it with no thousands mark, or with a fourth decimal."
)
MAX_TITLE_ROWS = 50
_CODE_PAGE = ContextVar("code_page", default="")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，", "0123456789.,")
#: Each line's number and cells.
Lines = list[tuple[int, list[str]]]


@contextmanager
def in_code_page(name: str) -> Iterator[None]:
    """Read files in this code page, whatever the project's language is."""
    token = _CODE_PAGE.set(name)
    try:
        yield
    finally:
        _CODE_PAGE.reset(token)


def encoding_of(data: bytes, *, any_byte: bool = False) -> str | None:
    """Name the first of UTF-8, UTF-16 and the project's code page that can read all of it.

    `any_byte` lets in the bytes that the code page lacks, for a file whose numbers matter more
    than its letters.
    """
    own = _CODE_PAGE.get() or code_page(project_language())
    # No text is sampled. Judged by how it looks, a short UTF-8 text such as £5 would pass for
    # Windows-1252.
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", own, *(["latin_1"] if any_byte else [])],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    return None if match is None else match.encoding


def decode(data: bytes, source: object, *, any_byte: bool = False) -> str:
    """Decode text with any line ends. `source` names it in errors."""
    if not (encoding := encoding_of(data, any_byte=any_byte)):
        raise _not_text(source)
    return re.sub(r"\r+\n?", "\n", data.decode(encoding)).removeprefix("\ufeff").rstrip("\x1a")


def _not_text(source: object) -> SettingError:
    return SettingError(
        f"{source} is not a text file, or was saved for another language than the project's. "
        "Save it as CSV UTF-8, or as text in UTF-8."
    )


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SettingError(f"{path} cannot be read: {error.strerror}. Check its path.") from None
    if len(data) > MAX_BYTES:
        raise SettingError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Shorten it.")
    return data


def read_text(path: Path) -> str:
    """Read a small text file in any encoding that `decode` knows."""
    text = decode(read_bytes(path), path)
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
        digits = re.sub(
            r"(?<=\d)[\s'’](?=\d{3}\b)", "", text.translate(_FULL_WIDTH).removeprefix("+")
        )
        if MAYBE_THOUSANDS.fullmatch(digits):
            raise self.error(f"{column} {text!r} {THOUSANDS_OR_A_FRACTION}")
        if not re.fullmatch(r"(\d{1,15}([.,]\d{0,20})?|[.,]\d{1,20})([eE][-+]?\d\d?)?", digits):
            raise self.error(f"{column} {text!r} must be a plain number, zero or more.")
        return Decimal(digits.replace(",", "."))


def read_table(path: Path, columns: Collection[str]) -> list[Row]:
    """Read the rows under the first header that has these columns, whatever the separator."""
    for lines in _splittings(path):
        for position, (_, cells) in enumerate(lines[:MAX_TITLE_ROWS]):
            if set(columns) <= set(column_names(cells)):
                return rows_under(path, column_names(cells), lines[position + 1 :])
    raise SettingError(f"{path} needs a header row with the columns {', '.join(columns)}.")


def read_lines(path: Path) -> Lines:
    """Split a table by the separator that fills most cells of the typical row."""
    return max(_splittings(path), key=_width)


def from_header(path: Path, lines: Lines) -> Lines:
    """Drop any title, where the header is the first row that is as full as the typical one."""
    if not (typical := _width(lines)):
        raise SettingError(f"{path} is empty. Give it a header and a row for each person.")
    first = next(n for n, (_, cells) in enumerate(lines) if sum(map(bool, cells)) >= typical)
    return lines[first:]


def _width(lines: Lines) -> int:
    return median_low([sum(map(bool, cells)) for _, cells in lines] or [0])


def _splittings(path: Path) -> Iterator[Lines]:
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


def rows_under(path: Path, header: list[str], lines: Lines) -> list[Row]:
    """Name each line's cells. A column with no name is left out."""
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
