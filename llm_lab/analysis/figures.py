"""Draws the means, the distributions, the paths over rounds, and the effects side by side.

The treatments of one outcome always share a panel, whose axis keeps to the outcome's range.
"""

from collections.abc import Iterable
from itertools import cycle, product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from llm_bots.reporting.estimator import Array
from llm_bots.reporting.figures import BLUE, GREEN, GREY, ORANGE, literal, panels
from llm_bots.reporting.words import condition_in_words
from llm_bots.results.treatments import STANDARD
from llm_bots.results.who import RULE, is_people, people_first
from llm_lab.analysis.distributions import by_condition, by_who, range_of
from llm_lab.analysis.observations import Observed

#: The most conditions that a panel shows, and the most panels in the opening figure.
MAX_CONDITIONS, MAX_OUTCOMES = 12, 4
_COLOURS = (BLUE, ORANGE, GREEN, "#CC79A7", "#E69F00", "#56B4E9")
_MAX_BARS, _MAX_LINES, _MAX_PANELS_ACROSS = 12, 40, 3


def _colours_of(observed: Observed) -> dict[str, str]:
    machines, people = cycle(_COLOURS), cycle(["#000000", GREY])
    names = people_first(who for rows in observed.outcomes.values() for who in rows["who"].unique())
    return {who: next(people if is_people(who) else machines) for who in names}


def _styles_of(conditions: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Gives each condition a line and a colour."""
    return dict(zip(dict.fromkeys(conditions), cycle(product(["-", "--"], _COLOURS)), strict=False))


def _label(name: str) -> str:
    # matplotlib hides a label that starts with an underscore.
    return "" if name == STANDARD else condition_in_words(name).lstrip("_")


def _shortened(condition: str, who: str) -> str:
    """Leaves partners unsaid if they are of the decider's own kind, so that all share a line."""
    own = "partners=people" if is_people(who) else "partners=machines"
    return ", ".join(part for part in condition.split(", ") if part != own) or STANDARD


def _with_short_names(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(condition=list(map(_shortened, rows["condition"], rows["who"])))


def _with_margin(low: float, high: float) -> tuple[float, float]:
    margin = 0.03 * (high - low) or 1
    return low - margin, high + margin


def mean_plots(observed: Observed, means: pd.DataFrame) -> list[Figure]:
    """Draws a panel for each of the first outcomes, with a line for each condition."""
    outcomes, colours = list(observed.outcomes)[:MAX_OUTCOMES], _colours_of(observed)
    means = _with_short_names(means[means["outcome"].isin(outcomes)])
    places = {name: n for n, name in enumerate(means["condition"].unique()[:MAX_CONDITIONS])}
    across, down = min(len(outcomes), 2), (len(outcomes) + 1) // 2
    height = min(0.9 + len(places) * (0.2 + 0.08 * len(colours)), 8 / down)
    figure = Figure((7.5 if across > 1 else 6, 0.5 + down * height), layout="constrained")
    grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    shifts = dict(zip(colours, np.linspace(-0.4, 0.4, len(colours) + 2)[1:-1], strict=True))
    lines = {}
    for axes, outcome in zip(grid, outcomes, strict=False):
        rows = means[(means["outcome"] == outcome) & means["condition"].isin(places)]
        for who, own in by_who(rows).items():
            y = own["condition"].map(places) + shifts[who]
            axes.hlines(y, own["low"], own["high"], color=colours[who], lw=1.2)
            [lines[who]] = axes.plot(own["mean"], y, "o", color=colours[who], ms=4)
        axes.set_xlim(_with_margin(*range_of(observed, outcome)))
        axes.set_title(literal(observed.about[outcome].label), fontsize=9)
        axes.tick_params(labelsize=8, left=False)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.set_yticks(np.arange(len(places) - 1) + 0.5, minor=True)
        axes.tick_params(which="minor", left=False)
        axes.grid(axis="y", which="minor", color="#e4e4e4")
    for axes in grid[len(outcomes) :]:
        axes.remove()
    grid[0].set_yticks(list(places.values()), [literal(_label(name), 34) for name in places])
    grid[0].set_ylim(len(places) - 0.5, -0.5)
    names = [literal(_label(who)) for who in lines]
    figure.legend(
        lines.values(), names, loc="outside lower center", ncols=3, fontsize=8, frameon=False
    )
    return [figure]


def histograms(observed: Observed) -> list[Figure]:
    """Draws a panel for each outcome and decider, in which the conditions stand side by side."""
    items = []
    for outcome, rows in observed.outcomes.items():
        edges, label = (
            _edges(rows["y"], *range_of(observed, outcome)),
            observed.about[outcome].label,
        )
        for who, own in by_who(rows).items():
            found = [(_shortened(name, who), some) for name, some in by_condition(observed, own)][
                :MAX_CONDITIONS
            ]
            shares = {name: np.histogram(some["y"], edges)[0] / len(some) for name, some in found}
            items.append((f"{label}\n{who}", (edges, shares)))
    styles = _styles_of(name for _, (_, shares) in items for name in shares)

    def draw(axes: Axes, item: tuple[Array, dict[str, Array]]) -> None:
        edges, shares = item
        width = 0.85 * (edges[1] - edges[0]) / len(shares)
        for place, (name, heights) in enumerate(shares.items()):
            middles = (edges[:-1] + edges[1:]) / 2 + (place - (len(shares) - 1) / 2) * width
            line, colour = styles[name]
            alpha = 1 if line == "-" else 0.45
            axes.bar(middles, heights, width, color=colour, alpha=alpha, label=_label(name))
        axes.set_xlim(edges[0], edges[-1])
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))

    return panels(items, draw, y_label="Share of decisions", height=2.5)


def _edges(values: pd.Series, low: float, high: float) -> Array:
    if not (values % 1).any() and low % 1 == 0:
        step = np.ceil((high - low + 1) / _MAX_BARS)
        return np.arange(low - 0.5, high + step, step)
    return np.histogram_bin_edges(values, _MAX_BARS, (low, high))


def path_plots(observed: Observed, paths: pd.DataFrame) -> list[Figure]:
    """Draws a panel for each outcome and decider, with a path for each condition."""
    if paths.empty:
        return []
    paths = _with_short_names(paths)
    styles = _styles_of(paths["condition"])
    items = [
        (f"{observed.about[outcome].label}\n{who}", (outcome, own))
        for outcome, rows in paths.groupby("outcome", sort=False)
        for who, own in by_who(rows).items()
    ]

    def draw(axes: Axes, item: tuple[str, pd.DataFrame]) -> None:
        outcome, rows = item
        for name, own in list(rows.groupby("condition", sort=False))[:MAX_CONDITIONS]:
            line, colour = styles[name]
            axes.plot(own["round"], own["mean"], f"o{line}", color=colour, ms=3, label=_label(name))
            axes.fill_between(own["round"], own["low"], own["high"], color=colour, alpha=0.1, lw=0)
        axes.set_ylim(_with_margin(*range_of(observed, outcome)))
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))

    return panels(items, draw, "Round", "Mean", height=2.5)


def robustness_plots(observed: Observed, table: pd.DataFrame) -> list[Figure]:
    """Draws a figure for each comparison, with a panel for each outcome."""
    colours, figures = _colours_of(observed), []
    for (treatment, level, base), rows in table.groupby(["treatment", "level", "base"], sort=False):
        keys = rows[["who", "varied", "variant"]].drop_duplicates()
        lines = pd.concat(by_who(keys).values(), ignore_index=True)[:_MAX_LINES]
        names = [f"{v}: {name}" if v else who for who, v, name in lines.itertuples(index=False)]
        found = list(rows.groupby("outcome", sort=False))
        across = 2 if len(found) == 4 else _MAX_PANELS_ACROSS
        for some in (found[start : start + across] for start in range(0, len(found), across)):
            figure = Figure((2.8 + 2.6 * len(some), 1.6 + 0.24 * len(lines)), layout="constrained")
            title = f"{observed.label_of(treatment)}: {level} against {base}"
            figure.suptitle(literal(title, 70), fontsize=10)
            row = figure.subplots(1, len(some), sharey=True, squeeze=False)[0]
            for axes, (outcome, own) in zip(row, some, strict=True):
                axes.set_title(literal(observed.about[outcome].label, 32), fontsize=9)
                _forest(colours, axes, lines.merge(own, "left"), range_of(observed, outcome))
            row[0].set_yticks(lines.index, [literal(name[:60], 60) for name in names], fontsize=8)
            for text, varied in zip(row[0].get_yticklabels(), lines["varied"], strict=True):
                text.set_fontweight("normal" if varied else "bold")
            row[0].set_ylim(len(lines) - 0.4, -0.6)
            figures.append(figure)
    return figures


def _forest(
    colours: dict[str, str], axes: Axes, rows: pd.DataFrame, limits: tuple[float, float]
) -> None:
    axes.axvline(0, color=GREY, lw=0.8)
    widest = max(limits[1] - limits[0], rows["estimate"].abs().max())
    for who, own in by_who(rows).items():
        colour, is_whole = colours.get(who, GREY), own["varied"] == ""
        low, high = (own[end].clip(-widest, widest) for end in ("low", "high"))
        axes.hlines(own.index, low, high, color=colour, lw=1.2)
        axes.plot(own["estimate"][is_whole], own.index[is_whole], "D", color=colour, ms=5)
        axes.plot(own["estimate"][~is_whole], own.index[~is_whole], "o", color=colour, ms=3.5)
        if is_people(who) and pd.notna(estimate := own["estimate"].iloc[0]):
            axes.axvline(estimate, color=colour, lw=0.8, ls=":")
    axes.set_xlabel("Effect, with its 95% interval", fontsize=9)
    axes.tick_params(labelsize=8, left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)


def ranking_plots(table: pd.DataFrame) -> list[Figure]:
    """Draws a panel for each `title`, with the floor as a band behind the models and the rule."""
    panels_of = [(title, own[:_MAX_LINES]) for title, own in table.groupby("title", sort=False)]
    figures = []
    while panels_of:
        heights = np.cumsum([len(own) + 4 for _, own in panels_of])
        count = max(int((heights <= _MAX_LINES + 4).sum()), 1)
        some, panels_of = panels_of[:count], panels_of[count:]
        figure = Figure((7.5, 0.5 + 0.21 * heights[count - 1]), layout="constrained")
        grid = figure.subplots(count, squeeze=False, height_ratios=[len(own) for _, own in some])
        for axes, (title, own) in zip(grid.ravel(), some, strict=True):
            _ranks(axes, title, own.reset_index(drop=True))
        figures.append(figure)
    return figures


def _ranks(axes: Axes, title: str, rows: pd.DataFrame) -> None:
    floor = rows.iloc[0]
    if pd.notna(floor["distance"]):
        axes.axvspan(floor["low"], floor["high"], color="#e4e4e4", lw=0)
    is_rule = rows["who"].str.startswith(RULE)
    colours = np.where(is_rule, ORANGE, np.where(rows["rank"].notna(), BLUE, "#000000"))
    axes.hlines(rows.index, rows["low"], rows["high"], color=colours, lw=1.2)
    axes.scatter(rows["distance"], rows.index, 16, colours, zorder=3, clip_on=False)
    # With one model, its ways of asking are what tells the lines apart.
    models, ways = rows.loc[rows["rank"].notna(), "who"], rows["way"].map(_label)
    has_one = models.nunique() == 1 < len(models)
    axes.set_title(literal(title + (f"\n{models.iloc[0]}" if has_one else ""), 60), fontsize=9)
    names = ways.where(has_one & (ways != ""), (rows["who"] + ", " + ways).str.removesuffix(", "))
    axes.set_yticks(rows.index, [literal(name[:140], 70) for name in names])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlim(left=0)
    axes.set_xlabel(f"Distance from people ({floor['measure']}), with its 95% interval", fontsize=8)
    axes.tick_params(labelsize=8, left=False)
    axes.spines[["top", "right"]].set_visible(False)
