"""Describes each outcome's distribution, its path over rounds, and its distance from people's."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from llm_bots.reporting.estimator import cluster_totals
from llm_bots.reporting.intervals import bootstrap_interval, mean_interval, wasserstein
from llm_bots.results.treatments import conditions
from llm_bots.results.who import is_people, people_first
from llm_lab.analysis.inference import LEVEL
from llm_lab.analysis.observations import Observed

_MAX_STEPS = 200


def condition_of(rows: pd.DataFrame, names: list[str]) -> pd.Series:
    return conditions(rows[[LEVEL + name for name in names]].set_axis(names, axis=1), names)


def by_condition(observed: Observed, rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yields each condition's rows, in the order of the levels."""
    names = observed.in_conditions
    ranks = {n: {v: rank for rank, v in enumerate(observed.levels.get(n, ()))} for n in names}
    groups = rows.groupby(condition_of(rows, names))
    yield from sorted(
        groups,
        key=lambda pair: [ranks[name].get(pair[1][LEVEL + name].iloc[0], -1) for name in ranks],
    )


def by_who(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {who: rows[rows["who"] == who] for who in people_first(rows["who"].unique())}


def _cells(observed: Observed) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    for outcome, rows in observed.outcomes.items():
        for condition, some in by_condition(observed, _needed(observed, rows)):
            for who, own in by_who(some).items():
                yield {"outcome": outcome, "condition": condition, "who": who}, own


def _needed(observed: Observed, rows: pd.DataFrame) -> pd.DataFrame:
    names = ["y", "who", "cluster", "crossed", "round_number"]
    return rows.filter([*names, *(LEVEL + name for name in observed.in_conditions)])


def range_of(observed: Observed, outcome: str) -> tuple[float, float]:
    """Returns the outcome's limits, or where it declares none, the extremes that were seen."""
    (low, high), seen = observed.about[outcome].limits, observed.outcomes[outcome]["y"]
    return (low if low > -math.inf else seen.min(), high if high < math.inf else seen.max())


def _mean(observed: Observed, outcome: str, rows: pd.DataFrame) -> dict[str, float]:
    limits = observed.about[outcome].limits
    return mean_interval(rows["y"], rows["cluster"], limits, crossed=rows.get("crossed"))


def summary(observed: Observed) -> pd.DataFrame:
    return pd.DataFrame(
        keys
        | _mean(observed, keys["outcome"], rows)
        | rows["y"].agg(["std", "min", "median", "max"]).rename({"std": "sd"}).to_dict()
        for keys, rows in _cells(observed)
    )


def paths(observed: Observed) -> pd.DataFrame:
    repeated = [o for o, rows in observed.outcomes.items() if rows["round_number"].nunique() > 1]
    return pd.DataFrame(
        keys | {"round": number} | _mean(observed, keys["outcome"], own)
        for keys, rows in _cells(observed)
        if keys["outcome"] in repeated
        for number, own in rows.groupby("round_number")
    )


def distances(observed: Observed, seed: int) -> pd.DataFrame:
    table = []
    for outcome, rows in observed.outcomes.items():
        rows = _needed(observed, rows)
        samples = {who: own for who, own in by_who(rows).items() if is_people(who)}
        for (condition, some), people in product(by_condition(observed, rows), samples):
            theirs = _alike(samples[people], some.iloc[0].filter(like=LEVEL))
            for who, own in by_who(some).items():
                if len(theirs) and not is_people(who):
                    keys = {"outcome": outcome, "condition": condition, "who": who}
                    table.append(keys | {"against": people} | _distance(own, theirs, seed))
    return pd.DataFrame(table)


def _alike(people: pd.DataFrame, levels: pd.Series) -> pd.DataFrame:
    """Keeps people's rows of a condition. Where they lack a treatment, they stand beside all."""
    for name, level in levels.items():
        if (people[name] != "").any():
            is_alike = people[name] == level
            # People among people stand beside models among machines too.
            is_apart = name == f"{LEVEL}partners" and not is_alike.any()
            people = people[people[name] == "people"] if is_apart else people[is_alike]
    return people


def _distance(own: pd.DataFrame, theirs: pd.DataFrame, seed: int) -> dict[str, float]:
    values = np.concatenate([own["y"], theirs["y"]])
    steps = np.unique(values)
    if len(steps) > _MAX_STEPS:
        steps = np.unique(np.quantile(values, np.linspace(0, 1, _MAX_STEPS)))
    samples = [
        cluster_totals(rows["cluster"].to_numpy(), np.searchsorted(steps, rows["y"]), len(steps))
        for rows in (own, theirs)
    ]
    interval = bootstrap_interval(samples, partial(wasserstein, widths=np.diff(steps)), seed)
    spread = theirs["y"].std()
    return {
        "wasserstein": stats.wasserstein_distance(own["y"], theirs["y"]),
        "low": interval["low"],
        "high": interval["high"],
        "ks": _largest_gap(own["y"], theirs["y"]),
        "mean_gap": own["y"].mean() - theirs["y"].mean(),
        "sd_ratio": own["y"].std() / spread if spread > 0 else math.nan,
    }


def _largest_gap(one: pd.Series, other: pd.Series) -> float:
    steps = np.union1d(one, other)
    shares = [stats.ecdf(sample).cdf.evaluate(steps) for sample in (one, other)]
    return float(np.abs(shares[0] - shares[1]).max())
