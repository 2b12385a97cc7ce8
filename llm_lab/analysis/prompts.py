"""Takes the wordings and personas that were tried as samples from all that could have been."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from llm_bots.reporting.estimator import Estimate
from llm_lab.analysis.inference import LEVEL

#: The columns that tell one wording, and one persona, from another.
SAMPLED = {
    "wordings": ("wording", "llm_wording", "llm_prompts"),
    "personas": ("persona", "llm_persona"),
}


def sampled_in(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """Names each row's wording and persona, for those of the two that vary within an arm."""
    found = {}
    for kind, names in SAMPLED.items():
        if columns := [LEVEL + name for name in names if LEVEL + name in rows]:
            units = rows.groupby(columns, dropna=False).ngroup()
            if units.groupby(rows.get("arm", units * 0)).nunique().max() > 1:
                found[kind] = units
    return found


def counts_of_prompts(rows: pd.DataFrame) -> dict[str, int]:
    return dict.fromkeys(SAMPLED, 1) | {k: own.nunique() for k, own in sampled_in(rows).items()}


def across_prompts(estimator: Callable[[pd.DataFrame], Estimate], rows: pd.DataFrame) -> Estimate:
    """Adds to an estimate's variance what clustering by wording adds, and by persona."""
    found = estimator(rows)
    if not (sampled := sampled_in(rows)):
        return found
    plain = estimator(rows.drop(columns="crossed")) if "crossed" in rows else found
    for units in sampled.values():
        wider = estimator(rows.assign(crossed=units))
        found = found.with_variance(found.variance + wider.variance - plain.variance, wider.df)
    return as_few_as_prompts(found, rows)


def as_few_as_prompts(estimate: Estimate, rows: pd.DataFrame) -> Estimate:
    """Limits the degrees of freedom, since a few prompts may agree by chance."""
    limits = [units.nunique() - 1 for units in sampled_in(rows).values()]
    return replace(estimate, df=float(np.min([estimate.df, *limits])))
