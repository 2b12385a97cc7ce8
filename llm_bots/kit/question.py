"""A quiz's question. It needs no oTree, so that a game's baselines load in a notebook."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """A question of a quiz, and its right answer."""

    text: str
    answer: str
