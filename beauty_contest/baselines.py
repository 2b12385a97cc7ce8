"""Defines the rule-based players. Each passes the quizzes, so that a pilot reaches every page."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from random import Random
from typing import Any

from beauty_contest import quiz, rules
from llm_bots import Occasion, register_baseline, rng

MAX_LEVEL = 5
#: Our own mix of levels 0 to 3 and equilibrium play. It is fitted to no data.
MIX = (20, 35, 25, 12, 8)


@dataclass(frozen=True)
class Situation:
    p: Fraction
    #: What a player who does not reason is thought to choose.
    anchor: float
    decimals: int
    rng: Random


Chooser = Callable[[Situation], float]


@dataclass(frozen=True)
class Strategy:
    choose: Chooser
    #: How it expects each other participant to choose.
    expect: Chooser
    #: Whether it best responds to known numbers and sees through the reflection questions.
    reasons: bool = True


def uniform(situation: Situation) -> float:
    """Chooses any allowed number, each as likely as the next."""
    steps: int = 10**situation.decimals
    return situation.rng.randint(0, rules.HIGHEST * steps) / steps


def level_k(k: int, situation: Situation) -> float:
    """Gives the anchor times p to the k (Barak and Costa-Gomes, section 3.2).

    Level 0 is uniform.
    """
    if k == 0:
        return uniform(situation)
    number = min(rules.exact(situation.anchor) * situation.p**k, Fraction(rules.HIGHEST))
    return float(round(number, situation.decimals))


def nash(situation: Situation) -> float:
    """Gives the limit of level-k (section 3.1): 0 for p < 1, 100 for p > 1, and 50 for p = 1."""
    if situation.p == 1:
        return rules.HIGHEST / 2
    return 0 if situation.p < 1 else rules.HIGHEST


NASH = Strategy(nash, nash)
LEVELS = [
    Strategy(partial(level_k, k), partial(level_k, max(k - 1, 0)), reasons=k > 0)
    for k in range(MAX_LEVEL + 1)
]


def human_like(occasion: Occasion) -> dict[str, object] | None:
    """Plays one strategy from `MIX`, which each seat draws once."""
    draws = rng(
        occasion.player.session.config["seed"], "beauty level", occasion.player.id_in_subsession
    )
    return play(draws.choices([*LEVELS[:4], NASH], MIX)[0], occasion)


def play(strategy: Strategy, occasion: Occasion) -> dict[str, object] | None:
    """Fill in a page's form. On a page that is not named here, the answers are random."""
    player = occasion.player
    if occasion.page == "ContestQuiz":
        return {"quiz_winner": player.contest_question().winner}
    if occasion.page == "PredictionQuiz":
        asked = player.prediction_questions()
        return {"quiz_score": asked.score, "quiz_wins": asked.wins}
    if occasion.page == "Reflection":
        question = quiz.REFLECTION[player.scenario]
        return {"answer": question.answer if strategy.reasons else question.lure}
    if occasion.page == "Motive":  # asked only when a rule stands in for a model, in a preview
        return {"motive": "(A computer rule has no motive.)"}
    if occasion.page == "Prediction":
        counts = rules.count_in_bins(_expected(strategy, player))
        return dict(zip(rules.TOKEN_FIELDS, counts, strict=True))
    if occasion.page == "Zeros":
        return {"predicted_zeros": _expected(strategy, player).count(0)}
    if occasion.page == "KnownContest" and strategy.reasons:
        return {"choice": rules.best_response(player.known_numbers(), player.step().contest.p)}
    if occasion.page in ("Contest", "OpponentContest", "ModelContest", "KnownContest"):
        return {"choice": strategy.choose(_situation(player, occasion.rng))}
    return None


def _expected(strategy: Strategy, player: Any) -> list[float]:
    """Gives the choices that the rule expects, which are the same on both pages of a prediction."""
    occasion = (player.id_in_subsession, player.scenario)
    situation = _situation(player, rng(player.session.config["seed"], "beauty beliefs", *occasion))
    return [strategy.expect(situation) for _ in range(player.num_tokens)]


def _situation(player: Any, draws: Random) -> Situation:
    """Gives what a rule knows.

    Its anchor is 50, or the last average that it saw in this contest.
    """
    step, config = player.step(), player.session.config
    shown = None
    if step.repetition > 1 and config["feedback"]:
        shown = player.in_round(player.round_number - 1).field_maybe_none("average")
    anchor = rules.HIGHEST / 2 if shown is None else round(shown, config["decimals"] + 2)
    return Situation(step.contest.p, anchor, config["decimals"], draws)


def register() -> None:
    strategies = {f"level_{k}": strategy for k, strategy in enumerate(LEVELS)}
    # `random` too, as tokens drawn one box at a time would hardly ever add up.
    strategies |= {"nash": NASH, "equilibrium": NASH, "uniform": LEVELS[0], "random": LEVELS[0]}
    for name, strategy in strategies.items():
        register_baseline(name, partial(play, strategy), app="beauty_contest")
    register_baseline("human_like", human_like, app="beauty_contest")
