"""Words the check of understanding. It holds no amounts, so that it anchors no offer."""

from llm_bots import Phrase, Question
from ultimatum import rules


def options(proposer: str, responder: str) -> list[str]:
    """Gives the answers to choose from, given the names of the two roles."""
    roles = [Phrase("The {role}", role=role) for role in (proposer, responder)]
    both = [Phrase("Both")] if all(rules.payoffs(rules.PIE, accepted=False)) else []
    return [*roles, Phrase("Nobody"), *both]


def questions(proposer: str, responder: str) -> dict[str, Question]:
    """Gives the question for each field, given the names of the two roles."""
    first, second, nobody, *both = options(proposer, responder)
    rejected = rules.payoffs(rules.PIE, accepted=False)
    paid = [*both, *(who for who, coins in zip((first, second), rejected, strict=True) if coins)]
    offered = Phrase("An offer is accepted. Who gets the coins that were offered?")
    kept = Phrase("An offer is accepted. Who gets the coins that were not offered?")
    if paid:
        last = Question(Phrase("An offer is rejected. Who gets coins?"), paid[0])
    else:
        last = Question(Phrase("An offer is rejected. Who gets the coins?"), nobody)
    return {"quiz_1": Question(offered, second), "quiz_2": Question(kept, first), "quiz_3": last}
