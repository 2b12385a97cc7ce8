"""Makes the tables of choices and the paper's tests, each from the frame that `load` gives."""

import math
from itertools import product

import pandas as pd
from scipy import stats

from beauty_contest.analysis.reading import (
    AGAINST_MODELS,
    AGAINST_PARTICIPANTS,
    CONDITIONS,
    REFLECTION,
    first_choices,
    numbers,
    one_row_each,
)
from beauty_contest.rules import HIGHEST
from llm_bots.reporting.groups import BY, counted, each
from llm_bots.reporting.intervals import mean_interval

CELL = [*BY, "scenario"]
#: The Venn diagram's regions, by which of A, B and C hold.
REGIONS = {
    met: "".join(letter for letter, holds in zip("ABC", met, strict=True) if holds) or "none"
    for met in product((1, 0), repeat=3)
}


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
        | mean_interval(own["choice"], own["cluster"], (0, HIGHEST), crossed=own["respondent"])
        | {
            "sd": own["choice"].std(),
            "median": own["choice"].median(),
            "percent_zeros": 100 * (own["choice"] == 0).mean(),
            "mean_without_zeros": own.loc[own["choice"] != 0, "choice"].mean(),
        }
        for keys, own in each(rows, _with_partners(rows, by))
    )


def _with_partners(rows: pd.DataFrame, by: list[str]) -> list[str]:
    """Splits by `partners` too, where a cell has choices that were made among different ones."""
    known = rows[rows["partners"] != ""].groupby(by, dropna=False)["partners"].nunique()
    return [*by, "partners"] if (known > 1).any() else by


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
    """Counts who found the dominant strategy at the second try, and who lost it (Appendix C)."""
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


def pairs(rows: pd.DataFrame) -> pd.DataFrame:
    """Pairs each subject's own choices against participants and against models (section 5.2)."""
    own = first_choices(rows)
    first = own[own["task"] == AGAINST_PARTICIPANTS].rename(columns={"choice": "task_1"})
    third = own[own["task"] == AGAINST_MODELS].rename(columns={"choice": "task_3"})
    kept = [
        *CELL,
        "subject",
        "cluster",
        "respondent",
        "partners",
        "position",
        "high_ability",
        "task_1",
    ]
    both = first[kept].merge(third[["subject", "scenario", "task_3"]], on=["subject", "scenario"])
    # Rounded, so that equal differences of decimals tie.
    return both.assign(difference=(both["task_3"] - both["task_1"]).round(6))


def differences(rows: pd.DataFrame) -> pd.DataFrame:
    table, both = [], pairs(rows)
    for keys, own in each(both, _with_partners(both, CELL)):
        change = own["difference"]
        shape = {
            "percent_lower": 100 * (change < 0).mean(),
            "percent_same": 100 * (change == 0).mean(),
            "percent_higher": 100 * (change > 0).mean(),
            "mean_fall": -change[change < 0].mean(),
            "mean_rise": change[change > 0].mean(),
        }
        table.append(
            keys | mean_interval(change, own["cluster"], crossed=own["respondent"]) | shape
        )
    return pd.DataFrame(table)


def tests(rows: pd.DataFrame) -> pd.DataFrame:
    table, both = [], pairs(rows)
    for keys, own in each(both, _with_partners(both, CELL)):
        no_zero = own[(own["task_1"] != 0) & (own["task_3"] != 0)]
        late = own[own["position"] > 1]
        for cut, some, measures in (
            ("all", own, ("choice", "percent_zeros")),
            ("no zero in either task", no_zero, ("choice",)),
            ("contest not first in Task 1", late, ("choice", "percent_zeros")),
        ):
            for measure in measures:
                result = wilcoxon(*(_measured(some[t], measure) for t in ("task_1", "task_3")))
                table.append(keys | {"test": "Wilcoxon", "cut": cut, "measure": measure} | result)
    for keys, own in each(first_choices(rows[rows["task"] == AGAINST_MODELS]), CELL):
        zeros = _measured(own["choice"], "percent_zeros")
        result = mann_whitney(zeros[own["high_ability"] == 1], zeros[own["high_ability"] == 0])
        about = {"test": "Mann-Whitney", "cut": "by ability", "measure": "percent_zeros"}
        table.append(keys | about | result)
    frame = pd.DataFrame(table)
    if "partners" in frame:
        frame.insert(len(CELL), "partners", frame.pop("partners"))
    return frame.sort_values(CELL, kind="stable", ignore_index=True) if table else frame


def _measured(choices: pd.Series, measure: str) -> pd.Series:
    return choices if measure == "choice" else 100.0 * (choices == 0)


def _result(a: pd.Series, b: pd.Series, test: tuple[float, float] | None) -> dict[str, float]:
    statistic, p_value = test or (math.nan, math.nan)
    sizes = {"n_a": len(a), "n_b": len(b), "mean_a": a.mean(), "mean_b": b.mean()}
    return sizes | {"statistic": statistic, "p_value": p_value}


def wilcoxon(a: pd.Series, b: pd.Series) -> dict[str, float]:
    changes = (b - a).round(6)
    # Dropped first, so that scipy picks its exact method by the pairs that count.
    changes = changes[changes != 0]
    if len(changes) == 1:
        return _result(a, b, (0.0, 1.0))  # either sign is as extreme as the other
    return _result(a, b, stats.wilcoxon(changes) if len(changes) else None)


def mann_whitney(a: pd.Series, b: pd.Series) -> dict[str, float]:
    can_differ = len(a) and len(b) and len({*a, *b}) > 1
    return _result(a, b, stats.mannwhitneyu(a, b, method="asymptotic") if can_differ else None)
