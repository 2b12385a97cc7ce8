"""Model seats against botex's, on a running `otree prodserver`.

Each side is charged for oTree's server and for whatever else plays its seats.

- A further seat is the difference between sessions of 6 and of 2, divided by four, so neither side
  pays for starting. Four of ours are hard to tell from noise: the step from 2 to 102, with all
  calls allowed at once, is measured too, and the dearer of the two counts.
- Memory is the peak proportional set size, in which what the browsers share counts once.
- botex has its default settings. The fake server's one-line summaries keep its later prompts short.
- botex's CPU rises more than ours on a busy computer, which flatters that share. Measure on an idle
  one.

This comparison needs Linux, with `chromium` and `chromium-driver` installed. botex cannot be
installed beside oTree, so the first run puts it in `.venv-botex` (or `--botex-env DIR`). It is then
kept from fetching drivers and prices, and from reaching any other computer.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.peers.meter import Meter
from benchmarks.peers.project import APP, MODEL, Project
from benchmarks.peers.verdicts import at_most
from tests.support.lab import Server, kill_tree, wait_until
from tests.support.loopback import Loopback, valid_answer

BOTEX = "botex==0.2.0"
LATENCY = 2
FEW, SEATS = 2, 6
#: Four more of our seats cost too little to measure well, so a larger step is measured too.
MANY = 102


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    megabytes: float
    calls: int
    prompt_characters: int
    schema_characters: int


def install_botex(environment):
    """The Python of an environment that has botex, which cannot be installed beside oTree."""
    if not shutil.which("chromedriver"):
        sys.exit("botex needs Chromium and its driver: apt-get install chromium chromium-driver")
    python = environment / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    if not (environment / "bin" / "botex").exists():
        print(f"Installing {BOTEX} in {environment}", flush=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", BOTEX], check=True)
    return python


def answer(call):
    """A valid reply with a one-line summary, which keeps botex's later prompts short."""
    reply = valid_answer(_inlined(call.schema, call.schema.get("$defs", {})))
    return reply | {"confused": False} if "confused" in reply else reply


def _inlined(schema, definitions):
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    return {key: _inlined(value, definitions) for key, value in schema.items()}


@contextmanager
def serving(folder, *, with_llm_bots):
    project = Project(tempfile.mkdtemp(dir=folder), with_llm_bots=with_llm_bots)
    with Loopback(answer, LATENCY) as loopback:
        # Every seat's call is in flight at once, as botex's are.
        env = project.env | loopback.env | {"LLM_LAB_MAX_CONCURRENT": str(2 * MANY)}
        server = Server(project, "prodserver", env)
        try:
            server.start()
            yield server, loopback
        finally:
            server.kill()


def at_the_end(server):
    """How many have reached the last page. Read from the file, so that it costs oTree nothing."""
    query = "SELECT count(*) FROM otree_participant WHERE _current_page_name = 'Results'"
    with closing(sqlite3.connect(server.lab.folder / "db.sqlite3", timeout=60)) as database:
        return database.execute(query).fetchone()[0]


def cost_of(meter, calls):
    prompts = sum(len(call.text) for call in calls)
    schemas = sum(len(json.dumps(call.schema)) for call in calls)
    return Cost(meter.cpu_seconds, meter.peak_megabytes, len(calls), prompts, schemas)


def play_botex(folder, python, seats):
    script = Path(__file__).with_name("botex_session.py")
    with serving(folder, with_llm_bots=False) as (server, loopback):
        with Meter(server.process.pid) as meter:
            command = [python, "-I", script, server.url, APP, str(seats), MODEL]
            botex = subprocess.Popen(command, cwd=server.lab.folder, env=server.env)
            try:
                meter.add(botex.pid)
                botex.wait(600)
            finally:
                kill_tree(botex)
        if botex.returncode or at_the_end(server) != seats:
            sys.exit(f"Not every seat of botex's finished.\n{server.log()}")
        return cost_of(meter, loopback.calls)


def play_ours(folder, seats):
    with serving(folder, with_llm_bots=True) as (server, loopback):

        def play(size):
            total = at_the_end(server) + size
            session = server.create(APP, size, llm_seats="all", llm_model=f"openai:{MODEL}")
            wait_until(lambda: at_the_end(server) == total, "the seats", seconds=300)
            return session

        play(FEW)  # imports the SDK, whose time varies by more than four seats take
        loopback.calls.clear()
        with Meter(server.process.pid) as meter:
            session = play(seats)
        if [row["decided_by"] for row in session.decisions()] != ["llm"] * seats:
            sys.exit(f"Not every seat of ours decided.\n{server.log()}")
        return cost_of(meter, loopback.calls)


def compare(folder, repeats, environment):
    """Whether every target is met."""
    python = install_botex(environment)
    print(f"Against {BOTEX}, at {LATENCY} s a call (medians of {repeats})", flush=True)
    order = [("botex", FEW), ("ours", FEW), ("botex", SEATS), ("ours", SEATS), ("ours", MANY)]
    runs = {run: [] for run in order}
    for _ in range(repeats):
        for (side, seats), costs in runs.items():
            cost = play_ours(folder, seats) if side == "ours" else play_botex(folder, python, seats)
            costs.append(cost)
            print(
                f"  {side}, {seats} seats: {cost.cpu_seconds:.2f} s of CPU, "
                f"{cost.megabytes:.1f} MB, {cost.calls} calls",
                flush=True,
            )

    def typical(side, seats, what):
        return median(getattr(cost, what) for cost in runs[side, seats])

    def further(side, seats, what):
        return (typical(side, seats, what) - typical(side, FEW, what)) / (seats - FEW)

    def of_a_further_seat(what, scale=1):
        ours = max(further("ours", seats, what) for seats in (SEATS, MANY))
        return scale * ours, scale * further("botex", SEATS, what)

    def of_a_decision(what):
        return [typical(side, SEATS, what) / SEATS for side in ("ours", "botex")]

    met = [
        at_most("CPU of a further seat", *of_a_further_seat("cpu_seconds", 1000), 0.01, "ms"),
        at_most("memory of a further seat", *of_a_further_seat("megabytes"), 0.01, "MB"),
        at_most("a decision", *of_a_decision("calls"), 0.2, "calls"),
        at_most("its prompts", *of_a_decision("prompt_characters"), 0.2, "characters"),
    ]
    print("  its schemas: {:,.0f} against {:,.0f}".format(*of_a_decision("schema_characters")))
    return all(met)
