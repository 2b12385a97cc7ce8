"""Model seats against the scripted bots of stock `otree test`, by the CPU of the whole command.

A further seat is the difference from a run of two, divided by the seats added. Model seats start
later since they import the SDK and the prices. They gain by sending no HTTP requests to oTree, by
the speed-ups of its queries, and by reading a page once for all who are sent it.
"""

import resource
import subprocess
import sys
from statistics import median

from benchmarks.peers.project import MODEL, Project
from benchmarks.peers.verdicts import at_most
from tests.support.lab import BIN
from tests.support.loopback import Loopback

SHARE = 0.5
FEW = 2


def cpu_of_otree_test(project, app, seats, last_words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [BIN / "otree", "test", app, str(seats)],
        cwd=project.folder,
        env=project.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode or last_words not in done.stdout:
        sys.exit(f"Not every seat decided:\n{done.stdout[-2000:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(folder, app, repeats, seats, many):
    """Whether every target is met."""
    stock = Project(folder / f"{app}_scripted", app, with_llm_bots=False)
    lab = Project(folder / f"{app}_models", app, with_llm_bots=True)

    def theirs(size):
        return cpu_of_otree_test(stock, app, size, "Bots completed session")

    def ours(size):
        with Loopback() as server:
            lab.env |= server.env | {"LLM_MODEL": f"openai:{MODEL}"}
            return cpu_of_otree_test(lab, app, size, f"{size} decisions, 0 missing; {size} calls")

    print(
        f"{app} against stock otree test, with an instant server (medians of {repeats})", flush=True
    )
    runs = {(side, size): [] for size in (FEW, seats) for side in (theirs, ours)}
    for side in (theirs, ours):
        side(FEW)  # writes the bytecode
    for _ in range(repeats):
        for (side, size), seconds in runs.items():
            seconds.append(side(size))
    cpu = {run: median(seconds) for run, seconds in runs.items()}
    for (side, size), seconds in runs.items():
        name = "model seats" if side is ours else "scripted bots"
        print(f"  {size} {name}: {', '.join(f'{each:.2f}' for each in seconds)} s of CPU")

    shares = [a / b for a, b in zip(runs[ours, seats], runs[theirs, seats], strict=True)]
    print(f"  the share in each pair of runs: {', '.join(f'{each:.2f}' for each in shares)}")

    def further(side, size):
        return 1000 * (cpu[side, size] - cpu[side, FEW]) / (size - FEW)

    met = [
        at_most(f"{seats} seats, whole process", cpu[ours, seats], cpu[theirs, seats], SHARE, "s"),
        at_most("a further seat", further(ours, seats), further(theirs, seats), SHARE, "ms"),
    ]
    if many:
        # Stock oTree's seat only gets dearer in a larger session, and 2,000 take it many minutes.
        cpu[ours, many] = ours(many)
        what = f"a further seat of {many}, against theirs of {seats}"
        met.append(at_most(what, further(ours, many), further(theirs, seats), SHARE, "ms"))
        print(f"  that is {further(ours, many) / further(ours, seats):.2f} times ours of {seats}")
    return all(met)
