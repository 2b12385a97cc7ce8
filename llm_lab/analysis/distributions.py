"""Describes each outcome's distribution and its path over rounds."""

import math
from collections.abc import Iterator
from itertools import chain

import pandas as pd

from llm_bots.reporting.intervals import mean_interval
from llm_bots.results.treatments import conditions
from llm_bots.results.who import people_first
from llm_lab.analysis.inference import LEVEL, mean
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.prompts import SAMPLED, across_prompts, sampled_in


def condition_of(rows: pd.DataFrame, names: list[str]) -> pd.Series:
    return conditions(rows[[LEVEL + name for name in names]].set_axis(names, axis=1), names)


def by_condition(
    observed: Observed, rows: pd.DataFrame, names: list[str] | None = None
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yields each condition's rows, in the order of the levels. `names` are its columns."""
    names = observed.in_conditions if names is None else names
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
    levels = dict.fromkeys(chain(observed.in_conditions, *SAMPLED.values()))
    return rows.filter([*names, *(LEVEL + name for name in levels)])


def range_of(observed: Observed, outcome: str) -> tuple[float, float]:
    """Returns the outcome's limits, or where it declares none, the extremes that were seen."""
    (low, high), seen = observed.about[outcome].limits, observed.outcomes[outcome]["y"]
    return (low if low > -math.inf else seen.min(), high if high < math.inf else seen.max())


def _mean(observed: Observed, outcome: str, rows: pd.DataFrame) -> dict[str, float]:
    limits = observed.about[outcome].limits
    return mean_interval(rows["y"], rows["cluster"], limits, crossed=rows.get("crossed"))


def _across_prompts(observed: Observed, outcome: str, rows: pd.DataFrame) -> dict[str, float]:
    if not sampled_in(rows):
        return {}
    found, (low, high) = across_prompts(mean, rows).cells(), observed.about[outcome].limits
    return {"prompts_low": max(found["low"], low), "prompts_high": min(found["high"], high)}


def summary(observed: Observed) -> pd.DataFrame:
    return pd.DataFrame(
        keys
        | _mean(observed, keys["outcome"], rows)
        | rows["y"].agg(["std", "min", "median", "max"]).rename({"std": "sd"}).to_dict()
        | _across_prompts(observed, keys["outcome"], rows)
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
