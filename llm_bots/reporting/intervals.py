"""Gives a mean or a distance its 95% interval, with a cluster's decisions taken as dependent."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from llm_bots.reporting.estimator import Array as Array
from llm_bots.reporting.estimator import Regression

RESAMPLES = 2000
NOTE = (
    "There is no interval with one cluster or no variation between clusters, and it is rough "
    "with few."
)


def mean_interval(
    values: pd.Series,
    clusters: pd.Series,
    limits: tuple[float, float] = (-math.inf, math.inf),
    strata: pd.Series | None = None,
    crossed: pd.Series | None = None,
) -> dict[str, float]:
    """Estimates the mean, and cuts its interval to the `limits`. `strata` are weighed alike.

    `crossed` names a second kind of unit, such as the respondent, which may span several clusters.
    """
    values = values.dropna()
    if values.empty:
        return {"n": 0, "clusters": 0} | dict.fromkeys(("mean", "low", "high"), math.nan)
    cells, names = pd.factorize(np.zeros(len(values)) if strata is None else strata[values.index])
    units = None if crossed is None else crossed[values.index].to_numpy()
    fit = Regression(
        values.to_numpy(float), clusters[values.index].to_numpy(), cells, np.eye(len(names)), units
    )
    found = fit.estimate(np.full(len(names), 1 / len(names))).cells()
    low, high = np.clip([found["low"], found["high"]], *limits)
    counts = {"n": len(values), "clusters": found["clusters"]}
    return counts | {"mean": found["estimate"], "low": low, "high": high}


def bootstrap_interval(
    totals: Array | list[Array], statistic: Callable[..., Array], seed: int
) -> dict[str, float]:
    """Gives a statistic a percentile interval, by resampling the clusters of each sample.

    A sample's `totals` have a row of counts for each cluster. `statistic` takes rows of their
    sums, with an argument for each sample.
    """
    samples, draws = totals if isinstance(totals, list) else [totals], np.random.default_rng(seed)
    value = float(statistic(*(each.sum(axis=0, keepdims=True) for each in samples))[0])
    resampled = statistic(*(_resampled(each, draws) for each in samples))
    low, high = np.quantile(resampled, [0.025, 0.975])
    if high - low < 1e-9 or min(map(len, samples)) < 2:
        low = high = math.nan
    return {"clusters": sum(map(len, samples)), "value": value, "low": low, "high": high}


def _resampled(totals: Array, draws: np.random.Generator) -> Array:
    # Equal clusters are drawn together, so that a million lone agents cost no more than a hundred.
    kinds, counts = np.unique(totals, axis=0, return_counts=True)
    return np.asarray(draws.multinomial(len(totals), counts / len(totals), RESAMPLES) @ kinds)


def wasserstein(counts: Array, other: Array, widths: Array | float = 1) -> Array:
    """Measures the area between two distribution functions, for each row of counts.

    `widths` are the distances between the values that were counted.
    """
    one, two = (each.cumsum(axis=-1) / each.sum(axis=-1, keepdims=True) for each in (counts, other))
    return np.asarray((np.abs(one - two)[..., :-1] * widths).sum(axis=-1))
