"""Joins the files into one table of answers, as text, with who decided each."""

from dataclasses import dataclass

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.export.clusters import clusters_of
from llm_bots.export.columns import TABLES
from llm_bots.reporting import groups
from llm_bots.reporting.layout import Layout
from llm_bots.results.apps import AppTable, app_tables
from llm_bots.results.files import KEY, Found, SheetKind, as_text, stacked
from llm_bots.results.rebuilding import as_forms, rebuilt_answers
from llm_bots.results.treatments import Design, with_treatments
from llm_bots.results.values import filled, has_key, spelled_alike

FORM = [*KEY, "app", "page_index"]
#: The columns that `with_who` reads.
ABOUT_WHO = [
    *KEY[:2],
    *("decided_by", "model", "seat", "fallback", "replaces", "persona", "llm_model", "spoiled"),
]
_COLUMNS = (
    *(name for table in ("leading", "answers", "trailing") for name in TABLES[table]),
    *("cell", "replication", "llm_model", "llm_seats"),
)


@dataclass
class Joined:
    """All that was read, as text."""

    answers: pd.DataFrame
    #: One row for each form, with or without fields.
    forms: pd.DataFrame
    tables: dict[str, AppTable]
    design: Design


def join(found: Found) -> Joined:
    answers = _each_once(found, "answers", [*FORM, "field"], "value")
    forms = _each_once(found, "forms", FORM, "decided_by")
    forms = stacked([forms], [*_COLUMNS, "missing_fields"])
    tables = app_tables(found, stacked(f[[*KEY, "app", "field"]] for f in (answers, forms)))
    rebuilt = stacked(
        (
            rebuilt_answers(app, table, _of(app, forms), _of(app, answers), found)
            for app, table in tables.items()
        ),
        _COLUMNS,
    )
    _note_gaps(found, answers, forms, rebuilt, tables)
    answers = stacked([answers, rebuilt.drop(columns="missing_fields", errors="ignore")], _COLUMNS)
    answers, design = with_treatments(answers, forms, tables, found)
    answers["cluster"] = _clusters(answers, tables)
    # A form is missing only if all of its fields are.
    ranked = answers.iloc[(answers["decided_by"] == "missing").argsort(kind="stable")]
    own = ranked[~has_key(ranked, forms, KEY[:1]) & (ranked["participant_code"] != "")]
    forms = stacked([forms, own.drop_duplicates(FORM)])
    for app, table in tables.items():
        rows = table.cells[~has_key(table.cells, _of(app, forms), KEY)]
        if not table.is_tidy and len(unlogged := rows[rows["decided_by"] != ""]):
            forms = stacked([forms, as_forms(unlogged).assign(app=app)])
    forms = filled(forms, answers, FORM, ["page_kind"])
    forms = filled(forms, answers, [*KEY, "app"], design.names)
    forms = filled(forms, answers, KEY[:1], design.names)
    return Joined(with_who(answers), with_who(forms), tables, design)


def _of(app: str, rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["app"] == app]


def _each_once(found: Found, kind: SheetKind, key: list[str], compared: str) -> pd.DataFrame:
    """Of two exports of one row, the fuller is the later."""
    frames = [
        sheet.cells.assign(place=[f"{sheet.path}, row {row}" for row in sheet.cells.index])
        for sheet in found.of_kind(kind)
    ]
    rows = stacked(frames, [*_COLUMNS, "place"])
    repeats = rows[rows.duplicated(key, keep=False)]
    distinct = repeats.assign(alike=repeats[compared].map(spelled_alike))
    distinct = distinct.drop_duplicates([*key, "alike"])
    if len(clashes := distinct[distinct.duplicated(key, keep=False)].sort_values(key)):
        first, second = clashes["place"].iloc[:2]
        raise LabError(
            f"{first} and {second} are one decision, but differ in {compared}. Leave out the "
            "file that was edited, or the replay of a study that you have named too."
        )
    if len(repeats):
        ranked = rows.iloc[(rows == "").sum(axis=1).argsort(kind="stable")]
        rows = ranked.drop_duplicates(key).sort_index()
    return rows.drop(columns="place")


def _note_gaps(
    found: Found,
    answers: pd.DataFrame,
    forms: pd.DataFrame,
    rebuilt: pd.DataFrame,
    tables: dict[str, AppTable],
) -> None:
    later = rebuilt[has_key(rebuilt, answers, KEY[:1]) & (rebuilt["decided_by"] != "missing")]
    if len(later):
        found.notes.append(
            f"llm_answers.csv lacks {len(later):,} answers that the other files have, so it was "
            "downloaded before them. They were added, but do download all files again."
        )
    for app, own in forms[~has_key(forms, answers, KEY[:1])].groupby("app"):
        known = tables[app].cells if app in tables else answers
        if lacking := sorted(set(own["session_code"]) - set(known["session_code"])):
            found.notes.append(
                f"llm_decisions.csv has forms of {app} in session {', '.join(lacking[:5])}, but no "
                f"file has their values. Add llm_answers.csv, or oTree's own export {app}.csv."
            )


def _clusters(answers: pd.DataFrame, tables: dict[str, AppTable]) -> pd.Series:
    """As exported, or else from the groups in the app's own table."""
    clusters = answers["cluster"].copy()
    for app, rows in answers[clusters == ""].groupby("app"):
        table = tables[app].cells if app in tables else rows
        table = stacked([table[has_key(table, rows, ["session_code", "round_number"])]], ["group"])
        members: dict[tuple[str, ...], list[str]] = {}
        for code, seat, number, group in table[[*KEY, "group"]].itertuples(index=False):
            members.setdefault((code, number, group or seat), []).append(f"{code}/{seat}")
        leaders = clusters_of(members.values())
        clusters[rows.index] = [
            leaders[f"{code}/{seat}" if seat else members[code, number, group][0]]
            if (code, number, group or seat) in members
            else f"{code}/{seat}"
            for code, seat, number, group in rows[[*KEY, "group"]].itertuples(index=False)
        ]
    return clusters


def with_who(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `who`, `kind`, `company`, `subject`, `stand_in` and `counted`."""
    if rows.empty:
        return stacked([rows], ["who", "kind", "company", "subject", "stand_in", "counted"])
    own = rows[ABOUT_WHO].astype(str)
    own["settings"] = pd.Series([(("seats", ""),)] * len(own), own.index)
    own = groups.label(own, Layout("answers", {}))
    is_person = (own["kind"] == "human").groupby(own["session_code"])
    company = pd.Series("mixed", own.index).mask(is_person.transform("all"), "people")
    own["company"] = company.mask(~is_person.transform("any"), "machines")
    texts = own[["who", "kind", "company", "subject"]].map(as_text).astype(object)
    added = pd.concat([texts, own[["stand_in", "counted"]]], axis=1)
    return pd.concat([rows.drop(columns=list(added), errors="ignore"), added], axis=1)
