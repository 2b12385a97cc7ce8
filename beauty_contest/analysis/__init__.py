"""Analyses the beauty contests, after Barak and Costa-Gomes. It loads without oTree.

rows = analysis.load("beauty_contest_custom.csv")
analysis.tests(rows)
"""

from beauty_contest.analysis.chapter import LAYOUTS, REFERENCES, TITLE, describe, report
from beauty_contest.analysis.figures import difference_plots, histograms, paths, venn_diagrams
from beauty_contest.analysis.people import human_figures, yardsticks
from beauty_contest.analysis.reading import load
from beauty_contest.analysis.reasons import motives
from beauty_contest.analysis.tables import (
    ability,
    choices,
    differences,
    learning,
    pairs,
    rounds,
    sample,
    tests,
    zeros_in_pairs,
)
from llm_bots.reporting.groups import decision_counts

__all__ = [
    "LAYOUTS",
    "REFERENCES",
    "TITLE",
    "ability",
    "choices",
    "decision_counts",
    "describe",
    "difference_plots",
    "differences",
    "histograms",
    "human_figures",
    "learning",
    "load",
    "motives",
    "pairs",
    "paths",
    "report",
    "rounds",
    "sample",
    "tests",
    "venn_diagrams",
    "yardsticks",
    "zeros_in_pairs",
]
