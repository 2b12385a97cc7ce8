"""Recognizes a browser at a room's or a session's link, and decides where it goes."""

import re
import secrets
import time
from typing import Any

from llm_bots.journal import seats, visitors
from llm_bots.journal.sessions import earlier_in, note_room_left
from llm_bots.journal.visitors import Visitor
from llm_bots.language import gettext
from llm_bots.otree_internals import participants, sessions
from llm_bots.otree_internals.access.entrances import Arrival, Notice
from llm_bots.otree_internals.hooks import timers
from llm_bots.otree_internals.repairs import sockets
from llm_bots.seating import standing
from llm_bots.server import endings, lobby, vacancies
from llm_bots.settings.shared import recruits_online

_SPARE_VISITORS = 1000
# After this, a recruit of an unknown study is more likely early for the next session than late.
_CLOSED_SECONDS = 86_400
_ID = re.compile(r"[\w.@-]{1,100}", re.ASCII)


def admit(arrival: Arrival) -> Notice | str | None:
    """Return a page for the arrival, the code of their seat, or `None` to leave it to oTree."""
    recruit = arrival.recruitment_id
    has_lobby = arrival.session and arrival.session.config.get("llm_online")
    label = arrival.query.get("participant_label", "")
    if (recruit or has_lobby) and not all(map(_ID.fullmatch, filter(None, (recruit, label)))):
        text = gettext(
            "The id in your link is not valid. Please open the study from where you found it."
        )
        return Notice.saying(gettext("This link does not work"), text, status=400)
    visitor = _known(arrival)
    if visitor is None and (recruit or has_lobby) and (session := _came_for(arrival)):
        if len(visitors.of_session(session.code)) >= session.num_participants + _SPARE_VISITORS:
            return Notice.saying(
                gettext("No places left"), gettext("The study has closed."), status=429
            )
        visitor = _new(arrival, session.code)
    if visitor is None:
        return None
    session = sessions.find(visitor.session_code)
    is_waiting = visitor.status == "waiting"
    if is_waiting and (lobby_page := lobby.wait(visitor, session, arrival.participant)):
        return lobby_page
    standing.turn_away_if_late(visitor)
    if visitor.status == "seated":
        sockets.note_heard_from(visitor.participant_code)
        seat = seats.find(visitor.participant_code)
        is_first_visit = session is arrival.session and seat and not seat.came_at
        # Without a lobby, oTree finds the seat by its label, and adds what REST has sent for it.
        return None if is_first_visit and not has_lobby else visitor.participant_code
    if visitor.status == "surplus" and not visitor.label:
        visitors.rows.delete(session_code=visitor.session_code, visitor_id=visitor.visitor_id)
        return endings.no_place_left()
    return endings.without_a_seat(visitor)


def _known(arrival: Arrival) -> Visitor | None:
    """Find their visit to this session, or else to an earlier one of the room and the study."""
    label, cookie = arrival.query.get("participant_label"), arrival.cookies.get("llm_visitor")
    visitor_id = arrival.recruitment_id or label or cookie or ""
    if not _ID.fullmatch(visitor_id):
        return None
    here = arrival.session and visitors.find(arrival.session.code, visitor_id)
    if here or not arrival.room:
        return here or None
    study = _id_or_blank(arrival.query.get("STUDY_ID"))
    for earlier in visitors.to_room(arrival.room, visitor_id):
        # A desk's label and a browser's cookie serve for one person after another.
        is_same = arrival.recruitment_id or arrival.query.get("llm_visit") == str(earlier.visit)
        is_same = is_same or (not arrival.session and earlier.status in ("waiting", "closed"))
        if is_same and not (study and earlier.study_id and study != earlier.study_id):
            return earlier
    return None


def _came_for(arrival: Arrival) -> Any:
    """Return the room's session, or an earlier one if a recruit's study closed with that."""
    current, study = arrival.session, _id_or_blank(arrival.query.get("STUDY_ID"))
    if not (arrival.recruitment_id and arrival.room) or arrival.participant:
        return current
    studies = visitors.studies(current.code) if current else set()
    if current and (not study or study in studies):
        return current
    earlier = earlier_in(arrival.room)
    theirs = next((row for row in earlier if study in visitors.studies(row.session_code)), None)
    if current:
        # A script may put one session after another in a room, for the same study.
        is_over = theirs and (theirs.was_closed or studies)
        session = sessions.find(theirs.session_code) if theirs and is_over else current
        is_another = session.config["app_sequence"] != current.config["app_sequence"]
        return session if is_another else current
    recent = (row for row in earlier if time.time() - row.left_room_at < _CLOSED_SECONDS)
    theirs = theirs or next(recent, None)
    session = theirs and sessions.find(theirs.session_code)
    # In any other room, people may gather before their session is made, as in oTree.
    return session if session and recruits_online(session.config) else None


def _new(arrival: Arrival, session_code: str) -> Visitor:
    query, now = arrival.query, time.time()
    label = query.get("participant_label", "")
    visitor_id = arrival.recruitment_id or label
    visitor_id = visitor_id or arrival.cookies.setdefault("llm_visitor", secrets.token_hex(8))
    ids = (_id_or_blank(query.get(name)) for name in ("STUDY_ID", "SESSION_ID"))
    study, submission = ids
    visitor = Visitor(session_code, visitor_id, label, study, submission, now, now, now)
    visitor.room, visitor.is_at_a_desk = arrival.room, not (arrival.recruitment_id or study)
    visitors.add(visitor)
    return visitor


def _id_or_blank(text: str | None) -> str:
    return text if text and _ID.fullmatch(text) else ""


def when_full(session: Any) -> Any:
    """Return a participant for someone who finds no seat free, or else a page that says so.

    They get a seat that the lab opened for a latecomer, if it has missed nothing yet.
    """
    seated = seats.of_session(session.code)
    if spare := vacancies.opened_in_vain(seated, participants.progress(session.code)):
        participant = participants.find(spare[0])
        timers.restart(participant)
        return participant
    is_late = any(seat.first_kind == "human" and not seat.came_at for seat in seated)
    return endings.too_late() if is_late else endings.no_place_left()


def close_lobby(session: Any, room: str, was_closed: bool) -> None:
    """Close the lobby with its room. Those who are waiting are turned away, with their fee."""
    note_room_left(session.code, room, was_closed=was_closed)
    lobby.settle(session, is_closing=True)
