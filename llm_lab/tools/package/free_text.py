"""Gathers all that people typed, in which the author must look for names."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from llm_bots.results.files import KEY, Found
from llm_bots.results.loading import Results
from llm_bots.results.passages import passages
from llm_lab.tools.package import screens

TO_CHECK = "free_text_to_check.csv"
COLUMNS = [*KEY, "app", "source", "text"]
_TO_A_HELPER = ("help_chat", "help_instructions")
Row = tuple[Any, ...]


def rows_of(results: Results) -> list[Row]:
    """Lists each text once, under `COLUMNS`."""
    texts = passages(results)
    rows = list(texts.loc[texts["kind"] == "human", COLUMNS].itertuples(index=False))
    listed = set(map(_gist, rows))
    more = {_gist(row): row for row in _in_the_files(results.found) if row[-1] != ""}
    rows += (row for gist, row in more.items() if gist not in listed)
    # The screens may be of further sessions. Of the same, they spell a recruitment id otherwise.
    places = {_gist(row)[:-1] for row in rows}
    for screen, field, text in screens.typed(results.found):
        if _gist(place := (*(screen[name] for name in (*KEY, "app")), field)) not in places:
            rows.append((*place, text))
    return rows


def _gist(row: Row) -> tuple[str, ...]:
    """Tells a row from others, whichever file it came from."""
    return tuple(" ".join(str(cell).split()) for cell in row)


def _in_the_files(found: Found) -> Iterator[Row]:
    """Reads the files themselves, which hold what no analysis does, such as demo sessions."""
    for sheet in found.sheets:
        cells = sheet.cells
        if sheet.kind == "messages":
            sent = cells[cells["decided_by"] == "human"]
            is_chat = sent["kind"] == "chat"
            yield from _column(sent[is_chat], "content", "chat")
            yield from _column(sent[~is_chat].drop_duplicates("content"), "content", "live page")
        elif sheet.kind == "answers":
            for name in (name for name in _TO_A_HELPER if name in cells):
                yield from _column(cells, name, name)
            if {"field_type", "field_choices", "value_label"} <= set(cells):
                is_free = (cells["field_type"] == "text") & (cells["decided_by"] == "human")
                own = cells[is_free & (cells["field_choices"] + cells["value_label"] == "")]
                yield from own[[*KEY, "app", "field", "value"]].itertuples(index=False)


def _column(cells: pd.DataFrame, name: str, source: str) -> Iterator[Row]:
    yield from cells.assign(source=source, text=cells[name])[COLUMNS].itertuples(index=False)


def all_typed(results: Results) -> Iterator[str]:
    """Gives those texts, and any cell of a player's where no file says who wrote it."""
    yield from (row[-1] for row in rows_of(results))
    yield from (text for *_, text in screens.typed(results.found))
    sheets = results.found.sheets
    known = {
        code for s in sheets if s.kind == "answers" for code in s.cells["session_code"].unique()
    }
    for sheet in (sheet for sheet in sheets if sheet.kind in ("otree", "wide")):
        cells = sheet.cells[~sheet.cells["session.code"].isin(known)]
        for _, column in cells.filter(regex=r"(^|\.)(player|group)\.").items():
            yield from column.unique()
