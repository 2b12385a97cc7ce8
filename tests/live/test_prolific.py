"""Recruits who leave, come back, come late or come twice."""

import io
from zipfile import ZipFile

import pytest
from selectolax.lexbor import LexborHTMLParser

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


def test_a_recruit_who_loses_a_seat_on_their_way_to_it_gets_a_code_and_the_fee(server, recruit):
    session = server.create("beauty_contest", 2, **CODES)
    on_the_way = knock(recruit(way=session.join_url)).headers["location"]
    Person(recruit(way=session.join_url)).submit(consent="True", consents="True")
    session.act("advance", 1)
    wait_until(lambda: session.seat(1)["ending"] == "never_came", seconds=20)
    assert "SORRY1" in Person(f"{server.url}{on_the_way}").text
    assert ("turned_away", "5.00") in columns(session.payments(), "ending", "total")


def test_a_leavers_seat_goes_to_the_next_recruit(server, recruit):
    session = server.create(
        "ultimatum_mixed", 2, room="lab", llm_away_seconds=1, llm_alert_seconds=1, **ONLINE
    )
    gone, comes = recruit(), recruit()
    leaver = Person(gone)
    close_tab(server, leaver.response.text)
    wait_until(lambda: session.state()["alerts"])
    assert knock(comes).status_code == 302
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


def real_id(number):
    return f"5fab{number:020x}"


def real_link(way, person, study, submission=None):
    ids = (real_id(person), real_id(study), submission or real_id(person + 1000))
    return "{}?PROLIFIC_PID={}&STUDY_ID={}&SESSION_ID={}".format(way, *ids)


def steps_on_the_tab(session):
    """By study, the ids to approve and the lines to paste."""
    tab = LexborHTMLParser(session.text(f"/SessionPayments/{session.code}"))
    return {
        section.attributes["data-study"]: (
            section.css_first("textarea").text().split(),
            session.server.http.get(section.css_first("a").attributes["href"]).text.split(),
        )
        for section in tab.css("[data-study]")
    }


def test_each_study_pays_its_own_people_what_their_page_said(server, open_tab, screenshot):
    settings = {"consent": True, "llm_model": "baseline:equilibrium", "llm_seats": "2,4,6"}
    session = server.create("ultimatum", 6, **settings, quiz=False)
    finisher, preview = (
        Person(link).submit(consent="True").wait_for("Instructions").submit().submit(offer=50)
        for link in (
            real_link(session.join_url, 1, 100),
            real_link(session.join_url, 2, 100, "035orbpf1pk3"),
        )
    )
    decliner = Person(real_link(session.join_url, 3, 200)).submit(consent="False")
    surplus = real_link(session.join_url, 4, 200)
    assert "$5.00" in wait_until(lambda: knock(surplus).status_code == 200 and knock(surplus).text)
    preview.wait_for("Results")
    assert "Total$10.00" in finisher.wait_for("Results").submit().text
    assert "$5.00" in decliner.text
    assert steps_on_the_tab(session) == {
        real_id(100): ([real_id(1)], [f"{real_id(1)},5.00"]),
        real_id(200): ([real_id(4)], [f"{real_id(3)},5.00"]),
    }
    mixed = server.http.get(f"/llm_bots/llm_bonuses.csv?session_code={session.code}")
    assert (mixed.status_code, "a file of its own" in mixed.text) == (400, True)
    archive = ZipFile(io.BytesIO(server.http.get(f"/llm_bots/archive/{session.code}").content))
    assert archive.read(f"llm_bonuses_{real_id(200)}.csv").decode().split() == [
        f"{real_id(3)},5.00"
    ]
    tab = open_tab(f"{server.url}/SessionPayments/{session.code}")
    assert real_id(2) in tab.inner_text("#previews")
    screenshot(tab, "payments_prolific")


@pytest.mark.parametrize("key", ["PROLIFIC_PID", "participant_label"])
def test_a_retyped_id_is_the_same_person(server, key):
    session, id_ = server.create("ultimatum", 4, quiz=False, consent=True), real_id(5)
    typed = [f"{id_.upper()}@email.prolific.com", f"%20{id_}%20", id_, f"{id_[:9]}+{id_[9:]}%0A"]
    people = [Person(f"{session.join_url}?{key}={each}") for each in typed]
    assert len({person.code for person in people}) == len(session.payments()) == 1
    people[0].submit(consent="False")
    assert session.text("/llm_bots/llm_bonuses.csv").split() == [f"{id_},5.00"]


def test_a_recruit_is_told_that_a_loss_leaves_their_fee_whole(server, recruit):
    session = server.create("herding_market", 2, traders=2, periods=2, seed=3)
    links = [recruit(way=session.link(1)), session.link(2)]
    people = [Person(link) for link in links]
    assert ["loss is not taken" in person.text for person in people] == [True, False]
    for person in people:
        person.submit()
    for _ in range(2):
        for person in people:
            person.wait_for("Trade").submit(action_1="sell", action_2="sell")
    pages = [person.wait_for("Results").submit().text for person in people]
    assert all(float(row["payoff"]) <= 0 for row in session.tidy("herding_market"))
    online, in_the_lab = session.payments()
    assert (online["total"], float(in_the_lab["total"]) < 70) == ("70.00", True)
    assert ("Total£70.00" in pages[0], f"Total£{in_the_lab['total']}" in pages[1]) == (True, True)
