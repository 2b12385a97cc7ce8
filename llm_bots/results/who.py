"""Works out who made each decision, and whether it counts as their own."""

from collections.abc import Iterable

import pandas as pd

from llm_bots.results.frames import stacked

PEOPLE = "People"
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
    own["subject"] = subjects_in(own)
    own["kind"] = _kind(own)
    own["company"] = _company(own)
    is_missing = own["decided_by"] == "missing"
    is_stand_in = (own["fallback"] != "") | (own["replaces"] != "")
    own["who"] = _who(own, is_stand_in, by_persona)
    added = own[_ADDED[:4]].astype(object)
    added["stand_in"] = is_stand_in & ~is_missing
    added["counted"] = ~is_stand_in & ~is_missing & (own["spoiled"] != "1")
    return pd.concat([rows.drop(columns=_ADDED, errors="ignore"), added], axis=1)


def subjects_in(rows: pd.DataFrame) -> pd.Series:
    """Names each row's seat, in a way that no seat of another session shares."""
    return rows["session_code"] + "/" + rows["participant_code"]


def _kind(rows: pd.DataFrame) -> pd.Series:
    kind = rows["decided_by"].mask(rows["decided_by"] == "missing", rows["seat"])
    kind = kind.replace("replay", "llm")
    kind = kind.mask(kind == "", rows["model"].map(lambda model: "llm" if model else "human"))
    return kind.mask(rows["model"].str.startswith("baseline:"), "baseline")


def _company(rows: pd.DataFrame) -> pd.Series:
    is_person = (rows["kind"] == "human").groupby(rows["session_code"])
    company = pd.Series("mixed", rows.index).mask(is_person.transform("all"), "people")
    return company.mask(~is_person.transform("any"), "machines")


def _who(rows: pd.DataFrame, is_stand_in: pd.Series, by_persona: pd.Series | bool) -> pd.Series:
    who = rows["model"].map(name_of).mask(rows["model"] == "", "Unnamed model")
    who = who.mask(rows["kind"] == "human", PEOPLE)
    who = who.mask((rows["kind"] == "llm") & by_persona, who + " as " + rows["persona"])
    is_delegated = (rows["seat"] == "human") & rows["decided_by"].isin(["llm", "baseline"])
    who = who.mask(is_delegated & (rows["model"] != "baseline:script"), who + ", for people")
    # A stand-in's decision is a failure of whoever held the seat, and is counted against them.
    holders = who[~is_stand_in].groupby(rows["subject"]).first()
    is_known = (rows["replaces"] == "") & rows["llm_model"].str.fullmatch("[^,]+")
    only_model = rows["llm_model"].where(is_known, "Seats with only stand-ins")
    return who.mask(is_stand_in, rows["subject"].map(holders.to_dict()).fillna(only_model))


def name_of(model: str) -> str:
    """Names a model or a rule as the tables do. No model stands for people."""
    if model.startswith("baseline:"):
        return f"Rule: {model.removeprefix('baseline:')}"
    return model or PEOPLE


def is_people(who: str) -> bool:
    """Tells whether this is the name of the lab's people, or of a sample from elsewhere."""
    return who == PEOPLE or who.startswith(f"{PEOPLE} (")


def people_first(names: Iterable[str]) -> list[str]:
    return sorted(set(names), key=lambda who: (not is_people(who), who))
