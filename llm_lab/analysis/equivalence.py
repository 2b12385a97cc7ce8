"""Tests whether each of a model's means and effects lies within a margin of people's."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd
from scipy import stats

from llm_bots.errors import LabError
from llm_bots.reporting.benchmarks import HumanFigure
from llm_bots.reporting.estimator import Estimate
from llm_bots.reporting.words import name_in_words, series
from llm_bots.results.treatments import STANDARD
from llm_lab.analysis.comparisons import Comparison, comparisons
from llm_lab.analysis.distributions import range_of
from llm_lab.analysis.inference import LEVEL, NotIdentified, contrast, mean
from llm_lab.analysis.matches import MatchedCell, MatchedModel, less_people, rows_of
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.prompts import across_prompts, counts_of_prompts

EQUIVALENT, DIFFERENT, TOO_FEW_DATA = VERDICTS = ("equivalent", "different", "too few data")
ALPHA = 0.05
#: A mean has the first of these, and an effect the others.
FIGURE = dict.fromkeys(("condition", "treatment", "level", "base"), "")
COLUMNS = (
    *("outcome", *FIGURE, "who", "way", "against", "verdict"),
    *("model", "people", "estimate", "se", "ci90_low", "ci90_high", "margin", "p_equivalent"),
    *("n", "wordings", "personas", "doubts"),
)


@dataclass(frozen=True)
class _SideBySide:
    """Holds a model's mean or effect less people's, before the two errors are joined."""

    about: dict[str, str]
    rows: pd.DataFrame
    model: Estimate
    people: Estimate
    cells: Sequence[MatchedCell]


def equivalence(observed: Observed, matches: Sequence[MatchedModel]) -> pd.DataFrame:
    table = []
    compared = list(comparisons(observed)) if matches else []
    for match in matches:
        means = list(_means(match))
        is_published = isinstance(match.cells[0].people, HumanFigure)
        effects = _published_effects(means) if is_published else _effects(match, compared)
        for gap in (*means, *effects):
            margin = observed.question.margin_of(match.outcome, gap.about.get("treatment", ""))
            if margin:
                table.append(
                    FIGURE | match.keys | gap.about | _tested(observed, match, gap, margin)
                )
    return pd.DataFrame(table, columns=COLUMNS)


def _means(match: MatchedModel) -> Iterator[_SideBySide]:
    for condition in dict.fromkeys(cell.condition for cell in match.cells):
        cells = [cell for cell in match.cells if cell.condition == condition]
        theirs = [cell.of_people() for cell in cells]
        people = less_people(Estimate(0, pd.Series(dtype=float), math.inf), cells, theirs).times(-1)
        # Which of a condition's parts the model happened to meet is no error of the gap.
        rows = pd.concat(
            cell.own.assign(y=cell.own["y"] - part.value + people.value)
            for cell, part in zip(cells, theirs, strict=True)
        )
        people = replace(people, df=min(part.df for part in theirs))
        yield _SideBySide({"condition": condition}, rows, across_prompts(mean, rows), people, cells)


def _published_effects(means: Sequence[_SideBySide]) -> Iterator[_SideBySide]:
    """Compares each of a source's conditions with its first."""
    base, *others = means
    for level in (each for each in others if not each.rows.index.isin(base.rows.index).any()):
        arms = [base.rows.assign(arm=0), level.rows.assign(arm=1)]
        rows = pd.concat(arms).assign(treated=lambda both: both["arm"] == 1, stratum="")
        about = {"level": level.about["condition"], "base": base.about["condition"]}
        people, cells = level.people.minus(base.people), [*base.cells, *level.cells]
        with suppress(NotIdentified):
            model = across_prompts(contrast, rows)
            yield _SideBySide(about | {"treatment": "condition"}, rows, model, people, cells)


def _effects(match: MatchedModel, compared: Sequence[Comparison]) -> Iterator[_SideBySide]:
    """Estimates each effect for both, in just the conditions that both have played."""
    own = {(c.who, c.columns, c.pairs): c for c in compared if c.outcome == match.outcome}
    people = pd.concat(cell.people for cell in match.cells)
    for (who, columns, pairs), each in own.items():
        if who == match.who and (theirs := own.get((match.against, columns, pairs))):
            rows, others = _among(each, rows_of(match.cells)), _among(theirs, people)
            about = {"treatment": each.keys["treatment"], "level": each.keys["level"]}
            with suppress(NotIdentified):
                if len(rows) and len(others):
                    both = across_prompts(contrast, rows), contrast(others)
                    yield _SideBySide(about | {"base": each.base}, rows, *both, match.cells)


def _among(each: Comparison, kept: pd.DataFrame) -> pd.DataFrame:
    rows = each.rows[each.rows.index.isin(kept.index)]
    return rows[each.has_every_arm(rows)]


def _tested(
    observed: Observed, match: MatchedModel, gap: _SideBySide, margin: float
) -> dict[str, object]:
    """Makes two one-sided tests (Schuirmann, 1987), and says too if the gap is past the margin."""
    low, high = range_of(observed, match.outcome)
    least, most = observed.about[match.outcome].limits
    if margin >= most - least:
        raise LabError(
            f"--margin {margin:g} spans all values of {match.outcome}, so any model would pass. "
            f"Give it one in its own units, as in --margin {match.outcome}={(most - least) / 10:g}."
        )
    arms = 2 if "treatment" in gap.about else 1
    model = _with_some_error(gap.model, high - low, arms)
    is_published = isinstance(gap.cells[0].people, HumanFigure)
    people = gap.people if is_published else _with_some_error(gap.people, high - low, arms)
    difference = model.minus(people)
    found, doubts = difference.cells(1 - 2 * ALPHA), list(_doubts(observed, match, gap))
    if not all(cell.has_error for cell in gap.cells):
        found |= dict.fromkeys(("se", "low", "high"), math.nan)
        doubts.append("The source lacks the number of people or their standard deviation.")
    elif math.isnan(found["se"]):
        doubts.append("There is no test, since one side rests on one cluster or nothing varies.")
    p = stats.t.sf((margin - abs(difference.value)) / found["se"], difference.df)
    return {
        "verdict": EQUIVALENT if p < ALPHA else DIFFERENT if p > 1 - ALPHA else TOO_FEW_DATA,
        **{"model": model.value, "people": people.value, "estimate": difference.value},
        **{"se": found["se"], "ci90_low": found["low"], "ci90_high": found["high"]},
        **{"margin": margin, "p_equivalent": p, "n": len(gap.rows), "doubts": "\n".join(doubts)},
        **counts_of_prompts(gap.rows),
    }


def _with_some_error(estimate: Estimate, span: float, arms: int) -> Estimate:
    """Gives an error to a figure whose clusters all agree, since further ones need not.

    It puts the end of the interval at the largest share of others that so many could have missed.
    """
    if estimate.variance > 1e-20:
        return estimate
    unseen = 1 - ALPHA ** (arms / len(estimate.scores))
    return estimate.with_variance((span * unseen / stats.norm.isf(ALPHA)) ** 2, math.inf)


def _doubts(observed: Observed, match: MatchedModel, gap: _SideBySide) -> Iterator[str]:
    if counts_of_prompts(gap.rows)["wordings"] == 1 and not match.who.startswith("Rule: "):
        yield "It holds for the one wording that was tried."
    if isinstance(people := gap.cells[0].people, pd.DataFrame):
        names = [n for n in observed.varied.between_deciders if n not in observed.varied.asking]
        theirs, own = ({n: set(r[LEVEL + n]) - {""} for n in names} for r in (people, gap.rows))
        if differing := [n for n in names if theirs[n] and own[n] and theirs[n] != own[n]]:
            yield f"The two also differ in {series(map(name_in_words, differing))}."


def described(row: pd.Series) -> str:
    """Says which mean or effect a row of a table is about."""
    if row["treatment"]:
        name = "" if row["treatment"] == "condition" else f"{name_in_words(row['treatment'])}: "
        return f"Effect of {name}{row['level']} against {row['base']}"
    return "Mean" if row["condition"] == STANDARD else f"Mean at {row['condition']}"
