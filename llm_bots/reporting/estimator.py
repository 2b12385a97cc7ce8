"""Fits least squares with errors that take a cluster as the unit, for every table of a report.

The variance is Bell and McCaffrey's (2002) bias-reduced one, known as CR2, with their degrees of
freedom. statsmodels has neither.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats

from llm_bots.errors import LabError

Array = NDArray[Any]
#: Anything smaller than this share of its scale is an error of rounding.
_TINY = 1e-9
#: A variance below this is 0 but for rounding.
NO_VARIANCE = 1e-20
#: The numbers that a fit may hold: the square of its terms, for each cluster unlike the others.
MAX_NUMBERS = 10**8


@dataclass(frozen=True)
class Estimate:
    """Holds one figure, such as a mean or an effect, with what its interval is made from."""

    value: float
    #: Each cluster's share of the error. Their squares sum to the variance.
    scores: pd.Series
    #: NaN if a part of the figure rests on one cluster, whose variance nothing can tell.
    df: float

    @property
    def variance(self) -> float:
        return float((self.scores**2).sum())

    def times(self, factor: float) -> "Estimate":
        return Estimate(factor * self.value, factor * self.scores, self.df)

    def with_variance(self, variance: float, df: float) -> "Estimate":
        """Scales the scores to this variance, and keeps the fewer degrees of freedom."""
        scores = self.scores if self.variance else self.scores + 1
        scale = math.sqrt(variance / (scores**2).sum())
        return Estimate(self.value, scale * scores, float(np.minimum(self.df, df)))

    def minus(self, other: "Estimate") -> "Estimate":
        """Subtracts another estimate. A cluster may be in both, as where people meet models."""
        spread = self.variance**2 / self.df + other.variance**2 / other.df
        df = (self.variance + other.variance) ** 2 / spread if spread else math.nan
        return Estimate(self.value - other.value, self.scores.sub(other.scores, fill_value=0), df)

    def cells(self, level: float = 0.95) -> dict[str, float]:
        """Returns a table's cells: the error, the interval and the two-sided p-value."""
        se = low = high = p = math.nan
        if self.df > 0 and self.variance > NO_VARIANCE:
            se = math.sqrt(self.variance)
            margin = stats.t.ppf((1 + level) / 2, self.df) * se
            low, high = self.value - margin, self.value + margin
            p = 2 * stats.t.sf(abs(self.value) / se, self.df)
        figures = {"estimate": self.value, "se": se, "low": low, "high": high, "p": p}
        return figures | {"clusters": len(self.scores)}


def cluster_totals(clusters: Array, cells: Array, width: int, values: Array | float = 1) -> Array:
    """Counts each cluster's rows in each of `width` cells, or sums their `values`."""
    numbers, names = pd.factorize(clusters)
    totals = np.zeros((len(names), width))
    np.add.at(totals, (numbers, cells), values)
    return totals


class Regression:
    """Fits least squares of `y` on a design whose columns are independent.

    Rows fall into cells that share their regressors, so counts and sums are all that it takes:
    `design` has a row for each cell, and `cells` gives the cell of each value of `y`.
    `crossed` names a second kind of unit, which may span several clusters.
    """

    def __init__(
        self, y: Array, clusters: Array, cells: Array, design: Array, crossed: Array | None = None
    ) -> None:
        numbers, self._clusters = pd.factorize(clusters)
        place, shape = (numbers, cells), (len(self._clusters), len(design))
        counts = sparse.csr_array((np.ones(len(y), np.uint64), place), shape)
        products = (design.T * np.bincount(cells, minlength=len(design))) @ design
        sums = np.bincount(cells, y, len(design))
        self._coefficients = np.linalg.solve(products, design.T @ sums)
        fitted = design @ self._coefficients
        self._scale = np.abs(fitted).max()
        self._root = np.linalg.cholesky(np.linalg.inv(products))
        whitened = design @ self._root
        self._residuals = sparse.csr_array((y - fitted[cells], place), shape) @ whitened
        # Clusters with the same counts share their leverage, which is the costly part.
        marks = counts @ np.random.default_rng(0).integers(2**63, size=len(design), dtype=np.uint64)
        _, firsts, self._pattern_of, self._repeats = np.unique(marks, True, True, True)
        if len(firsts) * design.shape[1] ** 2 > MAX_NUMBERS:
            raise LabError(
                f"A regression with {design.shape[1]:,} terms and {len(marks):,} clusters is too "
                "large. Control for fewer columns, or for ones with fewer values."
            )
        self._leverage = np.array([_leverage(counts, first, whitened) for first in firsts])
        self._shares, self._axes = np.linalg.eigh(self._leverage)
        self._other_ways = []
        if crossed is not None:
            units, names = pd.factorize(crossed)
            if len(np.unique(pairs := numbers * len(names) + units)) > len(names):
                self._other_ways = [Regression(y, each, cells, design) for each in (units, pairs)]

    def estimate(self, combination: Array) -> Estimate:
        """Estimates a weighted sum of the coefficients.

        With crossed units the variance is two-way (Cameron, Gelbach and Miller, 2011), but never
        less than either way's alone, and has the fewer degrees of freedom.
        """
        first = self._one_way(combination)
        if not (self._other_ways and first.variance):
            return first
        second, both = (each.estimate(combination) for each in self._other_ways)
        variance = max(first.variance + max(second.variance - both.variance, 0), second.variance)
        return first.with_variance(variance, second.df)

    def _one_way(self, combination: Array) -> Estimate:
        along_axes = combination @ self._root @ self._axes
        is_alone = self._shares > 1 - _TINY  # one cluster decides the fit in that direction
        inflation = np.where(is_alone, 0, np.clip(1 - self._shares, _TINY, None) ** -0.5)
        weights = np.einsum("gij,gj->gi", self._axes, inflation * along_axes)
        scores = (self._residuals * weights[self._pattern_of.ravel()]).sum(axis=1)
        is_known = (along_axes[is_alone] ** 2).sum() < _TINY * (along_axes[0] ** 2).sum()
        value = float(combination @ self._coefficients)
        return Estimate(
            0.0 if abs(value) < 1e-12 * self._scale else value,
            pd.Series(scores, self._clusters),
            self._degrees_of_freedom(weights) if is_known else math.nan,
        )

    def _degrees_of_freedom(self, weights: Array) -> float:
        moved = np.einsum("gij,gj->gi", self._leverage, weights)
        own, shared = (weights * moved).sum(axis=1), (moved**2).sum(axis=1)
        squares = self._repeats @ (own**2 - 2 * own * shared)
        squares += (((moved.T * self._repeats) @ moved) ** 2).sum()
        return float((self._repeats @ (own - shared)) ** 2 / squares)


def _leverage(counts: Any, cluster: int, whitened: Array) -> Array:
    own = slice(counts.indptr[cluster], counts.indptr[cluster + 1])
    rows = whitened[counts.indices[own]]
    return np.asarray((rows.T * counts.data[own]) @ rows)
