"""Writes the appendix to an app's question: every effect, its robustness, and the distributions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from llm_bots.reporting.intervals import NOTE
from llm_bots.reporting.parts import Part, Picture, Remark, Table
from llm_bots.results.loading import Results
from llm_lab.analysis import distances, distributions, effects, figures
from llm_lab.analysis.comprehension import comprehension
from llm_lab.analysis.matches import MatchedModel
from llm_lab.analysis.observations import Observed
from llm_lab.analysis.treatments import DECIDERS
from llm_lab.report.printed_effects import printed_effects

#: `paper.tex` names the CSV file of a longer table.
_MOST_PRINTED = 80
_WITH_TESTS = ("estimate", "low", "high", "p", "p_holm", "p_permutation", "p_rank", "n", "clusters")


def report(
    results: Results, observed: Observed, tables: Mapping[str, pd.DataFrame], seed: int
) -> Iterator[Part]:
    """`tables` has the `effects`, their `differences` from people's, and the `means`."""
    if len(tables["effects"]):
        yield from _effects(observed, tables["effects"], tables["differences"])
    if observed.outcomes:
        yield from _distributions(observed, tables["means"])
    note = "The number of rows that enter no result, by the first reason that applies."
    yield _table(observed, "left_out", "Rows left out", pd.DataFrame(observed.left_out), note)
    note = "The number of seats. An attempt is a form that reached the page."
    yield Table("comprehension", "Comprehension", comprehension(results, observed.app), note)
    if any((rows["quiz_passed"] == 0).any() for rows in observed.outcomes.values()):
        passed, title = observed.without_failures(), "without those who failed"
        note = "Without the seats that failed a quiz. Those who played with them stay in."
        found = effects.effects(passed, seed)
        yield _of_effects(observed, "effects_passed", f"Effects {title}", found, note)
        means = distributions.summary(passed)
        yield _table(observed, "outcomes_passed", f"Outcomes {title}", means, note)


def _table(observed: Observed, name: str, title: str, frame: pd.DataFrame, note: str) -> Table:
    """Prints the table with a panel for each outcome, under the page's words for it."""
    if frame.empty:
        return Table(name, title, frame)
    labels = {name: each.label for name, each in observed.about.items()}
    titles = [labels.get(each) or observed.label_of(each) for each in frame["outcome"]]
    printed = frame.drop(columns=["outcome", "family"], errors="ignore").assign(panel=titles)
    return Table(name, title, frame, note, printed, len(frame) > _MOST_PRINTED)


def _of_effects(observed: Observed, name: str, title: str, found: pd.DataFrame, note: str) -> Table:
    printed, doubts = printed_effects(observed, found, _WITH_TESTS)
    is_long = len(found) > _MOST_PRINTED or len(doubts) > 25 * _MOST_PRINTED
    return Table(name, title, found, f"{note} {doubts}".strip(), printed, is_long)


def _effects(observed: Observed, found: pd.DataFrame, differences: pd.DataFrame) -> Iterator[Part]:
    everyone = {who for rows in observed.outcomes.values() for who in rows["who"].unique()}
    if set(found["who"]) - set(DECIDERS.values()) and (lacking := everyone - set(found["who"])):
        names = ", ".join(sorted(lacking))
        yield Remark(f"No effect is estimated for {names}: it takes two levels of a treatment.")
    note = (
        "The permutation test, given where clusters are few, deals whole clusters to the arms "
        "again. The rank test is Mann and Whitney's on the clusters' means, or Wilcoxon's where "
        f"clusters have both levels. Neither is adjusted. {observed.clusters}"
    )
    yield _of_effects(observed, "effects", "All effects, with further tests", found, note)
    note = (
        "A group in which both played is one cluster. Holm's adjustment is over each model's "
        "rows. An interval around 0 does not show likeness: test that with --margin."
    )
    title = "Each model's effect less people's"
    yield _table(observed, "effect_differences", title, differences, note)
    robustness = effects.robustness(observed)
    note = (
        "A diamond is the whole effect, and a dotted line marks people's. A dot is the effect "
        "under one circumstance, persona, wording, option order or other way of asking."
    )
    is_varied = robustness["varied"] != ""
    by_comparison = [robustness[name] for name in ("treatment", "level", "base")]
    drawn = robustness[is_varied.groupby(by_comparison).transform("any")]
    first = robustness[robustness["treatment"] == robustness["treatment"].iloc[0]]
    plots = figures.robustness_plots(observed, drawn if len(drawn) else first)
    yield Picture("robustness", "Robustness of the effects", plots, note)
    if is_varied.any():
        note = "The figure's numbers. These p-values are not adjusted."
        table = _table(observed, "robustness", "Effects by circumstance", robustness, note)
        yield replace(table, is_for_reference=True)


def _distributions(observed: Observed, means: pd.DataFrame) -> Iterator[Part]:
    note = f"{observed.clusters} {NOTE}"
    yield _table(observed, "outcomes", "Outcomes", means, note)
    yield Picture("outcome_distributions", "Distributions", figures.histograms(observed))
    paths = distributions.paths(observed)
    plots = figures.path_plots(observed, paths)
    yield Picture("outcome_paths", "Outcomes over rounds", plots, "With 95% intervals.")
    table = _table(observed, "outcome_paths", "Outcomes by round", paths, note)
    yield replace(table, is_for_reference=True)


def apart(observed: Observed, matches: list[MatchedModel], seed: int) -> Table:
    note = (
        "The Wasserstein distance is as in the ranking, for each condition. KS is the largest gap "
        "between the distribution functions. Sampling noise adds to both."
    )
    table = distances.by_condition(matches, seed)
    return _table(observed, "outcome_distances", "Distance from people", table, note)
