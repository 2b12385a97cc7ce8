"""Rebuilds the answers from the other files, for sessions that no `llm_answers.csv` holds."""

import re
from collections.abc import Iterator

import pandas as pd

from llm_bots.export.columns import is_treatment_field
from llm_bots.results.apps import AppTable, declared_columns, plain_name
from llm_bots.results.calls import logged_calls
from llm_bots.results.files import IN_A_GROUP, KEY, Found
from llm_bots.results.frames import filled, has_key, looked_up, stacked
from llm_bots.results.unplayed import IS_STOCK


def rebuilt_answers(
    app: str, table: AppTable, forms: pd.DataFrame, answers: pd.DataFrame, found: Found
) -> pd.DataFrame:
    """Rebuilds an app's answers that the logs lack. `forms` and `answers` are its rows in them."""
    is_logged = has_key(table.cells, answers, KEY)
    if table.is_tidy:
        return stacked(_from_tidy(app, table, forms, table.cells[~is_logged]))
    unlogged = table.cells[~is_logged & ~has_key(table.cells, forms, KEY)]
    forms = forms[~has_key(forms, answers, [*KEY, "page_index"])]
    forms = stacked([forms, as_forms(unlogged[unlogged["decided_by"] != ""])], forms.columns)
    if forms.empty:
        return forms
    forms = filled(forms.assign(app=app), table.cells, KEY, ["group", "id_in_group", "role"])
    pages = _fields_by_page(app, table, forms, answers, found)
    frames = [
        _field(forms[forms["page"] == page], table, name)
        for page, names in pages.items()
        for name in names
    ]
    unknown = forms[~forms["page"].isin(pages) & ~has_key(forms, answers, KEY[:1])]
    if len(unknown):
        asked = {name for names in pages.values() for name in names}
        frames += _of_unknown_pages(unknown, table, asked)
        if IS_STOCK not in unknown or (unknown[IS_STOCK] == "").any():
            found.notes.append(
                f"Some sessions of {app} have no llm_answers.csv, so fields that the app computes "
                "may stand among the answers. Download that file too, if the database still exists."
            )
    return stacked(frames)


def _from_tidy(
    app: str, table: AppTable, forms: pd.DataFrame, rows: pd.DataFrame
) -> Iterator[pd.DataFrame]:
    declared = {name: each for name, each in declared_columns(app).items() if each.decided}
    pages = forms.loc[~forms["page"].str.contains("Quiz|Consent"), [*KEY, "page", "page_index"]]
    rows = filled(rows, pages.drop_duplicates(KEY, keep=False), KEY, ["page", "page_index"])
    # Any other column of an answer would pass for a setting.
    outcomes = ["participant_payoff", *(n for n in table.fields if not is_treatment_field(n))]
    about = rows.drop(columns=outcomes, errors="ignore").copy()
    is_answered = pd.Series(False, rows.index)
    for name in (name for name in declared or table.fields if name in rows):
        role = declared[name].decided if declared else True
        is_theirs = rows.get("role", "") == role if isinstance(role, str) else rows[name].notna()
        has_value = rows[name] != ""
        # A field that a session never asks, as under another method, is not missing there.
        is_asked = has_value.groupby(rows["session_code"]).transform("any") | ~is_answered
        is_kept = is_theirs & (has_value | (is_asked & (rows["decided_by"] == "missing")))
        is_answered |= is_kept
        yield about[is_kept].assign(
            app=app,
            field=name,
            value=rows.loc[is_kept, name],
            page_kind="decision",
            field_type=declared[name].type.replace("choice", "text") if declared else "",
        )


def as_forms(rounds: pd.DataFrame) -> pd.DataFrame:
    """Turns rounds of oTree's own export, which lists deciders with semicolons, into forms."""
    names = (*KEY, "id_in_session", "cell", "spoiled", "missing_reason", IS_STOCK)
    about = rounds[[name for name in names if name in rounds]]
    deciders = rounds["decided_by"].map(lambda cell: re.sub("missing;|;missing", "", cell))
    return about.assign(
        decided_by=deciders.map(lambda cell: cell.split(";")[0]),
        model=rounds["model"].map(lambda cell: cell.split(";")[0]),
    )


def _fields_by_page(
    app: str, table: AppTable, forms: pd.DataFrame, answers: pd.DataFrame, found: Found
) -> dict[str, list[str]]:
    """Finds each page's fields, as far as other sessions, missing forms and replies tell."""
    named = list(answers[["page", "field"]].drop_duplicates().itertuples(index=False))
    for page, cell in forms[["page", "missing_fields"]].drop_duplicates().itertuples(index=False):
        named += [(page, name) for name in re.findall(r"\w+", cell)]
    for call in logged_calls(found.call_logs):
        if (call.get("app"), call["outcome"]) == (app, "accepted"):
            asked = call.get("answer_keys") or call["reply"]  # a CSV file has the keys as JSON
            names = re.findall(r'"(\w+)"\s*:', asked) if isinstance(asked, str) else asked
            named += [(call["page"], name) for name in names]
    pages: dict[str, list[str]] = {}
    for page, name in dict.fromkeys(map(tuple, named)):
        if plain_name(name) in table.fields:
            pages.setdefault(page, []).append(name)
    return pages


def _field(forms: pd.DataFrame, table: AppTable, name: str) -> pd.DataFrame:
    column = plain_name(name)
    rows = forms.assign(
        field=name, value=looked_up(forms, table.cells[[*KEY, column]], KEY)[column]
    )
    is_missing = rows["missing_fields"].map(lambda cell: f'"{name}"' in cell).astype(bool)
    is_typed = (rows["decided_by"] == "missing") & (rows["seat"] == "human") & (rows["value"] != "")
    deciders = rows["decided_by"].mask(is_typed, "human").mask(is_missing, "missing")
    return rows.assign(decided_by=deciders, value=rows["value"].mask(deciders == "missing", ""))


def _of_unknown_pages(forms: pd.DataFrame, table: AppTable, asked: set[str]) -> list[pd.DataFrame]:
    """Puts each field that has a value under the seat that sent a form in that round."""
    has_several = forms.duplicated(KEY, keep=False)
    forms = forms.assign(page=forms["page"].mask(has_several, ""))
    forms = forms.assign(reasoning=forms["reasoning"].mask(has_several, "")).drop_duplicates(KEY)
    frames = []
    for name, column in table.fields.items():
        if name in {"payoff", *asked} or is_treatment_field(name) or column.startswith("subs"):
            continue
        rows = _field(forms, table, column.partition(".")[2])
        rows = rows[rows["value"] != ""]
        if table.is_of_group(name):
            # Nothing says which member it was.
            is_shared = rows.duplicated(IN_A_GROUP, keep=False)
            rows.loc[is_shared, ["participant_code", "page", "reasoning", "role"]] = ""
            rows = rows.drop_duplicates(IN_A_GROUP)
        frames.append(rows)
    return frames
