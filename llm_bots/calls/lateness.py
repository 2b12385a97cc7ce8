"""Judges from a model's own latencies when a call is late, and whether to make it again."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from llm_bots.providers import Options

_REMEMBERED_REPLIES = 30
# However quick the model is, and while nothing is known of it. A short timer lowers both.
_LEAST_SECONDS, _FIRST_SECONDS = 5, 30
_MOST_AT_ONCE = 4


@dataclass
class Lateness:
    """Knows the pace of one model with one set of options. Times are by `time.monotonic`."""

    _latencies: deque[float] = field(default_factory=lambda: deque(maxlen=_REMEMBERED_REPLIES))
    #: When the newest of the calls that got a reply was sent.
    _answered_sent_at: float = -math.inf
    _last_try_at: float = -math.inf

    def note_reply(self, sent_at: float) -> None:
        self._latencies.append(time.monotonic() - sent_at)
        self._answered_sent_at = max(self._answered_sent_at, sent_at)

    def patience(self, seconds: float) -> float:
        """Gives the age at which a call is late, for a form that must be answered in `seconds`."""
        share = seconds / 3
        if not self._latencies:
            return min(_FIRST_SECONDS, share)
        # Not the slowest, or one call that hung and then answered would excuse all others.
        usual = sorted(self._latencies)[int(0.9 * (len(self._latencies) - 1))]
        return max(min(max(3 * usual, _LEAST_SECONDS), share), 1.5 * usual)

    def claim_another(self, ages: Sequence[float], seconds: float) -> bool:
        """Tells whether to add a call to a form's calls of these ages. If so, it must be made."""
        now, patience = time.monotonic(), self.patience(seconds)
        age = min(ages)
        if len(ages) >= _MOST_AT_ONCE or age < patience * 2 ** (len(ages) - 1):
            return False
        if self._answered_sent_at > now - age / 2:
            return True  # a much younger call has had its reply
        # The model may be slow for everyone. One seat finds out, and the others spend nothing.
        if is_due := now - self._last_try_at >= patience:
            self._last_try_at = now
        return is_due


#: By model and options. A server has one for all its sessions, since each learns from the others.
Latencies = defaultdict[tuple[str, Options], Lateness]
