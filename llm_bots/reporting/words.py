"""Spells names and numbers from the code as a paper would print them."""

import math
import re
from collections.abc import Iterable


def name_in_words(name: str) -> str:
    return name.removeprefix("llm_").replace("_", " ")


def condition_in_words(text: str) -> str:
    """Turns `coin_value=1` into `coin value = 1`."""
    return re.sub(r"\b([a-z]\w*)=(?=\S)", lambda found: f"{name_in_words(found[1])} = ", text)


def number_in_words(value: object, decimals: int = 2) -> str:
    """Prints a number with its thousands marked and a true minus sign, and NaN as nothing."""
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else str(value)
    rounded = round(value, decimals) + 0  # never -0
    return "" if math.isnan(value) else f"{rounded:,.{decimals}f}".replace("-", "−")


def figure_in_words(value: float) -> str:
    """Prints a figure in a sentence: whole if it is, and a small one with more decimals."""
    value = round(float(value), 9)
    return number_in_words(value, 0 if value % 1 == 0 else 2 if abs(value) >= 0.01 else 4)


def series(items: Iterable[object], last: str = "and") -> str:
    """Joins the items as in `a, b and c`."""
    *first, end = [*map(str, items)] or [""]
    return f"{', '.join(first)} {last} {end}" if first else end
