"""Draws the figures, with a panel for each condition, decider and contest."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from scipy.stats import gaussian_kde

from beauty_contest.analysis.reading import AGAINST_MODELS, AGAINST_PARTICIPANTS, first_choices
from beauty_contest.analysis.tables import CELL, ability, pairs, repeated_choices
from beauty_contest.rules import HIGHEST
from llm_bots.reporting.figures import BLUE, GREEN, GREY, ORANGE, panels
from llm_bots.reporting.groups import BY, each, title_of

_TASKS = {
    AGAINST_PARTICIPANTS: (BLUE, "-", "Task 1: against participants"),
    AGAINST_MODELS: (ORANGE, "--", "Task 3: against named opponents"),
}
_CIRCLES = {"A": ((-0.55, 0.35), BLUE), "B": ((0.55, 0.35), ORANGE), "C": ((0, -0.6), GREEN)}
_PLACES = {
    "high_ability": (0, 0),
    "only_A": (-0.95, 0.6),
    "only_B": (0.95, 0.6),
    "only_C": (0, -1.1),
    "only_AB": (0, 0.72),
    "only_AC": (-0.6, -0.32),
    "only_BC": (0.6, -0.32),
}


def _cells(rows: pd.DataFrame, by: list[str]) -> list[tuple[str, pd.DataFrame]]:
    return [(title_of(keys), own) for keys, own in each(rows, by)]


def histograms(rows: pd.DataFrame) -> list[Figure]:
    edges = np.linspace(0, HIGHEST, 21).tolist()

    def draw(axes: Axes, own: pd.DataFrame) -> None:
        for task, chosen in own.groupby("task")["choice"]:
            colour, style, label = _TASKS[task]
            axes.hist(chosen, edges, density=True, color=colour, alpha=0.4, label=label)
            if chosen.nunique() > 1:
                grid = np.linspace(0, HIGHEST, 201)
                axes.plot(grid, gaussian_kde(chosen)(grid), style, color=colour)

    cells = _cells(first_choices(rows[rows["task"].isin(_TASKS)]), CELL)
    return panels(cells, draw, "Choice", "Density", one_scale=True)


def difference_plots(rows: pd.DataFrame) -> list[Figure]:
    def draw(axes: Axes, own: pd.DataFrame) -> None:
        axes.stairs(np.sort(own["difference"]), fill=True, color=BLUE)
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))

    cells = _cells(pairs(rows), CELL)
    return panels(cells, draw, "Subjects, by difference", "Task 3 less Task 1", one_scale=True)


def venn_diagrams(rows: pd.DataFrame) -> list[Figure]:
    def draw(axes: Axes, own: pd.DataFrame) -> None:
        counts = own.iloc[0]
        for letter, ((x, y), colour) in _CIRCLES.items():
            axes.add_patch(Circle((x, y), 1, color=colour, alpha=0.25))
            axes.text(2.75 * x, 1.1 if y > 0 else -1.82, letter, weight="bold", ha="center")
        for name, (x, y) in _PLACES.items():
            axes.text(x, y, str(counts[name]), ha="center", va="center")
        axes.text(1.0, -1.5, f"None: {counts['none']}", fontsize=8)
        axes.set(xlim=(-1.9, 1.9), ylim=(-1.9, 1.5), aspect="equal")
        axes.set_axis_off()

    table = ability(rows)
    return panels(_cells(table, BY), draw) if len(table) else []


def paths(rows: pd.DataFrame) -> list[Figure]:
    def draw(axes: Axes, own: pd.DataFrame) -> None:
        for _, group in own.groupby("cluster"):
            means = group.groupby("repetition")["choice"].mean()
            axes.plot(means, color=GREY, alpha=0.5, linewidth=0.8, label="Each cluster's mean")
        axes.plot(own.groupby("repetition")["choice"].mean(), "o-", color=BLUE, label="Mean")
        axes.set_ylim(-0.03 * HIGHEST, 1.03 * HIGHEST)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))

    return panels(_cells(repeated_choices(rows), CELL), draw, "Round", "Choice")
