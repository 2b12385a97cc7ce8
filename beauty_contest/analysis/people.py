"""Reads the published figures for people, which the report prints beside the data's."""

import math
import re
from fractions import Fraction
from pathlib import Path

import pandas as pd

from beauty_contest import rules
from beauty_contest.analysis.reading import AGAINST_MODELS, AGAINST_PARTICIPANTS
from llm_bots.reporting.benchmarks import HumanFigure, read_benchmarks, short_source

_PLAYERS = re.compile(r"(\d{1,3})(?: to (\d{1,3}))? players")
_P = re.compile(r"p ?= ?(\d{1,9}(?:\.\d{1,9}|/[1-9]\d{0,8})?)")


def human_figures(benchmarks: pd.DataFrame | None = None) -> pd.DataFrame:
    """Lists the published figures, unless the rules have changed, and the user's own."""
    figures = read_benchmarks(Path(__file__).with_name("human_figures.csv"))
    if rules.IN_SHORT != rules.PUBLISHED:
        figures = figures[:0]
    if benchmarks is not None and len(benchmarks):
        figures = pd.concat([figures, benchmarks])
    table = pd.DataFrame(
        {"source": source, "sample": name} | dict(zip(own["measure"], own["value"], strict=True))
        for (source, name), own in figures.groupby(["source", "condition"], sort=False)
    )
    return table.convert_dtypes()


def yardsticks(benchmarks: pd.DataFrame) -> list[HumanFigure]:
    """Gives the first choices of each sample whose name has its players and p."""
    found = {}
    for figures in human_figures(benchmarks).to_dict("records"):
        name = figures["sample"]
        players, p = _PLAYERS.search(name), _P.search(name)
        n, mean, sd = (pd.to_numeric(figures.get(each, math.nan)) for each in ("n", "mean", "sd"))
        if not (players and p) or math.isnan(mean):
            continue
        # What else the name says tells one population from another.
        pool = [part for part in name.split(", ") if not re.search("players|=|against|first", part)]
        levels = {
            "task": [AGAINST_MODELS if "against models" in name else AGAINST_PARTICIPANTS],
            "group_size": range(int(players[1]), int(players[2] or players[1]) + 1),
            "p_decimal": [float(Fraction(p[1]))],
            "repetition": [1],
        }
        source = ", ".join([short_source(figures["source"]), *pool])
        rule = ("nash", 0 if Fraction(p[1]) < 1 else rules.HIGHEST)
        found[source, name] = HumanFigure("choice", source, name, levels, n, None, mean, sd, rule)
    return list(found.values())
