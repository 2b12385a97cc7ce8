"""Gathers what the experimenter's console shows."""

import time
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from llm_bots import checks
from llm_bots._base.clock import Clock
from llm_bots._base.environment import named_model
from llm_bots.checks import Config
from llm_bots.journal import activity, calls, events, seats, visitors
from llm_bots.journal.activity import Activity
from llm_bots.journal.seats import Seat
from llm_bots.otree_internals import groups, participants
from llm_bots.otree_internals.hooks import schedules, timers
from llm_bots.otree_internals.participants import PageProgress
from llm_bots.seating import standing
from llm_bots.server import alerts, intercom
from llm_bots.server.charts import charts
from llm_bots.server.controls import CAPS
from llm_bots.settings import baselines
from llm_bots.settings.games import game
from llm_bots.settings.shared import DEFAULTS

_SHOWN_MESSAGES = 10


def state(session: Any) -> dict[str, Any]:
    config, clock = DEFAULTS | session.config, timers.clock(session.code)
    seated, progress = seats.of_session(session.code), participants.progress(session.code)
    usage, open_calls = calls.by_seat(session.code), intercom.open_calls(session.code)
    awaited = activity.awaited_calls(session.code, progress)
    failed = activity.failed_calls(session.code)
    default_model = named_model() or baselines.default_for(config["app_sequence"])
    outages = [stop for stop in clock.stops if stop.cause != "pause"]
    grouped: dict[str, tuple[int, str]] = {}
    for app in config["app_sequence"]:
        grouped |= groups.current(session, app)
    round_in_words = cache(partial(_round_in_words, config))
    rows = []
    for seat in seated:
        code, place = seat.participant_code, progress[seat.participant_code]
        row = _row(seat, place, usage.get(code), clock)
        row["error"] = _trouble(seat, awaited.get(code), failed.get(code))
        row["group"], row["role"] = grouped.get(code, (0, ""))
        row["progress"] = round_in_words(place.app, place.round_number) if place.app else ""
        rows.append(row)
    return {
        "alerts": alerts.current(seated, progress, config, clock, awaited),
        "calls": [
            {"seat": call.id_in_session, "text": call.detail, "at": call.at}
            for code, call in open_calls.items()
            if code in progress
        ],
        "messages": events.latest_messages(session.code, _SHOWN_MESSAGES),
        "seats": rows,
        "totals": calls.totals(session.code),
        "caps": {key: config[key] for key in CAPS},
        "in_lobby": sum(
            visitor.status == "waiting" and visitor.is_in_lobby(clock)
            for visitor in visitors.of_session(session.code)
        ),
        "is_paused": clock.is_paused,
        "outage_seconds": round(time.time() - Clock(tuple(outages)).now()),
        "default_model": checks.names(config["llm_model"] or default_model)[0],
        "charts": charts(session),
    }


def marks(session: Any) -> dict[str, Any]:
    """Return each seat's model and whether it is done, for oTree's Monitor and Data tabs."""
    seated = seats.of_session(session.code)
    return {str(seat.id_in_session): [seat.model, seat.state == "done"] for seat in seated}


def _round_in_words(config: Config, app: str, number: int) -> str:
    if own := game(app).progress:
        words = own(config, number)
    else:
        words = f"Round {number} of {schedules.num_rounds(app, config)}"
    return f"{app}: {words}" if len(config["app_sequence"]) > 1 else words


def _trouble(seat: Seat, awaited: Activity | None, failed: Activity | None) -> str:
    """Say what is wrong with a seat now, or else what last went wrong and how long ago."""
    if awaited and awaited.is_slow:
        return f"No reply for {awaited.seconds:.0f} s."
    if seat.error or not failed:
        return seat.error
    seconds = time.time() - failed.started_at
    age = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    return f"{age} ago, {failed.page}: {failed.outcome}. {failed.error}".strip()


def _row(
    seat: Seat, place: PageProgress, usage: Mapping[str, Any] | None, clock: Clock
) -> dict[str, Any]:
    is_priced, is_running = usage and usage["priced"], seat.state != "done" and place.since
    is_persons = seat.first_kind == "human" and seat.state != "open"
    return {
        "number": seat.id_in_session,
        "label": place.label,
        "kind": seat.kind,
        "model": seat.model,
        "replaces": seat.replaces,
        "can_hand_back": bool(seat.replaces and seat.can_hand_back),
        "could_return": standing.could_return(seat, place.page_index),
        "has_come": bool(seat.came_at),
        "state": _state_in_words(seat, place),
        "ending": standing.ending_of(seat, place) if is_persons else None,
        "page": f"{place.page} ({min(place.page_index, place.last_index)}/{place.last_index})",
        "page_name": place.page,
        "page_index": place.page_index,
        "seconds": int(clock.seconds_since(place.since or 0)) if is_running else None,
        "tokens": usage["input_tokens"] + usage["output_tokens"] if usage else None,
        "cost_usd": usage["cost_usd"] if usage and is_priced else None,
    }


def _state_in_words(seat: Seat, place: PageProgress) -> str:
    if seat.state == "ready" and seat.paused_at:
        return "waits for its person"
    if seat.state == "present" and seat.absence:
        return "away"
    words = {
        "open": "not arrived",
        "held": "waits for a person",
        "paused": "paused",
        "done": "finished",
    }
    return words.get(seat.state, "waiting" if place.is_waiting else "deciding")
