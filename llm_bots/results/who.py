"""Works out who made each decision, and whether it counts as their own."""

from collections.abc import Iterable
from functools import cache

import pandas as pd

from llm_bots.results.frames import stacked

PEOPLE = "People"
#: Begins the name of a rule.
RULE = "Rule: "
#: Follows the name of a machine to which people have handed their decisions.
FOR_PEOPLE = ", for people"
#: The columns that `with_who` reads.
ABOUT_WHO = [
    *("session_code", "participant_code", "decided_by", "model", "seat"),
    *("fallback", "replaces", "persona", "llm_model", "spoiled"),
]
_ADDED = ["who", "kind", "company", "subject", "stand_in", "counted"]


def with_who(rows: pd.DataFrame, by_persona: pd.Series | bool = False) -> pd.DataFrame:
    """Adds `who`, `kind`, `company`, `subject`, `stand_in` and `counted` to a table of text.

    Where `by_persona` holds, a model has another name under each of its personas.
    """
    if rows.empty:
        return stacked([rows], _ADDED)
    own = rows.reindex(columns=ABOUT_WHO, fill_value="")
    personas = own["persona"].where(pd.Series(by_persona, own.index), "")
    deciders = list(map(_decider, own["decided_by"], own["model"], own["seat"], personas))
    added = pd.DataFrame(deciders, own.index, ["who", "kind"], dtype=object)
    added["company"] = _company(own["session_code"], added["kind"] == "human")
    added["subject"] = subjects_in(own)
    is_missing = own["decided_by"] == "missing"
    is_stand_in = (own["fallback"] != "") | (own["replaces"] != "")
    if is_stand_in.any():
        # A stand-in's decision is a failure of whoever held the seat, and is counted against them.
        holders = added[~is_stand_in].groupby("subject")["who"].first().to_dict()
        is_known = (own["replaces"] == "") & own["llm_model"].str.fullmatch("[^,]+")
        only_model = own["llm_model"].where(is_known, "Seats with only stand-ins")
        added.loc[is_stand_in, "who"] = added["subject"].map(holders).fillna(only_model)
    added["stand_in"] = is_stand_in & ~is_missing
    added["counted"] = ~is_stand_in & ~is_missing & (own["spoiled"] != "1")
    return pd.concat([rows.drop(columns=_ADDED, errors="ignore"), added], axis=1)


def subjects_in(rows: pd.DataFrame) -> pd.Series:
    """Names each row's seat, in a way that no seat of another session shares."""
    return rows["session_code"] + "/" + rows["participant_code"]


@cache
def _decider(decided_by: str, model: str, seat: str, persona: str) -> tuple[str, str]:
    """Returns the name and the kind of whoever made a decision, or should have."""
    kind = (seat if decided_by == "missing" else decided_by).replace("replay", "llm")
    kind = "baseline" if model.startswith("baseline:") else kind or ("llm" if model else "human")
    if kind == "human":
        return PEOPLE, kind
    name = name_of(model) if model else "Unnamed model"
    if kind == "llm" and persona:
        name += f" as {persona}"
    if seat == "human" and decided_by in ("llm", "baseline") and model != "baseline:script":
        name += FOR_PEOPLE
    return name, kind


def _company(sessions: pd.Series, is_person: pd.Series) -> pd.Series:
    company = pd.Series("mixed", sessions.index, dtype=object)
    company[~sessions.isin(set(sessions[~is_person]))] = "people"
    company[~sessions.isin(set(sessions[is_person]))] = "machines"
    return company


def name_of(model: str) -> str:
    """Names a model or a rule as the tables do. No model stands for people."""
    if model.startswith("baseline:"):
        return RULE + model.removeprefix("baseline:")
    return model or PEOPLE


def is_people(who: str) -> bool:
    """Tells whether this is the name of the lab's people, or of a sample from elsewhere."""
    return who == PEOPLE or who.startswith(f"{PEOPLE} (")


def is_a_machine(who: str) -> bool:
    """Tells whether this is the name of a model, a rule or an agent in a seat of its own."""
    return not (is_people(who) or who.endswith(FOR_PEOPLE) or who.startswith("Seats with"))


def people_first(names: Iterable[str]) -> list[str]:
    return sorted(set(names), key=lambda who: (not is_people(who), who))
