"""Estimates a mean or compares two arms, with errors and tests that take a cluster as the unit.

The rows have `y`, `treated`, `stratum` and `cluster`, and may have controls and `crossed` units.
"""

import math
from dataclasses import replace
from functools import reduce
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import linalg, stats

from llm_bots.errors import LabError
from llm_bots.export.clusters import clusters_of
from llm_bots.reporting.estimator import Array, Estimate, Regression

#: Begins the name of each column that holds a control: numbers, or categories as text.
CONTROL = "control:"
#: Begins the name of each column that holds levels as text, so that a user's may be called `y`.
LEVEL = "level:"
#: With fewer clusters than this, or than half of it in one arm, a permutation test is added.
FEW_CLUSTERS = 30
PERMUTATIONS = 9999
MAX_TERMS = 500


class NotIdentified(Exception):
    """The controls tell each row's arm, so nothing is left to compare."""


def contrast(rows: pd.DataFrame) -> Estimate:
    """Estimates the effect of `treated` on `y`, with the controls and an intercept a `stratum`.

    CR2's degrees of freedom assume that the arms vary alike, so Welch's are taken where they are
    fewer. With equal arms of lone players, this is Welch's test.
    """
    y, cells, arm, others = _terms(rows)
    design = np.column_stack([arm, others])
    if np.linalg.matrix_rank(design, 1e-7) <= others.shape[1]:
        raise NotIdentified
    clusters, treated = rows["cluster"].to_numpy(), rows["treated"].to_numpy(bool)
    crossed = rows["crossed"].to_numpy() if "crossed" in rows else None
    effect = Regression(y, clusters, cells, design, crossed).estimate(np.eye(design.shape[1])[0])
    arms = [effect.scores.loc[pd.unique(clusters[treated == each])] for each in (False, True)]
    are_apart = sum(map(len, arms)) == len(effect.scores) and min(map(len, arms)) > 1
    if not (are_apart and effect.df > 0 and effect.variance):
        return effect
    spread = sum((scores**2).sum() ** 2 / (len(scores) - 1) for scores in arms)
    return replace(effect, df=min(effect.df, effect.variance**2 / spread))


def mean(rows: pd.DataFrame) -> Estimate:
    """Estimates the mean of `y`."""
    crossed = rows["crossed"].to_numpy() if "crossed" in rows else None
    y, clusters = rows["y"].to_numpy(float), rows["cluster"].to_numpy()
    return Regression(y, clusters, np.zeros(len(y), int), np.eye(1), crossed).estimate(np.ones(1))


def _terms(rows: pd.DataFrame) -> tuple[Array, Array, Array, Array]:
    """Returns `y`, each row's cell, and for each cell its arm and its other, independent terms."""
    terms = rows[["treated", "stratum", *(name for name in rows if name.startswith(CONTROL))]]
    numbers = list(terms.iloc[:, 2:].select_dtypes(["number", "bool"]))
    categories = [name for name in terms.columns[1:] if name not in numbers]
    # Categories that lie within clusters, such as participants, are taken out by their means.
    finest = max(categories[1:], key=lambda name: terms[name].nunique(), default=None)
    is_within = finest and (rows.groupby(finest)["cluster"].nunique() == 1).all()
    if is_within:
        categories.remove(str(finest))
        cells = np.arange(len(rows))
    else:
        cells = terms.groupby(list(terms), sort=False).ngroup().to_numpy()
        terms = terms.iloc[np.unique(cells, return_index=True)[1]]
    codes = [pd.factorize(terms[name])[0] for name in categories]
    if (count := sum(each.max() + 1 for each in codes)) > MAX_TERMS:
        raise LabError(
            f"The controls make {count:,} terms, and {MAX_TERMS} are allowed. Drop some."
        )
    values = terms[numbers].to_numpy(float)
    scaled = (values - values.mean(axis=0)) / np.where(values.std(axis=0), values.std(axis=0), 1)
    dummies = (np.eye(each.max() + 1)[each] for each in codes)
    design = np.column_stack([terms["treated"].to_numpy(float), *dummies, scaled])
    y = rows["y"].to_numpy(float)
    if is_within:
        both = pd.DataFrame(np.column_stack([y, design]))
        both = (both - both.groupby(rows[finest].to_numpy()).transform("mean")).to_numpy()
        y, design = both[:, 0], both[:, 1:]
    triangle, order = linalg.qr(design[:, 1:], mode="raw", pivoting=True)[1:]
    return y, cells, design[:, 0], design[:, 1 + order[: (abs(np.diag(triangle)) > 1e-7).sum()]]


def net_of_controls(rows: pd.DataFrame) -> Array:
    """Returns what is left of `y` when the strata and the controls have explained all they can."""
    y, cells, _, others = _terms(rows)
    products = (others.T * np.bincount(cells)) @ others
    fitted = others @ np.linalg.solve(products, others.T @ np.bincount(cells, y))
    return np.asarray(y - fitted[cells])


def cluster_tests(rows: pd.DataFrame, seed: int) -> dict[str, float]:
    """Tests the clusters' means, two-sided: by permutation where they are few, and by rank."""
    if "crossed" in rows:
        return {}
    rows = rows.assign(y=net_of_controls(rows))
    arms = rows.groupby(["cluster", "treated"])["y"].mean().unstack()
    # Rounded, so that equal means tie.
    treated, control = (arms[arm].dropna().round(9) for arm in (True, False))
    is_few = len(arms) < FEW_CLUSTERS or min(len(treated), len(control)) < FEW_CLUSTERS / 2
    gaps = (arms[True] - arms[False]).dropna().round(9).to_numpy()
    permuted = ranked = math.nan
    if len(gaps) == 0:
        ranked = stats.mannwhitneyu(treated, control).pvalue
        permuted = _permuted(_by_stratum(rows), seed) if is_few else math.nan
    elif len(gaps) > 1:
        ranked = stats.wilcoxon(gaps, method="asymptotic").pvalue if gaps.any() else 1
        pairs = [(np.array([gap, -gap]), np.array([True, False])) for gap in gaps]
        permuted = _permuted(pairs, seed) if is_few else math.nan
    return {"p_permutation": permuted, "p_rank": ranked}


def _by_stratum(rows: pd.DataFrame) -> list[tuple[Array, Array]]:
    """Sorts the clusters' means and arms into the strata within which they could change arms.

    Strata that share a cluster are one, as where a treatment varies within clusters.
    """
    strata = rows["stratum"].astype(str)
    leaders = clusters_of(strata.groupby(rows["cluster"]).unique())
    means = rows.groupby([strata.map(leaders), "cluster"])[["y", "treated"]].mean()
    return [
        ((own["y"] - own["y"].mean()).to_numpy(), own["treated"].to_numpy(bool))
        for _, own in means.groupby(level=0)
    ]


def _permuted(strata: list[tuple[Array, Array]], seed: int) -> float:
    """Says how often the treated values' sum is as far from 0 when the arms are dealt again."""
    observed = abs(math.fsum(values[treated].sum() for values, treated in strata)) - 1e-9
    if math.prod(math.comb(len(treated), treated.sum()) for _, treated in strata) <= PERMUTATIONS:
        sums = (list(map(sum, combinations(values, treated.sum()))) for values, treated in strata)
        return float((np.abs(reduce(np.add.outer, sums, np.zeros(1))) >= observed).mean())
    draws, drawn = np.random.default_rng(seed), np.zeros(PERMUTATIONS)
    # In order of size, since clusters are named by codes that differ when a study is replayed.
    ordered = [(np.sort(values), np.sort(treated)) for values, treated in strata]
    for values, treated in sorted(ordered, key=lambda one: [*one[0].round(9), one[1].sum()]):
        for batch in np.array_split(drawn, 1 + len(values) // 100):
            batch += draws.permuted(np.tile(treated, (len(batch), 1)), axis=1) @ values
    return float((1 + (np.abs(drawn) >= observed).sum()) / (1 + PERMUTATIONS))


def holm(p_values: pd.Series) -> pd.Series:
    # statsmodels' own collects garbage at each call, which takes a tenth of a second.
    known = p_values.dropna().sort_values()
    return (known * np.arange(len(known), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)
