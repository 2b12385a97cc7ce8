"""Measures how far each model's decisions are from people's, beside chance and a simple rule."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from llm_bots.reporting.benchmarks import HumanFigure
from llm_bots.reporting.estimator import Array, Estimate, cluster_totals
from llm_bots.reporting.intervals import RESAMPLES
from llm_bots.results.treatments import STANDARD
from llm_bots.results.who import RULE
from llm_lab.analysis.distributions import range_of
from llm_lab.analysis.inference import mean
from llm_lab.analysis.matches import MatchedCell, MatchedModel, less_people
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.prompts import across_prompts, as_few_as_prompts, counts_of_prompts

FLOOR = "Two samples of people"
_MAX_STEPS = 200
Score = Callable[[Array], Array]


def ranking(observed: Observed, matches: Sequence[MatchedModel], seed: int) -> pd.DataFrame:
    """Ranks the models for each outcome and sample of people, after the floor and before a rule."""
    table: list[dict[str, object]] = []
    for rivals in _rivals(matches):
        rows = pd.DataFrame(match.keys | _distance(match.cells, seed) for match in rivals)
        rows = rows.assign(rank=rows["distance"].round(9).rank(method="min"))
        largest = rivals[int(rows["n"].argmax())]
        is_whole = all(cell.has_distribution for cell in largest.cells)
        rows["measure"] = measure = "Wasserstein" if is_whole else "gap in means"
        rows["conditions"] = "; ".join(largest.conditions)
        about = largest.keys | {"way": STANDARD, "measure": measure}
        about["conditions"] = rows["conditions"].iloc[0]
        floor = _floor(largest.cells, seed)
        low, high = np.quantile(floor, [0.025, 0.975])
        table.append(about | {"who": FLOOR, "distance": floor.mean(), "low": low, "high": high})
        table += rows.sort_values("rank", kind="stable").to_dict("records")
        table.append(about | _of_a_rule(observed, largest))
    counts = ["rank", "n", "wordings", "personas"]
    columns = ["outcome", "against", "rank", "who", "way", "distance", "low", "high", "floor"]
    frame = pd.DataFrame(table, columns=[*columns, *counts[1:], "conditions", "measure"])
    return frame.astype(dict.fromkeys(counts, "Int64"))


def _rivals(matches: Sequence[MatchedModel]) -> Iterator[list[MatchedModel]]:
    """Groups the models in the conditions that all have played, or else by their conditions."""
    for keys in dict.fromkeys((match.outcome, match.against) for match in matches):
        own = [match for match in matches if (match.outcome, match.against) == keys]
        if shared := set.intersection(*(set(match.conditions) for match in own)):
            own = [replace(m, cells=[c for c in m.cells if c.condition in shared]) for m in own]
        for conditions in dict.fromkeys(match.conditions for match in own):
            yield [match for match in own if match.conditions == conditions]


def by_condition(matches: Sequence[MatchedModel], seed: int) -> pd.DataFrame:
    """Compares the distributions in each condition in which there are rows of people."""
    table = []
    for match, cell in ((each, cell) for each in matches for cell in each.cells):
        if isinstance(cell.people, pd.DataFrame):
            own, theirs, found = cell.own["y"], cell.people["y"], _distance([cell], seed)
            condition = ", ".join(name for name in (cell.condition, match.way) if name != STANDARD)
            steps, spread = np.union1d(own, theirs), theirs.std()
            gaps = np.subtract(*(stats.ecdf(each).cdf.evaluate(steps) for each in (own, theirs)))
            table.append(
                {"outcome": match.outcome, "condition": condition or STANDARD, "who": match.who}
                | {"against": match.against, "wasserstein": found["distance"]}
                | {"low": found["low"], "high": found["high"], "ks": np.abs(gaps).max()}
                | {"mean_gap": own.mean() - theirs.mean()}
                | {"sd_ratio": own.std() / spread if spread > 0 else math.nan}
            )
    return pd.DataFrame(table)


def _score(cell: MatchedCell, shares: pd.Series) -> Score:
    """Gives the function whose mean under these shares, less people's, is the distance.

    The distance is then a difference in means, whose error the one estimator gives.
    """
    gaps = shares.sub(cell.shares, fill_value=0).sort_index()
    steps = gaps.index.to_numpy(float)
    if not cell.has_distribution:
        return lambda values: math.copysign(1, steps @ gaps) * values
    slopes = np.where(gaps.cumsum()[:-1] > 1e-12, -1, 1)
    heights = np.append(0, (slopes * np.diff(steps)).cumsum())
    return lambda values: np.interp(values, steps, heights)


def _distance(cells: Sequence[MatchedCell], seed: int) -> dict[str, float]:
    """Averages the distance over the cells. The interval's low end allows for what noise adds."""
    parts, people = [], []
    for cell in cells:
        score = _score(cell, cell.own["y"].value_counts(normalize=True))
        people.append(theirs := cell.of_people(score))
        parts.append(cell.own.assign(y=score(cell.own["y"].to_numpy()) - theirs.value))
    rows, floor = pd.concat(parts), _floor(cells, seed).mean()
    found = _with_interval(
        as_few_as_prompts(_with_peoples_error(across_prompts(mean, rows), cells, people), rows),
        cells,
    )
    found["low"] = np.maximum(found["low"] - np.nan_to_num(floor), 0)
    return found | {"floor": floor, "n": len(rows)} | counts_of_prompts(rows)


def _with_peoples_error(
    distance: Estimate, cells: Sequence[MatchedCell], people: Sequence[Estimate]
) -> Estimate:
    """Adds people's error to a distance, from which their figures have been subtracted."""
    return less_people(distance, cells, [replace(each, value=0) for each in people])


def _with_interval(distance: Estimate, cells: Sequence[MatchedCell]) -> dict[str, float]:
    is_known = all(cell.has_error for cell in cells)
    found = (distance if is_known else replace(distance, df=math.nan)).cells()
    low = np.maximum(found["low"], 0)
    return {"distance": max(found["estimate"], 0), "low": low, "high": found["high"]}


def _of_a_rule(observed: Observed, match: MatchedModel) -> dict[str, object]:
    """Measures the distance of the source's own rule, or else of a blind guess."""
    gaps, people, name = [], [], "every value is equally likely"
    for cell in match.cells:
        if isinstance(cell.people, HumanFigure) and cell.people.rule:
            name, shares = cell.people.rule[0], pd.Series({float(cell.people.rule[1]): 1.0})
        else:
            shares = _at_random(observed, match.outcome)
        people.append(theirs := cell.of_people(score := _score(cell, shares)))
        gaps.append(score(shares.index.to_numpy(float)) @ shares - theirs.value)
    value = np.average(gaps, weights=[len(cell.own) for cell in match.cells])
    exact = Estimate(float(value), pd.Series(dtype=float), math.inf)
    return {
        "who": RULE + name,
        **_with_interval(_with_peoples_error(exact, match.cells, people), match.cells),
    }


def _at_random(observed: Observed, outcome: str) -> pd.Series:
    about, seen = observed.about[outcome], observed.outcomes[outcome]
    values = list(observed.source.played.facts(outcome.partition("=")[0]).options)
    if values or about.option:
        numbers = about.numbers(pd.Series(values or seen["value"].unique()))
    else:
        low, high = range_of(observed, outcome)
        is_few = high - low < _MAX_STEPS and not (seen["y"] % 1).any()
        numbers = pd.Series(np.linspace(low, high, int(high - low) + 1 if is_few else _MAX_STEPS))
    return numbers.value_counts(normalize=True)


def _floor(cells: Sequence[MatchedCell], seed: int) -> Array:
    """Draws distances between two samples of people, of their own size and of the model's."""
    if not all(cell.has_error for cell in cells):
        return np.full(1, math.nan)
    draws = np.random.default_rng(seed)
    distances = [np.abs(np.subtract(*_two_curves(cell, draws))).sum(axis=1) for cell in cells]
    return np.asarray(np.average(distances, axis=0, weights=[len(cell.own) for cell in cells]))


def _two_curves(cell: MatchedCell, draws: np.random.Generator) -> Iterator[Array]:
    """Resamples people's clusters. A curve has the areas under the distribution function."""
    steps = np.sort(cell.shares.index.to_numpy(float))
    if isinstance(people := cell.people, HumanFigure):
        kinds, shares, clusters = np.eye(len(steps)), cell.shares.sort_index(), people.n
    else:
        if len(steps) > _MAX_STEPS:
            steps = np.unique(np.quantile(people["y"], np.linspace(0, 1, _MAX_STEPS)))
        places = np.searchsorted(steps, people["y"])
        totals = cluster_totals(people["cluster"].to_numpy(), places, len(steps))
        # Equal clusters are drawn together, so that many lone seats cost no more than a few.
        kinds, counts = np.unique(totals, axis=0, return_counts=True)
        shares, clusters = counts / len(totals), len(totals)
    for size in (clusters, len(cell.own) / (shares @ kinds.sum(axis=1))):
        drawn = draws.multinomial(max(round(size), 1), shares, RESAMPLES) @ kinds
        yield (drawn.cumsum(axis=1) / drawn.sum(axis=1, keepdims=True))[:, :-1] * np.diff(steps)
