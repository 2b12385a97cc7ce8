"""Sets each model, in each way that it was asked, beside the people who faced the same task."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from llm_bots.reporting.benchmarks import HumanFigure
from llm_bots.reporting.estimator import Array, Estimate
from llm_bots.results.values import as_text, spelled_alike
from llm_bots.results.who import PEOPLE, is_a_machine, is_people
from llm_lab.analysis.distributions import by_condition, by_who
from llm_lab.analysis.inference import LEVEL, mean
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.prompts import SAMPLED
from llm_lab.analysis.treatments import distinct, follows_from, levels_as_text


@dataclass(frozen=True)
class MatchedCell:
    """Holds a model's rows in one condition, with people's rows or their published figure."""

    condition: str
    own: pd.DataFrame
    people: pd.DataFrame | HumanFigure
    #: Whether one side played longer, and its later rounds are left out.
    is_cut: bool = False

    @property
    def has_distribution(self) -> bool:
        return not isinstance(self.people, HumanFigure) or self.people.counts is not None

    @property
    def has_error(self) -> bool:
        """Tells whether enough is known for people's sampling error."""
        if not isinstance(figure := self.people, HumanFigure):
            return bool(figure["cluster"].nunique() > 1)
        return figure.n > 1 and (figure.counts is not None or figure.sd >= 0)

    @cached_property
    def shares(self) -> pd.Series:
        """Gives people's share of each value. Two values stand for a mere mean and deviation."""
        if not isinstance(figure := self.people, HumanFigure):
            return figure["y"].value_counts(normalize=True)
        sd = np.nan_to_num(figure.sd)
        counts = pd.Series(figure.counts or {figure.mean - sd: 1, figure.mean + sd: 1}, dtype=float)
        return counts / counts.sum()

    def of_people(self, score: Callable[[Array], Array] = np.asarray) -> Estimate:
        """Estimates people's mean, or that of a function of their decisions."""
        if not isinstance(figure := self.people, HumanFigure):
            return mean(figure.assign(y=score(figure["y"].to_numpy())))
        scores = score(self.shares.index.to_numpy(float))
        value = float(scores @ self.shares)
        df = figure.n - 1 if self.has_error else math.inf
        se = math.sqrt((scores - value) ** 2 @ self.shares / df)
        # The parts of one condition are of the same people, so their errors add up.
        return Estimate(value, pd.Series({f"{figure.source}: {figure.condition}": se}), df)


@dataclass(frozen=True)
class MatchedModel:
    """Holds one model's cells of an outcome, beside one sample of people."""

    outcome: str
    who: str
    #: The model's levels that people have no counterpart of, such as its temperature.
    way: str
    against: str
    cells: list[MatchedCell]
    #: The columns whose levels make the cells.
    shared: Sequence[str] = ()

    @property
    def keys(self) -> dict[str, str]:
        return {"outcome": self.outcome, "against": self.against, "who": self.who, "way": self.way}

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cell.condition for cell in self.cells))


def rows_of(cells: Sequence[MatchedCell]) -> pd.DataFrame:
    return pd.concat(cell.own for cell in cells)


def less_people(
    estimate: Estimate, cells: Sequence[MatchedCell], people: Sequence[Estimate]
) -> Estimate:
    """Subtracts people's figure in each cell, weighed by the model's decisions there."""
    total = sum(len(cell.own) for cell in cells)
    for cell, theirs in zip(cells, people, strict=True):
        estimate = estimate.minus(theirs.times(len(cell.own) / total))
    return estimate


def matches(observed: Observed, figures: Sequence[HumanFigure] = ()) -> list[MatchedModel]:
    names, rounds, found = _kept_apart(observed), observed.rounds, list[MatchedModel]()
    for outcome, rows in observed.outcomes.items():
        everyone = by_who(rows)
        published = [figure for figure in figures if figure.outcome.lower() == outcome.lower()]
        for who in filter(is_a_machine, everyone):
            for against in filter(is_people, everyone):
                people = everyone[against]
                shared = [name for name in names if (people[LEVEL + name].fillna("") != "").any()]
                for way, own in _ways(observed, everyone[who], names, shared):
                    cells = [
                        _equally_long(condition, some, theirs)
                        for condition, some in by_condition(observed, own, shared)
                        if len(theirs := _alike(people, some.iloc[0], shared))
                    ]
                    found.append(MatchedModel(outcome, who, way, against, cells, shared))
            for source in dict.fromkeys(figure.source for figure in published):
                its = [figure for figure in published if figure.source == source]
                known = list(
                    {name: 0 for figure in its for name in figure.levels if name in rounds}
                )
                shared = [name for name in names if known and follows_from(rounds, name, known)]
                for way, own in _ways(observed, everyone[who], names, shared):
                    cells = list(_beside_figures(observed, own, its))
                    found.append(MatchedModel(outcome, who, way, f"{PEOPLE} ({source})", cells))
    return [match for match in found if match.cells]


def _kept_apart(observed: Observed) -> list[str]:
    """Lists the conditions and ways of asking. Wordings and personas count only as treatments."""
    rounds, asking = observed.rounds, observed.varied.asking
    sampled = [name for names in SAMPLED.values() for name in names if name in asking]
    # A study's factor may be a mere name for its wordings or personas.
    aliases = [name for name in asking if sampled and not name.startswith("llm_")]
    pooled = {*sampled, "prompt_hash", *(n for n in aliases if follows_from(rounds, n, sampled))}
    if observed.question.treatments:
        pooled -= set(observed.varied.compared)
    conditions = [name for name in observed.in_conditions if name not in asking]
    ways = sorted(asking, key=lambda name: name.startswith("llm_"))
    # An empty setting is a level too, as the provider's own temperature is.
    levels = pd.DataFrame({name: levels_as_text(rounds, name, ways) for name in ways})
    return conditions + distinct(levels, [name for name in ways if name not in pooled], math.inf)


def _ways(
    observed: Observed, rows: pd.DataFrame, names: list[str], shared: list[str]
) -> Iterator[tuple[str, pd.DataFrame]]:
    return by_condition(observed, rows, [name for name in names if name not in shared])


def _alike(people: pd.DataFrame, row: pd.Series, names: list[str]) -> pd.DataFrame:
    """Keeps people's rows of the condition that this row has."""
    for name in names:
        is_alike = people[LEVEL + name] == row[LEVEL + name]
        if name == "partners" and not is_alike.any():
            # People among people stand beside models among machines too.
            is_alike = people[LEVEL + name] == "people"
        people = people[is_alike]
    return people


def _equally_long(condition: str, own: pd.DataFrame, people: pd.DataFrame) -> MatchedCell:
    """Keeps as many of each session's rounds as both sides played, since play changes with time."""
    ours, theirs = (r.groupby("session_code")["round_number"].rank("dense") for r in (own, people))
    # A table from elsewhere may pool its rounds without saying so.
    is_unknown = theirs.max() == 1 and people["who"].iloc[0] != PEOPLE
    if is_unknown or ours.max() == theirs.max():
        return MatchedCell(condition, own, people)
    last = min(ours.max(), theirs.max())
    return MatchedCell(condition, own[ours <= last], people[theirs <= last], is_cut=True)


def _beside_figures(
    observed: Observed, rows: pd.DataFrame, figures: Sequence[HumanFigure]
) -> Iterator[MatchedCell]:
    rounds = observed.rounds_of(rows)
    levels_of = cache(lambda name: levels_as_text(rounds, name).str.lower())
    for figure in figures:
        holds = pd.Series(True, rows.index)
        for name, values in figure.levels.items():
            holds &= levels_of(name).isin([spelled_alike(as_text(v)).lower() for v in values])
        if holds.any():
            yield MatchedCell(figure.condition, rows[holds], figure)
