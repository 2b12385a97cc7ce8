"""Seats in an auction that was written for people alone."""

import json
import random
import re
import time
from itertools import pairwise

import pytest

from tests.studies.batch_server import Batches
from tests.studies.running import Study
from tests.support.answers import asks, columns
from tests.support.lab import Lab, rows_of, wait_until
from tests.support.loopback import Loopback
from tests.support.person import Person

MODEL = "openai:gpt-6-luna"
STUDY = 'title = "Auction"\nconfig = "auction"\nparticipants = 6\nseed = 1\n'


def add_auction(lab, **config):
    lab.add_app("auction", 3, **config)
    hooks = (lab.folder / "auction" / "declared.py").read_text()
    lab.write("project.py", (lab.folder / "project.py").read_text() + hooks)


def bidder(call):
    """Bidder N bids up by one as far as 2N. In the chat, each speaks once."""
    if asks(call, "amount"):
        me = int(re.search(r"You are bidder (\d)", call.text)[1])
        high, leader = map(int, re.findall(r"Highest bid: (\d+), by bidder (\d)", call.text)[-1])
        if leader == me:
            return {"action": None, "amount": None}
        bids = high < 2 * me
        return {"action": "Bid" if bids else "Quit", "amount": high + 1 if bids else None}
    if asks(call, "action"):
        return {"action": "Click", "then": "leave"}
    if asks(call, "message"):
        me = re.search(r"You are P(\d)", call.text)[1]
        return {"message": None if f"I am {me}" in call.text else f"I am {me}", "then": "stay"}
    return None


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two groups, whose replies take random times."""

    def answer(call):
        time.sleep(random.random() / 20)
        return bidder(call)

    lab = Lab(tmp_path_factory.mktemp("auction") / "lab")
    add_auction(lab)
    lab.write("study.toml", STUDY)
    with Loopback(answer) as server:
        arguments = ("study.toml", "--model", MODEL, "--out", "first")
        done = lab.run("llm-lab", "run", *arguments, env=server.env)
    assert done.returncode == 0, done.stdout
    return lab, server.calls


def table(lab, name):
    return rows_of((lab.folder / name).read_text("utf-8"))


def test_machines_bid_in_turn_through_the_apps_own_method(study):
    rows = table(study[0], "first/data/auction.csv")
    assert {row["group.history"] for row in rows} == {"1:1 2:2 3:3 2:4 3:5 "}
    assert set(columns(rows, "player.timed_out", "player.decided_by", "player.model")) == {
        ("0", "llm", MODEL)
    }


def test_a_model_sees_only_what_the_author_says_is_drawn(study):
    assert any("Highest bid: 4, by bidder 2." in call.text for call in study[1])
    assert not any("PLANTED" in call.text for call in study[1])


def test_a_page_that_refuses_to_be_left_says_why_and_the_seat_goes_on(study):
    assert {row["player.clicks"] for row in table(study[0], "first/data/auction.csv")} == {"2"}
    assert sum(
        "Clicks: 1\n" in call.text and "Click twice first." in call.text for call in study[1]
    )


def test_a_named_chat_joins_the_groups_and_comes_before_the_form(study):
    said = [row for row in table(study[0], "first/llm_messages.csv") if row["kind"] == "chat"]
    assert columns(said, "channel", "content") == [("everyone", f"I am {n}") for n in range(1, 7)]
    guesses = [call for call in study[1] if asks(call, "guess")]
    assert [len(set(re.findall(r"I am (\d)", call.text))) for call in guesses] == [6] * 6
    assert not any(asks(call, "message_2") for call in study[1])


def test_each_prompt_of_a_talk_extends_the_one_before(study):
    lines = (study[0].folder / "first/llm_calls.jsonl").read_text().splitlines()
    calls = [c for c in map(json.loads, lines) if (c["id_in_session"], c["page"]) == (3, "Bid")]
    assert [call["purpose"] for call in calls][:2] == ["turn 1", "turn 2"]
    for earlier, later in pairwise(calls):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]


def test_a_talk_is_replayed_whatever_its_timing_was(study):
    lab = study[0]
    done = lab.run("llm-lab", "run", "study.toml", "--model", "replay:first", "--out", "again")
    assert done.returncode == 0, done.stdout
    first, again = (table(lab, f"{name}/llm_messages.csv") for name in ("first", "again"))
    names = ("participant_code", "page", "turn", "kind", "content")
    assert sorted(columns(again, *names)) == sorted(columns(first, *names))
    assert {row["decided_by"] for row in again} == {"replay"}


def test_a_talk_goes_on_from_the_journal_after_each_batch(lab, loopback):
    add_auction(lab)
    batches = Batches(loopback, bidder)
    study = Study(lab, 'config = "auction"\nsettings.llm_max_turns = 2')
    study.run("--batch")
    assert {row["group.history"] for row in study.rows("data/auction.csv")} == {
        "1:1 2:2 3:3 2:4 3:5 "
    }
    assert sum(map(len, batches.submitted)) == len(study.calls())


def test_failed_turns_are_recorded_as_such_and_send_nothing(lab, loopback):
    def answer(call):
        if not asks(call, "amount"):
            return bidder(call)
        me = re.search(r"You are bidder (\d)", call.text)[1]
        return {"1": "Maybe", "2": {"action": "Bid", "amount": None}}.get(
            me, {"action": "Bid", "amount": 13}
        )

    add_auction(lab)
    loopback.answer = answer
    run = lab.test("auction", model=MODEL, settings="llm_max_turns=2 llm_attempts=2")
    bids = [row for row in run.rows("llm_messages") if row["page"] == "Bid"]
    assert columns(bids, "id_in_session", "decided_by", "missing_reason", "kind", "error") == [
        ("1", "missing", "unreadable", "nothing", ""),
        ("2", "missing", "rejected", "nothing", ""),
        *[("3", "llm", "", "live", "ValueError('unlucky')")] * 2,
        ("3", "missing", "turn_limit", "nothing", ""),
    ]
    assert any('"Bid" needs a value for "amount"' in call.last_message for call in loopback.calls)
    pages = [row for row in run.rows("llm_decisions") if row["page"] == "Bid"]
    assert sorted(row["decided_by"] for row in pages) == ["llm", "missing", "missing"]
    # Nobody could have left an auction that was not over.
    assert set(columns(run.rows("auction"), "group.high", "player.timed_out")) == {("0", "1")}


def test_a_live_page_without_a_schema_is_named_and_missing(lab, loopback):
    lab.add_app("auction", 3)
    run = lab.test(
        "auction", model=MODEL, settings="llm_max_turns=0 llm_scripts=off llm_accept_zeros=true"
    )
    assert "On auction.Bid, a model does not get its live_method's messages" in run.output
    assert "On auction.Discuss, a model does not get its chat." in run.output
    assert set(columns(run.rows("llm_decisions"), "page", "decided_by", "missing_reason")) == {
        ("Bid", "missing", "unseen_live_page"),
        ("Task", "missing", "unseen_live_page"),
        ("Discuss", "llm", ""),
    }


def test_rules_act_at_random_and_never_chat(lab):
    add_auction(lab)
    sent = lab.test("auction", settings="seed=1").rows("llm_messages")
    assert set(columns(sent, "decided_by", "model")) == {("baseline", "baseline:random")}
    assert {row["kind"] for row in sent} == {"live", "nothing"}


def test_a_person_bids_against_two_models_across_a_restart(lab, loopback, any_database, open_tab):
    add_auction(lab)
    loopback.answer = bidder
    with lab.server("serve") as server:
        session = server.create("auction", 3, llm_seats="2-3", llm_model=MODEL, llm_typing_speed=0)
        tab = open_tab(session.link(1))

        def sent():
            return rows_of(session.text("/llm_bots/llm_messages.csv"))

        wait_until(lambda: any("quit" in row["content"] for row in sent()), "bidder 2 to quit")
        tab.get_by_text(re.compile(r"Highest bid: [45], by bidder 3\.")).wait_for()
        server.restart()
        tab.reload()
        tab.get_by_label("Your bid").fill("9")
        tab.get_by_role("button", name="Bid").click()
        for clicks in (1, 2):
            tab.get_by_role("button", name="Click").click()
            tab.get_by_text(f"Clicks: {clicks}").wait_for()
        rows = session.per_app("auction")
        assert columns(rows, "group.high", "player.has_quit", "player.decided_by") == [
            ("9", "0", "human"),
            ("9", "1", "llm"),
            ("9", "1", "llm"),
        ]
        by_person = [row["content"] for row in sent() if row["decided_by"] == "human"]
        assert '{"type": "bid", "amount": 9}' in by_person
        assert "llm_bots" not in server.log()


def test_an_auction_ends_when_a_model_replaces_its_only_person(lab, loopback):
    add_auction(lab)
    loopback.answer = bidder
    with lab.server() as server:
        session = server.create("auction", 3, llm_seats="2-3", llm_model=MODEL, llm_idle_seconds=1)
        Person(session.link(1)).wait_for("Bid")
        wait_until(lambda: '""quit""' in session.text("/llm_bots/llm_messages.csv"), "a quit")
        session.act("model", "1", model=MODEL)
        wait_until(
            lambda: {s["state"] for s in session.state()["seats"]} == {"finished"}, "the end"
        )
        assert columns(session.per_app("auction"), "player.has_quit", "player.timed_out") == [
            *[("1", "0")] * 2,
            ("0", "0"),
        ]


def test_a_seat_that_a_person_depends_on_tries_again_and_then_calls_for_help(lab, loopback):
    add_auction(lab)
    loopback.answer = lambda call: "No idea."
    settings = {"llm_max_turns": 2, "llm_alert_seconds": 1, "llm_idle_seconds": 1}
    settings["llm_attempts"] = 1
    with lab.server() as server:
        session = server.create("auction", 3, llm_seats="2-3", llm_model=MODEL, **settings)
        Person(session.link(1)).wait_for("Bid")

        def alerts():
            return " ".join(session.state()["alerts"])

        wait_until(lambda: alerts().count("has used its llm_max_turns") == 2, "the alerts")
        assert "P1 has been on a live page" in alerts()
        assert len(loopback.calls) == 4
        loopback.answer = bidder
        session.act("retry", "3")
        wait_until(lambda: session.per_app("auction")[0]["group.leader"] == "3", "its bid")
        assert "P3 has used" not in alerts()


def test_machines_alone_in_one_chat_do_not_block_those_with_people_in_the_next(lab, loopback):
    def answer(call):
        return {"message": "Hello", "then": "leave" if "You are P3" in call.text else "stay"}

    lab.add_app("meeting", 4)
    loopback.answer = answer
    settings = {"llm_max_turns": 3, "llm_typing_speed": 0}
    with lab.server() as server:
        session = server.create("meeting", 4, llm_seats="2-4", llm_model=MODEL, **settings)
        person = Person(session.link(1)).submit()

        def pages():
            return [seat["page"].split()[0] for seat in session.state()["seats"]]

        wait_until(lambda: pages()[2] == "End" and pages()[3] != "InGroup", "both to go on")
        assert person.reload().page == "Across"
        sent = rows_of(session.text("/llm_bots/llm_messages.csv"))
        assert ("3", "Across", "1") in columns(sent, "id_in_session", "page", "channel")


def test_chats_that_overlap_groups_and_rounds_are_replayed(lab, loopback):
    def answer(call):
        me = int(re.search(r"You are P(\d)", call.text)[1])
        time.sleep(0.1 if me > 2 else 0)
        # The first pair hurries on to its next round, while the second is still in the shared chat.
        is_hurrying = me <= 2 and call.text.count('<screen number="3">') == 0
        return {"message": f"{me} {len(call.text)}", "then": "leave" if is_hurrying else "stay"}

    lab.add_app("meeting", 4, rounds=2, llm_max_turns=3)
    loopback.answer = answer
    first, again = (Study(lab, 'config = "meeting"', out) for out in ("first", "again"))
    first.run()
    again.run(model="replay:first")
    said = [
        columns(study.rows("llm_messages.csv"), "channel", "content") for study in (first, again)
    ]
    assert sorted(said[0]) == sorted(said[1])
