"""Works out which numbers both the browser and oTree accept in one input."""

import math
import re
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from llm_bots.page._tree import Element
from llm_bots.page.view import Field, FormField

_NUMBER = re.compile(r"[-+]?(\d{1,30}\.?\d{0,40}|\.\d{1,40})([eE][-+]?\d{1,2})?")


def with_number_limits(field: Field, control: Element, stored: FormField) -> Field:
    minimum, maximum, step = (_number(control.get(name)) for name in ("min", "max", "step"))
    if control.type == "range":
        minimum = Decimal(0) if minimum is None else minimum
        maximum = Decimal(100) if maximum is None else maximum
    if control.type not in ("number", "range") or control.get("step").lower() == "any":
        step = None  # a browser applies no step to a text input
    elif step is None or step <= 0:
        step = Decimal(1)

    places = 0 if stored.stores in ("integer", "boolean") else stored.places
    if places is not None:
        finest = Decimal(1).scaleb(-places)
        step = finest * (Fraction(step) / Fraction(finest)).numerator if step else finest
        if minimum is not None and Fraction(minimum) % Fraction(finest):
            minimum = finest * math.ceil(Fraction(minimum) / Fraction(finest))
    if step and _is_whole(step) and _is_whole(minimum or Decimal(0)):
        step = None if step == 1 else step
        return replace(field, kind="integer", minimum=minimum, maximum=maximum, step=step)
    return replace(field, kind="decimal", minimum=minimum, maximum=maximum, step=step)


def _number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text.strip()) else None


def _is_whole(number: Decimal) -> bool:
    return number == number.to_integral_value()
