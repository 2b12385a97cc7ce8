"""Works out prices, beliefs and payoffs, by the equations of Hansen and Lee, section 4.

Everything is a fraction, so that a trader who is indifferent is exactly so.
A history is a string with one letter a period: b for buy, s for sell and n for no trade.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from zlib import crc32

BUY, SELL, NO_TRADE = "buy", "sell", "no_trade"
ACTIONS = (BUY, SELL, NO_TRADE)
GOOD, BAD = "good", "bad"

# What the asset can be worth. The instructions, the quiz and the prices follow these two.
LOW, HIGH = 0, 100
MIDDLE = (LOW + HIGH) // 2

TREATMENTS = ("I", "II", "III")
TWO_STATE, THREE_STATE, FIXED = "two_state", "three_state", "fixed"

_HALF = Fraction(1, 2)


def extended(history: str, action: str) -> str:
    return history + action[0]


def actions_in(history: str) -> list[str]:
    by_letter = {action[0]: action for action in ACTIONS}
    return [by_letter[letter] for letter in history]


def imbalance(history: str) -> int:
    """Gives the number of buys, less the number of sells."""
    return history.count("b") - history.count("s")


def can_be_drawn(turns_had: int, period: int, traders: int) -> bool:
    """Says whether a trader can have this turn. Nobody has another until everyone has had one."""
    return turns_had <= (period - 1) // traders


def payoff(action: str, value: Fraction | int, price: Fraction) -> Fraction:
    """Gives what a trade earns, in lire: v - p for a buyer, and p - v for a seller."""
    return {BUY: value - price, SELL: price - value, NO_TRADE: Fraction(0)}[action]


def earnings_in_cents(lire: Fraction, money_per_lira: Fraction, fee_in_cents: int) -> int:
    """Gives what is added to the fee, rounded up. A loss can use the fee up, and no more."""
    # Lire are stored as floats, whose last digit must not earn a cent.
    return max(ceil(round(lire * money_per_lira * 100, 4)), -fee_in_cents)


def _worth(chance_of_high: Fraction) -> Fraction:
    return LOW + (HIGH - LOW) * chance_of_high


@dataclass(frozen=True)
class Market:
    """Holds the parameters of one treatment, and the prices and beliefs that follow from them."""

    #: The probability of an information event, which moves the value from the middle to an end.
    rho: Fraction = Fraction(1)
    #: The probability that a trader has a signal, given an event.
    mu: Fraction = Fraction(1)
    #: The probability that a signal points to the value.
    precision: Fraction = Fraction(7, 10)
    price_rule: str = TWO_STATE

    def price(self, history: str) -> Fraction:
        if self.price_rule == FIXED:
            return Fraction(MIDDLE)
        # With a certain event the rules agree, and this one also prices histories that the
        # market maker thought impossible, such as an informed trader's no trade.
        if self.price_rule == TWO_STATE or self.rho == 1:
            return _worth(self._chance_of_high(imbalance(history), self.rho * self.mu))
        return self._three_state_price(history)

    def expected_value(self, history: str, signal: str) -> Fraction:
        """Gives the asset's expected value for a trader with this signal, by equations (6) and (7).

        A trader with a signal knows that there was an event.
        """
        if self.mu == 1:
            # A signal weighs as much as a trade. Counting it as one avoids 0/0 at precision 1.
            lead = imbalance(history) + (1 if signal == GOOD else -1)
            return _worth(self._chance_of_high(lead, self.mu))
        fits_high = self.precision if signal == GOOD else 1 - self.precision
        prior = self._chance_of_high(imbalance(history), self.mu)
        return _worth(fits_high * prior / (fits_high * prior + (1 - fits_high) * (1 - prior)))

    def chance_of_good_signal(self, history: str) -> Fraction:
        high = self._chance_of_high(imbalance(history), self.mu)
        return high * self.precision + (1 - high) * (1 - self.precision)

    def herding_is_optimal(self, history: str) -> bool:
        """Says whether it pays, strictly, to follow the majority even against one's own signal."""
        if imbalance(history) > 0:
            return self.expected_value(history, BAD) > self.price(history)
        return imbalance(history) < 0 and self.expected_value(history, GOOD) < self.price(history)

    def expected_payoff(self, history: str, signal: str, action: str) -> Fraction:
        """Gives an action's expected payoff once the signal is known (the note to Table 5)."""
        return payoff(action, self.expected_value(history, signal), self.price(history))

    def _likelihoods(self, informed: Fraction) -> tuple[Fraction, Fraction, Fraction]:
        """Gives the chances of a trade towards the value, of one against it, and of none."""
        noise = (1 - informed) / 3
        return informed * self.precision + noise, informed * (1 - self.precision) + noise, noise

    def _chance_of_high(self, lead: int, informed: Fraction) -> Fraction:
        """Gives the chance of the high value, by equation (4). A buy and a sell cancel in it."""
        towards, against, _ = self._likelihoods(informed)
        chance = towards ** abs(lead) / (towards ** abs(lead) + against ** abs(lead))
        return chance if lead >= 0 else 1 - chance

    def _three_state_price(self, history: str) -> Fraction:
        """Gives the price if the market maker also learns of the event (Avery and Zemsky, 1998)."""
        towards, against, none = self._likelihoods(self.mu)
        buys, sells, no_trades = (history.count(letter) for letter in "bsn")
        event = self.rho * _HALF * none**no_trades
        weights = {
            HIGH: event * towards**buys * against**sells,
            LOW: event * against**buys * towards**sells,
            MIDDLE: (1 - self.rho) / 3 ** len(history),
        }
        total = sum(weights.values(), Fraction(0))
        return sum(value * weight for value, weight in weights.items()) / total


def market_for(
    treatment: str,
    *,
    rho: Fraction = Fraction(15, 100),
    mu: Fraction = Fraction(95, 100),
    precision: Fraction = Fraction(7, 10),
    price_rule: str = TWO_STATE,
) -> Market:
    """Gives the market of a treatment.

    `rho` and `mu` are Treatment II's. In I and III both are 1, and in III the price stays.
    """
    return {
        "I": Market(precision=precision, price_rule=price_rule),
        "II": Market(rho, mu, precision, price_rule),
        "III": Market(precision=precision, price_rule=FIXED),
    }[treatment]


#: The class of a decision, by its action for a good signal and its action for a bad one.
BEHAVIOURS = {
    (BUY, SELL): "rational",
    (BUY, NO_TRADE): "partial_rational",
    (NO_TRADE, SELL): "partial_rational",
    (BUY, BUY): "cascade_trading",
    (SELL, SELL): "cascade_trading",
    (NO_TRADE, NO_TRADE): "cascade_no_trade",
    (SELL, BUY): "error",
    # The paper has no class for a trade against one signal with no trade on the other.
    (SELL, NO_TRADE): "partial_error",
    (NO_TRADE, BUY): "partial_error",
}


def cascade_kind(market: Market, history: str, action_good: str, action_bad: str) -> str | None:
    """Says how cascade trading stands to the majority of earlier trades; else it is `None`."""
    if BEHAVIOURS[action_good, action_bad] != "cascade_trading":
        return None
    if imbalance(history) == 0:
        return "undetermined"
    if (action_good == BUY) != (imbalance(history) > 0):
        return "contrarian"
    return "optimal_herding" if market.herding_is_optimal(history) else "suboptimal_herding"


# Examples of what the instructions promise, by action, value and price. No session is created
# while the game pays otherwise.
PROMISED = {
    (BUY, HIGH, MIDDLE): HIGH - MIDDLE,
    (BUY, LOW, MIDDLE): LOW - MIDDLE,
    (SELL, HIGH, MIDDLE): MIDDLE - HIGH,
    (SELL, LOW, MIDDLE): MIDDLE - LOW,
    (NO_TRADE, HIGH, MIDDLE): 0,
}
# The cents added to a fee of 70.00, at 1/3 a lira, if a buyer's asset is worth this over its price.
PROMISED_MONEY = {(10,): 334, (-30,): -1000, (-300,): -7000}

#: Each session records this, so that a report can tell which rules its data were played under.
IN_SHORT = f"LOW={LOW} HIGH={HIGH} PROMISED={crc32(repr(PROMISED).encode()):08x}"
#: That of the paper's game, which alone may be set beside the published figures for people.
PUBLISHED = "LOW=0 HIGH=100 PROMISED=9cb87b25"
