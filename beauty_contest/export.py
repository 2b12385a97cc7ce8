"""Writes the tidy export: one row for each decision of a subject, or of one of Task 3's seats.

Its columns are in declarations.toml. One that has the name of a field is filled from that field.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import llm_bots
from beauty_contest import attendance, opponents, rules
from beauty_contest.config import DECLARED, pennies
from beauty_contest.rounds import Task, steps_of

Cells = dict[str, object]

SURVEY = (
    *("age", "gender", "degree", "field_of_study"),
    *("studied_economics", "studied_mathematics", "knew_the_game"),
)
COLUMNS = DECLARED.header("decisions")


def custom_export(players: Sequence[Any]) -> Iterator[list[object]]:
    table = llm_bots.DecisionTable(players, COLUMNS)
    yield list(table.header)
    by_participant: dict[int, list[Any]] = {}
    for player in sorted(players, key=lambda p: (p.participant_id, p.round_number)):
        by_participant.setdefault(player.participant_id, []).append(player)
    for rounds in by_participant.values():
        config = rounds[0].session.config
        shared = DECLARED.exported(config)
        shared["participation_fee"] = _pounds(pennies(config["participation_fee"]))
        shared["game_rules"] = rounds[0].session.vars.get("beauty_contest_rules")
        if rounds[0].is_subject():
            yield from _subject_rows(table, rounds, shared)
            continue
        for player in rounds:
            if table.decision(player, "OpponentContest"):
                yield table.row(player, "OpponentContest", **(_about_decision(player) | shared))


def _subject_rows(
    table: llm_bots.DecisionTable, rounds: list[Any], shared: Cells
) -> Iterator[list[object]]:
    subject = _about_subject(rounds)
    for player in rounds:
        page, cells = player.decision_page(), _about_decision(player)
        if table.decision(player, page) is None:
            if rounds[-1].field_maybe_none("paid") is None and not _left_because(rounds):
                continue  # not reached yet
            cells["missing_reason"] = _why_not_asked(player, rounds)
        yield table.row(player, page, **(cells | subject | shared))


def _why_not_asked(player: Any, rounds: list[Any]) -> str:
    if reason := _left_because(rounds[: player.round_number]):
        return reason
    return "timeout" if player.task == Task.REFLECTION else "not_asked"


def _left_because(rounds: list[Any]) -> str:
    return next(filter(None, (p.field_maybe_none("left_because") for p in rounds)), "")


def _status(ending: str | None, left_because: str) -> str:
    """Gives a person's ending in the game's words, which tell a refusal from a timeout."""
    if ending == "declined":
        return left_because or attendance.DECLINED
    words = {"screened_out": attendance.FAILED_QUIZ, "left": attendance.ABSENT}
    return words.get(ending, ending) if ending else "playing"


def _pounds(amount: int | None) -> Decimal | None:
    return None if amount is None else Decimal(amount).scaleb(-2)


def _about_decision(player: Any) -> Cells:
    step, choice, read = player.step(), player.chosen(), player.field_maybe_none
    answers = opponents.from_json(read("opponent_answers") or "[]")
    return {
        **llm_bots.stored_values(player, DECLARED.columns["decisions"]),
        "group": read("contest_group"),
        "p": step.played and step.played.p_text,
        "p_decimal": step.played and float(step.played.p),
        "choice": None if choice is None else rules.plain(choice),
        "payoff": None if read("paid") is None else _pounds(int(player.payoff)),
        "winnings": _pounds(read("winnings")),
        "role": player.role,
        "task_position": step.task_position,
        "position": step.position,
        "repetition": step.repetition,
        "models_faced": ",".join(answer.model for answer in answers),
    }


def _about_subject(rounds: list[Any]) -> Cells:
    config, last = rounds[0].session.config, rounds[-1]
    is_settled = last.field_maybe_none("paid") is not None
    points = pennies(config["participation_fee"]) + sum(int(player.payoff) for player in rounds)
    total, is_final = _pounds(points), is_settled or not attendance.awaits_results(last)
    status = _left_because(rounds) or ("finished" if is_settled else "playing")
    if record := llm_bots.standing_of(last.participant):
        total, status = record.total, _status(record.ending, _left_because(rounds))
        is_final = is_final or record.ending in ("replaced", "never_came", "turned_away")
    order = dict.fromkeys(step.contest.name for step in steps_of(config, Task.CONTESTS))
    cells: Cells = {
        "status": status,
        "contest_order": ",".join(order),
        "total_payment": total if is_final else None,
        **llm_bots.stored_values(last, SURVEY),
        **_conditions(rounds),
    }
    for player in rounds:
        if player.quiz_attempts:
            cells[f"quiz_{player.task}_attempts"] = player.quiz_attempts
            cells[f"quiz_{player.task}_passed"] = player.field_maybe_none("quiz_passed")
    return cells


def _conditions(rounds: list[Any]) -> Cells:
    def first_plays(task: Task, size: int) -> list[Any]:
        steps = steps_of(rounds[0].session.config, task)
        fitting = [step for step in steps if step.contest.size == size and step.repetition == 1]
        return [rounds[step.round_number - 1] for step in fitting if step.contest.p < 1]

    def two_thirds(players: list[Any]) -> Any:
        return next((p for p in players if p.step().contest.p == Fraction(2, 3)), None)

    # With feedback, a pair that took in a remainder is no pair.
    pairs = [
        player
        for player in first_plays(Task.CONTESTS, 2)
        if player.field_maybe_none("group_size") in (2, None)
    ]
    a = rules.condition_a([player.chosen() for player in pairs])
    b = rules.condition_b([p.field_maybe_none("won") for p in first_plays(Task.KNOWN, 9)])
    c = None
    chose, predicted = two_thirds(pairs), two_thirds(first_plays(Task.PREDICTIONS, 2))
    if chose and predicted:
        zeros = predicted.field_maybe_none("predicted_zeros")
        c = rules.condition_c(chose.chosen(), predicted.tokens(), zeros)
    high = rules.all_met([a, b, c])
    return {"condition_a": a, "condition_b": b, "condition_c": c, "high_ability": high}
