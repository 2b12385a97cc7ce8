"""Joins the files into one table of answers, as text, with who decided each."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from llm_bots.export.columns import TABLES, is_treatment_field
from llm_bots.results.apps import AppTable, app_tables, declares_decisions
from llm_bots.results.circumstances import help_offered_in, spoiled_in
from llm_bots.results.files import IN_A_GROUP, KEY, Found
from llm_bots.results.frames import filled, has_key, stacked
from llm_bots.results.meetings import clusters_of_seats
from llm_bots.results.overlaps import each_once
from llm_bots.results.rebuilding import as_forms, rebuilt_answers
from llm_bots.results.treatments import Design, with_treatments
from llm_bots.results.unplayed import IS_STOCK
from llm_bots.results.who import with_who

FORM = [*KEY, "app", "page_index"]
_COLUMNS = (
    *(name for table in ("leading", "answers", "trailing") for name in TABLES[table]),
    *("cell", "replication", "llm_model", "llm_seats", "llm_accept_zeros"),
)
_OTREES_OWN = re.compile(
    r"_|mturk_|trait_|(id_in_session|label|time_started\w*|visited|payoff|ending|owed)$"
)


@dataclass
class Joined:
    """Holds all that was read, as text."""

    answers: pd.DataFrame
    #: One row for each form, with or without fields.
    forms: pd.DataFrame
    tables: dict[str, AppTable]
    design: Design
    #: The cluster of each seat in each app.
    clusters: pd.DataFrame
    #: The participant fields of the wide export, with a row for each seat.
    seats: pd.DataFrame
    #: The sessions that were exported without the lab, in which nothing records a timeout.
    stock_sessions: set[str]


def logged_answers(found: Found) -> pd.DataFrame:
    """Returns the rows of `llm_answers.csv`, each once."""
    return each_once(found.of_kind("answers"), [*FORM, "field"], ["value", "decided_by"])


def logged_messages(found: Found) -> pd.DataFrame:
    """Returns the rows of `llm_messages.csv`, each once."""
    key = [*KEY, "sent_at", "content"]
    # One file may hold the same message twice, and two files may hold the same session.
    sheets = [
        replace(sheet, cells=sheet.cells.assign(nth=sheet.cells.groupby(key).cumcount()))
        for sheet in found.of_kind("messages")
    ]
    rows = each_once(sheets, [*key, "nth"]).drop(columns="nth")
    return stacked([rows], [*TABLES["leading"], *TABLES["messages"]])


def join(found: Found) -> Joined:
    answers = stacked([logged_answers(found)], _COLUMNS)
    forms = each_once(found.of_kind("forms"), FORM, ["decided_by"])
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
    # What only a form has would pass for a setting.
    of_a_form = [IS_STOCK, *TABLES["forms"].keys() - TABLES["answers"].keys()]
    rebuilt = rebuilt.drop(columns=of_a_form, errors="ignore")
    answers = stacked([answers, rebuilt], _COLUMNS)
    answers, design = with_treatments(answers, forms, tables, found)
    clusters = stacked(
        (
            clusters_of_seats(app, _of(app, answers), tables).assign(app=app)
            for app in dict.fromkeys([*answers["app"].unique(), *tables])
        ),
        [*KEY[:2], "app", "cluster"],
    )
    answers = filled(answers, clusters, [*KEY[:2], "app"], ["cluster"])
    for app, table in tables.items():
        # A group's answer may not say which member gave it.
        if "group" in table.cells:
            members = table.cells[[*KEY, "group"]].merge(_of(app, clusters))
            answers = filled(answers, members, [*IN_A_GROUP, "app"], ["cluster"])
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
    of_sessions = [n for n in [*design.factors, *design.settings] if not is_treatment_field(n)]
    forms = filled(forms, answers, KEY[:1], of_sessions)
    games = set(filter(declares_decisions, forms["app"].unique()))
    for rows in (answers, forms):
        rows["spoiled"], rows["help_offered"] = spoiled_in(rows, games), help_offered_in(rows)
    cells = stacked((table.cells.filter([KEY[0], IS_STOCK]) for table in tables.values()), KEY)
    stock = set(cells.loc[cells[IS_STOCK] == "1", KEY[0]]) if IS_STOCK in cells else set()
    return Joined(
        with_who(answers), with_who(forms), tables, design, clusters, _seats(found), stock
    )


def _seats(found: Found) -> pd.DataFrame:
    def plain(cells: pd.DataFrame) -> pd.DataFrame:
        own = [n for n in cells if n.startswith("participant.") and not _OTREES_OWN.match(n, 12)]
        return cells[["session.code", *own]].rename(columns=lambda name: name.replace(".", "_"))

    return stacked((plain(sheet.cells) for sheet in found.of_kind("wide")), KEY[:2])


def _of(app: str, rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["app"] == app]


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
