"""Finds the independent units: those who meet, and those who share a respondent or a draw."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.export.clusters import clusters_of
from llm_bots.reporting.respondents import by_respondent, respondents_in
from llm_bots.reporting.words import series
from llm_bots.results.values import as_texts
from llm_lab.analysis.played import AppRounds

_OF_A_SESSION = ("group", "id_in_group", "id_in_session", "participant_code")
_SAME_PLACE = ["seed", "id_in_session", "round_number"]
#: With one seed, a field with so few values may as well follow a fixed pattern.
_FEW_VALUES = 4


@dataclass(frozen=True)
class Units:
    clusters: pd.Series
    #: Each row's respondent, if respondents were dealt into several clusters.
    crossed: pd.Series | None
    #: Says what a cluster is.
    sentence: str


def units_of(played: AppRounds, column: str | None, held: Collection[str]) -> Units:
    """Clusters by the column that was asked for, or else by all that rows share.

    What a comparison holds fixed makes no rows dependent.
    """
    rounds = played.rounds
    if column:
        return _as_asked(rounds, column)
    clusters, respondents = rounds["cluster"].astype(object), respondents_in(rounds)
    is_alone = (rounds.groupby("cluster")["participant_code"].nunique() == 1).all()
    sentence = "A cluster is " + ("one seat." if is_alone else "all who are ever in one group.")
    if not is_alone and (matched := _matching_groups(played, held)):
        clusters = clusters.groupby([rounds["session_code"], rounds[matched]]).transform("first")
        sentence = f"A cluster is a matching group, as {matched} numbers them in each session."
    found = {name: _drawn(played, name) for name in _draws(played, held)}
    if shared := [name for name, rows in found.items() if _is_shared(played, name, rows)]:
        drawn = pd.concat(found[name] for name in shared)
        drawn = drawn.assign(cluster=clusters[drawn.index].to_numpy())
        leaders = clusters_of(drawn.groupby(_SAME_PLACE[:2])["cluster"].unique())
        clusters = clusters.map(leaders).fillna(clusters)
        sentence += (
            f" Sessions with one seed met the same draws ({series(shared[:3])}), so their "
            "matching clusters count as one."
        )
    if not _spans(respondents, clusters):
        return Units(clusters, None, sentence)
    clusters = by_respondent(clusters, respondents)
    if not _spans(respondents, clusters):
        return Units(clusters, None, "A cluster is a respondent, with every seat dealt to them.")
    sentence += " Respondents were dealt into several, so errors are clustered by respondent too."
    return Units(clusters, respondents, sentence)


def _spans(respondents: pd.Series, clusters: pd.Series) -> bool:
    return bool((clusters.groupby(respondents).nunique() > 1).any())


def _as_asked(rounds: pd.DataFrame, column: str) -> Units:
    names = as_texts(rounds[column])
    if (names == "").all():
        raise LabError(f"The cluster {column} is empty in every row. Name another column.")
    sentence = f"Clusters are by {column}"
    # Group 1 of one session is not group 1 of another.
    if column in _OF_A_SESSION or is_numbering(rounds, column):
        names = (names + "/" + rounds["session_code"]).where(names != "", "")
        sentence += " within each session" if column != "participant_code" else ""
    if (names == "").any():
        sentence += ", and where that is empty by who is ever in one group"
    return Units(names.mask(names == "", rounds["cluster"]).astype(object), None, f"{sentence}.")


def is_numbering(rounds: pd.DataFrame, name: str) -> bool:
    """Tells whether a column only numbers each session's groups of those who may meet."""
    if name.startswith("trait_") or not _names_groups(rounds, name):
        return False
    own = rounds[["session_code", name]].dropna().drop_duplicates()
    steps = own.groupby("session_code")[name].rank() - own[name]
    # Two groups with 0 and 1 more likely have a treatment.
    return bool((steps == 0).all() or ((steps == 1).all() and own[name].max() > 1))


def _names_groups(rounds: pd.DataFrame, name: str) -> bool:
    """Tells whether a number holds clusters whole, and never more seats than the largest has."""
    own = rounds[["session_code", "participant_code", "cluster", name]].dropna().drop_duplicates()
    if own.empty or not pd.api.types.is_numeric_dtype(own[name]):
        return False
    largest = own.groupby("cluster").size().max()
    is_whole = (own.groupby("cluster")[name].nunique() == 1).all()
    return bool(is_whole and 1 < largest == own.groupby(["session_code", name]).size().max())


def _matching_groups(played: AppRounds, held: Collection[str]) -> str | None:
    """Finds the field that numbers matching groups, some of which chance has left in parts."""
    rounds = played.rounds
    for name, facts in played.fields.items():
        is_candidate = name in rounds and name not in held and not facts.asked_as
        if not (is_candidate and rounds[name].notna().all() and is_numbering(rounds, name)):
            continue
        if rounds.groupby(["session_code", name]).ngroups < rounds["cluster"].nunique():
            return name
    return None


def _draws(played: AppRounds, held: Collection[str]) -> list[str]:
    """Lists the columns that may hold a draw from the seed."""
    rounds = played.rounds
    if played.source or not (rounds.groupby("seed")["session_code"].nunique() > 1).any():
        return []
    names = [n for n, each in played.fields.items() if each.is_assigned or played.is_tidy]
    names = [n for n in names if not played.fields[n].asked_as and "payoff" not in n]
    return [n for n in ["persona_text", *names] if n in rounds and n not in held]


def _drawn(played: AppRounds, name: str) -> pd.DataFrame:
    """Returns the rounds that have a value of the column, other than the seat's own answer."""
    names = [*_SAME_PLACE, "persona", "cluster", name]
    rows = played.rounds[names].dropna(subset=["seed", name])
    rows = rows[rows.duplicated(_SAME_PLACE, keep=False)]
    if (own := name.removeprefix("group_")) != name and own in played.answers:
        return rows.drop(played.answers[own].index, errors="ignore")
    return rows


def _is_shared(played: AppRounds, name: str, rows: pd.DataFrame) -> bool:
    """Tells whether a column differs among seats or seeds, but never among sessions of one seed."""
    place = [*_SAME_PLACE, "persona"] if name == "persona_text" else _SAME_PLACE
    alike = rows.groupby(place, dropna=False)[name].agg(["nunique", "size"])
    if rows.empty or alike["nunique"].max() > 1 or alike["size"].max() < 2:
        return False
    if name == "persona_text":
        return bool((rows.groupby("persona")[name].nunique() > 1).any())
    if rows["seed"].nunique() > 1:
        return bool((rows.groupby(place[1:])[name].nunique() > 1).any())
    seats = rows.sort_values("id_in_session").groupby("round_number")[name]
    is_in_order = seats.is_monotonic_increasing.all()
    return not is_in_order and (played.is_tidy or rows[name].nunique() > _FEW_VALUES)
