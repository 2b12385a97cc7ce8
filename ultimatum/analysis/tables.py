"""The tables, each from the frame that `load` gives."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from llm_bots.reporting.groups import BY, each
from llm_bots.reporting.intervals import Array, bootstrap_interval, mean_interval
from ultimatum.analysis.people import OFFERS, HumanSample, human_sample
from ultimatum.analysis.reading import decisions_of
from ultimatum.analysis.regression import HALF, Piecewise
from ultimatum.rules import PIE


def offers(rows: pd.DataFrame, people: HumanSample | None = None) -> pd.DataFrame:
    def shape(made: Array) -> dict[str, float]:
        return {
            "median": float(np.median(made)),
            "sd": pd.Series(made).std(),
            "percent_at_50": 100 * np.mean(made == HALF),
            "percent_above_50": 100 * np.mean(made > HALF),
        }

    people = people or human_sample()
    table = [
        keys | mean_interval(own["offer"], own["cluster"], (0, PIE)) | shape(own["offer"].values)
        for keys, own in each(decisions_of(rows, "proposer"), BY)
    ]
    made = np.repeat(OFFERS, people.counts.astype(int))
    table.append(_human_keys(people) | {"mean": made.mean()} | shape(made))
    return _with_whole_clusters(table)


def acceptance(rows: pd.DataFrame, people: HumanSample | None = None) -> pd.DataFrame:
    people = people or human_sample()
    table = [
        keys
        | {"n": len(own), "clusters": own["cluster"].nunique()}
        | {"percent_accepted": 100 * own["accepted"].mean()}
        | Piecewise.of_responses(own).summary()
        for keys, own in each(decisions_of(rows, "responder"), BY)
    ]
    percent = 100 * np.average(people.share_accepting, weights=people.counts)
    lines = Piecewise.of_people(people).summary()
    return _with_whole_clusters(
        [*table, _human_keys(people) | {"percent_accepted": percent} | lines]
    )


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
    people = people or human_sample()
    sides: list[tuple[str, str, Callable[..., Array], Array, Array]] = [
        ("proposer", "offers", _wasserstein, people.counts, OFFERS == 0),
        ("responder", "acceptance", _acceptance_gap, people.share_accepting, np.ones(PIE + 1)),
    ]
    table = []
    for role, measure, distance, human, equilibrium in sides:
        for keys, own in each(decisions_of(rows, role), BY):
            totals = _totals(own, with_accepted=role == "responder")
            for name, other in (("people", human), ("equilibrium", equilibrium)):
                about = {"measure": measure, "distance_from": name, "n": len(own)}
                interval = bootstrap_interval(totals, partial(distance, other=other), seed)
                table.append(keys | about | interval)
    return pd.DataFrame(table)


def _totals(rows: pd.DataFrame, with_accepted: bool) -> Array:
    """For each cluster, how often each offer occurs, and then how often each was accepted."""
    clusters, made = pd.factorize(rows["cluster"])[0], rows["offer"].to_numpy(int)
    totals = np.zeros((clusters.max() + 1, (PIE + 1) * (1 + with_accepted)), np.int32)
    np.add.at(totals, (clusters, made), 1)
    if with_accepted:
        np.add.at(totals, (clusters, made + PIE + 1), rows["accepted"].to_numpy(np.int32))
    return totals


def _wasserstein(counts: Array, other: Array) -> Array:
    """The area between two distribution functions, for every resample at once."""
    own = counts.cumsum(axis=1) / counts.sum(axis=1, keepdims=True)
    return np.asarray(np.abs(own - other.cumsum() / other.sum()).sum(axis=1))


def _acceptance_gap(totals: Array, other: Array) -> Array:
    faced, accepted = np.hsplit(totals, 2)
    return np.asarray(100 * np.abs(accepted - faced * other).sum(axis=1) / faced.sum(axis=1))
