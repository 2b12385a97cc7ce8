"""Lets a machine in a person's seat play only as far as someone needs it to.

The person can then be given their seat back with most of it still to play.
"""

from llm_bots.journal import seats
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.hooks import timers


def must_wait(participant_code: str, page_index: int) -> bool:
    """Tells whether to leave this page alone for now. Its timer stands still for as long."""
    seat = seats.find(participant_code)
    assert seat is not None
    now = timers.now(seat.session_code)
    waits = now < (seat.waits_until or 0) and not _is_needed(seat, page_index)
    if waits and not seat.paused_at:
        seats.update(participant_code, paused_at=now)
    elif seat.paused_at and not waits:
        timers.extend(participants.find(participant_code), now - seat.paused_at)
        seats.update(participant_code, paused_at=None)
    return waits


def _is_needed(seat: Seat, page_index: int) -> bool:
    """Tells whether a person has reached this page, or has begun with nobody to hand back to."""
    everyone = seats.rows.all(session_code=seat.session_code, cohort=seat.cohort, kind="human")
    people = [
        other.participant_code
        for other in everyone
        if other.state == "done" or (other.state == "present" and not other.absence)
    ]
    if not seat.can_hand_back:
        return bool(people) or not everyone
    return any(participants.progress_of(code).page_index >= page_index for code in people)
