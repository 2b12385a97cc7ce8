"""Analyses the models' reasons, by Hansen and Lee's five questions in our words, and by topic."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from herding_market.analysis.reading import decisions
from llm_bots.locales import ENGLISH, is_english
from llm_bots.reporting.groups import each
from llm_bots.reporting.judge import Judge, Question, Rubric
from llm_bots.reporting.topics import Topics, fit_topics

APPEAL = ("very_attractive", "attractive", "reasonable", "less_attractive", "no_incentive")
RUBRIC = Rubric(
    "Traders in an experiment explained why they would buy, sell or not trade an asset.",
    {
        "compares_price": Question(
            "Is the price set against what the asset is expected to be worth?"
        ),
        "signal_only": Question(
            "Does that expectation rest on nothing but the private signal and how reliable it is, "
            "as when a signal that is right 70% of the time gives a worth of 70 or 30?"
        ),
        "uses_history": Question("Do earlier trades, or the market's direction, play a part?"),
        "appeal": Question("How appealing does the writer find the trade?", APPEAL),
        "emotion": Question("How far is it led by feeling (100) and not logic (0)?", range(101)),
    },
)


def passages(rows: pd.DataFrame) -> pd.DataFrame:
    """Lists each reason of a model: one a signal, or one for both if that is all it gave."""
    own = decisions(rows[rows["kind"] == "llm"])
    own = own.assign(
        reasoning=own["reasoning"].where(own["reason_good"] + own["reason_bad"] == "", "")
    )
    languages = own["settings"].map(lambda settings: dict(settings).get("llm_language", ENGLISH))
    own = own.assign(in_english=languages.map(is_english).astype(bool))
    reasons = ["reason_good", "reason_bad", "reasoning"]
    texts = own.melt(["condition", "treatment", "who", "in_english"], reasons, "reason", "text")
    return texts[texts["text"] != ""].reset_index(drop=True)


def _deciders(texts: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    for keys, cell in each(texts, ["condition", "treatment"]):
        if cell["who"].nunique() > 1:
            yield keys | {"who": "All models"}, cell
        for who, own in cell.groupby("who"):
            yield keys | {"who": who}, own


def label_reasons(texts: pd.DataFrame, judge: Judge) -> pd.DataFrame:
    return judge.label(texts["text"], RUBRIC)


def judged_reasons(texts: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Makes Hansen and Lee's Table 2, from the judge's labels."""
    table = []
    for keys, own in _deciders(texts):
        given = labels[labels.index.isin(own.index)]
        row = keys | {"passages": len(own), "model_labelled": len(given)}
        if len(given):
            row |= dict(100 * given[["compares_price", "signal_only", "uses_history"]].mean())
            row |= {name: 100 * (given["appeal"] == name).mean() for name in APPEAL}
            row["emotion_mean"] = given["emotion"].mean()
            for name, share in (("bottom_decile", 0.1), ("median", 0.5), ("top_decile", 0.9)):
                row[f"emotion_{name}"] = given["emotion"].quantile(share)
        table.append(row)
    return pd.DataFrame(table)


def topics(texts: pd.DataFrame, count: int = 3, seed: int = 1) -> Topics | None:
    """Fits topics to the reasons: three by default, as many as the paper found.

    Sessions in other languages than English are left out, as the stop words are English.
    """
    return fit_topics(texts.loc[texts["in_english"], "text"], count, seed)


def topic_words(fitted: Topics) -> pd.DataFrame:
    return pd.DataFrame(
        {"topic": topic, "words": ", ".join(fitted.top_words(topic).index)}
        for topic in fitted.words.index
    )


def topic_shares(texts: pd.DataFrame, fitted: Topics) -> pd.DataFrame:
    """Makes Hansen and Lee's Table 3: each topic's share of the reasons."""
    table = []
    for keys, own in _deciders(texts[texts["in_english"]]):
        given = fitted.of_passage[fitted.of_passage.index.isin(own.index)]
        percents = {f"percent_topic_{n}": 100 * (given == n).mean() for n in fitted.words.index}
        table.append(keys | {"passages": len(own), "with_a_topic": len(given)} | percents)
    return pd.DataFrame(table)
