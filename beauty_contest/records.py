"""Reads what a player's row holds. A decision that was not made is `None`."""

from typing import Any

from beauty_contest import design, rules
from beauty_contest.design import Step, Task

SUBJECT, OPPONENT = "subject", "opponent"
DECISION_PAGES = {
    Task.CONTESTS: "Contest",
    Task.PREDICTIONS: "Prediction",
    Task.MODELS: "ModelContest",
    Task.KNOWN: "KnownContest",
    Task.REFLECTION: "Reflection",
}
TOKEN_FIELDS = [f"tokens_{number}" for number in range(1, rules.NUM_BINS + 1)]
DEMOGRAPHICS = [
    *("age", "gender", "degree", "field_of_study"),
    *("studied_economics", "studied_mathematics", "knew_the_game"),
]


def step_of(player: Any) -> Step:
    return design.steps(player.session.config)[int(player.round_number) - 1]


def is_subject(player: Any) -> bool:
    return bool(player.role == SUBJECT)


def choice_of(player: Any) -> float | None:
    choice: float | None = player.field_maybe_none("choice")
    return choice


def tokens_of(player: Any) -> list[int] | None:
    tokens = [player.field_maybe_none(name) for name in TOKEN_FIELDS]
    return None if None in tokens else tokens


def known_numbers(player: Any) -> list[int]:
    return [int(number) for number in player.other_choices.split()]


def plain(number: rules.Number) -> str:
    """33 and 12.5, never 33.0 or 1e-05."""
    return f"{float(number) + 0:.6f}".rstrip("0").rstrip(".")
