"""Gives a recruit's seat to the next recruit, if they leave before anything depends on them."""

import json
from typing import Any

from llm_bots.journal import decisions, events, messages, seats, visitors
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.hooks import resets, timers
from llm_bots.seating import standing


def is_on_the_way(seat: Seat) -> bool:
    """Say whether the seat's person is still in the lobby, and has yet to open a page."""
    visitor = None if seat.came_at else visitors.find_by_participant(seat.participant_code)
    return bool(visitor and visitor.is_in_lobby(timers.clock(seat.session_code)))


def is_dispensable(seat: Seat) -> bool:
    """Say whether nothing depends on the seat's person. Once something does, record that."""
    if is_needed := is_relied_on(seat):
        visitors.drop_snapshot(seat.participant_code)
    return not is_needed


def is_relied_on(seat: Seat) -> bool:
    participant = participants.find(seat.participant_code)
    ending = standing.ending_of(seat, participant)
    # In a plain app every form counts as a decision, even that of someone who declines.
    has_decided = ending != "declined" and decisions.was_asked(seat.participant_code)
    # What others have decided or written may have been shown to them, and be why they left.
    index = participants.page_index(participant)
    is_strict = ending not in (None, "left") or decisions.any_in_cohort_before(seat, index)
    return (
        ending == "finished"
        or has_decided
        or messages.any_in_cohort_up_to(seat, index)
        or resets.has_passed_a_wait_page(participant, only_if_it_computes=not is_strict)
    )


def emptied(participant_code: str) -> Any:
    """Return the seat's participant, after removing any recruit who still holds it."""
    seat = seats.find(participant_code)
    is_held = seat and visitors.has_snapshot(seat.session_code, participant_code)
    return _vacate(seat) if seat and is_held else participants.find(participant_code)


def _vacate(seat: Seat) -> Any:
    """End the person's part, and return the participant as they were before anyone came."""
    code = seat.participant_code
    participant, visitor = participants.find(code), visitors.find_by_participant(code)
    assert visitor is not None
    ending = standing.ending_of(seat, participant) or ("left" if seat.came_at else "never_came")
    standing.record_ending(seat, ending)
    answers = {page: answer for page, answer in decisions.answers_of(code).items() if answer}
    events.add(seat, "seat_reused", json.dumps(answers, ensure_ascii=False))
    visitor.status, visitor.ending = "vacated", ending
    visitors.save(visitor)
    snapshot = visitors.drop_snapshot(code)
    seats.remove(code)
    resets.restore(participant, snapshot)
    place = (participant.code, seat.session_code, seat.id_in_session)
    fresh = Seat(
        *place, role=seat.role, cohort=seat.cohort, has_help=seat.has_help, is_traced=seat.is_traced
    )
    seats.add([fresh])
    standing.note_change(fresh)
    return participant
