"""Keeps spending and the number of calls under their caps, also with calls in flight."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

# A first call that hangs holds up the others for no longer than this.
_FIRST_REPLY_SECONDS = 30


class OverBudget(Exception):
    """The call could pass a cap. The text is the reason to record: `budget` or `call_cap`."""


@dataclass(eq=False)
class Budget:
    """Sets money aside for each call, by the price list until a reply shows that to be too low."""

    cap_usd: float | None
    spent_usd: float
    max_calls: int | None = None
    calls_made: int = 0
    #: The cost of each model's dearest reply to a real prompt.
    dearest_usd: dict[str, float] = field(default_factory=dict)
    #: For a model with no such reply yet, until when its one call in flight keeps others back.
    _alone_until: dict[str, float] = field(default_factory=dict)
    _in_flight: list[float] = field(default_factory=list)
    _settled: asyncio.Event = field(default_factory=asyncio.Event)

    async def reserve(self, model: str, listed_usd: Callable[[], float]) -> float:
        """Sets aside the most that a call could cost. Calls in flight may yet leave room for it."""
        while True:
            most_usd = 0 if self.cap_usd is None else self._most_usd(model, listed_usd())
            if reason := self._cap_passed(most_usd, 1):
                raise OverBudget(reason)
            wait = self._alone_until.get(model, 0) - time.monotonic()
            in_flight = sum(self._in_flight) + most_usd, len(self._in_flight) + 1
            if wait <= 0 and not self._cap_passed(*in_flight):
                break
            self._settled.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._settled.wait(), wait if wait > 0 else None)
        if most_usd and model not in self.dearest_usd:
            self._alone_until.setdefault(model, time.monotonic() + _FIRST_REPLY_SECONDS)
        self._in_flight.append(most_usd)
        return most_usd

    def note_cost(self, model: str, cost_usd: float) -> None:
        self.dearest_usd[model] = max(cost_usd, self.dearest_usd.get(model, 0))

    def settle(self, model: str, most_usd: float, charged_usd: float | None) -> None:
        """Frees what was set aside. The charge is `None` for a call that does not count."""
        self._in_flight.remove(most_usd)
        self._alone_until.pop(model, None)
        if charged_usd is not None:
            self.spent_usd += charged_usd
            self.calls_made += 1
        self._settled.set()

    def _most_usd(self, model: str, listed_usd: float) -> float:
        """Allows for a vendor whose token cap leaves out thinking, which has no other bound."""
        dearest = self.dearest_usd.get(model, 0)
        return 2 * dearest if dearest > listed_usd else listed_usd

    def _cap_passed(self, more_usd: float, more_calls: int) -> str:
        if self.cap_usd is not None and self.spent_usd + more_usd > self.cap_usd:
            return "budget"
        if self.max_calls is not None and self.calls_made + more_calls > self.max_calls:
            return "call_cap"
        return ""
