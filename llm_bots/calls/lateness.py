"""Judges from a model's own latencies when a call is late, and whether to make it again."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from llm_bots.journal.calls import Call
from llm_bots.providers import Options

_REMEMBERED_REPLIES = 30
# However quick the model is, and while nothing is known of it. A short timer lowers both.
_LEAST_SECONDS, _FIRST_SECONDS = 5, 30
_MOST_AT_ONCE = 4


@dataclass
class Lateness:
    """Of one model, asked with one set of options. Times are by `time.monotonic`."""

    _latencies: deque[float] = field(default_factory=lambda: deque(maxlen=_REMEMBERED_REPLIES))
    #: When each call on its way was sent, by its `id`.
    _sent_at: dict[int, float] = field(default_factory=dict)
    #: When the newest of the calls that got a reply was sent.
    _answered_sent_at: float = -math.inf
    _last_try_at: float = -math.inf

    @contextmanager
    def timing(self, call: Call) -> Iterator[None]:
        sent_at = self._sent_at[id(call)] = time.monotonic()
        try:
            yield
        finally:
            del self._sent_at[id(call)]
            if call.outcome not in ("pending", "error"):
                self._latencies.append(time.monotonic() - sent_at)
                self._answered_sent_at = max(self._answered_sent_at, sent_at)

    def age(self, call: Call) -> float:
        """For how long it has been on its way. Waiting for a slot does not count."""
        now = time.monotonic()
        return now - self._sent_at.get(id(call), now)

    def patience(self, seconds: float) -> float:
        """The age at which a call is late, for a form that must be answered in `seconds`."""
        share = seconds / 3
        if not self._latencies:
            return min(_FIRST_SECONDS, share)
        # Not the slowest, or one call that hung and then answered would excuse all others.
        usual = sorted(self._latencies)[int(0.9 * (len(self._latencies) - 1))]
        return max(min(max(3 * usual, _LEAST_SECONDS), share), 1.5 * usual)

    def claim_another(self, awaited: Sequence[Call], seconds: float) -> bool:
        """Whether to add a call to those awaited for one form. If so, it must be made."""
        now, patience = time.monotonic(), self.patience(seconds)
        age = min(map(self.age, awaited))
        if len(awaited) >= _MOST_AT_ONCE or age < patience * 2 ** (len(awaited) - 1):
            return False
        if self._answered_sent_at > now - age / 2:
            return True  # a much younger call has had its reply
        # The model may be slow for everyone. One seat finds out, and the others spend nothing.
        if is_due := now - self._last_try_at >= patience:
            self._last_try_at = now
        return is_due


class Latencies:
    """One for all of a server's sessions, since each learns from the others."""

    def __init__(self) -> None:
        self._known: defaultdict[tuple[str, Options], Lateness] = defaultdict(Lateness)

    def of(self, model: str, options: Options) -> Lateness:
        return self._known[model, options]
