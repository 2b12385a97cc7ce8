"""Works out the circumstances of a round for which no export has recorded them."""

import pandas as pd

from llm_bots.results.files import IN_A_GROUP
from llm_bots.results.who import PEOPLE


def partners_in(rounds: pd.DataFrame) -> pd.Series:
    """Gives each row its recorded `partners`, or else who held its group's other places."""
    is_person = (rounds["seat"] == "human") | ((rounds["seat"] == "") & (rounds["who"] == PEOPLE))
    is_known = is_person | (rounds["seat"] != "") | (rounds["model"] != "")
    kinds = pd.DataFrame({"people": is_person, "machines": is_known & ~is_person}).astype(int)
    # Those of one group who are not of one cluster never meet.
    others = kinds.groupby([rounds[name] for name in [*IN_A_GROUP, "cluster"]]).transform("sum")
    has_people, has_machines = (others[kind] > kinds[kind] for kind in kinds)
    found = pd.Series("none", rounds.index, dtype=object).mask(has_people, "people")
    found = found.mask(has_machines, "machines").mask(has_people & has_machines, "mixed")
    return rounds["partners"].mask(rounds["partners"] == "", found)


def help_offered_in(rows: pd.DataFrame) -> pd.Series:
    """Gives each row its recorded `help_offered`, or else what its session's settings show."""
    names = ["help_offered", "llm_help", "llm_help_seats", "help_model", "advice_shown", "seat"]
    own = rows.reindex(columns=names, fill_value="")
    has_used_it = (own["help_model"] != "") | (own["advice_shown"] != "")
    by_seat = has_used_it.groupby([rows["session_code"], rows["participant_code"]])
    is_helped = by_seat.transform("any") | own["llm_help_seats"].isin(["all", ""])
    found = own["llm_help"].where(is_helped & (own["seat"] == "human"), "").replace("", "none")
    return own["help_offered"].mask(own["help_offered"] == "", found)


def spoiled_in(rows: pd.DataFrame, games: set[str]) -> pd.Series:
    """Marks as spoiled what followed a missing decision, in sessions that did not trace it.

    These are the sessions without `llm_accept_zeros`. The `games` have rules for missing decisions.
    """
    is_untraced = (rows["llm_accept_zeros"] == "") & ~rows["app"].isin(games)
    return rows["spoiled"].mask(is_untraced & (rows["after_missing"] == "1"), "1")
