"""The storm's provider hangs single calls, and its checks tell a second call from a wasted one."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from benchmarks.storm.checks import no_hang_costs_a_decision, no_reply_is_bought_twice
from benchmarks.storm.provider import Provider
from benchmarks.storm.records import FailedCall, Reply
from tests.storm.clean_session import at, clean_session, sight
from tests.support.loopback import Hang


def test_the_provider_hangs_one_call_of_a_session_and_answers_the_others(monkeypatch):
    monkeypatch.setattr("benchmarks.storm.provider.time.sleep", lambda seconds: None)
    provider = Provider([], timer=12)
    answers = [provider.answer(SimpleNamespace(model="one")) for _ in range(200)]
    assert (answers.count(Hang), len(provider.replies["one"])) == (1, 199)
    assert [call.kind for call in provider.failed_calls["one"]] == ["lone hang"]


def with_a_hang():
    session = clean_session()
    session.machines, session.outages = [2], []
    session.failed_calls.append(FailedCall("lone hang", at(43)))
    return session


def test_a_hang_that_costs_nothing_passes():
    assert list(no_hang_costs_a_decision(with_a_hang())) == []


def test_what_a_person_was_told_counts_whatever_the_exports_say():
    session = with_a_hang()
    session.people[0].sights.append(sight(53, "form", "ann", "Results", 8, lacks_decision=True))
    [fault] = no_hang_costs_a_decision(session)
    assert fault.startswith("Ann was told that a model had made no decision")
    session.failed_calls.append(FailedCall("revoked", at(47)))
    assert list(no_hang_costs_a_decision(session)) == []


@pytest.mark.parametrize(
    ("again", "first_sent", "outcome", "is_clean"),
    [
        (47, 49, "superseded", True),
        (47, 49, "accepted", False),
        (47, 44, "superseded", False),
        (43.1, 49, "superseded", False),
    ],
    ids=["late", "both used", "already answered", "too soon"],
)
def test_a_second_reply_is_bought_only_for_a_late_call(again, first_sent, outcome, is_clean):
    session = clean_session()
    [first] = calls = session.exports["calls"]
    started_at = datetime.fromtimestamp(at(again), UTC).isoformat()
    calls.append(first | {"input_tokens": 10_002, "started_at": started_at})
    first["outcome"], session.replies[0].sent_at = outcome, at(first_sent)
    session.replies.append(Reply(10_002, at(again), at(again + 1), is_usable=True))
    assert (list(no_reply_is_bought_twice(session)) == []) == is_clean
