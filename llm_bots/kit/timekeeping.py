"""Reads the session's clock, for a game that keeps time itself."""

from typing import Any

from llm_bots.journal import events
from llm_bots.otree_internals.hooks import app_clock, timers
from llm_bots.seating.assignment import seat_of


def session_time(player: Any) -> float:
    """Gives the time as `time.time()` does, but stands still during an outage or a pause."""
    return app_clock.shown() or timers.now(player.session.code)


def seconds_added(player: Any) -> int:
    """Gives all the time that the experimenter has given this participant so far."""
    return events.seconds_added(seat_of(player.participant))
