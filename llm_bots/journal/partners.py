"""Works out whom a decision is made among: the column `partners`."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from sqlalchemy import and_, bindparam, case, func, or_, select

from llm_bots.journal import decisions, seats
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import fields
from llm_bots.otree_internals.database import fetch, metadata
from llm_bots.settings.games import game

#: The endings of people who have a place in a group, but take no further part.
_GONE = ("never_came", "declined", "screened_out", "left", "turned_away")


def of(seat: Seat, app: str, player: Any) -> str | None:
    """Gives `people`, `machines`, `mixed` or `none`, or `None` if the app leaves it open."""
    hooks = game(app)
    if hooks.group_of and not hooks.partners:
        return None  # it has said that oTree's groups are not those who meet
    kinds = hooks.partners(player) if hooks.partners else None
    are_people = {k == "human" for k in (_in_group(seat, app, player) if kinds is None else kinds)}
    if len(are_people) != 1:
        return "mixed" if are_people else "none"
    return "people" if True in are_people else "machines"


def _in_group(seat: Seat, app: str, player: Any) -> Iterable[str]:
    """Says who holds each other place, and who held it for any decision of this round."""
    if not _meet(app):
        return []
    among_machines = seat.kind != "human" and not seat.cohort
    if among_machines and player.id_in_group > 1:
        return [seat.kind]
    place = {"own_group": player.group_id, "own_player": player.id}
    if among_machines:
        return [seat.kind] if fetch(_any_other(player.__table__), **place) else []
    rows = fetch(_others(player.__table__), **place, own_app=app)
    present = [kind for kind, ending, _ in rows if kind != "human" or ending not in _GONE]
    return [*present, *(earlier for *_, earlier in rows if earlier)]


@cache
def _meet(app: str) -> bool:
    return fields.has_meetings(app) or fields.has_group_size(app)


def _is_other(players: Any) -> Any:
    return and_(
        players.c.group_id == bindparam("own_group"), players.c.id != bindparam("own_player")
    )


@cache
def _any_other(players: Any) -> Any:
    return select([players.c.id]).where(_is_other(players)).limit(1)


@cache
def _others(players: Any) -> Any:
    people = metadata.tables["otree_participant"]
    seat, decision = seats.rows.table.c, decisions.rows.table.c
    has_changed = or_(seat.stint > 0, func.coalesce(seat.ending, "") != "", seat.absence != "")
    in_this_round = and_(
        has_changed,
        decision.participant_code == seat.participant_code,
        decision.app == bindparam("own_app"),
        decision.round_number == players.c.round_number,
        decision.is_decision,
        decision.decided_by != "missing",
    )
    joined = (
        players.join(people, people.c.id == players.c.participant_id)
        .join(seats.rows.table, seat.participant_code == people.c.code)
        .outerjoin(decisions.rows.table, in_this_round)
    )
    # As `Seat.has_left`.
    has_missed = and_(seat.left_on_page.isnot(None), seat.absence != "")
    has_left = or_(has_missed, seat.absence == "silent")
    ending = case([(has_left, "left")], else_=seat.ending)
    columns = [seat.kind, ending, decision.seat]
    return select(columns).select_from(joined).where(_is_other(players)).distinct()
