"""Faults that a storm has found, each brought about on purpose."""

import re
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import datetime

from tests.support.answers import Gate
from tests.support.lab import rows_of, wait_until
from tests.support.loopback import Hang
from tests.support.person import Person


def times_of(session, event):
    rows = rows_of(session.text("/llm_bots/llm_standing.csv"))
    return [datetime.fromisoformat(row["at"]).timestamp() for row in rows if row["event"] == event]


def test_someone_who_gets_their_seat_back_has_the_whole_wait_again(server, model):
    settings = {"llm_model": model(lambda _: Hang), "llm_replace_after": 4, "quiz": False}
    session = server.create("ultimatum", 2, **settings)
    proposer, _ = (Person(session.link(number)).submit() for number in (1, 2))
    proposer.submit(offer=30)
    wait_until(lambda: times_of(session, "held_by"), "the replacement")
    session.act("hand_back", 2)
    wait_until(lambda: len(times_of(session, "held_by")) == 3, "the second replacement")
    _, handed_back, replaced_again = times_of(session, "held_by")
    assert replaced_again - handed_back >= 4


def test_a_recruit_keeps_their_seat_on_the_way_to_their_first_page(server, model):
    settings = {"llm_model": model(), "llm_seats": "2", "llm_away_seconds": 1}
    session = server.create("ultimatum", 2, llm_online=True, **settings)
    first = server.http.get(f"{session.join_url}?PROLIFIC_PID=a")
    time.sleep(1.1)  # the lobby's page asks only every two seconds
    second = server.http.get(f"{session.join_url}?PROLIFIC_PID=b")
    assert (first.is_redirect, second.is_redirect) == (True, False)


def test_a_quiz_whose_sentence_has_become_false_is_shown_again(server, model):
    session = server.create("ultimatum", 2)
    stayer, _ = (Person(session.link(number)).submit() for number in (1, 2))
    session.act("model", 2, model=model())
    answers = {f"quiz_{number}": "Nobody" for number in (1, 2, 3)}
    assert 'id="llm-changed"' in stayer.submit(**answers).response.text
    assert stayer.submit(**answers).page == "QuizResults"


COUNTING_WAITS = """
from llm_bots.seat import engine

lock, start_ready_seats, waits = engine.under_lock, engine.Engine.start_ready_seats, []
engine.under_lock = lambda *arguments: waits.append(arguments) or lock(*arguments)

async def counting(self):
    waits.clear()
    await start_ready_seats(self)
    print(len(self.playing), "seats in", len(waits), "waits", flush=True)

engine.Engine.start_ready_seats = counting
"""


def test_seats_queue_for_the_lock_once_to_start_however_many_sessions_run(lab, provider, model):
    lab.add_app("plain")
    app = lab.folder / "plain" / "__init__.py"
    app.write_text(app.read_text() + COUNTING_WAITS)
    with lab.server(env=provider.env) as server:
        for _ in range(3):
            Person(server.create("plain", 2, llm_seats="2", llm_model=model()).link(1))
        waits = wait_until(lambda: re.search(r"3 seats in (\d+) waits", server.log()))
    assert waits[1] == "1"


SLOW_PAGE = "\nimport time\nSend.vars_for_template = staticmethod(lambda _: time.sleep(1) or {})\n"


def test_time_in_a_busy_labs_queue_costs_no_recruit_their_seat(lab):
    lab.add_app("plain")
    app = lab.folder / "plain" / "__init__.py"
    app.write_text(app.read_text() + SLOW_PAGE)
    with lab.server() as server, ThreadPoolExecutor(7) as others:
        slow_page = Person(server.create("plain", 2).link(1)).response.url
        settings = {"llm_model": "baseline:random", "llm_seats": "2", "llm_away_seconds": 5}
        session = server.create("ultimatum", 2, llm_online=True, **settings)
        assert server.http.get(f"{session.join_url}?PROLIFIC_PID=first").is_redirect
        next(as_completed(others.submit(server.http.get, slow_page) for _ in range(7)))
        assert not server.http.get(f"{session.join_url}?PROLIFIC_PID=second").is_redirect


def test_an_empty_seat_is_left_to_the_lobby(server):
    session = server.create("ultimatum", 2, llm_online=True)
    assert "the lobby will fill it" in session.act("advance", 2)["error"]
    assert [seat["state"] for seat in session.state()["seats"]] == ["not arrived"] * 2


def test_a_seat_that_has_yet_to_open_its_last_page_is_not_moved_past_it(server):
    session = server.create("beauty_contest_repeated", 3)
    consent = Person(session.link(1)).response.url
    assert server.http.post(consent, data={"consents": "False"}).is_redirect
    assert session.act("advance", 1)["error"] == "P1 has finished."


SKIPPABLE = """
from pathlib import Path
from llm_bots.server import resending
resending.instead_of_drawing = lambda *_: None  # Retry opens it afresh, like a live page
Send.is_displayed = staticmethod(lambda p: p.id_in_group == 2 or not Path(p.session.code).exists())
page_sequence = [Send]
"""
UNDONE_ONCE = """
from llm_bots.otree_internals.outages import trouble
from llm_bots.server import handover
retry, undone = handover.retry_holding_seats, []
def lose_the_database_once():
    if not undone:
        undone.append(True)
        trouble.words = "away"
        raise OSError
    retry()
handover.retry_holding_seats = lose_the_database_once
"""


def test_no_call_stays_under_way_when_its_page_is_skipped_or_a_start_is_undone(
    lab, provider, model
):
    lab.add_app("plain")
    app = lab.folder / "plain" / "__init__.py"
    app.write_text(app.read_text() + SKIPPABLE + UNDONE_ONCE)

    def outcome_of(session):
        return next((call["outcome"] for call in session.calls()), None)

    def begun(answer, outcome):
        settings = {"llm_seats": "1", "llm_model": model(answer), "llm_delay_seconds": "600"}
        session = server.create("plain", 2, **settings)
        Person(session.link(2))
        wait_until(lambda: outcome_of(session) == outcome)
        return session

    with lab.server(env=provider.env) as server:
        gate = Gate()
        skipped = [begun(gate, "pending"), begun(lambda _: None, "answered")]
        for session in skipped:
            lab.write(session.code, "")
            session.act("retry", 1)
        wait_until(lambda: all(each.seat(1)["state"] == "finished" for each in skipped))
        gate.open()
        wait_until(lambda: [outcome_of(each) for each in skipped] == ["late", "late"])
        killed = begun(lambda _: Hang, "pending")
        server.restart()
        wait_until(lambda: outcome_of(killed) == "interrupted")


SLOW_TO_LOAD = """
import asyncio
from pathlib import Path

from llm_bots.providers import Provider, Reply, register_provider


class SlowToLoad(Provider):
    async def prepare(self):
        Path("loading").touch()
        while not Path("loaded").exists():
            await asyncio.sleep(0.05)

    async def complete(self, request):
        return Reply("It has loaded.")


register_provider("slow", SlowToLoad)
"""


def test_a_call_is_not_made_again_while_its_model_loads(lab):
    """As an SDK does after a restart. The call's time limit begins only once it has."""
    lab.write("project.py", (lab.folder / "project.py").read_text() + SLOW_TO_LOAD)
    lab.add_app("plain")
    settings = {"llm_model": "slow:x", "llm_call_seconds": 1, "llm_attempts": 1}
    with lab.server() as server:
        session = server.create("plain", 2, llm_seats="1", **settings)
        Person(session.link(2))
        wait_until((lab.folder / "loading").exists, "the call")
        assert session.act("retry", 1) == {}
        time.sleep(1)  # for a second call, if one were to come
        assert session.calls() == []
        lab.write("loaded", "")
        wait_until(lambda: session.seat(1)["state"] == "paused", "the reply")
        assert [call["reply"] for call in session.calls()] == ["It has loaded."]


SLOW_TO_TAKE = """
import asyncio
import time
from llm_bots.seat.page_form import PageForm

async def queue_past_the_timer(form):
    await asyncio.sleep(max(0, (form.reading.shown.deadline or 0) - time.time()) + 0.1)

PageForm.take_a_persons_time = queue_past_the_timer
Send.timeout_seconds = 2
"""


def test_a_reply_that_came_in_time_counts_although_the_lab_is_slow_to_take_it(lab, provider, model):
    lab.add_app("plain")
    app = lab.folder / "plain" / "__init__.py"
    app.write_text(app.read_text() + SLOW_TO_TAKE)
    with lab.server(env=provider.env) as server:
        session = server.create("plain", 2, llm_seats="1", llm_model=model())
        Person(session.link(2))
        [sent] = wait_until(session.decisions)
    assert sent["decided_by"] == "llm"
