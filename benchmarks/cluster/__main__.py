"""Plays a study on a Ray head and two nodes, cuts one node's power, and compares with a local run.

    sudo .venv/bin/python -m benchmarks.cluster    # Linux, with ip and unshare

The nodes have the installed packages, and see neither the project nor the head's folders.

The head and the nodes are three Linux network namespaces with a route to each other only, and Ray
runs without its dashboard's process. Halfway through, one node's cable is pulled and its processes
are killed, while the other node has no core free.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from benchmarks.cluster import computers
from tests.studies.running import Study, workers_of
from tests.support.answers import Gate
from tests.support.lab import Lab, clean_env, wait_until
from tests.support.loopback import Loopback, valid_answer

#: As many sessions as the nodes have cores, so that a lost one finds no core free.
STUDY = """
config = "herding_market_models"
participants = 8
replications = 2
seed = 1
[factors]
treatment = ["I", "III"]
"""
#: These differ between any two runs.
CODES_AND_TIMES = ("session_code", "participant_code", "started_at", "latency_seconds")


def answer(call):
    """It follows from the prompt alone, so a page that differs changes the rest of its market."""
    draws = Random(call.text)
    return {
        name: draws.choice(field["enum"]) if "enum" in field else valid_answer(field)
        for name, field in call.schema["properties"].items()
    }


def data_of(study):
    files = [*study.out.glob("data/*.csv"), *study.out.glob("llm_*.csv")]
    tables = {path.name: study.rows(path.relative_to(study.out)) for path in files}
    tables["llm_calls.jsonl"] = study.calls()
    clusters = {}
    for row in tables["llm_answers.csv"]:  # a cluster is named by codes
        row["cluster"] = clusters.setdefault(row["cluster"], len(clusters))
    return {
        name: [{k: v for k, v in row.items() if k not in CODES_AND_TIMES} for row in rows]
        for name, rows in tables.items()
    }


def start_cluster(prefix, folder):
    env = clean_env(**computers.RAY_ENV, **dict.fromkeys(("HOME", "TMPDIR"), str(folder)))
    env.pop("PYTHONPATH", None)
    processes, log = {}, folder / "ray.log"
    for name in computers.ADDRESSES:
        with log.open("a") as output:
            processes[name] = computers.start_ray(prefix, name, folder, env, output)
        while log.read_text().count("Ray runtime started") < len(processes):
            if processes[name].poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.2)
    return processes


def play_on_the_head(prefix, folder):
    if os.getpid() != 1:
        sys.exit("This part changes /etc/hosts, so it runs only in namespaces of its own.")
    with Loopback(answer) as provider:
        computers.name_the_computers(folder)
        lab = Lab(folder / "lab")
        lab.env |= provider.env | computers.RAY_ENV
        local, spread = Study(lab, STUDY, "local"), Study(lab, STUDY, "spread")
        local.run("--workers", "2")
        num_calls = len(provider.calls)
        provider.calls.clear()
        nodes = start_cluster(prefix, folder)
        with spread.started("--workers", "4", "--ray", computers.RAY_ADDRESS) as run:
            while len(provider.calls) < num_calls / 2 and run.poll() is None:
                time.sleep(0.05)
            if run.poll() is not None or len(workers_of(nodes["second"])) != 2:
                sys.exit(f"The node had no two workers to lose.\n{spread.output}")
            # The other node's sessions are kept under way, so that it has no core free.
            provider.answer = gate = Gate(answer)
            computers.cut_power("second", nodes["second"])
            lost_at = time.monotonic()
            print(f"A node with two workers is lost after {len(provider.calls)} calls.", flush=True)
            try:
                wait_until(lambda: "A worker died" in spread.output, "the loss to show", 300)
                noticed = time.monotonic() - lost_at
                gate.open()
                run.wait(150)
            finally:
                print(spread.output, end="")
        print(f"It was noticed in {noticed:.0f} s. The run ended with status {run.returncode}.")
        ours, theirs = data_of(local), data_of(spread)
        for file, rows in ours.items():
            print(f"{file}: {len(rows)} rows, {'equal' if rows == theirs.get(file) else 'UNEQUAL'}")
        print(f"Calls: {num_calls} in the local run, {len(provider.calls)} on the cluster")
        print(f"Tries to reach any other address: {(tries := computers.tries_to_get_out(prefix))}")
    return not (run.returncode or tries) and (ours, num_calls) == (theirs, len(provider.calls))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on-the-head", nargs=2, help=argparse.SUPPRESS)
    if given := parser.parse_args().on_the_head:
        sys.exit(not play_on_the_head(given[0], Path(given[1])))
    prefix = f"llm-lab-{os.getpid()}"
    with tempfile.TemporaryDirectory() as folder, computers.network(prefix):
        again = [sys.executable, "-m", "benchmarks.cluster", "--on-the-head", prefix, folder]
        sys.exit(subprocess.call([*computers.on_computer(prefix, "head"), *again]))


if __name__ == "__main__":
    main()
