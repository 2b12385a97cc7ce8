"""Puts the game's tables and figures into its chapter of a report, with their notes."""

from collections.abc import Callable, Iterator, Mapping

import pandas as pd

from beauty_contest import rules
from beauty_contest.analysis.figures import difference_plots, histograms, paths, venn_diagrams
from beauty_contest.analysis.people import human_figures
from beauty_contest.analysis.reading import LAYOUT, subjects_only
from beauty_contest.analysis.reasons import motives, written_motives
from beauty_contest.analysis.tables import (
    ability,
    choices,
    differences,
    learning,
    rounds,
    sample,
    tests,
    zeros_in_pairs,
)
from llm_bots.reporting.benchmarks import not_comparable
from llm_bots.reporting.groups import decision_counts
from llm_bots.reporting.intervals import NOTE
from llm_bots.reporting.parts import Extras, Part, Picture, Remark, Table

TITLE = "Beauty contests"
LAYOUTS = (LAYOUT,)
_TASKS = "Task 1 is against the other participants, and Task 3 against the named opponents."
_CLUSTERS = (
    "A cluster is a subject; with feedback it is a group, or the session if groups change. " + NOTE
)
REFERENCES = (
    "Barak, D. and Costa-Gomes, M. (2025). Humans expect rationality and cooperation from LLM "
    "opponents in strategic games. arXiv:2505.11011.",
)


def describe(setting: Callable[[str], str]) -> str:
    """Describes the game for the methods. `setting` gives a setting's values in words, if any."""
    text = (
        f"In a p-beauty contest, each player chooses a number from 0 to {rules.HIGHEST}, and the "
        "one closest to p times the average wins. The tasks follow Barak and Costa-Gomes (2025)"
    )
    text += "." if rules.IN_SHORT == rules.PUBLISHED else ", with changed rules."
    if (prize := setting("prize")) and (currency := setting("currency")):
        text += f" A contest's prize was {currency} {prize}."
    feedback = {"0": " Players had no feedback.", "1": " Players saw the outcome of each round."}
    return text + feedback.get(setting("feedback"), "")


def report(exports: Mapping[str, pd.DataFrame], extras: Extras) -> Iterator[Part]:
    rows = subjects_only(exports[LAYOUT.name])
    note = "Task 3's opponents are no subjects, and are in no table."
    yield Table("decisions", "Decisions used and left out", decision_counts(rows), note)
    note = "Earnings include the fee. Each percentage is of those who answered."
    yield Table("sample", "The sample, earnings and pass rates", sample(rows), note)
    note = f"First rounds. {_TASKS} Task 4 is against known numbers. {_CLUSTERS}"
    yield Table("choices", "Choices and shares of zeros", choices(rows), note)
    if rules.IN_SHORT != rules.PUBLISHED:
        yield Remark(not_comparable(rules.IN_SHORT))
    people = human_figures(extras.benchmarks)
    by_source = people.rename(columns={"source": "panel"})
    yield Table("people", "Published figures for people", people, printed=by_source)
    note = f"First rounds, with Gaussian kernel densities where choices vary. {_TASKS}"
    yield Picture("choices", "Histograms of choices", histograms(rows), note)
    note = f"The choice in Task 3 less that in the same contest of Task 1. {_TASKS}"
    yield Table(
        "differences", "Within-subject differences", differences(rows), f"{note} {_CLUSTERS}"
    )
    yield Picture("differences", "Each subject's difference", difference_plots(rows), note)
    results = tests(rows)
    yield Table(
        "tests",
        "Tests and robustness cuts",
        results,
        "Two-sided. Wilcoxon's signed-rank test compares Task 1 (a) with Task 3 (b), "
        "less equal pairs. Mann-Whitney's sets high ability (a) against the rest (b) "
        "in Task 3, with corrections for ties and continuity. Both take subjects as independent, "
        "which feedback would undo. There is no p-value where nothing differs.",
        results.replace({"percent_zeros": "% zeros"}),
    )
    note = (
        "A: chose 0 in a two-player contest. B: won against eight known numbers. C: chose no more "
        "than their own lowest prediction. High ability is all three. Subjects for whom one is "
        "unknown, or was a stand-in's, are not classified."
    )
    yield Table("ability", "Strategic ability", ability(rows), note)
    yield Picture("venn", "Conditions A, B and C", venn_diagrams(rows), f"{note} Not to scale.")
    if extras.judge:
        note = f"Labelled by {extras.judge.model}. Subjects, who may have both motives."
        yield Table(
            "motives", "Motives by ability (model-labelled)", motives(rows, extras.judge), note
        )
    elif len(written_motives(rows)):
        yield Remark("The table of motives by ability needs a judge: add --judge MODEL.")
    note = (
        "Task 1 by a contest's place in the order. The order is drawn for each session, so with "
        f"few sessions a place also stands for a contest. {_CLUSTERS}"
    )
    yield Table("learning", "Learning between contests", learning(rows), note)
    note = "Subjects by whether they chose 0 in their first and second two-player contest."
    yield Table("zeros_in_pairs", "Learning the dominant strategy", zeros_in_pairs(rows), note)
    yield Table("rounds", "Repeated rounds", rounds(rows), _CLUSTERS)
    yield Picture("rounds", "Paths over repeated rounds", paths(rows))
