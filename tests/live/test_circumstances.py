"""Pages, debriefings and exports say who made each decision, also after a seat changed hands."""

import json
import os
import re

import pytest
from playwright.sync_api import expect

from tests.support.answers import Gate, columns
from tests.support.lab import wait_until
from tests.support.person import Person

PHONE = {"width": 375, "height": 667}
RULE = "baseline:equilibrium"


@pytest.fixture
def look(open_tab, screenshot):
    """Takes pictures of a person's page at both widths, if any are asked for."""

    def take(link, name):
        if os.environ.get("LLM_LAB_SCREENSHOTS"):
            for suffix, size in (("", {"width": 1280, "height": 800}), ("_phone", PHONE)):
                tab = open_tab(link, viewport=size)
                tab.evaluate(
                    "document.querySelectorAll('.contest-history').forEach(d => d.open = true)"
                )
                screenshot(tab, name + suffix)
                tab.close()

    return take


def pair(server, **settings):
    session = server.create("ultimatum", 2, quiz=False, **settings)
    return session, *(Person(session.link(number)).submit() for number in (1, 2))


def offered_by_a_stand_in(server, model, **settings):
    session, proposer, responder = pair(server, **settings)
    session.act("model", 1, model=model(lambda call: {"explanation": "Why not.", "offer": 37}))
    responder.wait_for("Respond")
    session.act("hand_back", 1)
    return session, proposer, responder.reload()


def test_an_offer_is_its_makers_after_a_hand_back(server, model, look):
    session, proposer, responder = offered_by_a_stand_in(server, model, rounds=2)
    assert "keep 63. This offer was made by an AI language model." in responder.text
    assert "a person who then returns: they are paid it" in responder.text
    look(session.link(2), "respond_after_hand_back")
    responder.submit(accepted=True)
    text = proposer.wait_for("Results").text
    assert "In your place, an AI language model offered 37" in text
    assert "You offered" not in text
    look(session.link(1), "results_after_hand_back")
    responder.wait_for("Results").submit()
    proposer.submit().submit(offer=40)
    assert "was made by" not in responder.wait_for("Respond").text
    assert "Earlier, an AI language model decided in a place that a person" in responder.text
    responder.submit(accepted=True)
    assert "You offered 40" in proposer.wait_for("Results").text
    assert "Some decisions in a person's place were made by an AI" in (
        responder.wait_for("Results").submit().text
    )
    assert columns(session.tidy("ultimatum"), "decided_by", "partners", "help_offered") == [
        ("llm", "people", "none"),
        ("human", "mixed", "none"),
        *[("human", "people", "none")] * 2,
    ]


def test_what_the_session_withholds_stays_withheld(server, model):
    _, proposer, responder = offered_by_a_stand_in(server, model, llm_disclosure="possible")
    assert not re.search("was made by|decided in|meant for", responder.text)
    assert "unless it stands in for a person, who may be paid it" in responder.text
    responder.submit(accepted=True)
    assert "In your place, the computer offered 37" in proposer.wait_for("Results").text
    assert "AI" not in proposer.text


def test_a_page_says_whose_money_is_at_stake_in_its_round(server, look):
    session, proposer, responder = pair(server, rounds=2)
    proposer.submit(offer=20)
    session.act("model", 1, model=RULE)
    still_paid = "replaced after deciding in this round is still paid for it. Apart from that"
    assert "This offer was made by a person." in responder.wait_for("Respond").text
    assert responder.text.count(still_paid) == 1
    look(session.link(2), "respond_after_handover")
    responder.submit(accepted=True).wait_for("Results").submit().wait_for("Respond")
    assert "is paid for this round" not in responder.text
    assert "still paid" not in responder.text
    responder.submit(accepted=True).wait_for("Results")
    assert session.payments()[0]["bonus"] == "8.00"
    assert "is paid for their own rounds" in responder.submit().text


def test_a_plain_app_says_it_too_and_to_a_model_as_well(server, model):
    session = server.create("plain", 2)
    sender, receiver = Person(session.link(1)), Person(session.link(2))
    sender.submit(sent=2)
    receiver.wait_for("Return").submit(returned=2).wait_for("Results").submit()
    sender.wait_for("Results").submit()
    session.act("model", 1, model=model(lambda call: {"sent": 4}))
    receiver.wait_for("Return")
    session.act("hand_back", 1)
    said = "In this round, an AI language model decided in a place that a person now holds."
    assert said in receiver.reload().text
    session.act("model", 2, model=(late := model(lambda call: {"returned": 1})))
    assert "In this round, an AI language model decided in your place." in (
        sender.wait_for("Results").text
    )
    assert said in late.calls[0].text
    assert columns(session.file("llm_answers"), "field", "partners")[2:4] == [
        ("sent", "people"),
        ("returned", "mixed"),
    ]


def test_a_stand_ins_chat_lines_are_marked_after_a_hand_back(server, model, open_tab, screenshot):
    session, *_ = pair(server, chat_seconds=300, llm_typing_speed=1000)
    partner = open_tab(session.link(2))
    partner.fill(".otree-chat__input", "Hello?")
    partner.press(".otree-chat__input", "Enter")
    session.act("model", 1, model=model(lambda call: {"message": "<b>Half</b>", "then": "stay"}))
    lines = partner.locator(".otree-chat__msg")
    expect(lines.nth(1)).to_have_text("Proposer<b>Half</b>", timeout=90_000)
    session.act("hand_back", 1)
    marked = "Proposer (written by an AI language model)<b>Half</b>"
    for tab in (partner, open_tab(session.link(1), viewport=PHONE)):
        expect(tab.locator(".otree-chat__msg").nth(1)).to_have_text(marked, timeout=90_000)
        screenshot(tab, f"chat_marked_{tab.viewport_size['width']}")
    expect(lines.first).to_have_text("Responder (Me)Hello?")
    session.act("model", 2, model=(reader := model(lambda call: {"message": None, "then": "stay"})))
    assert "(written by an AI language model): " in wait_until(lambda: reader.calls)[0].text
    assert 'Responder (written by a person): "Hello?"' in reader.calls[0].text


def test_a_stand_in_who_wrote_and_went_unnoticed_is_told_of(server, model):
    session, _, partner = pair(server, chat_seconds=300, llm_typing_speed=1000)
    session.act("model", 1, model=model(lambda call: {"message": "Half", "then": "stay"}))
    wait_until(lambda: "Half" in str(session.file("llm_messages")))
    session.act("hand_back", 1)
    assert "Who you are with has changed" in partner.reload().text


def test_a_page_is_corrected_although_another_tab_was_first(server, model, open_tab):
    session, _, partner = pair(server, chat_seconds=300)
    tab, held = open_tab(session.link(2)), []
    tab.route_web_socket(re.compile("/llm_bots/watch"), lambda socket: held.append(socket))
    tab.reload()
    wait_until(lambda: tab.wait_for_timeout(50) or held)
    session.act("model", 1, model=model(lambda call: {"message": None, "then": "stay"}))
    assert "Who you are with has changed" in partner.reload().text
    held[0].connect_to_server()
    expect(tab.locator("#llm-changed")).to_be_visible(timeout=90_000)


def test_a_seat_that_nobody_came_for_is_no_stand_in(server):
    session = server.create("ultimatum", 2, quiz=False)
    person = Person(session.link(1)).submit()
    session.act("model", 2, model=RULE)
    text = person.reload().submit(offer=30).wait_for("Results").submit().text
    assert "Who you were with The other participant is a computer rule. What a computer" in text


def delegate(person):
    address = re.search('data-address="(.*?)"', person.response.text)[1]
    person.http.post(person.response.url.join(address), content="")
    before = person.response.url
    wait_until(lambda: person.reload().response.url != before and "Wait" not in person.page)
    return person.response.text


def test_a_traders_history_says_who_chose_and_why(server, model, look):
    answer = {"explanation": "<i>Dear</i>.", "action_1": "Sell", "action_2": "Sell"}
    settings = {"llm_help": "delegate", "llm_help_model": model(lambda call: answer)}
    settings |= {"traders": 2, "periods": 2, "llm_help_first_choice": False, "llm_seats": "2"}
    session = server.create("herding_market_advised", 2, **settings)
    person = Person(session.link(1)).submit()
    html = delegate(person)
    assert "In period 1, an AI language model chose in your place. Its reason:" in person.text
    assert (html.count("&lt;i&gt;Dear"), "<i>Dear" in html) == (2, False)
    look(session.link(1), "trade_after_delegating")
    delegate(person)
    assert "in your place an AI language model chose Sell" in person.text
    assert not re.search("you chose|Your choice for", person.text)
    look(session.link(1), "market_results_after_delegating")
    assert columns(session.tidy("herding_market")[:2], "partners", "help_offered") == [
        ("machines", "delegate"),
        ("people", "none"),
    ]


def test_a_contest_asks_no_reasons_for_a_choice_that_was_handed_over(server, model, look):
    helper = model(lambda call: {"explanation": "Low wins.", "choice": 11})
    settings = {"llm_help": "delegate", "llm_help_model": helper, "llm_model": RULE}
    session = server.create(
        "beauty_contest", 2, tasks="3", demographics=False, llm_seats="2", **settings
    )
    person = Person(session.link(1)).submit(consents=True)
    while person.page != "Payment":
        assert person.page != "Motive"
        if "llm-help-send" in person.response.text:
            delegate(person)
        else:
            person.reload() if "Wait" in person.page else person.submit()
    assert "Number11 Chosen in your place byan AI language model Its reasonLow wins." in person.text
    look(session.link(1), "contest_history")
    rows = session.tidy("beauty_contest")
    assert {row["partners"] for row in rows if row["role"] == "subject"} == {"machines"}
    assert {row["partners"] for row in rows if row["role"] == "opponent"} == {"mixed"}


def hidden_inputs(person):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', person.response.text))


def test_a_form_that_was_sent_back_is_not_taken_when_it_comes_again(server):
    session, proposer, _ = pair(server)
    form = hidden_inputs(proposer) | {"offer": 30}
    session.act("model", 2, model=RULE)
    for _ in range(2):
        assert "has changed" in proposer.submit(**form).text
    assert session.decisions() == []
    proposer.submit(**hidden_inputs(proposer), offer=31)
    assert session.tidy("ultimatum")[0]["offer"] == "31"


def test_the_form_previews_the_draw_that_the_session_gets(server, open_tab):
    tab, seeds = open_tab(f"{server.url}/create_session"), []
    for _ in range(2):
        with tab.expect_request("**/form/preview") as asked:
            tab.fill("#setting-rounds", str(2 + len(seeds)))
        previewed = json.loads(asked.value.post_data_json["llm_settings"])["seed"]
        tab.get_by_role("button", name="Create the session").click()
        tab.wait_for_url("**/SessionStartLinks/*")
        made = server.http.post(f"/api/get_session/{tab.url.split('/')[-1]}").json()
        assert str(made["config"]["seed"]) == previewed
        seeds.append(previewed)
        tab.go_back()
    assert seeds[0] != seeds[1]


def test_a_prediction_does_not_give_away_who_handed_a_choice_over(server, model):
    settings = {"llm_help": "delegate", "llm_help_seats": "1", "llm_help_model": RULE}
    settings |= {
        "tasks": "1,2",
        "contests": "G2P2/3,G2P1/2",
        "predicted_contests": "G2P2/3",
        "min_seconds": 0,
    }
    session = server.create("beauty_contest", 2, quiz=False, paid_contests=1, **settings)
    helped, other = (
        Person(session.link(n)).submit(consents=True).submit().submit() for n in (1, 2)
    )
    other.submit(choice=20).submit(choice=20)
    delegate(helped)
    delegate(helped)
    other.wait_for("PredictionInstructions").submit().submit()
    assert "The other participant is a person." in other.text
    other.submit(**{f"tokens_{n}": int(n == 2) for n in range(1, 21)})
    assert {row["partners"] for row in session.decisions()} == {"people"}


def test_a_returning_trader_is_not_sent_the_stand_ins_page(server, model):
    session = server.create("herding_market", 2, traders=2, periods=3, llm_seats="none", quiz=False)
    person, other = (Person(session.link(number)).submit() for number in (1, 2))
    for trader in (person, other):
        trader.submit(action_1="buy", action_2="sell")
    person.wait_for("Trade")
    session.act("model", 1, model=(stand_in := model(gate := Gate(lambda call: None))))
    other.wait_for("Trade")
    assert "a person chose in your place" in wait_until(lambda: stand_in.calls)[0].text
    session.act("hand_back", 1)
    gate.open()
    again = person.http.get(person.response.url, params={"llm_again": 1})
    assert "in your place" not in again.text
