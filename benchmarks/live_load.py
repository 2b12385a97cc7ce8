"""Thirty people, each with a model partner, alone and then beside 1,000 more model seats.

    python -m benchmarks.live_load

The people are scripts that think for 1 to 3 s a page, on a real `otree prodserver` with SQLite.
The models are a loopback server that takes 2 s a call. Each run has a server of its own, which is
warmed up first. The two kinds of run take turns, and the figures pool all their pages.

The other seats get only the time that people and their partners leave, so their calls fall quickly
on a slower or busier processor. A slow disk counts too, since SQLite writes each commit while
oTree's lock is held.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from random import Random

import psutil

from tests.support.lab import Lab, browser_like
from tests.support.loopback import Loopback
from tests.support.sockets import wait_for_release

MODEL, CROWD_MODEL = "openai:stand-in", "openai:crowd"
PEOPLE, ROUNDS, LATENCY = 30, 4, 2
MAX_MEGABYTES, MAX_SLOWDOWN, MAX_PARTNER_DELAY = 300, 1.5, 1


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


@dataclass
class Run:
    pages: list[float]
    answers: list[float]
    #: By the other seats, from the first person's coming to the last one's end.
    crowd_calls: int
    seconds: float
    megabytes: float


def run_people(others):
    settings = {"llm_model": MODEL, "quiz": False, "rounds": ROUNDS}
    browsers = [browser_like(follow_redirects=True) for _ in range(PEOPLE)]
    with (
        tempfile.TemporaryDirectory() as folder,
        Loopback(latency=LATENCY) as loopback,
        Lab(folder).server(env=loopback.env) as server,
    ):
        # The first pages and the first call load templates, the SDK and the prices.
        first = server.create("ultimatum_mixed", 2, **settings | {"rounds": 1})
        play(server, browsers[0], first.link(1), 0)
        session = server.create("ultimatum_mixed", 2 * PEOPLE, **settings)
        of_crowd = settings | {"llm_model": CROWD_MODEL}
        crowd = others and server.create("ultimatum_models", others, **of_crowd)
        process, sizes, began = psutil.Process(server.process.pid), [], time.monotonic()
        with ThreadPoolExecutor(PEOPLE) as threads:
            playing = [
                threads.submit(play, server, browsers[n], session.link(2 * n + 1), n)
                for n in range(PEOPLE)
            ]
            while wait(playing, timeout=0.2).not_done:
                sizes.append(process.memory_info().rss / 1e6)
        seconds = time.monotonic() - began
        calls = sum(
            f"openai:{call.model}" == CROWD_MODEL and call.received_at >= began
            for call in loopback.calls
        )
        if crowd and all(seat["state"] == "finished" for seat in crowd.state()["seats"]):
            sys.exit("The other seats finished before the people did.")
    pages, answers = ([s for one in playing for s in one.result()[part]] for part in (0, 1))
    return Run(pages, answers, calls, seconds, max(sizes))


def p95(*runs):
    """In milliseconds."""
    return 1000 * statistics.quantiles([page for run in runs for page in run.pages], n=20)[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--others", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    alone, crowded = [], []
    for repeat in range(options.repeats):
        for runs, others in [(alone, 0), (crowded, options.others)][:: (-1) ** repeat]:
            runs.append(run_people(others))
        print(
            f"  {p95(alone[-1]):.0f} ms alone, {p95(crowded[-1]):.0f} ms beside them, "
            f"{p95(crowded[-1]) / p95(alone[-1]):.2f} times; "
            f"they made {crowded[-1].crowd_calls} calls in {crowded[-1].seconds:.0f} s",
            flush=True,
        )
    slowdown, size = p95(*crowded) / p95(*alone), max(run.megabytes for run in crowded)
    calls = statistics.median(run.crowd_calls for run in crowded)
    delays, delays_alone = (
        [answer - LATENCY for run in runs for answer in run.answers] for runs in (crowded, alone)
    )
    print(f"The other seats' calls in a run: {calls:.0f}")
    print(f"Memory: {size:.0f} MB (target: {MAX_MEGABYTES})")
    print(
        f"95th-percentile page: {p95(*alone):.0f} ms alone, {p95(*crowded):.0f} ms "
        f"beside them, {slowdown:.2f} times (target: {MAX_SLOWDOWN})"
    )
    print(
        f"Partners: the latency plus {statistics.median(delays):.2f} s in the median, "
        f"{max(delays):.2f} s at most (target: {MAX_PARTNER_DELAY}); "
        f"alone, {max(delays_alone):.2f} s at most"
    )
    is_slow = slowdown > MAX_SLOWDOWN or max(delays) > MAX_PARTNER_DELAY
    sys.exit(is_slow or size > MAX_MEGABYTES)


if __name__ == "__main__":
    main()
