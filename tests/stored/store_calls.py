"""Stores calls of every kind, for every later release to open. Never remake old ones.

    python -m tests.stored.store_calls calls_N

Run it in a clone of the release. The replies come from the loopback server, not from a model.
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.studies.batch_server import Batches
from tests.studies.running import MODEL, PROPOSERS, Study, counting
from tests.support.lab import Lab, wait_until
from tests.support.loopback import Loopback, Status
from tests.support.person import Person

CHAT = """
config = "ultimatum_models"
participants = 2
seed = 1
settings = { quiz = false, chat_seconds = 600, llm_max_turns = 2, llm_temperature = 1 }
"""
TWIN = ("llm-lab", "twin", "downloads", "--yes", "--out", "twins", "--model")
KEPT = ("downloads", "twins", "report", "chat_finished", "chat_stopped", "batched", "*.json")


def talking(call):
    return {"message": "Hello", "then": "stay"} if '"message"' in call.last_message else None


def store_database(lab, loopback):
    """Has a trial of settings, help for a person, a probe and the turns of a chat."""
    faults = [Status(400)]
    loopback.answer = lambda call: faults.pop() if faults and call.schema else talking(call)
    with lab.server() as server:
        helped = {"llm_help": "advice", "llm_help_model": MODEL, "llm_temperature": 1}
        session = server.create(
            "ultimatum_mixed", 2, quiz=False, rounds=2, llm_model=MODEL, **helped
        )
        person = Person(session.join_url).submit()
        for number, offer in enumerate((23, 37), start=1):
            wait_until(lambda n=number: _accepted(session, "help") == n)
            person.submit(offer=offer).wait_for("Results").submit()
        lab.write("downloads/llm_screens.jsonl", session.text("/llm_bots/llm_screens.jsonl"))
        talk = {"llm_seats": "all", "chat_seconds": 600, "llm_max_turns": 2, "llm_typing_speed": 0}
        chat = server.create("ultimatum", 2, quiz=False, llm_model=MODEL, **talk)
        wait_until(lambda: all(seat["state"] == "finished" for seat in chat.state()["seats"]))
        lab.write("calls.json", json.dumps({each.code: each.calls() for each in (session, chat)}))


def _accepted(session, purpose):
    return sum((c["purpose"], c["outcome"]) == (purpose, "accepted") for c in session.calls())


def refuse_after(loopback, number):
    loopback.calls.clear()
    loopback.answer = lambda call: Status(401) if len(loopback.calls) > number else talking(call)


def main(name):
    with tempfile.TemporaryDirectory() as folder, Loopback() as loopback:
        lab = Lab(folder)
        lab.env |= loopback.env | {"LLM_LAB_MAX_CONCURRENT": "1"}
        store_database(lab, loopback)
        refuse_after(loopback, 1)
        assert lab.run(*TWIN, MODEL).returncode == 1
        refuse_after(loopback, 99)
        Study(lab, CHAT, "chat_finished").run()
        judged = ("--judge", MODEL, "--judge-sample", "2")
        done = lab.run("llm-lab", "report", "chat_finished", "--out", "report", *judged)
        assert done.returncode == 0, done.stdout
        refuse_after(loopback, 4)
        Study(lab, CHAT, "chat_stopped").run(succeeds=False)
        batches = Batches(loopback, counting())
        batches.is_held = True
        with Study(lab, PROPOSERS, "batched").started("--batch"):
            wait_until(lambda: batches.polls)
        results = {key: text for key, text in batches._files.items() if key in batches._batches}
        lab.write("batches.json", json.dumps([batches._batches, results]))
        paths = [lab.folder / "db.sqlite3", *(p for kept in KEPT for p in lab.folder.glob(kept))]
        with zipfile.ZipFile(Path(__file__).with_name(f"{name}.zip"), "x", zipfile.ZIP_LZMA) as out:
            for path in sorted(inner for top in paths for inner in (top, *top.rglob("*"))):
                # Of the report, only the judge's files are needed.
                if path.is_file() and ("report" not in path.parts or "judge" in path.name):
                    out.write(path, path.relative_to(lab.folder))


if __name__ == "__main__":
    main(sys.argv[1])
