"""Limits how many calls one server gets, and how fast."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from llm_bots._base.priority import PrioritySemaphore
from llm_bots.errors import SettingError
from llm_bots.providers.pace import Pace
from llm_bots.providers.profiles import Profile

#: One reply may not hold up every seat for longer than this, whatever it asks.
LONGEST_PAUSE_SECONDS = 120.0


class Limiter:
    def __init__(self, max_concurrent: int, requests_per_minute: float | None) -> None:
        self.free_slots = max_concurrent
        # A large session whose calls hang must not hold up the partners of people.
        self._calls = PrioritySemaphore(max_concurrent, reserved=max_concurrent // 10)
        self._turnstile = PrioritySemaphore(1)
        # Evenly spaced, since providers enforce a minute's limit over shorter spans too.
        self._gap = 60 / requests_per_minute if requests_per_minute else 0.0
        self._next_start = 0.0
        self._queues: dict[Pace, PrioritySemaphore] = {}

    @asynccontextmanager
    async def slot(self, priority: int, pace: Pace) -> AsyncIterator[None]:
        """Waits for a slot. `pace` is the model's, since vendors limit each model's rate apart."""
        queue = self._queues.setdefault(pace, PrioritySemaphore(1))
        async with self._calls.slot(priority):
            async with queue.slot(priority):
                # Loops, because a pause can begin or grow during the sleep.
                while (wait := pace.next_start - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                async with self._turnstile.slot(priority):
                    while (wait := self._next_start - time.monotonic()) > 0:
                        await asyncio.sleep(wait)
                    self._next_start = time.monotonic() + self._gap
                pace.admit(time.monotonic())
            self.free_slots -= 1
            try:
                yield
            finally:
                self.free_slots += 1

    def pause(self, seconds: float) -> None:
        """Start no call for so long."""
        until = time.monotonic() + min(seconds, LONGEST_PAUSE_SECONDS)
        self._next_start = max(self._next_start, until)


def limits_of(profile: Profile, default_concurrent: int) -> tuple[int, float | None]:
    """Calls at once and a minute: the profile's, else the environment's, else the provider's."""
    slots = profile.max_concurrent or positive_variable("LLM_LAB_MAX_CONCURRENT")
    rate = profile.requests_per_minute or positive_variable("LLM_LAB_REQUESTS_PER_MINUTE")
    return slots or default_concurrent, rate


def positive_variable(variable: str, unset: str = "") -> int | None:
    """Reads a whole number from the environment, or gives None where it is unset or empty."""
    text = os.environ.get(variable, "").strip()
    if text in ("", unset):
        return None
    if not text.isdecimal() or int(text) < 1:
        raise SettingError.about(variable, text, "must be a whole number, 1 or more.")
    return int(text)
