"""Estimates each treatment's effect for people and each model, and across ways of asking."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from llm_bots.reporting.estimator import Estimate
from llm_bots.reporting.words import name_in_words
from llm_bots.results.who import is_people
from llm_lab.analysis import doubts
from llm_lab.analysis.comparisons import Comparison, comparisons
from llm_lab.analysis.inference import LEVEL, NotIdentified, cluster_tests, contrast, holm
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.prompts import across_prompts, counts_of_prompts, sampled_in
from llm_lab.analysis.treatments import CIRCUMSTANCES

FIGURES = ("estimate", "se", "low", "high", "p", "clusters")
COLUMNS = ("outcome", "treatment", "level", "who", *FIGURES)
MORE = ("p_holm", "p_permutation", "p_rank", "n", "base", "base_mean", "family", *doubts.COLUMNS)
ACROSS_PROMPTS = ("wordings", "personas", "prompts_low", "prompts_high")
_MAX_VARIANTS = 12


@dataclass(frozen=True)
class _Effect:
    of: Comparison
    estimate: Estimate


def _estimated(observed: Observed) -> Iterator[_Effect]:
    for each in comparisons(observed):
        try:
            yield _Effect(each, contrast(each.rows))
        except NotIdentified:
            text = (
                f"No effect of {each.keys['treatment']} is estimated for {each.who}, since the "
                "controls tell each row's level. Control for less."
            )
            observed.warnings += [] if text in observed.warnings else [text]


def _cells(observed: Observed, each: Comparison, estimate: Estimate) -> dict[str, float]:
    """Cuts the interval to the differences that the outcome can show."""
    cells, (low, high) = estimate.cells(), observed.about[each.outcome].limits
    widest = max((high - low) * len(each.columns), abs(estimate.value))
    return cells | {end: float(np.clip(cells[end], -widest, widest)) for end in ("low", "high")}


def _family(observed: Observed, each: Comparison) -> str:
    """Names the tests that Holm's method takes together: one decider's, of what was asked about."""
    is_asked = each.columns in observed.varied.treatments
    return f"{each.who}: {'treatments' if is_asked else each.columns[0]}"


def _with_holm(table: Sequence[Mapping[str, object]], columns: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(table, columns=columns).astype({"p": float})
    return frame.assign(p_holm=frame.groupby("family")["p"].transform(holm))


def effects(observed: Observed, seed: int) -> pd.DataFrame:
    table = []
    for effect in _estimated(observed):
        each, rows = effect.of, effect.of.rows
        cells = _cells(observed, each, effect.estimate)
        about = {"n": len(rows), "base": each.base, "family": _family(observed, each)}
        about["base_mean"] = rows.loc[rows["arm"] == 0, "y"].mean()
        tests = cluster_tests(rows, seed) if len(each.columns) == 1 else {}
        doubted = doubts.doubts_on(observed, each, effect.estimate)
        table.append(each.keys | about | cells | tests | doubted | _across_prompts(observed, each))
    return _with_holm(table, [*COLUMNS, *MORE, *ACROSS_PROMPTS])


def _across_prompts(observed: Observed, each: Comparison) -> dict[str, float]:
    if not sampled_in(each.rows):
        return {}
    cells = _cells(observed, each, across_prompts(contrast, each.rows))
    ends = {f"prompts_{end}": cells[end] for end in ("low", "high")}
    return ends | counts_of_prompts(each.rows)


def differences(observed: Observed) -> pd.DataFrame:
    """Estimates each model's effect less people's."""
    table, alike = [], dict[object, list[_Effect]]()
    everyone = (who for rows in observed.outcomes.values() for who in rows["who"].unique())
    has_people = any(map(is_people, everyone))
    for effect in _estimated(observed) if has_people else ():
        alike.setdefault((effect.of.outcome, effect.of.columns, effect.of.pairs), []).append(effect)
    for people, other in (pair for own in alike.values() for pair in product(own, own)):
        if is_people(people.of.who) and not is_people(other.of.who):
            about = {"against": people.of.who, "base": other.of.base}
            about["family"] = f"{_family(observed, other.of)}, against {people.of.who}"
            table.append(other.of.keys | about | other.estimate.minus(people.estimate).cells())
    return _with_holm(table, [*COLUMNS, "against", "base", "family"])


def robustness(observed: Observed) -> pd.DataFrame:
    """Estimates each effect for everyone, and under each circumstance and way of asking."""
    table = []
    for effect in _estimated(observed):
        each = effect.of
        found = [("", "all", effect.estimate), *_variants(observed, each)]
        for name, variant, estimate in found:
            keys = each.keys | {"varied": name, "variant": variant}
            table.append(keys | _cells(observed, each, estimate) | {"base": each.base})
    return pd.DataFrame(table, columns=[*COLUMNS[:4], "varied", "variant", *FIGURES, "base"])


def _variants(observed: Observed, each: Comparison) -> Iterator[tuple[str, str, Estimate]]:
    rows, seen = each.rows, set()
    for name in [*observed.varied.asking, *CIRCUMSTANCES, "company", "option_order"]:
        if name in each.columns or LEVEL + name not in rows:
            continue
        variants = rows[LEVEL + name].fillna("")
        split = pd.factorize(variants)[0]
        # A named factor and the setting that it changes split the rows alike.
        if 0 < split.max() < _MAX_VARIANTS and split.tobytes() not in seen:
            seen.add(split.tobytes())
            for variant, own in rows.groupby(variants):
                with suppress(NotIdentified):
                    if len(own := own[each.has_every_arm(own)]):
                        yield name_in_words(name), variant or "none", contrast(own)
