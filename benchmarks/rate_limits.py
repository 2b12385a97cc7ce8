"""`otree test` against a loopback server with a rate limit that the lab is not told of.

    python -m benchmarks.rate_limits

The shares count from a minute after the first call to the last call. The cases mostly wait, so
they run side by side, except that the two fastest take turns.

A share can pass 100% because the period need not be a whole number of the server's minutes.
`tests/providers/test_pace.py` holds each kind of limit at each rate to the same targets, in
simulated time.
"""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from tests.support.lab import Lab
from tests.support.loopback import Loopback
from tests.support.rate_limits import Bucket, Limited, SlidingWindow

MIN_USED = 0.85
MAX_REFUSED = 0.15
LATENCY_SECONDS = 0.5


@dataclass(frozen=True)
class Case:
    per_minute: int
    unit: str
    #: How many seconds' worth a bucket holds. `None` is a sliding window of a minute.
    bucket_seconds: int | None
    #: Each makes one decision. They are enough for two to four minutes.
    seats: int


CASES = {
    "15": Case(15, "requests", None, 60),
    "60": Case(60, "requests", 60, 240),
    "600": Case(600, "requests", 1, 1200),
    "tokens": Case(10_000, "tokens", 60, 160),
}


def measure(case, names_wait):
    """A line of results, and whether they meet the targets."""
    rate, seconds = case.per_minute, case.bucket_seconds
    limit = Bucket(rate, seconds) if seconds else SlidingWindow(rate)
    limited = Limited(limit, names_wait=names_wait, on_tokens=case.unit == "tokens")

    def answer(call):
        return limited(call) or time.sleep(LATENCY_SECONDS)

    with tempfile.TemporaryDirectory() as folder, Loopback(answer) as server:
        run = Lab(folder).test(
            "ultimatum_agents", case.seats, model="openai:stand-in", env=server.env
        )
        rows = run.rows("ultimatum_custom")
    missing = case.seats - sum(row["decided_by"] == "llm" for row in rows)
    start, end = limited.log[0][0] + 60, limited.log[-1][0]
    later = [(cost, is_refused) for at, cost, is_refused in limited.log if at >= start]
    used = sum(cost for cost, is_refused in later if not is_refused) / (rate * (end - start) / 60)
    refused = sum(is_refused for _, is_refused in later) / len(later)
    line = (
        f"{rate:,} {case.unit} a minute, {'a' if names_wait else 'no'} named wait: "
        f"{missing} of {case.seats} missing; over {end - start:.0f} s, "
        f"{used:.0%} of the rate used and {refused:.1%} of requests refused"
    )
    return line, not missing and used >= MIN_USED and refused < MAX_REFUSED


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    cases = [CASES[name] for name in parser.parse_args().only]
    with ThreadPoolExecutor(2 * len(cases)) as side_by_side, ThreadPoolExecutor(1) as in_turn:
        runs = [
            (in_turn if case.seats > 1000 else side_by_side).submit(measure, case, names_wait)
            for case in cases
            for names_wait in (False, True)
        ]
        for run in runs:
            print(run.result()[0], flush=True)
    print(f"Targets: none missing, {MIN_USED:.0%} used, under {MAX_REFUSED:.0%} refused")
    sys.exit(not all(run.result()[1] for run in runs))


if __name__ == "__main__":
    main()
