"""Deals several kinds to seats, evenly by two traits at once, such as role and group.

Seats are the edges of a bipartite graph, and this is de Werra's balanced colouring of them.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from random import Random

Traits = tuple[Hashable, Hashable]
#: Which of the two traits, and its value.
_Trait = tuple[int, Hashable]


def balanced(seats: Sequence[Traits], num_kinds: int, draws: Random) -> list[int]:
    """Deal a kind to each seat, and return the kinds as numbers from 0.

    The kinds' numbers differ by one at most: among all seats, among those that share either
    trait, and among those that share both. Every kind is as likely as any other in each seat.
    """
    sets: dict[Hashable, list[int]] = defaultdict(list)
    for seat, (first, second) in enumerate(seats):
        for key in ("all", (0, first), (1, second), (2, first, second)):
            sets[key].append(seat)
    kinds = [seat % num_kinds for seat in range(len(seats))]
    draws.shuffle(kinds)
    is_even = False
    while not is_even:
        is_even = True
        for members in sets.values():
            # To even out two kinds makes no other set less even, so this ends.
            while pair := _uneven_pair([kinds[seat] for seat in members], num_kinds):
                is_even = False
                both = [seat for seat, kind in enumerate(kinds) if kind in pair]
                draws.shuffle(both)
                for turn, seat in enumerate(_in_turns(both, seats)):
                    kinds[seat] = pair[turn % 2]
    names = draws.sample(range(num_kinds), num_kinds)
    return [names[kind] for kind in kinds]


def _uneven_pair(kinds: Sequence[int], num_kinds: int) -> tuple[int, int] | None:
    counts = Counter(kinds)
    least, *_, most = sorted([*range(num_kinds), 0], key=counts.__getitem__)
    return (least, most) if counts[most] - counts[least] > 1 else None


def _in_turns(chosen: Sequence[int], seats: Sequence[Traits]) -> Iterator[int]:
    """Order the seats so that taking every other one takes half of those with each trait."""
    unpaired: dict[Traits, int] = {}
    for seat in chosen:
        if seats[seat] in unpaired:
            yield from (unpaired.pop(seats[seat]), seat)
        else:
            unpaired[seats[seat]] = seat
    # The rest are walked from trait to trait, so each visit takes one seat of each turn.
    ways: dict[_Trait, dict[int, _Trait]] = defaultdict(dict)
    for (first, second), seat in unpaired.items():
        ways[0, first][seat], ways[1, second][seat] = (1, second), (0, first)
    for only_odd in (True, False):
        for start, left in ways.items():
            here = start
            if len(left) % 2 or not only_odd:
                while ways[here]:
                    seat, here = ways[here].popitem()
                    del ways[here][seat]
                    yield seat
