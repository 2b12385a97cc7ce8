"""Measures how often twins agree with their people, beside a naive predictor."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from llm_lab.study.progress import counted
from llm_lab.tools.twin.asking import CIRCUMSTANCES

PLACE = ["app", "field", "round_number"]
_REASONS = {
    "demo": "in demo sessions",
    "practice": "in practice rounds",
    "spoiled": "after a value that nobody chose",
}


def kept(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs[pairs["left_out"] == ""]


def are_numbers(pairs: pd.DataFrame) -> bool:
    """Tells whether all were typed as numbers. An option is none, whatever its code or label."""
    return bool(pairs["kind"].isin(["integer", "decimal"]).all())


def by_round(pairs: pd.DataFrame) -> pd.DataFrame:
    """Gives the agreement for each field and round, and for each circumstance that varies.

    Free text is left out. A missing answer counts neither as agreeing nor as disagreeing.
    """
    pairs = kept(pairs[pairs["kind"] != "text"])
    by = [*PLACE, *(name for name in CIRCUMSTANCES if pairs[name].nunique() > 1)]
    rows = []
    for place, alike in pairs.groupby(by):
        for predictor in ("twin", "naive"):
            both = alike.dropna(subset=["person", predictor])
            row: dict[str, Any] = dict(zip(by, place, strict=True), predictor=predictor)
            row |= {"pairs": len(both), "missing": len(alike) - len(both)}
            row["agreement"] = (both[predictor] == both["person"]).mean()
            if are_numbers(alike):
                errors = both[predictor].astype(float) - both["person"].astype(float)
                row |= {"bias": errors.mean(), "absolute_error": errors.abs().mean()}
            rows.append(row)
    measures = ["predictor", "pairs", "missing", "agreement", "bias", "absolute_error"]
    return pd.DataFrame(rows, columns=[*by, *measures])


def left_out(pairs: pd.DataFrame) -> Iterator[str]:
    """Says how many decisions the agreement leaves out, for each reason."""
    reasons = pairs.drop_duplicates(["participant_code", "page_index"])["left_out"]
    for reason, where in _REASONS.items():
        if count := int((reasons == reason).sum()):
            yield f"The agreement leaves out {counted(count, 'decision')} {where}."
