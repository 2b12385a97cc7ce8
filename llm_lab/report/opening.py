"""Writes what a report opens with: the question, its answer, one table and one figure."""

from collections.abc import Iterator

import pandas as pd

from llm_bots.reporting.parts import Part, Picture, Remark, Table
from llm_bots.reporting.words import figure_in_words, name_in_words, series
from llm_bots.results.who import PEOPLE
from llm_lab.analysis import figures
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.treatments import DECIDERS
from llm_lab.report.printed_effects import (
    has_bounds,
    letters_of,
    lines_taken,
    marks_of,
    printed_effects,
    prompts_tried,
    treatment_in_words,
)
from llm_lab.report.registered import STATUS

#: What fits on a page with its notes, and in a paragraph.
_MOST_LINES, _MOST_SAID = 44, 6


def report(
    observed: Observed, effects: pd.DataFrame, means: pd.DataFrame, warnings: list[str]
) -> Iterator[Part]:
    """`warnings` are about all of this app's results."""
    shown = _leading(observed, effects)
    if observed.outcomes:
        yield Remark(_question(observed, effects))
        yield Remark(_answer(observed, shown) if len(shown) else _level(observed, means))
    yield from (Remark(text, is_warning=True) for text in warnings)
    yield from map(Remark, observed.remarks)
    if not observed.outcomes:
        return
    yield _effects(observed, shown, len(effects)) if len(shown) else _means(observed, means)
    note = "Means with 95% intervals, on an axis that spans the outcome's range."
    if len(observed.outcomes) > figures.MAX_OUTCOMES:
        note += f" These are the first {figures.MAX_OUTCOMES} outcomes."
    if means["condition"].nunique() > figures.MAX_CONDITIONS:
        note += f" At most {figures.MAX_CONDITIONS} conditions are drawn."
    if "partners" in observed.in_conditions:
        note += " Unless partners are named, people played with people, and machines with machines."
    if pooled := [name for name in observed.varied.asking if name not in observed.in_conditions]:
        names = [name_in_words(name) for name in pooled if name != "prompt_hash"] or ["wording"]
        note += f" A model's mean is over every {series(names)}, which each effect holds fixed."
    yield Picture("means", "Means by condition", figures.mean_plots(observed, means), note)


def _leading(observed: Observed, effects: pd.DataFrame) -> pd.DataFrame:
    """Keeps as many effects as fit on a page with their doubts, the first treatments' first."""
    rank = pd.Series(pd.factorize(effects["treatment"])[0], effects.index)
    if not observed.question.treatments:
        rank = rank.mask(effects["treatment"] == "model", len(effects))
    ranked = effects.loc[rank.sort_values(kind="stable").index[:_MOST_LINES]]
    while len(ranked) > 1 and lines_taken(ranked) > _MOST_LINES:
        # A comparison is shown for every decider or for none.
        keys = ranked[["outcome", "treatment", "level"]]
        is_last = (keys == keys.iloc[-1]).all(axis=1)
        ranked = ranked[:-1] if is_last.all() else ranked[~is_last]
    return ranked.sort_index()


def _quoted(observed: Observed, outcome: str) -> str:
    return f"“{observed.about[outcome].label}”"


def _question(observed: Observed, effects: pd.DataFrame) -> str:
    names = [_quoted(observed, name) for name in observed.outcomes]
    outcomes = series(names if len(names) <= _MOST_SAID else [*names[:3], "the other outcomes"])
    treatments = series(
        treatment_in_words(observed, each) for each in effects["treatment"].unique()
    )
    text = f"What is the {f'effect of {treatments} on' if treatments else 'mean of'} {outcomes}"
    text += f", where {' and '.join(observed.question.where)}" if observed.question.where else ""
    return text if text.endswith("?”") else f"{text}?"


def _among(who: str) -> str:
    if who in DECIDERS.values():
        return "Across deciders"
    return "Among people" if who == PEOPLE else f"For {who}"


def interval_in_words(row: pd.Series) -> str:
    if pd.isna(row["low"]):
        return "no interval"
    return f"95% interval {figure_in_words(row['low'])} to {figure_in_words(row['high'])}"


def _answer(observed: Observed, shown: pd.DataFrame) -> str:
    """Answers for the first outcome and treatment, in a sentence for each decider."""
    outcome, treatment = shown.iloc[0][["outcome", "treatment"]]
    own = shown[(shown["outcome"] == outcome) & (shown["treatment"] == treatment)][:_MOST_SAID]
    marks, sentences, name = marks_of(shown), list[str](), treatment_in_words(observed, treatment)
    for who, rows in own.groupby("who", sort=False):
        clauses = [f"{_gap(row, name)} ({_evidence(row, marks)})" for _, row in rows.iterrows()]
        subject = "it" if sentences else _quoted(observed, outcome)
        sentences.append(f"{_among(str(who))}, {subject} {series(clauses)}.")
    return " ".join(sentences)


def _gap(row: pd.Series, name: str) -> str:
    size, level = figure_in_words(abs(row["estimate"])), f"{name} = {row['level']}"
    if ":" in row["treatment"]:
        return f"shows an interaction of {figure_in_words(row['estimate'])} at {level}"
    if size == "0":
        return f"is the same at {level} as at {row['base']}"
    return (
        f"is {size} {'higher' if row['estimate'] > 0 else 'lower'} at {level} than at {row['base']}"
    )


def _evidence(row: pd.Series, marks: dict[str, str]) -> str:
    text = interval_in_words(row)
    if pd.notna(row["p"]):
        text += ", p < 0.001" if row["p"] < 0.001 else f", p = {row['p']:.3f}"
    if prompts_tried(row) and pd.notna(row["prompts_low"]):
        ends = " to ".join(figure_in_words(row[end]) for end in ("prompts_low", "prompts_high"))
        text += f"; {ends} across {prompts_tried(row)}"
    if STATUS in row:
        text += f"; {row[STATUS]}"
    if has_bounds(row):
        ends = " to ".join(figure_in_words(row[end]) for end in ("bound_low", "bound_high"))
        text += f"; loss differs between the arms, with bounds of {ends}"
    if letters := letters_of(row["doubts"], marks):
        text += f"; see {letters} under the table"
    return text


def _level(observed: Observed, means: pd.DataFrame) -> str:
    own = means[means["outcome"] == means["outcome"].iloc[0]]
    sentences = [
        f"{_among(row['who'])}, the mean of {_quoted(observed, row['outcome'])} is "
        f"{figure_in_words(row['mean'])} ({interval_in_words(row)})."
        for _, row in own[~own["who"].duplicated(keep=False)][:_MOST_SAID].iterrows()
    ]
    why = "no treatment is known. If a field holds one, name it with --treatment"
    if names := observed.levels or observed.question.treatments:
        why = f"no two levels of {series(names, 'or')} can be compared for one decider"
    return " ".join([*sentences, f"No effect is estimated, since {why}."])


def _effects(observed: Observed, shown: pd.DataFrame, in_all: int) -> Table:
    printed, doubts = printed_effects(observed, shown)
    rest = f" The appendix has all {in_all:,}." if in_all > len(shown) else ""
    note = f"Each estimate is the difference from the base.{rest} {observed.clusters} {doubts}"
    return Table("main", "Treatment effects", shown, note.strip(), printed)


def _means(observed: Observed, means: pd.DataFrame) -> Table:
    shown = means[: _MOST_LINES // 2]
    labels = [observed.about[name].label for name in shown["outcome"]]
    printed = shown.drop(columns="outcome").assign(panel=labels)
    return Table("main", "Means", shown, observed.clusters, printed)
