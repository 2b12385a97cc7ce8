"""The two checks of understanding. Each subject and attempt has numbers of its own."""

from dataclasses import dataclass
from fractions import Fraction
from random import Random

from beauty_contest import rules

NAMES = ("X", "Y", "Z")
P = Fraction(2, 3)


@dataclass(frozen=True)
class ContestQuestion:
    choices: list[int]
    winner: str


@dataclass(frozen=True)
class PredictionQuestions:
    bins: list[int]
    predicted: list[int]
    actual: list[int]
    #: The second question has a score of its own, so that it gives away nothing of the first.
    given_score: int
    drawn: int

    @property
    def score(self) -> int:
        return rules.prediction_score(self.predicted, self.actual)

    @property
    def wins(self) -> bool:
        return rules.wins_lottery(self.given_score, self.drawn)


def contest_question(rng: Random) -> ContestQuestion:
    """Three numbers with a single winner."""
    while True:
        choices = rng.sample(range(rules.HIGHEST + 1), len(NAMES))
        winners = rules.outcome(choices, P).winners
        if len(winners) == 1:
            return ContestQuestion(choices, NAMES[winners[0]])


def prediction_questions(num_tokens: int, rng: Random) -> PredictionQuestions:
    def three_counts() -> list[int]:
        low, high = sorted(rng.randint(0, num_tokens) for _ in range(2))
        return [low, high - low, num_tokens - high]

    return PredictionQuestions(
        bins=sorted(rng.sample(range(rules.NUM_BINS), 3)),
        predicted=three_counts(),
        actual=three_counts(),
        given_score=rng.randint(0, num_tokens),
        drawn=rng.randint(1, num_tokens),
    )
