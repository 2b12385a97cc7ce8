"""Seats under oTree's own servers."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from tests.support.answers import Gate, columns, own_number
from tests.support.lab import csrf_token, wait_until
from tests.support.person import Person

MODEL = "openai:stand-in"


def advance(server, session, id_in_session):
    page = server.http.get(f"/SessionMonitor/{session.code}").text
    token = csrf_token(page)
    form = {"csrftoken": token, "selected_participant": session.codes[id_in_session - 1]}
    assert server.http.post(f"/AdvanceSession/{session.code}", data=form).status_code == 200


@pytest.mark.parametrize("command", ["devserver", "prodserver"])
def test_seats_start_by_themselves_but_not_before_the_first_person(lab, loopback, command):
    with lab.server(command) as server:
        mixed = server.create("ultimatum", 4, llm_seats="1,3-4", llm_model=MODEL, quiz=False)
        server.create("ultimatum_models", 2, llm_model=MODEL, quiz=False).wait_for_decisions(2)
        assert mixed.calls() == []
        person = Person(mixed.join_url)
        assert person.code == mixed.codes[1]
        assert "50 of the 100 coins" in person.submit().wait_for("Respond").text
        assert len(mixed.wait_for_decisions(3)) == 3


def test_a_session_made_from_the_command_line_is_found(lab):
    with lab.server() as server:
        assert lab.run("otree", "create_session", "ultimatum_models", 2).returncode == 0
        wait_until(lambda: server.http.get("/llm_bots/llm_decisions.csv").text.count("\n") == 5)


def test_no_link_leads_a_person_into_a_machines_seat(lab):
    with lab.server() as server:
        session = server.create("ultimatum", 6, room="lab", llm_seats="1-2,4")
        room = f"{server.url}/room/lab?welcome_page_ok=1"
        people = [Person(link) for link in (room, session.join_url, f"{room}&participant_label=a")]
        assert [person.code for person in people] == [session.codes[n] for n in (2, 4, 5)]
        for link in (room, session.join_url):
            assert "There is no place left" in httpx.get(link, trust_env=False).text
        page = f"/p/{session.codes[3]}/division/Respond/6"
        for response in (server.http.get(session.link(4)), server.http.post(page)):
            assert (response.status_code, "seat is taken" in response.text) == (403, True)
        payments = server.http.get(f"/SessionPayments/{session.code}").text
        assert [code in payments for code in session.codes] == [0, 0, 1, 0, 1, 1]


def test_all_seats_ask_at_once_while_people_go_on(lab, loopback):
    lab.add_app("fragile")
    loopback.answer = gate = Gate()
    with lab.server() as server:
        session = server.create("fragile", 40, llm_seats="3-40", llm_model=MODEL)
        first = Person(session.join_url)
        wait_until(lambda: len(loopback.calls) == 38, "38 calls in flight")
        first.submit(number=1)
        assert Person(session.join_url).submit(number=2).page == "End"
        gate.open()
        assert len(session.wait_for_decisions(40)) == 40


def test_a_persons_partner_is_served_before_other_seats(lab, loopback):
    lab.add_app("fragile")
    loopback.answer = own_number
    with lab.server(env={"LLM_LAB_MAX_CONCURRENT": "1"}) as server:
        session = server.create("fragile", 40, llm_seats="1-39", llm_model=MODEL)
        Person(session.join_url)
        session.wait_for_decisions(39)
    assert [own_number(call)["number"] for call in loopback.calls].index(39) < 3


def test_after_a_kill_seats_resume_and_no_logged_reply_is_bought_twice(lab, loopback, any_database):
    lab.add_app("fragile")
    late_ones = Gate(own_number)
    dying = threading.Event()

    def answer(call):
        if own_number(call)["number"] > 10:
            return late_ones(call)
        dying.wait(120)
        return own_number(call)

    loopback.answer = answer
    with lab.server() as server:
        session = server.create("fragile", 20, llm_seats="all", llm_model=MODEL)
        wait_until(lambda: len(loopback.calls) == 20)
        # The server dies as the first reply is submitted, which is after it was logged.
        lab.write("die_on_submit", "")
        dying.set()
        wait_until(lambda: server.process.poll() is not None, "the server's death")
        late_ones.open()
        server.start()
        session.wait_for_decisions(20)
        numbers = [row["player.number"] for row in session.per_app("fragile")]
        assert numbers == [str(number) for number in range(1, 21)]
        calls = session.calls()
    outcomes = [call["outcome"] for call in calls]
    assert len(calls) == len(loopback.calls), "every call that was made is in the log"
    assert set(outcomes) == {"accepted", "interrupted"}
    assert outcomes.count("accepted") == sum(bool(call["reply"]) for call in calls) == 20
    assert (1, "accepted") in columns(calls, "attempt", "outcome")


def test_memory_outlasts_a_kill(lab, loopback):
    with lab.server() as server:
        settings = {"llm_model": MODEL, "quiz": False, "rounds": 2}
        session = server.create("ultimatum_mixed", 2, **settings)
        person = Person(session.join_url).submit().submit(offer=23).wait_for("Results")
        server.restart()
        person.submit().submit(offer=31).wait_for("Results")
    first, second = (call.body["messages"] for call in loopback.calls)
    assert second[: len(first)] == first
    assert "You were offered 23" in second[-1]["content"]


def test_a_seat_waits_out_a_broken_page_without_buying_again(lab, loopback):
    lab.add_app("fragile")
    lab.write("break_last_page", "")
    with lab.server() as server:
        session = server.create("fragile", 2, llm_seats="all", llm_model=MODEL)
        wait_until(lambda: "the last page was told to fail" in server.log())
        (lab.folder / "break_last_page").unlink()
        wait_until(
            lambda: {r["participant._index_in_pages"] for r in session.per_app("fragile")} == {"4"}
        )
    assert len(loopback.calls) == 2


@pytest.mark.parametrize("reason", ["timeout", "advanced"])
def test_a_reply_to_a_page_that_has_moved_on_is_logged_as_late(lab, loopback, reason):
    loopback.answer = gate = Gate()
    with lab.server() as server:
        seconds = 5 if reason == "timeout" else 0
        settings = {"llm_seats": "1", "llm_model": MODEL, "decision_seconds": seconds}
        session = server.create("ultimatum", 2, quiz=False, llm_hold_seconds=0, **settings)
        person = Person(session.join_url).submit()
        wait_until(lambda: loopback.calls)
        if reason == "advanced":
            advance(server, session, 1)
        assert "other participant made no decision" in person.wait_for("Results").text
        gate.open()
        wait_until(lambda: {call["outcome"] for call in session.calls()} == {"late"})
        names = ("decided_by", "model", "missing_reason", "offer")
        assert columns(session.tidy("ultimatum"), *names)[0] == ("missing", MODEL, reason, "")


def test_a_person_who_closes_the_browser_takes_the_same_path(lab, loopback):
    with lab.server() as server:
        settings = {"llm_seats": "1", "llm_model": MODEL, "decision_seconds": 4, "quiz": False}
        session = server.create("ultimatum", 2, **settings)
        Person(session.join_url).submit().wait_for("Respond")
        wait_until(lambda: session.tidy("ultimatum")[0]["payoff"])
        names = ("decided_by", "seat", "missing_reason", "accepted", "payoff")
        assert columns(session.tidy("ultimatum"), *names) == [
            ("llm", "llm", "", "", "50"),
            ("missing", "human", "timeout", "", "0"),
        ]


def test_a_provider_that_hangs_at_creation_holds_up_nobody(lab, loopback):
    looking_up = threading.Event()
    gate = Gate()
    with lab.server() as server, ThreadPoolExecutor() as threads:
        running = server.create("ultimatum", 2)
        loopback.look_up = lambda path: looking_up.set() or gate(path)
        creation = threads.submit(server.try_to_create, "ultimatum_models", 1000, llm_model=MODEL)
        assert looking_up.wait(60)
        assert Person(running.link(1)).submit().page == "Quiz"
        assert not creation.done()
        assert "did not answer" in creation.result().text
        gate.open()


def test_the_logs_are_behind_the_admins_login_and_hold_no_key(lab, loopback):
    with lab.server() as server:
        server.create("ultimatum_models", 2, llm_model=MODEL).wait_for_decisions(4)
        assert "/llm_bots/llm_calls.jsonl" in server.http.get("/ExportIndex").text
        assert loopback.key not in server.log()
    assert loopback.key.encode() not in (lab.folder / "db.sqlite3").read_bytes()
    for level in ("DEMO", "STUDY"):
        with lab.server(env={"OTREE_AUTH_LEVEL": level, "OTREE_ADMIN_PASSWORD": "pw"}) as server:
            for name in ("llm_calls.csv", "llm_calls.jsonl", "llm_decisions.csv"):
                assert server.http.get(f"/llm_bots/{name}").headers["location"].endswith("/login")
            asked_before = len(loopback.requests)
            assert server.try_to_create("ultimatum_models", 2, llm_model=MODEL).status_code == 403
            assert len(loopback.requests) == asked_before


def test_the_journal_has_a_version_and_refuses_a_newer_one(lab):
    assert lab.run("otree", "create_session", "ultimatum", 2).returncode == 0
    with closing(sqlite3.connect(lab.folder / "db.sqlite3")) as database, database:
        assert database.execute("SELECT version FROM llm_bots_format").fetchall() == [
            (version,) for version in (1, 2, 3, 4, 5)
        ]
        database.execute("INSERT INTO llm_bots_format VALUES (99, 'future')")
    refused = lab.run("otree", "create_session", "ultimatum", 2)
    assert (refused.returncode, "journal format 99" in refused.stdout) == (1, True)
    assert lab.run("otree", "resetdb", "--noinput").returncode == 0
    assert lab.run("otree", "create_session", "ultimatum", 2).returncode == 0
