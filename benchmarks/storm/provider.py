"""A loopback provider that fails on schedule, and keeps its own list of the replies sold."""

import itertools
import threading
import time
from collections import Counter, defaultdict
from random import Random

from benchmarks.storm.records import FailedCall, Reply
from tests.support.loopback import Completion, Drop, Hang, Status

_FAILURES = {
    "error": Status(500),
    "revoked": Status(401, "Incorrect API key provided."),
    "drop": Drop,
    "hang": Hang,
    "lone hang": Hang,
}
#: The chance that a call hangs, and that it is slow, while all others are answered.
_LONE_CHANCE = 0.08


class Provider:
    """Its `answer` is a `Loopback`'s. Each session names a model of its own.

    Given the seconds of a page's `timer`, it also hangs or delays single calls.
    """

    def __init__(self, faults, timer=None):
        self.replies = defaultdict(list)
        self.failed_calls = defaultdict(list)
        self.failures = Counter()
        self._timer = timer
        self._to_come = list(faults)
        self._fault, self._fails_until, self._good_calls = None, 0, 0
        self._serials = itertools.count(10_000)
        self._lock = threading.Lock()

    def answer(self, call):
        asked_at = time.time()
        with self._lock:
            fault, serial = self._fault_at(asked_at), next(self._serials)
            draws = Random(serial)
            luck, failed = draws.random() if self._timer else 0.5, self.failed_calls[call.model]
            if not fault and luck < _LONE_CHANCE and all(f.kind != "lone hang" for f in failed):
                fault = "lone hang"
            if fault:
                failed.append(FailedCall(fault, asked_at))
                self.failures[fault] += 1
        if fault in _FAILURES:
            return _FAILURES[fault]
        time.sleep(self._timer / 2 if luck > 1 - _LONE_CHANCE else draws.uniform(0.1, 1.5))
        self.replies[call.model].append(Reply(serial, asked_at, time.time(), is_usable=not fault))
        return Completion("I would rather not say." if fault else None, input_tokens=serial)

    def _fault_at(self, now):
        """Each fault begins with a call, so that none passes unnoticed."""
        if (
            now >= self._fails_until
            and self._to_come
            and self._good_calls >= self._to_come[0].after
        ):
            fault = self._to_come.pop(0)
            self._fault, self._fails_until, self._good_calls = fault.kind, now + fault.seconds, 0
        if now >= self._fails_until:
            self._good_calls += 1
            return None
        return self._fault
