"""Predicts each answer without a model, as the mark that a twin has to beat."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

import pandas as pd

from llm_bots._base.draws import rng
from llm_lab.tools.twin.agreement import PLACE, are_numbers, kept
from llm_lab.tools.twin.asking import CIRCUMSTANCES

#: A lead of this many standard errors always counts.
_CLEAR_LEAD = 2


def with_naive(pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Adds `naive`: the person's last answer to that field, or else the others' most common one."""
    pairs = pairs.sort_values(["participant_code", "page_index"], ignore_index=True)
    closed = pairs[pairs["kind"] != "text"]
    last = closed.groupby(["participant_code", "app", "field"])["person"].shift()
    naive = dict(last.dropna().items())
    for place, alike in kept(closed).groupby([*PLACE, *CIRCUMSTANCES]):
        draws = partial(rng, seed, "naive", *map(str, place))
        counts, is_number = Counter(alike["person"].dropna()), are_numbers(alike)
        for code, own in alike[last[alike.index].isna()].groupby("participant_code"):
            others = counts - Counter(alike.loc[alike["participant_code"] == code, "person"])
            if others:
                leaders = _leaders(others, draws("lead", code).random())
                naive |= dict.fromkeys(own.index, _one_of(leaders, draws, is_number=is_number))
    return pairs.assign(naive=pd.Series(naive, dtype=object))


def _leaders(others: Counter[Any], doubt: float) -> list[Any]:
    """Lists the most common answer, and those that it leads by too little to tell them apart.

    Leaving a person out takes one from their own answer, so a lead of one is no lead. Beyond that,
    `doubt` gives each person a threshold of their own. At a shared one, all would be wrong at once.
    """
    most = max(others.values())
    return [
        answer
        for answer, count in others.items()
        if most - count <= 1 + doubt * _CLEAR_LEAD * math.sqrt(most + count)
    ]


def _one_of(leaders: list[Any], draws: Callable[..., Random], *, is_number: bool) -> Any:
    """Breaks a tie in the same way for everyone. Among numbers, it takes one in the middle."""
    if is_number:
        return sorted(leaders)[(len(leaders) - draws("middle").randrange(2)) // 2]
    return min(leaders, key=lambda answer: draws("option", str(answer)).random())
