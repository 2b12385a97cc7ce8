"""Decides which of a session's several models takes each seat."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import cycle
from typing import Any

from llm_bots._base.draws import rng
from llm_bots.checks import Config
from llm_bots.journal import seats
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import groups
from llm_bots.otree_internals.hooks import arrivals
from llm_bots.otree_internals.position import Position
from llm_bots.seating import by_arrival
from llm_bots.seating.balance import balanced
from llm_bots.settings.shared import is_balanced


def game_positions(session: Any, *, has_begun: bool = False) -> dict[int, Position]:
    """Return each participant's position in the first app that has roles, or else groups."""
    found = []
    for app in session.config["app_sequence"]:
        is_to_form = arrivals.groups_by_arrival(app) and not has_begun
        found.append(
            by_arrival.positions(app, session.num_participants)
            if is_to_form
            else groups.first_round(session, app)
        )
    with_roles = [each for each in found if len({position.role for position in each}) > 1]
    with_groups = [each for each in found if 1 < len({p.group for p in each}) < len(each)]
    return {position.participant: position for position in (with_roles or with_groups or found)[0]}


def deal_models(session: Any, models: Sequence[str], numbers: Collection[int]) -> dict[int, str]:
    """Return the model of each of these participants, by their number."""
    ordered = sorted(numbers)
    if not (ordered and _is_drawn(session.config, models)):
        return dict(zip(ordered, cycle(models)))
    positions = game_positions(session)
    traits = [(positions[number].part, positions[number].group) for number in ordered]
    kinds = balanced(traits, len(models), rng(session.config["seed"], "models", ordered[0]))
    return {number: models[kind] for number, kind in zip(ordered, kinds, strict=True)}


def model_in_place_of(seat: Seat, session: Any, models: Sequence[str]) -> str:
    """Choose the model that takes over a person's seat.

    It is the one that has least of the seat's role, then of its group, then of all seats.
    """
    if not _is_drawn(session.config, models):
        return models[(seat.id_in_session - 1) % len(models)]
    positions = game_positions(session, has_begun=True)
    own = positions[seat.id_in_session]
    held = [
        (other.model, positions[other.id_in_session])
        for other in seats.of_session(session.code)
        if not other.is_extra
    ]
    tallies = [
        Counter(model for model, position in held if position.part == own.part),
        Counter(model for model, position in held if position.group == own.group),
        Counter(model for model, _ in held),
    ]
    drawn = rng(session.config["seed"], "stand-in", seat.id_in_session).sample(models, len(models))
    return min(drawn, key=lambda model: [tally[model] / models.count(model) for tally in tallies])


def _is_drawn(config: Config, models: Sequence[str]) -> bool:
    return len(set(models)) > 1 and is_balanced(config)
