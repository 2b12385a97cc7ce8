"""Writes the part of an app's chapter that answers the study's question."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from llm_bots.reporting.intervals import NOTE, RESAMPLES
from llm_bots.reporting.parts import Part, Picture, Remark, Table
from llm_bots.results.loading import Results
from llm_lab.analysis import distributions, effects, figures
from llm_lab.analysis.comprehension import comprehension
from llm_lab.analysis.inference import FEW_CLUSTERS
from llm_lab.analysis.observations import Observed

_EFFECTS = (
    "Each estimate is the mean at that level less the mean at the base level, with the other "
    "treatments and factors held fixed; N counts the decisions that could be compared so. "
    "{clusters} Errors are cluster-robust (CR2, with Bell and McCaffrey's degrees of freedom, or "
    "Welch's if fewer). They are empty if an arm has one cluster or nothing varies. Tests are "
    "two-sided. Holm's method adjusts p for multiple comparisons, over all rows of this table. "
    "The permutation test, given with fewer than {few} clusters or {half} in an arm, reassigns "
    "whole clusters. The rank test is Mann and Whitney's on the clusters' means, or Wilcoxon's "
    "where clusters have both levels. Neither of those two is adjusted."
)


def report(results: Results, observed: Observed, cluster: str, seed: int) -> Iterator[Part]:
    yield from map(Remark, observed.remarks)
    clusters = f"Clusters are by {cluster}." if cluster else "A cluster is all who ever meet."
    if observed.outcomes:
        yield from _effects(observed, clusters, seed)
        yield from _distributions(observed, clusters, seed)
    yield Table(
        "comprehension",
        "Comprehension",
        comprehension(results, observed.app),
        "The number of seats. An attempt is a form that reached the page.",
    )
    if any(
        (rows.get("quiz_passed", pd.Series()) == 0).any() for rows in observed.outcomes.values()
    ):
        passed = observed.without_failures()
        note = "Without the seats that failed a quiz. Those who played with them stay in."
        title = "without those who failed"
        found = effects.effects(passed, seed)
        yield _in_panels(Table("effects_passed", f"Effects {title}", found, note))
        yield Table("outcomes_passed", f"Outcomes {title}", distributions.summary(passed), note)


def _in_panels(table: Table) -> Table:
    """Prints each comparison as a panel, so that the rest fits on a page."""
    keys = ["outcome", "treatment", "level", "base"]
    titles = [
        f"Effect on {outcome} of {treatment}: {level} against {base}"
        for outcome, treatment, level, base in table.frame[keys].itertuples(index=False)
    ]
    rest = table.frame.drop(columns=[*keys, "base_mean"])
    return replace(table, printed=rest.assign(panel=titles))


def _effects(observed: Observed, clusters: str, seed: int) -> Iterator[Part]:
    found = effects.effects(observed, seed)
    if found.empty:
        yield Remark("No effect is estimated, as nobody decided under two levels of a treatment.")
        return
    everyone = {who for rows in observed.outcomes.values() for who in rows["who"].unique()}
    if lacking := sorted(everyone - set(found["who"])):
        yield Remark(f"No effect is estimated for {', '.join(lacking)}: it takes two levels.")
    note = _EFFECTS.format(clusters=clusters, few=FEW_CLUSTERS, half=FEW_CLUSTERS // 2)
    yield _in_panels(Table("effects", "Treatment effects", found, note))
    yield Table(
        "effect_differences",
        "Each model's effect less people's",
        effects.differences(observed),
        "A group in which both played is one cluster. Holm's adjustment is over all rows "
        "of this table. "
        "An interval around 0 shows likeness only if it is narrow.",
    )
    robustness = effects.robustness(observed)
    note = (
        "A diamond is the whole effect, and a dotted line marks people's. A dot is the effect for "
        "that model under one persona, wording, option order or other way of asking."
    )
    plots = figures.robustness_plots(observed, robustness)
    yield Picture("robustness", "Robustness of the effects", plots, note)
    if (robustness["varied"] != "").any():
        note = "The figure's numbers. These p-values are not adjusted."
        yield Table("robustness", "Effects by the way of asking", robustness, note)


def _distributions(observed: Observed, clusters: str, seed: int) -> Iterator[Part]:
    note = f"{clusters} {NOTE}"
    yield Table("outcomes", "Outcomes", distributions.summary(observed), note)
    yield Picture("outcome_distributions", "Distributions", figures.histograms(observed))
    paths = distributions.paths(observed)
    plots = figures.path_plots(observed, paths)
    yield Picture("outcome_paths", "Outcomes over rounds", plots, "With 95% intervals.")
    yield Table("outcome_paths", "Outcomes by round", paths, note)
    yield Table(
        "outcome_distances",
        "Distance from people",
        distributions.distances(observed, seed),
        "The Wasserstein distance is how far a decision must move, on average, to turn one "
        "distribution into the other; low and high bound 95% of its values in "
        f"{RESAMPLES:,} resamples of clusters. ks is the largest gap between the "
        "distribution functions. Sampling noise adds to both, so compare samples of like size.",
    )
