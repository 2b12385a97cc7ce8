"""Decides who meets whom where groups form by arrival.

Left alone, machines would all arrive first and meet each other, in an order that their
providers' speed decides.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, islice
from typing import Any

from llm_bots._base.draws import rng
from llm_bots.errors import SettingError
from llm_bots.journal import seats
from llm_bots.otree_internals.hooks import arrivals
from llm_bots.otree_internals.hooks.arrivals import Method
from llm_bots.otree_internals.position import Position
from llm_bots.seating.rule import SeatRule
from llm_bots.settings.shared import is_balanced

# An app's own method may turn a group down, and is then offered others.
_MAX_OFFERS = 200


def check(app: str, rule: SeatRule) -> None:
    """Refuse a rule for seats that needs groups or roles which this app does not fix."""
    others = "all, participants (2-8,11) or share:0.5"
    if (rule.role or rule.per_group) and not arrivals.places(app):
        problem = f"{app} groups by arrival and has no PLAYERS_PER_GROUP. Set it, or use {others}."
        raise SettingError.about("llm_seats", rule.setting, problem)
    if rule.role and (arrivals.has_own_method(app) or not any(arrivals.places(app))):
        problem = f"{app} groups by arrival and deals its own roles. Use per-group:N, {others}."
        raise SettingError.about("llm_seats", rule.setting, problem)


def positions(app: str, num_seats: int) -> list[Position]:
    """Return the places that participants get if they arrive in the order of their numbers."""
    roles = arrivals.places(app) or [""] * num_seats
    roles = [""] * len(roles) if arrivals.has_own_method(app) else roles
    places = (divmod(number, len(roles)) for number in range(num_seats))
    return [Position(n, group, roles[at], at + 1) for n, (group, at) in enumerate(places, start=1)]


def must_wait(session_code: str, behind: Iterable[str]) -> bool:
    """Say whether grouping must wait for machines that are still on their way.

    With no people, groups form once all are here, so that a seed gives the same ones.
    """
    if seats.count_first_kinds(session_code)["human"]:
        return False
    return any((seat := seats.find(code)) and seat.state == "ready" for code in behind)


def form_group(app: str, waiting: list[Any], method: Method) -> list[Any] | None:
    """Pick a group from the waiting players with the planned mix of people and machines."""
    session = waiting[0].session
    of = {"session_code": session.code, "ending": "turned_away"}
    turned_away = set(seats.rows.values("participant_code", **of))
    if not (waiting := [p for p in waiting if p.participant.code not in turned_away]):
        return None
    # By the seats as they were planned, so a replacement fills a person's place.
    counts = seats.count_first_kinds(session.code)
    num_seats, num_machines = counts.total(), counts.total() - counts["human"]
    if not num_machines:
        return method(waiting)
    if num_machines == num_seats:
        return method(sorted(waiting, key=lambda player: player.participant_id))
    rule = SeatRule.parse(session.config["llm_seats"], num_seats, session.config["seed"])
    roles = arrivals.places(app)
    taken = _machines_places(rule, roles, len(waiting[0].subsession.get_groups()))
    # The rule may have been meant for another app of the sequence.
    has_several = is_balanced(session.config) and "," in session.config["llm_model"]
    if not taken or num_machines * len(roles) != len(taken) * num_seats:
        group = method(waiting)
        may_reorder = has_several and not arrivals.has_own_method(app)
        return (
            _machines_as_planned(group, session.config["seed"]) if group and may_reorder else group
        )
    people: list[Any] = []
    machines: list[Any] = []
    for player in sorted(waiting, key=arrivals.waiting_since):
        (machines if _is_a_machine(player) else people).append(player)
    if has_several:
        machines = _planned_first(machines, taken, len(roles))
    return _mixed_group(people, machines, taken, len(roles), method)


def _planned_first(machines: list[Any], taken: set[int], size: int) -> list[Any]:
    """Put first the machines that were planned for these places, over which models balance.

    The list is empty while such a machine is still on its way.
    """
    planned = {_planned_place(player, size): player for player in reversed(machines)}
    if machines and (lacking := taken - planned.keys()):
        for seat in map(seats.find, arrivals.behind(machines[0].participant)):
            if seat and seat.state == "ready" and (seat.id_in_session - 1) % size in lacking:
                return []
    first = [planned[place] for place in sorted(taken) if place in planned]
    return [*first, *(player for player in machines if player not in first)]


def _is_a_machine(player: Any) -> bool:
    seat = seats.find(player.participant.code)
    return bool(seat and seat.first_kind != "human")


def _planned_place(player: Any, size: int) -> int:
    return int(player.participant.id_in_session - 1) % size


def _machines_as_planned(group: list[Any], seed: int) -> list[Any]:
    """Move a group's machines to their planned places, and leave people in theirs.

    Otherwise the quickest model would always lead.
    """
    machines = sorted(filter(_is_a_machine, group), key=lambda player: player.participant_id)
    rng(seed, "arrivals", *(one.participant.id_in_session for one in machines)).shuffle(machines)
    planned = iter(sorted(machines, key=lambda player: _planned_place(player, len(group))))
    return [next(planned) if player in machines else player for player in group]


def _machines_places(rule: SeatRule, roles: Sequence[str], groups_before: int) -> set[int]:
    """Return the places in the next group that go to machines, counted from 0."""
    if rule.role:
        return {place for place, role in enumerate(roles) if role.lower() == rule.role.lower()}
    # The places rotate from group to group, so machines take each role equally often.
    first = groups_before * rule.per_group
    return {place % len(roles) for place in range(first, first + rule.per_group) if roles}


def _mixed_group(
    people: list[Any], machines: list[Any], taken: set[int], size: int, method: Method
) -> list[Any] | None:
    offers = (
        (list(some_people), list(some_machines))
        for some_people in combinations(people, size - len(taken))
        for some_machines in combinations(machines, len(taken))
    )
    for some_people, some_machines in islice(offers, _MAX_OFFERS):
        offer = [(some_machines if place in taken else some_people).pop(0) for place in range(size)]
        if group := method(offer):
            return group
    # Too few for a whole group, but an app may let go those who have waited too long.
    return method(people[: size - len(taken)]) if people else None
