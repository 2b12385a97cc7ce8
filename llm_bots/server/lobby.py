"""The waiting room of an online session. It fills one cohort at a time, in order of arrival."""

import math
import time
from collections.abc import Sequence
from typing import Any

from llm_bots._base.clock import Clock
from llm_bots.checks import Config
from llm_bots.journal import seats, visitors
from llm_bots.journal.seats import Seat
from llm_bots.journal.visitors import Visitor
from llm_bots.otree_internals import entrances, participants, resets, sockets, timers
from llm_bots.otree_internals.entrances import Notice
from llm_bots.seating import standing
from llm_bots.server import handover, leavers
from llm_bots.settings.shared import DEFAULTS


def wait(visitor: Visitor, session: Any, own_seat: Any = None) -> Notice | None:
    """Seat the visitor or turn them away if that is due. Otherwise gives the lobby's page."""
    config, clock = DEFAULTS | session.config, timers.clock(session.code)
    if not visitor.is_in_lobby(clock):
        visitor.present_since = time.time()
    visitor.last_seen = time.time()
    left = config["llm_lobby_seconds"] - clock.seconds_since(visitor.first_seen)
    left += visitor.seconds_added or 0
    if own_seat:
        _take_own_seat(visitor, own_seat)
    elif not clock.is_paused:
        _look_for_a_seat(visitor, session, is_overdue=left <= 0)
    visitors.save(visitor)
    if visitor.status != "waiting":
        return None
    context = {"seconds": max(0, math.ceil(left)), "is_paused": clock.is_paused}
    context["fills"] = config["llm_lobby_then"] == "fill" and bool(_vacancies(session.code))
    return Notice("Lobby", context, 202)


def _take_own_seat(visitor: Visitor, participant: Any) -> None:
    """They came by one seat's link, which is open to whoever has it, as in oTree."""
    seat = seats.find(participant.code)
    if seat and seat.first_kind == "human" and participant.label in (None, "", visitor.label):
        _give(visitor, participant)
    else:
        visitor.status = "surplus"


def _look_for_a_seat(visitor: Visitor, session: Any, *, is_overdue: bool) -> None:
    config = DEFAULTS | session.config
    vacancies = _vacancies(session.code) if config["llm_online"] else []
    free = None if config["llm_online"] else entrances.next_for_links(session, visitor.label)
    # A seat is taken from someone who may yet return only if there is a need.
    spare = leavers.spare_seats(session, only_if_missed=bool(vacancies or free))
    if vacated := next((seat for seat, is_free_now in spare if is_free_now), None):
        _give(visitor, leavers.vacate(vacated))
    elif free:
        _give(visitor, free)
    elif vacancies:
        _form_a_cohort(visitor, vacancies, config, is_overdue=is_overdue)
    elif is_overdue or not spare:
        visitor.status = "surplus"


def _vacancies(session_code: str) -> list[list[Seat]]:
    by_cohort: dict[int, list[Seat]] = {}
    for seat in seats.of_session(session_code):
        if seat.state == "open":
            by_cohort.setdefault(seat.cohort, []).append(seat)
    return list(by_cohort.values())


def _form_a_cohort(
    visitor: Visitor, vacancies: list[list[Seat]], config: Config, *, is_overdue: bool
) -> None:
    everyone = visitors.of_session(visitor.session_code)
    others = [other for other in everyone if other.visitor_id != visitor.visitor_id]
    here = surely_present([visitor, *others], timers.clock(visitor.session_code))
    fillable = [places for places in vacancies if len(places) <= len(here)]
    if not fillable and is_overdue and config["llm_lobby_then"] == "fill":
        fillable = vacancies
    if fillable:
        for each, seat in zip(here, fillable[0], strict=False):
            _give(each, participants.find(seat.participant_code))
        for seat in fillable[0][len(here) :]:
            handover.replace_person(seat, config)
    elif is_overdue:
        visitor.status = "unmatched"


def surely_present(everyone: Sequence[Visitor], clock: Clock) -> list[Visitor]:
    """Those who are waiting and have been heard from since the latest of them came, in order.

    Whoever closed the tab before the last arrival is thus never put in a group.
    """
    recent = [v for v in everyone if v.status == "waiting" and v.is_in_lobby(clock)]
    # Nobody was heard from during an outage, and any of them may have left in it.
    outages = [stop.ended_at for stop in clock.stops if stop.ended_at]
    latest = max([*(visitor.present_since for visitor in recent), *outages])
    return sorted((v for v in recent if v.last_seen >= latest), key=lambda v: v.first_seen)


def _give(visitor: Visitor, participant: Any) -> None:
    visitor.status, visitor.participant_code = "seated", participant.code
    visitors.save(visitor)
    if not participants.has_begun(participant):
        visitors.keep_snapshot(visitor, resets.snapshot(participant))
    participants.begin(participant, visitor.label)
    # They have yet to open their first page, and must not seem to have left it.
    sockets.note_heard_from(participant.code)


def count_as_come(seat: Seat) -> Seat:
    """Someone who is on their way from the lobby to this seat has come, and is owed the fee."""
    return standing.record_coming(seat) if leavers.is_on_the_way(seat) else seat
