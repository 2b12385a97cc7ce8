"""States the contests' rules and payment (Barak and Costa-Gomes, section 4 and appendix D).

Numbers are fractions throughout, since a tie must be exact. Money is in pennies.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from random import Random
from zlib import crc32

HIGHEST = 100
BIN_WIDTH = 5
NUM_BINS = 20
TOKEN_FIELDS = [f"tokens_{number}" for number in range(1, NUM_BINS + 1)]

Number = int | float | Decimal | Fraction


def exact(number: Number) -> Fraction:
    """Gives the number as it was typed: 0.1 is a tenth, not the float nearest to it."""
    return Fraction(str(number)) if isinstance(number, float) else Fraction(number)


def plain(number: Number) -> str:
    """Writes a number as 33 or 12.5, and never as 33.0 or 1e-05."""
    return f"{float(number) + 0:.6f}".rstrip("0").rstrip(".")


@dataclass(frozen=True)
class ContestOutcome:
    average: Fraction
    target: Fraction
    #: Positions in the list of choices.
    winners: tuple[int, ...]


def outcome(choices: Sequence[Number], p: Fraction) -> ContestOutcome:
    """Decides a contest: whoever is closest to p times the average wins."""
    numbers = [exact(choice) for choice in choices]
    average = sum(numbers, Fraction(0)) / len(numbers)
    distances = [abs(number - p * average) for number in numbers]
    least = min(distances)
    winners = tuple(place for place, distance in enumerate(distances) if distance == least)
    return ContestOutcome(average, p * average, winners)


def split_prize(prize: int, winners: Sequence[int], rng: Random) -> dict[int, int]:
    """Gives equal shares that add up to the prize. Odd pennies go by lot, one each."""
    share, left_over = divmod(prize, len(winners))
    lucky = set(rng.sample(winners, left_over))
    return {winner: share + (winner in lucky) for winner in winners}


def best_response(others: Sequence[Number], p: Fraction) -> int:
    """Gives a whole number that wins against known whole numbers, alone wherever it can."""

    def merit(choice: int) -> tuple[Fraction, Fraction]:
        result = outcome([choice, *others], p)
        share = Fraction(0 in result.winners, len(result.winners))
        return share, -abs(choice - result.target)

    return max(range(HIGHEST + 1), key=merit)


def bin_of(choice: Number) -> int:
    """Gives the bin of a choice: 0 for 0 to 5, 1 for anything over 5 up to 10, and so on."""
    return max(0, math.ceil(exact(choice) / BIN_WIDTH) - 1)


def bin_limits(index: int) -> tuple[int, int]:
    """Gives the lowest and highest whole number of a bin."""
    return index * BIN_WIDTH + (index > 0), (index + 1) * BIN_WIDTH


def bin_label(index: int) -> str:
    return "{}–{}".format(*bin_limits(index))


def count_in_bins(choices: Iterable[Number]) -> list[int]:
    counts = Counter(map(bin_of, choices))
    return [counts[index] for index in range(NUM_BINS)]


def prediction_score(tokens: Sequence[int], actual: Sequence[int]) -> int:
    """Gives the number of tokens that coincide with a real choice."""
    return sum(map(min, zip(tokens, actual, strict=True)))


def wins_lottery(score: int, drawn: int) -> bool:
    """Says whether a prediction wins the bonus.

    `drawn` is uniform from 1 to the number of tokens, so the chance is score / tokens.
    """
    return score >= drawn


def draw_paid(
    scenarios: Sequence[str], num_paid: int, predicted: Collection[str], rng: Random
) -> tuple[set[int], str | None]:
    """Draws the positions of the paid choices, and the paid prediction, for another scenario.

    The choices are drawn first, and again only if they leave no prediction to pay.
    """
    if predicted and not any(len(scenarios) - scenarios.count(s) >= num_paid for s in predicted):
        raise ValueError("So many paid choices leave no prediction that can be paid.")
    while True:
        paid = set(rng.sample(range(len(scenarios)), num_paid))
        if not predicted:
            return paid, None
        if open_to_pay := sorted(set(predicted) - {scenarios[place] for place in paid}):
            return paid, rng.choice(open_to_pay)


# High strategic ability (section 5.1 and appendix C). Each condition is `None` where the decisions
# that would settle it are missing.


def condition_a(two_player_choices: Sequence[float | None]) -> bool | None:
    """Says whether the subject chose zero, which is weakly dominant, in a two-player contest."""
    if 0 in two_player_choices:
        return True
    return None if not two_player_choices or None in two_player_choices else False


def condition_b(won_nine_player: Sequence[bool | None]) -> bool | None:
    """Says whether the subject won, alone or in a tie, against eight known numbers."""
    return all_met(won_nine_player) if won_nine_player else None


def condition_c(
    choice: float | None, tokens: Sequence[int] | None, zeros: int | None
) -> bool | None:
    """Says whether the subject chose no more in G2P2/3 than the least that they predicted.

    A token may stand for any number in its bin, unless the follow-up calls it a zero.
    """
    if choice is None or tokens is None:
        return None
    lowest = next(index for index, count in enumerate(tokens) if count)
    if choice > bin_limits(lowest)[1]:
        return False
    if lowest > 0 or choice == 0:
        return True
    return None if zeros is None else zeros == 0


def all_met(conditions: Sequence[bool | None]) -> bool | None:
    if False in conditions:
        return False
    return None if None in conditions else True


# Examples of what the instructions promise: for p and a group's numbers, the target and what each
# wins of a prize of 300. No session is created while the game pays otherwise.
PROMISED = {
    ("2/3", 0, 15, 75): (20, [0, 300, 0]),
    ("1/2", 10, 30, 80): (20, [150, 150, 0]),
    ("1/2", 20, 60): (20, [300, 0]),
}
# What a prediction wins of that prize, by how many of 4 tokens are right and the number drawn.
PROMISED_PREDICTIONS = {(4, 4): 300, (2, 2): 300, (2, 3): 0, (0, 1): 0}
# What a reflection question wins of a prize of 100, by whether the answer is right.
PROMISED_ANSWERS = {(True,): 100, (False,): 0}
# What a decision pays, by its winnings and whether it is drawn for payment.
PROMISED_PAYMENTS = {(300, True): 300, (0, True): 0, (300, False): 0}

#: Each session records this, so that a report can tell which rules its data were played under.
IN_SHORT = f"HIGHEST={HIGHEST} PROMISED={crc32(repr(PROMISED).encode()):08x}"
#: That of the paper's game, which alone may be set beside the published figures for people.
PUBLISHED = "HIGHEST=100 PROMISED=5dbe857c"
