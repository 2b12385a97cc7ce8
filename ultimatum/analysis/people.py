"""Reads the human sample that offers and acceptance are compared with."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from llm_bots.errors import LabError
from llm_bots.reporting.benchmarks import HumanFigure, counts_of_share
from llm_bots.reporting.estimator import Array
from ultimatum.rules import IN_SHORT, PIE, PUBLISHED, equilibrium

OFFERS = np.arange(PIE + 1)
_MOBLAB = (
    "Mei, Xie, Yuan and Jackson (2024): MobLab players, whose Responders stated the least that "
    "they would accept"
)


@dataclass(frozen=True)
class HumanSample:
    name: str
    source: str
    #: Both by offer, from 0 to `PIE`.
    counts: Array
    share_accepting: Array

    @property
    def offers(self) -> Array:
        return np.repeat(OFFERS, self.counts.astype(int))


def human_sample(benchmarks: pd.DataFrame | None = None) -> HumanSample | None:
    """Returns the user's own figures, or else the MobLab players if the game is still theirs."""
    if benchmarks is not None and len(benchmarks):
        return _own_sample(benchmarks)
    if IN_SHORT != PUBLISHED:
        return None
    table = pd.read_csv(Path(__file__).parents[1] / "data" / "moblab_mei2024.csv")
    counts, shares = table["count"].to_numpy(), table["share_accepting"].to_numpy()
    return HumanSample("People (Mei et al. 2024)", _MOBLAB, counts, shares)


def yardsticks(benchmarks: pd.DataFrame) -> Iterator[HumanFigure]:
    """Gives people's offers, and their acceptance of each offer that a model may face."""
    if not (people := human_sample(benchmarks)):
        return
    offer, least = equilibrium()
    source = people.name.removeprefix("People (").removesuffix(")")
    figure = partial(HumanFigure, source=source, condition="standard", n=people.counts.sum())
    counts = dict(zip(OFFERS, people.counts, strict=True))
    yield figure("offer", levels={}, counts=counts, rule=("equilibrium", offer))
    for faced, share in enumerate(people.share_accepting):
        rule, counts = ("equilibrium", faced >= least), counts_of_share(share)
        yield figure("accepted", levels={"group_offer": [faced]}, counts=counts, rule=rule)


def _own_sample(figures: pd.DataFrame) -> HumanSample:
    counts, shares, source = np.zeros(PIE + 1), {}, figures["source"].iloc[0]
    for figure in figures.itertuples():
        if figure.source != source:
            raise LabError(f"{figure.place}: give one source for the ultimatum game.")
        if not figure.condition.isdecimal() or int(figure.condition) > PIE:
            raise LabError(f"{figure.place}: condition must be an offer from 0 to {PIE}.")
        if figure.measure == "count" and figure.value.is_integer():
            counts[int(figure.condition)] = figure.value
        elif figure.measure == "share_accepting" and figure.value <= 1:
            shares[int(figure.condition)] = figure.value
        else:
            raise LabError(f"{figure.place}: give a whole count, or share_accepting from 0 to 1.")
    if not counts.sum() or not shares:
        raise LabError(f"{figures['place'].iloc[0]}: give both count and share_accepting.")
    known = sorted(shares)
    curve = np.interp(OFFERS, known, [shares[offer] for offer in known])
    return HumanSample(f"People ({source})", source, counts, curve)
