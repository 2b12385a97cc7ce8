"""Finds the rate that a model's account allows, from which calls are refused.

Calls go unpaced until the first refusal. A search of up to a minute then keeps the limit
saturated, and counts what gets through. After that, calls are evenly spaced at the rate that was
counted, which creeps up until the next refusal corrects it. Every method takes the time, so that
tests can run hours in a moment.
"""

from collections import deque
from dataclasses import dataclass

MINUTE = 60.0
#: Limits are set by the minute. One that lets nothing through for longer is a quota.
PATIENCE_SECONDS = 120.0

_FIRST_GAP, _SHORTEST_GAP, _LONGEST_SEARCH_GAP = 0.5, 0.002, 4.0
_IDLE_SECONDS = 30.0
# To be refused for so long means that the limit counts whole minutes, and does not refill evenly.
_SHUT_SECONDS = 10.0


@dataclass
class PacedCall:
    """Stands for one call, which counts as let through until it is refused."""

    at: float
    is_refused: bool = False


class Pace:
    def __init__(self) -> None:
        #: No call should start before this time.
        self.next_start = 0.0
        self._starts: deque[PacedCall] = deque()
        #: Seconds between calls. 0 while no limit is known.
        self._gap = 0.0
        self._is_searching = False
        self._first_refusal = self._last_refusal = 0.0
        self._last_admitted = self._last_refused_start = self._last_cut = self._shut_since = 0.0
        #: A search undercounts a limit that allows no bursts, so the rate first rises quickly.
        self._is_climbing = False
        self._gives_up_at: float | None = None
        self._counts_tokens = False
        #: The tokens of a call, as a running mean: now, and when the gap was last set.
        self._tokens = self._tokens_then = 0.0

    def describe(self) -> str:
        """Puts the rate in words for a progress line, or gives nothing while no limit is known."""
        if not self._gap:
            return ""
        if self._is_searching:
            return "finding the rate limit"
        calls = MINUTE / self._spacing
        if self._counts_tokens and self._tokens:
            return f"limited to about {float(f'{calls * self._tokens:.2g}'):,.0f} tokens a minute"
        return f"limited to about {calls:,.0f} calls a minute"

    def admit(self, now: float) -> None:
        """Notes that a call is let go, no sooner than `next_start`."""
        if now - self.next_start > _IDLE_SECONDS:
            self._gap, self._gives_up_at = 0.0, None
        elif self._gap and not self._is_searching:
            if now - self.next_start < self._gap:  # only a rate in use can prove itself
                self._creep_up(now)
        elif self._gap and self._has_searched_enough(now):
            self._end_search(now)
        elif self._gap > _SHORTEST_GAP:
            self._gap *= 0.85 ** min(10 * (now - self._last_admitted), 1)
        elif now - self._last_refusal > _SHUT_SECONDS:
            self._gap = 0.0
        # From when it was due, or each late wake-up would lower the rate.
        due = self.next_start if now - self.next_start < self._gap / 4 else now
        self.next_start, self._last_admitted = due + self._spacing, now

    def start(self, now: float) -> PacedCall:
        while self._starts and self._starts[0].at < now - 3 * MINUTE:
            self._starts.popleft()
        self._starts.append(PacedCall(now))
        return self._starts[-1]

    def answered(self, tokens: int) -> None:
        self._gives_up_at = None
        if tokens:
            self._tokens += (tokens - self._tokens) * (0.1 if self._tokens else 1)
            self._tokens_then = self._tokens_then or self._tokens

    def refused(
        self, start: PacedCall, now: float, wait: float | None, *, for_tokens: bool
    ) -> None:
        start.is_refused = True
        self._counts_tokens = for_tokens
        self._gives_up_at = self._gives_up_at or now + (wait or 0) + PATIENCE_SECONDS
        # Calls that were on their way together say the same thing once.
        if not self._gap or start.at >= self._last_refusal:
            self._slow_down(start, now, wait)
        self._last_refused_start = max(self._last_refused_start, start.at)
        self.next_start = max(self.next_start, now + min(wait or 0, PATIENCE_SECONDS))

    def is_hopeless(self, now: float) -> bool:
        return self._gives_up_at is not None and now >= self._gives_up_at

    @property
    def _spacing(self) -> float:
        """Gives the gap between calls. Under a limit on tokens, longer calls must be fewer."""
        grown = self._tokens / self._tokens_then if self._counts_tokens and self._tokens else 1
        return self._gap * grown

    def _slow_down(self, start: PacedCall, now: float, wait: float | None) -> None:
        is_repeated = bool(self._gap) and not self._count(self._last_refused_start, start.at)
        if not is_repeated:
            self._shut_since = now
        shut_for, pause, share = now - self._shut_since, 0.0, 1.0
        counted = MINUTE / max(self._count(now - MINUTE, now), 1)
        if not self._gap:
            self._is_searching, self._first_refusal = True, now
            self._set_gap(min(max(wait, 0.01), _FIRST_GAP) if wait is not None else _FIRST_GAP)
        elif self._is_searching:
            self._set_gap(min(2 * self._gap, _LONGEST_SEARCH_GAP))
        elif is_repeated:
            pause = min(shut_for / 2, _LONGEST_SEARCH_GAP)
            if _SHUT_SECONDS / 2 < shut_for < 1.5 * _SHUT_SECONDS:
                self._set_gap(max(counted, self._spacing))
        else:
            least, most = (1.05, 1.15) if self._count(self._last_cut, now) < 8 else (1.02, 1.06)
            self._set_gap(min(max(counted, least * self._spacing), most * self._spacing, MINUTE))
            self._last_cut, self._is_climbing = now, False
            share = 0.4  # the call was only a little early, so a whole gap would be wasted
        if self._is_searching and max(shut_for, wait or 0) > _SHUT_SECONDS and self._burst() > 3:
            self._end_search(now, since=MINUTE)
        self._last_refusal = now
        self.next_start = now + max(share * self._spacing, pause)

    def _has_searched_enough(self, now: float) -> bool:
        seconds = now - self._first_refusal
        is_steady = seconds >= MINUTE / 2 and self._count(now - MINUTE / 6, now) >= 20
        return is_steady or seconds >= MINUTE

    def _end_search(self, now: float, since: float | None = None) -> None:
        """Takes the calls before the first refusal for a minute's, unless more got in later."""
        seconds = since or now - self._first_refusal
        rate = max(self._burst() / MINUTE, self._count(self._first_refusal, now) / seconds)
        # A limit that has not been felt lately is not what held those calls back.
        is_felt = since or now - self._last_refusal < _IDLE_SECONDS or now - self.next_start < 0.1
        self._is_searching, self._is_climbing = False, self._burst() < rate * MINUTE / 2
        self._set_gap(1 / max(rate, 1 / MINUTE) if is_felt else 0.0)

    def _creep_up(self, now: float) -> None:
        is_calm = now - self._last_refusal > 2 * MINUTE
        per_second = 0.03 if self._is_climbing else 0.01 if is_calm else 0.001
        self._gap /= 1 + min(per_second * self._gap, 0.08)

    def _set_gap(self, gap: float) -> None:
        self._gap, self._tokens_then = gap, self._tokens

    def _burst(self) -> int:
        return self._count(self._first_refusal - MINUTE, self._first_refusal)

    def _count(self, since: float, until: float) -> int:
        return sum(since < start.at <= until and not start.is_refused for start in self._starts)
