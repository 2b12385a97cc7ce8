import subprocess
import sys
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from herding_market import rules
from herding_market.baselines import bayesian, ignores_history, signal_follower
from herding_market.rules import (
    ACTIONS,
    BAD,
    BEHAVIOURS,
    BUY,
    GOOD,
    NO_TRADE,
    SELL,
    Market,
    cascade_kind,
    market_for,
)
from tests.support.needs import ROOT

histories = st.text("bsn", max_size=20)
chances = st.fractions(0, 1, max_denominator=100)
precisions = st.fractions(Fraction(1, 2), 1, max_denominator=100)
imperfect = precisions.filter(lambda precision: precision < 1)
price_rules = st.sampled_from([rules.TWO_STATE, rules.THREE_STATE, rules.FIXED])
markets = st.builds(Market, chances, chances, precisions, price_rules)


@pytest.mark.parametrize(
    ("treatment", "history", "price", "if_good", "if_bad", "herding_is_optimal"),
    [
        ("I", "", 50, 70, 30, False),
        ("I", "b", 70, 84.4828, 50, False),
        ("I", "bb", 84.4828, 92.7027, 70, False),
        ("I", "ss", 15.5172, 30, 7.2973, False),
        ("II", "b", 53.9907, 84.0575, 49.1981, False),
        ("II", "bb", 57.9308, 92.2566, 68.6356, True),
        ("II", "bbbb", 65.4723, 98.3828, 91.7857, True),
        ("II", "ss", 42.0692, 31.3644, 7.7434, True),
        ("III", "b", 50, 84.4828, 50, False),
        ("III", "bb", 50, 92.7027, 70, True),
    ],
)
def test_prices_and_beliefs(treatment, history, price, if_good, if_bad, herding_is_optimal):
    market = market_for(treatment)
    values = [market.price(history), *(market.expected_value(history, s) for s in (GOOD, BAD))]
    assert [round(float(value), 4) for value in values] == [price, if_good, if_bad]
    assert market.herding_is_optimal(history) is herding_is_optimal


def test_three_state_prices():
    market = market_for("II", price_rule=rules.THREE_STATE)
    assert [round(float(market.price("b" * n)), 2) for n in (2, 3, 4)] == [60.29, 68.93, 78.51]


def test_indifference_is_exact():
    assert market_for("I").price("bbs") == 70
    assert ignores_history(market_for("I"), "bbs", GOOD) == BUY
    assert market_for("III").expected_value("bbsn", BAD) == 50
    assert bayesian(market_for("III"), "bbsn", BAD) == SELL


def likelihood(action, value, informed, precision):
    """Of one action, written out apart from the code under test."""
    if value == 50:
        return Fraction(1, 3)
    good = precision if value == 100 else 1 - precision
    return informed * {"b": good, "s": 1 - good, "n": 0}[action] + (1 - informed) / 3


def updated(beliefs, history, informed, precision):
    for action in history:
        beliefs = {v: p * likelihood(action, v, informed, precision) for v, p in beliefs.items()}
    total = sum(beliefs.values())
    return {value: weight / total for value, weight in beliefs.items()}


@given(histories, chances, chances.filter(lambda mu: mu < 1), precisions, st.booleans())
def test_the_price_is_a_martingale_under_its_own_rules_beliefs(history, rho, mu, precision, three):
    market = Market(rho, mu, precision, rules.THREE_STATE if three else rules.TWO_STATE)
    half = Fraction(1, 2)
    prior = {0: rho / 2, 50: 1 - rho, 100: rho / 2} if three else {0: half, 100: half}
    informed = mu if three else rho * mu
    beliefs = updated(prior, history, informed, precision)
    expected_next = sum(
        belief * likelihood(action, value, informed, precision) * market.price(history + action)
        for value, belief in beliefs.items()
        for action in "bsn"
    )
    assert market.price(history) == expected_next == sum(v * p for v, p in beliefs.items())


@given(histories, imperfect)
def test_the_price_is_a_martingale_in_treatment_one(history, precision):
    market = market_for("I", precision=precision)
    buy = market.chance_of_good_signal(history)
    after = buy * market.price(history + "b") + (1 - buy) * market.price(history + "s")
    assert after == market.price(history) == market.price(history + "n")


@given(histories, precisions, price_rules.filter(lambda rule: rule != rules.FIXED))
def test_herding_is_never_optimal_in_treatment_one(history, precision, price_rule):
    market = market_for("I", precision=precision, price_rule=price_rule)
    assert not market.herding_is_optimal(history)
    assert [bayesian(market, history, signal) for signal in (GOOD, BAD)] == [BUY, SELL]


@given(histories, precisions.filter(lambda precision: precision > Fraction(1, 2)))
def test_herding_is_optimal_in_treatment_three_from_an_imbalance_of_two(history, precision):
    market = market_for("III", precision=precision)
    assert market.herding_is_optimal(history) == (abs(rules.imbalance(history)) >= 2)


@given(markets, histories)
def test_the_bayesian_is_never_contrarian_and_herds_just_when_that_is_optimal(market, history):
    actions = {signal: bayesian(market, history, signal) for signal in (GOOD, BAD)}
    expected = "optimal_herding" if market.herding_is_optimal(history) else None
    assert cascade_kind(market, history, *actions.values()) == expected
    for signal, action in actions.items():
        best = max(market.expected_payoff(history, signal, other) for other in ACTIONS)
        assert market.expected_payoff(history, signal, action) == best


def test_each_of_the_nine_pairs_has_one_class():
    assert [BEHAVIOURS[pair] for pair in product((BUY, SELL, NO_TRADE), repeat=2)] == [
        *("cascade_trading", "rational", "partial_rational"),
        *("error", "cascade_trading", "partial_error"),
        *("partial_error", "partial_rational", "cascade_no_trade"),
    ]


@pytest.mark.parametrize(
    ("treatment", "history", "action", "kind"),
    [
        ("II", "bb", BUY, "optimal_herding"),
        ("II", "sns", SELL, "optimal_herding"),
        ("I", "bb", BUY, "suboptimal_herding"),
        ("III", "s", SELL, "suboptimal_herding"),
        ("II", "bb", SELL, "contrarian"),
        ("I", "s", BUY, "contrarian"),
        ("II", "bs", BUY, "undetermined"),
        ("II", "bb", NO_TRADE, None),
    ],
)
def test_the_kinds_of_cascade(treatment, history, action, kind):
    assert cascade_kind(market_for(treatment), history, action, action) == kind


def is_contrarian(market, history):
    actions = [ignores_history(market, history, signal) for signal in (GOOD, BAD)]
    return cascade_kind(market, history, *actions) == "contrarian"


@pytest.mark.parametrize(("treatment", "start"), [("I", 2), ("II", 6), ("III", 99)])
def test_where_the_trader_who_ignores_the_history_turns_contrarian(treatment, start):
    for letter, lead in product("bs", range(20)):
        assert is_contrarian(market_for(treatment), letter * lead) == (lead >= start)


@pytest.mark.parametrize(("treatment", "percent"), [("I", 22.77), ("II", 1.48)])
def test_how_often_that_trader_is_contrarian_in_eight_periods(treatment, percent):
    market, share = market_for(treatment), 0
    paths = [("", 1)]  # with a value of 100; 0 is its mirror image
    for _ in range(8):
        share += sum(chance for history, chance in paths if is_contrarian(market, history)) / 8
        paths = [
            (rules.extended(history, ignores_history(market, history, signal)), chance * likely)
            for history, chance in paths
            for signal, likely in ((GOOD, 0.7), (BAD, 0.3))
        ]
    assert round(100 * share, 2) == percent


def test_expected_payoffs_are_those_of_table_five_in_pounds():
    cases = [("I", ""), ("II", "bb"), ("III", "bbbb")]
    lire = [market_for(treatment).expected_payoff(h, GOOD, BUY) for treatment, h in cases]
    assert [round(float(each / 3), 2) for each in lire] == [6.67, 11.44, 16.19]


@given(markets, histories)
def test_the_signal_follower_is_rational(market, history):
    assert BEHAVIOURS[tuple(signal_follower(market, history, s) for s in (GOOD, BAD))] == "rational"


@pytest.mark.parametrize(
    ("lire", "rate", "fee", "cents"),
    [
        (50, "1/3", 7000, 1667),
        (-50, "1/3", 7000, -1666),
        (40, "1/3", 7000, 1334),
        (0.1, "1", 7000, 10),
        (-211, "1/3", 7000, -7000),
        (-50, "1/3", 0, 0),
        (50, "0", 7000, 0),
        (50, "1000000", 7000, 5_000_000_000),
    ],
)
def test_a_loss_takes_the_fee_at_most(lire, rate, fee, cents):
    assert rules.earnings_in_cents(Fraction(lire), Fraction(rate), fee) == cents


def test_the_rules_load_without_otree(tmp_path):
    modules = ", ".join(f"herding_market.{m}" for m in ("rules", "baselines", "draws"))
    code = f"import sys; sys.path.insert(0, {str(ROOT)!r}); sys.modules['otree'] = None; "
    done = subprocess.run([sys.executable, "-c", f"{code}import {modules}"], cwd=tmp_path)
    assert done.returncode == 0
