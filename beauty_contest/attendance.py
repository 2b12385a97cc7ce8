"""Tracks who is still taking part. Whoever is not skips every page up to their payment."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

import llm_bots
from beauty_contest import rounds
from beauty_contest.opponents import KINDS, subjects_facing
from beauty_contest.rounds import Task
from llm_bots import is_person

DECLINED, NO_CONSENT, FAILED_QUIZ, ABSENT = "declined", "no_consent", "failed_quiz", "absent"
_ENDINGS: dict[str, Literal["declined", "screened_out", "left"]] = {
    DECLINED: "declined",
    NO_CONSENT: "declined",
    FAILED_QUIZ: "screened_out",
    ABSENT: "left",
}


def notes(player: Any) -> dict[str, Any]:
    """Gives what holds for the participant in every round."""
    kept: dict[str, Any] = player.participant.vars.setdefault("beauty_contest", {})
    return kept


def left_because(player: Any) -> str:
    return str(notes(player).get("left_because", ""))


def takes_part(player: Any) -> bool:
    """Says whether the player is a subject whose tasks have not ended early."""
    return player.is_subject() and llm_bots.takes_part(player) and not left_because(player)


def awaits_results(player: Any) -> bool:
    """Says whether the player waits for the results. One who left before any decision does not."""
    return takes_part(player) or bool(notes(player).get("has_decided"))


def leave(player: Any, reason: str) -> None:
    """End the player's tasks."""
    player.left_because = notes(player)["left_because"] = reason
    if is_person(player):
        llm_bots.end_part(player, _ENDINGS[reason])
        return
    field = f"num_{llm_bots.seat_of(player.participant).first_kind}"
    for step in rounds.steps_of(player.session.config, Task.CONTESTS):
        if step.round_number >= player.round_number:
            group = player.in_round(step.round_number).group
            setattr(group, field, getattr(group, field) - 1)


def others_present(player: Any) -> Mapping[str, int]:
    """Gives the other members of the player's oTree group who have not left, by kind of seat."""
    if llm_bots.seats_have_changed(player):
        others = filter(takes_part, player.get_others_in_group())
        return Counter(llm_bots.seat_of(other.participant).kind for other in others)
    # The group's own counts spare a look at each member, of whom there may be thousands.
    own = llm_bots.seat_of(player.participant).kind
    return {
        kind: (player.group.field_maybe_none(f"num_{kind}") or 0) - (kind == own) for kind in KINDS
    }


def partners(player: Any) -> list[str] | None:
    """Gives the kinds of seat among which the player decides, or `None` for their oTree group."""
    if player.task == Task.CONTESTS:
        return None
    if player.task == Task.PREDICTIONS:
        return list(notes(player).get(f"predicted_{player.round_number}", []))
    if player.task != Task.MODELS:
        return ["baseline"] if player.task == Task.KNOWN else []
    seat = llm_bots.seat_of(player.participant)
    if player.is_subject() or not seat.cohort:
        return ["llm"]  # only machines are faced, and the column does not tell their kinds apart
    kinds: list[str] = [llm_bots.seat_of(each.participant).kind for each in subjects_facing(player)]
    return [*kinds, seat.kind] if player.step().contest.fixed_size > 2 else kinds


def quiz_excludes(player: Any) -> bool:
    rule = player.session.config["quiz_excludes"]
    return bool(rule == "everyone" or (rule == "people" and is_person(player)))
