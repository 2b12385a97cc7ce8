"""Reads the column `probabilities`, which has the chance of each value that a seat could give."""

import json
import math
from functools import lru_cache

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.results.values import spelled_alike


@lru_cache(maxsize=10_000)
def _chances(cell: str) -> dict[str, float]:
    try:
        chances = {spelled_alike(value): float(p) for value, p in json.loads(cell).items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        chances = {}
    total = sum(chances.values())
    if not math.isclose(total, 1, abs_tol=1e-3) or min(chances.values()) < 0:
        raise LabError(
            f"The column probabilities holds {cell[:60]!r}, which is no list of chances that add "
            "up to 1. Use the export as the lab wrote it."
        )
    return {value: chance / total for value, chance in chances.items()}


def chances_in(cells: pd.Series) -> pd.DataFrame:
    """Gives a row for each of these cells, none of them empty, and a column for each value."""
    codes, distinct = pd.factorize(cells)
    table = pd.DataFrame(map(_chances, distinct)).fillna(0)
    return table.iloc[codes].set_axis(cells.index)
