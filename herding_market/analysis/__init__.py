"""Analyses the herding market beside people, after Hansen and Lee. It loads without oTree.

rows = analysis.load("baseline", "guidance")
analysis.behaviour(rows)
"""

from herding_market.analysis.chapter import LAYOUTS, REFERENCES, TITLE, describe, report
from herding_market.analysis.figures import overview, price_paths
from herding_market.analysis.people import human_shares, yardsticks
from herding_market.analysis.reading import load, load_probes
from herding_market.analysis.reasons import (
    judged_reasons,
    label_reasons,
    passages,
    topic_shares,
    topic_words,
    topics,
)
from herding_market.analysis.tables import (
    behaviour,
    behaviour_intervals,
    colours,
    expected_payoffs,
    opportunities,
    probe_answers,
)
from llm_bots.reporting.groups import decision_counts

__all__ = [
    "LAYOUTS",
    "REFERENCES",
    "TITLE",
    "behaviour",
    "behaviour_intervals",
    "colours",
    "decision_counts",
    "describe",
    "expected_payoffs",
    "human_shares",
    "judged_reasons",
    "label_reasons",
    "load",
    "load_probes",
    "opportunities",
    "overview",
    "passages",
    "price_paths",
    "probe_answers",
    "report",
    "topic_shares",
    "topic_words",
    "topics",
    "yardsticks",
]
