"""People wait for a creation with their clocks stopped, and play on during an export."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from zipfile import ZipFile

import httpx
import pytest

from tests.support.lab import Session, rows_of, wait_until
from tests.support.person import Person
from tests.support.sockets import exchange


@pytest.fixture
def server(lab, any_database):
    lab.add_app("lengthy")
    with lab.server() as server:
        yield server


@contextmanager
def held_up(server, job, *, then_fails=False):
    """Gives the job's future, which ends after the block."""
    hold, holding, fail = (server.lab.folder / name for name in ("hold", "holding", "fail"))
    with ThreadPoolExecutor(1) as thread:
        hold.touch()
        running = thread.submit(job)
        try:
            wait_until(holding.exists, "the job to begin")
            yield running
            if then_fails:
                fail.touch()
        finally:
            hold.unlink()
    holding.unlink()
    fail.unlink(missing_ok=True)


def session_codes(server):
    return [session["code"] for session in server.http.get("/api/sessions").json()]


def test_a_creation_is_whole_or_leaves_nothing(server):
    def create():
        return server.try_to_create("lengthy", 2, room="lab", llm_seats="all")

    with held_up(server, create, then_fails=True) as failed:
        pass
    assert failed.result().status_code == 500
    with held_up(server, create) as killed:
        server.restart()
    assert isinstance(killed.exception(), httpx.TransportError)
    assert session_codes(server) == []
    assert server.http.get("/api/rooms").json()[0]["session_code"] is None

    made = Session(server, create().json())
    assert server.http.get("/api/rooms").json()[0]["session_code"] == made.code
    assert len(made.wait_for_decisions(4)) == 4


def test_links_wait_for_a_creation_and_the_other_sessions_clocks_stop(server):
    running = server.create("lengthy", 2)
    Person(running.link(1))
    form = {"session_config": "lengthy", "num_participants": "2", "room_name": "lab"}

    def create():
        return exchange(server, "/create_session", form, "session_url")

    with ThreadPoolExecutor() as threads:
        with held_up(server, create) as created:
            links = (running.link(2), f"{server.url}/room/lab?welcome_page_ok=1")
            people = [threads.submit(Person, link) for link in links]
            time.sleep(1.5)
        assert [person.result().page for person in people] == ["Choose", "Choose"]
    assert "session_url" in created.result()
    [stop] = running.file("llm_stops")
    assert (stop["cause"], float(stop["seconds"]) >= 1.5) == ("busy", True)


def test_people_play_during_an_export_which_shows_one_moment_and_changes_nothing(server):
    session = server.create("lengthy", 2)
    first, second = Person(session.link(1)), Person(session.link(2))
    with held_up(server, lambda: session.tidy("lengthy")) as exported:
        second.submit(number=7)
    assert exported.result() == [{"number": ""}]
    assert [row["player.number"] for row in session.per_app("lengthy")[:2]] == ["", "7"]

    def download():
        return server.http.get(f"/llm_bots/archive/{session.code}").content

    with held_up(server, download, then_fails=True) as downloaded:
        first.submit(number=8)
    files = ZipFile(io.BytesIO(downloaded.result()))
    assert [row["value"] for row in rows_of(files.read("llm_answers.csv").decode())] == ["7"]
    assert {"lengthy_custom.csv.FAILED.txt", "ChatMessages.csv"} <= set(files.namelist())
