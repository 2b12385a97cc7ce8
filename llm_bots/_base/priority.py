"""Provides a semaphore that lets the most urgent waiter in first."""

import asyncio
import heapq
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class PrioritySemaphore:
    """A semaphore at which lower numbers go first, and equal ones in order of arrival.

    The last `reserved` slots are for priorities up to 0.
    """

    def __init__(self, slots: int, reserved: int = 0) -> None:
        self._free = slots
        self._reserved = reserved
        self._arrivals = itertools.count()
        self._waiters: list[tuple[int, int, asyncio.Future[None]]] = []

    @asynccontextmanager
    async def slot(self, priority: int) -> AsyncIterator[None]:
        await self._acquire(priority)
        try:
            yield
        finally:
            self._release()

    async def _acquire(self, priority: int) -> None:
        if self._has_room(priority):
            self._free -= 1
            return
        granted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiters, (priority, next(self._arrivals), granted))
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():
                self._release()
            raise

    def _has_room(self, priority: int) -> bool:
        return self._free > (self._reserved if priority > 0 else 0)

    def _release(self) -> None:
        self._free += 1
        while self._waiters and self._has_room(self._waiters[0][0]):
            granted = heapq.heappop(self._waiters)[2]
            if not granted.done():
                self._free -= 1
                granted.set_result(None)
