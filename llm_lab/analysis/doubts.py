"""Finds what casts doubt on one estimate, and bounds it where decisions were lost."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from llm_bots.reporting.estimator import Estimate
from llm_bots.reporting.words import figure_in_words, name_in_words, series
from llm_bots.results.who import is_people
from llm_lab.analysis.comparisons import Comparison
from llm_lab.analysis.distributions import range_of
from llm_lab.analysis.inference import CONTROL, NotIdentified, contrast, net_of_controls
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.treatments import CIRCUMSTANCES

COLUMNS = ("lost_level", "lost_base", "bound_low", "bound_high", "lee_low", "lee_high", "doubts")
LOSS_DIFFERS = "Loss differs between the arms"
_FEW_CLUSTERS = 8


def doubts_on(observed: Observed, each: Comparison, estimate: Estimate) -> dict[str, object]:
    """Returns the cells of `COLUMNS`, for this estimate of the comparison."""
    loss, cells = _loss(observed, each), estimate.cells()
    sentences = [*_about_design(observed, each), *_about_loss(observed, each, loss)]
    if math.isnan(cells["p"]):
        is_one = math.isnan(estimate.df)
        why = "a part of it rests on one cluster" if is_one else "the clusters do not differ"
        sentences.append(f"There is no interval or test, since {why}.")
    elif cells["clusters"] < _FEW_CLUSTERS:
        sentences.append(f"It rests on only {cells['clusters']} clusters.")
    return loss | {"doubts": "\n".join(sentences)}


def _about_design(observed: Observed, each: Comparison) -> Iterator[str]:
    rows, design = each.rows, observed.source.played.design
    # A study's factor is only a name for its settings, and the prompt's hash one for its wording.
    is_a_setting = set(each.columns) & {*design.settings, *observed.varied.asking}
    names = [name for name in each.confounded if not (is_a_setting and name in design.factors)]
    if set(each.columns) & set(design.factors):
        names = [name for name in each.confounded if name in (*CIRCUMSTANCES, *design.factors)]
    elif set(each.columns) & set(observed.varied.asking) or len(names) > 1:
        names = [name for name in names if name != "prompt_hash"]
    if names:
        yield (
            f"The levels also differ in {series(map(name_in_words, names))}, which cannot be held "
            "fixed, so this is their joint effect."
        )
    for name, count in each.unmatched.items():
        yield (
            f"{count:,} decisions are not used, since the other level has none with the same "
            f"{name_in_words(name)}."
        )
    rounds = rows.groupby("round_number")["arm"].nunique()
    if len(rounds) > 1 and rounds.max() == 1 and "round_number" not in each.columns:
        yield "The levels were never played in the same round, so time may explain the difference."
    sessions = rows.groupby("arm")["session_code"]
    if is_people(each.who) and sessions.nunique().max() == 1 and sessions.first().is_unique:
        yield "Each level had one session, so whatever else set those apart is in the estimate."


def _about_loss(observed: Observed, each: Comparison, loss: dict[str, float]) -> Iterator[str]:
    if "bound_low" in loss and not math.isclose(loss["lost_level"], loss["lost_base"]):
        low, high = range_of(observed, each.outcome)
        lee = ""
        if "lee_low" in loss:
            lee = f" Lee's bounds are {_between(loss['lee_low'], loss['lee_high'])}."
        yield (
            f"{LOSS_DIFFERS}: {loss['lost_level']:.1%} of the decisions at this "
            f"level do not count, against {loss['lost_base']:.1%} at the base. With any values "
            f"from {_between(low, high)} in their place, the estimate would be from "
            f"{_between(loss['bound_low'], loss['bound_high'])}.{lee}"
        )
    if (is_after := each.rows["after_missing"] == 1).any():
        whole, without = each.rows[~is_after], ""
        with suppress(NotIdentified):
            if len(whole := whole[each.has_every_arm(whole)]):
                without = (
                    f" Without them, the estimate is {figure_in_words(contrast(whole).value)}."
                )
        yield (
            f"{is_after.sum():,} decisions came after a missing one, for which the app's own rule "
            f"stood in.{without}"
        )


def _between(low: float, high: float) -> str:
    return f"{figure_in_words(low)} to {figure_in_words(high)}"


def _loss(observed: Observed, each: Comparison) -> dict[str, float]:
    """Gives each arm's share of lost rows, and worst-case bounds (Horowitz and Manski, 2000)."""
    rows, lost = each.rows, each.lost
    shares = {
        name: (lost["sign"] == sign).sum() / (pd.concat([rows["sign"], lost["sign"]]) == sign).sum()
        for name, sign in (("lost_level", 1), ("lost_base", -1))
    }
    if lost.empty:
        return shares
    # A lost row may lack its controls too, so the bounds do without the user's.
    names = ["treated", "stratum", "cluster", "sign", *rows.filter(like=f"{CONTROL} ")]
    low, high = range_of(observed, each.outcome)
    for name, (up, down) in {"bound_low": (low, high), "bound_high": (high, low)}.items():
        filled = lost[names].assign(y=np.where(lost["sign"] == 1, up, down))
        shares[name] = contrast(pd.concat([rows[[*names, "y"]], filled])).value
    return shares | (_lee_bounds(rows, shares) if len(each.columns) == 1 else {})


def _lee_bounds(rows: pd.DataFrame, shares: dict[str, float]) -> dict[str, float]:
    """Trims the arm that lost less, from above and from below, to an equal loss (Lee, 2009)."""
    kept = {True: 1 - shares["lost_level"], False: 1 - shares["lost_base"]}
    is_fuller = (rows["treated"] == max(kept, key=kept.__getitem__)).to_numpy()
    order = np.flatnonzero(is_fuller)[np.argsort(net_of_controls(rows)[is_fuller], kind="stable")]
    count = min(round(len(order) * (1 - min(kept.values()) / max(kept.values()))), len(order) - 1)
    ends = (order[:count], order[len(order) - count :])
    try:
        low, high = sorted(
            contrast(rows.iloc[np.delete(np.arange(len(rows)), end)]).value for end in ends
        )
    except NotIdentified:
        return {}
    return {"lee_low": low, "lee_high": high}
