"""Notes people who let a page time out, and does not wait for them until they are back.

Someone is `gone` if no browser was there, and `idle` if it was but they did not touch it. A
recruit is `silent` once a page without a timer has been closed for `llm_wait_seconds`.
"""

import logging
import time
from functools import cache, partial

from llm_bots.checks import Config
from llm_bots.journal import events, recording, seats, visitors
from llm_bots.journal.decisions import Note
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.database import under_lock
from llm_bots.otree_internals.hooks import timers, visits
from llm_bots.otree_internals.hooks.submissions import Left
from llm_bots.otree_internals.jobs import FOR_A_PERSON
from llm_bots.otree_internals.repairs import sockets
from llm_bots.otree_internals.sessions import config_of
from llm_bots.server.watch import holding_up, seconds_away, waiting_people
from llm_bots.settings.shared import wait_limit

logger = logging.getLogger("llm_bots")

#: The form field in which a page's script says that nobody has touched the page.
IDLE_FIELD = "llm_idle"
# Long enough to read the page's question whether they are still there.
_IDLE_SECONDS = 15


def note_leaving(page: Left) -> None:
    """Record whether a person was there or away, from the way in which their page ended."""
    seat = seats.find(page.participant.code)
    if seat is None or seat.kind != "human" or page.how == "advanced":
        return
    if page.how == "sent":
        note_return(seat)
        if page.is_decision and seat.left_on_page:
            seats.update(seat.participant_code, left_on_page=None)
    elif page.how == "server_timeout":
        absence = "idle" if sockets.is_connected(page.participant) else "gone"
        _note_absence(seat, absence)
        if page.is_decision and absence == "gone":
            _note_missed_decision(seat, page.page_index)
    elif not page.data.get(IDLE_FIELD):
        note_return(seat)
    elif page.is_decision:
        _note_absence(seat, "idle")


def _note_absence(seat: Seat, absence: str) -> None:
    if seat.absence != absence:
        seats.update(seat.participant_code, absence=absence)
        events.add(seat, "away", absence)


def _note_missed_decision(seat: Seat, page_index: int) -> None:
    seats.update(seat.participant_code, left_on_page=seat.left_on_page or page_index)


def note_silent_recruits() -> None:
    """Mark as silent the recruits who have had no page open for too long.

    Where nobody waits and no timer runs, nothing else would show that a recruit has left.
    """
    limit_of, clock_of = cache(lambda code: wait_limit(config_of(code))), cache(timers.clock)
    for seat in seats.recruits_at_play():
        code, session = seat.participant_code, seat.session_code
        if sockets.last_heard(code)[0] > time.time() - 1 or not (limit := limit_of(session)):
            continue
        if seconds_away(seat, clock_of(session)) >= limit:
            participant = participants.find(code)
            if timers.deadline(participant) is None and not participant.is_on_wait_page:
                _note_absence(seat, "silent")


def note_return(seat: Seat) -> None:
    if seat.absence:
        seats.update(seat.participant_code, absence="")
        events.add(seat, "back")


async def skip_those_who_are_away() -> None:
    """Turn the pages of absent people at once, for as long as a person is waiting for them."""
    awaited = await under_lock(lambda: list(filter(_is_awaited, seats.absent())), FOR_A_PERSON)
    for code in (seat.participant_code for seat in awaited):
        try:
            while await under_lock(partial(_skip_page, code), FOR_A_PERSON):
                pass
        except Exception:
            logger.exception("The page of participant %s, who is away, failed", code)


def _is_awaited(seat: Seat) -> bool:
    if timers.is_paused(seat.session_code):
        return False
    progress = participants.progress(seat.session_code)
    waiting = waiting_people(seats.of_cohort(seat), progress)
    there = [(other, seconds) for other, seconds in waiting if not other.absence]
    return seat.participant_code in holding_up(there, progress)


def _skip_page(code: str) -> bool:
    seat = seats.find(code)
    if not (seat and seat.absence and seat.state == "present" and _is_awaited(seat)):
        return False
    participant, since = participants.find(code), participants.progress_of(code).since or 0
    is_connected = sockets.is_connected(participant)
    if is_connected and timers.clock(seat.session_code).seconds_since(since) < _IDLE_SECONDS:
        return False
    page = visits.open_page(code)
    if not isinstance(page, visits.Shown) or (seats.find(code) or seat).state == "done":
        return False
    # A page without a timer is one that its author wants answered, but a recruit cannot wait.
    config = config_of(seat.session_code)
    if _waits(page, seat) if page.deadline else not _may_hold_up_recruits(seat, config):
        return False
    _turn(seat, page, "absent")
    return True


def _may_hold_up_recruits(seat: Seat, config: Config) -> bool:
    """Say whether `llm_wait_seconds` can apply to this seat."""
    return bool(wait_limit(config)) and visitors.any_among(seats.codes_in_cohort(seat))


def give_up_on(seat: Seat) -> None:
    """Turn a page that has no timer, as if one had run out."""
    code = seat.participant_code
    page = visits.open_page(code)
    if isinstance(page, visits.Shown) and not page.deadline:
        _note_absence(seat, "idle" if sockets.is_connected(participants.find(code)) else "gone")
        _turn(seats.find(code) or seat, page, "timeout")


def _turn(seat: Seat, page: visits.Shown, reason: str) -> None:
    code = seat.participant_code
    if page.form and page.is_decision and (reason == "absent" or seat.absence == "gone"):
        _note_missed_decision(seat, page.page_index)
    turn_without_a_decision(seat, page.page_index, reason)
    participants.reload_browser(code)
    visits.open_page(code)


def turn_without_a_decision(seat: Seat, page_index: int, reason: str) -> None:
    """Move a seat past this page, and record its decision as missing for that reason."""
    note = Note("missing", seat.model, missing_reason=reason)
    visits.submit(seat.participant_code, page_index, None, partial(recording.record, note=note))


def _waits(page: visits.Shown, seat: Seat) -> bool:
    """Say whether this timed page gives an absent person its whole time.

    Among people alone, a page that does not say so itself does, as in oTree.
    """
    if page.waits_for_the_absent is None:
        return seats.is_among_people_alone(seat)
    return page.waits_for_the_absent
