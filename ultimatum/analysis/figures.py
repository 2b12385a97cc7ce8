"""Draws the figures, with a panel for each condition and decider."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from llm_bots.reporting.figures import BLUE, GREY, ORANGE, panels
from llm_bots.reporting.groups import BY, each, title_of
from ultimatum.analysis.people import OFFERS, HumanSample, human_sample
from ultimatum.analysis.reading import decisions_of, offer_chances
from ultimatum.analysis.tables import HALF, Piecewise, design
from ultimatum.rules import PIE

_BAR = max(1, PIE // 20)
_RATES = (0, 0.25, 0.5, 0.75, 1)


def _cells(rows: pd.DataFrame, role: str) -> list[tuple[str, pd.DataFrame]]:
    cells = each(decisions_of(rows, role), BY)
    return [(f"{title_of(keys)} (n = {len(own):,})", own) for keys, own in cells]


def offer_histograms(rows: pd.DataFrame, people: HumanSample | None = None) -> list[Figure]:
    sample, edges = people or human_sample(), np.arange(-_BAR / 2, PIE + _BAR, _BAR)

    def draw(axes: Axes, own: pd.DataFrame) -> None:
        made = np.histogram(OFFERS, edges, weights=offer_chances(own).mean(axis=0))[0]
        axes.stairs(100 * made, edges, fill=True, color=BLUE, label="These Proposers")
        if sample:
            human = np.histogram(OFFERS, edges, weights=sample.counts / sample.counts.sum())[0]
            axes.stairs(100 * human, edges, color=ORANGE, linewidth=1.5, label=sample.name)

    cells = _cells(rows, "proposer")
    return panels(cells, draw, f"Offer, to the nearest {_BAR}", "Percent of offers", one_scale=True)


def acceptance_lines(rows: pd.DataFrame, people: HumanSample | None = None) -> list[Figure]:
    sample = people or human_sample()
    human = Piecewise.of_people(sample) if sample else None

    def draw(axes: Axes, own: pd.DataFrame) -> None:
        axes.axvline(HALF, color=GREY, linewidth=0.5)
        if sample and human:
            _draw_lines(axes, human, ORANGE, "--", sample.name)
        _draw_lines(axes, Piecewise.of_responses(own), BLUE, "-", "These Responders")
        # The margin keeps a line at 0 or 1 in sight.
        axes.set(xlim=(-0.02 * PIE, 1.02 * PIE), ylim=(-0.02, 1.02), yticks=_RATES)

    return panels(_cells(rows, "responder"), draw, "Offer", "Acceptance rate")


def _draw_lines(axes: Axes, fit: Piecewise, colour: str, style: str, label: str) -> None:
    for start, end in ((fit.offers.min(), HALF - 1e-9), (HALF, fit.offers.max())):
        if start <= end:
            offers = np.linspace(start, end, 50)
            line, low, high = np.transpose([fit.estimate(row) for row in design(offers)])
            marker = "o" if start == end else ""
            axes.plot(offers, line, color=colour, linestyle=style, marker=marker, label=label)
            axes.fill_between(offers, low, high, color=colour, alpha=0.2, linewidth=0)


def bubble_plots(rows: pd.DataFrame, people: HumanSample | None = None) -> list[Figure]:
    sample = people or human_sample()

    def draw(axes: Axes, own: pd.DataFrame) -> None:
        rates = own.groupby("offer")["accepted"].agg(["mean", "size"])
        if sample:
            axes.plot(OFFERS, sample.share_accepting, "--", color=ORANGE, label=sample.name)
        axes.scatter(rates.index, rates["mean"], 700 * rates["size"] / len(own), BLUE, alpha=0.5)
        axes.set(xlim=(-0.05 * PIE, 1.05 * PIE), ylim=(-0.12, 1.12), yticks=_RATES)

    return panels(_cells(rows, "responder"), draw, "Offer", "Acceptance rate")
