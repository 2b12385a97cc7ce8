"""The four reflection questions of Barak and Costa-Gomes (appendix D), in our own words."""

from dataclasses import dataclass

from llm_bots import rng


@dataclass(frozen=True)
class Question:
    text: str
    answer: int
    #: The wrong answer that comes to mind first.
    lure: int


QUESTIONS = {
    "race": Question(
        "In a race, you overtake the runner who is in second place. "
        "Which place are you in now? Give it as a number.",
        answer=2,
        lure=1,
    ),
    "sheep": Question(
        "There are 15 sheep on a farm. All but 8 of them die. How many sheep remain?",
        answer=8,
        lure=7,
    ),
    "class": Question(
        "In a test, one student's mark is the 15th highest in the class, and also the 15th lowest. "
        "How many students does the class have?",
        answer=29,
        lure=30,
    ),
    "pig": Question(
        "A trader pays £60 for a pig and sells it for £70. Later she buys it back for £80, "
        "and then sells it again for £90. What is her profit in all, in pounds?",
        answer=20,
        lure=10,
    ),
}


def order_for(seed: int, subject: int) -> list[str]:
    return rng(seed, "beauty reflection order", subject).sample(list(QUESTIONS), len(QUESTIONS))
