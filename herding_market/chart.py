"""Where the price chart's marks go. The same prices stand in the table beside it."""

from collections.abc import Sequence
from fractions import Fraction

from herding_market.rules import HIGH

WIDTH, HEIGHT = 400, 170
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 388, 10, 128
_MOST_TICKS = 10


def price_chart(prices: Sequence[Fraction], periods: int) -> dict[str, object]:
    """The axes always span 0 to 100 and every period, so that no move looks larger than it is."""

    def x(period: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (period - 0.5) / periods, 1)

    def y(price: Fraction | int) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * float(price) / HIGH, 1)

    points = [{"x": x(period), "y": y(price)} for period, price in enumerate(prices, start=1)]
    ticks = range(1, periods + 1, 1 if periods <= _MOST_TICKS else 2)
    return {
        "box": f"0 0 {WIDTH} {HEIGHT}",
        "left": _LEFT,
        "right": _RIGHT,
        "middle": (_LEFT + _RIGHT) / 2,
        "bottom": _BOTTOM,
        "points": points,
        "line": " ".join(f"{point['x']},{point['y']}" for point in points),
        "levels": [{"y": y(price), "text": price} for price in range(0, HIGH + 1, 25)],
        "ticks": [{"x": x(period), "text": period} for period in ticks],
    }
