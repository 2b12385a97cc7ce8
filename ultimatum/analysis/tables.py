"""Makes the tables on offers and acceptance, each from the frame that `load` gives."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from llm_bots.reporting.estimator import Array, Regression, cluster_totals
from llm_bots.reporting.groups import BY, each
from llm_bots.reporting.intervals import bootstrap_interval, mean_interval, wasserstein
from ultimatum.analysis.people import OFFERS, HumanSample, human_sample
from ultimatum.analysis.reading import decisions_of, offer_chances
from ultimatum.rules import PIE, equilibrium

HALF = PIE / 2
#: In the order of the design's columns.
_TERMS = (
    f"at_{HALF:g}_from_below",
    f"slope_below_{HALF:g}",
    f"at_{HALF:g}",
    f"slope_from_{HALF:g}",
)


def offers(rows: pd.DataFrame, people: HumanSample | None = None) -> pd.DataFrame:
    table = []
    for keys, own in each(decisions_of(rows, "proposer"), BY):
        # Rounded, so that proposals with the same probabilities have the very same mean.
        means = pd.Series(((chances := offer_chances(own)) @ OFFERS).round(9), own.index)
        interval = mean_interval(means, own["cluster"], (0, PIE), crossed=own["respondent"])
        table.append(keys | interval | _shape(chances.sum(axis=0), means))
    if people := people or human_sample():
        shape = _shape(people.counts, pd.Series(people.offers))
        table.append(_human_keys(people) | {"mean": people.offers.mean()} | shape)
    return _with_whole_clusters(table)


def _shape(counts: Array, means: pd.Series) -> dict[str, float]:
    """Describes offers by how often each is made, and by each proposal's own mean."""
    shares = counts / counts.sum()
    middle = np.searchsorted(shares.cumsum(), [0.5 - 1e-12, 0.5 + 1e-12])
    within = shares @ (OFFERS - means.mean()) ** 2 - means.var(ddof=0)
    return {
        "median": float(middle.mean()),
        "sd": (round(within, 6) + means.var()) ** 0.5,
        f"percent_at_{HALF:g}": 100 * shares[OFFERS == HALF].sum(),
        f"percent_above_{HALF:g}": 100 * shares[OFFERS > HALF].sum(),
    }


def design(offers: Array) -> Array:
    below, centred = offers < HALF, offers - HALF
    return np.column_stack([below, below * centred, ~below, ~below * centred]).astype(float)


class Piecewise:
    """Fits acceptance as two straight lines, one below the equal split and one from it up."""

    def __init__(
        self, offers: Array, accepted: Array, clusters: Array, crossed: Array | None = None
    ) -> None:
        self.offers = offers
        below, above = set(offers[offers < HALF]), set(offers[offers >= HALF])
        # One offer fixes no line, but offers of exactly half fix the height there.
        self._known = np.array([len(below) > 1] * 2 + [len(above) > 1] * 2)
        self._known[2] |= above == {HALF}
        used = np.where(offers < HALF, self._known[0], self._known[2])
        if used.any():
            made, cells = np.unique(offers[used], return_inverse=True)
            columns = design(made)[:, self._known]
            units = None if crossed is None else crossed[used]
            self._fit = Regression(accepted[used], clusters[used], cells, columns, units)

    @classmethod
    def of_responses(cls, rows: pd.DataFrame) -> "Piecewise":
        columns = rows.filter(["offer", "accepted", "cluster", "respondent"])
        return cls(*(values.to_numpy() for _, values in columns.items()))

    @classmethod
    def of_people(cls, people: HumanSample) -> "Piecewise":
        """Fits the sample's shares as one cluster, since they do not tell who answered what."""
        made = people.offers
        return cls(made, people.share_accepting[made], np.zeros(len(made)))

    def estimate(self, combination: Array) -> tuple[float, float, float]:
        """Estimates a weighted sum of the terms, with its 95% bounds. NaN is for no answer."""
        if combination[~self._known].any():
            return math.nan, math.nan, math.nan
        found = self._fit.estimate(combination[self._known]).cells()
        return found["estimate"], found["low"], found["high"]

    def summary(self) -> dict[str, float]:
        terms = {name: self.estimate(row)[0] for name, row in zip(_TERMS, np.eye(4), strict=True)}
        jump, low, high = self.estimate(np.array([-1, 0, 1, 0]))
        return terms | {"jump": jump, "jump_low": low, "jump_high": high}


def acceptance(rows: pd.DataFrame, people: HumanSample | None = None) -> pd.DataFrame:
    table = [
        keys
        | {"n": len(own), "clusters": own["cluster"].nunique()}
        | {"percent_accepted": 100 * own["accepted"].mean()}
        | Piecewise.of_responses(own).summary()
        for keys, own in each(decisions_of(rows, "responder"), BY)
    ]
    if people := people or human_sample():
        percent = 100 * np.average(people.share_accepting, weights=people.counts)
        lines = Piecewise.of_people(people).summary()
        table.append(_human_keys(people) | {"percent_accepted": percent} | lines)
    return _with_whole_clusters(table)


def _human_keys(people: HumanSample) -> dict[str, object]:
    return {"condition": "standard", "who": people.name, "n": int(people.counts.sum())}


def _with_whole_clusters(table: list[dict[str, object]]) -> pd.DataFrame:
    frame = pd.DataFrame(table)
    return frame.astype({"clusters": "Int64"}) if "clusters" in frame else frame


def acceptance_by_offer(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        keys | {"n": len(own), "percent_accepted": 100 * own["accepted"].mean()}
        for keys, own in each(decisions_of(rows, "responder"), [*BY, "offer"])
    )


def distances(rows: pd.DataFrame, people: HumanSample | None = None, seed: int = 1) -> pd.DataFrame:
    # Each has its offers, and the share that accepts each offer.
    others: dict[str, dict[str, Array]] = {}
    if people := people or human_sample():
        others["people"] = {"offers": people.counts, "acceptance": people.share_accepting}
    offer, least = equilibrium()
    others["equilibrium"] = {
        "offers": np.equal(OFFERS, offer),
        "acceptance": 1.0 * (least <= OFFERS),
    }
    sides: list[tuple[str, str, Callable[..., Array]]] = [
        ("proposer", "offers", wasserstein),
        ("responder", "acceptance", _acceptance_gap),
    ]
    table = []
    for role, measure, distance in sides:
        for keys, own in each(decisions_of(rows, role), BY):
            totals = _totals(own, with_accepted=role == "responder")
            for name, other in others.items():
                about = {"measure": measure, "distance_from": name, "n": len(own)}
                interval = bootstrap_interval(totals, partial(distance, other=other[measure]), seed)
                table.append(keys | about | interval)
    return pd.DataFrame(table)


def _totals(rows: pd.DataFrame, with_accepted: bool) -> Array:
    """Counts, for each cluster, how often each offer occurs, and then how often it was accepted."""
    clusters = rows["cluster"].to_numpy()
    if not with_accepted:
        return np.asarray(pd.DataFrame(offer_chances(rows)).groupby(clusters, sort=False).sum())
    count = partial(cluster_totals, clusters, rows["offer"].to_numpy(int), PIE + 1)
    return np.hstack([count(), count(rows["accepted"].to_numpy())])


def _acceptance_gap(totals: Array, other: Array) -> Array:
    faced, accepted = np.hsplit(totals, 2)
    return np.asarray(100 * np.abs(accepted - faced * other).sum(axis=1) / faced.sum(axis=1))
