"""Amounts of money in a session's own currency."""

from decimal import ROUND_HALF_UP, Decimal

SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}


def format_money(amount: Decimal | float, currency: str, *, exact: bool = False) -> str:
    """`$1,250`, `£3.50` or `CHF 2`. With `exact`, for rates, fractions of a cent are kept."""
    value = Decimal(repr(amount)) if isinstance(amount, float) else Decimal(amount)
    cents = value.quantize(Decimal("0.01"), ROUND_HALF_UP)
    if exact and cents != value:
        digits = f"{abs(value):,f}"
    else:
        value = cents
        digits = f"{abs(cents):,f}".removesuffix(".00")
    return f"{'-' if value < 0 else ''}{SYMBOLS.get(currency, currency + ' ')}{digits}"
