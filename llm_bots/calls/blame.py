"""Decides whether a failure is one prompt's, or the account's or the service's.

Vendors' wording cannot be relied on, so other calls decide. When an error would end a seat's
asking, a probe is sent: a harmless prompt with the same model and options. If that fails too,
and no later call has a reply, the error is an outage. If not, the seat asks once more, since the
outage may just have ended. Only a prompt that fails again, while the model again answers, is to
blame.

The verdict is stored as the call's `error_kind`, so a restart or a replay needs no probe.
"""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from llm_bots.calls.flight import Flight
from llm_bots.calls.record import DOUBTFUL, OUTAGE, PROBE, RATE_LIMIT, Call, messages_of
from llm_bots.calls.retrying import MAX_ADAPTATIONS, ends_asking
from llm_bots.providers import CallError, Message, Models, Reply, Request

#: A server that asks for a longer pause is out of service.
LONGEST_WAIT_SECONDS = 300
TEST_QUESTION = 'Reply with the JSON {"ok": true}.'
TEST_SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}
_FILLER = "Skip this line.\n"

_PLACE = (
    *("session_code", "participant_code", "id_in_session", "stint"),
    *("page_index", "app", "round_number", "page"),
)

Send = Callable[[Call, Request], Awaitable[Reply | CallError | None]]


def was_doubted(kinds: Sequence[str]) -> bool:
    """Tells whether the next call is the one more that follows a good probe."""
    return [kind for kind in kinds if kind != RATE_LIMIT][-1:] == [DOUBTFUL]


def is_the_providers(call: Call) -> bool:
    return call.error_kind in ("fatal", OUTAGE)


def needs_evidence(call: Call, earlier: Sequence[str], retries: int) -> bool:
    """Tells whether this error would end the asking, although it may not be the prompt's fault."""
    is_open = call.outcome == "error" and not (is_the_providers(call) or call.is_test)
    return is_open and ends_asking([*earlier, call.error_kind], retries)


def probe_for(call: Call, request: Request, size: int) -> tuple[Call, Request]:
    """Makes a probe of about `size` characters, to be logged on the page of the call."""
    question = Message("user", _FILLER * (size // len(_FILLER)) + TEST_QUESTION)
    asked = replace(request, system="This is a test.", messages=(question,), schema=TEST_SCHEMA)
    place = {name: getattr(call, name) for name in _PLACE}
    return Call(call.model, messages_of(asked), purpose=PROBE.purpose, **place), asked


def declare_outage(call: Call, evidence: str) -> None:
    call.error_kind, call.error = OUTAGE, f"{call.error} ({evidence})"


def note_long_waits(models: Models, call: Call, result: Reply | CallError) -> None:
    """Declares an outage, with no probe, for a wait that no limit by the minute explains."""
    if not isinstance(result, CallError) or result.kind != "transient":
        return
    if (result.retry_after or 0) > LONGEST_WAIT_SECONDS:
        declare_outage(call, f"It asks for a pause of {result.retry_after:.0f} s.")
    elif result.is_rate_limit and models.is_shut_out(call.model):
        declare_outage(call, "Every call has been refused for 2 minutes. Check your quota.")


@dataclass
class _Evidence:
    """Sums up what the calls to one model have shown. Times are by `time.monotonic`."""

    #: When the latest call that got a reply was asked for.
    last_asked_at: float = -math.inf
    #: The size of the longest prompt that got a reply.
    longest: int | None = None
    #: The questions whose calls have needed evidence.
    suspects: set[object] = field(default_factory=set)


class Blame:
    """Weighs the failures of one caller, each of whose calls is evidence about the others."""

    def __init__(
        self, flights: Mapping[str, Flight], answered_before: Callable[[str], bool]
    ) -> None:
        self._flights = flights
        self._answered_before = answered_before
        self._evidence: defaultdict[str, _Evidence] = defaultdict(_Evidence)
        self._locks: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)
        #: For each kind of probe, when the last one began and whether it got a reply.
        self._probes: dict[object, tuple[float, bool]] = {}

    def note_reply(self, flight: Flight) -> None:
        seen = self._evidence[flight.call.model]
        seen.last_asked_at = max(seen.last_asked_at, flight.asked_at)
        seen.longest = max(seen.longest or 0, _size_of(flight.request))

    async def judge(self, call: Call, request: Request, earlier: Sequence[str], send: Send) -> None:
        """Settles the kind of a call that `needs_evidence`. It stays if the prompt is to blame.

        `send` makes and logs a probe. The call is `DOUBTFUL` if this is cut short.
        """
        failed_at, seen = time.monotonic(), self._evidence[call.model]
        size = self._probe_size(call, request)
        kind, call.error_kind = call.error_kind, DOUBTFUL
        seen.suspects.add((call.participant_code, call.page_index) if call.page else call.digest)
        # Calls that fail together share a probe, if it began after they failed.
        key = (call.model, request.options, size.bit_length())
        async with self._locks[key]:
            if key not in self._probes or self._probes[key][0] <= failed_at:
                began = time.monotonic()
                self._probes[key] = began, await _probe(call, request, size, send)
            is_answered = self._probes[key][1]
        if not is_answered and seen.last_asked_at <= failed_at:
            declare_outage(call, "It has stopped answering: a test call failed too.")
        elif was_doubted(earlier):
            if await self._fails_every_prompt(call.model):
                declare_outage(call, "It answers a test call, but none of the seats.")
            else:
                call.error_kind = kind

    def _probe_size(self, call: Call, request: Request) -> int:
        """Gives a real prompt's size, as an account that is nearly empty may pay for a tiny one."""
        longest, size = self._evidence[call.model].longest, _size_of(request)
        return 0 if call.error_kind == "overflow" else min(size, longest or size)

    async def _fails_every_prompt(self, model: str) -> bool:
        if self._answered_before(model):
            return False
        seen = self._evidence[model]
        while seen.longest is None and self._is_awaited(model):
            await asyncio.sleep(0.05)
        return seen.longest is None and len(seen.suspects) > 1

    def _is_awaited(self, model: str) -> bool:
        flights = (each for each in self._flights.values() if each.call.model == model)
        return any(each.is_awaited and not each.call.is_test for each in flights)


def _size_of(request: Request) -> int:
    return len(request.system) + sum(len(message.text) for message in request.messages)


async def _probe(call: Call, request: Request, size: int, send: Send) -> bool:
    adaptations = 0
    while True:
        probe, asked = probe_for(call, request, size)
        if isinstance(await send(probe, asked), Reply):
            return True
        adaptations += probe.error_kind == "adapted"
        if probe.error_kind not in (RATE_LIMIT, "adapted") or adaptations > MAX_ADAPTATIONS:
            return False
