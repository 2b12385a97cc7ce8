"""Puts a twin's prediction beside each of people's decisions, where it can stand for a study's."""

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.results.apps import plain_name
from llm_bots.results.expressions import evaluated
from llm_bots.results.files import KEY
from llm_bots.results.frames import has_key
from llm_bots.results.loading import Results
from llm_bots.results.twins import Twins
from llm_bots.results.values import numbers_or_text
from llm_bots.results.who import PEOPLE
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.specification import column_named, names_asked

_SEAT = KEY[:2]


class NoAssistance(LabError):
    """Says why a model's predictions cannot sharpen an estimate from people."""


def pairs_behind(observed: Observed, twins: Twins, outcome: str) -> pd.DataFrame:
    """Returns the twins' rows for the fields that the outcome is made from."""
    source, pairs = observed.source, twins.pairs[twins.pairs["app"] == observed.app]
    fields, names = source.played.fields, source.made_from([outcome.partition("=")[0]])
    own = pairs[pairs["field"].map(plain_name).isin(names)]
    asked = set(own["field"].map(plain_name))
    lacking = [n for n in names if n in fields and n not in asked and not fields[n].is_assigned]
    if lacking or own.empty or outcome in source.across_rows:
        raise NoAssistance(
            f"{(lacking or [outcome])[0]} is no answer of a twin's own. Name a field of a form."
        )
    return own


def predicted(results: Results, observed: Observed, twins: Twins, outcome: str) -> pd.DataFrame:
    """Returns people's rows of an outcome, with the twin's answer as `predicted` if it gave one."""
    source, rows = observed.source, observed.outcomes[outcome]
    pairs, rows = pairs_behind(observed, twins, outcome), rows[rows["who"] == PEOPLE]
    _require_own_inputs(results, observed, twins, pairs[has_key(pairs, as_keys(rows), KEY)])
    rounds = observed.rounds_of(rows)
    for field, own in pairs.drop_duplicates([*KEY, "field"], keep="last").groupby("field"):
        cells = as_keys(rows).merge(own, "left")["twin"].fillna("").set_axis(rows.index)
        rounds[plain_name(field)] = numbers_or_text(cells)
    for name, text in observed.question.define.items():
        if name in source.inputs:
            rounds[name] = evaluated(text, rounds, f"--define {name}=")
    values = rounds[outcome.partition("=")[0]].dropna()
    if values.empty:
        raise NoAssistance("No person in these data has a twin that answered. Name their files.")
    return rows.assign(predicted=observed.about[outcome].numbers(values))


def as_keys(rows: pd.DataFrame) -> pd.DataFrame:
    """Spells the rows' keys as the exports do."""
    return rows[KEY].astype({"round_number": int}).astype(str).astype(object)


def _require_own_inputs(
    results: Results, observed: Observed, twins: Twins, pairs: pd.DataFrame
) -> None:
    """Refuses what a twin was shown, or rows were chosen by, that a study's seat has otherwise."""
    answers, played = results.joined.answers, observed.source.played
    answers = answers[has_key(answers, pairs, KEY[:1]) & (answers["page_kind"] == "decision")]
    pages, by_seat = answers["page_index"].astype(float), [answers[name] for name in _SEAT]
    is_used = has_key(answers, pairs, [*KEY, "app", "field"])
    met_on = pages.where(answers["partners"] != "none").groupby(by_seat).transform("min")
    has_talked = has_key(answers, results.messages.astype(object), KEY[:1])
    is_late = (pages > pages.groupby(answers["session_code"]).transform("min")) | has_talked
    if (is_used & is_late & (pages >= met_on)).any():
        raise NoAssistance(
            "Its pages may show other people's play, which a twin saw and a study's seats never "
            "can. In a game, only the session's first decision is free of that."
        )
    is_later = pages > pages.groupby(by_seat).transform("min")
    if (is_used & is_later).any() and twins.settings.get("llm_memory") != "none":
        raise NoAssistance(
            "A twin recalled its person's earlier decisions, and a study's seats recall their own. "
            "Ask both with llm_memory=none, or keep only first decisions with --where."
        )
    asked = names_asked(observed.question)
    columns = (column_named(n, played) for f in ("where", "treatment", "control") for n in asked[f])
    for name in observed.source.made_from(filter(None, columns)):
        if played.facts(name).asked_as or played.facts(name).is_decision:
            raise NoAssistance(
                f"The analysis rests on {name}, which a study's seats answer for themselves. Use "
                "only what the design assigns in --where, --treatment and --control."
            )
