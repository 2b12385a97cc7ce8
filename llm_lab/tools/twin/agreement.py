"""Measures how often twins agree with their people, beside a naive predictor."""

from collections import Counter
from typing import Any

import pandas as pd

_PLACE = ["app", "field", "round_number"]


def with_naive(pairs: pd.DataFrame) -> pd.DataFrame:
    """Adds `naive`: the person's last answer to that field, or else the others' most common one."""
    pairs = pairs.sort_values(["participant_code", "page_index"], ignore_index=True)
    naive = pairs.groupby(["participant_code", "app", "field"])["person"].shift().astype(object)
    for _, alike in pairs.groupby(_PLACE):
        counts = Counter(alike["person"].dropna())
        for index in alike.index[naive[alike.index].isna()]:
            others = counts - Counter([alike.at[index, "person"]])
            naive[index] = others.most_common(1)[0][0] if others else None
    return pairs.assign(naive=naive)


def by_round(pairs: pd.DataFrame) -> pd.DataFrame:
    """Free text is left out. A missing answer counts neither as agreeing nor as disagreeing."""
    rows = []
    for place, alike in pairs[pairs["kind"] != "text"].groupby(_PLACE):
        for predictor in ("twin", "naive"):
            both = alike.dropna(subset=["person", predictor])
            row: dict[str, Any] = dict(zip(_PLACE, place, strict=True), predictor=predictor)
            row |= {"pairs": len(both), "missing": len(alike) - len(both)}
            row["agreement"] = (both[predictor] == both["person"]).mean()
            if alike["kind"].isin(["integer", "decimal"]).all():
                errors = both[predictor].astype(float) - both["person"].astype(float)
                row |= {"bias": errors.mean(), "absolute_error": errors.abs().mean()}
            rows.append(row)
    measures = ["predictor", "pairs", "missing", "agreement", "bias", "absolute_error"]
    return pd.DataFrame(rows, columns=[*_PLACE, *measures])
