"""Reads human data from outside the lab: a row for each decision, or oTree's own export."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.results.answers import clusters_in
from llm_bots.results.frames import stacked
from llm_bots.results.sheets import read_sheets
from llm_bots.results.values import number_in, numbers_or_text
from llm_bots.results.who import PEOPLE, subjects_in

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


def _plain(column: str) -> str:
    return re.sub(r"^(player|group|subsession|session\.config)\.", "", column)


def read_humans(path: Path, outcomes: Collection[str], others: Collection[str]) -> pd.DataFrame:
    """Reads the file into a frame like an app's rounds. These names match in any letter case."""
    wanted = {name.lower() for name in outcomes}
    sheets = read_sheets(path, lambda names: not wanted.isdisjoint(map(_plain, names)))
    if not sheets or sheets[0].empty:
        raise LabError(
            f"{path} has no rows under a column called {' or '.join(sorted(outcomes))}. Give a "
            "table with a row for each decision and a column for each outcome and treatment."
        )
    cells = stacked(sheets)
    if "count" in cells and "count" not in wanted:
        counts = cells["count"].map(number_in).astype(float)
        if not (counts >= 0).all() or (counts % 1).any() or counts.sum() > MAX_ROWS:
            raise LabError(f"{path}: count must be whole numbers, {MAX_ROWS:,} at most in all.")
        cells = cells.loc[cells.index.repeat(counts.astype(int))].reset_index(drop=True)
    rows = pd.DataFrame(
        {"session_code": "", "participant_code": cells.index.astype(str), "round_number": "1"}
    )
    for name, spellings in _NAMES.items():
        if found := next((each for each in spellings if each in cells), None):
            rows[name] = cells[found]
    rows["session_code"] = f"{path.stem}:" + rows["session_code"]
    rows["cluster"] = clusters_in(rows) if "group" in rows else subjects_in(rows)
    spelled = {name.lower(): name for name in [*outcomes, *others]}
    for column in cells:
        if (name := spelled.get(_plain(column), "")) and (name not in rows or name == "cluster"):
            rows[name] = numbers_or_text(cells[column])
            if column.startswith("group."):  # it stands on each member's row
                rows[name] = rows[name].mask(
                    rows.duplicated([*_NAMES.keys() - {"participant_code"}])
                )
    rows["round_number"] = numbers_or_text(rows["round_number"])
    return rows.assign(who=f"{PEOPLE} ({path.stem})", counted=True)
