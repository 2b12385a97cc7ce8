"""Splits a game's rows by condition and by who decided, as every table does."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

BY = ["condition", "who"]


def counted(rows: pd.DataFrame) -> pd.DataFrame:
    """Leaves out the decisions that are missing, spoiled or a stand-in's."""
    return rows[rows["counted"]]


def each(rows: pd.DataFrame, by: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Yields each group's rows, with its keys as the first cells of a table's row."""
    groups = list(rows.groupby(by, dropna=False))
    for keys, group in sorted(groups, key=lambda pair: pair[0][0] != "standard"):
        plain = [int(key) if isinstance(key, float) and key.is_integer() else key for key in keys]
        yield dict(zip(by, plain, strict=True)), group


def title_of(keys: dict[str, Any]) -> str:
    return "\n".join(str(value) for value in keys.values() if value != "standard")


def decision_counts(rows: pd.DataFrame) -> pd.DataFrame:
    """Counts the decisions that were used, missing, spoiled, or made by a stand-in."""
    table = []
    for keys, group in each(rows, BY):
        missing = group[group["decided_by"] == "missing"]
        reasons = missing["missing_reason"].replace("", "unknown").value_counts().sort_index()
        counts = {
            "decisions": len(group),
            "used": int(group["counted"].sum()),
            "missing": len(missing),
            "spoiled": int(((group["spoiled"] == 1) & (group["decided_by"] != "missing")).sum()),
            "by_stand_in": int(group["stand_in"].sum()),
            "left_out_percent": 100 * (1 - group["counted"].mean()),
            "used_after_a_missing": int((counted(group)["after_missing"] == 1).sum()),
            "why_missing": ", ".join(f"{reason} {count}" for reason, count in reasons.items()),
        }
        table.append(keys | counts)
    return pd.DataFrame(table)
