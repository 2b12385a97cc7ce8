"""Describes a call that is under way."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

from llm_bots.calls.record import Call
from llm_bots.providers import Request


@dataclass
class Flight:
    """Follows a call from when it is wanted until its result is stored. Times are monotonic."""

    call: Call
    request: Request
    #: The task that makes the call. It outlives a seat's stint.
    task: asyncio.Task[Any]
    asked_at: float = field(default_factory=time.monotonic)
    #: While it waits for the budget or for its slot, it can be dropped at no cost.
    is_queued: bool = True
    sent_at: float | None = None
    #: Whether another call's reply to the same question has been accepted.
    is_superseded: bool = False

    @property
    def is_awaited(self) -> bool:
        return self.call.outcome == "pending"

    @property
    def age(self) -> float:
        """Gives the seconds for which the provider has had the call, or 0 if it has it no more."""
        return time.monotonic() - self.sent_at if self.sent_at and self.is_awaited else 0
