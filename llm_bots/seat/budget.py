"""A session's spending cap, which holds with calls in flight."""

import asyncio


class OverBudget(Exception):
    """The call could take the session past its cap."""


class Budget:
    def __init__(self, cap_usd: float | None, spent_usd: float) -> None:
        self.cap_usd = cap_usd
        self._spent_usd = spent_usd
        self._in_flight: list[float] = []
        self._settled = asyncio.Event()

    async def reserve(self, most_usd: float) -> None:
        """Set aside the most that a call could cost. Calls in flight may yet leave room for it."""
        cap = self.cap_usd
        while cap is not None and self._spent_usd + sum(self._in_flight) + most_usd > cap:
            if self._spent_usd + most_usd > cap:
                raise OverBudget
            self._settled.clear()
            await self._settled.wait()
        self._in_flight.append(most_usd)

    def settle(self, most_usd: float, charged_usd: float) -> None:
        self._in_flight.remove(most_usd)
        self._spent_usd += charged_usd
        self._settled.set()
