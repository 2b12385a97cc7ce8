"""Stores studies, or a database, of a plain app with a missing decision. Never remake old ones.

    python -m tests.stored.store_spoiled spoiled_N FOLDER_OF_THE_RELEASE
    python -m tests.stored.store_spoiled format_N_spoiled

Their replies come from the loopback server, not from a model.
"""

import sys
import tempfile
import zipfile
from pathlib import Path

from tests.spoiled.playing import MODEL, add_apps, failing
from tests.stored.store import dump
from tests.studies.running import Study
from tests.support.lab import Lab
from tests.support.loopback import Loopback, Status
from tests.support.person import Person

STUDY = 'config = "spreading"\nparticipants = 4\nseed = 1\n'


def store_database(name):
    """A person has yet to read the first round's results."""
    with tempfile.TemporaryDirectory() as folder, Loopback(failing()) as loopback:
        lab = Lab(folder)
        add_apps(lab)
        with lab.server(env=loopback.env) as server:
            session = server.create(
                "spreading", 2, llm_seats="1", llm_model=MODEL, llm_hold_seconds=0
            )
            Person(session.link(2)).submit(give=4).submit(guess=1).wait_for("Results")
            session.wait_for_decisions(6)
            expected = {"code": session.code, "rows": session.per_app("spreading")}
        dump(lab, name, expected)


def store_studies(name, release):
    with tempfile.TemporaryDirectory() as folder, Loopback(failing()) as loopback:
        lab = Lab(folder, sends_field_names=False)
        lab.env |= loopback.env | {"LLM_LAB_MAX_CONCURRENT": "1", "PYTHONPATH": release}
        lab.write("settings.py", Path(release, "settings.py").read_bytes())
        add_apps(lab)
        Study(lab, STUDY, "finished").run()
        loopback.calls.clear()
        loopback.answer = lambda call: Status(401) if len(loopback.calls) > 12 else failing()(call)
        Study(lab, STUDY, "stopped").run(succeeds=False)
        target = Path(__file__).with_name(f"{name}.zip")
        with zipfile.ZipFile(target, "x", zipfile.ZIP_LZMA) as archive:
            for path in sorted(
                [*lab.folder.glob("finished/**/*"), *lab.folder.glob("stopped/**/*")]
            ):
                archive.write(path, path.relative_to(lab.folder))


if __name__ == "__main__":
    (store_studies if sys.argv[2:] else store_database)(*sys.argv[1:])
