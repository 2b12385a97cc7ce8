"""Finds the rows of an export that are nobody's data: demos, and seats or rounds never played."""

from dataclasses import replace

import pandas as pd

from llm_bots.results.files import IN_A_GROUP, KEY, Found, Sheet
from llm_bots.results.values import number_in

#: oTree's columns on how far a participant came, with our names for them.
PROGRESS = {
    "participant.visited": "_visited",
    "participant._is_bot": "_is_bot",
    "participant._index_in_pages": "_page",
    "participant._max_page_index": "_last_page",
    "participant._current_app_name": "_app",
}
#: Marks the rows of an export that was made without the lab.
IS_STOCK = "_is_stock"
_SEAT = KEY[:2]


def set_demos_aside(found: Found) -> None:
    """Leaves out the demo sessions, unless nothing else was played."""
    demos, played = set(), set()
    for sheet in found.sheets:
        sessions = _sessions(sheet)
        demos |= set(sessions[_flags(sheet.cells, "is_demo", "session.is_demo") == 1])
        played |= set(sessions[_flags(sheet.cells, "participant.visited") != 0])
    if demos and not played - demos:
        found.notes.append("These data are from oTree's demo sessions, and from no real one.")
    elif demos:
        found.demos = demos
        found.kept = [replace(s, cells=s.cells[~_sessions(s).isin(demos)]) for s in found.sheets]


def _sessions(sheet: Sheet) -> pd.Series:
    return sheet.cells["session.code" if sheet.kind in ("otree", "wide") else "session_code"]


def _flags(cells: pd.DataFrame, *names: str) -> pd.Series:
    """Reads the first of these columns that the table has, as numbers."""
    column = next((cells[name] for name in names if name in cells), pd.Series("", cells.index))
    return column.map({cell: number_in(cell) for cell in column.unique()}).astype(float)


def as_played(app: str, cells: pd.DataFrame, own: list[str], found: Found) -> pd.DataFrame:
    """Drops the seats that nobody took from an app's rounds. `own` names the players' fields.

    Where the lab has not recorded who decided, it also marks the rounds that were not played.
    """
    is_untaken = (_flags(cells, "_visited") == 0) & (cells["decided_by"] == "")
    found.untaken |= set(cells.loc[is_untaken, "participant_code"])
    # The last pages may be shown to nobody.
    pages = _flags(cells, "_page")
    last = (
        pages.groupby(cells["session_code"])
        .transform("max")
        .clip(upper=_flags(cells, "_last_page"))
    )
    is_unfinished = ~is_untaken & (pages < last) & (cells.get("ending", "") != "finished")
    is_bot = _flags(cells, "_is_bot") == 1
    stopped = cells[is_unfinished & ~is_bot].reindex(columns=["participant_code", "_app"])
    found.unfinished |= dict(stopped.to_numpy())
    if (is_stock := _flags(cells, IS_STOCK) == 1).any():
        is_unreached = is_stock & _unreached(app, cells, own, is_unfinished, is_untaken)
        cells = cells.assign(**{n: cells.get(n, "") for n in ("spoiled", "missing_reason")})
        cells.loc[is_stock, "decided_by"] = "human"
        cells.loc[is_stock & is_bot, ["decided_by", "model"]] = ["baseline", "baseline:script"]
        cells.loc[is_unreached, ["decided_by", "missing_reason"]] = ["missing", "not_reached"]
        cells.loc[is_stock & _in_a_group_with(cells, is_untaken), "spoiled"] = "1"
    return cells[~is_untaken].drop(columns=list(PROGRESS.values()), errors="ignore").copy()


def _unreached(
    app: str, cells: pd.DataFrame, own: list[str], is_unfinished: pd.Series, is_untaken: pd.Series
) -> pd.Series:
    """Marks the last rounds of those who stopped early, if these hold only initial values."""
    if not is_unfinished.any():
        return is_unfinished
    is_empty, place = cells[own] == "", [cells["round_number"], cells["id_in_group"]]
    has_finished = ~is_unfinished & ~is_untaken
    of_finishers = is_empty.astype(float).where(has_finished, axis=0)
    is_optional = of_finishers.groupby(place).transform("max")
    is_optional = is_optional.fillna(of_finishers.groupby(place[0]).transform("max"))
    lacks_an_answer = (is_empty & (is_optional == 0)).any(axis=1)
    is_initial = cells[own].map(lambda cell: cell in ("", "inf") or number_in(cell) == 0)
    is_blank = lacks_an_answer | (is_initial.all(axis=1) & (cells.get("_app", "") == app))
    is_blank &= is_unfinished & ~(_flags(cells, "payoff").abs() > 0)
    backwards = _flags(cells, "round_number").sort_values(ascending=False).index
    return is_blank[backwards].groupby([cells[name] for name in _SEAT]).cummin()[cells.index]


def _in_a_group_with(cells: pd.DataFrame, is_untaken: pd.Series) -> pd.Series:
    """One group of a whole session is how oTree stores a task that each does alone."""
    has_gap = is_untaken.groupby([cells[name] for name in IN_A_GROUP]).transform("any")
    return has_gap & (cells.groupby(IN_A_GROUP[:2])["group"].transform("nunique") > 1)
