"""Measures how far the judge agrees with a sample that the user has coded."""

import math
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from llm_bots.errors import LabError, allowed
from llm_bots.reporting.judge import Question
from llm_bots.results.sheets import read_sheets
from llm_bots.results.values import as_number

_FLAGS = dict.fromkeys(("1", "yes", "y", "true"), True) | dict.fromkeys(
    ("0", "no", "n", "false"), False
)
NOTE = (
    "Passages that both you and the judge labelled. The interval is Wilson's, for the percent. "
    "Kappa is Cohen's, with linear weights for a scale, and is absent if neither of you varied."
)


def read_coded(path: Path, questions: Mapping[str, Question], known: set[str]) -> pd.DataFrame:
    """Reads a row for each passage with a code, by its name. An empty cell is not coded."""
    sheets = read_sheets(path, lambda names: "passage" in names and bool(names & questions.keys()))
    if not sheets:
        raise LabError(
            f"{path} needs the column passage, and a column for one of the questions "
            f"{', '.join(questions)}. Start from to_code.csv in a report's folder."
        )
    codes: dict[str, dict[str, object]] = {}
    for number, row in (pair for sheet in sheets for pair in sheet.iterrows()):
        place, passage = f"{path}, row {number}", row["passage"].lower()
        for name in (name for name in questions if row.get(name)):
            if passage not in known:
                raise LabError(
                    f"{place}: the data have no passage {passage[:40]!r}. Remove the row."
                )
            code = _code(row[name], questions[name], f"{place}: {name}")
            if codes.setdefault(passage, {}).setdefault(name, code) != code:
                raise LabError(f"{place}: {name} has another code in an earlier row. Remove one.")
    if not codes:
        raise LabError(f"{path} has no code yet. Fill in the columns of the questions.")
    return pd.DataFrame(list(codes.values()), list(codes), dtype=object)


def _code(cell: str, question: Question, place: str) -> object:
    number, answers = as_number(cell), question.answers
    if isinstance(answers, range):
        if number is None or number % 1 or int(number) not in answers:
            raise LabError(f"{place} is {cell[:40]!r}. Give {answers[0]} to {answers[-1]}.")
        return int(number)
    spellings: Mapping[str, object] = {each.lower(): each for each in answers} or _FLAGS
    for spelling in (cell.lower(), "" if number is None else f"{number:g}"):
        if spelling in spellings:
            return spellings[spelling]
    raise LabError(f"{place} is {cell[:40]!r}. {allowed(answers or ('yes', 'no'), cell)}")


def agreement(
    coded: pd.DataFrame, judged: pd.DataFrame, questions: Mapping[str, Question]
) -> pd.DataFrame:
    """Compares the codes with the labels. Both frames have a row for each passage, by its name."""
    table = []
    for name in coded:
        both = pd.concat([coded[name], judged[name]], axis=1, keys=["own", "judge"]).dropna()
        row: dict[str, object] = {
            "question": name,
            "coded": int(coded[name].count()),
            "n": len(both),
        }
        if len(both):
            same = int((both["own"] == both["judge"]).sum())
            low, high = proportion_confint(same, len(both), method="wilson")
            row |= {"percent_agreed": 100 * same / len(both), "low": 100 * low, "high": 100 * high}
            row["kappa"] = _kappa(list(both["own"]), list(both["judge"]), questions[name])
        table.append(row)
    return pd.DataFrame(table)


def _kappa(own: list[object], judged: list[object], question: Question) -> float:
    from sklearn.metrics import cohen_kappa_score  # slow to load, and seldom needed

    if len({*own, *judged}) < 2:
        return math.nan
    if isinstance(question.answers, range):
        return float(cohen_kappa_score(own, judged, labels=[*question.answers], weights="linear"))
    return float(cohen_kappa_score(own, judged))
