"""The rules of the ultimatum game (Kitadai et al., section 2.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

T = TypeVar("T")

PIE = 100


@dataclass(frozen=True)
class Payoffs:
    proposer: int
    responder: int


def payoffs(offer: int, accepted: bool) -> Payoffs:
    """An accepted offer divides the coins; a rejected one leaves both with nothing."""
    return Payoffs(PIE - offer, offer) if accepted else Payoffs(0, 0)


def payoffs_after_missing(*, proposer_missed: bool, responder_missed: bool, pay: int) -> Payoffs:
    """Whoever fails to decide earns nothing, and a partner who did not fail earns `pay`."""
    return Payoffs(0 if proposer_missed else pay, 0 if responder_missed else pay)


def accepts(offer: int, min_accept: int) -> bool:
    """Under the strategy method, an offer that equals the stated minimum is accepted."""
    return offer >= min_accept


def strangers(proposers: Sequence[T], responders: Sequence[T], rng: Random) -> list[list[T]]:
    """Random pairs in which everyone keeps their role. Two may meet again by chance."""
    drawn = rng.sample(responders, len(responders))
    return [list(pair) for pair in zip(proposers, drawn, strict=True)]
