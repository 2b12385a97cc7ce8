"""Reads human figures: those that a game ships, and a user's own in the same form."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from llm_bots.userfiles import read_table

COLUMNS = ("app", "source", "condition", "measure", "value")


@dataclass(frozen=True)
class HumanFigure:
    """Holds what a source says of people's decisions in one condition.

    Figures with the same outcome, source and condition are parts of one, such as the acceptance of
    each offer, and are weighed as often as the model met each.
    """

    outcome: str
    source: str
    condition: str
    #: The rounds that it stands beside: those with one of these values in each of these columns.
    levels: Mapping[str, Collection[object]]
    #: The number of people, each of whom counts as one decision.
    n: float = math.nan
    #: How often each value was chosen. Without them, `mean` and `sd` are all that is known.
    counts: Mapping[float, float] | None = None
    mean: float = math.nan
    sd: float = math.nan
    #: The name of a simple rule, and what it does here.
    rule: tuple[str, float] | None = None


def counts_of_share(share: float) -> dict[float, float]:
    return {0: 1 - share, 1: share}


def short_source(source: str) -> str:
    """Drops how a source's figures came to us, which the list of them says."""
    return re.sub(r", (as quoted|computed from).*", "", source)


def read_benchmarks(path: Path | str) -> pd.DataFrame:
    """Reads a file with a figure in each row. `place` names its line, for messages."""
    figures: dict[tuple[str, ...], tuple[float, str]] = {}
    for row in read_table(Path(path), COLUMNS):
        app, source, condition, measure = (row.cells[name] for name in COLUMNS[:-1])
        key = (app.lower(), source, condition, measure.lower())
        if not all(key):
            raise row.error("app, source, condition and measure must all be filled in.")
        if key in figures:
            raise row.error(f"{measure} for {condition} is given twice. Remove one.")
        figures[key] = (float(row.number("value")), f"{path}, line {row.line}")
    rows = [(*key, *figure) for key, figure in figures.items()]
    return pd.DataFrame(rows, columns=[*COLUMNS, "place"])


def not_comparable(rules: str) -> str:
    """Says why the report of a changed game has none of the published figures."""
    return (
        f"The game's rules have been changed ({rules}). The published figures for people are from "
        "the original game, and are left out. To set your own beside these data, use --benchmarks."
    )
