"""Words the check of understanding. It asks about the rules, and hints at no way of trading."""

from fractions import Fraction

from herding_market.rules import BUY, HIGH, LOW, SELL, payoff
from llm_bots import Phrase, Question, gettext, translated
from llm_bots.checks import Config

BUYING_PRICE = LOW + (HIGH - LOW) * 3 // 5
SELLING_PRICE = LOW + (HIGH - LOW) * 2 // 5
IF_BOUGHT = payoff(BUY, HIGH, Fraction(BUYING_PRICE))
IF_SOLD = payoff(SELL, HIGH, Fraction(SELLING_PRICE))


def in_words(lire: Fraction) -> str:
    if lire < 0:
        return Phrase("I lose {lire} lire", lire=-lire)
    return Phrase("I gain {lire} lire", lire=lire)


PAYOFFS = list(dict.fromkeys(map(in_words, (IF_BOUGHT, -IF_BOUGHT, -IF_SOLD, IF_SOLD))))
SEEN = [Phrase("My trade only"), Phrase("My trade and my signal"), Phrase("Both of my choices")]
VALUES = [
    *(Phrase("When the value is {value}", value=value) for value in (LOW, HIGH)),
    Phrase("It is as likely in both cases"),
]


def questions(config: Config) -> dict[str, Question]:
    """Gives the question for each field. One holds a signal's label, so a page must escape it."""
    bought = gettext(
        "You buy at {price}, and the value is {value}. What is your payoff?",
        price=BUYING_PRICE,
        value=HIGH,
    )
    sold = gettext(
        "You sell at {price}, and the value is {value}. What is your payoff?",
        price=SELLING_PRICE,
        value=HIGH,
    )
    seen = gettext("You are drawn to trade. What do the other traders see?")
    likely = gettext(
        "When is the signal more likely to be {signal}?", signal=translated(config["bad_signal"])
    )
    return {
        "quiz_1": Question(bought, in_words(IF_BOUGHT)),
        "quiz_2": Question(sold, in_words(IF_SOLD)),
        "quiz_3": Question(seen, SEEN[0]),
        "quiz_4": Question(likely, VALUES[0] if config["precision"] > 0.5 else VALUES[2]),
    }
