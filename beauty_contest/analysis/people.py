"""Reads the published figures for people, which the report prints beside the data's."""

from pathlib import Path

import pandas as pd

from beauty_contest import rules
from llm_bots.reporting.benchmarks import read_benchmarks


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
