"""Declares the columns that the analysis reads, and picks out the rows that it uses."""

import pandas as pd

from llm_bots.reporting import exports
from llm_bots.reporting.groups import counted
from llm_bots.reporting.layout import COUNT, FLAG, Layout, Number, one_of, text
from llm_bots.reporting.respondents import by_respondent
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
    return own.assign(cluster=by_respondent(cluster, own["respondent"]))
