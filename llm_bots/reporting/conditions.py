"""Names each row's condition, by the settings in which it differs from the other rows."""

import pandas as pd

from llm_bots.reporting.layout import Layout
from llm_bots.results.treatments import ASKING, levels_in
from llm_bots.results.values import spelled_alike

_DESIGN = ("cell", "llm_seats", "llm_model")
#: Each with the value that goes unsaid.
_CIRCUMSTANCES = {"llm_disclosure": "seats", "help_offered": "none", "llm_language": "en"}
Settings = tuple[tuple[str, str], ...]


def settings_of(sheet: pd.DataFrame, layout: Layout) -> list[Settings]:
    """Returns each row's settings, led by its study's own factors."""
    wanted = dict.fromkeys([*layout.settings, *layout.usual, *ASKING, *_CIRCUMSTANCES])
    names = [name for name in wanted if name in sheet]
    columns = list(dict.fromkeys([*names, *(n for n in _DESIGN if n in sheet)]))

    def read(cells: dict[str, str]) -> Settings:
        # A factor's level is taken from the cell's name, which no spreadsheet rewrites.
        values = levels_in(cells.get("cell", ""))
        values |= {name: cells[name] for name in names if name not in values}
        if values.get("llm_language", "") in ("", "off"):  # the games were in English then
            values["llm_language"] = "en"
        seats = cells.get("llm_seats", "all").lower()
        mix = f"{seats} {cells.get('llm_model', '')}".strip()
        values["seats"] = "" if seats in ("all", "none") else mix
        return tuple(
            (name, spelled_alike(value))
            for name, value in values.items()
            if name not in ("model", *layout.own_factors)
            and spelled_alike(value) not in layout.usual.get(name, ())
            and not (seats == "none" and name in ASKING)
        )

    rows = list(map(tuple, sheet[columns].to_numpy()))
    known = {row: read(dict(zip(columns, row, strict=True))) for row in set(rows)}
    return [known[row] for row in rows]


def conditions_of(of_rows: pd.Series, layout: Layout) -> list[str]:
    """Turns each row's settings into a name such as `guidance=1`, or else `standard`."""
    distinct: list[Settings] = list(of_rows.unique())
    unsaid = {**ASKING, **_CIRCUMSTANCES, "seats": "", **layout.settings}
    values: dict[str, set[str | None]] = {}
    for settings in distinct:
        for name, value in settings:
            values.setdefault(name, set()).add(value)
    for name in values.keys() - unsaid.keys():
        if any(name not in dict(settings) for settings in distinct):
            values[name].add(None)  # a factor that only some of the studies have
    has_one_mix = len(values["seats"] - {""}) == 1
    names = {
        settings: ", ".join(
            "seats=mixed" if name == "seats" and has_one_mix else f"{name}={value or 'unset'}"
            for name, value in settings
            if len(values[name]) > 1 and value != unsaid.get(name)
        )
        or "standard"
        for settings in distinct
    }
    return [names[settings] for settings in of_rows]


def with_partners(rows: pd.DataFrame, layout: Layout) -> pd.Series:
    """Adds `partners` to each condition in which one decider has faced several kinds."""
    conditions = rows["condition"]
    if "partners" in layout.own_factors:
        return conditions
    known = rows["partners"].mask(rows["partners"] == "")
    differs = known.groupby([conditions, rows["who"]]).transform("nunique") > 1
    named = (conditions + ", ").replace("standard, ", "") + "partners=" + known.fillna("unknown")
    return conditions.mask(differs, named)
