"""Writes the methods' sentences on what varied, and on how its effects were estimated."""

from collections.abc import Iterator

import pandas as pd

from llm_bots.reporting.words import name_in_words, series
from llm_bots.results.files import IN_A_GROUP
from llm_lab.analysis.inference import CONTROL
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.played import PRACTICE
from llm_lab.analysis.treatments import DECIDERS, levels_as_text

_MOST_LISTED = 8


def assignment(observed: Observed) -> Iterator[str]:
    """Says of each treatment and factor at which level it varied."""
    rounds, design = observed.rounds, observed.source.played.design
    for name in dict.fromkeys([*observed.levels, *design.factors]):
        levels = levels_as_text(rounds, name, observed.varied.asking)
        found = observed.levels.get(name) or design.factors.get(name) or sorted(levels.unique())
        found = [level for level in found if level and (levels == level).any()]
        if name not in DECIDERS and len(found) > 1:
            listed = (
                f"the levels {series(found)}"
                if len(found) <= _MOST_LISTED
                else f"{len(found)} levels"
            )
            known = levels != ""
            how = _level_of(rounds[known], levels[known])
            yield f"The variable {name} varied {how}, with {listed}."


def _level_of(rounds: pd.DataFrame, levels: pd.Series) -> str:
    def is_fixed_within(*names: str) -> bool:
        return bool(levels.groupby([rounds[n] for n in names], dropna=False).nunique().max() == 1)

    if is_fixed_within("session_code"):
        return "between sessions"
    if not is_fixed_within("session_code", "participant_code"):
        return "within participants, from round to round"
    is_in_groups = (rounds["partners"] != "none").any()
    unit = "groups" if is_in_groups and is_fixed_within(*IN_A_GROUP) else "participants"
    return f"between the {unit} of a session"


def describe(observed: Observed) -> str:
    if not observed.outcomes:
        return ""
    question, varied = observed.question, observed.varied
    sentences = [
        f"The variable {name} is defined as {text}." for name, text in question.define.items()
    ]
    reasons = {row["reason"] for row in observed.left_out}
    sentences += ["Practice rounds are left out."] if PRACTICE in reasons else []
    for outcome, lost in list(observed.lost.items())[:1]:
        due = len(lost) + len(observed.outcomes[outcome])
        if len(lost):
            text = f"Of the {due:,} values of {outcome} that were due, {len(lost):,} do not count."
            sentences.append(text)
    if question.where:
        sentences.append(f"The analysis keeps the rows where {' and '.join(question.where)}.")
    if any(len(levels) > 1 for levels in observed.levels.values()):
        rows = next(iter(observed.outcomes.values())).filter(like=CONTROL)
        controls = [
            ("" if pd.api.types.is_numeric_dtype(values) else "fixed effects of ")
            + str(name).removeprefix(CONTROL)
            for name, values in rows.items()
        ]
        held = [
            name
            for name in varied.held
            if name not in ("config", "prompt_hash") and CONTROL + name not in rows
        ]
        text = "An effect is a level's coefficient in least squares on the rows of that level "
        text += "and its base"
        if len(held) > 1:
            text += f", with an intercept for each combination of the others among {series(held)}"
        sentences.append(text + (f", controlling for {series(controls)}." if controls else "."))
        sentences.append(
            "It is estimated apart for people and for each model or rule. Tests are two-sided, and "
            "Holm's method adjusts each decider's tests of the treatments together"
            + (
                f", and those of {series(varied.circumstances, 'and of')} apart."
                if varied.circumstances and varied.treatments
                else "."
            )
        )
    sentences.append(
        "Errors are cluster-robust (CR2), with Bell and McCaffrey's degrees of freedom, or Welch's "
        f"if fewer. {observed.clusters}"
    )
    return " ".join([f"For {name_in_words(observed.app)}:", *sentences])
