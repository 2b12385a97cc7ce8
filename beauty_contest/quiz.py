"""Makes the questions: two checks of understanding, and Task 5's four for reflection.

In the checks, each subject and attempt has numbers of its own.
"""

from dataclasses import dataclass
from fractions import Fraction
from random import Random

from beauty_contest import rules
from llm_bots import Phrase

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
    """Draws three numbers with a single winner."""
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


@dataclass(frozen=True)
class ReflectionQuestion:
    text: str
    answer: int
    #: The wrong answer that comes to mind first.
    lure: int


#: Those of Barak and Costa-Gomes (appendix D), in our own words.
REFLECTION = {
    "race": ReflectionQuestion(
        Phrase(
            "In a race, you overtake the runner who is in second place. "
            "Which place are you in now? Give it as a number."
        ),
        answer=2,
        lure=1,
    ),
    "sheep": ReflectionQuestion(
        Phrase("There are 15 sheep on a farm. All but 8 of them die. How many sheep remain?"),
        answer=8,
        lure=7,
    ),
    "class": ReflectionQuestion(
        Phrase(
            "In a test, one student's mark is the 15th highest in the class, and also the "
            "15th lowest. How many students does the class have?"
        ),
        answer=29,
        lure=30,
    ),
    "pig": ReflectionQuestion(
        Phrase(
            "A trader pays £60 for a pig and sells it for £70. Later she buys it back for £80, "
            "and then sells it again for £90. What is her profit in all, in pounds?"
        ),
        answer=20,
        lure=10,
    ),
}
