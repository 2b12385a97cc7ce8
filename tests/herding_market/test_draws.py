from collections import Counter
from random import Random
from statistics import mean, stdev

import pytest
from hypothesis import given
from hypothesis import strategies as st

from herding_market import rules
from herding_market.draws import draw_market, draw_profile
from herding_market.rules import market_for

seeds = st.integers(0, 10**9)


def draw(seed, number=1, treatment="I", traders=8, periods=8, **more):
    return draw_market(
        seed, number, market_for(treatment), traders=traders, periods=periods, **more
    )


@given(seeds, st.integers(2, 25), st.integers(1, 20))
def test_nobody_trades_again_until_everyone_has(seed, traders, periods):
    turns = Counter()
    for period, drawn in enumerate(draw(seed, traders=traders, periods=periods).periods, start=1):
        eligible = [
            n for n in range(1, traders + 1) if rules.can_be_drawn(turns[n], period, traders)
        ]
        assert drawn.trader in eligible
        assert len(eligible) == traders - (period - 1) % traders
        turns[drawn.trader] += 1
    assert turns.total() == periods


@given(seeds)
def test_treatments_share_their_draws_and_a_long_market_starts_like_a_short_one(seed):
    assert draw(seed) == draw(seed, treatment="II") == draw(seed, treatment="III")
    assert draw(seed, real_draw=True) == draw(seed)
    assert draw(seed, periods=20).periods[:8] == draw(seed).periods
    assert draw(seed, 2, periods=20) != draw(seed, 1, periods=20) != draw(seed + 1, periods=20)


def test_the_event_always_happens_and_signals_have_their_precision():
    markets = [draw(1, number, "II") for number in range(2000)]
    assert {market.value for market in markets} == {0, 100}
    assert mean(market.value for market in markets) == pytest.approx(50, abs=3)
    for value, signal in ((100, "good"), (0, "bad")):
        signals = [turn.signal for m in markets if m.value == value for turn in m.periods]
        assert set(signals) == {"good", "bad"}
        assert signals.count(signal) / len(signals) == pytest.approx(0.7, abs=0.015)


def test_the_real_draw_follows_rho_and_mu():
    markets = [draw(1, number, "II", real_draw=True) for number in range(4000)]
    events = [market for market in markets if market.value != 50]
    assert len(events) / len(markets) == pytest.approx(0.15, abs=0.015)
    informed = [turn.signal is not None for market in events for turn in market.periods]
    assert mean(informed) == pytest.approx(0.95, abs=0.01)
    noise = Counter(turn.noise_action for m in markets if m.value == 50 for turn in m.periods)
    shares = {action: count / noise.total() for action, count in noise.items()}
    assert shares == pytest.approx(dict.fromkeys(rules.ACTIONS, 1 / 3), abs=0.01)


def test_drawn_characteristics_are_plausible_and_near_the_published_ones():
    draws = Random(1)
    people = [draw_profile(draws) for _ in range(10_000)]
    for person in people:
        assert 21 <= person.age <= 40
        assert 0.25 <= person.tenure <= min(16, max(0.25, person.age - 21))
        assert person.degree != "PhD" or person.age - person.tenure >= 25.75
        assert person.job != "manager" or person.age - person.tenure >= 25.75
    shares = Counter(trait for p in people for trait in (p.gender, p.degree, p.job))
    published = {"female": 16, "PhD": 8, "master's degree": 61, "trader": 28, "manager": 6}
    assert {trait: shares[trait] / 100 for trait in published} == pytest.approx(published, abs=1.5)
    ages, tenures = [p.age for p in people], [p.tenure for p in people]
    assert (mean(ages), stdev(ages)) == pytest.approx((28, 4.9), abs=0.8)
    assert (mean(tenures), stdev(tenures)) == pytest.approx((4, 4.2), abs=0.5)
