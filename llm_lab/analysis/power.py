"""Works out how many clusters a design needs, for a two-sided t-test to find an effect."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower

from llm_lab.analysis.distributions import condition_of
from llm_lab.analysis.inference import CONTROL, LEVEL, contrast, net_of_controls

MAX_CLUSTERS = 10_000_000


@dataclass(frozen=True)
class Spread:
    """Says how much the clusters' means vary within an arm, or their differences between arms."""

    sd: float
    df: float
    clusters: int

    @property
    def cautious_sd(self) -> float:
        """Returns the upper 80% confidence limit, since a small pilot often shows too little."""
        return float(self.sd * math.sqrt(self.df / stats.chi2.ppf(0.2, self.df)))


def spread_between(rows: pd.DataFrame, held: list[str]) -> Spread:
    """Measures the spread of whole clusters' means. A larger one weighs more, as in the estimate.

    A cluster that several cells share counts once in each, as it would be in one arm only.
    """
    of_sessions = [n for n in held if rows.groupby("session_code")[LEVEL + n].nunique().max() == 1]
    clusters = rows["cluster"].astype(object) + condition_of(rows, of_sessions)
    left = net_of_controls(
        rows.assign(cluster=clusters, treated=False, stratum=condition_of(rows, held))
    )
    totals = pd.Series(left, rows.index).groupby(clusters).sum()
    between = [n for n in held if rows[LEVEL + n].groupby(clusters).nunique().max() == 1]
    controls = rows.filter(like=CONTROL).groupby(clusters).nunique().max() == 1
    df = len(totals) - condition_of(rows, between).nunique() - int(controls.sum())
    sd = math.sqrt((totals**2).sum() / df) * len(totals) / len(rows) if df > 0 else math.nan
    return Spread(sd, df, len(totals))


def spread_within(rows: pd.DataFrame) -> Spread | None:
    """Measures the spread of the clusters' own effects, if each has both arms."""
    if rows.groupby("cluster")["treated"].nunique().min() < 2:
        return None
    effect = contrast(rows)
    count = len(effect.scores)
    return Spread(math.sqrt(effect.variance * count), float(np.nan_to_num(effect.df)), count)


def clusters_needed(effect: float, sd: float, power: float, alpha: float, arms: int = 2) -> int:
    """Returns the clusters needed in each arm, and `MAX_CLUSTERS` at most.

    With one arm, each cluster has both levels.
    """
    size, test = abs(effect) / sd, TTestIndPower() if arms == 2 else TTestPower()
    low, high = 2, MAX_CLUSTERS
    while low < high:
        middle = (low + high) // 2
        # scipy gives NaN for a power that is as good as 1.
        if test.power(size, middle, alpha) < power:
            low = middle + 1
        else:
            high = middle
    return low
