"""The storm's checks of the lobby, reloads and strangers each fail on a doctored record."""

import pytest

from benchmarks.storm import checks
from benchmarks.storm.records import Action, Form, PersonRecord
from tests.storm.clean_session import at, clean_session, event, sight


def online(**settings):
    session = clean_session()
    session.settings |= {"llm_online": True, "llm_lobby_then": "pay"} | settings
    session.people[0].sights[1].limit = 10
    session.outages.clear()
    return session


def queues(label, times, then=None, limit=5):
    sights = [sight(seconds, "lobby", limit=limit) for seconds in times]
    return PersonRecord(label, True, sights + [then] * bool(then), absences=[[at(-9), at(-8)]])


def with_an_unused_pair(session):
    session.size = 4
    session.seats += [{"number": number, "state": "not arrived"} for number in (3, 4)]
    return session


def faults(session):
    return " ".join(checks.the_lobby_was_fair(session))


def test_a_fair_lobby_passes():
    session = with_an_unused_pair(online())
    session.people.append(queues("Cy", [50, 52], sight(54, "end", refusal="unmatched")))
    assert faults(session) == ""


@pytest.mark.parametrize(("then", "others"), [("fill", []), ("pay", [queues("Di", [51, 56])])])
def test_turning_someone_away_from_a_seat_that_they_could_have_had_fails(then, others):
    session = with_an_unused_pair(online(llm_lobby_then=then))
    session.people += [queues("Cy", [50, 52], sight(54, "end", refusal="unmatched")), *others]
    assert "Cy was turned away, and could have had a seat" in faults(session)


def test_a_machine_in_the_seat_of_someone_who_waits_fails():
    session = online()
    session.actions.clear()
    session.exports["standing"] = [event("held_by", 2, "bob", 1.05) | {"page_index": "0"}]
    assert faults(session) == ""
    session.people.append(queues("Cy", [0, 2]))
    assert "while Cy waited" in faults(session)


def test_a_seat_beside_a_closed_tab_fails():
    session = online()
    session.people.append(queues("Cy", [30], sight(32, "form", "cy", "Offer", 1)))
    session.exports["standing"] = [event("came", 1, "cy", 32)]
    assert faults(session) == ""  # a model has had Bob's seat since 8 s
    session.actions.clear()
    assert "Cy was seated beside Bob, who had gone" in faults(session)


def test_a_wait_without_a_stated_end_or_beyond_it_fails():
    session = online()
    session.people[0].sights[1].limit = None
    session.people.append(queues("Cy", range(50, 70, 2), limit=0))
    assert "of Ann named no limit" in faults(session)
    assert "Cy still waited 18 s" in faults(session)


def test_a_closed_room_seats_nobody_and_an_open_one_is_not_called_closed():
    session = online()
    session.people.append(queues("Cy", [], sight(54, "end", refusal="closed")))
    assert "and it had not" in faults(session)
    session.actions.append(Action("close_room", None, at(2), at(2.1)))
    assert faults(session) == "Bob was seated after the room had closed"


def test_a_decision_that_a_reload_made_fails():
    session = clean_session()
    ann = session.people[0]
    ann.reloads.append(Form(ann.forms[0].page, {"offer": "40"}, at(1.5), at(1.6)))
    assert checks.faults_of(session) == []
    ann.reloads[0].answered_at = at(2.5)
    assert "Offer (page 1) of Ann was decided by a reload" in checks.faults_of(session)[0]


def test_a_stranger_who_is_let_in_fails():
    session = clean_session()
    session.strangers = [["/export", ""], ["/create_session", "a session was created"]]
    assert len(checks.faults_of(session)) == 1
