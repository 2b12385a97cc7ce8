"""Defines the rule-based traders.

Each gives its action for a signal, and follows the signal at a tie.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

from herding_market import quiz
from herding_market.rules import BAD, BUY, GOOD, SELL, Market
from llm_bots import Occasion, register_baseline

Strategy = Callable[[Market, str, str], str]


def signal_follower(market: Market, history: str, signal: str) -> str:
    """Buy on a good signal and sell on a bad one: what Hansen and Lee call rational."""
    return BUY if signal == GOOD else SELL


def bayesian(market: Market, history: str, signal: str) -> str:
    """Compare the price with the value expected from signal and history (their equation 5)."""
    return _at_value(market.expected_value(history, signal), market, history, signal)


def ignores_history(market: Market, history: str, signal: str) -> str:
    """Value the asset by the signal alone, at 70 or 30, as most of their models reasoned."""
    return _at_value(market.expected_value("", signal), market, history, signal)


def _at_value(value: Fraction, market: Market, history: str, signal: str) -> str:
    price = market.price(history)
    if value == price:
        return signal_follower(market, history, signal)
    return BUY if value > price else SELL


STRATEGIES = {
    "bayesian": bayesian,
    "equilibrium": bayesian,
    "signal_follower": signal_follower,
    "ignores_history": ignores_history,
}


def play(strategy: Strategy, occasion: Occasion) -> dict[str, object] | None:
    """Fill in a page's form. On a page that is not named here, the answers are random."""
    if occasion.page == "Trade":
        market, history = occasion.player.group.parameters(), occasion.player.group.history
        return {
            "action_1": strategy(market, history, GOOD),
            "action_2": strategy(market, history, BAD),
        }
    if occasion.page == "Quiz":
        questions = quiz.questions(occasion.player.session.config)
        return {name: question.answer for name, question in questions.items()}
    return None


def register() -> None:
    for name, strategy in STRATEGIES.items():
        register_baseline(name, partial(play, strategy), app="herding_market")
