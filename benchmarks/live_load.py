"""Thirty people, each with a model partner, alone and then beside 1,000 more model seats.

    python -m benchmarks.live_load

The people are scripts that think for 1 to 3 s a page, on a real `otree prodserver` with SQLite.
The models are a loopback server that takes 2 s a call.
"""

import argparse
import os
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import psutil

from tests.support.lab import Lab, browser_like
from tests.support.loopback import Loopback
from tests.support.sockets import wait_for_release

MODEL = "openai:stand-in"
PEOPLE, ROUNDS, LATENCY = 30, 4, 2
MAX_MEGABYTES, MAX_SLOWDOWN, MAX_PARTNER_DELAY = 300, 2.5, 1


def play(server, browser, link, number):
    """The seconds that each page took to come, and that the partner took for each answer."""
    draws, pages, answers = Random(number), [], []

    def load(method, url, **options):
        started = time.monotonic()
        response = browser.request(method, url, **options)
        pages.append(time.monotonic() - started)
        return response.raise_for_status()

    time.sleep(draws.uniform(0, 3))
    page = load("GET", link)
    while "/Payment/" not in page.url.path:
        time.sleep(draws.uniform(1, 3))
        page = load("POST", page.url, data={"offer": 40})
        if "oTree-Wait-Page" in page.headers:
            offered = time.monotonic()
            wait_for_release(server, page.text)
            answers.append(time.monotonic() - offered)
            page = load("GET", page.url)
    return pages, answers


def run_people(server, others):
    settings = {"llm_model": MODEL, "quiz": False, "rounds": ROUNDS}
    browsers = [browser_like(follow_redirects=True) for _ in range(PEOPLE)]
    session = server.create("ultimatum_mixed", 2 * PEOPLE, **settings)
    crowd = others and server.create("ultimatum_models", others, **settings)
    with ThreadPoolExecutor(PEOPLE) as threads:
        played = list(
            threads.map(
                lambda n: play(server, browsers[n], session.link(2 * n + 1), n), range(PEOPLE)
            )
        )
    if crowd and all(seat["state"] == "finished" for seat in crowd.state()["seats"]):
        sys.exit("The other seats finished before the people did.")
    return [[seconds for person in played for seconds in person[part]] for part in (0, 1)]


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--others", type=int, default=1000)
    others = parser.parse_args().others
    with (
        tempfile.TemporaryDirectory() as folder,
        Loopback(latency=LATENCY) as loopback,
        Lab(folder).server(env=loopback.env) as server,
    ):
        process, sizes, done = psutil.Process(server.process.pid), [], threading.Event()

        def weigh():
            while not done.wait(0.2):
                family = [process, *process.children(recursive=True)]
                sizes.append(sum(member.memory_info().rss for member in family) / 1e6)

        threading.Thread(target=weigh, daemon=True).start()
        # The first call imports the SDK and the prices, which would count against "alone".
        server.create("ultimatum_models", 2, llm_model=MODEL).wait_for_decisions(4)
        alone, answers_alone = run_people(server, 0)
        calls_before = len(loopback.calls)
        crowded, answers = run_people(server, others)
        done.set()
        crowd_calls = len(loopback.calls) - calls_before - PEOPLE * ROUNDS
    slowdown, delay = p95(crowded) / p95(alone), max(answers) - LATENCY
    print(f"{os.cpu_count()} cores; the {others} other seats made {crowd_calls} calls meanwhile")
    print(f"Memory: {max(sizes):.0f} MB (target: {MAX_MEGABYTES})")
    print(
        f"95th-percentile page: {p95(alone) * 1000:.0f} ms alone, {p95(crowded) * 1000:.0f} ms "
        f"beside them, {slowdown:.2f} times (target: {MAX_SLOWDOWN})"
    )
    print(
        f"Partners: the latency plus {statistics.median(answers) - LATENCY:.2f} s in the median, "
        f"{delay:.2f} s at most (target: {MAX_PARTNER_DELAY}); "
        f"alone, {max(answers_alone) - LATENCY:.2f} s at most"
    )
    sys.exit(max(sizes) > MAX_MEGABYTES or slowdown > MAX_SLOWDOWN or delay > MAX_PARTNER_DELAY)


if __name__ == "__main__":
    main()
