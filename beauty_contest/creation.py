"""Seats and draws that are fixed when a session is created."""

from collections import Counter
from typing import Any

import llm_bots
from beauty_contest import design, matching, opponents, reflection, rules
from beauty_contest.design import Step, Task
from beauty_contest.records import OPPONENT, SUBJECT, step_of
from llm_bots.checks import Config


def set_up_round(subsession: Any) -> None:
    config, step = subsession.session.config, step_of(subsession)
    players = subsession.get_players()
    count = opponents.count_subjects(config, len(players))
    subjects, extras = players[:count], players[count:]
    groups = _groups(config, step, subjects)
    roles = [[SUBJECT] * len(members) for members in groups]
    if extras:
        llm_bots.set_groups(subsession, [*groups, extras], [*roles, [OPPONENT] * len(extras)])
    else:
        llm_bots.set_groups(subsession, groups, roles)
    players = subsession.get_players()  # loads them again at once, rather than one by one
    for player in players:
        player.task = int(step.task)
        player.scenario = step.played.name if step.played else None
    if step.task == Task.CONTESTS:
        for members in groups:
            kinds = Counter(llm_bots.seat_of(member.participant).kind for member in members)
            for kind, number in kinds.items():
                setattr(members[0].group, f"num_{kind}", number)
    elif step.task == Task.MODELS:
        _name_opponents(config, step, subjects, extras)
    elif step.task == Task.KNOWN:
        for number, subject in enumerate(subjects, start=1):
            draws = llm_bots.rng(config["seed"], "beauty known numbers", step.contest.name, number)
            known = [draws.randint(0, rules.HIGHEST) for _ in range(step.contest.fixed_size - 1)]
            subject.other_choices = " ".join(map(str, known))
    elif step.task == Task.REFLECTION:
        for number, subject in enumerate(subjects, start=1):
            subject.scenario = reflection.order_for(config["seed"], number)[step.position - 1]


def _groups(config: Config, step: Step, subjects: list[Any]) -> list[list[Any]]:
    contests = design.steps_of(config, Task.CONTESTS)
    if not (config["feedback"] and contests):
        return [subjects]
    # Whichever task comes first has the contests' groups, as `per-group` seats follow round 1.
    step = step if step.task == Task.CONTESTS else contests[0]
    size = step.contest.size_among(len(subjects))
    occasion = (step.contest.name, step.repetition) if config["matching"] == "strangers" else ()
    draws = llm_bots.rng(config["seed"], "beauty groups", size, *occasion)
    return matching.draw_groups(subjects, size, draws)


def _name_opponents(config: Config, step: Step, subjects: list[Any], extras: list[Any]) -> None:
    """Recorded answers are copied in, so that the session no longer needs their file."""
    recorded = opponents.load_recorded(config) if opponents.are_recorded(config) else {}
    seats = [opponents.Answer(llm_bots.seat_of(extra.participant).model, None) for extra in extras]
    for number, subject in enumerate(subjects):
        faced = seats[opponents.seats_faced(config, number, step.contest.fixed_size)]
        subject.opponent_answers = opponents.to_json(recorded.get(step.contest.name, faced))
