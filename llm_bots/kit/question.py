"""Declares a quiz's question without oTree, so that a game's baselines load in a notebook."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """Holds a question of a quiz, and its right answer."""

    text: str
    answer: str
