"""Defines the rule-based players. Each gives its offer, and the least that it accepts."""

from collections.abc import Callable
from functools import partial
from random import Random

from llm_bots import Occasion, Question, register_baseline
from ultimatum import draws, rules

Plan = Callable[[Random], tuple[int, int]]


def equilibrium(rng: Random) -> tuple[int, int]:
    """Accept whatever pays as much as a rejection, and offer the best reply to that."""
    return rules.equilibrium()


def human_like(rng: Random) -> tuple[int, int]:
    """Draw an offer, or the least to accept, as the MobLab players of Mei et al. (2024) chose."""
    min_accept = draws.draw_moblab_threshold(rng)
    return draws.draw_offer(draws.moblab_weights(), rng), min_accept


def play(plan: Plan, quiz: dict[str, Question], occasion: Occasion) -> dict[str, object] | None:
    """Fill in a page's form. On a page that is not named here, the answers are random."""
    offer, min_accept = plan(occasion.rng)
    if occasion.page == "Offer":
        return {"offer": offer}
    if occasion.page == "Threshold":
        return {"min_accept": min_accept}
    if occasion.page == "Respond":
        return {"accepted": rules.accepts(occasion.player.group.offer, min_accept)}
    if occasion.page == "Quiz":
        return {name: question.answer for name, question in quiz.items()}
    return None


def register(quiz: dict[str, Question]) -> None:
    for plan in (equilibrium, human_like):
        register_baseline(plan.__name__, partial(play, plan, quiz), app="ultimatum")
