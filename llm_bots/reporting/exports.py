"""Gives a game's analysis its tidy export as a frame, typed by the game's layout."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.reporting.conditions import conditions_of, settings_of, with_partners
from llm_bots.reporting.layout import Layout
from llm_bots.reporting.respondents import respondents_in
from llm_bots.results.circumstances import help_offered_in
from llm_bots.results.files import KEY, Found, Sheet, find
from llm_bots.results.kinds import COUNT, FLAG, Kind, Number, checked, text
from llm_bots.results.loading import PathLike as PathLike
from llm_bots.results.overlaps import each_once
from llm_bots.results.unplayed import set_demos_aside
from llm_bots.results.who import ABOUT_WHO, with_who

#: The columns that every frame has, whatever its layout.
_SHARED: dict[str, Kind] = {
    **dict.fromkeys((*ABOUT_WHO, "reasoning", "missing_reason", "model_version"), text),
    **dict.fromkeys(("changes", "llm_seats", "prompt_hash", "partners", "ending"), text),
    "probabilities": text,
    **dict.fromkeys(("round_number", "replication"), COUNT),
    **dict.fromkeys(("after_missing", "spoiled"), FLAG),
}


def load(paths: Iterable[PathLike], layout: Layout) -> pd.DataFrame:
    """Reads every decision of the game in these study folders and exports, once."""
    named = list(map(Path, paths))
    set_demos_aside(found := find(named))
    if sessions := under_other_rules(found, layout):
        raise LabError(about_other_rules(sessions, layout))
    if (rows := frame_of(found, layout)) is None:
        raise LabError(
            f"There is no {layout.name} export in {', '.join(map(str, named))}. Name a study's "
            "folder, or the game's custom export, such as APP_custom.csv."
        )
    return rows


def under_other_rules(found: Found, layout: Layout) -> dict[str, str]:
    """Returns the rules of each session that was not played under the layout's, by its code."""
    sessions: dict[str, str] = {}
    for sheet in found.of_kind("tidy"):
        cells = _cells_of(sheet, layout)
        others = cells[cells["game_rules"] != layout.rules]
        sessions.update(zip(others.get("session_code", ()), others["game_rules"], strict=False))
    return sessions


def about_other_rules(sessions: dict[str, str], layout: Layout) -> str:
    return (
        f"The tables of {layout.name} are for its rules.py as it stands here ({layout.rules}), "
        f"and cannot hold session {', '.join(sorted(sessions)[:5])}"
        f"{' and more' if len(sessions) > 5 else ''}, played under "
        f"{' or '.join(sorted(set(sessions.values())))}. Analyse each set of rules apart, "
        "from the folder of a lab that has them."
    )


def frame_of(found: Found, layout: Layout) -> pd.DataFrame | None:
    """Returns the game's rows with their `condition` and who decided, or `None` if it has none.

    Numbers are floats with NaN for an empty cell, and all else is text with "" for one.
    Sessions that were played under other rules are left out.
    """
    kinds = {**_SHARED, **layout.optional, **layout.decision, **layout.required}
    own = (_as_laid_out(sheet, layout, kinds) for sheet in found.of_kind("tidy"))
    if not (sheets := [sheet for sheet in own if sheet]):
        return None
    rows = each_once(sheets, KEY, layout.decision)
    repeated = sum(len(sheet.cells) for sheet in sheets) - len(rows)
    rows = rows[(rows["ending"] != "never_came") | (rows["decided_by"] != "missing")]
    if rows.empty:
        return None
    has_personas = rows["settings"].map(lambda each: "," in dict(each).get("llm_persona", ""))
    rows = with_who(rows, has_personas)
    for name, kind in kinds.items():
        is_number = isinstance(kind, Number)
        rows[name] = (
            pd.to_numeric(rows[name]).astype(float) if is_number else rows[name].astype(str)
        )
    rows = rows.sort_values(KEY, ignore_index=True)
    rows["condition"] = conditions_of(rows["settings"], layout)
    rows["condition"] = with_partners(rows, layout)
    rows.attrs["repeated_rows"] = repeated
    return rows


def _cells_of(sheet: Sheet, layout: Layout) -> pd.DataFrame:
    """Returns the sheet's rows with their `game_rules`, or none if it is another export."""
    cells = sheet.cells.rename(columns=lambda n: n if n.lower() in sheet.cells else n.lower())
    recorded = cells.get("game_rules", "") if layout.rules else ""
    cells = cells.assign(game_rules=recorded).replace({"game_rules": {"": layout.first_rules}})
    return cells if next(iter(layout.decision)) in cells else cells[:0]


def _as_laid_out(sheet: Sheet, layout: Layout, kinds: dict[str, Kind]) -> Sheet | None:
    """Checks a sheet against the layout, and keeps those columns. Another export gives `None`."""
    cells = _cells_of(sheet, layout)
    cells = cells[cells["game_rules"] == layout.rules]
    if cells.empty:
        return None
    if absent := [name for name in [*layout.decision, *layout.required] if name not in cells]:
        raise LabError(f"{sheet.path} lacks the columns {', '.join(absent)}. Use the whole export.")
    wanted = cells.reindex(columns=list(kinds), fill_value="")
    columns = {name: checked(sheet.path, wanted[name], kind) for name, kind in kinds.items()}
    settings = settings_of(cells.assign(help_offered=help_offered_in(cells)), layout)
    own = pd.DataFrame(columns).assign(settings=settings, respondent=respondents_in(cells))
    return replace(sheet, cells=own)
