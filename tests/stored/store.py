"""Stores a database in today's format, for every later release to open. Never remake an old one.

    python -m tests.stored.store format_N

Its replies come from the loopback server, not from a model.
"""

import gzip
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.lab import Lab, wait_until
from tests.support.loopback import Loopback
from tests.support.person import Person

MODEL = {"llm_model": "openai:stand-in", "quiz": False, "seed": 1}
FINISHED = {
    "herding_market": {"traders": 2, "periods": 2},
    "beauty_contest": {"tasks": "1", "contests": "G2P2/3,G2P1/2", "demographics": False},
}


def main(name):
    with tempfile.TemporaryDirectory() as folder, Loopback() as loopback:
        lab = Lab(folder)
        with lab.server(env=loopback.env) as server:
            sessions = {
                app: server.create(app, 2, llm_seats="all", **MODEL, **settings)
                for app, settings in FINISHED.items()
            }
            for session in sessions.values():
                wait_until(
                    lambda s=session: all(x["state"] == "finished" for x in s.state()["seats"])
                )
            sessions["ultimatum"] = running = server.create("ultimatum_mixed", 2, rounds=2, **MODEL)
            Person(running.join_url).submit().submit(offer=23).wait_for("Results").submit()
            expected = {
                app: {"code": session.code, "tidy": session.tidy(app), "calls": session.calls()}
                for app, session in sessions.items()
            }
        dump(lab, name, expected)


def dump(lab, name, expected):
    with closing(sqlite3.connect(lab.folder / "db.sqlite3")) as database:
        stored = {"sql": "\n".join(database.iterdump()), "expected": expected}
    with Path(__file__).with_name(f"{name}.json.gz").open("xb") as file:
        file.write(gzip.compress(json.dumps(stored).encode()))


if __name__ == "__main__":
    main(sys.argv[1])
