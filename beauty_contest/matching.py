"""Who competes with whom, for any number of participants."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Match(Generic[T]):
    members: list[T]
    #: Members of other groups whose numbers count here too. They win nothing here.
    borrowed: list[T]


def draw_matches(entrants: Sequence[T], size: int, rng: Random) -> list[Match[T]]:
    """Groups of exactly `size`: a remainder borrows from the others. Too few make one group."""
    drawn = rng.sample(entrants, len(entrants))
    matches = []
    for start in range(0, len(drawn), size):
        members = drawn[start : start + size]
        borrowed = rng.sample(drawn[:start], size - len(members)) if start else []
        matches.append(Match(members, borrowed))
    return matches


def draw_groups(entrants: Sequence[T], size: int, rng: Random) -> list[list[T]]:
    """Groups that share their feedback, and so cannot overlap: a remainder joins the others."""
    drawn = rng.sample(entrants, len(entrants))
    count = max(1, len(drawn) // size)
    return [drawn[start::count] for start in range(count)]
