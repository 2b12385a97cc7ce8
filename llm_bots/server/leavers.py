"""A recruit's seat goes to the next recruit, if they leave before anything depends on them."""

import json
from typing import Any

from llm_bots.journal import decisions, events, messages, seats, visitors
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import participants, requests, resets, sockets, timers
from llm_bots.seating import standing
from llm_bots.settings.shared import DEFAULTS

# After this long without a page open, or once one has closed, a newcomer is asked to wait and see.
_MAYBE_GONE_SECONDS = 5


def note_dependence(participant: Any) -> None:
    visitors.drop_snapshot(participant.code)


def spare_seats(session: Any, *, only_if_missed: bool) -> list[tuple[Seat, bool]]:
    """The seats whose person seems to have left, each with whether it can be given away now.

    `only_if_missed` leaves out those whose cohort has no other person to play with.
    """
    away_seconds = (DEFAULTS | session.config)["llm_away_seconds"]
    clock, found = timers.clock(session.code), []
    for code in visitors.with_snapshots(session.code):
        seat, participant = seats.find(code), participants.find(code)
        if seat is None or seat.kind != "human":
            continue
        has_ended = standing.ending_of(seat, participant) is not None
        # Their own request may be queuing behind this one.
        silence = clock.at(requests.received_at()) - clock.at(sockets.last_heard_from(participant))
        is_silent = silence >= min(_MAYBE_GONE_SECONDS, away_seconds)
        if not (has_ended or is_silent or sockets.has_closed_their_page(participant)):
            continue
        if _is_relied_on(seat, participant):
            note_dependence(participant)
        elif not only_if_missed or _has_company(seat):
            is_away = silence >= away_seconds and not is_on_the_way(seat)
            found.append((seat, has_ended or is_away))
    return found


def is_on_the_way(seat: Seat) -> bool:
    """Whether its person still counts as in the lobby, and has yet to open their first page."""
    visitor = None if seat.came_at else visitors.find_by_participant(seat.participant_code)
    return bool(visitor and visitor.is_in_lobby(timers.clock(seat.session_code)))


def _is_relied_on(seat: Seat, participant: Any) -> bool:
    ending = standing.ending_of(seat, participant)
    # In a plain app every form counts as a decision, even that of someone who declines.
    has_decided = ending != "declined" and decisions.was_asked(seat.participant_code)
    return (
        ending == "finished"
        or has_decided
        or messages.has_sent(seat.participant_code)
        or resets.has_passed_a_wait_page(participant, only_if_it_computes=ending is None)
    )


def _has_company(seat: Seat) -> bool:
    others = (s for s in seats.of_cohort(seat) if s.participant_code != seat.participant_code)
    return any(other.state == "present" for other in others)


def vacate(seat: Seat) -> Any:
    """End its person's part, and give the participant as they were before anyone came."""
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
