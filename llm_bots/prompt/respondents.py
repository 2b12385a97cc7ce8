"""Reads a table of respondents from CSV, a workbook or a survey tool's export, and checks it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from llm_bots._base import survey_tools, workbooks
from llm_bots._base.csv_files import as_csv, copy_rows
from llm_bots._base.people_tables import rows_of_nobody, stray_cells
from llm_bots.errors import SettingError
from llm_bots.prompt.identifiers import ALL, identifying_columns, kind_in_text
from llm_bots.userfiles import (
    MAYBE_THOUSANDS,
    Row,
    column_names,
    from_header,
    read_bytes,
    read_lines,
    rows_under,
)

#: In `llm_allow_columns`: read as version 0.2.0 did, with every row and column, in Windows-1252.
UNCHECKED = "unchecked"
WORKBOOKS = (".xlsx", ".xlsm")
TABLES = (".csv", ".tsv", *WORKBOOKS)
OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".sav", ".dta")


@dataclass(frozen=True)
class Respondents:
    rows: list[Row]
    #: What else a copy of the file would give away: a title, and columns with no name.
    beside: str
    #: The survey tool that has made the file, and what it asked in each column.
    tool: str = ""
    questions: dict[str, str] = field(default_factory=dict)
    columns_left_out: list[str] = field(default_factory=list)

    @property
    def states_distributions(self) -> bool:
        """Say whether it states distributions of traits, and not one respondent a row."""
        return len({"trait", "value", "weight"} & self.rows[0].cells.keys()) > 1

    def identifying_columns(self) -> dict[str, str]:
        """Find the columns that may identify people, by their cells, names or questions."""
        found = identifying_columns(self.rows)
        for name, question in self.questions.items():
            asked = question.lower()
            rows = [replace(row, cells={asked: row.cells[name]}) for row in self.rows[:20]]
            if kind := identifying_columns(rows).get(asked):
                found[name] = kind
        return found

    def save(self, path: Path, change: Callable[[str], str] = str) -> None:
        """Write what was read and no more, so that it gives the same personas."""
        names = self.rows[0].cells
        top = survey_tools.headers_for(self.questions) if self.tool else [list(names)]
        table = [*top, *(list(map(change, row.cells.values())) for row in self.rows)]
        if path.suffix.lower() in WORKBOOKS:
            workbooks.save(path, table)
        else:
            # A guard's apostrophe would reach the prompt.
            path.write_text(as_csv(table, copy_rows), "utf-8-sig", newline="")


def read_respondents(path: Path, allowed: Collection[str] = ()) -> Respondents:
    """Read the table without what a survey tool has added, but for the columns in `allowed`."""
    data = read_bytes(path)
    if path.suffix.lower() in OTHER_FORMATS or data.startswith(workbooks.OLD_OR_PROTECTED):
        raise SettingError(
            f"{path} has a format that the lab cannot read, or a password. Save it as .xlsx, or as "
            "CSV in UTF-8, with labels in place of codes."
        )
    is_a_workbook = data.startswith(workbooks.ZIPPED)
    lines = workbooks.lines_of(path, data) if is_a_workbook else read_lines(path)
    if UNCHECKED in allowed or not (export := survey_tools.export_in(path, lines)):
        (_, header), *body = from_header(path, lines)
        names = column_names(header)
        beside = [cell for _, title in lines[: -len(body) - 1] for cell in title]
        beside += [c for _, row in body for name, c in zip(names, row, strict=False) if not name]
        return Respondents(_weighed(rows_under(path, names, body)), "\n".join(beside))
    left_out = [name for name in export.added if name not in column_names(allowed)]
    names = ["" if name in left_out else name for name in export.names]
    rows = [row for row in rows_under(path, names, export.people) if any(row.cells.values())]
    if not rows:
        raise SettingError(f"{path} has no answers, only what {export.tool} adds to them.")
    questions = {name: text for name, text in zip(names, export.questions, strict=True) if name}
    return Respondents(_weighed(rows), "", export.tool, questions, left_out)


def _weighed(rows: list[Row]) -> list[Row]:
    """Write a workbook's weight of 1.234 so that it cannot be taken for thousands."""
    for cells in (row.cells for row in rows):
        weight = cells.get("weight")
        if isinstance(weight, workbooks.Numeral) and MAYBE_THOUSANDS.fullmatch(weight):
            cells["weight"] = f"{weight}0"
    return rows


def require_fit(table: Respondents, allowed: Collection[str]) -> None:
    """Refuse a table that may identify people, has a row that is nobody, or has a slip in a trait.

    To put it right instead would deal other people to the seats of a study that has begun.
    """
    if ALL in allowed or UNCHECKED in allowed:
        return
    path, vouched, found = table.rows[0].path, column_names(allowed), table.identifying_columns()
    if refused := [f"{name} ({kind})" for name, kind in found.items() if name not in vouched]:
        raise SettingError(
            f"{path} may identify people, by the columns {', '.join(refused)}. Its rows would go "
            "to the model's provider and into your exports. Delete those columns, or name any "
            "that identify nobody in llm_allow_columns."
        )
    if kind := kind_in_text(table.beside):
        raise SettingError(
            f"{path} has {kind} above its header or in a column without a name. A study would "
            "keep a copy of the file. Delete them."
        )
    # In a fitted mix, the row with no text stands for the model with no persona.
    rows = [row for row in table.rows if row.cells.get("persona_text") != ""]
    if not rows or not rows[0].cells:
        return
    columns = {name: [row.cells[name] for row in rows] for name in rows[0].cells}
    strays = (stray_cells(name, cells) for name, cells in columns.items() if name != "weight")
    for doubt in chain(rows_of_nobody(columns), *strays):
        if doubt.column not in vouched:
            raise rows[doubt.row].error(
                f"{doubt.problem} To use the table as it is, as a study that began with it must, "
                f"add {doubt.column} to llm_allow_columns."
            )
