"""The ultimatum paper's 19 cells against an instant loopback server, on all cores, at two sizes.

    python -m benchmarks.agents                 # 3,800 and 38,000 agents
    python -m benchmarks.agents 200 600         # agents in each cell

CPU is that of the whole command and its workers, start-up included, and not the server's. Memory
is the peak resident size of the largest worker, and of the process that makes the calls.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

import psutil

from tests.support.lab import Lab
from tests.support.loopback import Loopback
from tests.support.needs import ROOT

CELLS = 19
MOST_GROWTH = 1.10


@dataclass
class Figures:
    cpu_ms_an_agent: float
    worker_megabytes: float


def watch(process):
    """CPU seconds and peak megabytes, by process."""
    cpu, peak = {}, {}
    while process.poll() is None:
        try:
            for member in [process, *process.children(recursive=True)]:
                cpu[member.pid] = sum(member.cpu_times()[:2])
                peak[member.pid] = max(peak.get(member.pid, 0), member.memory_info().rss / 1e6)
        except psutil.Error:
            continue
        time.sleep(0.1)
    return cpu, peak


def measure(size):
    agents = CELLS * size
    study = (ROOT / "studies" / "ultimatum.toml").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder, Loopback() as server:
        lab = Lab(folder)
        lab.write("study.toml", study.replace("participants = 2000", f"participants = {size}"))
        command = [sys.executable, "-m", "llm_lab", "run", "study.toml", "--out", "out"]
        command += ["--model", "openai:weak-stand-in,openai:strong-stand-in"]
        started = time.monotonic()
        process = psutil.Popen(
            command, cwd=folder, env=lab.env | server.env, stdout=subprocess.DEVNULL
        )
        cpu, peak = watch(process)
        seconds = time.monotonic() - started
        if process.returncode:
            sys.exit("The run failed.")
        with (lab.folder / "out/data/ultimatum.csv").open(encoding="utf-8", newline="") as file:
            decided = sum(row["decided_by"] == "llm" for row in csv.DictReader(file))
        on_disk = sum(path.stat().st_size for path in (lab.folder / "out").rglob("*")) / 1e6
    if decided != agents:
        sys.exit(f"Only {decided} of {agents} agents decided.")
    caller = peak.pop(process.pid)
    figures = Figures(1000 * sum(cpu.values()) / agents, max(peak.values()))
    print(
        f"{agents:,} agents, {len(server.calls):,} calls, {seconds:.0f} s on {os.cpu_count()} "
        f"cores: {figures.cpu_ms_an_agent:.1f} ms of CPU an agent "
        f"({1000 * cpu[process.pid] / agents:.1f} in the caller), "
        f"{figures.worker_megabytes:.0f} MB a worker, {caller:.0f} MB for the caller, "
        f"{on_disk:.0f} MB on disk",
        flush=True,
    )
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[200, 2000])
    small, *larger = [measure(size) for size in parser.parse_args().sizes]
    growths = {
        name: max(getattr(figures, name) for figures in larger) / value
        for name, value in vars(small).items()
        if larger
    }
    for name, growth in growths.items():
        print(f"{name}: {growth - 1:+.0%} (target: at most {MOST_GROWTH - 1:+.0%})")
    sys.exit(any(growth > MOST_GROWTH for growth in growths.values()))


if __name__ == "__main__":
    main()
