"""Declares the columns that the analysis reads, and picks out the rows that it uses."""

import re
from fractions import Fraction
from functools import lru_cache

import pandas as pd

from herding_market import rules
from herding_market.rules import BEHAVIOURS, cascade_kind
from llm_bots.errors import LabError
from llm_bots.reporting import exports
from llm_bots.reporting.groups import counted
from llm_bots.reporting.layout import COUNT, FLAG, Layout, Number, one_of, text

TREATMENTS = ("I", "II", "III")
CASCADES = ("optimal_herding", "suboptimal_herding", "contrarian", "undetermined")
MEASURES = (
    *("rational", "partial_rational", "cascade_trading", *CASCADES),
    *("cascade_no_trade", "error", "partial_error", "herding_optimal"),
)
_ACTION = one_of(rules.BUY, rules.SELL, rules.NO_TRADE)
_PARAMETERS = ["rho", "mu", "precision"]
_DERIVED = [
    *("price", "price_after", "herding_optimal", "behaviour", "cascade"),
    *("expected_payoff_good", "expected_payoff_bad"),
]


def _history(cell: str) -> str:
    if not re.fullmatch("[bsn]{1,100}", cell.lower()):
        raise ValueError("trades such as bns")
    return cell.lower()


LAYOUT = Layout(
    "herding_market",
    decision={"action_good": _ACTION, "action_bad": _ACTION, "history": _history},
    required={
        "treatment": one_of(*TREATMENTS),
        "market": Number(-1e6, whole=True),
        "period": COUNT,
    },
    optional={
        **dict.fromkeys(_PARAMETERS, Number(0, 1)),
        **dict.fromkeys(("practice", "selected"), FLAG),
        **dict.fromkeys(("reason_good", "reason_bad", "good_signal", "bad_signal"), text),
        "price_rule": one_of(rules.TWO_STATE, "three_state", rules.FIXED),
        "group": COUNT,
        "executed": _ACTION,
        "executed_by": text,
    },
    settings={
        "guidance": "0",
        "good_signal": "white",
        "bad_signal": "blue",
        "traders": "8",
        "periods": "8",
        "markets_per_treatment": "1",
        "precision": "0.7",
        "real_draw": "0",
        "money_per_lira": "0.3333333",
        "currency": "GBP",
        "llm_temperature": "0.7",
        "llm_partner_info": "nothing",
    },
    # These differ by treatment, so only a departure from the treatment's own is a condition.
    usual={"rho": ("1", "0.15"), "mu": ("1", "0.95"), "price_rule": (rules.TWO_STATE, rules.FIXED)},
    own_factors=("treatment",),
    rules=rules.IN_SHORT,
    first_rules=rules.PUBLISHED,
)
PROBES = Layout(
    "herding_market_probes", decision={"probe": text, "topic": text}, required={"answer": text}
)


def load(*paths: exports.PathLike) -> pd.DataFrame:
    """Reads every decision outside practice in these study folders and exports, once."""
    return played(exports.load(paths, LAYOUT))


def load_probes(*paths: exports.PathLike) -> pd.DataFrame:
    return exports.load(paths, PROBES)


def played(rows: pd.DataFrame) -> pd.DataFrame:
    """Drops practice, and works out prices and classes again by the game's own rules.

    A spreadsheet rounds long decimals, and in some locales reads them as thousands.
    """
    rows = rows[(rows["practice"] != 1) & ~(rows["market"] < 0)]
    if rows.empty:
        raise LabError("The herding export holds only practice. Export it again after some play.")
    situation = ["treatment", "price_rule", "history", "executed", "action_good", "action_bad"]
    cells = rows[[*situation, *_PARAMETERS]].astype(object).fillna("").itertuples(index=False)
    derived = pd.DataFrame([_derived(*each) for each in cells], rows.index, _DERIVED)
    traders = "/" + rows["group"].fillna(rows["market"]).map(str)
    # A study's models meet the same markets in each replication.
    draws = rows["replication"].map(str).where(rows["replication"].notna(), rows["session_code"])
    return rows.join(derived).assign(
        cluster=rows["session_code"] + traders, shared_cluster=draws + traders
    )


@lru_cache(maxsize=65536)
def _derived(
    treatment: str, rule: str, history: str, executed: str, good: str, bad: str, *given: object
) -> dict[str, object]:
    if not treatment:
        raise LabError("A row of the herding export has no treatment. Use the file as exported.")
    chances = {n: Fraction(str(v)) for n, v in zip(_PARAMETERS, given, strict=True) if v != ""}
    market = rules.market_for(treatment, price_rule=rule or rules.TWO_STATE, **chances)
    cells: dict[str, object] = {
        "price": float(market.price(history)),
        "herding_optimal": market.herding_is_optimal(history),
    }
    if executed:
        cells["price_after"] = float(market.price(rules.extended(history, executed)))
    if good and bad:
        cells["behaviour"] = BEHAVIOURS[good, bad]
        cells["cascade"] = cascade_kind(market, history, good, bad)
        cells["expected_payoff_good"] = float(market.expected_payoff(history, rules.GOOD, good))
        cells["expected_payoff_bad"] = float(market.expected_payoff(history, rules.BAD, bad))
    return cells


def decisions(rows: pd.DataFrame) -> pd.DataFrame:
    return counted(rows).dropna(subset="behaviour")
