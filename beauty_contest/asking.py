"""What each subject is asked and told. A reload changes it only if someone has come or gone."""

import math
from collections import Counter
from random import Random
from typing import Any

import llm_bots
from beauty_contest import attendance, opponents, quiz
from beauty_contest.design import Task
from beauty_contest.records import is_subject, step_of
from llm_bots import baselines


def contest_question(player: Any) -> quiz.ContestQuestion:
    return quiz.contest_question(_quiz_draws(player))


def prediction_questions(player: Any) -> quiz.PredictionQuestions:
    return quiz.prediction_questions(most_tokens(player), _quiz_draws(player))


def _quiz_draws(player: Any) -> Random:
    occasion = (player.task, player.id_in_subsession, player.quiz_attempts)
    return llm_bots.rng(player.session.config["seed"], "beauty quiz", *occasion)


def most_tokens(player: Any) -> int:
    """The number that Task 2's examples and quiz use."""
    return int(attendance.notes(player).get("most_tokens", 0))


def open_contest(player: Any) -> None:
    """Record the group size and the opponents as the page states them, and start its clock."""
    step, config = step_of(player), player.session.config
    if llm_bots.is_person(player) and player.field_maybe_none("opened_at") is None:
        player.opened_at = llm_bots.session_time(player)
    if step.task == Task.CONTESTS:
        others = attendance.others_present(player)
        present = sum(others.values()) + 1
        player.group_size = present if config["feedback"] else step.contest.size_among(present)
        player.opponents = attendance.label(others)
        player.told = llm_bots.who_they_are(player, others)
        return
    player.group_size = step.contest.fixed_size
    if step.task == Task.KNOWN:
        player.opponents = "known"
        player.told = "The computer plays for the others, with numbers that it drew at random."
    elif is_subject(player):
        models = [answer.model for answer in opponents.from_json(player.opponent_answers)]
        player.opponents = attendance.label(Counter(map(baselines.kind_of, models)))
        player.told = f"You play against {_listed(models)}."
    else:
        player.told = _told_to_opponent(player) if config["opponents_told"] == "truth" else ""
    llm_bots.telling(player, player.told)


def partners(player: Any) -> list[str] | None:
    """The kinds of seat among which the player decides, or `None` for their oTree group."""
    if player.task == Task.CONTESTS:
        return None
    if player.task == Task.PREDICTIONS:
        return list(attendance.notes(player).get(f"predicted_{player.round_number}", []))
    if player.task != Task.MODELS:
        return ["baseline"] if player.task == Task.KNOWN else []
    seat = llm_bots.seat_of(player.participant)
    if is_subject(player) or not seat.cohort:
        return ["llm"]  # only machines are faced, and the column does not tell their kinds apart
    kinds: list[str] = [llm_bots.seat_of(each.participant).kind for each in _faced_by(player)]
    return kinds + [seat.kind] * (step_of(player).contest.fixed_size > 2)


def _faced_by(extra: Any) -> list[Any]:
    config = extra.session.config
    subjects = list(filter(is_subject, extra.subsession.get_players()))
    own_set = (extra.id_in_group - 1) // opponents.seats_per_subject(config)
    return [subjects[own_set]] if config["opponent_answers"] == opponents.LIVE else subjects


def _listed(models: list[str]) -> str:
    parts = []
    for words, count in Counter(map(opponents.describe, models)).items():
        if count > 1:
            is_rule = words == opponents.A_RULE
            words = f"{count} computer rules" if is_rule else f"{count} separate copies of {words}"
        parts.append(words)
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _told_to_opponent(extra: Any) -> str:
    own_place = (extra.id_in_group - 1) % opponents.seats_per_subject(extra.session.config)
    faced = _faced_by(extra)
    words = {"human": "a person", "llm": "an AI language model", "baseline": opponents.A_RULE}
    words["agent"] = opponents.A_PROGRAM
    kinds = {llm_bots.seat_of(subject.participant).kind for subject in faced}
    subject = " or ".join(words[kind] for kind in words if kind in kinds)
    models = [answer.model for answer in opponents.from_json(faced[0].opponent_answers)]
    del models[own_place]
    also = f" You also play against {_listed(models)}." if models else ""
    return f"You play against a participant who is {subject} and is told what you are.{also}"


def seconds_to_wait(player: Any) -> int:
    """What is left of Task 1's minimum time. A machine has none."""
    opened_at = player.field_maybe_none("opened_at")
    if opened_at is None or player.task != Task.CONTESTS:
        return 0
    waited = llm_bots.session_time(player) - float(opened_at)
    return max(0, math.ceil(int(player.session.config["min_seconds"]) - waited))


def reflection_seconds_left(player: Any) -> float | None:
    """One clock for all the questions. It starts when the first is opened."""
    limit = player.session.config["reflection_seconds"]
    if not limit or not llm_bots.is_person(player):
        return None
    now = llm_bots.session_time(player) - llm_bots.seconds_added(player)
    deadline: float = attendance.notes(player).setdefault("deadline", now + limit)
    return deadline - now
