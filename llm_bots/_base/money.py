"""Rounds and writes amounts of money in a currency."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal

# As in oTree's settings, which apply the list to the project's currency alone.
_WITHOUT_CENTS = ("KRW", "JPY", "HUF", "IRR", "COP", "VND", "IDR")


def decimals_of(currency: str) -> int:
    """Return the decimal places of a payment in the currency with this code."""
    return 0 if currency in _WITHOUT_CENTS else 2


def exact(amount: Decimal | float) -> Decimal:
    """Return the decimal that was meant: 0.015, and not the float nearest to it."""
    return Decimal(f"{amount:.15g}") if isinstance(amount, float) else Decimal(amount)


def round_up(amount: Decimal | float, places: int) -> Decimal:
    """Round in the participant's favour, so that a gain grows and a loss shrinks."""
    # Adding 0 takes the sign from -0.00.
    return exact(amount).quantize(Decimal(1).scaleb(-places), ROUND_CEILING) + 0


@dataclass(frozen=True)
class Currency:
    #: A code such as `EUR`. A unit of the project's own may have only a symbol.
    code: str
    places: int
    #: Gives the text for an amount with so many decimal places.
    write: Callable[[Decimal, int], str]

    def rounded(self, amount: Decimal | float) -> Decimal:
        return round_up(amount, self.places)

    def show(self, amount: Decimal | float) -> str:
        return self.write(self.rounded(amount), self.places)

    def in_prose(self, amount: Decimal | float) -> str:
        """Write an amount for a sentence: unrounded, and without decimals if it is whole."""
        value = exact(amount)
        needed = len(f"{value:f}".partition(".")[2].rstrip("0"))
        return self.write(value, needed and max(needed, self.places))
