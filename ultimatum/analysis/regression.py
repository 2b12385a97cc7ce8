"""Acceptance as two straight lines, one below the equal split and one from it up."""

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import WLS

from llm_bots.reporting.intervals import Array
from ultimatum.analysis.people import OFFERS, HumanSample

HALF = 50
#: In the order of the design's columns.
TERMS = ("at_50_from_below", "slope_below_50", "at_50", "slope_from_50")


def design(offers: Array) -> Array:
    below, centred = offers < HALF, offers - HALF
    return np.column_stack([below, below * centred, ~below, ~below * centred]).astype(float)


class Piecewise:
    def __init__(
        self, offers: Array, accepted: Array, weights: Array, clusters: Array | None = None
    ) -> None:
        self.offers = offers
        below, above = set(offers[offers < HALF]), set(offers[offers >= HALF])
        # One offer fixes no line, but offers of exactly 50 fix the height there.
        self._known = np.array([len(below) > 1] * 2 + [len(above) > 1] * 2)
        self._known[2] |= above == {HALF}
        used = np.where(offers < HALF, self._known[0], self._known[2])
        self._covariance, self._quantile = None, np.nan
        if not used.any():
            self._slopes = np.zeros(0)
            return
        columns = design(offers[used])[:, self._known]
        model = WLS(accepted[used], columns, weights[used])
        groups = None if clusters is None else pd.factorize(clusters[used])[0]
        if groups is not None and groups.max() > 0 and len(columns) > columns.shape[1]:
            fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups})
            self._covariance, self._quantile = fit.cov_params(), stats.t.ppf(0.975, groups.max())
        else:
            fit = model.fit()
        self._slopes = fit.params

    @classmethod
    def of_responses(cls, rows: pd.DataFrame) -> "Piecewise":
        offers, accepted, clusters = (rows[n].to_numpy() for n in ("offer", "accepted", "cluster"))
        return cls(offers, accepted, np.ones(len(rows)), clusters)

    @classmethod
    def of_people(cls, people: HumanSample) -> "Piecewise":
        made = people.counts > 0
        return cls(OFFERS[made], people.share_accepting[made], people.counts[made])

    def estimate(self, contrasts: Array) -> tuple[Array, Array, Array]:
        """Each combination of the terms with its 95% bounds; NaN where the data cannot tell."""
        known = contrasts[:, self._known]
        values = np.where(contrasts[:, ~self._known].any(axis=1), np.nan, known @ self._slopes)
        margins = np.full(len(values), np.nan)
        if self._covariance is not None:
            variances = ((known @ self._covariance) * known).sum(axis=1)
            margins = self._quantile * np.sqrt(np.where(variances > 1e-14, variances, np.nan))
        return values, values - margins, values + margins

    def summary(self) -> dict[str, float]:
        terms = dict(zip(TERMS, self.estimate(np.eye(4))[0].round(12), strict=True))
        jump, low, high = (each[0].round(12) for each in self.estimate(np.array([[-1, 0, 1, 0]])))
        return terms | {"jump": jump, "jump_low": low, "jump_high": high}
