"""Checks that ten times the data cost a report at most ten times: python -m benchmarks.report_size

All rows are drawn from a formula. No model or person made them.
"""

import os
import random
import subprocess
import sys
import tempfile
from itertools import pairwise, product
from multiprocessing import Process
from pathlib import Path

from tests.reports.planted import game, write

#: In each of two arms, for people and for each of two models: 240 seats in all.
USUAL_GROUPS = 10
DECIDERS = [dict(decided_by="human", model=""), dict(model="planted:a"), dict(model="planted:b")]
FLAGS = ["--outcome=y0,y1,y2,y3", "--control=round_number,worth"]


def answers(groups):
    """Four outcomes in ten rounds, with some loss, and a control that differs in every row."""
    draws = random.Random(1)
    for number, (arm, who) in enumerate(product("AB", DECIDERS)):
        for row in game(f"s{number}_", lambda *_: 0, groups, size=4, rounds=10, arm=arm, **who):
            row["assigned.worth"] = draws.random()
            lost = dict(decided_by="missing", value="") if draws.random() < 0.02 else {}
            for field in ("y0", "y1", "y2", "y3"):
                yield row | dict(field=field, value=draws.randint(0, 20)) | lost


def measure(path):
    """The report's seconds of CPU, and its peak memory in MB."""
    command = [sys.executable, "-m", "llm_lab", "report", path, f"--out={path.parent / 'out'}"]
    with subprocess.Popen([*command, *FLAGS], stdout=subprocess.DEVNULL) as report:
        _, status, usage = os.wait4(report.pid, 0)
    if status:
        sys.exit("The report failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for times in (1, 10, 100):
            path = Path(folder, "llm_answers.csv")
            # In a process of its own, since a report's peak counts its parent's memory too.
            writer = Process(target=write, args=(path, answers(times * USUAL_GROUPS)))
            writer.start()
            writer.join()
            found.append(measure(path))
            seconds, memory = found[-1]
            print(f"{times * USUAL_GROUPS * 960:,} answers: {seconds:.1f} s, {memory:,.0f} MB")
    ratios = [more / less for a, b in pairwise(found) for less, more in zip(a, b, strict=True)]
    return 0 if max(ratios) <= 10 else "Ten times the data took over ten times as much."


if __name__ == "__main__":
    sys.exit(main())
