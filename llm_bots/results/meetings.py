"""Gives each seat of an app one cluster: the exported one, or else one from oTree's groups."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from llm_bots.export.clusters import clusters_of
from llm_bots.results.apps import AppTable
from llm_bots.results.files import IN_A_GROUP, KEY
from llm_bots.results.frames import filled, has_key, stacked
from llm_bots.results.who import subjects_in

_SEAT = KEY[:2]


def clusters_of_seats(
    app: str, answers: pd.DataFrame, tables: Mapping[str, AppTable]
) -> pd.DataFrame:
    """Returns a row for each seat that these answers to the app, or its table, know."""
    own = answers[[*KEY, "group", "cluster", "partners"]]
    own = own[own["participant_code"] != ""].drop_duplicates()
    rows = stacked([own, _played(tables[app])] if app in tables else [own], own.columns)
    exported = own[own["cluster"] != ""]
    seats = filled(rows[_SEAT].drop_duplicates().assign(cluster=""), exported, _SEAT, ["cluster"])
    # A seat without a form is with its group, if the export shows that this app's groups meet.
    have_met = exported["partners"].isin(["people", "machines", "mixed"])
    is_shared = exported.groupby("cluster")["participant_code"].transform("nunique") > 1
    have_met |= is_shared & (exported["partners"] == "")
    grouped = rows[has_key(rows, exported[have_met], KEY[:1]) & (rows["group"] != "")]
    seats = filled(seats, filled(grouped, grouped, IN_A_GROUP, ["cluster"]), _SEAT, ["cluster"])
    groups = list(_groups(rows[~has_key(rows, exported, KEY[:1])]))
    sessions = set(seats["session_code"]) - set(exported["session_code"])
    for other in (table for name, table in tables.items() if name != app and sessions):
        groups += _groups_within_sessions(_played(other), sessions)
    subjects = subjects_in(seats)
    found = _leaders(subjects, groups)
    return seats.assign(cluster=seats["cluster"].mask(seats["cluster"] == "", found))


def _played(table: AppTable) -> pd.DataFrame:
    """Leaves out the rounds that nobody has reached, which may yet be regrouped."""
    rows, place = (
        table.cells.reindex(columns=[*KEY, "group", "decided_by"], fill_value=""),
        KEY[::2],
    )
    decided = rows[rows["decided_by"] != ""]
    is_kept = has_key(rows, decided, place) | ~has_key(rows, decided, KEY[:1])
    return rows.loc[is_kept, [*KEY, "group"]]


def _groups(rounds: pd.DataFrame) -> Iterator[pd.Series]:
    rounds = rounds[rounds["group"] != ""]
    yield from (subjects_in(rounds).groupby([rounds[name] for name in IN_A_GROUP]).unique())


def _groups_within_sessions(rounds: pd.DataFrame, sessions: set[str]) -> Iterator[pd.Series]:
    """Another app's one group of everyone, as for a survey, is no meeting."""
    rounds = rounds[rounds["session_code"].isin(sessions)]
    return _groups(rounds[rounds.groupby(KEY[::2])["group"].transform("nunique") > 1])


def clusters_in(rounds: pd.DataFrame) -> pd.Series:
    """Gives each row the cluster of all whom its player ever meets in these rounds' groups."""
    return _leaders(subjects_in(rounds), _groups(rounds))


def _leaders(subjects: pd.Series, groups: Iterable[pd.Series]) -> pd.Series:
    leaders = clusters_of(groups)
    return subjects.map(lambda subject: leaders.get(subject, subject))
