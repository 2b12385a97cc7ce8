"""Runs the waiting room of an online session, as `seating.admission` decides."""

import math
import time
from collections.abc import Collection
from typing import Any

from llm_bots._base.clock import Clock
from llm_bots.checks import Config
from llm_bots.journal import seats, visitors
from llm_bots.journal.seats import Seat
from llm_bots.journal.visitors import Visitor
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.access import entrances
from llm_bots.otree_internals.access.entrances import Notice
from llm_bots.otree_internals.hooks import resets, timers
from llm_bots.otree_internals.repairs import sockets
from llm_bots.seating import admission, standing
from llm_bots.seating.admission import Guest, Outcome, Rules
from llm_bots.server import handover, leavers, vacancies
from llm_bots.settings.shared import DEFAULTS


def wait(visitor: Visitor, session: Any, own_seat: Any = None) -> Notice | None:
    """Note that the visitor is here, and seat them if possible.

    Return the lobby's page if they must wait on.
    """
    config, clock, now = DEFAULTS | session.config, timers.clock(session.code), time.time()
    if not visitor.is_in_lobby(clock):
        visitor.present_since = now
    visitor.last_seen = now
    visitors.save(visitor)
    if not (own_seat or config["llm_online"]):
        own_seat = entrances.labelled(session, visitor.label)
    if _is_shut_out(visitor, entrances.room_of(session)) or not own_seat:
        settle(session)
    else:
        _take_own_seat(visitor, own_seat)
    vars(visitor).update(vars(visitors.find(session.code, visitor.visitor_id)))
    if visitor.status != "waiting":
        return None
    left = max(0, math.ceil(_deadline(visitor, config, clock) - clock.now()))
    is_open = any(seat.state == "open" for seat in seats.of_session(session.code))
    context = {
        "seconds": left,
        "is_paused": clock.is_paused,
        "visit": visitor.visit,
        "clock": f'<strong id="countdown" role="timer">{left // 60}:{left % 60:02}</strong>',
        "fills": config["llm_lobby_then"] == "fill" and is_open,
    }
    return Notice("Lobby", context, 202)


def settle(session: Any, due: Collection[str] = (), *, is_closing: bool = False) -> Outcome:
    """Seat or turn away each visitor whose turn it is. `due` has the seats whose time is up."""
    config, clock = DEFAULTS | session.config, timers.clock(session.code)
    waiting = {v.visitor_id: v for v in visitors.waiting(session.code) if v.is_in_lobby(clock)}
    room = "" if is_closing else entrances.room_of(session)
    guests = [
        Guest(
            v.visitor_id,
            first_seen=clock.at(v.first_seen),
            present_since=clock.at(v.present_since),
            last_seen=clock.at(v.last_seen),
            deadline=_deadline(v, config, clock),
            is_shut_out=_is_shut_out(v, room),
        )
        for v in waiting.values()
    ]
    if clock.is_paused or is_closing:
        guests = [guest for guest in guests if guest.is_shut_out]
    if not guests:
        return Outcome()
    rules = Rules(
        visitors.PRESENT_SECONDS,
        fills=config["llm_online"] and config["llm_lobby_then"] == "fill",
        replaces=bool(config["llm_replace_after"]),
        resumed_at=max((clock.at(stop.started_at) for stop in clock.stops), default=-math.inf),
    )
    outcome = admission.decide(guests, vacancies.by_cohort(session, due), rules, clock.now())
    for guest, code in outcome.seated.items():
        _give(waiting[guest], leavers.emptied(code))
    for code in outcome.filled:
        seat = seats.find(leavers.emptied(code).code)
        assert seat is not None
        handover.replace_person(seat, config)
    for guest, why in outcome.refused.items():
        waiting[guest].status = why
        visitors.save(waiting[guest])
    return outcome


def _deadline(visitor: Visitor, config: Config, clock: Clock) -> float:
    seconds: int = config["llm_lobby_seconds"] + (visitor.seconds_added or 0)
    return clock.at(visitor.first_seen) + seconds


def _is_shut_out(visitor: Visitor, room: str) -> bool:
    """Say whether the visitor came by another room than `room`, where the session is now."""
    return bool(visitor.room) and visitor.room != room


def _take_own_seat(visitor: Visitor, participant: Any) -> None:
    """Seat a visitor who came by one seat's link. As in oTree, whoever has it may use it."""
    seat = seats.find(participant.code)
    if seat and seat.first_kind == "human" and participant.label in (None, "", visitor.label):
        _give(visitor, participant)
    else:
        visitor.status = "surplus"
        visitors.save(visitor)


def _give(visitor: Visitor, participant: Any) -> None:
    visitor.status, visitor.participant_code = "seated", participant.code
    visitors.save(visitor)
    if not participants.has_begun(participant):
        visitors.keep_snapshot(visitor, resets.snapshot(participant))
    elif not participant.label:
        timers.restart(participant)  # the lab has opened the seat, and its time has been running
    participants.begin(participant, visitor.label)
    # They have yet to open their first page, and must not seem to have left it.
    sockets.note_heard_from(participant.code)


def count_as_come(seat: Seat) -> Seat:
    """Record someone who is on their way from the lobby as come, so they are owed the fee."""
    return standing.record_coming(seat) if leavers.is_on_the_way(seat) else seat
