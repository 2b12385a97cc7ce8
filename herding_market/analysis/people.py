"""Reads the shares of each behaviour among people, which the models' are compared with."""

import math
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from herding_market import rules
from herding_market.analysis.reading import CASCADES, MEASURES, TREATMENTS
from llm_bots.errors import LabError, allowed
from llm_bots.reporting.benchmarks import (
    HumanFigure,
    counts_of_share,
    read_benchmarks,
    short_source,
)

#: Cipriani and Guarino give no number of decisions. Each trader counts as one, which errs wide.
_TRADERS = {"Cipriani and Guarino 2009": 32}


def human_shares(benchmarks: pd.DataFrame | None = None) -> pd.DataFrame:
    """Lists the published percentages, unless the rules have changed, and the user's own."""
    figures = read_benchmarks(Path(__file__).with_name("human_figures.csv"))
    if rules.IN_SHORT != rules.PUBLISHED:
        figures = figures[:0]
    if benchmarks is not None and len(benchmarks):
        figures = pd.concat([figures, benchmarks], ignore_index=True)
    for figure in figures.itertuples():
        for given, names in ((figure.condition, TREATMENTS), (figure.measure, MEASURES)):
            if given not in names:
                raise LabError(f"{figure.place}: {given!r} is unknown. {allowed(names, given)}")
        if figure.value > 100:
            raise LabError(f"{figure.place}: value must be a percentage, from 0 to 100.")
    who = "People: " + figures["source"].map(short_source)
    return figures.assign(who=who, treatment=figures["condition"]).drop_duplicates(
        ["who", "treatment", "measure"], keep="last"
    )


def yardsticks(benchmarks: pd.DataFrame) -> Iterator[HumanFigure]:
    """Gives people's share of each behaviour in each treatment."""
    for figure in human_shares(benchmarks).itertuples():
        if figure.measure not in (*CASCADES, "herding_optimal"):
            yield HumanFigure(
                f"behaviour={figure.measure}",
                source := short_source(figure.source),
                f"treatment={figure.treatment}",
                {"treatment": [figure.treatment]},
                _TRADERS.get(source, math.nan),
                counts_of_share(figure.value / 100),
                rule=("signal_follower", figure.measure == "rational"),
            )
