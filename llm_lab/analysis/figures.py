"""Draws the distributions, the paths over rounds, and the effects side by side."""

from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from llm_bots.reporting.estimator import Array
from llm_bots.reporting.figures import BLUE, GREEN, GREY, ORANGE, literal, panels
from llm_bots.results.treatments import STANDARD
from llm_bots.results.who import is_people, people_first
from llm_lab.analysis.distributions import by_condition, by_who, is_yes_or_no
from llm_lab.analysis.observations import Observed

Colours = dict[str, str]
_MAX_BARS = 25
_MAX_PANELS_ACROSS = 3


def colours_of(observed: Observed) -> Colours:
    machines = cycle([BLUE, ORANGE, GREEN, "#CC79A7", "#E69F00", "#56B4E9"])
    people = cycle(["#000000", GREY])
    names = people_first(who for rows in observed.outcomes.values() for who in rows["who"].unique())
    return {who: next(people if is_people(who) else machines) for who in names}


def _title(outcome: str, condition: str) -> str:
    return outcome if condition == STANDARD else f"{outcome}\n{condition}"


def histograms(observed: Observed) -> list[Figure]:
    """Draws each outcome by condition, in panels that share their bins and their scale."""
    colours, items = colours_of(observed), []
    for outcome, rows in observed.outcomes.items():
        edges = _edges(rows["y"])
        shares = {
            condition: {w: np.histogram(o["y"], edges)[0] / len(o) for w, o in by_who(some).items()}
            for condition, some in by_condition(observed, rows)
        }
        top = max(each.max() for own in shares.values() for each in own.values())
        items += [(_title(outcome, name), (edges, top, own)) for name, own in shares.items()]

    def draw(axes: Axes, item: tuple[Array, float, dict[str, Array]]) -> None:
        edges, top, shares = item
        width = 0.85 * (edges[1] - edges[0]) / len(shares)
        for place, (who, heights) in enumerate(shares.items()):
            middles = (edges[:-1] + edges[1:]) / 2 + (place - (len(shares) - 1) / 2) * width
            axes.bar(middles, heights, width, color=colours[who], label=_label(who))
        axes.set_ylim(0, min(1.02, top * 1.08))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))

    return panels(items, draw, y_label="Share of decisions", height=2.5)


def _label(who: str) -> str:
    return who.lstrip("_")  # matplotlib hides a label that starts so


def _edges(values: pd.Series) -> Array:
    low, high = values.min(), values.max()
    if values.isin([0, 1]).all():
        low, high = 0, 1
    if not (values % 1).any():
        step = np.ceil((high - low + 1) / _MAX_BARS)
        return np.arange(low - 0.5, high + step, step)
    return np.histogram_bin_edges(values, min(_MAX_BARS, max(5, values.nunique())))


def path_plots(observed: Observed, paths: pd.DataFrame) -> list[Figure]:
    colours, items = colours_of(observed), []
    for outcome, rows in paths.groupby("outcome", sort=False) if len(paths) else ():
        ends = rows[["mean", "low", "high"]].stack()
        limits = (0, 1) if is_yes_or_no(observed.outcomes[outcome]) else (ends.min(), ends.max())
        for condition, own in rows.groupby("condition", sort=False):
            items.append((_title(outcome, condition), (limits, own)))

    def draw(axes: Axes, item: tuple[tuple[float, float], pd.DataFrame]) -> None:
        (low, high), rows = item
        for who, own in by_who(rows).items():
            colour = colours[who]
            axes.plot(own["round"], own["mean"], "o-", color=colour, ms=3, label=_label(who))
            axes.fill_between(own["round"], own["low"], own["high"], color=colour, alpha=0.15, lw=0)
        margin = 0.04 * (high - low) or 1
        axes.set_ylim(low - margin, high + margin)
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))

    return panels(items, draw, "Round", "Mean", height=2.5)


def robustness_plots(observed: Observed, table: pd.DataFrame) -> list[Figure]:
    """Draws a panel for each effect, with the same lines in the panels of one figure."""
    found = list(table.groupby(["outcome", "treatment", "level"], sort=False))
    draw, figures = partial(_forest, colours_of(observed)), []
    for start in range(0, len(found), _MAX_PANELS_ACROSS):
        some = found[start : start + _MAX_PANELS_ACROSS]
        keys = pd.concat(rows for _, rows in some)[["who", "varied", "variant"]].drop_duplicates()
        lines = pd.concat(by_who(keys).values(), ignore_index=True)
        size = (2.8 + 3.1 * len(some), 1.3 + 0.24 * len(lines))
        figure = Figure(size, layout="constrained")
        row = figure.subplots(1, len(some), sharey=True, squeeze=False)[0]
        for axes, ((outcome, treatment, level), rows) in zip(row, some, strict=True):
            base = observed.levels[treatment][0]
            axes.set_title(literal(f"{outcome}\n{treatment}: {level} against {base}"), fontsize=9)
            draw(axes, lines.merge(rows, "left"))
        names = [f"{v}: {name}" if v else who for who, v, name in lines.itertuples(index=False)]
        row[0].set_yticks(lines.index, [literal(name[:60], 60) for name in names], fontsize=8)
        for text, varied in zip(row[0].get_yticklabels(), lines["varied"], strict=True):
            text.set_fontweight("normal" if varied else "bold")
        row[0].set_ylim(len(lines) - 0.4, -0.6)
        figures.append(figure)
    return figures


def _forest(colours: Colours, axes: Axes, rows: pd.DataFrame) -> None:
    axes.axvline(0, color=GREY, lw=0.8)
    for who, own in by_who(rows).items():
        colour, is_whole = colours[who], own["varied"] == ""
        axes.hlines(own.index, own["low"], own["high"], color=colour, lw=1.2)
        axes.plot(own["estimate"][is_whole], own.index[is_whole], "D", color=colour, ms=5)
        axes.plot(own["estimate"][~is_whole], own.index[~is_whole], "o", color=colour, ms=3.5)
        if is_people(who) and pd.notna(estimate := own["estimate"].iloc[0]):
            axes.axvline(estimate, color=colour, lw=0.8, ls=":")
    axes.set_xlabel("Effect, with its 95% interval", fontsize=9)
    axes.tick_params(labelsize=8, left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
