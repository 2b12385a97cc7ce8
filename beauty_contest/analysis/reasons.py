"""Has a judge read why subjects chose as they did against models: section 5.3 of the paper."""

import pandas as pd

from beauty_contest.analysis.reading import AGAINST_MODELS, first_choices
from llm_bots.reporting.groups import BY, each
from llm_bots.reporting.judge import Judge, Question, Rubric

RUBRIC = Rubric(
    "Subjects played a guessing contest against language models, and explained their choice.",
    {
        "reasoning": Question("Does the writer expect the models to work out the game's solution?"),
        "cooperation": Question(
            "Does the writer expect the models to cooperate or share the prize?"
        ),
    },
)


def written_motives(rows: pd.DataFrame) -> pd.DataFrame:
    own = first_choices(rows[(rows["task"] == AGAINST_MODELS) & (rows["kind"] != "baseline")])
    return own[own["motive"] != ""]


def motives(rows: pd.DataFrame, judge: Judge) -> pd.DataFrame:
    own = written_motives(rows)
    labels = judge.label(own["motive"], RUBRIC).astype(bool)
    own = own.assign(
        ability=own["high_ability"].map({1: "high", 0: "other"}).fillna("unknown"),
        chose=(own["choice"] == 0).map({True: "zero", False: "above zero"}),
    )
    table = []
    for keys, cell in each(own, [*BY, "chose", "ability"]):
        given = labels[labels.index.isin(cell.index)]
        counts = {"answers": len(cell), "model_labelled": len(given)}
        counts |= {name: int(given[name].sum()) for name in RUBRIC.questions}
        table.append(keys | counts | {"neither": int((~given.any(axis=1)).sum())})
    return pd.DataFrame(table)
