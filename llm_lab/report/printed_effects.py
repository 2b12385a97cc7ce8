"""Lays out a table of effects, with each one's bounds below it and a letter for each doubt."""

from collections.abc import Sequence
from string import ascii_lowercase

import pandas as pd

from llm_bots.reporting.parts import INDENT
from llm_bots.reporting.words import name_in_words
from llm_lab.analysis.doubts import LOSS_DIFFERS
from llm_lab.analysis.observations import Observed

_FIGURES = ("base_mean", "estimate", "se", "low", "high", "p", "p_holm", "n", "clusters")
_LETTERS_A_LINE = 110
_ABOUT_BOUNDS = (
    "Where loss differs between the arms, a line below the estimate has the share of decisions "
    "that do not count at the level and at the base, and the bounds within which the estimate "
    "stays whatever they would have been."
)


def treatment_in_words(observed: Observed, treatment: str) -> str:
    if treatment == "who":
        return "who decided"
    return " × ".join(map(name_in_words, treatment.split(":")))


def has_bounds(effect: pd.Series) -> bool:
    return LOSS_DIFFERS in effect["doubts"]


def marks_of(effects: pd.DataFrame) -> dict[str, str]:
    """Gives each distinct doubt a letter, but those on loss, which the table itself shows."""
    sentences = dict.fromkeys("\n".join(effects["doubts"]).split("\n"))
    kept = (text for text in sentences if text and not text.startswith(LOSS_DIFFERS))
    return {text: ascii_lowercase[n % 26] * (1 + n // 26) for n, text in enumerate(kept)}


def letters_of(doubts: str, marks: dict[str, str]) -> str:
    return ", ".join(sorted(marks[text] for text in doubts.split("\n") if text in marks))


def lines_taken(effects: pd.DataFrame) -> float:
    """Counts the lines of the printed table, with its panels' titles and its notes."""
    keys = ["outcome", "treatment", "level"] if effects["who"].nunique() > 1 else ["outcome"]
    bounded = sum(has_bounds(row) for _, row in effects.iterrows())
    notes = sum(map(len, marks_of(effects))) / _LETTERS_A_LINE
    return len(effects) + 1.4 * len(effects.drop_duplicates(keys)) + bounded + notes


def printed_effects(
    observed: Observed, effects: pd.DataFrame, figures: Sequence[str] = _FIGURES
) -> tuple[pd.DataFrame, str]:
    """Returns the table as it is printed, and the notes on its doubts."""
    marks, has_several, rows = marks_of(effects), effects["who"].nunique() > 1, []
    stub = "who" if has_several else "comparison"
    for _, row in effects.iterrows():
        name = treatment_in_words(observed, row["treatment"])
        compared, panel = (
            f"{name}: {row['level']} against {row['base']}",
            observed.about[row["outcome"]].label,
        )
        about = {"panel": f"{panel} – {compared}" if has_several else panel}
        about[stub] = row["who"] if has_several else compared
        rows.append(about | dict(row[list(figures)]) | {"notes": letters_of(row["doubts"], marks)})
        if has_bounds(row):
            lost = f"{INDENT}lost {row['lost_level']:.1%} and {row['lost_base']:.1%}: bounds"
            rows.append(about | {stub: lost, "low": row["bound_low"], "high": row["bound_high"]})
    notes = [f"({letter}) {text}" for text, letter in marks.items()]
    notes += [_ABOUT_BOUNDS] if len(rows) > len(effects) else []
    if len(effects) and not has_several:
        notes.insert(0, f"Decided by: {effects['who'].iloc[0]}.")
    printed = pd.DataFrame(rows, columns=["panel", stub, *figures, "notes"])
    return printed.astype({"n": "Int64", "clusters": "Int64"}), " ".join(notes)
