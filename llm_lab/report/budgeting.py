"""Writes what `llm-lab power` says of twins: how to split money between people and calls."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from llm_bots._base.draws import rng
from llm_bots.errors import LabError
from llm_bots.results.calls import calls_frame
from llm_bots.results.files import KEY
from llm_bots.results.loading import Results
from llm_bots.results.twins import CALLS, Twins
from llm_lab.analysis.assisted import FEWEST_CLUSTERS
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.power import Goal, Split, best_split, spread_between
from llm_lab.analysis.predictions import NoAssistance, predicted

#: A smaller saving is within what a pilot can tell.
_LEAST_SAVING = 0.01


@dataclass(frozen=True)
class UnitCosts:
    """Holds dollars: for a person, for one call if the logs are not to say, and in all."""

    person: float | None
    call: float | None
    budget: float | None


@dataclass(frozen=True)
class _Candidate:
    twins: Twins
    #: People's rows whose twin answered.
    rows: pd.DataFrame
    #: The calls of one seat, in dollars.
    cost: float


def report(
    results: Results, observed: Observed, folders: Sequence[Twins], goal: Goal, costs: UnitCosts
) -> Iterator[str]:
    if not costs.person:
        raise LabError("Say what one person costs, in dollars, with --person-cost.")
    for outcome in observed.outcomes:
        yield f"\n{outcome}, from people with the help of a model"
        pilots = []
        for each in folders:
            try:
                rows = predicted(results, observed, each, outcome).dropna(subset="predicted")
                pilots.append(_Candidate(each, rows, _cost_of_a_seat(each, costs.call)))
            except NoAssistance as why:
                yield f"  The twins in {each.folder} cannot assist. {why}"
        try:
            yield from (
                (f"  {line}" for line in _advice(observed, pilots, goal, costs)) if pilots else ()
            )
        except NoAssistance as why:
            yield f"  No split can be given. {why}"


def _cost_of_a_seat(twins: Twins, of_a_call: float | None) -> float:
    calls = calls_frame([twins.folder / CALLS]).query("outcome != 'error'")
    if of_a_call is None and calls["cost_usd"].isna().any():
        raise LabError(f"The price of {twins.model} is unknown. Give it with --call-cost.")
    total = calls["cost_usd"].sum() if of_a_call is None else of_a_call * len(calls)
    return float(total / twins.pairs["participant_code"].nunique())


def _advice(
    observed: Observed, pilots: list[_Candidate], goal: Goal, costs: UnitCosts
) -> Iterator[str]:
    def split_of(pilot: _Candidate, rows: pd.DataFrame) -> Split:
        if rows["cluster"].nunique() < FEWEST_CLUSTERS:
            raise NoAssistance(f"It takes {FEWEST_CLUSTERS} groups with twins for each step.")
        return best_split(rows, observed.varied.held, pilot.cost / (costs.person or math.nan))

    pilot, rows = pilots[0], pilots[0].rows
    if len(pilots) > 1:
        # The best of several looks better than it is, on the data by which it was picked.
        clusters = sorted({name for each in pilots for name in each.rows["cluster"]})
        half = rng(1, "pilot").sample(clusters, len(clusters) // 2)
        pilot = min(pilots, key=lambda p: split_of(p, p.rows[p.rows["cluster"].isin(half)]).cost)
        rows = pilot.rows[~pilot.rows["cluster"].isin(half)]
        yield (
            f"Half of the pilot chose {pilot.twins.model} ({pilot.twins.folder}). The other half "
            "alone gives what follows."
        )
    split, spread = split_of(pilot, rows), spread_between(rows, observed.varied.held)
    if not spread.sd > 1e-9:
        raise NoAssistance("People's decisions do not vary.")
    seats = len(rows.drop_duplicates(KEY[:2])) / spread.clusters
    person, calls = seats * (costs.person or 0), seats * pilot.cost
    alone = goal.needs(spread, arms=2)[0]
    yield (
        f"The predictions of {pilot.twins.model} correlate with people's decisions at "
        f"{split.correlation:.2f}, in {spread.clusters:,} groups. The plan takes the lower 80% "
        f"confidence limit, {split.cautious_correlation:.2f}."
    )
    groups = max(math.ceil(alone * split.variance), FEWEST_CLUSTERS)
    further = math.ceil(groups * split.further)
    cost = 2 * (groups * (person + calls) + further * calls)
    if saves := cost < (1 - _LEAST_SAVING) * 2 * alone * person:
        yield (
            f"Each treatment needs {groups:,} groups of people with twins, and {further:,} of "
            f"further respondents for the model. Two treatments cost ${cost:,.0f}, against "
            f"${2 * alone * person:,.0f} for {alone:,} groups of people alone in each."
        )
    else:
        yield "The model saves nothing here. Spend the money on people."
    if costs.budget is not None:
        each = person + calls * (1 + split.further)
        saves = saves and costs.budget / 2 / each >= FEWEST_CLUSTERS
        each = each if saves else person
        groups = int(costs.budget / 2 / each)
        power = goal.power_with(spread.sd * np.sqrt(split.variance if saves else 1), groups)
        on_calls = 2 * groups * (each - person)
        of_the_model = (
            f" and {int(groups * split.further):,} of further respondents" if saves else ""
        )
        yield (
            f"Of ${costs.budget:,.0f}, spend ${2 * groups * person:,.0f} on people and "
            f"${on_calls:,.2f} on calls: {groups:,} groups{of_the_model} in each of two "
            f"treatments, which gives {power:.0%} power."
        )
    if len(pilots) == 1:
        yield "If you tried other models or settings on this pilot, name all of their twins."
