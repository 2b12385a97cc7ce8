"""Lays out a table of effects, with each one's bounds below it and a letter for each doubt."""

from collections.abc import Sequence
from string import ascii_lowercase

import pandas as pd

from llm_bots.reporting.parts import INDENT
from llm_bots.reporting.words import name_in_words, series
from llm_lab.analysis.doubts import LOSS_DIFFERS
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.prompts import SAMPLED
from llm_lab.report.registered import STATUS

_FIGURES = ("base_mean", "estimate", "se", "low", "high", "p", "p_holm", "n", "clusters")
_LETTERS_A_LINE = 110
_ABOUT_BOUNDS = (
    "Where loss differs between the arms, a line below the estimate has the share of decisions "
    "that do not count at the level and at the base, and the bounds within which the estimate "
    "stays whatever they would have been."
)
_ABOUT_PROMPTS = (
    "An interval across wordings or personas takes those that were tried as a sample of all that "
    "could have been. The interval above it holds for just these."
)


def treatment_in_words(observed: Observed, treatment: str) -> str:
    if treatment == "who":
        return "who decided"
    return " × ".join(map(name_in_words, treatment.split(":")))


def has_bounds(effect: pd.Series) -> bool:
    return LOSS_DIFFERS in effect["doubts"]


def prompts_tried(effect: pd.Series) -> str:
    """Counts the wordings and personas, if there were several."""
    return series(f"{effect[kind]:.0f} {kind}" for kind in SAMPLED if effect[kind] > 1)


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
    bounded = sum(has_bounds(row) + bool(prompts_tried(row)) for _, row in effects.iterrows())
    notes = sum(map(len, marks_of(effects))) / _LETTERS_A_LINE
    return len(effects) + 1.4 * len(effects.drop_duplicates(keys)) + bounded + notes


def printed_effects(
    observed: Observed, effects: pd.DataFrame, figures: Sequence[str] = _FIGURES
) -> tuple[pd.DataFrame, str]:
    """Returns the table as it is printed, and the notes on its doubts."""
    marks, has_several, rows = marks_of(effects), effects["who"].nunique() > 1, []
    figures = [*figures, *effects.filter([STATUS])]
    explained: dict[str, None] = {}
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
            explained[_ABOUT_BOUNDS] = None
        if tried := prompts_tried(row):
            ends = {"low": row["prompts_low"], "high": row["prompts_high"]}
            rows.append(about | {stub: f"{INDENT}across {tried}"} | ends)
            explained[_ABOUT_PROMPTS] = None
    notes = [f"({letter}) {text}" for text, letter in marks.items()]
    notes += explained
    if len(effects) and not has_several:
        notes.insert(0, f"Decided by: {effects['who'].iloc[0]}.")
    printed = pd.DataFrame(rows, columns=["panel", stub, *figures, "notes"])
    return printed.astype({"n": "Int64", "clusters": "Int64"}), " ".join(notes)
