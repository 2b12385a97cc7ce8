"""Writes what `llm-lab power` says: the clusters needed, and the design that they are for."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from llm_bots.errors import LabError
from llm_bots.results.files import KEY
from llm_bots.results.loading import Results
from llm_bots.results.question import StudyQuestion, question_of
from llm_bots.results.twins import apart_from_twins, read_twins
from llm_bots.results.who import is_people
from llm_lab.analysis.comparisons import comparisons
from llm_lab.analysis.distributions import by_who
from llm_lab.analysis.elsewhere import is_an_export, observe_table
from llm_lab.analysis.inference import NotIdentified
from llm_lab.analysis.observations import Observed, observe_all
from llm_lab.analysis.power import (
    MAX_CLUSTERS,
    Goal,
    spread_between,
    spread_within,
)
from llm_lab.report import budgeting, cautions
from llm_lab.study.progress import counted

_MODELS_VARY_LESS = (
    "models usually vary less than people, so a size that rests on a pilot of models is likely to "
    "be too small for people. Size a study of people on human data."
)


def report(
    paths: list[Path], flags: StudyQuestion, goal: Goal, costs: budgeting.UnitCosts
) -> Iterator[str]:
    paths, folders = apart_from_twins(paths)
    exports = list(filter(is_an_export, paths))
    if folders and not exports:
        raise LabError(f"The twins in {folders[0]} need their people's downloads. Name those too.")
    if not folders and costs != budgeting.UnitCosts(None, None, None):
        raise LabError("To split a budget, name a folder of the pilot's twins, from llm-lab twin.")
    twins = list(map(read_twins, folders))
    samples = [observe_table(path, flags) for path in paths if path not in exports]
    warnings: list[str] = []
    if exports:
        results = Results(exports)
        results.require_answers()
        samples += observe_all(results, question_of(results.found.manifests, flags)).values()
        warnings += cautions.about_files(results)
    if not any(each.outcomes for each in samples):
        asks = [text for each in samples for text in each.remarks]
        raise LabError(" ".join(asks) or "No decision counts. Name an outcome with --outcome.")
    yield (
        f"To find an effect of {goal.effect:g} with {goal.power:.0%} power, in a two-sided test "
        f"at {goal.alpha:g}:"
    )
    for observed in (each for each in samples if each.outcomes):
        within = _within(observed, goal)
        for outcome, rows in observed.outcomes.items():
            for who, own in by_who(rows).items():
                yield from _between(observed, outcome, who, own, goal)
                yield from within.get((outcome, who), ())
                warnings += [] if is_people(who) else [_MODELS_VARY_LESS]
        if twins and not observed.source.played.source:
            yield from budgeting.report(results, observed, twins, goal, costs)
        yield f"\nA group is a cluster. {observed.clusters}"
        warnings += observed.warnings
    yield from (f"Warning: {text}" for text in dict.fromkeys(warnings))


def _between(
    observed: Observed, outcome: str, who: str, rows: pd.DataFrame, goal: Goal
) -> Iterator[str]:
    spread = spread_between(rows, observed.varied.held)
    yield f"\n{outcome}, from {who} ({len(rows):,} decisions, {spread.clusters:,} groups)"
    if lost := (observed.lost[outcome]["who"] == who).sum():
        yield f"  Left out as missing, spoiled or a stand-in's: {counted(lost, 'decision')}."
    if not spread.sd > 1e-9:
        lack = "do not vary" if spread.df > 0 else "are too few: it takes two in one treatment"
        yield f"  No size can be given for arms of different groups, as the groups {lack}."
        return
    needed, cautious = goal.needs(spread, arms=2)
    seats = len(rows.drop_duplicates(KEY[:2])) / spread.clusters
    length = len(rows) / spread.clusters / seats
    yield (
        f"  {'Over ' if needed == MAX_CLUSTERS else ''}{needed:,} groups in each treatment, or "
        f"{needed * seats:,.0f} participants who make this decision.\n"
        "  That is for two arms of different groups, in which each participant makes "
        f"{length:.3g} of these decisions.\n"
        f"  The groups' means have a standard deviation of {spread.sd:.3g}. At its upper "
        f"80% confidence limit, you would need {cautious:,} groups."
    )


def _within(observed: Observed, goal: Goal) -> dict[tuple[str, str], list[str]]:
    """Sizes each comparison whose levels every cluster has, by outcome and decider."""
    lines: dict[tuple[str, str], list[str]] = {}
    for each in comparisons(observed):
        with suppress(NotIdentified):
            spread = spread_within(each.rows)
            if spread and spread.df > 0 and spread.sd > 1e-9:
                needed, cautious = goal.needs(spread, arms=1)
                lines.setdefault((each.outcome, each.who), []).append(
                    f"  For {each.keys['treatment']}, {each.keys['level']} against {each.base}, "
                    f"where every group has both levels: {needed:,} in all, or {cautious:,} at "
                    "the upper limit."
                )
    return lines
