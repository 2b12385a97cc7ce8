"""The longest that a person waits for a page while a large session is exported.

    python -m benchmarks.pauses    # --folder DIR keeps the played session, to measure it again

The session has 1,000 seats, in herding markets of ten periods, on `otree prodserver` with SQLite.
Models play it before it is exported. A person in another session reloads their page all the while.
"""

import argparse
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tests.support.lab import Lab, wait_until
from tests.support.loopback import Loopback
from tests.support.person import Person

MAX_SECONDS, ROUNDS = 0.5, 10
APP = "herding_market"
EXPORTS = (
    "/llm_bots/archive/{code}",
    "/api/export_wide?session_code={code}",
    f"/api/export_app?app={APP}&session_code={{code}}",
    f"/api/export_app_custom?app={APP}&session_code={{code}}",
    "/llm_bots/llm_answers.csv?session_code={code}",
)


def play(folder, seats):
    with Loopback() as loopback, Lab(folder).server(env=loopback.env) as server:
        settings = {"llm_model": "openai:stand-in", "periods": ROUNDS}
        session = server.create(f"{APP}_models", seats, **settings)

        def has_ended():
            time.sleep(5)
            return all(seat["state"] == "finished" for seat in session.state()["seats"])

        wait_until(has_ended, seconds=3600)
    Path(folder, "code").write_text(session.code)


def longest_page(person, what, job):
    """While `job()` runs."""
    began, waits = time.monotonic(), []
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(job)
        while not running.done():
            asked = time.monotonic()
            person.reload()
            waits.append(time.monotonic() - asked)
            time.sleep(0.1)
    running.result().raise_for_status()
    took = time.monotonic() - began
    print(f"  {what}: {took:.1f} s; the longest of {len(waits)} pages {max(waits):.2f} s")
    return max(waits)


def measure(played):
    code = Path(played, "code").read_text()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(played, "db.sqlite3"), folder)
        with Lab(folder).server() as server:
            server.http.timeout = 600
            person = Person(server.create("ultimatum", 2).link(1))
            jobs = {
                path.partition("?")[0]: partial(server.http.get, path.format(code=code))
                for path in EXPORTS
            }
            return max(longest_page(person, what, job) for what, job in jobs.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seats", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        played = options.folder or Path(temporary)
        if not (played / "code").exists():
            play(played, options.seats)
        longest = max(measure(played) for _ in range(options.repeats))
    print(f"The longest page: {longest:.2f} s (target: {MAX_SECONDS})")
    sys.exit(longest > MAX_SECONDS)


if __name__ == "__main__":
    main()
