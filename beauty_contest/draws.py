"""Draws who competes with whom, for any number of participants, and which decisions are paid."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Generic, TypeVar

import llm_bots
from beauty_contest import rounds, rules
from beauty_contest.config import num_paid_contests
from beauty_contest.rounds import SessionStep, Task
from llm_bots.checks import Config

T = TypeVar("T")


@dataclass(frozen=True)
class MatchedGroup(Generic[T]):
    members: list[T]
    #: Members of other groups whose numbers count here too. They win nothing here.
    borrowed: list[T]


def draw_matches(entrants: Sequence[T], size: int, rng: Random) -> list[MatchedGroup[T]]:
    """Draws groups of exactly `size`, of which the last may borrow. Too few make one group."""
    drawn = rng.sample(entrants, len(entrants))
    matches = []
    for start in range(0, len(drawn), size):
        members = drawn[start : start + size]
        borrowed = rng.sample(drawn[:start], size - len(members)) if start else []
        matches.append(MatchedGroup(members, borrowed))
    return matches


def draw_groups(entrants: Sequence[T], size: int, rng: Random) -> list[list[T]]:
    """Draws groups that share feedback, and so cannot overlap: a remainder joins the others."""
    drawn = rng.sample(entrants, len(entrants))
    count = max(1, len(drawn) // size)
    return [drawn[start::count] for start in range(count)]


def groups_of_round(config: Config, step: SessionStep, subjects: list[T]) -> list[list[T]]:
    """Gives the round's oTree groups.

    Without feedback there is one, which is matched at the end.
    """
    contests = rounds.steps_of(config, Task.CONTESTS)
    if not (config["feedback"] and contests):
        return [subjects]
    # Whichever task comes first has the contests' groups, as `per-group` seats follow round 1.
    step = step if step.task == Task.CONTESTS else contests[0]
    size = step.contest.size_among(len(subjects))
    occasion = (step.contest.name, step.repetition) if config["matching"] == "strangers" else ()
    rng = llm_bots.rng(config["seed"], "beauty groups", size, *occasion)
    return draw_groups(subjects, size, rng)


def paid_rounds(config: Config, own: list[Any]) -> set[int]:
    """Draws the rounds that pay a subject, given their player in each round.

    The draw ignores what was missed, so that skipping a decision can never pay.
    """
    of_task = {task: [player for player in own if player.task == task] for task in Task}
    subject = own[0].id_in_subsession
    paid_contests, paid_prediction = rules.draw_paid(
        [player.scenario for player in of_task[Task.CONTESTS]],
        num_paid_contests(config),
        [p.scenario for p in of_task[Task.PREDICTIONS] if p.field_maybe_none("num_tokens") != 0],
        llm_bots.rng(config["seed"], "beauty paid contests", subject),
    )
    paid = [*of_task[Task.MODELS], *of_task[Task.REFLECTION]]
    paid += [of_task[Task.CONTESTS][place] for place in paid_contests]
    paid += [player for player in of_task[Task.PREDICTIONS] if player.scenario == paid_prediction]
    if known := of_task[Task.KNOWN]:
        paid.append(llm_bots.rng(config["seed"], "beauty paid known", subject).choice(known))
    return {player.round_number for player in paid}
