"""Follows one model at one form: its calls so far, those still awaited, and its time."""

import asyncio
import math
import time
from dataclasses import dataclass, field
from typing import Any

from llm_bots.answer import Answer
from llm_bots.calls.record import FORM, Call
from llm_bots.calls.retrying import reason_to_stop
from llm_bots.providers import Request
from llm_bots.seat.deciding import OpenForm
from llm_bots.seat.inquiry import Inquiry
from llm_bots.seat.occupant import Occupant
from llm_bots.seat.reading import Reading

# A seat that has no reply stops its timer when so little is left.
_TIMER_MARGIN_SECONDS = 3


@dataclass
class Asked:
    form: OpenForm
    #: Every call on the page, whichever model it went to.
    page_calls: list[Call]
    model: str
    #: Why the seat's own model failed, if this is the fallback.
    fallback: str = ""
    #: When to turn to the fallback, so that it can answer before the page's timer ends.
    cutoff: float | None = None
    #: When the page's timer ends. Among machines alone it stands still during calls.
    deadline: float | None = None
    #: This model's calls whose results have yet to be taken in, each by the task that makes it.
    awaited: dict[asyncio.Task[Any], Call] = field(default_factory=dict)
    #: While this task is awaited, a further call is made only if it is late.
    latest: asyncio.Task[Any] | None = None
    #: False once a cap has refused a further call.
    may_repeat: bool = True
    #: Whether the console has been told that no reply is coming.
    is_overdue: bool = False
    #: The replies that have been read, and those that have been submitted, by attempt.
    answers: dict[int, Answer | None] = field(default_factory=dict)
    submitted: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.inquiry = Inquiry.of(self.form)
        self.ends_at = self.cutoff or self.deadline or math.inf
        self.seconds = self.ends_at - time.time()
        #: When to stop the timer. That of a turn is the whole group's, and runs on.
        self.holds_at = math.inf
        # A lab that has just restarted may get back to a form only after its time is up.
        was_asked_in_time = self.reading.calls and not self.reading.has_turns
        if (self.seconds > 0 or was_asked_in_time) and self.reading.series == FORM:
            self.holds_at = self.ends_at - min(_TIMER_MARGIN_SECONDS, max(self.seconds, 0) / 4)

    @property
    def occupant(self) -> Occupant:
        return self.form.occupant

    @property
    def reading(self) -> Reading:
        return self.form.reading

    @property
    def calls(self) -> list[Call]:
        """Gives the calls that count against this model's attempts and retries."""
        mine = (self.occupant.seat.stint, bool(self.fallback))
        return [call for call in self.page_calls if (call.stint, call.is_fallback) == mine]

    @property
    def reason_to_stop(self) -> str:
        asking = self.occupant.asking
        return reason_to_stop(self.calls, asking.attempts, asking.retries)

    def next_call(self) -> tuple[Call, Request]:
        attempt = max((call.attempt for call in self.page_calls), default=0) + 1
        call, request = self.inquiry.next_call(self.calls, attempt)
        call.model, call.is_fallback = self.model, bool(self.fallback)
        return call, request

    def good_replies(self) -> list[Call]:
        """Gives the replies that are stored and readable, and have yet to be submitted."""
        skipped = self.submitted | {call.attempt for call in self.awaited.values()}
        return [
            call
            for call in self.page_calls
            if (call.outcome, call.model) == ("answered", self.model)
            and call.attempt not in skipped
        ]

    def read(self, call: Call) -> Answer | None:
        """Reads each reply once. An unreadable one has no answer, and gets that outcome."""
        if call.attempt not in self.answers:
            self.answers[call.attempt] = self.inquiry.check(call)
        return self.answers[call.attempt]
