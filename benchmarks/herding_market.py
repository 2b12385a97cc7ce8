"""How close an all-model market comes to its critical path of one call a period.

    python -m benchmarks.herding_market

Eight seats play on a real `otree prodserver`, against a loopback server that takes 2 s a call.
The time runs from the first call of period 1 to the last reply of period 8.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time

from tests.support.lab import Lab, wait_until
from tests.support.loopback import Loopback

TRADERS = PERIODS = 8
TARGET = 1.3


def time_one_market(server, loopback):
    calls, replies = [], []

    def answer(call):
        # The session's creation may make a trial call, which is no part of the market.
        if "action_1" in (call.schema or {}).get("properties", {}):
            calls.append(call.received_at)
            replies.append(time.monotonic())

    loopback.answer = answer
    session = server.create("herding_market_models", TRADERS, llm_model="openai:stand-in")
    wait_until(lambda: len(replies) >= TRADERS * PERIODS, "the market", seconds=600)

    def decided():
        rows = session.tidy("herding_market")
        return sum(row["decided_by"] == "llm" and row["executed"] != "" for row in rows)

    wait_until(lambda: decided() == len(replies) == TRADERS * PERIODS, "one decision a call")
    return max(replies) - min(calls)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--latency", type=float, default=2, help="seconds a call")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    critical_path = PERIODS * options.latency
    ratios = []
    with tempfile.TemporaryDirectory() as folder, Loopback(latency=options.latency) as loopback:
        lab = Lab(folder)
        lab.env |= loopback.env
        with lab.server("serve") as server:
            for run in range(1, options.runs + 1):
                seconds = time_one_market(server, loopback)
                ratios.append(seconds / critical_path)
                print(f"run {run}: {seconds:.2f} s, {ratios[-1]:.3f} times {critical_path:g} s")
    load = f", load average {os.getloadavg()[0]:.1f}" if hasattr(os, "getloadavg") else ""
    median = statistics.median(ratios)
    print(f"median {median:.3f}, target {TARGET}; {os.cpu_count()} cores{load}")
    return 0 if median <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
