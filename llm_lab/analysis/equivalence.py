"""Tests whether each of a model's means and effects lies within a margin of people's."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from llm_bots.reporting.benchmarks import HumanFigure
from llm_bots.reporting.estimator import NO_VARIANCE, Estimate
from llm_bots.reporting.words import name_in_words, series
from llm_bots.results.question import require_narrower
from llm_bots.results.treatments import STANDARD
from llm_bots.results.who import RULE
from llm_lab.analysis.comparisons import comparisons
from llm_lab.analysis.distributions import condition_of, range_of
from llm_lab.analysis.inference import CONTROL, LEVEL, NotIdentified, contrast, mean
from llm_lab.analysis.matches import MatchedCell, MatchedModel, less_people, rows_of
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.prompts import across_prompts, as_few_as_prompts, counts_of_prompts

EQUIVALENT, DIFFERENT, TOO_FEW_DATA = VERDICTS = ("equivalent", "different", "too few data")
ALPHA = 0.05
#: Shares of conditions that differ by less are taken as equal, which spares small samples terms.
_SAME_MIX = 0.02
_Cautious = Callable[[Estimate, pd.DataFrame], Estimate]
#: A mean has the first of these, and an effect the others.
FIGURE = dict.fromkeys(("condition", "treatment", "level", "base"), "")
COLUMNS = (
    *("outcome", *FIGURE, "who", "way", "against", "verdict"),
    *("model", "people", "estimate", "se", "ci90_low", "ci90_high", "margin", "p_equivalent"),
    *("n", "wordings", "personas", "doubts"),
)


@dataclass(frozen=True)
class _SideBySide:
    """Holds a model's mean or effect, and people's."""

    about: dict[str, str]
    rows: pd.DataFrame
    model: Estimate
    people: Estimate
    cells: Sequence[MatchedCell]


def equivalence(observed: Observed, matches: Sequence[MatchedModel]) -> pd.DataFrame:
    table = []
    for match in matches:
        low, high = range_of(observed, match.outcome)
        is_share = (low, high) == (0, 1) and observed.outcomes[match.outcome]["y"].isin(
            (0, 1)
        ).all()
        cautious = partial(_never_certain, span=high - low, is_share=is_share)
        means = list(_means(match, cautious))
        if isinstance(match.cells[0].people, HumanFigure):
            effects = _published_effects(means, cautious)
        else:
            effects = _effects(observed, match, cautious)
        for gap in (*means, *effects):
            margin = observed.question.margin_of(match.outcome, gap.about.get("treatment", ""))
            if margin:
                tested = _tested(observed, match, gap, margin)
                table.append(FIGURE | match.keys | gap.about | tested)
    return pd.DataFrame(table, columns=COLUMNS)


def _never_certain(estimate: Estimate, rows: pd.DataFrame, span: float, is_share: bool) -> Estimate:
    """Gives a figure the error that its decisions hide where they all, or nearly all, agree."""
    arms = rows.groupby(rows.get("arm", rows["y"] * 0))["y"].agg(["mean", "size"]).to_numpy()
    least = sum(_variance_of_share(*arm) for arm in arms) if is_share else 0
    if estimate.variance < NO_VARIANCE:
        # The interval ends at the largest share of dissenters that so many could have missed.
        unseen = 1 - ALPHA ** (len(arms) / len(estimate.scores))
        least = max(least, (span * unseen / stats.norm.isf(ALPHA)) ** 2)
    return estimate.with_variance(least, math.inf) if least > estimate.variance else estimate


def _variance_of_share(share: float, count: float) -> float:
    """Adds two decisions of each kind, as Agresti and Coull (1998) do."""
    adjusted = (share * count + 2) / (count + 4)
    return adjusted * (1 - adjusted) / (count + 4)


def _means(match: MatchedModel, cautious: _Cautious) -> Iterator[_SideBySide]:
    for condition in match.conditions:
        cells = [cell for cell in match.cells if cell.condition == condition]
        theirs, first = [cell.of_people() for cell in cells], cells[0].people
        people = less_people(Estimate(0, pd.Series(dtype=float), math.inf), cells, theirs).times(-1)
        people = replace(people, df=theirs[0].df)
        if not isinstance(first, HumanFigure):
            people = cautious(people, first)
        elif first.n > 1 and set(first.counts or ()) == {0, 1}:
            least = _variance_of_share(people.value, first.n)
            people = people.with_variance(max(least, people.variance), math.inf)
        # Which of a condition's parts the model happened to meet is no error of the gap.
        rows = pd.concat(
            cell.own.assign(y=cell.own["y"] - part.value + people.value)
            for cell, part in zip(cells, theirs, strict=True)
        )
        model = cautious(across_prompts(mean, rows), rows)
        yield _SideBySide({"condition": condition}, rows, model, people, cells)


def _published_effects(means: Sequence[_SideBySide], cautious: _Cautious) -> Iterator[_SideBySide]:
    """Compares each of a source's conditions with its first."""
    base, *others = means
    for level in (each for each in others if not each.rows.index.isin(base.rows.index).any()):
        arms = [base.rows.assign(arm=0), level.rows.assign(arm=1)]
        rows = pd.concat(arms).assign(treated=lambda both: both["arm"] == 1, stratum="")
        one, other = (each.cells[0].people.levels for each in (base, level))
        differing = [name for name in {**one, **other} if one.get(name) != other.get(name)]
        about = {"treatment": ":".join(differing), "level": level.about["condition"]}
        about["base"] = base.about["condition"]
        people, cells = level.people.minus(base.people), [*base.cells, *level.cells]
        with suppress(NotIdentified):
            model = cautious(across_prompts(contrast, rows), rows)
            yield _SideBySide(about, rows, model, people, cells)


def _effects(observed: Observed, match: MatchedModel, cautious: _Cautious) -> Iterator[_SideBySide]:
    """Estimates each effect for both, in just the conditions that both have played."""
    rows = pd.concat([rows_of(match.cells), *(cell.people for cell in match.cells)])
    rows = rows[~rows.index.duplicated()]
    shared = replace(observed, outcomes={match.outcome: rows}, lost={match.outcome: rows[:0]})
    compared = {(each.who, each.columns, each.pairs): each for each in comparisons(shared)}
    for (who, columns, pairs), each in compared.items():
        if who == match.who and (theirs := compared.get((match.against, columns, pairs))):
            others = [name for name in match.shared if name not in (*columns, "partners")]
            own, people = _in_peoples_mix(each.rows, theirs.rows, others)
            about = {"treatment": each.keys["treatment"], "level": each.keys["level"]}
            with suppress(NotIdentified):
                model = cautious(across_prompts(contrast, own), own)
                both = model, cautious(contrast(people), people)
                yield _SideBySide(about | {"base": each.base}, own, *both, match.cells)


def _in_peoples_mix(
    own: pd.DataFrame, people: pd.DataFrame, names: list[str]
) -> list[pd.DataFrame]:
    """Makes both effects an average over the other conditions, with people's share of each.

    Each condition gets an effect of its own, as a term that is 0 on that average (Lin, 2013).
    """
    places = [condition_of(rows, names) for rows in (own, people)]
    ours, shares = (each.value_counts(normalize=True) for each in places)
    if ours.sub(shares, fill_value=0).abs().max() < _SAME_MIX:
        return [own, people]
    return [
        rows.assign(
            **{
                f"{CONTROL}in {name}": rows["treated"] * ((place == name) - share)
                for name, share in shares[1:].items()
            }
        )
        for rows, place in zip((own, people), places, strict=True)
    ]


def _tested(
    observed: Observed, match: MatchedModel, gap: _SideBySide, margin: float
) -> dict[str, object]:
    """Makes two one-sided tests (Schuirmann, 1987), and says too if the gap is past the margin."""
    least, most = observed.about[match.outcome].limits
    require_narrower(margin, match.outcome, most - least)
    difference = as_few_as_prompts(gap.model.minus(gap.people), gap.rows)
    found, doubts = difference.cells(1 - 2 * ALPHA), list(_doubts(observed, match, gap))
    if isinstance(gap.cells[0].people, HumanFigure) and not all(c.has_error for c in gap.cells):
        found |= dict.fromkeys(("se", "low", "high"), math.nan)
        doubts.append("The source lacks the number of people or their standard deviation.")
    elif math.isnan(found["se"]):
        doubts.append("There is no test, since one side rests on one cluster or nothing varies.")
    widest = (most - least) * (gap.rows["arm"].nunique() if "arm" in gap.rows else 1)
    low, high = np.clip([found["low"], found["high"]], -widest, widest)
    p = stats.t.sf((margin - abs(difference.value)) / found["se"], difference.df)
    return {
        "verdict": EQUIVALENT if p < ALPHA else DIFFERENT if p > 1 - ALPHA else TOO_FEW_DATA,
        **{"model": gap.model.value, "people": gap.people.value, "estimate": difference.value},
        **{"se": found["se"], "ci90_low": low, "ci90_high": high},
        **{"margin": margin, "p_equivalent": p, "n": len(gap.rows), "doubts": "\n".join(doubts)},
        **counts_of_prompts(gap.rows),
    }


def _doubts(observed: Observed, match: MatchedModel, gap: _SideBySide) -> Iterator[str]:
    if counts_of_prompts(gap.rows)["wordings"] == 1 and not match.who.startswith(RULE):
        yield "It holds for the one wording that was tried."
    if any(cell.is_cut for cell in gap.cells):
        yield "One side played more rounds, and its later ones are left out."
    if isinstance(people := gap.cells[0].people, pd.DataFrame):
        names = [n for n in observed.varied.between_deciders if n not in observed.varied.asking]
        theirs, own = ({n: set(r[LEVEL + n]) - {""} for n in names} for r in (people, gap.rows))
        if differing := [n for n in names if theirs[n] and own[n] and theirs[n] != own[n]]:
            yield f"The two also differ in {series(map(name_in_words, differing))}."


def described(row: pd.Series) -> str:
    """Says which mean or effect a row of a table is about."""
    if row["treatment"]:
        name = "" if "=" in row["level"] else f"{name_in_words(row['treatment'])}: "
        return f"Effect of {name}{row['level']} against {row['base']}"
    return "Mean" if row["condition"] == STANDARD else f"Mean at {row['condition']}"
