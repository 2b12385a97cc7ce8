"""Who decided, and under which condition: the two splits of every table."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from llm_bots.reporting.layout import Layout, as_number

PEOPLE = "People"
BY = ["condition", "who"]
#: How a model is asked, each with the value that goes unsaid in a condition's name.
ASKING: dict[str, str | None] = {
    "llm_method": "explain",
    "llm_temperature": "",
    "llm_effort": "",
    "llm_thinking_budget": "",
    "llm_max_tokens": "4096",
    "llm_memory": "full",
    "llm_persona": "none",
    "llm_examples": "",
    "llm_additions": "",
    "llm_prompts": "",
    "llm_shuffle_options": "0",
    "llm_partner_info": "same",
}
_DESIGN = ("cell", "llm_seats", "llm_model")
Settings = tuple[tuple[str, str], ...]


def _spelled_alike(cell: str) -> str:
    """So that 0.7, 0,70 and a spreadsheet's rounding of 1/3 do not make conditions of their own."""
    number = as_number(cell)
    if number is None:
        return {"true": "1", "false": "0"}.get(cell.lower(), cell)
    return f"{number:.7g}"


def settings_of(sheet: pd.DataFrame, layout: Layout) -> list[Settings]:
    """Each row's settings, led by its study's own factors."""
    wanted = dict.fromkeys([*layout.settings, *layout.usual, *ASKING, "llm_disclosure"])
    names = [name for name in wanted if name in sheet]
    columns = list(dict.fromkeys([*names, *(n for n in _DESIGN if n in sheet)]))

    def read(cells: dict[str, str]) -> Settings:
        # A factor's level is taken from the cell's name, which no spreadsheet rewrites.
        parts = re.split(r"(?:^|, )(\w+)=", cells.get("cell", ""))
        values = dict(zip(parts[1::2], parts[2::2], strict=True))
        values |= {name: cells[name] for name in names if name not in values}
        seats = cells.get("llm_seats", "all").lower()
        mix = f"{seats} {cells.get('llm_model', '')}".strip()
        values["seats"] = "" if seats in ("all", "none") else mix
        return tuple(
            (name, _spelled_alike(value))
            for name, value in values.items()
            if name not in ("model", *layout.own_factors)
            and _spelled_alike(value) not in layout.usual.get(name, ())
            and not (seats == "none" and name in ASKING)
        )

    rows = list(map(tuple, sheet[columns].to_numpy()))
    known = {row: read(dict(zip(columns, row, strict=True))) for row in set(rows)}
    return [known[row] for row in rows]


def label(rows: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Adds `who`, `kind`, `condition`, `subject`, `stand_in`, and `counted` for own decisions."""
    rows["subject"] = rows["session_code"] + "/" + rows["participant_code"]
    is_missing = rows["decided_by"] == "missing"
    kind = rows["decided_by"].where(~is_missing, rows["seat"]).replace("replay", "llm")
    kind = kind.where(kind != "", rows["model"].map(lambda model: "llm" if model else "human"))
    rows["kind"] = kind.mask(rows["model"].str.startswith("baseline:"), "baseline")
    is_stand_in = (rows["fallback"] != "") | (rows["replaces"] != "")
    rows["stand_in"] = is_stand_in & ~is_missing
    rows["counted"] = ~is_stand_in & ~is_missing & ~_is_spoiled(rows)
    rows["who"] = _who(rows, is_stand_in)
    names = _condition_names(list(rows["settings"].unique()), layout)
    rows["condition"] = [names[settings] for settings in rows["settings"]]
    return rows


def _is_spoiled(rows: pd.DataFrame) -> pd.Series:
    """Files of earlier releases do not say."""
    return (
        pd.to_numeric(rows["spoiled"]) == 1 if "spoiled" in rows else pd.Series(False, rows.index)
    )


def _who(rows: pd.DataFrame, is_stand_in: pd.Series) -> pd.Series:
    who = rows["model"].replace("", "Unnamed model").mask(rows["kind"] == "human", PEOPLE)
    who = who.mask(rows["kind"] == "baseline", _as_rule(rows["model"]))
    has_personas = rows["settings"].map(lambda each: "," in dict(each).get("llm_persona", ""))
    who = who.mask((rows["kind"] == "llm") & has_personas, who + " as " + rows["persona"])
    is_delegated = (rows["seat"] == "human") & rows["decided_by"].isin(["llm", "baseline"])
    who = who.mask(is_delegated & (rows["model"] != "baseline:script"), who + ", for people")
    # A stand-in's decision is a failure of whoever held the seat, and is counted against them.
    holders = who[~is_stand_in].groupby(rows["subject"]).first()
    is_known = (rows["replaces"] == "") & rows["llm_model"].str.fullmatch("[^,]+")
    only_model = rows["llm_model"].where(is_known, "Seats with only stand-ins")
    return who.mask(is_stand_in, rows["subject"].map(holders.to_dict()).fillna(only_model))


def _as_rule(models: pd.Series) -> pd.Series:
    return "Rule: " + models.str.removeprefix("baseline:")


def _condition_names(distinct: list[Settings], layout: Layout) -> dict[Settings, str]:
    unsaid = {**ASKING, "llm_disclosure": "seats", "seats": "", **layout.settings}
    values: dict[str, set[str | None]] = {}
    for settings in distinct:
        for name, value in settings:
            values.setdefault(name, set()).add(value)
    for name in values.keys() - unsaid.keys():
        if any(name not in dict(settings) for settings in distinct):
            values[name].add(None)  # a factor that only some of the studies have
    has_one_mix = len(values["seats"] - {""}) == 1
    return {
        settings: ", ".join(
            "seats=mixed" if name == "seats" and has_one_mix else f"{name}={value or 'unset'}"
            for name, value in settings
            if len(values[name]) > 1 and value != unsaid.get(name)
        )
        or "standard"
        for settings in distinct
    }


def counted(rows: pd.DataFrame) -> pd.DataFrame:
    """Without missing and spoiled decisions, and without a fallback's or a replacement's."""
    return rows[rows["counted"]]


def each(rows: pd.DataFrame, by: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each group's rows, with its keys as the first cells of a table's row."""
    groups = list(rows.groupby(by, dropna=False))
    for keys, group in sorted(groups, key=lambda pair: pair[0][0] != "standard"):
        plain = [int(key) if isinstance(key, float) and key.is_integer() else key for key in keys]
        yield dict(zip(by, plain, strict=True)), group


def title_of(keys: dict[str, Any]) -> str:
    return "\n".join(str(value) for value in keys.values() if value != "standard")


def decision_counts(rows: pd.DataFrame) -> pd.DataFrame:
    """How many decisions were used, missing, spoiled, or made by a stand-in."""
    table = []
    for keys, group in each(rows, BY):
        missing = group[group["decided_by"] == "missing"]
        reasons = missing["missing_reason"].replace("", "unknown").value_counts().sort_index()
        counts = {
            "decisions": len(group),
            "used": int(group["counted"].sum()),
            "missing": len(missing),
            "spoiled": int((_is_spoiled(group) & (group["decided_by"] != "missing")).sum()),
            "by_stand_in": int(group["stand_in"].sum()),
            "left_out_percent": 100 * (1 - group["counted"].mean()),
            "used_after_a_missing": int((counted(group)["after_missing"] == 1).sum()),
            "why_missing": ", ".join(f"{reason} {count}" for reason, count in reasons.items()),
        }
        table.append(keys | counts)
    return pd.DataFrame(table)
