"""Estimates each treatment's effect for people and each model, and across ways of asking."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import pandas as pd

from llm_bots.results.values import as_texts
from llm_bots.results.who import is_people, people_first
from llm_lab.analysis.inference import cluster_tests, contrast, holm
from llm_lab.analysis.observations import Observed

FIGURES = ("estimate", "se", "low", "high", "p", "clusters")
COLUMNS = ("outcome", "treatment", "level", "who", *FIGURES)
MORE = ("p_holm", "p_permutation", "p_rank", "n", "base", "base_mean")
_MAX_VARIANTS = 12


@dataclass(frozen=True)
class _Comparison:
    outcome: str
    treatment: str
    level: str
    base: str
    rows: pd.DataFrame
    controls: list[str]

    @property
    def keys(self) -> dict[str, str]:
        return {"outcome": self.outcome, "treatment": self.treatment, "level": self.level}

    def arms(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Adds `treated` and `stratum`, and keeps only the strata that have both arms."""
        rows = rows.assign(treated=rows[self.treatment] == self.level, stratum="")
        for control in self.controls:
            finer = rows.assign(stratum=rows["stratum"] + "\0" + rows[control])
            has_both = finer.groupby("stratum")["treated"].transform("nunique") == 2
            # Another name for the treatment itself cannot be held fixed.
            rows = finer[has_both] if has_both.any() else rows
        return rows if rows["treated"].nunique() == 2 else rows[:0]

    def by_who(self) -> dict[str, pd.DataFrame]:
        arms = {str(who): self.arms(own) for who, own in self.rows.groupby("who")}
        return {who: arms[who] for who in people_first(arms) if len(arms[who])}


def _comparisons(observed: Observed) -> Iterator[_Comparison]:
    for (outcome, rows), (name, levels) in product(
        observed.outcomes.items(), observed.levels.items()
    ):
        controls = [other for other in observed.controls if other != name]
        needed = ["y", "who", "cluster", "option_order", *observed.controls, *observed.variants]
        rows = rows[[column for column in dict.fromkeys(needed) if column in rows]]
        for level in levels[1:]:
            own = rows[rows[name].isin([levels[0], level])]
            yield _Comparison(outcome, name, level, levels[0], own, controls)


def effects(observed: Observed, seed: int) -> pd.DataFrame:
    table = [
        each.keys
        | {"who": who, "n": len(rows), "base": each.base}
        | {"base_mean": rows.loc[~rows["treated"], "y"].mean()}
        | contrast(rows).cells()
        | cluster_tests(rows, seed)
        for each in _comparisons(observed)
        for who, rows in each.by_who().items()
    ]
    frame = pd.DataFrame(table, columns=[*COLUMNS, *MORE])
    return frame.assign(p_holm=holm(frame["p"]))


def differences(observed: Observed) -> pd.DataFrame:
    """Estimates each model's effect less people's."""
    table = []
    for each in _comparisons(observed):
        if not any(map(is_people, each.rows["who"].unique())):
            continue
        found = {who: contrast(rows) for who, rows in each.by_who().items()}
        for people, who in product(filter(is_people, found), found):
            if not is_people(who):
                gap = found[who].minus(found[people]).cells()
                table.append(each.keys | {"who": who, "against": people} | gap)
    frame = pd.DataFrame(table, columns=[*COLUMNS, "against"])
    return frame.assign(p_holm=holm(frame["p"]))


def robustness(observed: Observed) -> pd.DataFrame:
    """Estimates each effect for everyone, and for a model under each way in which it was asked."""
    table = []
    for each in _comparisons(observed):
        for who, rows in each.by_who().items():
            subsets = [
                ("", "all", rows),
                *([] if is_people(who) else _variants(observed, each, who)),
            ]
            for name, variant, own in subsets:
                if len(own):
                    keys = each.keys | {"who": who, "varied": name, "variant": variant}
                    table.append(keys | contrast(own).cells())
    return pd.DataFrame(table, columns=[*COLUMNS[:4], "varied", "variant", *FIGURES])


def _variants(
    observed: Observed, each: _Comparison, who: str
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    rows, seen = each.rows[each.rows["who"] == who], set()
    for name in [*observed.variants, "option_order"]:
        if name == each.treatment or name not in rows:
            continue
        variants = as_texts(rows[name])
        split = pd.factorize(variants)[0]
        # A named factor and the setting that it changes split the rows alike.
        if 0 < split.max() < _MAX_VARIANTS and split.tobytes() not in seen:
            seen.add(split.tobytes())
            for variant, own in rows.groupby(variants):
                yield name.removeprefix("llm_").replace("_", " "), variant or "none", each.arms(own)
