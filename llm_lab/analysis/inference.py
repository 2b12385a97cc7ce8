"""Compares two arms, with errors and tests that take a cluster as the unit."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from llm_bots.reporting.estimator import Array, Estimate, Regression

#: With fewer clusters than this, or than half of it in one arm, a permutation test is added.
FEW_CLUSTERS = 30
PERMUTATIONS = 9999


def contrast(rows: pd.DataFrame) -> Estimate:
    """Estimates the effect of `treated` on `y`, with an intercept for each `stratum`.

    CR2's degrees of freedom assume that the arms vary alike, so Welch's are taken where they are
    fewer. With equal arms of lone players, this is Welch's test.
    """
    strata, names = pd.factorize(rows["stratum"])
    clusters, treated = rows["cluster"].to_numpy(), rows["treated"].to_numpy(bool)
    design = np.column_stack([np.tile([0, 1], len(names)), np.eye(len(names)).repeat(2, axis=0)])
    fit = Regression(rows["y"].to_numpy(float), clusters, 2 * strata + treated, design)
    effect = fit.estimate(np.eye(1 + len(names))[0])
    arms = [effect.scores.loc[pd.unique(clusters[treated == arm])] for arm in (False, True)]
    are_apart = sum(map(len, arms)) == len(effect.scores)
    if not (are_apart and effect.df > 0 and effect.variance):
        return effect
    spread = sum((scores**2).sum() ** 2 / (len(scores) - 1) for scores in arms)
    return replace(effect, df=min(effect.df, effect.variance**2 / spread))


def cluster_tests(rows: pd.DataFrame, seed: int) -> dict[str, float]:
    """Tests the clusters' means, two-sided: by permutation where they are few, and by rank."""
    means = rows.groupby(["cluster", "treated"]).agg(y=("y", "mean"), stratum=("stratum", "first"))
    arms = means["y"].unstack()
    treated, control = arms[True].dropna(), arms[False].dropna()
    is_few = len(arms) < FEW_CLUSTERS or min(len(treated), len(control)) < FEW_CLUSTERS / 2
    gaps = (treated - control).dropna().to_numpy()
    permuted = ranked = math.nan
    if len(gaps) == 0:
        ranked = stats.mannwhitneyu(treated, control).pvalue
        permuted = _between(means.reset_index(), seed) if is_few else math.nan
    elif len(gaps) > 1:
        ranked = stats.wilcoxon(gaps, method="asymptotic").pvalue if gaps.any() else 1
        permuted = _by_scipy((gaps,), np.mean, "samples", seed) if is_few else math.nan
    return {"p_permutation": permuted, "p_rank": ranked}


def _by_scipy(samples: tuple[Array, ...], statistic: Any, kind: str, seed: int) -> float:
    test = stats.permutation_test(
        samples,
        lambda *arms, axis: np.abs(statistic(*arms, axis=axis)),
        permutation_type=kind,
        vectorized=True,
        alternative="greater",
        n_resamples=PERMUTATIONS,
        batch=1000,
        rng=seed,
    )
    return float(test.pvalue)


def _between(means: pd.DataFrame, seed: int) -> float:
    """Runs a permutation test in which the clusters change arms within their strata."""
    arms = tuple(own["y"].to_numpy() for _, own in means.groupby("treated"))
    if means["stratum"].nunique() == 1 and min(map(len, arms)) > 1:
        return _by_scipy(arms, _gap, "independent", seed)
    draws, observed, drawn = np.random.default_rng(seed), 0.0, np.zeros(PERMUTATIONS)
    for _, own in means.groupby("stratum"):
        centred, treated = (own["y"] - own["y"].mean()).to_numpy(), own["treated"].to_numpy(bool)
        observed += centred @ treated
        drawn += draws.permuted(np.tile(treated, (PERMUTATIONS, 1)), axis=1) @ centred
    return float((1 + (np.abs(drawn) >= abs(observed) - 1e-9).sum()) / (1 + PERMUTATIONS))


def _gap(one: Array, other: Array, axis: int) -> Any:
    return one.mean(axis=axis) - other.mean(axis=axis)


def holm(p_values: pd.Series) -> pd.Series:
    known = p_values.dropna()
    adjusted = multipletests(known, method="holm")[1] if len(known) else []
    return pd.Series(adjusted, known.index, dtype=float).reindex(p_values.index)
