"""Words the check of understanding. It asks about the rules, and hints at no way of trading."""

from fractions import Fraction

from herding_market.rules import BUY, HIGH, LOW, SELL, payoff
from llm_bots import Question
from llm_bots.checks import Config

BUYING_PRICE = LOW + (HIGH - LOW) * 3 // 5
SELLING_PRICE = LOW + (HIGH - LOW) * 2 // 5
IF_BOUGHT = payoff(BUY, HIGH, Fraction(BUYING_PRICE))
IF_SOLD = payoff(SELL, HIGH, Fraction(SELLING_PRICE))


def in_words(lire: Fraction) -> str:
    return f"I {'lose' if lire < 0 else 'gain'} {abs(float(lire)):g} lire"


PAYOFFS = list(dict.fromkeys(map(in_words, (IF_BOUGHT, -IF_BOUGHT, -IF_SOLD, IF_SOLD))))
SEEN = ["My trade only", "My trade and my signal", "Both of my choices"]
VALUES = [f"When the value is {LOW}", f"When the value is {HIGH}", "It is as likely in both cases"]


def questions(config: Config) -> dict[str, Question]:
    """Gives the question for each field. One holds a signal's label, so a page must escape it."""
    asked = f"and the value is {HIGH}. What is your payoff?"
    return {
        "quiz_1": Question(f"You buy at {BUYING_PRICE}, {asked}", in_words(IF_BOUGHT)),
        "quiz_2": Question(f"You sell at {SELLING_PRICE}, {asked}", in_words(IF_SOLD)),
        "quiz_3": Question("You are drawn to trade. What do the other traders see?", SEEN[0]),
        "quiz_4": Question(
            f"When is the signal more likely to be {config['bad_signal']}?",
            VALUES[0] if config["precision"] > 0.5 else VALUES[2],
        ),
    }
