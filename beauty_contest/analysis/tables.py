"""The descriptive tables, each from the frame that `load` gives."""

from itertools import product
from pathlib import Path

import pandas as pd

from beauty_contest.analysis.reading import (
    AGAINST_PARTICIPANTS,
    CONDITIONS,
    REFLECTION,
    first_choices,
    numbers,
    one_row_each,
)
from llm_bots.reporting.benchmarks import read_benchmarks
from llm_bots.reporting.groups import BY, counted, each
from llm_bots.reporting.intervals import mean_interval

#: The Venn diagram's regions, by which of A, B and C hold.
REGIONS = {
    met: "".join(letter for letter, holds in zip("ABC", met, strict=True) if holds) or "none"
    for met in product((1, 0), repeat=3)
}


def human_figures(benchmarks: pd.DataFrame | None = None) -> pd.DataFrame:
    """Published figures, with the user's own after them."""
    figures = read_benchmarks(Path(__file__).with_name("human_figures.csv"))
    if benchmarks is not None and len(benchmarks):
        figures = pd.concat([figures, benchmarks])
    table = pd.DataFrame(
        {"source": source, "sample": name} | dict(zip(own["measure"], own["value"], strict=True))
        for (source, name), own in figures.groupby(["source", "condition"], sort=False)
    )
    return table.convert_dtypes()


def sample(rows: pd.DataFrame) -> pd.DataFrame:
    table = []
    for keys, own in each(rows, BY):
        subjects = one_row_each(own)
        unaided = subjects[~subjects["subject"].isin(own.loc[own["stand_in"], "subject"])]
        genders = subjects.loc[subjects["gender"] != "", "gender"].str.lower()
        reflection = counted(own[own["task"] == REFLECTION])
        facts = {
            "sessions": own["session_code"].nunique(),
            "subjects": len(subjects),
            "finished": int((subjects["status"] == "finished").sum()),
            "with_a_stand_in": len(subjects) - len(unaided),
            "currency": subjects["currency"].iloc[0],
            **{f"{n}_earnings": unaided["total_payment"].agg(n) for n in ("mean", "min", "max")},
            "percent_passed_quiz_1": 100 * unaided["quiz_1_passed"].mean(),
            "percent_passed_quiz_2": 100 * unaided["quiz_2_passed"].mean(),
            "percent_reflection_right": 100 * reflection["correct"].mean(),
            "mean_age": subjects["age"].mean(),
            "percent_female": 100 * (genders == "female").mean(),
        }
        table.append(keys | facts)
    return pd.DataFrame(table)


def _described(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        keys
        | mean_interval(own["choice"], own["cluster"], (0, 100))
        | {
            "sd": own["choice"].std(),
            "median": own["choice"].median(),
            "percent_zeros": 100 * (own["choice"] == 0).mean(),
            "mean_without_zeros": own.loc[own["choice"] != 0, "choice"].mean(),
        }
        for keys, own in each(rows, by)
    )


def choices(rows: pd.DataFrame) -> pd.DataFrame:
    return _described(first_choices(rows), [*BY, "task", "scenario", "group_size"])


def learning(rows: pd.DataFrame) -> pd.DataFrame:
    own = first_choices(rows[rows["task"] == AGAINST_PARTICIPANTS])
    return _described(own, [*BY, "position"]) if own["position"].nunique() > 1 else pd.DataFrame()


def repeated_choices(rows: pd.DataFrame) -> pd.DataFrame:
    own = numbers(rows[rows["task"] == AGAINST_PARTICIPANTS])
    return own[own.groupby([*BY, "scenario"])["repetition"].transform("max") > 1]


def rounds(rows: pd.DataFrame) -> pd.DataFrame:
    return _described(repeated_choices(rows), [*BY, "scenario", "repetition"])


def zeros_in_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    """Who found the dominant strategy at the second try, and who lost it (Appendix C)."""
    own = first_choices(rows[rows["task"] == AGAINST_PARTICIPANTS])
    own = own[own["scenario"].isin(["G2P1/2", "G2P2/3"]) & ~(own["group_size"] > 2)]
    own = own[own.duplicated("subject", keep=False)].sort_values("round_number", kind="stable")
    table = []
    for keys, cell in each(own, BY):
        zeros = (cell["choice"] == 0).groupby(cell["subject"])
        first, second = zeros.first(), zeros.last()
        patterns = {
            "both": first & second,
            "second_only": ~first & second,
            "first_only": first & ~second,
            "neither": ~first & ~second,
        }
        table.append(keys | {name: int(holds.sum()) for name, holds in patterns.items()})
    return pd.DataFrame(table)


def ability(rows: pd.DataFrame) -> pd.DataFrame:
    table = []
    for keys, subjects in each(one_row_each(rows), BY):
        known = subjects[CONDITIONS].dropna()
        if len(known):
            counts = {"subjects": len(subjects), "classified": len(known)}
            counts |= {name: int(known[name].sum()) for name in CONDITIONS}
            for met, name in REGIONS.items():
                column = {"ABC": "high_ability", "none": "none"}.get(name, f"only_{name}")
                counts[column] = int((known == list(met)).all(axis=1).sum())
            table.append(keys | counts)
    return pd.DataFrame(table)
