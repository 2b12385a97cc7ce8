"""What a page says about who a participant faces. Every sentence here is true of the seats."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from llm_bots.seating.assignment import seat_of

_KINDS = {
    "human": ("a person", "people"),
    "llm": ("an AI language model", "AI language models"),
    "baseline": ("a computer rule", "computer rules"),
}


def disclosure_for(player: Any) -> str:
    """What this seat is told: `seats`, `possible` or, for a model only, `nothing`."""
    config = player.session.config
    told: str = config["llm_partner_info"]
    if told == "same" or seat_of(player.participant).kind != "llm":
        told = config["llm_disclosure"]
    return told


def who_you_face(player: Any, others: Sequence[Any]) -> str:
    """A sentence for `player` about the players `others`, as far as the session discloses."""
    return who_they_are(player, Counter(seat_of(other.participant).kind for other in others))


def who_they_are(player: Any, counts: Mapping[str, int]) -> str:
    """The same from the number of others in each kind of seat, for groups too large to look up."""
    told, total = disclosure_for(player), sum(counts.values())
    if told == "nothing" or not total:
        return ""
    if told == "possible":
        subject = "The other participant" if total == 1 else "Each other participant"
        return f"{subject} may be a person, an AI language model or a computer rule."
    present = [(counts[kind], *words) for kind, words in _KINDS.items() if counts.get(kind)]
    if len(present) == 1:
        count, one, many = present[0]
        if count == 1:
            return f"The other participant is {one}."
        return f"The other {count} participants are {many}."
    parts = [f"1 is {one}" if n == 1 else f"{n} are {many}" for n, one, many in present]
    return f"Of the other {total} participants, {', '.join(parts[:-1])} and {parts[-1]}."
