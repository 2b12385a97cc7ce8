"""Sharpens people's means and effects by a model's predictions, without taking on its bias.

This is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic, 2023). The
model's figure for further respondents, less that for the twins, is 0 but for chance. Some of it is
added to people's figure, whose own chance error it cancels as far as twins predict their people.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from llm_bots.reporting.estimator import NO_VARIANCE, Estimate
from llm_bots.results.files import KEY
from llm_bots.results.loading import Results
from llm_bots.results.twins import Twins
from llm_bots.results.who import PEOPLE
from llm_lab.analysis.comparisons import comparisons
from llm_lab.analysis.distributions import by_condition, condition_of
from llm_lab.analysis.equivalence import FIGURE
from llm_lab.analysis.fields import NO_LIMITS, Limits
from llm_lab.analysis.further import further_rows, places_of, shared_levels
from llm_lab.analysis.inference import CONTROL, NotIdentified, contrast, mean
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.predictions import NoAssistance, predicted

COLUMNS = (
    *("outcome", *FIGURE, "who", "model", "twins"),
    *("estimate", "se", "low", "high", "p", "people_estimate", "people_se", "people_low"),
    *("people_high", "model_estimate", "weight", "people", "clusters", "further", "worth"),
    "doubts",
)
#: Below this p, the twins and the study differ by more than chance.
_MISMATCH = 0.001
#: With fewer clusters of people, a weight cannot be told from chance.
FEWEST_CLUSTERS = 10


def assisted(
    results: Results, observed: Observed, folders: Sequence[Twins]
) -> tuple[pd.DataFrame, list[str]]:
    """Returns a row for each mean and effect, and a sentence for each outcome that has none."""
    table, refusals = [], []
    for twins in folders:
        for outcome in observed.outcomes:
            keys = {"outcome": outcome, "who": PEOPLE, "model": twins.model}
            keys["twins"] = twins.folder.resolve().name
            try:
                people = predicted(results, observed, twins, outcome)
                further = further_rows(results, observed, twins, outcome, people)
            except NoAssistance as why:
                refusals.append(f"The twins in {keys['twins']} cannot assist on {outcome}. {why}")
            else:
                table += [
                    FIGURE | keys | row for row in _figures(observed, outcome, people, further)
                ]
    return pd.DataFrame(table, columns=COLUMNS), refusals


def _figures(
    observed: Observed, outcome: str, people: pd.DataFrame, further: pd.DataFrame
) -> Iterator[dict[str, object]]:
    held, (least, most) = shared_levels(observed), observed.about[outcome].limits
    people, further = (rows.assign(place=places_of(observed, rows)) for rows in (people, further))
    conditions = [name for name in observed.in_conditions if name not in observed.varied.asking]
    for condition, own in by_condition(observed, people, conditions):
        row = _row(own, further[further["place"].isin(own["place"])], (least, most))
        yield {"condition": condition} | row
    for each in comparisons(observed):
        if (each.outcome, each.who) == (outcome, PEOPLE):
            others = [name for name in held if name not in each.columns]
            own, theirs = (
                rows.assign(place=condition_of(rows, others))
                for rows in (each.rows.assign(predicted=people["predicted"]), each.in_arms(further))
            )
            about = {"treatment": each.keys["treatment"], "level": each.keys["level"]}
            widest = (most - least) * len(each.columns)
            with suppress(NotIdentified):
                yield about | {"base": each.base} | _row(own, theirs, (-widest, widest))


def _row(
    people: pd.DataFrame, further: pd.DataFrame, limits: Limits = NO_LIMITS
) -> dict[str, object]:
    estimator = contrast if "treated" in people else mean
    alone, doubt = estimator(people), ""
    try:
        if len(alone.scores) < FEWEST_CLUSTERS:
            raise NoAssistance(
                f"A weight for the model takes {FEWEST_CLUSTERS} clusters of people."
            )
        found, weight = sharpened(alone, correction(people, further))
    except NoAssistance as why:
        found, weight, doubt = alone, 0, f"This is people's estimate alone. {why}"
    count, cells = len(people.drop_duplicates(KEY[:2])), _within(found, limits)
    gain = alone.variance / found.variance - 1 if weight else 0
    twins = people.assign(y=people["predicted"]).dropna(subset="y")
    return (
        (cells if estimator is contrast else cells | {"p": math.nan})
        | {f"people_{name}": value for name, value in _within(alone, limits).items()}
        | {"model_estimate": estimator(twins).value if len(twins) and not doubt else math.nan}
        | {"weight": weight, "people": count, "clusters": len(alone.scores), "worth": count * gain}
        | {"further": further["cluster"].nunique(), "doubts": doubt}
    )


def _within(estimate: Estimate, limits: Limits) -> dict[str, float]:
    cells = estimate.cells()
    return cells | {name: np.clip(cells[name], *limits) for name in ("estimate", "low", "high")}


def correction(people: pd.DataFrame, further: pd.DataFrame) -> Estimate:
    """Estimates the model's mean or effect for the further respondents less that for the twins.

    Like is compared with like, within each `place`, so the two need not have the same mix of them.
    """
    twins = people.assign(y=people["predicted"], is_further=False).dropna(subset="y")
    further = further.assign(cluster="further/" + further["cluster"].astype(str), is_further=True)
    rows = pd.concat([twins, further], ignore_index=True)
    side, arm = rows["is_further"], rows.get("arm", pd.Series(0, rows.index))
    if "treated" in people:
        terms = {f"{name} there": rows[name] & side for name in rows.filter(like=f"{CONTROL} ")}
        terms[f"{CONTROL} arm"] = rows["place"] + "/" + arm.astype(str)
        stratum = rows["place"] + "/" + side.astype(str)
        rows = rows.assign(treated=rows["treated"] & side, stratum=stratum, **terms)
    else:
        rows = rows.drop(columns=rows.filter(like=CONTROL).columns)
        rows = rows.assign(treated=side, stratum=rows["place"])
    is_whole = (2 * arm + side).groupby(rows["place"]).transform("nunique") == 2 * arm.nunique()
    try:
        found = contrast(rows[is_whole]) if is_whole.any() else None
    except NotIdentified:
        found = None
    if not (found and found.df > 0):
        raise NoAssistance("The twins or the study have too few seats in its conditions.")
    if found.cells()["p"] < _MISMATCH or (found.variance < NO_VARIANCE and found.value):
        raise NoAssistance(
            "The model answered otherwise for the further respondents than for the twins "
            f"(p < {_MISMATCH}), so the two are not of one population, or did not see the same."
        )
    return found


def sharpened(alone: Estimate, correction: Estimate) -> tuple[Estimate, float]:
    """Adds the share of the correction, from 0 to 1, that leaves the least variance."""
    shared = alone.scores.mul(correction.scores).sum()
    weight = (
        float(np.clip(-shared / correction.variance, 0, 1))
        if correction.variance > NO_VARIANCE
        else 0
    )
    found = replace(alone.minus(correction.times(-weight)), df=min(alone.df, correction.df))
    # The weight was fitted to these people, which makes the rest of their error look too small.
    count = len(alone.scores)
    variance = found.variance * (count - 1) / (count - 3)
    return (
        (found.with_variance(variance, found.df), weight)
        if NO_VARIANCE < variance < alone.variance
        else (alone, 0)
    )
