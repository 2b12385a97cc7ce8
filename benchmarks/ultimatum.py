"""`otree test ultimatum 200` against a loopback server that takes 2 s a call.

    python -m benchmarks.ultimatum

The time is the whole command's, from its start to its exit. Making the same calls one after
another would take at least their number times the latency.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

import psutil

from tests.support.lab import BIN, Lab, Run
from tests.support.loopback import Loopback

MIN_SPEEDUP = 12
MAX_MEGABYTES = 300


def measure(command, folder, env):
    """Wall seconds, CPU seconds and peak resident megabytes of a command and its children."""
    started = time.monotonic()
    process = psutil.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL)
    peak = cpu = 0
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            cpu = max(cpu, sum(sum(member.cpu_times()[:4]) for member in family))
        except psutil.Error:
            continue
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.monotonic() - started, cpu, peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seats", type=int, default=200)
    parser.add_argument("--latency", type=float, default=2)
    parser.add_argument("--model", default="openai:stand-in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Loopback(latency=options.latency) as server:
        lab = Lab(folder)
        command = [BIN / "otree", "test", "ultimatum", str(options.seats), "--export", "out"]
        env = lab.env | server.env | {"LLM_MODEL": options.model}
        seconds, cpu, megabytes = measure(command, folder, env)
        rows = Run(lab.folder / "out", "").rows("ultimatum_custom")
    if [row["decided_by"] for row in rows] != ["llm"] * options.seats:
        sys.exit("Not every seat decided.")
    speedup = len(server.calls) * options.latency / seconds
    print(
        f"{len(server.calls)} calls in {seconds:.1f} s, {cpu:.1f} s of CPU, {os.cpu_count()} cores"
    )
    print(f"{speedup:.1f} times faster than one after another (target: {MIN_SPEEDUP})")
    print(f"{megabytes:.0f} MB at most (target: under {MAX_MEGABYTES})")
    sys.exit(speedup < MIN_SPEEDUP or megabytes >= MAX_MEGABYTES)


if __name__ == "__main__":
    main()
