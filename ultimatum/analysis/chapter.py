"""Puts the game's tables and figures into its chapter of a report, with their notes."""

from collections.abc import Callable, Iterator, Mapping

import pandas as pd

from llm_bots.reporting.benchmarks import not_comparable
from llm_bots.reporting.groups import decision_counts
from llm_bots.reporting.intervals import NOTE
from llm_bots.reporting.parts import Extras, Part, Picture, Remark, Table
from ultimatum import rules
from ultimatum.analysis.figures import acceptance_lines, bubble_plots, offer_histograms
from ultimatum.analysis.people import human_sample
from ultimatum.analysis.reading import LAYOUT
from ultimatum.analysis.tables import HALF, acceptance, acceptance_by_offer, distances, offers

TITLE = "Ultimatum game"
LAYOUTS = (LAYOUT,)
REFERENCES = (
    "Kitadai, A. et al. (2025). Can AI with high reasoning ability replicate human-like decision "
    "making in economic experiments? Group Decision and Negotiation. "
    "doi:10.1007/s10726-025-09946-9.",
)


def describe(setting: Callable[[str], str]) -> str:
    """Describes the game for the methods. `setting` gives a setting's values in words, if any."""
    rejected = "neither gets any"
    if any(rules.IF_REJECTED):
        rejected = "they get {} and {} coins".format(*rules.IF_REJECTED)
    text = (
        f"In the ultimatum game, a Proposer offers part of {rules.PIE} coins to a Responder, and "
        f"{rejected} if the offer is rejected. Our version follows Kitadai et al. (2025)"
    )
    text += "." if rules.IN_SHORT == rules.PUBLISHED else ", with changed payoffs."
    if (value := setting("coin_value")) and (currency := setting("currency")):
        text += f" A coin stood for {currency} {value}."
    if setting("strategy_method") == "1":
        text += " Responders stated the least offer that they would accept."
    return text


def report(exports: Mapping[str, pd.DataFrame], extras: Extras) -> Iterator[Part]:
    rows, people = exports[LAYOUT.name], human_sample(extras.benchmarks)
    credit = f"The human sample is that of {people.source}." if people else ""
    if not people:
        yield Remark(not_comparable(rules.IN_SHORT))
    if exact := (rows["probabilities"] != "").sum():
        yield Remark(
            f"{exact:,} decisions came with exact probabilities, which these tables and figures "
            "use in place of the answer that was drawn. Where all had one prompt, nothing is left "
            "to chance, and there is no interval."
        )
    offer, least = rules.equilibrium()
    accepted = f"offers from {least} up" if least else "all"
    clusters = f"A cluster is a lone agent, a pair, or a session of rematched pairs. {NOTE}"
    yield Table("decisions", "Decisions used and left out", decision_counts(rows))
    yield Table("offers", "Offers", offers(rows, people), f"In coins. {credit} {clusters}")
    yield Picture("offers", "Histograms of offers", offer_histograms(rows, people), credit)
    yield Table(
        "acceptance",
        "Acceptance: piecewise regression",
        # With no Responder, it would hold the human sample alone.
        acceptance(rows, people) if (rows["role"] == "responder").any() else pd.DataFrame(),
        f"Least squares of acceptance (1 or 0) on the offer, with one line below {HALF:g} and one "
        f"from {HALF:g} up, not clipped to 0 to 1. The jump is the gap between them at {HALF:g}. "
        f"A line needs two different offers. {credit} {clusters}",
    )
    yield Picture(
        "acceptance",
        "Acceptance lines",
        acceptance_lines(rows, people),
        "With pointwise 95% confidence bands, clustered as in the table. A line or a band is cut "
        f"off where it leaves the range of a rate. {credit}",
    )
    yield Picture(
        "bubbles",
        "Bubble plots of acceptance",
        bubble_plots(rows, people),
        f"A bubble's area is its share of the panel's responses. {credit}",
    )
    yield Table("acceptance_by_offer", "Acceptance by offer", acceptance_by_offer(rows))
    yield Table(
        "distances",
        "Distances from people and from equilibrium",
        distances(rows, people, extras.seed),
        "Offers: the Wasserstein distance, in coins. Acceptance: the mean absolute gap between the "
        f"rates at each offer faced, in percentage points. Equilibrium offers {offer} and has "
        f"{accepted} accepted. Intervals are from resampling clusters, with the human sample held "
        "fixed. Noise adds to a distance from people, so compare cells of like size. "
        f"{credit} {clusters}",
    )
