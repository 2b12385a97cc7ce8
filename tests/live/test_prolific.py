"""Recruits who leave, come back, come late or come twice."""

import pytest

from tests.support.answers import columns
from tests.support.lab import browser_like, wait_until
from tests.support.person import Person
from tests.support.sockets import close_tab

CODES = {"llm_code_finished": "DONE1", "llm_code_unmatched": "SORRY1", "llm_code_left": "LEFT1"}
ONLINE = {"llm_online": True, "quiz": False, **CODES}


def knock(link):
    with browser_like() as browser:
        return browser.get(link)


def id_in(link):
    return link.partition("PROLIFIC_PID=")[2].partition("&")[0]


def close_room(server):
    page = server.http.get("/room_with_session/lab").text
    token = page.partition('name="csrftoken" value="')[2].partition('"')[0]
    assert server.http.post("/CloseRoom/lab", data={"csrftoken": token}).status_code == 302


@pytest.mark.parametrize("way", ["room", "session", "seat"])
def test_the_id_works_on_every_way_in_without_the_lobby(server, recruit, way):
    session = server.create("by_arrival", 3, room="lab")
    link = recruit(way={"room": None, "session": session.join_url, "seat": session.link(2)}[way])
    assert Person(link).code == Person(link).code
    again = f"{session.join_url}?{link.partition('?')[2]}"
    assert Person(again).code == Person(link).code
    assert columns(session.payments(), "label", "study_id") == [(id_in(link), "study1")]


def test_a_finished_id_gets_its_own_ending_and_is_paid_once(server, recruit):
    accepts_anything = {"llm_model": "baseline:equilibrium", **ONLINE}
    first, link = server.create("ultimatum_mixed", 2, room="lab", **accepts_anything), recruit()
    Person(link).submit().submit(offer=50).wait_for("Results").submit()
    close_room(server)
    assert "DONE1" in Person(link).text
    second = server.create("ultimatum_mixed", 2, room="lab", **ONLINE)
    assert ("DONE1" in Person(link).text, second.payments()) == (True, [])
    [paid] = first.payments()
    assert first.text("/llm_bots/llm_bonuses.csv").split() == [f"{id_in(link)},{paid['bonus']}"]
    assert float(paid["total"]) == float(paid["bonus"]) + 5
    assert Person(link.replace("study1", "study2")).page == "Instructions"


def test_someone_in_the_lobby_of_a_room_that_closes_gets_a_code_and_the_fee(server, recruit):
    session, link = server.create("ultimatum", 2, room="lab", **ONLINE), recruit()
    assert knock(link).status_code == 202
    close_room(server)
    assert "SORRY1" in Person(link).text
    assert columns(session.payments(), "ending", "total") == [("turned_away", "5.00")]


def test_a_leavers_seat_goes_to_the_next_recruit(server, recruit):
    session = server.create("ultimatum_mixed", 2, room="lab", llm_away_seconds=1, **ONLINE)
    gone, comes = recruit(), recruit()
    leaver = Person(gone)
    close_tab(server, leaver.response.text)
    wait_until(lambda: knock(comes).status_code == 302)
    Person(comes).submit().submit(offer=50).wait_for("Results").submit()
    for page in (leaver.submit().text, Person(gone).text):
        assert ("no longer have a place" in page, "LEFT1" in page) == (True, True)
    endings = columns(session.payments(), "label", "ending")
    assert endings == [(id_in(comes), "finished"), (id_in(gone), "left")]


def test_a_seat_on_which_something_depends_is_not_given_away(server, recruit):
    settings = {"llm_away_seconds": 1, "llm_lobby_seconds": 3, **ONLINE}
    session = server.create("ultimatum_mixed", 2, room="lab", **settings)
    Person(recruit()).submit().submit(offer=50)
    late = recruit()
    wait_until(lambda: "All places have been taken" in knock(late).text)
    assert session.tidy("ultimatum")[0]["offer"] == "50"


def test_someone_who_vanishes_as_their_group_forms_times_out(server, recruit):
    clocks = {"reading_seconds": 1, "decision_seconds": 1}
    session = server.create("ultimatum", 2, room="lab", **ONLINE, **clocks)
    gone, stays = recruit(), recruit()
    knock(gone), knock(stays)
    assert knock(gone).status_code == 302  # and the browser does not follow it
    Person(stays).submit().wait_for("Results")
    assert session.tidy("ultimatum")[0]["decided_by"] == "missing"


def test_a_full_session_says_so_and_owes_a_visitor_without_an_id_nothing(server, recruit):
    session = server.create("ultimatum_mixed", 2, room="lab", **ONLINE)
    Person(recruit()).submit().submit(offer=50)
    assert "Every place" in Person(f"{server.url}/room/lab?welcome_page_ok=1").text
    assert len(session.payments()) == 1


def test_a_desk_too_many_and_a_latecomer_are_told_what_happened(server):
    session = server.create("ultimatum", 2, room="lab")
    desk = f"{server.url}/room/lab?welcome_page_ok=1&participant_label=desk"
    Person(f"{desk}1"), Person(f"{desk}2")
    assert "Every place" in Person(f"{desk}3").text
    session = server.create("ultimatum", 2, room="lab")
    Person(f"{desk}1")
    session.act("model", 2, model="baseline:equilibrium")
    assert "gone on without you" in Person(f"{desk}2").text
    assert len(session.payments()) == 1
