"""Finds a study's tables of personas, and reads them as its cells do."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from llm_bots import checks
from llm_bots.errors import SettingError
from llm_bots.prompt.respondents import TABLES, UNCHECKED, WORKBOOKS, Respondents, read_respondents
from llm_lab.study.messages import Json

#: Each persona that a cell names, with the columns that the cell allows.
Uses = list[tuple[Path, list[str]]]


def uses_in(settings_of_cells: Iterable[Json]) -> Uses:
    return [
        (Path(name), list(checks.names(settings.get("llm_allow_columns", UNCHECKED))))
        for settings in settings_of_cells
        for name in checks.names(settings["llm_persona"])
    ]


def tables_among(files: Iterable[Path], uses: Uses) -> Iterator[tuple[Path, Respondents]]:
    for file in (file for file in files if file.suffix.lower() in TABLES):
        is_listed = file.parent.name == "personas"
        names = (file.name, file.stem) if is_listed else (file.name,)
        own = [allowed for persona, allowed in uses if persona.name in names]
        try:
            if own or is_listed:
                yield file, read_respondents(file, [name for each in own for name in each])
        except SettingError:
            continue  # no table, so no seat was dealt a row of it


def with_more_than_is_read(files: Iterable[Path], uses: Uses) -> dict[Path, Respondents]:
    """Gives the tables whose files have a survey tool's columns, or may have other sheets."""
    tables = tables_among(files, uses)
    return {file: table for file, table in tables if table.tool or file.suffix.lower() in WORKBOOKS}
