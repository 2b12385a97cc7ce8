"""Analyses the ultimatum game beside people, after Kitadai et al. It loads without oTree.

rows = analysis.load("pilot")
analysis.offers(rows)
"""

from llm_bots.reporting.groups import decision_counts
from ultimatum.analysis.chapter import LAYOUTS, REFERENCES, TITLE, describe, report
from ultimatum.analysis.figures import acceptance_lines, bubble_plots, offer_histograms
from ultimatum.analysis.people import human_sample, yardsticks
from ultimatum.analysis.reading import load
from ultimatum.analysis.tables import acceptance, acceptance_by_offer, distances, offers

__all__ = [
    "LAYOUTS",
    "REFERENCES",
    "TITLE",
    "acceptance",
    "acceptance_by_offer",
    "acceptance_lines",
    "bubble_plots",
    "decision_counts",
    "describe",
    "distances",
    "human_sample",
    "load",
    "offer_histograms",
    "offers",
    "report",
    "yardsticks",
]
