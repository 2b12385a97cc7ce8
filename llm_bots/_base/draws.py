"""Makes random draws that follow from the session's seed."""

import json
from random import Random


def rng(seed: int, *purpose: str | int) -> Random:
    """Return a generator of its own for one purpose, such as `rng(seed, "signals", market)`.

    No draw then depends on which other draws were made, or in what order.
    """
    return Random(json.dumps([seed, *purpose]))
