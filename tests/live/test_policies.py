"""What a seat does when its model fails, and what the experimenter can do about it."""

import time

import pytest

from tests.support.answers import Gate, columns, in_turn
from tests.support.lab import wait_until
from tests.support.loopback import Status
from tests.support.person import Person

NO_CREDIT = Status(429, {"error": {"type": "insufficient_quota", "message": "No credit."}})
RESPONDER = ("decided_by", "model", "fallback", "missing_reason")


def offer(server, model, **settings):
    session = server.create("ultimatum_mixed", 2, llm_model=model, quiz=False, **settings)
    person = Person(session.join_url)
    session.instructions = person.text
    return session, person.submit().submit(offer=60)


def seat(session, number):
    return session.state()["seats"][number - 1]


def responder(session):
    return columns(session.tidy("ultimatum"), *RESPONDER)[1]


@pytest.mark.parametrize("fault", [NO_CREDIT, Status(401), "No idea."])
def test_a_named_fallback_decides_and_is_marked(server, model, fault):
    failing, second = model(lambda call: fault), model()
    session, person = offer(server, failing, llm_on_failure="fallback", llm_fallback_model=second)
    person.wait_for("Results")
    reason = "unreadable" if isinstance(fault, str) else "provider_error"
    assert responder(session) == ("llm", second, reason, "")
    assert second.calls[0].text == failing.calls[0].text


def test_a_baseline_as_the_fallback_is_announced_labelled_and_debriefed(server, model):
    session, person = offer(server, model(lambda call: NO_CREDIT), llm_on_failure="baseline")
    assert "If a model gives no usable answer, a computer rule decides" in session.instructions
    assert "made by a computer rule" in person.wait_for("Results").submit().text
    assert responder(session) == ("baseline", "baseline:human_like", "provider_error", "")


def test_a_paused_session_holds_up_no_other_and_goes_on_without_a_restart(server, model):
    broke = model(in_turn("accepted", NO_CREDIT, {"accepted": "Reject"}))
    session, person = offer(server, broke, llm_on_failure="pause", llm_alert_seconds=1)
    wait_until(lambda: seat(session, 2)["state"] == "paused")
    assert "No credit." in seat(session, 2)["error"]
    wait_until(lambda: len(session.state()["alerts"]) == 2, "the alerts")
    wait_until(lambda: f"see /llm_bots/console/{session.code}" in server.log(), "the warning")
    offer(server, model())[1].wait_for("Results")
    assert (person.reload().page, len(broke.calls)) == ("WaitForPartner", 1)
    assert session.act("retry") == {}
    assert "rejected" in person.wait_for("Results").text


def test_a_new_key_in_dotenv_is_read_on_retry(lab, loopback):
    lab.write(".env", f"OPENAI_API_KEY={lab.env.pop('OPENAI_API_KEY')}")
    with lab.server() as server:
        session = server.create(
            "ultimatum_mixed", 2, llm_model="openai:x", quiz=False, llm_on_failure="pause"
        )
        loopback.key = "sk-the-new-key-0123456789"
        person = Person(session.join_url).submit().submit(offer=60)
        wait_until(lambda: seat(session, 2)["state"] == "paused")
        lab.write(".env", f"OPENAI_API_KEY={loopback.key}")
        session.act("retry", 2)
        person.wait_for("Results")
        assert responder(session) == ("llm", "openai:x", "", "")


def test_the_cap_on_calls_holds_in_flight_and_can_be_raised(server, model):
    counted = model()
    settings = {"llm_model": counted, "llm_max_calls": 5, "llm_on_failure": "pause"}
    session = server.create("ultimatum_agents", 12, **settings)
    wait_until(lambda: sum(s["state"] == "paused" for s in session.state()["seats"]) == 7)
    assert len(counted.calls) == 5
    assert "llm_max_calls='x'" in session.act("caps", llm_max_calls="x")["error"]
    assert "unknown" in session.act("caps", llm_budget_usd="1")["error"]
    assert session.act("caps", llm_max_calls="12") == session.act("retry") == {}
    assert {row["decided_by"] for row in session.wait_for_decisions(12)} == {"llm"}
    assert len(counted.calls) == 12


def test_a_reply_that_arrives_during_a_pause_is_used_and_not_bought_again(server, model):
    slow = model(gate := Gate())
    session, person = offer(server, slow)
    wait_until(lambda: slow.calls)
    assert session.act("pause", 2) == {}
    gate.open()
    wait_until(lambda: session.calls()[0]["outcome"] == "answered")
    assert person.reload().page == "WaitForPartner"
    session.act("retry", 2)
    person.wait_for("Results")
    assert len(slow.calls) == 1


def test_changing_the_model_of_a_hung_seat_leaves_one_decider(server, model):
    hung, second = model(gate := Gate(lambda call: {"accepted": "Reject"})), model()
    session, person = offer(server, hung)
    wait_until(lambda: hung.calls)
    assert "no-such" in session.act("model", 2, model="openai:no-such")["error"]
    assert session.act("model", 2, model=second) == {}
    assert "accepted" in person.wait_for("Results").text
    gate.open()
    wait_until(lambda: [call["outcome"] for call in session.calls()] == ["late", "accepted"])
    assert responder(session) == ("llm", second, "", "")


def test_a_model_takes_over_from_a_dropout_with_their_history_but_not_their_id(server, model):
    successor = model()
    settings = {"llm_model": successor, "llm_replace_after": 4, "rounds": 2}
    session = server.create("ultimatum", 2, llm_code_unmatched="LEFT1", **settings)
    stayer = Person(session.link(1))
    leaver = Person(f"{session.link(2)}?participant_label=5f3c9a1b2d4e6f7a8b9c0d1e")
    assert "is a person. If a person stops responding, an AI language model" in stayer.text
    for person in (leaver, stayer):
        person.submit().submit(quiz_1="Nobody", quiz_2="Nobody", quiz_3="Nobody").submit()
    leaver_url = leaver.response.url
    stayer.submit(offer=23)
    leaver.wait_for("Respond").submit(accepted="True")
    stayer.wait_for("Results").submit().submit(offer=31)
    assert "now taken by an AI language model" in stayer.wait_for("Results").text
    assert session.state()["alerts"] == ["Replaced by a machine: P2."]
    [call] = successor.calls
    assert "offers you 23" in call.text
    assert {"role": "assistant", "content": '{"accepted": "Accept"}'} in call.body["messages"]
    assert "5f3c9a1b" not in str(call.body)
    assert columns(session.tidy("ultimatum")[1::2], "decided_by", "seat", "replaces") == [
        ("human", "human", ""),
        ("llm", "llm", "dropout"),
    ]
    for link in (session.link(2), leaver_url):
        assert "You will be paid at least $7.30" in Person(link).text
        assert "LEFT1" in Person(link).text
    assert columns(session.payments(), "status", "total") == [
        ("playing", "19.60"),
        ("replaced", "7.30"),
    ]


def test_a_recruitment_id_on_a_page_is_struck_from_the_prompt(lab, loopback):
    lab.add_app("fragile")
    lab.write(
        "fragile/__init__.py",
        (lab.folder / "fragile/__init__.py").read_text()
        + """
Choose.vars_for_template = staticmethod(
    lambda player: {"label": player.group.get_player_by_id(1).participant.label}
)
""",
    )
    page = "{{ block content }}With {{ label }}.{{ formfields }}{{ next_button }}{{ endblock }}"
    lab.write("fragile/Choose.html", page)
    with lab.server() as server:
        session = server.create("fragile", 2, llm_seats="2", llm_model="openai:x")
        assert "With A2B4C6D8E0" in Person(f"{session.join_url}?participant_label=A2B4C6D8E0").text
        session.wait_for_decisions(1)
        assert "a recruitment id was replaced with [id]" in session.calls()[0]["changes"]
    assert "With [id]." in loopback.calls[0].text


def test_a_seat_can_be_handed_to_a_rule_and_back(server):
    session = server.create("ultimatum", 2, quiz=False, rounds=2)
    proposer, responder = (Person(session.link(number)).submit() for number in (1, 2))
    assert "cannot be handed back" in session.act("hand_back", 2)["error"]
    assert session.act("model", 2, model="baseline:equilibrium") == {}
    assert "is a computer rule" in proposer.reload().text
    proposer.submit(offer=10).wait_for("Results")
    wait_until(lambda: seat(session, 2)["page"].startswith("WaitForOffer (8"))
    assert session.act("hand_back", 2) == {}
    proposer.submit().submit(offer=20)
    responder.wait_for("Respond").submit(accepted="False")
    rows = session.tidy("ultimatum")[1::2]
    assert columns(rows, "decided_by", "accepted") == [("baseline", "1"), ("human", "0")]


def test_a_delay_keeps_a_partner_from_answering_at_once(server):
    started = time.monotonic()
    offer(server, "baseline:equilibrium", llm_delay_seconds="1-2")[1].wait_for("Results")
    assert time.monotonic() - started >= 2, "its instructions and its decision take 1 s or more"


def test_a_hung_model_gives_way_to_the_fallback_before_the_timer_ends(server, model):
    hung, second = model(gate := Gate()), model()
    settings = {"llm_on_failure": "fallback", "llm_fallback_model": second, "decision_seconds": 10}
    session, person = offer(server, hung, **settings)
    person.wait_for("Results")
    gate.open()
    assert responder(session) == ("llm", second, "slow", "")
    wait_until(lambda: {call["outcome"] for call in session.calls()} == {"late", "accepted"})


def test_a_fallbacks_reply_outlasts_a_pause(server, model):
    failing, second = model(lambda call: NO_CREDIT), model(gate := Gate())
    session, person = offer(server, failing, llm_on_failure="fallback", llm_fallback_model=second)
    wait_until(lambda: second.calls)
    assert session.act("pause", 2) == session.act("retry", 2) == session.act("caps") == {}
    gate.open()
    person.wait_for("Results")
    assert (len(failing.calls), len(second.calls)) == (1, 1)
    assert responder(session) == ("llm", second, "provider_error", "")


def test_a_change_from_a_rule_to_a_model_is_told_and_keeps_the_memory(server, model):
    session, person = offer(server, "baseline:equilibrium", rounds=2)
    person.wait_for("Results")
    assert session.act("model", model=(successor := model())) == {}
    assert "meant for a computer rule is now taken by an AI" in person.submit().text
    person.submit(offer=35).wait_for("Results")
    assert "offers you 60" in successor.calls[0].text
    assert columns(session.tidy("ultimatum")[::2], "partner_seat", "partner_model") == [
        ("baseline", "baseline:equilibrium"),
        ("llm", successor),
    ]


def test_someone_replaced_after_their_last_decision_keeps_the_bonus(server):
    session = server.create("ultimatum", 4, quiz=False, strategy_method=True)
    proposer, responder = (Person(session.link(number)).submit() for number in (1, 2))
    responder.submit(min_accept=0)
    for number in (2, 3):
        session.act("model", number, model="baseline:equilibrium")
    assert "before they had begun" in session.act("hand_back", 3)["error"]
    assert "has changed" in proposer.submit(offer=40).text
    proposer.submit(offer=40)
    assert columns(session.payments(), "status", "total")[1] == ("replaced", "9.00")


def test_time_while_the_lab_was_down_replaces_nobody(lab):
    with lab.server() as server:
        session = server.create("ultimatum", 2, quiz=False, llm_replace_after=8)
        proposer, _ = (Person(session.link(number)).submit() for number in (1, 2))
        server.kill()
        time.sleep(8)
        server.start()
        assert proposer.submit(offer=30).page == "WaitForPartner"
