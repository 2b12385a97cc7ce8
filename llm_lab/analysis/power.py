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
_FURTHER = np.geomspace(0.1, 100, 200)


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


@dataclass(frozen=True)
class Goal:
    effect: float
    power: float
    alpha: float

    def needs(self, spread: Spread, arms: int) -> tuple[int, int]:
        """Returns the clusters needed at the spread's estimate, and at its upper limit."""
        needed, cautious = (
            clusters_needed(self.effect, sd, self.power, self.alpha, arms)
            for sd in (spread.sd, spread.cautious_sd)
        )
        return needed, cautious

    def power_with(self, sd: float, clusters: int) -> float:
        """Returns the power of two arms of so many clusters."""
        power = TTestIndPower().power(self.effect / sd, clusters, self.alpha) if clusters > 1 else 0
        return float(np.nan_to_num(power, nan=1))


@dataclass(frozen=True)
class Split:
    """Says how best to add a model's predictions to each cluster of people."""

    correlation: float
    cautious_correlation: float
    #: The further clusters of the model, for each of people.
    further: float
    #: Both as shares of those with people alone: for as many people, and for as much precision.
    variance: float
    cost: float


def best_split(rows: pd.DataFrame, held: list[str], price: float) -> Split:
    """Finds the cheapest mix for rows with a `predicted`, if a seat costs `price` people."""
    rows = rows.assign(treated=False, stratum=condition_of(rows, held))
    left = {name: net_of_controls(rows.assign(y=rows[name])) for name in ("y", "predicted")}
    totals = pd.DataFrame(left, rows.index).groupby(rows["cluster"]).sum()
    own, theirs = totals.std()
    if min(own, theirs) < 1e-9:
        return Split(0, 0, 0, 1, 1 + price)
    correlation = float(np.clip(totals.corr().iloc[0, 1], -0.999, 0.999))
    shift = stats.norm.ppf(0.8) / math.sqrt(len(totals) - 3)
    cautious = math.tanh(math.atanh(correlation) - shift)
    noise = (theirs / own) ** 2 * (1 + 1 / _FURTHER)
    weight = np.clip(cautious * theirs / own / noise, 0, 1)
    variance = 1 - 2 * weight * cautious * theirs / own + weight**2 * noise
    cost = variance * (1 + price * (1 + _FURTHER))
    # Free calls would be bought without end, for ever less.
    best = int(np.argmax(cost <= cost.min() + 0.005))
    return Split(correlation, cautious, _FURTHER[best], variance[best], cost[best])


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
