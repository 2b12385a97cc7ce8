"""Keeps spending and the number of calls under their caps, also with calls in flight."""

import asyncio


class OverBudget(Exception):
    """The call could pass a cap. The text is the reason to record: `budget` or `call_cap`."""


class Budget:
    def __init__(
        self,
        cap_usd: float | None,
        spent_usd: float,
        max_calls: int | None = None,
        calls_made: int = 0,
    ) -> None:
        self.cap_usd = cap_usd
        self.max_calls = max_calls
        self._spent_usd = spent_usd
        self._calls_made = calls_made
        self._in_flight: list[float] = []
        self._settled = asyncio.Event()

    async def reserve(self, most_usd: float) -> None:
        """Set aside the most that a call could cost. Calls in flight may yet leave room for it."""
        while self._cap_passed(sum(self._in_flight) + most_usd, len(self._in_flight) + 1):
            if reason := self._cap_passed(most_usd, 1):
                raise OverBudget(reason)
            self._settled.clear()
            await self._settled.wait()
        self._in_flight.append(most_usd)

    def settle(self, most_usd: float, charged_usd: float | None) -> None:
        """Frees what was set aside. The charge is `None` for a call that does not count."""
        self._in_flight.remove(most_usd)
        if charged_usd is not None:
            self._spent_usd += charged_usd
            self._calls_made += 1
        self._settled.set()

    def _cap_passed(self, more_usd: float, more_calls: int) -> str:
        if self.cap_usd is not None and self._spent_usd + more_usd > self.cap_usd:
            return "budget"
        if self.max_calls is not None and self._calls_made + more_calls > self.max_calls:
            return "call_cap"
        return ""
