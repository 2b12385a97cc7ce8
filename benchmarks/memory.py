"""The size of a long call log, and the server's memory while it is read, under a cap of 200 MB.

    python -m benchmarks.memory    # or --cap rlimit, without root

Three seats with full memory play 200 rounds of a page with 10 kB of new text, so that their
prompts grow to 2 MB. Each request is then made of a new server, which the kernel holds to the cap.

To show that the cap holds, a server that is made to keep the whole log in memory gets the first
request too, and is killed. The stored size counts SQLite's pages for the calls and their prompts,
with indexes. At the end, each exported prompt must equal the one that the provider got.
"""

import argparse
import hashlib
import json
import re
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import psutil

from benchmarks import memory_cap
from tests.support.lab import Lab, wait_until
from tests.support.loopback import Loopback

MAX_MEGABYTES = 200
SEATS, ROUNDS = 3, 200
#: The most that twice the rounds may multiply the stored size by.
MOST_GROWTH = 2.2
LOG = "/llm_bots/llm_calls.jsonl"

APP = """
import os
from random import Random
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "long", None, int(os.environ["ROUNDS"])
class Subsession(BaseSubsession): pass
class Group(BaseGroup): pass
class Player(BasePlayer):
    number = models.IntegerField(min=0, max=100)
class Choose(Page):
    form_model, form_fields = "player", ["number"]
    def vars_for_template(player):
        draws = Random(f"{player.id_in_group} {player.round_number}")
        return {"lines": [draws.randbytes(175).hex(" ", 5) for _ in range(26)]}
page_sequence = [Choose]

if os.environ.get("HOARDS"):
    from llm_bots.export import logs
    from llm_bots.server import archive
    async def whole_log(session_code):
        yield "".join([lines async for lines in logs.calls_jsonl(session_code)])
    archive.DOWNLOADS["llm_calls.jsonl"] = whole_log
"""
PAGE = """{{ block content }}{{ for line in lines }}<p>{{ line }}</p>{{ endfor }}
{{ formfields }}{{ next_button }}{{ endblock }}"""


def digest(messages):
    return hashlib.sha256(json.dumps(messages).encode()).digest()


def play(folder, rounds):
    """The lab, the session's code, and a digest of each prompt that the provider got."""
    lab, sent = Lab(folder), []
    lab.write("long/__init__.py", APP)
    lab.write("long/Choose.html", PAGE)
    lab.add_config(name="long", app_sequence=["long"], num_demo_participants=SEATS)
    lab.env["ROUNDS"] = str(rounds)

    def answer(call):
        sent.append(digest(call.messages))
        loopback.calls.clear()

    with Loopback(answer) as loopback, running(lab, [], loopback.env) as server:
        session = server.create("long", SEATS, llm_seats="all", llm_model="openai:x")
        wait_until(lambda: len(sent) == SEATS * rounds, "the calls", seconds=1800)
        session.wait_for_decisions(SEATS * rounds)
    return lab, session.code, sorted(sent)


@contextmanager
def running(lab, prefix, env=None):
    server = memory_cap.CappedServer(lab, prefix, lab.env | (env or {}))
    try:
        server.start()
        yield server
    finally:
        server.kill()


def stored_megabytes(lab):
    """A seat's share of the pages that the calls and their pieces take, indexes included."""
    query = """SELECT sum(pgsize) FROM dbstat JOIN sqlite_master USING (name)
        WHERE tbl_name IN ('llm_bots_call', 'llm_bots_call_log', 'llm_bots_prompt_piece')"""
    with closing(sqlite3.connect(lab.folder / "db.sqlite3")) as database:
        return database.execute(query).fetchone()[0] / SEATS / 1e6


def logged_calls(server):
    with server.http.stream("GET", LOG) as response, tempfile.TemporaryFile() as file:
        file.writelines(response.raise_for_status().iter_bytes())
        file.seek(0)
        yield from (call for call in map(json.loads, file) if call["participant_code"])


def require_prompts(server, sent):
    if sorted(digest(call["messages"]) for call in logged_calls(server)) != sent:
        sys.exit("The log's prompts are not those that the provider got.")


def store_as_format_2(lab):
    """With every prompt whole, in its call's row."""
    change = """UPDATE llm_bots_call_log SET messages = ?, prompt_name = NULL, prompt_length = NULL
        WHERE participant_code = ? AND page_index = ? AND attempt = ?"""
    path, older = lab.folder / "db.sqlite3", lab.folder / "older.sqlite3"
    shutil.copy(path, older)
    with running(lab, []) as server, closing(sqlite3.connect(older)) as database, database:
        for call in logged_calls(server):
            key = (call["participant_code"], call["page_index"], call["attempt"])
            database.execute(change, (json.dumps(call["messages"]), *key))
        database.execute("ALTER TABLE llm_bots_session ADD trial_calls TEXT DEFAULT '[]'")
        names = {row[1] for row in database.execute("PRAGMA table_info(llm_bots_call_log)")}
        old = ", ".join(f'"{name}"' for name in names - {"id", "purpose", "turn"})
        database.execute(f"CREATE TABLE llm_bots_call AS SELECT {old} FROM llm_bots_call_log")
        database.execute("DROP TABLE llm_bots_call_log")
        database.execute("DELETE FROM llm_bots_prompt_piece")
        database.execute("DELETE FROM llm_bots_format WHERE version > 2")
    older.replace(path)


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def cpu_seconds(server):
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def download_slowly(server, path):
    size = 0
    with server.http.stream("GET", path) as response:
        response.raise_for_status()
        for number, chunk in enumerate(response.iter_bytes(2**20)):
            size += len(chunk)
            time.sleep(10 if number == 0 else 0.01)
    return size / 1e6


def measure_request(lab, cap, path, repeats):
    peaks, seconds = [], []
    for _ in range(repeats):
        with running(lab, cap) as server:
            idle, began = peak_megabytes(server), cpu_seconds(server)
            size = download_slowly(server, path)
            peaks.append(peak_megabytes(server))
            seconds.append(cpu_seconds(server) - began)
    print(
        f"{path}: {size:.0f} MB sent; from {idle:.0f} MB to {min(peaks):.0f}-{max(peaks):.0f} MB; "
        f"{min(seconds):.1f}-{max(seconds):.1f} s of CPU",
        flush=True,
    )
    return max(peaks)


def show_that_the_cap_bites(lab, cap):
    with running(lab, cap, {"HOARDS": "1"}) as server:
        try:
            download_slowly(server, LOG)
        except httpx.HTTPError:
            time.sleep(1)
        is_killed = server.process.poll() == -9
        if not (is_killed or "MemoryError" in server.log()):
            sys.exit("The cap does not hold: a server that keeps the whole log got past it.")
    print(f"A server that keeps the whole log {'is killed' if is_killed else 'gets MemoryError'}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", choices=["cgroup", "rlimit"], default="cgroup")
    parser.add_argument("--repeats", type=int, default=3)
    options, sizes = parser.parse_args(), []
    capping = getattr(memory_cap, options.cap)(MAX_MEGABYTES)
    with capping as cap, tempfile.TemporaryDirectory() as folder:
        for rounds in (ROUNDS // 4, ROUNDS // 2, ROUNDS):
            lab, code, sent = play(Path(folder, str(rounds)), rounds)
            sizes.append(stored_megabytes(lab))
            print(f"{rounds} rounds: {sizes[-1]:.2f} MB stored for a seat", flush=True)
        paths = (LOG, "/llm_bots/llm_calls.csv", f"/llm_bots/console/{code}/seat/1")
        peaks = [measure_request(lab, cap, path, options.repeats) for path in paths]
        show_that_the_cap_bites(lab, cap)
        store_as_format_2(lab)  # which also reads every prompt back from its pieces
        print(f"With whole prompts, as in format 2: {stored_megabytes(lab):.0f} MB for a seat")
        with running(lab, cap) as server:
            peaks.append(peak_megabytes(server))
            print(f"The start that migrates it: {peaks[-1]:.0f} MB, {cpu_seconds(server):.1f} s")
            require_prompts(server, sent)
        print(f"Then {stored_megabytes(lab):.2f} MB for a seat, and every prompt is as it was sent")
    sys.exit(max(peaks) > MAX_MEGABYTES or sizes[-1] > MOST_GROWTH * sizes[-2])


if __name__ == "__main__":
    main()
