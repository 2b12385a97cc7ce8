"""One person among 999 models that answer at once: how long until the first result?

    python -m benchmarks.crowd    # --quiz: the models take the quiz as well

The session is `beauty_contest_repeated` on `otree prodserver` with SQLite. The person is a script
that never stops to think. The time runs from their opening the link, which starts the models, to
the page with the first round's result. This checkout and an earlier commit take turns.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.unchanged import code_at
from tests.support.lab import Lab, browser_like
from tests.support.loopback import Loopback
from tests.support.needs import ROOT
from tests.support.sockets import wait_for_release

MAX_TIMES = 2
#: Release 0.2.0.
BASELINE = "3499039"


def first_result(source, seats, has_quiz):
    """The seconds that it took, the server's CPU meanwhile, and the calls made."""
    settings = {"llm_model": "openai:stand-in", "llm_seats": f"2-{seats}", "quiz": has_quiz}
    settings["quiz_excludes"] = "nobody"
    with (
        tempfile.TemporaryDirectory() as folder,
        Loopback() as loopback,
        Lab(folder, sends_field_names=False, source=source).server(env=loopback.env) as server,
        browser_like(follow_redirects=True) as browser,
    ):
        session = server.create("beauty_contest_repeated", seats, **settings)
        process = psutil.Process(server.process.pid)
        started, cpu = time.monotonic(), sum(process.cpu_times()[:2])
        page = browser.get(session.link(1))
        while "/Feedback/" not in page.raise_for_status().url.path:
            if "oTree-Wait-Page" in page.headers:
                wait_for_release(server, page.text)
                page = browser.get(page.url)
            else:
                answers = {"consents": "True", "quiz_winner": "X", "choice": 20}
                page = browser.post(page.url, data=answers)
        if f"Average of the {seats} numbers" not in page.text:
            sys.exit("Not every seat chose a number.")
        return time.monotonic() - started, sum(process.cpu_times()[:2]) - cpu, len(loopback.calls)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seats", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--quiz", action="store_true")
    parser.add_argument("--against", default=BASELINE, metavar="COMMIT")
    options = parser.parse_args()
    times = {"this checkout": [], options.against: []}
    with tempfile.TemporaryDirectory() as scratch:
        earlier = code_at(options.against, Path(scratch) / "code")
        for _ in range(options.repeats):
            for name, source in zip(times, (ROOT, earlier), strict=True):
                seconds, cpu, calls = first_result(source, options.seats, options.quiz)
                print(f"{name}: {seconds:.1f} s, {cpu:.1f} s of the server's CPU, {calls} calls")
                times[name].append(seconds)
    now, then = map(statistics.median, times.values())
    print(f"{now:.1f} s against {then:.1f} s: {now / then:.2f} times (target: {MAX_TIMES})")
    sys.exit(now / then > MAX_TIMES)


if __name__ == "__main__":
    main()
