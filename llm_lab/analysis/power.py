"""Works out how many clusters each arm needs, for a two-sided t-test to find an effect."""

import math
from dataclasses import dataclass

import pandas as pd
from scipy import stats
from statsmodels.stats.power import TTestIndPower

MAX_CLUSTERS = 10_000_000


@dataclass(frozen=True)
class Spread:
    """Says how much the clusters' means vary within an arm."""

    sd: float
    df: int
    clusters: int

    @property
    def cautious_sd(self) -> float:
        """Returns the upper 80% confidence limit, since a small pilot often shows too little."""
        return float(self.sd * math.sqrt(self.df / stats.chi2.ppf(0.2, self.df)))


def spread_of(values: pd.Series, clusters: pd.Series, arms: pd.Series) -> Spread:
    """Measures the spread. A larger cluster weighs more, as it does in the estimate."""
    totals = (values - values.groupby(arms).transform("mean")).groupby([arms, clusters]).sum()
    df = len(totals) - arms.nunique()
    sd = math.sqrt((totals**2).sum() / df) * len(totals) / len(values) if df else math.nan
    return Spread(sd, df, clusters.nunique())


def clusters_needed(effect: float, sd: float, power: float, alpha: float) -> int:
    """Returns the clusters needed in each of two arms, and `MAX_CLUSTERS` at most."""
    size = abs(effect) / sd
    low, high = 2, MAX_CLUSTERS
    while low < high:
        middle = (low + high) // 2
        # scipy gives NaN for a power that is as good as 1.
        if TTestIndPower().power(size, middle, alpha) < power:
            low = middle + 1
        else:
            high = middle
    return low
