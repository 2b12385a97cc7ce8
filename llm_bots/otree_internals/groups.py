"""Writes and reads groups, in time proportional to their size."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from otree.common import get_models_module
from otree.constants import get_role, get_roles
from otree.database import db
from otree.models import BasePlayer, Participant
from sqlalchemy import and_, func, select

from llm_bots.checks import Config
from llm_bots.otree_internals.database import fetch
from llm_bots.otree_internals.hooks.schedules import pages_of
from llm_bots.otree_internals.position import Position
from llm_bots.otree_internals.repairs.transactions import without_a_trace


def set_groups(
    subsession: Any,
    matrix: Sequence[Sequence[Any]],
    roles: Sequence[Sequence[str]] | None = None,
) -> None:
    """Set groups from lists of players like `set_group_matrix`, but quickly for thousands.

    `roles` has the matrix's shape; without it, roles follow `id_in_group` as usual. Call it
    before anything is stored on the round's groups.
    """
    if sorted(p.id for row in matrix for p in row) != [p.id for p in subsession.get_players()]:
        raise ValueError("The matrix must hold every player of the subsession exactly once.")
    usual_roles = get_roles(subsession._Constants)
    groups = subsession.get_groups()
    for number in range(len(groups) + 1, len(matrix) + 1):
        groups.append(
            subsession._GroupClass().objects_create(
                subsession_id=subsession.id,
                session_id=subsession.session_id,
                round_number=subsession.round_number,
                id_in_subsession=number,
            )
        )
    db._db.flush()
    for row, players in enumerate(matrix):
        for column, player in enumerate(players):
            player.group_id = groups[row].id
            player.id_in_group = column + 1
            player._role = roles[row][column] if roles else get_role(usual_roles, column + 1)
    db._db.flush()
    for group in groups[len(matrix) :]:
        db.delete(group)
    db._db.flush()
    db.expire_all()


def first_round(session: Any, app: str, *, may_ask_the_app: bool = True) -> list[Position]:
    """Return where each participant sits in the app's first round, in their order."""
    numbers = {p.id: p.id_in_session for p in session.get_participants()}
    model = get_models_module(app).Player
    asks = may_ask_the_app and model.role is not BasePlayer.role
    with without_a_trace() if asks else nullcontext():
        positions = []
        for p in model.objects_filter(session_id=session.id, round_number=1):
            number, group = numbers[p.participant_id], p.group_id
            role = _role_of(p) if asks else p._role or ""
            positions.append(Position(number, group, role, p.id_in_group))
    return sorted(positions, key=lambda position: position.participant)


def _role_of(player: Any) -> str:
    """Return the role that an app's own `role` gives, or "" if that fails.

    It may be a method, and may rest on what is decided only in play.
    """
    try:
        return str((player.role() if callable(player.role) else player.role) or "")
    except Exception:
        return ""


def codes_in_group(player: Any) -> list[str]:
    model = type(player)
    members = model.objects_filter(group_id=player.group_id).join(Participant)
    return [code for (code,) in members.with_entities(Participant.code)]


def current(session: Any, app: str) -> dict[str, tuple[int, str]]:
    """Return the group's number and the role of everyone in this app, by participant code.

    Those who have not begun count as in the first app.
    """
    models, people = get_models_module(app), Participant.__table__
    players, teams = models.Player.__table__, models.Group.__table__
    is_now = and_(
        people.c.session_id == session.id,
        func.coalesce(people.c._current_app_name, session.config["app_sequence"][0]) == app,
        players.c.participant_id == people.c.id,
        players.c.round_number == func.coalesce(people.c._round_number, 1),
        teams.c.id == players.c.group_id,
    )
    rows = fetch(select([people.c.code, teams.c.id_in_subsession, players.c._role]).where(is_now))
    return {code: (number, role or "") for code, number, role in rows}


def memberships(session: Any) -> list[set[str]]:
    """Return the participant codes of every group in every round."""
    codes = {participant.id: participant.code for participant in session.get_participants()}
    members: dict[tuple[str, int], set[str]] = {}
    for app in session.config["app_sequence"]:
        model = get_models_module(app).Player
        rows = model.objects_filter(session=session)
        for participant, group in rows.with_entities(model.participant_id, model.group_id):
            members.setdefault((app, group), set()).add(codes[participant])
    return list(members.values())


def waits_for_everyone(config: Config) -> bool:
    return any(getattr(page, "wait_for_all_groups", False) for page in pages_of(config))
