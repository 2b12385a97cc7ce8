"""Recruits whose partners leave, whose room closes, or who come late."""

import time

from tests.live.test_prolific import CODES, close_room, id_in, knock
from tests.live.test_standing import CONTEST, TRADE
from tests.support.answers import columns
from tests.support.lab import wait_until
from tests.support.loopback import Hang
from tests.support.person import Person
from tests.support.sockets import close_tab

ONLINE = {"llm_online": True, **CODES}


def seated_together(*links):
    wait_until(lambda: {knock(link).status_code for link in links} == {302})
    return [Person(link) for link in links]


def test_a_newcomer_is_not_seated_opposite_a_closed_tab(server, recruit):
    session = server.create("ultimatum", 2, room="lab", quiz=False, llm_away_seconds=1, **ONLINE)
    for leaver in seated_together(recruit(), recruit()):
        close_tab(server, leaver.response.text)
    first, second = recruit(), recruit()
    wait_until(lambda: {knock(first).status_code} == {202} and session.seat(1)["seconds"] >= 2)
    assert id_in(first) not in {seat["label"] for seat in session.state()["seats"]}
    seated_together(first, second)
    endings = columns(session.payments(), "ending")
    assert endings == [("",), ("",), ("left",), ("left",)]
    assert "Left, and lost their seat: 2 recruits." in session.state()["alerts"]


def test_a_market_goes_on_without_a_trader_who_left(server, recruit):
    settings = {"traders": 2, "periods": 3, "llm_wait_seconds": 4, **ONLINE}
    session = server.create("herding_market", 2, room="lab", **settings)
    stays, leaves = seated_together(recruit(), recruit())
    assert "closed for 30 seconds" in stays.text
    for person in (stays, leaves):
        person.submit().submit(**TRADE)
    assert "keep others waiting for 4 seconds" in stays.wait_for("Trade").text
    assert "the study goes on after 4 seconds" in stays.submit(**TRADE).text
    stays.wait_for("Trade").submit(**TRADE).wait_for("Results").submit()
    wait_until(lambda: "DONE1" in stays.reload().text)
    own = [row for row in session.decisions() if row["participant_code"] == leaves.code]
    reasons = [row["missing_reason"] for row in own if row["page"] == "Trade"]
    assert (reasons[0], reasons[1] in ("timeout", "absent"), reasons[2]) == ("", True, "absent")
    while "completion code" not in leaves.reload().text:
        leaves.submit()
    assert "LEFT1" in leaves.text


def test_someone_who_is_there_is_warned_before_the_study_goes_on(
    server, recruit, open_tab, screenshot
):
    session = server.create("plain", 2, room="lab", llm_wait_seconds=6, **ONLINE)
    slow, waits = seated_together(recruit(), recruit())
    tab = open_tab(str(slow.response.url))
    screenshot(open_tab(str(waits.response.url)), "wait_with_a_limit")
    tab.get_by_text("Others are waiting for you").wait_for()
    screenshot(tab, "hurried")
    assert wait_until(session.decisions)[0]["missing_reason"] == "timeout"
    assert 'id="llm-spoiled"' in waits.wait_for("Return").response.text


def test_only_someone_who_holds_another_up_is_replaced(server):
    settings = {"quiz": False, "rounds": 2, "matching": "strangers", "llm_replace_after": 1}
    session = server.create("ultimatum", 4, seed=1, **settings)
    people = [Person(session.link(number)) for number in (1, 2, 3, 4)]
    rows = session.state()["seats"]
    waiter = next(row for row in rows if row["role"] == "Responder")
    people[waiter["number"] - 1].submit()
    wait_until(lambda: {row["kind"] for row in session.state()["seats"]} != {"human"})
    replaced = [(r["group"], r["role"]) for r in session.state()["seats"] if r["kind"] != "human"]
    assert replaced == [(waiter["group"], "Proposer")]


def test_a_closed_room_ends_every_recruits_wait(server, recruit):
    first = server.create("ultimatum", 2, room="lab", **ONLINE)
    waited, comes, comes_later = (recruit(study="closes") for _ in range(3))
    knock(waited)
    close_room(server)
    assert "SORRY1" in Person(comes).text
    assert "SORRY1" in Person(recruit(study="unknown")).text
    second = server.create("plain", 2, room="lab", **ONLINE)
    for link in (waited, comes, comes_later):
        assert ("has closed" in (text := Person(link).text), "SORRY1" in text) == (True, True)
    assert columns(first.payments(), "status", "total") == [("closed", "5.00")] * 4
    knock(recruit(study="next"))
    assert second.state()["in_lobby"] == 1


def test_a_tab_without_an_id_stays_out_of_the_rooms_next_session(server, open_tab):
    server.create("ultimatum", 2, room="lab", **ONLINE)
    tab = open_tab(f"{server.url}/room/lab?welcome_page_ok=1")
    tab.wait_for_url("**llm_visit**")
    second = server.create("plain", 2, room="lab", **ONLINE)
    tab.get_by_text("The study has closed").wait_for()
    assert second.state()["in_lobby"] == 0


def test_nobody_plays_alone_where_all_have_declined(server, recruit):
    session = server.create("beauty_contest", 2, room="lab", **CONTEST, **CODES)
    decliners = [recruit(), recruit()]
    for person in [Person(link) for link in decliners]:
        person.submit(consents="False")
    first = recruit()
    assert knock(first).status_code == 202
    seated_together(first, recruit())
    assert "You did not agree to take part" in Person(decliners[0]).text
    assert columns(session.payments(), "ending")[2:] == [("declined",)] * 2


def test_a_late_recruit_gets_a_seat_that_has_missed_nothing(server, recruit):
    settings = CONTEST | {"arrival_seconds": 1, "reading_seconds": 60}
    session = server.create("beauty_contest", 2, room="lab", **settings)
    Person(recruit()).submit(consents="True")
    wait_until(lambda: (session.seat(2)["seconds"] or 0) >= 2)
    late = Person(recruit())
    assert (late.page, late.seconds_left > 59) == ("Consent", True)


def test_a_replaced_person_can_call_the_experimenter(server, open_tab, screenshot):
    session = server.create("ultimatum", 2, quiz=False)
    person = Person(session.link(1)).submit()
    session.act("model", 1, model="baseline:equilibrium")
    tab = open_tab(session.link(1))
    assert person.code in tab.inner_text("main")
    screenshot(tab, "replaced")
    tab.get_by_role("link", name="Call the experimenter").click()
    tab.get_by_text("The experimenter has been called").wait_for()
    assert [call["seat"] for call in session.state()["calls"]] == [1]
    session.act("hand_back", 1)
    assert session.state()["calls"] == []


def test_a_recruit_for_whom_no_group_forms_on_arrival_is_turned_away(server, recruit):
    session = server.create("by_arrival", 3, room="lab", llm_wait_seconds=2, **CODES)
    alone = Person(recruit())
    assert "If no group has formed after 2 seconds" in alone.text
    wait_until(lambda: "SORRY1" in alone.reload().text)
    assert columns(session.payments(), "ending") == [("turned_away",)]
    assert [Person(session.link(number)).page for number in (2, 3)] == ["Match", "Match"]


def test_a_recruit_who_slept_through_their_seating_gets_a_code_and_the_fee(server, recruit):
    settings = CONTEST | {"reading_seconds": 60, "llm_model": "baseline:nash", "llm_seats": "2"}
    session = server.create("beauty_contest", 2, room="lab", **settings, **ONLINE)
    assert knock(sleeper := recruit()).status_code == 302  # and the browser does not follow it
    session.act("advance", 1)
    assert "SORRY1" in Person(sleeper).text
    assert columns(session.payments(), "ending", "total") == [("turned_away", "5.00")]
    assert columns(session.tidy("beauty_contest"), "ending")[0] == ("turned_away",)


def test_a_decliner_among_machines_leaves_them_unused_for_the_next(server, recruit, model):
    settings = {"consent": True, "quiz": False, "llm_seats": "1", "llm_model": (partner := model())}
    server.create("ultimatum", 2, room="lab", **settings, **ONLINE)
    Person(recruit()).submit(consent="False")
    second = Person(recruit())
    assert (second.page, partner.calls) == ("Consent", [])
    second.submit(consent="True").wait_for("Instructions").submit().wait_for("Respond")


def test_someone_who_has_seen_an_offer_keeps_the_seat_and_is_listed_as_left(server, recruit):
    settings = {"quiz": False, "llm_seats": "1", "llm_away_seconds": 1, "llm_wait_seconds": 2}
    session = server.create("ultimatum", 2, room="lab", llm_alert_seconds=2, **settings, **ONLINE)
    leaver = Person(recruit()).submit().wait_for("Respond")
    wait_until(lambda: session.payments()[0]["ending"] == "left")
    assert {"Left: P2.", "No page open for over 2 s: P2."} <= {*session.state()["alerts"]}
    assert "All places have been taken" in Person(recruit()).text
    assert "DONE1" in leaver.reload().submit(accepted="True").wait_for("Results").submit().text


def test_a_model_that_never_answers_keeps_no_recruit_beyond_the_stated_time(server, recruit, model):
    settings = {"llm_wait_seconds": 2, "llm_hold_seconds": 1, "llm_model": model(lambda _: Hang)}
    session = server.create("ultimatum_mixed", 2, room="lab", quiz=False, **settings, **ONLINE)
    person = Person(recruit()).submit().submit(offer=50)
    assert "it can take about 3 seconds" in person.text
    person.wait_for("Results")
    assert session.decisions()[-1]["missing_reason"] == "timeout"


def test_a_slow_delegate_costs_no_decision(server, model):
    settings = {"llm_help": "delegate", "llm_help_model": model(lambda _: time.sleep(3))}
    session = server.create("ultimatum_mixed", 2, quiz=False, decision_seconds=2, **settings)
    person = Person(session.link(1)).submit()
    index = person.response.url.path.split("/")[-1]
    person.http.post(f"{server.url}/llm_bots/help/{person.code}/{index}", content="Be fair.")
    assert wait_until(session.decisions)[0]["decided_by"] == "llm"


def test_the_alarm_lasts_when_a_hung_call_has_timed_out(server, model):
    settings = {"llm_call_seconds": 10, "llm_model": model(lambda _: Hang), "llm_seats": "1"}
    session = server.create("plain", 2, **settings)
    Person(session.link(2))
    wait_until(lambda: "Failing, and trying again: P1" in str(session.state()["alerts"]))


def test_someone_at_a_desk_is_told_the_limit_too(server):
    session = server.create("plain", 2, **CODES)
    assert "keep others waiting for 5 minutes" in Person(session.link(1)).text
