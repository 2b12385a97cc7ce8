"""Gives every row its treatments, so that a live session falls into a study's cells."""

import re
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from llm_bots.export.columns import ASSIGNED, TABLES, is_treatment_field, is_treatment_setting
from llm_bots.results.apps import AppTable, settings_of
from llm_bots.results.files import KEY, Found
from llm_bots.results.frames import filled, looked_up, stacked
from llm_bots.results.values import as_text, is_text, spelled_alike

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
#: The name of the condition in which no treatment has a level.
STANDARD = "standard"
LANGUAGE = "llm_language"
_SESSION, _SEAT = KEY[:1], KEY[:2]
_DECLARED = {
    *("seed", "place", "missing_fields"),
    *(name for table in ("leading", "answers", "trailing") for name in TABLES[table]),
    *(name for table in ("of_a_person", "help", "study") for name in TABLES[table]),
}
Json = dict[str, Any]


@dataclass
class Design:
    #: The levels of each study's factors, in order.
    factors: dict[str, list[str]] = field(default_factory=dict)
    #: The factors that change only how a model is asked, and so do not apply to people.
    asking: list[str] = field(default_factory=list)
    #: The apps' own settings, and fields that hold a treatment.
    settings: list[str] = field(default_factory=list)
    #: The columns of a table of respondents.
    traits: list[str] = field(default_factory=list)
    #: The studies' models, in order.
    models: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.factors, *self.settings, *self.traits]))


def with_treatments(
    answers: pd.DataFrame, forms: pd.DataFrame, tables: dict[str, AppTable], found: Found
) -> tuple[pd.DataFrame, Design]:
    own = {name: each for app in tables for name, each in settings_of(app).items()}
    for app, table in tables.items():
        names = [*filter(is_treatment_field, table.cells), *settings_of(app)]
        rows = table.cells[[*KEY, *(n for n in dict.fromkeys(names) if n in table.cells)]]
        answers = filled(answers, rows.assign(app=app), [*KEY, "app"], [*names])
    answers = filled(answers, forms, _SESSION, ["cell", "replication", "config", "llm_seats"])
    for sheet in found.of_kind("wide"):
        answers = filled(answers, table := _in_wide(sheet.cells), _SEAT, list(table))
    for table in [_in_cell_names(answers), *map(_in_manifest, found.manifests.values())]:
        answers = filled(answers, table, _SESSION, list(table))
    if LANGUAGE in answers and not answers[LANGUAGE].isin(["", "en"]).all():
        # Sessions from before the setting are then kept apart.
        answers[LANGUAGE] = answers[LANGUAGE].replace("", "off")
    design = Design(traits=[name for name in answers if name.startswith("trait_")])
    design.settings = [
        name
        for name in answers
        if name not in _DECLARED and (_changes_pages(name) or name in own)
        if not name.startswith((ASSIGNED, "trait_"))
    ]
    design.factors = {name: [] for name in _in_cell_names(answers).columns[1:]}
    design.asking = [
        name for name in design.factors if name.startswith("llm_") and name != LANGUAGE
    ]
    for name in (name for name in [*design.factors, *design.settings, *ASKING] if name in answers):
        cells = answers[name]
        is_number = name in own and own[name].type in ("number", "money")
        if is_number or not is_text(cells, has_decimal_commas=found.has_decimal_commas):
            answers[name] = cells.map({cell: spelled_alike(cell) for cell in cells.unique()})
    for manifest in found.manifests.values():
        design.models += manifest.get("models", [])
        for factor, levels in manifest["factors"].items():
            if factor in design.factors:
                known = [*design.factors[factor], *map(_level, levels)]
                design.factors[factor] = list(dict.fromkeys(known))
                answers[factor] = _with_named_levels(answers, manifest, factor, design)
    return answers, design


def _changes_pages(key: str) -> bool:
    """Tells a setting that applies to people and models alike."""
    return is_treatment_setting(key) or key == LANGUAGE


def levels_in(cell: str) -> dict[str, str]:
    """Reads each factor's level from a cell's name, such as `stake=1, model=openai:NAME`."""
    parts = re.split(r"(?:^|, )(\w+)=", cell)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def _level(value: object) -> str:
    text = as_text(value)
    return text if is_text(pd.Series([text]), has_decimal_commas=False) else spelled_alike(text)


def _in_wide(cells: pd.DataFrame) -> pd.DataFrame:
    names = {"session.code": "session_code", "participant.code": "participant_code"}
    for column in cells:
        if (key := column.removeprefix("session.config.")) != column:
            if key in ("name", "llm_seats", *ASKING) or _changes_pages(key):
                names[column] = "config" if key == "name" else _own_name(key)
        elif is_treatment_field(key := re.sub(r"^(participant|session)\.", "", column)):
            names = {c: name for c, name in names.items() if name != key} | {column: key}
    unique = {column: name for name, column in {n: c for c, n in reversed(names.items())}.items()}
    return cells[list(unique)].rename(columns=unique)


def _own_name(key: str) -> str:
    return f"config_{key}" if key in _DECLARED else key


def _in_manifest(manifest: Json) -> pd.DataFrame:
    settings = {
        cell["cell"]: {
            _own_name(key): as_text(value)
            for key, value in cell["settings"].items()
            if _changes_pages(key) and isinstance(value, str | int | float)
        }
        for cell in manifest["cells"]
    }
    rows = [{"session_code": s["session_code"]} | settings[s["cell"]] for s in manifest["sessions"]]
    return stacked([pd.DataFrame(rows)], _SESSION)


def _in_cell_names(answers: pd.DataFrame) -> pd.DataFrame:
    """Reads each session's levels from its cell's name, which needs no manifest."""
    rows = []
    for code, cell in answers[["session_code", "cell"]].drop_duplicates().itertuples(index=False):
        rows.append({"session_code": code} | {_own_name(k): v for k, v in levels_in(cell).items()})
    return stacked([pd.DataFrame(rows)], _SESSION).drop(columns="config_model", errors="ignore")


def _with_named_levels(
    answers: pd.DataFrame, manifest: Json, factor: str, design: Design
) -> pd.Series:
    """Gives a session outside the study the level whose settings it has, if there is just one."""
    settings: dict[str, dict[str, set[str]]] = {}
    for cell in manifest["cells"]:
        for key, value in cell["settings"].items():
            by_level = settings.setdefault(key, {})
            by_level.setdefault(_level(cell["levels"][factor]), set()).add(_level(value))
    set_by_it = {
        key: {level: min(values) for level, values in by_level.items()}
        for key, by_level in settings.items()
        if all(len(values) == 1 for values in by_level.values())
        and len(set().union(*by_level.values())) > 1
    }
    keys = [key for key in set_by_it if _changes_pages(key) and key in answers]
    if set_by_it and not keys and factor not in design.asking:
        design.asking.append(factor)
    if not keys or factor in keys:
        return answers[factor]
    rows = [{factor: lv} | {key: set_by_it[key][lv] for key in keys} for lv in set_by_it[keys[0]]]
    levels = pd.DataFrame(rows, dtype=object).drop_duplicates(keys, keep=False)
    return answers[factor].mask(answers[factor] == "", looked_up(answers, levels, keys)[factor])


def conditions(rows: pd.DataFrame, treatments: list[str]) -> pd.Series:
    """Names each row's condition by its treatments' levels, whoever decided."""
    cells = zip(rows.index, *(rows[name] for name in treatments), strict=True)
    names = (zip(treatments, levels, strict=True) for _, *levels in cells)
    words = [", ".join(f"{name}={level}" for name, level in own if level) for own in names]
    return pd.Series([each or STANDARD for each in words], rows.index, dtype=object)
