"""Gives every figure one look. It avoids pyplot, so no window or global state is touched."""

import math
import re
import textwrap
from collections.abc import Callable, Sequence
from typing import TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from llm_bots.reporting import fonts
from llm_bots.reporting.words import condition_in_words

T = TypeVar("T")
# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, LIGHT_BLUE, GREY = "#0072B2", "#D55E00", "#009E73", "#9ccbe8", "#666666"
_PANELS_A_FIGURE = 9


def literal(text: str, width: int = 40) -> str:
    """Wraps a label, and keeps matplotlib from reading it as a formula."""
    # A wide character takes the room of two, so it is wrapped with a filler after it.
    filled = "".join(mark + "\0" * fonts.is_wide(mark) for mark in text)
    lines = [part for line in filled.splitlines() for part in textwrap.wrap(line, width)]
    wrapped = "\n".join(filter(None, (line.replace("\0", "") for line in lines)))
    return re.sub(r"\n([、。，！？）」]+)\n?", "\\1\n", wrapped).rstrip().replace("$", r"\$")


def panels(
    items: Sequence[tuple[str, T]],
    draw: Callable[[Axes, T], None],
    x_label: str = "",
    y_label: str = "",
    height: float = 2.9,
    title_width: int = 42,
    one_scale: bool = False,
) -> list[Figure]:
    """Draws a titled panel for each item, with one legend below for all that has a label."""
    figures = []
    for start in range(0, len(items), _PANELS_A_FIGURE):
        some = items[start : start + _PANELS_A_FIGURE]
        columns = min(len(some), 2 if len(some) == 4 else 3)
        rows = math.ceil(len(some) / columns)
        figure = Figure((max(3.5 * columns, 5.5), height * rows + 0.5), layout="constrained")
        legend: dict[str, Artist] = {}
        for position, (title, item) in enumerate(some, 1):
            axes = figure.add_subplot(rows, columns, position)
            axes.set_title(literal(condition_in_words(title), title_width), fontsize=9)
            axes.set_xlabel(x_label, fontsize=9)
            axes.set_ylabel(y_label, fontsize=9)
            axes.tick_params(labelsize=8)
            axes.spines[["top", "right"]].set_visible(False)
            draw(axes, item)
            handles, labels = axes.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
        if one_scale:
            lows, highs = zip(*(axes.get_ylim() for axes in figure.axes), strict=True)
            for axes in figure.axes:
                axes.set_ylim(min(lows), max(highs))
        if legend:
            names = [literal(name, 70 if columns == 1 else 45) for name in legend]
            across = columns + (max(map(fonts.width, names)) < 25)
            lines = math.ceil(len(names) / across) * (1 + max(name.count("\n") for name in names))
            figure.set_figheight(figure.get_figheight() + 0.17 * (lines - 1))
            figure.legend(
                legend.values(),
                names,
                loc="outside lower center",
                ncols=across,
                fontsize=8,
                frameon=False,
            )
        fonts.fit(figure)
        figures.append(figure)
    return figures
