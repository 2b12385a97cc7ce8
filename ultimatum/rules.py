"""States the rules of the ultimatum game (Kitadai et al., section 2.1), in coins."""

from functools import cache
from typing import NamedTuple
from zlib import crc32


class Payoffs(NamedTuple):
    proposer: int
    responder: int


# The instructions, the quiz and the results follow these two.
PIE = 100
IF_REJECTED = Payoffs(proposer=0, responder=0)


def payoffs(offer: int, accepted: bool) -> Payoffs:
    """Returns each player's coins. Only an accepted offer divides the pie."""
    return Payoffs(PIE - offer, offer) if accepted else IF_REJECTED


def payoffs_after_missing(proposer_missed: bool, responder_missed: bool, pay: int) -> Payoffs:
    """Pays nothing to whoever fails to decide, and `pay` to a partner who did not fail."""
    return Payoffs(0 if proposer_missed else pay, 0 if responder_missed else pay)


def accepts(offer: int, min_accept: int) -> bool:
    """Says whether an offer is accepted under the strategy method. The minimum itself is."""
    return offer >= min_accept


@cache
def equilibrium() -> tuple[int, int]:
    """Gives the offer and the least accepted in subgame perfect play (their section 2.1)."""
    offers = range(PIE + 1)
    worthwhile = (n for n in offers if payoffs(n, True).responder >= payoffs(n, False).responder)
    least = next(worthwhile, PIE)
    return max(offers, key=lambda offer: payoffs(offer, accepts(offer, least)).proposer), least


# Examples of what the instructions promise. No session is created while the game pays otherwise.
PROMISED = {
    (0, True): Payoffs(PIE, 0),
    (3, True): Payoffs(PIE - 3, 3),
    (PIE, True): Payoffs(0, PIE),
    (3, False): IF_REJECTED,
    (PIE, False): IF_REJECTED,
}
PROMISED_AFTER_MISSING = {(True, False, 50): Payoffs(0, 50), (False, True, 50): Payoffs(50, 0)}

#: Each session records this, so that a report can tell which rules its data were played under.
IN_SHORT = (
    f"PIE={PIE} IF_REJECTED={IF_REJECTED.proposer}/{IF_REJECTED.responder} "
    f"PROMISED={crc32(repr(PROMISED).encode()):08x}"
)
#: That of the paper's game, which alone may be set beside the published figures for people.
PUBLISHED = "PIE=100 IF_REJECTED=0/0 PROMISED=ebeeef3e"
