"""The experimenter's pause, added time, Move on and Retry, and seats that hold."""

import itertools
import re
import time

import pytest

from tests.support.answers import Gate, columns, in_turn
from tests.support.lab import wait_until
from tests.support.loopback import Status
from tests.support.person import Person

ACCEPT = {"accepted": "Accept"}


def offer(server, model, **settings):
    session = server.create("ultimatum_mixed", 2, llm_model=model, quiz=False, **settings)
    return session, Person(session.join_url).submit().submit(offer=60)


def alarm(session):
    return " ".join(session.state()["alerts"])


def test_a_pause_stops_timers_and_machines_and_time_can_be_added(server, model):
    partner = model()
    settings = {"llm_model": partner, "quiz": False, "decision_seconds": 8}
    session = server.create("ultimatum_mixed", 2, **settings)
    person = Person(session.join_url).submit()
    assert session.act("pause_session") == {}
    left = person.reload().seconds_left
    time.sleep(2)
    assert person.reload().seconds_left == pytest.approx(left, abs=0.01)
    assert person.submit(timeout_happened="1").page == "Offer", "a browser's clock ran on"
    assert "seconds='x'" in session.act("add_time", seconds="x")["error"]
    assert session.act("add_time", seconds=100) == {}
    assert person.reload().seconds_left == pytest.approx(left + 100, abs=0.01)
    person.submit(offer=60)
    time.sleep(2)
    assert (partner.calls, alarm(session)) == ([], "The session is paused.")
    session.act("resume_session")
    person.wait_for("Results")
    [pause] = [stop for stop in session.file("llm_stops") if stop["cause"] == "pause"]
    assert float(pause["seconds"]) >= 4
    assert ("time_added", "100") in columns(session.file("llm_standing"), "event", "detail")


def test_move_on_moves_one_seat_and_leaves_the_others_offer(server):
    session = server.create("ultimatum", 4, quiz=False)
    first, waits, second, _ = (Person(session.link(number)).submit() for number in range(1, 5))
    assert "is waiting for others" in session.act("advance", 2)["error"]
    assert "gone on by itself" in session.act("advance", 1, page_index=1)["error"]
    assert session.act("advance", 1) == {}
    assert (first.wait_for("Results").page, waits.wait_for("Results").page) == ("Results",) * 2
    second.submit(offer=35)
    rows = session.tidy("ultimatum")[::2]
    assert columns(rows, "offer", "missing_reason") == [("", "advanced"), ("35", "")]
    assert alarm(session) == "Missing: 1 decision of P1 (1 advanced)."


def test_a_paused_machine_can_be_moved_on(server, model):
    session, person = offer(server, model(lambda call: "No idea."), llm_on_failure="pause")
    wait_until(lambda: session.seat(2)["state"] == "paused")
    assert session.act("advance", 2) == {}
    assert session.tidy("ultimatum")[1]["missing_reason"] == "advanced"
    assert person.wait_for("Results")


def test_a_hung_call_raises_the_alarm_and_retry_for_all_asks_again(server, model):
    gate, is_mended = Gate(), []
    first = iter([ACCEPT, Status(500, headers={"retry-after-ms": "1"})])
    hangs = model(lambda call: next(first, None) or (ACCEPT if is_mended else gate(call)))
    session, person = offer(server, hangs, rounds=2)
    person.wait_for("Results").submit().submit(offer=50)
    assert wait_until(lambda: alarm(session)).startswith(f"No reply: P2. {hangs} has not answered")
    assert session.seat(2)["error"].startswith("No reply for")
    is_mended.append(True)
    assert session.act("retry") == {}
    person.wait_for("Results")
    assert " s ago, Respond: interrupted" in session.seat(2)["error"]
    gate.open()


def hanging(count):
    """So many calls hang until the gate is opened, and the later ones are answered."""
    gate, numbers = Gate(), itertools.count()
    return gate, lambda call: gate(call) if next(numbers) < count else None


def outcomes(session):
    return [call["outcome"] for call in session.calls()]


def test_a_call_that_hangs_on_a_timed_page_is_made_again_in_time(server, model):
    gate, answer = hanging(1)
    session, person = offer(server, model(answer), decision_seconds=4)
    person.wait_for("Results")
    assert (alarm(session), session.seat(2)["error"]) == ("", "")
    gate.open()
    wait_until(lambda: outcomes(session) == ["superseded", "accepted"])
    assert all(call["reply"] and call["output_tokens"] for call in session.calls())
    assert session.tidy("ultimatum")[1]["decided_by"] == "llm"


def test_seats_with_no_reply_hold_and_go_on_when_all_are_retried(server, model):
    gate, is_mended = Gate(), []
    hangs = model(lambda call: None if is_mended else gate(call))
    settings = {"llm_model": hangs, "llm_seats": "2,4", "quiz": False, "decision_seconds": 4}
    session = server.create("ultimatum", 4, **settings)
    assert "so none was retried" in session.act("retry")["error"]
    assert "No seat was changed" in session.act("model", model=hangs)["error"]
    people = [Person(session.link(number)).submit().submit(offer=60) for number in (1, 3)]
    wait_until(lambda: f"trying again: P2, P4. {hangs} is not answering" in alarm(session))
    is_mended.append(True)
    assert session.act("model", model=hangs) == {}
    for person in people:
        person.wait_for("Results")
    assert columns(session.tidy("ultimatum")[1::2], "decided_by") == [("llm",)] * 2
    assert (alarm(session), "interrupted" in outcomes(session)) == ("", True)
    gate.open()


def test_an_adviser_that_fails_raises_the_alarm(server, model):
    gate = Gate(lambda call: Status(401))
    failures = iter([Status(500, "Overloaded.", {"retry-after-ms": "1"})])
    adviser = model(lambda call: next(failures, None) or gate(call))
    settings = {"quiz": False, "llm_help": "advice", "llm_help_model": adviser}
    session = server.create("ultimatum_mixed", 2, **settings)
    Person(session.join_url).submit()
    said = wait_until(lambda: alarm(session))
    assert said.startswith("The treatment is not being given: the adviser is not answering P1.")
    assert "Overloaded." in said
    gate.open()
    wait_until(lambda: "no help came for 1 request of P1 (1 provider_error)" in alarm(session))
    assert f"P1 of {session.code} got no help" in server.log()


def test_a_decision_made_while_the_adviser_hangs_is_shown_at_once(server, model):
    adviser = model(gate := Gate())
    settings = {"quiz": False, "llm_help": "advice", "llm_help_model": adviser}
    session = server.create("ultimatum_mixed", 2, **settings)
    person = Person(session.join_url).submit()
    wait_until(lambda: adviser.calls)
    person.submit(offer=40)
    assert "The treatment was not given: no help came for 1 request of P1" in alarm(session)
    gate.open()


def test_a_revoked_key_holds_the_seat_and_raises_the_alarm(server, model):
    revoked = model(in_turn("accepted", Status(401), ACCEPT))
    session, person = offer(server, revoked)
    assert "llm_on_failure=retry applies" in wait_until(lambda: alarm(session))
    assert "accepted" in person.wait_for("Results").text, "it tries again by itself"
    assert alarm(session) == ""


def test_a_reached_cap_holds_the_seat_until_it_is_raised(server, model):
    session, person = offer(server, model(), llm_max_calls=1, rounds=2)
    person.wait_for("Results").submit().submit(offer=50)
    assert "llm_max_calls" in wait_until(lambda: alarm(session))
    assert "llm_max_calls" in session.seat(2)["error"]
    session.act("caps", llm_max_calls="2")
    person.wait_for("Results")
    assert columns(session.tidy("ultimatum")[1::2], "decided_by") == [("llm",)] * 2


def test_an_unattended_session_ends_when_the_hold_is_over(server, model):
    session, person = offer(server, model(lambda call: Status(401)), llm_hold_seconds=2)
    person.wait_for("Results")
    assert session.tidy("ultimatum")[1]["missing_reason"] == "provider_error"
    assert "Missing: 1 decision of P2 (1 provider_error)." in alarm(session)


def test_machines_do_not_play_out_a_seat_that_nobody_waits_for(server):
    session = server.create("ultimatum_mixed", 2, quiz=False, rounds=3)
    person = Person(session.join_url).submit()
    session.act("model", 1, model="baseline:equilibrium")
    wait_until(lambda: session.seat(1)["state"] == "waits for its person")
    assert alarm(session) == "Replaced by a machine: P1."
    assert (session.decisions(), session.act("hand_back", 1), alarm(session)) == ([], {}, "")
    person.reload().submit(offer=44).wait_for("Results")
    assert columns(session.tidy("ultimatum")[:1], "decided_by", "offer") == [("human", "44")]


def test_a_seat_whose_person_does_not_return_is_played_to_its_end(server):
    session = server.create("ultimatum_mixed", 2, quiz=False, rounds=2, llm_return_seconds=1)
    Person(session.join_url).submit()
    session.act("model", 1, model="baseline:equilibrium")
    wait_until(lambda: {seat["state"] for seat in session.state()["seats"]} == {"finished"})
    assert columns(session.payments(), "ending", "total") == [("replaced", "5.00")]


def test_a_trader_who_has_left_is_waited_for_once_and_again_on_their_return(server):
    session = server.create("herding_market", 2, traders=2, periods=4, decision_seconds=5)
    stayer, leaver = (Person(session.link(number)).submit() for number in (1, 2))
    trade = {"action_1": "buy", "action_2": "sell"}
    for _ in range(3):
        stayer.submit(**trade).wait_for("Trade")
    assert "Left: P2." in alarm(session)
    leaver.wait_for("Trade").submit(**trade)
    stayer.submit(**trade)
    reasons = [d["missing_reason"] for d in session.decisions() if d["id_in_session"] == "2"]
    assert reasons == ["timeout", "absent", "absent", ""]
    leaver.wait_for("Results").submit()
    assert session.payments()[1]["ending"] == "finished"


def test_a_transcript_links_each_whole_request(server, model):
    session, person = offer(server, model(in_turn("accepted", "<b>Hm.</b>", ACCEPT)))
    person.wait_for("Results")
    page = server.http.get(address := f"/llm_bots/console/{session.code}/seat/2")
    assert ("&lt;b&gt;Hm." in page.text, "You are a participant" in page.text) == (True, False)
    links = re.findall('href="2(/call/.*?)"', page.text)
    assert ["You are a participant" in server.http.get(address + to).text for to in links] == [
        True
    ] * 2
