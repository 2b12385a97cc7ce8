"""The same contest against participants and against models: section 5.2 of the paper."""

import math

import pandas as pd
from scipy import stats

from beauty_contest.analysis.reading import AGAINST_MODELS, AGAINST_PARTICIPANTS, first_choices
from llm_bots.reporting.groups import BY, each
from llm_bots.reporting.intervals import mean_interval

CELL = [*BY, "scenario"]


def pairs(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each subject who made both choices themselves."""
    own = first_choices(rows)
    first = own[own["task"] == AGAINST_PARTICIPANTS].rename(columns={"choice": "task_1"})
    third = own[own["task"] == AGAINST_MODELS].rename(columns={"choice": "task_3"})
    kept = [*CELL, "subject", "cluster", "position", "high_ability", "task_1"]
    both = first[kept].merge(third[["subject", "scenario", "task_3"]], on=["subject", "scenario"])
    # Rounded, so that equal differences of decimals tie.
    return both.assign(difference=(both["task_3"] - both["task_1"]).round(6))


def differences(rows: pd.DataFrame) -> pd.DataFrame:
    table = []
    for keys, own in each(pairs(rows), CELL):
        change = own["difference"]
        shape = {
            "percent_lower": 100 * (change < 0).mean(),
            "percent_same": 100 * (change == 0).mean(),
            "percent_higher": 100 * (change > 0).mean(),
            "mean_fall": -change[change < 0].mean(),
            "mean_rise": change[change > 0].mean(),
        }
        table.append(keys | mean_interval(change, own["cluster"]) | shape)
    return pd.DataFrame(table)


def tests(rows: pd.DataFrame) -> pd.DataFrame:
    table = []
    for keys, own in each(pairs(rows), CELL):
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
