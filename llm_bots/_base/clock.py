"""Keeps a session's time, which is the computer's less the times when it stood still."""

import math
import time
from dataclasses import dataclass
from typing import Literal

Cause = Literal[
    "server",  # the lab was not running
    "database",  # its database was away, or full
    "busy",  # it answered nobody: one long piece of work, or a computer asleep
    "pause",  # the experimenter's
]


@dataclass(frozen=True)
class Stop:
    """A time for which a session stood still, in seconds since the epoch."""

    cause: Cause
    started_at: float
    #: `None` during a pause.
    ended_at: float | None


@dataclass(frozen=True)
class Clock:
    """A session's clock, which does not count its outages and pauses."""

    #: In the order of their starts. They may overlap, as an outage can fall in a pause.
    stops: tuple[Stop, ...] = ()

    @property
    def is_paused(self) -> bool:
        return any(stop.ended_at is None for stop in self.stops)

    def at(self, moment: float) -> float:
        """Return what this clock showed when the computer's showed `moment`."""
        lost, counted_to = 0.0, -math.inf
        for stop in self.stops:
            end = moment if stop.ended_at is None else min(moment, stop.ended_at)
            lost += max(0, end - max(stop.started_at, counted_to))
            counted_to = max(counted_to, end)
        return moment - lost

    def now(self) -> float:
        return self.at(time.time())

    def seconds_since(self, moment: float) -> float:
        """Return how long the session has run since the computer's clock showed `moment`."""
        return self.now() - self.at(moment)
