"""On a server: the hold, what people are told, and the payment list."""

import io
import zipfile

import pytest

from tests.spoiled.playing import MODEL, add_apps, failing
from tests.support.answers import by_field, columns, in_turn
from tests.support.lab import Lab, rows_of, wait_until
from tests.support.person import Person

TOLD = (
    "In round 1, there was no answer from {} to “How much do you give?”, "
    "so the computer put in 0. Nobody chose that."
)


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    add_apps(lab)
    lab.add_app("commons")
    with lab.server(env=provider.env) as running:
        yield running


def alert_with(session, words):
    return wait_until(lambda: [each for each in session.state()["alerts"] if words in each])[0]


def play_round(person, give):
    return person.submit(give=give).submit(guess=1)


def test_a_seat_holds_and_a_retry_loses_nothing(server, provider):
    provider.answer = failing()
    session = server.create("spreading", 2, llm_seats="1", llm_model=MODEL)
    person = play_round(Person(session.link(2)), 4)
    assert "no answer on Give (unreadable)" in alert_with(session, "Holding: P1")
    provider.answer = failing(place=None)
    session.act("retry", 1)
    assert "Your group gave 10." in person.wait_for("Results").text
    assert "Nobody chose" not in person.text
    assert session.state()["alerts"] == []
    assert columns(session.payments(), "spoiled") == [("0",)]


def test_if_it_must_go_on_those_affected_are_told_and_marked(
    server, provider, open_tab, screenshot
):
    provider.answer = failing()
    settings = {"llm_hold_seconds": 1, "llm_disclosure": "possible"}
    session = server.create("spreading", 4, llm_seats="1,3", llm_model=MODEL, **settings)
    partner, other = (Person(session.link(number)).submit(give=4) for number in (2, 4))
    alert_with(session, "for 1 missing decision")
    assert "Nobody chose" not in partner.reload().text
    for person in (partner, other):
        person.submit(guess=1)
    assert TOLD.format("another player") in partner.wait_for("Results").text
    assert "is an AI" not in partner.text
    assert "Nobody chose" not in other.wait_for("Results").text
    screenshot(open_tab(session.link(2)), "spoiled_notice")
    for person in (partner, other):
        play_round(person.submit(), 5)
    partner.wait_for("Results")
    # The model reads what a person in its seat would.
    assert TOLD.format("you") in " ".join(call.text for call in provider.calls)
    own = [row for row in session.decisions() if row["seat"] == "human" and row["page"] == "Give"]
    assert sorted(columns(own, "id_in_session", "round_number", "spoiled")) == [
        ("2", "1", "0"),
        ("2", "2", "1"),
        ("4", "1", "0"),
        ("4", "2", "0"),
    ]
    assert columns(session.payments(), "spoiled") == [("1",), ("0",)]
    screenshot(open_tab(f"{server.url}/SessionPayments/{session.code}"), "spoiled_payments")
    screenshot(open_tab(f"{server.url}/llm_bots/console/{session.code}"), "spoiled_console")
    archive = zipfile.ZipFile(
        io.BytesIO(session.server.http.get(f"/llm_bots/archive/{session.code}").content)
    )
    rows = rows_of(archive.read("spreading.csv").decode())
    assert columns(rows[1::2], "player.give", "group.total") == [
        ("4", ""),
        ("4", "12"),
        ("5", ""),
        ("5", "13"),
    ]
    assert [row["doubled"] for row in session.tidy("spreading")[:4]] == ["", "", "24", "24"]
    first_round = server.http.get(f"/session_data/{session.code}").json()[0]
    assert [12 in row for row in first_round] == [False, False, True, True]
    assert 4 not in first_round[0]


def test_a_holding_seat_that_is_moved_on_plays_on(server, provider):
    provider.answer = failing()
    session = server.create("spreading", 2, llm_seats="1", llm_model=MODEL)
    person = play_round(Person(session.link(2)), 4)
    alert_with(session, "Holding: P1")
    session.act("advance", 1)
    assert TOLD.format("another player") in person.wait_for("Results").text
    assert "1 advanced" in alert_with(session, "no rule for 1")


def test_a_person_who_is_moved_on_spoils_what_a_model_is_shown(server, provider):
    provider.answer = failing(place=None)
    session = server.create("spreading", 2, llm_seats="2", llm_model=MODEL)
    person = Person(session.link(1))
    session.act("advance", 1)
    assert TOLD.format("you") in person.reload().submit(guess=1).wait_for("Results").text
    later = session.wait_for_decisions(6)[4:]
    assert columns(later, "decided_by", "spoiled") == [("llm", "1")] * 2


def test_people_whom_a_machine_could_replace_are_told_what_was_put_in(server):
    session = server.create("spreading", 2, llm_replace_after=600, llm_model=MODEL)
    people = [Person(session.link(seat)) for seat in (1, 2)]
    session.act("advance", 1)
    people[0].reload().submit(guess=1)
    assert TOLD.format("another player") in play_round(people[1], 4).wait_for("Results").text


def test_someone_who_is_only_paid_by_it_is_told_on_their_last_page(server, provider):
    contribute = in_turn("contribution", *["No."] * 3, {"contribution": 1})
    provider.answer = lambda call: by_field(check={"check": 4})(call) or contribute(call)
    session = server.create("commons", 2, llm_seats="1", llm_model=MODEL, llm_hold_seconds=0)
    person = Person(session.link(2)).submit(check=4).submit(contribution=3).wait_for("Contribute")
    assert "Nobody chose" not in person.text
    assert "the computer put in 0" in person.submit(contribution=3).wait_for("Survey").text
    assert {row["spoiled"] for row in session.decisions()} == {"0"}
    assert columns(session.payments(), "spoiled") == [("1",)]


def test_people_alone_get_the_pages_and_the_values_of_otree(server):
    session = server.create("spreading", 2, seconds=1)
    late, other = Person(session.link(1)), play_round(Person(session.link(2)), 4)
    late.submit(timeout_happened=1).submit(guess=1)
    assert "Nobody chose" not in other.wait_for("Results").text
    other.submit().submit(give=5)
    assert columns(session.per_app("spreading")[:2], "player.give", "group.total") == [
        ("", "4"),
        ("4", "4"),
    ]
    assert session.decisions()[-1]["spoiled"] == "1"
    assert columns(session.payments(), "spoiled") == [("1",), ("1",)]


def test_machines_alone_stop_buying_and_the_console_says_what_is_lost(server, provider):
    provider.answer = failing()
    session = server.create("spreading", 2, llm_seats="all", llm_model=MODEL)
    assert "It has been shown to P1, P2." in alert_with(session, "4 more of the 8 decisions")
    assert {call["round_number"] for call in session.calls() if call["app"]} == {1}
