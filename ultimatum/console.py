"""Makes the console's charts of offers, and what became of them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from llm_bots import Chart, Tally
from ultimatum.rules import PIE

_RANGES = [*(f"{low}+" for low in range(0, PIE, 10)), str(PIE)]


def charts(group: Any, session: Any, tallies: Sequence[Tally]) -> list[Chart]:
    """Makes the session's charts. `group` is the class `Group`."""
    offers = [tally for tally in tallies if tally.field == "offer"]
    made = []
    if offers:
        counts = Tally.counts(offers, _RANGES, lambda tally: _RANGES[tally.value // 10])
        made.append(Chart("Offers, by who made them", "bars", _RANGES, counts, "Coins offered"))
    if outcomes := _outcomes(group, session):
        series = {
            name: [outcomes[place, accepted] for place in range(len(_RANGES))]
            for name, accepted in (("accepted", True), ("rejected", False))
        }
        made.append(Chart("Offers accepted and rejected", "bars", _RANGES, series, "Coins offered"))
    rounds = sorted({tally.round_number for tally in offers})
    if len(rounds) > 1:
        made.append(Chart("Mean offer", "lines", rounds, Tally.means(offers, rounds), "Round"))
    return made


def _outcomes(group: Any, session: Any) -> Counter[tuple[int, bool]]:
    rows = group.objects_filter(session=session).with_entities(group.offer, group.accepted)
    return Counter((offer // 10, taken) for offer, taken in rows if None not in (offer, taken))
