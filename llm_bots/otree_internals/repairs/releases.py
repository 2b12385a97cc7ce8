"""Lets a seat sleep on the announcement that makes a browser reload a wait page."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from otree.channels.utils import channel_layer

from llm_bots.otree_internals.patching import Repair, around
from llm_bots.otree_internals.repairs.sockets import send_soon

# Changed only under oTree's lock, as is every announcement, so none can slip past a sleeper.
_sleepers: defaultdict[str, set["Alarm"]] = defaultdict(set)


class Alarm:
    """An alarm that wakes a seat. Make it in the seat's loop, and `listen` under the lock."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._event = asyncio.Event()
        self._channels: tuple[str, ...] = ()

    def listen(self, channels: Iterable[str]) -> None:
        """Listen to these channels in place of the last ones."""
        for channel in self._channels:
            _sleepers[channel].discard(self)
            if not _sleepers[channel]:
                del _sleepers[channel]
        self._channels = tuple(channels)
        for channel in self._channels:
            _sleepers[channel].add(self)

    @property
    def is_rung(self) -> bool:
        return self._event.is_set()

    def ring(self) -> None:
        """Wake the sleeper. It is safe from any thread."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._event.set)

    async def sleep(self, at_most_seconds: float) -> bool:
        """Sleep until the alarm rings or the time is up, and say whether it rang."""
        try:
            async with asyncio.timeout(at_most_seconds):
                await self._event.wait()
        except TimeoutError:
            pass
        was_rung = self.is_rung
        self._event.clear()
        return was_rung


def ring(channel: str) -> None:
    for alarm in tuple(_sleepers.get(channel, ())):
        alarm.ring()


def enable() -> None:
    @around(
        channel_layer,
        "sync_send",
        Repair("Sends run a second loop under the lock. It also wakes seats."),
    )
    def announce(_: object, group: str, data: Any) -> None:
        ring(group)
        send_soon(group, data)
