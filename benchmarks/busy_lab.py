"""Eight real browsers play to payment while other processes keep every core busy.

    python -m benchmarks.busy_lab            # --short: a period, a round, and one busy process

First the herding market's lab protocol, in a room; then a beauty contest online, with two models
of a loopback server. Each session must pass the storm's checks.
"""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from random import Random

from playwright.async_api import Error as BrowserError
from playwright.async_api import async_playwright

from benchmarks.storm import exports
from benchmarks.storm.checks import faults_of
from benchmarks.storm.checks.endings import is_at_rest
from benchmarks.storm.page import Page
from benchmarks.storm.plan import CODES
from benchmarks.storm.provider import Provider
from benchmarks.storm.records import Form, PersonRecord, SessionRecord
from tests.support.lab import Lab, Server, wait_until
from tests.support.loopback import Loopback
from tests.support.needs import chromium_path

PEOPLE = 8
#: These only end a hang.
PAGE_SECONDS, LONGEST_SECONDS = 180, 3600
COMMON = CODES | {"seed": 1, "llm_replace_after": 0, "llm_away_seconds": PAGE_SECONDS}
COMMON |= {"llm_hold_seconds": PAGE_SECONDS}
#: The app, its session config, the machines' seats, the settings, and those that shorten it.
SESSIONS = (
    (
        "herding_market",
        "herding_market_lab",
        [],
        {"llm_online": False},
        {"treatment": "I", "periods": 1, "practice_periods": 0, "quiz": False},
    ),
    (
        "beauty_contest",
        "beauty_contest_repeated",
        [9, 10],
        {"llm_online": True, "llm_seats": "9,10", "llm_model": "openai:beauty_contest"},
        {"rounds": 1, "quiz": False, "demographics": False},
    ),
)
# A wait page, the lobby and a page that is still loading all go on by themselves.
_NEEDS_THE_PERSON = """document.readyState === "complete" && !window.wasSent
    && !document.querySelector(".otree-wait-page") && location.pathname.startsWith("/p/")"""


@contextmanager
def busy_processor(processes):
    spin = f"import time\nend = time.time() + {LONGEST_SECONDS}\nwhile time.time() < end: pass"
    spinners = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(processes)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


async def play(browser, link, person):
    """Click through a session in a browser context of the person's own."""
    draws = Random(person.label)
    # Eight desks would each draw their own screen. Here a moving progress bar would cost a core.
    screen = {"viewport": {"width": 800, "height": 600}, "reduced_motion": "reduce"}
    async with await browser.new_context(**screen) as context:
        tab = await context.new_page()
        tab.set_default_timeout(PAGE_SECONDS * 1000)
        tab.on("pageerror", lambda error: person.errors.append(f"a script failed: {error}"))
        try:
            await tab.goto(link)
            while (page := await next_page(tab, person)).sight.kind == "form":
                await send(tab, page, page.fill_in(draws), person)
            person.last_look = page.sight
        except BrowserError as error:
            person.errors.append(error.message.splitlines()[0])


async def next_page(tab, person):
    asked_at = time.time()
    await tab.wait_for_function(_NEEDS_THE_PERSON, polling=200)
    page = Page(tab.url, 200, await tab.content(), asked_at, time.time())
    person.sights.append(page.sight)
    return page


async def send(tab, page, values, person):
    for name, value in values.items():
        control = tab.locator(f'#form [name="{name}"]')
        if page.kind_of(name) in ("radio", "checkbox"):
            await control.and_(tab.locator(f'[value="{value}"]')).check()
        elif page.kind_of(name) == "select":
            await control.select_option(value)
        else:
            await control.fill(value)
    await tab.evaluate("window.wasSent = true")
    form = Form(page.sight, values, time.time())
    person.forms.append(form)
    async with tab.expect_response(lambda response: response.request.method == "POST") as answer:
        await tab.get_by_role("button", name="Next").click()
    status = (await answer.value).status
    form.answered_at, form.acknowledged = time.time(), status in (302, 303)


async def play_all(links, people):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium_path(playwright))
        await asyncio.gather(*map(play, [browser] * PEOPLE, links, people))
        await browser.close()


def run_session(server, provider, app, config, machines, settings):
    size = PEOPLE + len(machines)
    session = server.create(config, size, room="lab", **settings)
    record = SessionRecord(app, size, size, machines, settings, session.code)
    is_online = settings["llm_online"]
    record.people = [PersonRecord(f"{app}{n}", is_online) for n in range(1, PEOPLE + 1)]
    key = "PROLIFIC_PID" if is_online else "welcome_page_ok=1&participant_label"
    links = [f"{server.url}/room/lab?{key}={person.label}" for person in record.people]
    asyncio.run(play_all(links, record.people))

    def has_come_to_rest():
        record.seats = session.state()["seats"]
        return is_at_rest(record)

    async def get(path, **query):
        return session.text(path, **query)

    with suppress(AssertionError):  # the checks name the seat that is stuck
        wait_until(has_come_to_rest, seconds=30)
    record.exports = asyncio.run(exports.download(get, session.code, app))
    record.replies = provider.replies[app]
    return record


def report(record, seconds):
    faults = faults_of(record)
    # Nobody here is slow, so nothing excuses a decision that is not made.
    missing = sum(row["decided_by"] == "missing" for row in record.exports["decisions"])
    faults += [f"{missing} decisions are missing"] if missing else []
    paid = sum(row["ending"] == "finished" for row in record.exports["payments"])
    faults += [f"only {paid} people finished"] if paid < PEOPLE else []
    forms = [form for person in record.people for form in person.forms if form.acknowledged]
    waits = [form.answered_at - form.sent_at for form in forms] or [0]
    print(
        f"{record.name}: {paid} of {PEOPLE} people paid after {len(forms)} pages, "
        f"in {seconds:.0f} s; from click to answer {statistics.median(waits):.1f} s "
        f"in the median, {max(waits):.1f} s at most; {len(faults)} faults (target: 0)",
        *faults,
        sep="\n  ",
        flush=True,
    )
    return faults


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--short", action="store_true")
    is_short = parser.parse_args(arguments).short
    provider, faults = Provider(faults=()), []
    with tempfile.TemporaryDirectory() as folder, Loopback(provider.answer) as loopback:
        lab = Lab(folder)
        server = Server(lab, "serve", lab.env | loopback.env)
        try:
            server.start()
            with busy_processor(1 if is_short else os.cpu_count()):
                for app, config, machines, settings, shorter in SESSIONS:
                    began, chosen = (
                        time.monotonic(),
                        COMMON | settings | (shorter if is_short else {}),
                    )
                    record = run_session(server, provider, app, config, machines, chosen)
                    faults += report(record, time.monotonic() - began)
        finally:
            server.kill()
        if faults or "Traceback" in server.log():
            print(server.log())
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
