"""Words the check of understanding. It holds no amounts, so that it anchors no offer."""

from llm_bots import Question
from ultimatum import rules


def options(proposer: str, responder: str) -> list[str]:
    """Gives the answers to choose from, given the names of the two roles."""
    both = ["Both"] if all(rules.payoffs(rules.PIE, accepted=False)) else []
    return [f"The {proposer}", f"The {responder}", "Nobody", *both]


def questions(proposer: str, responder: str) -> dict[str, Question]:
    """Gives the question for each field, given the names of the two roles."""
    first, second, nobody, *both = options(proposer, responder)
    rejected = rules.payoffs(rules.PIE, accepted=False)
    paid = [*both, *(who for who, coins in zip((first, second), rejected, strict=True) if coins)]
    return {
        "quiz_1": Question("An offer is accepted. Who gets the coins that were offered?", second),
        "quiz_2": Question(
            "An offer is accepted. Who gets the coins that were not offered?", first
        ),
        "quiz_3": Question(
            f"An offer is rejected. Who gets {'coins' if paid else 'the coins'}?",
            paid[0] if paid else nobody,
        ),
    }
