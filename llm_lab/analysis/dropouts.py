"""Finds the decisions that were due from people who stopped early. No export has a row for them."""

import pandas as pd

from llm_bots.results.files import KEY
from llm_bots.results.frames import has_key
from llm_bots.results.loading import Results
from llm_bots.results.who import PEOPLE, subjects_in

#: Marks the rounds that a seat never came through, whose computed fields hold initial values.
UNFINISHED = "round is unfinished"
#: It is empty while a person plays, and so for one who has simply gone.
_STOPPED = ("", "left", "screened_out")
_SEAT = KEY[:2]


def unreached_answers(
    results: Results, rounds: pd.DataFrame, answers: pd.DataFrame
) -> pd.DataFrame:
    """Lists each field and round that most of a person's role answered, after their last form."""
    forms = results.joined.forms
    own = forms.reindex(columns=[*_SEAT, "who", "ending"], fill_value="")
    seats = pd.concat([rounds[[*_SEAT, "role", "id_in_group", "who", "ending"]], own])
    seats = seats.astype(object).groupby(_SEAT, as_index=False).first()
    seats["last"] = (
        subjects_in(seats).map(_pages(forms).groupby(subjects_in(forms)).max()).fillna(0)
    )
    seats["place"] = _places(seats, has_groups=(rounds["partners"] != "none").any())
    has_stopped = (seats["who"] == PEOPLE) & seats["ending"].fillna("").isin(_STOPPED)
    given = answers[[*KEY, "field"]].assign(page=_pages(answers)).dropna().merge(seats)
    found = [given[:0]]
    for session, stopped in seats[has_stopped].groupby("session_code"):
        asked = given[given["session_code"] == session]
        asked = asked[asked["page"] > stopped["last"].min()]
        pages = asked.groupby(["round_number", "field", "page", "place"]).size()
        due = pages.reset_index(name="answers").merge(seats[seats["session_code"] == session])
        is_past = due["last"] >= due["page"]
        by_page = [due[name] for name in pages.index.names]
        is_usual = 2 * due["answers"] >= is_past.groupby(by_page).transform("sum")
        found.append(due[is_usual & ~is_past & has_key(due, stopped, _SEAT)])
    unreached = pd.concat(found)[[*KEY, "field"]].drop_duplicates()
    return unreached[~has_key(unreached, answers, [*KEY, "field"])]


def _pages(forms: pd.DataFrame) -> pd.Series:
    return pd.to_numeric(forms["page_index"], errors="coerce")


def _places(seats: pd.DataFrame, has_groups: bool) -> pd.Series:
    """Names what decides the pages that a seat gets: its role, or else its place in a group."""
    return seats["role"].fillna(seats["id_in_group"].map(str) if has_groups else "")


def with_unfinished(
    results: Results, app: str, rounds: pd.DataFrame, unreached: pd.DataFrame
) -> pd.DataFrame:
    """Adds the rounds of the unreached answers, and marks all rounds that are `UNFINISHED`."""
    lacking = unreached[KEY].drop_duplicates().astype({"round_number": int})
    is_unfinished = has_key(rounds, lacking, KEY)
    if stuck := [code for code, last in results.found.unfinished.items() if last == app]:
        # They may wait for a partner who never came, so that no payoff has been set.
        own = rounds[rounds["participant_code"].isin(stuck)][::-1]
        has_form, by_seat = own["decided_by"].notna(), own["participant_code"]
        is_last = has_form.groupby(by_seat).cumsum() - has_form == 0
        is_unpaid = (own.reindex(columns=["payoff"])["payoff"] == 0).groupby(by_seat).cummin()
        is_unfinished[own.index] |= is_last & is_unpaid
    rounds = rounds.assign(**{UNFINISHED: is_unfinished})
    lacking = lacking[~has_key(lacking, rounds, KEY)]
    if lacking.empty:
        return rounds
    added = lacking.astype(rounds.dtypes[KEY]).reset_index(drop=True)
    about = rounds.drop(columns=[*KEY, "decided_by", "counted", "spoiled", "model", "reasoning"])
    for level in (_SEAT, KEY[:1], KEY[::2]):
        # What never differs there holds for a further round too.
        groups = about.groupby([rounds[name] for name in level])
        fixed = groups.first().loc[:, groups.nunique().max() <= 1].reset_index()
        added = added.combine_first(added[level].merge(fixed, "left"))
    added = added.assign(who=PEOPLE, counted=False, **{UNFINISHED: True})
    added["cluster"] = added["cluster"].fillna(subjects_in(added))
    return pd.concat([rounds, added.dropna(axis=1, how="all")], ignore_index=True)
