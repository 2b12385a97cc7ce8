"""Picks the outcomes where none is named, and turns a field into outcomes that are numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from llm_bots.errors import LabError, allowed
from llm_bots.reporting.words import series
from llm_bots.results.apps import declarations_of, declared_columns
from llm_bots.results.values import as_texts, number_in, spelled_alike
from llm_lab.analysis.fields import NO_LIMITS, FieldFacts, Limits
from llm_lab.analysis.played import AppRounds

MAX_OPTIONS = 20
MAX_EXPLORED = 12
_FIX = "Name outcomes with --outcome, or under [analysis] in the study file."


@dataclass(frozen=True)
class OutcomeVariable:
    name: str
    #: The page's words for it.
    label: str
    #: The values that it can have, as far as the app declares them.
    limits: Limits
    #: For the share of one option: its value and its label, in lower case.
    option: tuple[str, ...] = ()
    #: For the mean of a scale: the value of each label, in lower case.
    grades: tuple[tuple[str, str], ...] = ()

    def numbers(self, values: pd.Series) -> pd.Series:
        if not self.option and pd.api.types.is_numeric_dtype(values):
            return values.astype(float)
        texts = as_texts(values).str.lower()
        if self.option:
            return texts.isin(self.option).astype(float)
        numbers = texts.replace(dict(self.grades)).map(number_in).astype(float)
        if len(words := values[numbers.isna()]):
            raise LabError(f"{self.name} is a number, but one row has {words.iloc[0]!r}. Mend it.")
        return numbers


def outcomes_of(
    column: str, level: str, values: pd.Series, facts: FieldFacts
) -> list[OutcomeVariable]:
    """Gives a number's mean, or for a choice the share of the named option, or of each."""
    seen = sorted(as_texts(values.dropna()).unique(), key=lambda v: (number_in(v) or 0, v))
    if not level and facts.is_scale and all(number_in(value) is not None for value in seen):
        label, grades = facts.label, tuple((v.lower(), k) for k, v in facts.options.items())
        if set(facts.options) == {"0", "1"} and facts.options["1"] not in ("1", "Yes"):
            label = _share_of(label, facts.options["1"])
        # Where nothing is declared, 0 and 1 alone are taken for no and yes.
        limits = (0, 1) if facts.limits == NO_LIMITS and set(seen) == {"0", "1"} else facts.limits
        return [OutcomeVariable(column, label, limits, grades=grades)]
    options = facts.options | {value: value for value in seen if value not in facts.options}
    if level:
        chosen = [_option_named(column, level, options)]
    elif len(options) > MAX_OPTIONS:
        raise LabError(
            f"The outcome {column} is no number, and has {len(options):,} values. "
            f"Name one of them, as in --outcome {column}=VALUE."
        )
    else:
        chosen = sorted(options, key=options.__getitem__)[:1] if len(options) == 2 else [*options]
    # Text is its own name, and a code goes by its label.
    names = {v: v if number_in(v) is None else options[v] for v in chosen}
    return [
        OutcomeVariable(
            f"{column}={names[value]}",
            _share_of(facts.label, options[value]),
            (0, 1),
            (value.lower(), *(() if options[value] in options else [options[value].lower()])),
        )
        for value in chosen
    ]


def _share_of(label: str, option: str) -> str:
    return f"{label}{'' if label[-1] in '?.!' else ':'} {option.replace('_', ' ')} (share)"


def _option_named(column: str, level: str, options: dict[str, str]) -> str:
    spellings = {label.lower(): value for value, label in options.items()}
    spellings |= {value.lower(): value for value in options}
    for spelling in (level.lower(), spelled_alike(level)):
        if spelling in spellings:
            return spellings[spelling]
    known = allowed([*options.values()][:MAX_OPTIONS], level)
    raise LabError(f"{column} is never {level!r}. {known}")


def to_explore(played: AppRounds, apps: Sequence[AppRounds]) -> tuple[list[str], list[str]]:
    """Picks the app's decisions as its outcomes, with remarks on what was taken and what was not.

    An answer that may as well be a survey's or a quiz's is never taken.
    """
    rounds, declared = played.rounds, declared_columns(played.app)
    game = declarations_of(played.app)
    named = [name for name in (game.outcomes if game else ()) if name.partition("=")[0] in rounds]
    named = [name for name in named if _has_occurred(played, *name.partition("=")[::2])]
    decided = [name for name, each in declared.items() if each.decided and name in rounds]
    answers = [name for name in decided or _answers(played) if _is_measurable(played, name)]
    everyones = [(each.app, each.fields[name]) for each in apps for name in _answers(each)]
    if decided or len({(app, facts.page) for app, facts in everyones}) == 1:
        taken = named or answers
    else:
        taken = [name for name in answers if played.fields[name].is_decision]
    remarks = []
    if taken:
        left = f" It leaves out {series(taken[MAX_EXPLORED:])}." if taken[MAX_EXPLORED:] else ""
        remarks.append(
            "No outcome was named, so this report is exploring the decisions "
            f"({series(taken[:MAX_EXPLORED])}).{left} Treat what it finds as exploratory. {_FIX}"
        )
    if not decided and (unknown := [name for name in answers if name not in taken]):
        remarks.append(
            f"Is {series(unknown[:MAX_EXPLORED], 'or')} an outcome? The data do not tell a "
            f"decision there from the answer to a survey or a quiz. {'' if taken else _FIX}".strip()
        )
    if not remarks and not everyones:
        numbers = [
            name for name in played.fields if name in rounds and _is_measurable(played, name)
        ]
        which = f", such as {series(numbers[:MAX_EXPLORED], 'or')}" if numbers else ""
        remarks.append(f"Which field is the outcome{which}? The data do not tell. {_FIX}")
    return taken[:MAX_EXPLORED], remarks


def _has_occurred(played: AppRounds, column: str, level: str) -> bool:
    values = played.rounds[column].dropna()
    return len(values) > 0 and (not level or level in {*played.facts(column).options, *values})


def _answers(played: AppRounds) -> list[str]:
    asked = (name for name, each in played.fields.items() if each.asked_as == "decision")
    return [name for name in asked if name in played.rounds and _is_measurable(played, name)]


def _is_measurable(played: AppRounds, name: str) -> bool:
    """Tells a number or a choice from free text, of which a tiny session may have just two."""
    values = played.rounds[name].dropna()
    if values.empty or pd.api.types.is_numeric_dtype(values):
        return not values.empty
    if options := played.facts(name).options:
        return len(options) <= MAX_EXPLORED
    counts = values.value_counts()
    return len(counts) == 2 and counts.max() > 1 and all(len(text) <= 30 for text in counts.index)
