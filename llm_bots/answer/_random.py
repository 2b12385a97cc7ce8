"""Draws a valid value for any field, uniformly."""

import math
import random
from decimal import Decimal
from fractions import Fraction

from llm_bots.errors import LabError
from llm_bots.page.view import Field

RANDOM_TEXT = "(random baseline player)"
#: The width of the range from which a number is drawn, where the page leaves a limit open.
OPEN_RANGE = 100


def random_value(field: Field, rng: random.Random) -> object:
    """Draw a value in the form that a rule gives it. Optional fields are answered too."""
    if field.kind == "checkbox":
        return field.required or rng.random() < 0.5
    if field.kind == "choice":
        return rng.choice(field.choices).value
    if field.kind == "text":
        return RANDOM_TEXT[: field.max_length or None]
    return _random_number(field, rng)


def _random_number(field: Field, rng: random.Random) -> Decimal:
    low, high = field.minimum, field.maximum
    width = max(Decimal(OPEN_RANGE), field.step or Decimal(0))
    if low is None:
        low = Decimal(0) if high is None or high > 0 else high - width
    if high is None:
        high = low + width
    if field.step:
        origin, step = field.minimum or Decimal(0), field.step
    elif field.kind == "integer":
        origin, step = Decimal(0), Decimal(1)
    else:
        origin, step = low, Decimal(1).scaleb(min(-2, (high - low).adjusted() - 2))
    first = math.ceil(Fraction(low - origin) / Fraction(step))
    last = math.floor(Fraction(high - origin) / Fraction(step))
    if first > last:
        raise LabError(f"No value fits the field {field.name}: check its min, max and step.")
    return origin + step * rng.randint(first, last)
