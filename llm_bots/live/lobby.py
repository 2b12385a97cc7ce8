"""The waiting room of an online session. It fills one cohort at a time, in order of arrival."""

import re
import secrets
import time
from collections.abc import Sequence
from typing import Any

from llm_bots.checks import Config
from llm_bots.journal import seats, visitors
from llm_bots.journal.seats import Seat
from llm_bots.journal.visitors import Visitor
from llm_bots.live import endings, handover
from llm_bots.otree_internals import participants
from llm_bots.otree_internals.entrances import Notice

# The lobby's page asks every 2 s.
_PRESENT_SECONDS = 10
_SPARE_VISITORS = 1000
_ID = re.compile(r"[\w.@-]{1,100}", re.ASCII)


def admit(session: Any, request: Any) -> Notice | str | None:
    config = session.config
    if not config.get("llm_online"):
        return None
    query = request.query_params
    label = query.get("participant_label") or query.get("PROLIFIC_PID") or ""
    if label and not _ID.fullmatch(label):
        text = "The id in your link is not valid. Please open the study from where you found it."
        return Notice.saying("This link does not work", text, status=400)
    visitor_id = label or request.session.setdefault("llm_visitor", secrets.token_hex(8))
    visitor = visitors.find(session.code, visitor_id)
    if visitor is None:
        if len(visitors.of_session(session.code)) >= session.num_participants + _SPARE_VISITORS:
            text = "This study has closed."
            return Notice.saying("No places left", text, status=429)
        study, submission = (_id_or_blank(query.get(name)) for name in ("STUDY_ID", "SESSION_ID"))
        now = time.time()
        visitor = Visitor(session.code, visitor_id, label, study, submission, now, now, now)
        visitors.add(visitor)
    if visitor.status == "waiting":
        visitor = _wait(visitor, config)
    if visitor.status == "waiting":
        left = visitor.first_seen + config["llm_lobby_seconds"] - time.time()
        context = {"minutes": max(1, round(left / 60)), "fills": config["llm_lobby_then"] == "fill"}
        return Notice("Lobby", context, 202)
    return visitor.participant_code or endings.without_a_seat(visitor, config)


def _id_or_blank(text: str | None) -> str:
    return text if text and _ID.fullmatch(text) else ""


def _wait(visitor: Visitor, config: Config) -> Visitor:
    now = time.time()
    if now - visitor.last_seen > _PRESENT_SECONDS:
        visitor.present_since = now
    visitor.last_seen = now
    others = [
        v for v in visitors.of_session(visitor.session_code) if v.visitor_id != visitor.visitor_id
    ]
    here = surely_present([visitor, *others], now)
    vacancies: dict[int, list[Seat]] = {}
    for seat in seats.of_session(visitor.session_code):
        if seat.state == "open":
            vacancies.setdefault(seat.cohort, []).append(seat)
    fillable = [places for places in vacancies.values() if len(places) <= len(here)]
    is_overdue = now - visitor.first_seen >= config["llm_lobby_seconds"]
    if not vacancies:
        visitor.status = "surplus"
    elif fillable:
        _seat(here, fillable[0], config)
    elif is_overdue and config["llm_lobby_then"] == "fill":
        _seat(here, next(iter(vacancies.values())), config)
    elif is_overdue:
        visitor.status = "unmatched"
    visitors.save(visitor)
    return visitor


def surely_present(everyone: Sequence[Visitor], now: float) -> list[Visitor]:
    """Those who are waiting and have been heard from since the latest of them came, in order.

    Whoever closed the tab before the last arrival is thus never put in a group.
    """
    recent = [
        v for v in everyone if v.status == "waiting" and now - v.last_seen <= _PRESENT_SECONDS
    ]
    latest = max(visitor.present_since for visitor in recent)
    return sorted((v for v in recent if v.last_seen >= latest), key=lambda v: v.first_seen)


def _seat(here: Sequence[Visitor], places: Sequence[Seat], config: Config) -> None:
    for visitor, seat in zip(here, places, strict=False):
        visitor.status, visitor.participant_code = "seated", seat.participant_code
        visitors.save(visitor)
        participants.begin(participants.find(seat.participant_code), visitor.label)
    for seat in places[len(here) :]:
        handover.replace_person(seat, config)
