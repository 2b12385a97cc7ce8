"""Writes what a report opens with: the question, its answer, one table and one figure."""

from collections.abc import Iterator
from string import ascii_lowercase

import pandas as pd

from llm_bots.reporting.parts import Part, Picture, Remark, Table
from llm_bots.reporting.words import figure_in_words, name_in_words, series
from llm_bots.results.who import PEOPLE
from llm_lab.analysis import figures
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.treatments import DECIDERS

#: What fits on a page with its notes, and in a paragraph.
_MOST_ROWS, _MOST_NOTES, _MOST_SAID = 28, 1800, 6


def report(
    observed: Observed, effects: pd.DataFrame, means: pd.DataFrame, warnings: list[str]
) -> Iterator[Part]:
    """`warnings` are about all of this app's results."""
    shown = _leading(effects)
    if observed.outcomes:
        yield Remark(_question(observed, shown))
        yield Remark(_answer(observed, shown) if len(shown) else _level(observed, means))
    yield from (Remark(text, is_warning=True) for text in warnings)
    yield from map(Remark, observed.remarks)
    if not observed.outcomes:
        return
    yield _effects(observed, shown, len(effects)) if len(shown) else _means(observed, means)
    note = "Means with 95% intervals, which the axis cuts off where the outcome's range ends."
    if len(observed.outcomes) > figures.MAX_OUTCOMES:
        note += f" These are the first {figures.MAX_OUTCOMES} outcomes."
    if means["condition"].nunique() > figures.MAX_CONDITIONS:
        note += f" These are the first {figures.MAX_CONDITIONS} conditions."
    if pooled := [name for name in observed.varied.asking if name not in observed.in_conditions]:
        names = [name_in_words(name) for name in pooled if name != "prompt_hash"] or ["wording"]
        note += f" A model's mean is over its {series(names)}, which each effect holds fixed."
    yield Picture("main", "Means by condition", figures.mean_plots(observed, means), note)


def _leading(effects: pd.DataFrame) -> pd.DataFrame:
    """Keeps as many effects as fit on a page with their doubts, the first treatments' first."""
    rank = pd.Series(pd.factorize(effects["treatment"])[0], effects.index)
    ranked = effects.loc[rank.sort_values(kind="stable").index[:_MOST_ROWS]]
    sentences = ranked["doubts"].astype(str).str.split("\n").explode()
    lengths = sentences.str.len().mask(sentences.duplicated(), 0).groupby(level=0, sort=False).sum()
    return ranked[(lengths.cumsum() - lengths <= _MOST_NOTES).to_numpy()].sort_index()


def _quoted(observed: Observed, outcome: str) -> str:
    return f"“{observed.about[outcome].label}”"


def _treatment(observed: Observed, name: str) -> str:
    if name == "who":
        return "who decided"
    words = (observed.source.played.fields.get(each) for each in name.split(":"))
    pairs = zip(name.split(":"), words, strict=True)
    return " × ".join(f.label if f and f.asked_as else name_in_words(each) for each, f in pairs)


def _question(observed: Observed, shown: pd.DataFrame) -> str:
    names = [_quoted(observed, name) for name in observed.outcomes]
    outcomes = series(names if len(names) <= _MOST_SAID else [*names[:3], "the other outcomes"])
    treatments = series(_treatment(observed, name) for name in shown["treatment"].unique())
    several = len(names) > 1
    text = f"What {'are' if several else 'is'} the mean{'s' if several else ''} of {outcomes}"
    if treatments:
        text = f"How {'do' if several else 'does'} {outcomes} depend on {treatments}"
    where = f", where {' and '.join(observed.question.where)}" if observed.question.where else ""
    return f"{text}{where}?"


def _among(who: str) -> str:
    if who in DECIDERS.values():
        return "Across deciders"
    return "Among people" if who == PEOPLE else f"For {who}"


def _interval(row: pd.Series) -> str:
    if pd.isna(row["low"]):
        return "no interval"
    return f"95% interval {figure_in_words(row['low'])} to {figure_in_words(row['high'])}"


def _answer(observed: Observed, shown: pd.DataFrame) -> str:
    """Answers for the first outcome and treatment, in a sentence for each decider."""
    outcome, treatment = shown.iloc[0][["outcome", "treatment"]]
    own = shown[(shown["outcome"] == outcome) & (shown["treatment"] == treatment)][:_MOST_SAID]
    marks, sentences = _marks(shown), []
    for who, rows in own.groupby("who", sort=False):
        clauses = []
        for _, row in rows.iterrows():
            size, letters = figure_in_words(abs(row["estimate"])), _letters(row["doubts"], marks)
            gap = (
                f"{size} {'higher' if row['estimate'] > 0 else 'lower'}" if size != "0" else "equal"
            )
            p = (
                ""
                if pd.isna(row["p"])
                else ", p < 0.001"
                if row["p"] < 1e-3
                else f", p = {row['p']:.3f}"
            )
            doubt = f"; see note {letters} under the table" if letters else ""
            levels = f"at {row['level']} than at {row['base']}"
            if size == "0" or ":" in treatment:
                levels = f"at {row['level']} and at {row['base']}"
            if ":" in treatment:
                gap, levels = figure_in_words(row["estimate"]), f"for {row['level']}"
            clauses.append(f"{gap} {levels} ({_interval(row)}{p}{doubt})")
        subject = f"by {_treatment(observed, treatment)}, {_quoted(observed, outcome)} is"
        if ":" in treatment:
            subject = f"the interaction's effect on {_quoted(observed, outcome)} is"
        sentences.append(f"{_among(str(who))}, {subject} {series(clauses)}.")
    return " ".join(sentences)


def _level(observed: Observed, means: pd.DataFrame) -> str:
    own = means[means["outcome"] == means["outcome"].iloc[0]]
    sentences = [
        f"{_among(row['who'])}, the mean of {_quoted(observed, row['outcome'])} is "
        f"{figure_in_words(row['mean'])} ({_interval(row)})."
        for _, row in own[~own["who"].duplicated(keep=False)][:_MOST_SAID].iterrows()
    ]
    why = "no treatment was named, and no factor, setting or circumstance varies"
    if observed.levels:
        why = f"nobody decided at two levels of {series(observed.levels, 'or')}"
    return " ".join([*sentences, f"No effect is estimated, since {why}."])


def _marks(effects: pd.DataFrame) -> dict[str, str]:
    """Gives each distinct doubt a letter."""
    sentences = dict.fromkeys(filter(None, "\n".join(effects["doubts"]).split("\n")))
    return {text: ascii_lowercase[n % 26] * (1 + n // 26) for n, text in enumerate(sentences)}


def _letters(doubts: str, marks: dict[str, str]) -> str:
    return ", ".join(sorted(marks[text] for text in doubts.split("\n") if text))


def printed_effects(observed: Observed, effects: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Lays effects out with a panel for each outcome, and returns the notes on their doubts."""
    marks = _marks(effects)
    compared = [
        f"{_treatment(observed, name)}: {level} against {base}"
        for name, level, base in effects[["treatment", "level", "base"]].itertuples(index=False)
    ]
    names = ["who", "base_mean", "estimate", "se", "low", "high", "p", "p_holm", "n", "clusters"]
    printed = effects.assign(treatment=compared)[["treatment", *names]].assign(
        notes=[_letters(text, marks) for text in effects["doubts"]],
        panel=[observed.about[name].label for name in effects["outcome"]],
    )
    return printed, " ".join(f"({letter}) {text}" for text, letter in marks.items())


def _effects(observed: Observed, shown: pd.DataFrame, in_all: int) -> Table:
    printed, doubts = printed_effects(observed, shown)
    rest = (
        f" These are {len(shown)} of the {in_all:,} in the appendix." if in_all > len(shown) else ""
    )
    note = (
        f"Each estimate is the difference from the base level.{rest} {observed.clusters} {doubts}"
    )
    return Table("main", "Effects", shown, note.strip(), printed)


def _means(observed: Observed, means: pd.DataFrame) -> Table:
    shown = means[:_MOST_ROWS]
    labels = [observed.about[name].label for name in shown["outcome"]]
    printed = shown.drop(columns="outcome").assign(panel=labels)
    return Table("main", "Means", shown, observed.clusters, printed)
