"""Reads human figures: those that a game ships, and a user's own in the same form."""

from pathlib import Path

import pandas as pd

from llm_bots.userfiles import read_table

COLUMNS = ("app", "source", "condition", "measure", "value")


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
