"""Declares the columns that the analysis reads, and picks out the rows that it uses."""

import numpy as np
import pandas as pd

from llm_bots.reporting import exports
from llm_bots.reporting.estimator import Array
from llm_bots.reporting.groups import counted
from llm_bots.reporting.layout import COUNT, FLAG, Layout, Number, one_of, text
from llm_bots.reporting.respondents import by_respondent
from llm_bots.results.probabilities import chances_in
from ultimatum.rules import IN_SHORT, PIE, PUBLISHED

LAYOUT = Layout(
    "ultimatum",
    decision={"offer": Number(0, PIE, whole=True), "accepted": FLAG},
    required={"role": one_of("proposer", "responder")},
    optional={"group": COUNT, "agents": text, "rounds": COUNT, "matching": text},
    settings={
        "partner_seat": "",
        "rounds": "1",
        "matching": "partners",
        "strategy_method": "0",
        "coin_framing": "per_coin",
        "maximise": "0",
        **dict.fromkeys(("coin_value", "currency", "offer_distribution")),
    },
    rules=IN_SHORT,
    first_rules=PUBLISHED,
)


def load(*paths: exports.PathLike) -> pd.DataFrame:
    """Reads every decision in these study folders and exports, once."""
    return exports.load(paths, LAYOUT)


def decisions_of(rows: pd.DataFrame, role: str) -> pd.DataFrame:
    """Returns the role's own decisions, each with its `cluster`."""
    own = counted(rows[rows["role"] == role])
    own = own.dropna(subset=["offer"] if role == "proposer" else ["offer", "accepted"])
    cluster = own["session_code"] + "/" + own["group"].map(str).astype(str)
    is_alone = own["agents"].isin(["both", "proposers", "responders"])
    cluster = cluster.mask(is_alone | own["group"].isna(), own["subject"])
    is_rematched = (own["matching"] == "strangers") & (own["rounds"] != 1)
    cluster = cluster.mask(is_rematched, own["session_code"])
    own = own.assign(cluster=by_respondent(cluster, own["respondent"]))
    return own if role == "proposer" else own.assign(accepted=_acceptance(own))


def offer_chances(proposals: pd.DataFrame) -> Array:
    """Gives each proposal's probability of each offer. Without any, its own offer has it all."""
    chances = np.zeros((len(proposals), PIE + 1))
    chances[np.arange(len(proposals)), proposals["offer"].to_numpy(int)] = 1
    is_exact = (proposals["probabilities"] != "").to_numpy()
    chances[is_exact] = _by_number(proposals["probabilities"][is_exact])
    return chances


def _acceptance(responses: pd.DataFrame) -> pd.Series:
    """Gives 1 or 0 for each response, or else the exact probability that it accepted."""
    exact = responses[responses["probabilities"] != ""]
    chances, offers = _by_number(exact["probabilities"]), exact["offer"].to_numpy(int)
    has_a_minimum = exact["settings"].map(lambda each: dict(each).get("strategy_method") == "1")
    at_most_the_offer = chances.cumsum(axis=1)[np.arange(len(exact)), offers]
    accepted = responses["accepted"].copy()
    accepted[exact.index] = np.where(has_a_minimum, at_most_the_offer, chances[:, 1])
    return accepted


def _by_number(cells: pd.Series) -> Array:
    columns = [str(number) for number in range(PIE + 1)]
    return np.asarray(chances_in(cells).reindex(columns=columns, fill_value=0), float)
