"""CPU and memory of seats that run their pages' scripts, the browser's included.

    python -m benchmarks.scripts

Each seat plays three scripted pages by `otree test`, against a loopback server: a form whose
script writes text and sets hidden inputs, cards to press under a canvas, and a form in two stages.
The same seats then play one plain page, and the difference is the scripts' cost.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time

import psutil

from tests.support.lab import BIN, Lab, Run
from tests.support.loopback import Loopback

PAGES = ("Slider", "Cards", "Wizard")
MAX_MEGABYTES = 1500


def measure(lab, seats, pages):
    """Wall seconds, CPU seconds, and the peak of the proportional set size in megabytes."""
    command = [BIN / "otree", "test", "scripted", str(seats), "--export", "out"]
    env = lab.env | {"LLM_MODEL": "openai:stand-in", "LLM_LAB_SET": f"pages={','.join(pages)}"}
    started, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    process = psutil.Popen(command, cwd=lab.folder, env=env, stdout=subprocess.DEVNULL)
    # Nobody waits for some of Chromium's processes, so each one's time is noted while it lives.
    cpu, peak = {}, 0
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        except psutil.Error:
            continue
        time.sleep(0.5)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    decided = [row["decided_by"] for row in Run(lab.folder / "out", "").rows("llm_decisions")]
    if process.returncode or decided != ["llm"] * seats * len(pages):
        sys.exit("Not every seat decided on every page.")
    waited_for = sum(after[:2]) - sum(before[:2])
    return time.monotonic() - started, max(sum(cpu.values()), waited_for), peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seats", type=int, default=200)
    parser.add_argument("--latency", type=float, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Loopback(latency=options.latency) as server:
        lab = Lab(folder)
        lab.env |= server.env
        lab.add_app("scripted", pages="", llm_scripts="run")
        _, plain_cpu, _ = measure(lab, options.seats, ["Plain"])
        seconds, cpu, megabytes = measure(lab, options.seats, PAGES)
    count = options.seats * len(PAGES)
    each = (cpu - plain_cpu) / count
    print(f"{count} scripted pages in {seconds:.0f} s, with {cpu:.0f} s of CPU")
    print(f"{each:.2f} s of CPU a page")
    print(f"{megabytes:.0f} MB at most for {options.seats} seats (target: {MAX_MEGABYTES})")
    sys.exit(megabytes > MAX_MEGABYTES)


if __name__ == "__main__":
    main()
