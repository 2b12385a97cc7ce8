"""Reads people's data from outside the lab, with a row for each decision."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import pandas as pd

from llm_bots._base.people_tables import Doubt, is_an_amount, number, rows_of_nobody, stray_cells
from llm_bots.errors import LabError
from llm_bots.results.frames import stacked
from llm_bots.results.meetings import clusters_in
from llm_bots.results.sheets import read_sheets
from llm_bots.results.values import NO_VALUE, as_number, number_in, numbers_or_text
from llm_bots.results.who import PEOPLE, subjects_in
from llm_bots.userfiles import MAYBE_THOUSANDS, THOUSANDS_OR_A_FRACTION, column_names

MAX_ROWS = 2_000_000
_NAMES = {
    "session_code": ("session_code", "session.code", "session", "session_id"),
    "participant_code": (
        *("participant_code", "participant.code", "participant", "participant_id"),
        *("subject", "subject_id", "id"),
    ),
    "round_number": ("round_number", "subsession.round_number", "round", "period"),
    "group": ("group", "group.id_in_subsession", "group_id"),
}
#: Stata writes a point. A dash is not among these, since a spreadsheet may show 0 as one.
_MISSING = (*NO_VALUE, "n/a", "n.a.", "na", "<NA>", ".")


def _plain(column: str) -> str:
    return re.sub(r"^(player|group|subsession|session\.config)\.", "", column)


def read_humans(path: Path, outcomes: Collection[str], others: Collection[str]) -> pd.DataFrame:
    """Reads the file into a frame like an app's rounds. These names match in any letter case."""
    wanted = set(column_names(outcomes))
    sheets = read_sheets(path, lambda names: not wanted.isdisjoint(map(_plain, names)))
    if not sheets or sheets[0].empty:
        raise LabError(
            f"{path} has no rows under a column called {' or '.join(sorted(outcomes))}. Give a "
            "table with a row for each decision and a column for each outcome and treatment."
        )
    asked = [*outcomes, *others]
    spelled = dict(zip(column_names(asked), asked, strict=True))
    cells = stacked(sheets)
    kept = {column: spelled[_plain(column)] for column in cells if _plain(column) in spelled}
    keys = {
        name: found
        for name, spellings in (_NAMES | {"cluster": ("cluster",)}).items()
        if (found := next((each for each in spellings if each in cells), None))
    }
    decisions = [column for column in kept if _plain(column) in wanted]
    for column in kept:
        is_missing = cells[column].isin(_MISSING)
        # Among words, NA may be a level such as North America.
        if column in decisions or _are_numbers(cells[column][~is_missing]):
            cells[column] = cells[column].mask(is_missing, "")
    if doubt := next(_doubts(path, sheets, cells, kept, decisions, keys), None):
        lines = [line for sheet in sheets for line in sheet.index]
        raise LabError(f"{path}, line {lines[doubt.row]}: {doubt.problem}")
    if "count" in cells and "count" not in wanted:
        counts = cells["count"].map(number_in).astype(float)
        if counts.sum() > MAX_ROWS:
            raise LabError(f"{path}: count must be whole numbers, {MAX_ROWS:,} at most in all.")
        cells = cells.loc[cells.index.repeat(counts.astype(int))].reset_index(drop=True)
    return _as_rounds(cells, kept, keys, path.stem)


def _as_rounds(
    cells: pd.DataFrame, kept: Mapping[str, str], keys: Mapping[str, str], source: str
) -> pd.DataFrame:
    rows = pd.DataFrame(
        {"session_code": "", "participant_code": cells.index.astype(str), "round_number": "1"}
    ).assign(**{name: cells[column] for name, column in keys.items()})
    rows["session_code"] = f"{source}:" + rows["session_code"]
    if "cluster" not in rows:
        rows["cluster"] = clusters_in(rows) if "group" in rows else subjects_in(rows)
    for column, name in kept.items():
        if name not in rows:
            rows[name] = numbers_or_text(cells[column])
            if column.startswith("group.") and "group" in keys:  # it stands on each member's row
                is_repeated = rows.duplicated(["session_code", "round_number", "group"])
                rows[name] = rows[name].mask(is_repeated)
    rows["round_number"] = numbers_or_text(rows["round_number"])
    return rows.assign(who=f"{PEOPLE} ({source})", counted=True)


def _are_numbers(cells: pd.Series) -> bool:
    return None not in map(number_in, cells.unique())


def _doubts(
    path: Path,
    sheets: Collection[pd.DataFrame],
    cells: pd.DataFrame,
    kept: Collection[str],
    decisions: list[str],
    keys: Mapping[str, str],
) -> Iterator[Doubt]:
    """Finds what is no decision of a person, in any row and in the columns that are used."""
    above = 0
    for sheet in sheets:
        for doubt in rows_of_nobody({name: sheet[name].tolist() for name in sheet}):
            yield Doubt(above + doubt.row, doubt.column, doubt.problem)
        above += len(sheet)
    has_decided = (cells[decisions] != "").any(axis=1)
    for column in filter(None, map(keys.get, ("participant_code", "cluster"))):
        for row in cells.index[has_decided & (cells[column] == "")]:
            yield Doubt(row, column, f"{column} is empty. Fill it in, or delete the row.")
    counts = ["count"] if "count" in cells and "count" not in decisions else []
    for column in [*(each for each in kept if each not in keys.values()), *counts]:
        if not _are_numbers(cells[column]):
            yield from stray_cells(column, cells[column].tolist())
            if column in decisions:
                yield from _words_among_numbers(cells[column])
        yield from _maybe_thousands(path, cells, column)
    for column in counts:
        values = cells[column].map(number_in).astype(float)
        for row in cells.index[~(values >= 0) | (values % 1 > 0)]:
            yield Doubt(row, column, "count must be a whole number, zero or more.")


def _words_among_numbers(cells: pd.Series) -> Iterator[Doubt]:
    """Finds the cells that would turn an outcome of numbers into one of options."""
    counts = cells[cells != ""].value_counts(sort=False)
    texts = [cell for cell in counts.index if number_in(cell) is None]
    words = [cell for cell in texts if number(cell) is None and not is_an_amount(cell)]
    if 2 * counts[words].sum() <= counts.sum() or 3 * len(words) <= len(counts):
        problem = "Write a plain number, or leave the cell empty. Name options by words alone."
        row = cells.tolist().index(texts[0])
        yield Doubt(row, str(cells.name), f"{cells.name} is {texts[0]!r}. {problem}")


def _maybe_thousands(path: Path, cells: pd.DataFrame, column: str) -> Iterator[Doubt]:
    """Finds a number such as 1.234, unless the file shows that its mark is for decimals."""
    own = cells[column].unique()
    unclear = [cell for cell in own if MAYBE_THOUSANDS.fullmatch(cell.lstrip("+-\u2212"))]
    if not unclear:
        return
    marks = _decimal_marks(own)
    whole = max((abs(n) for c in own if c not in unclear and (n := as_number(c))), default=0)
    with path.open("rb") as file:
        start = file.read(4096).replace(b"\0", b"")
    if start.startswith(b"PK\3\4"):  # a workbook stores its numbers with no mark for thousands
        marks = marks or {"."}
    elif not marks and whole < 100:  # beside 950, it is most likely a thousand
        marks = _decimal_marks(set(cells.to_numpy().flat))
        if not marks and not whole and start.count(b",") >= start.count(b";") + start.count(b"\t"):
            marks = {"."}  # whoever writes 1.000 for a thousand has no commas between cells
    for cell in unclear:
        if marks != {cell[-4]}:
            problem = f"{column} {cell!r} {THOUSANDS_OR_A_FRACTION}"
            yield Doubt(cells[column].tolist().index(cell), column, problem)


def _decimal_marks(cells: Collection[str]) -> set[str]:
    """Gives the marks of those numbers that cannot be thousands, such as 0.125 and 2,5."""
    clear = (cell for cell in cells if not MAYBE_THOUSANDS.fullmatch(cell.lstrip("+-\u2212")))
    return {mark for cell in clear if as_number(cell) is not None for mark in ".," if mark in cell}
