"""A model's keys say only what the page says, and all else keeps the author's names."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots.answer import AnswerFormat
from llm_bots.page import Block, Choice, Field
from llm_bots.prompt.keys import Translation, keys_for
from llm_bots.prompt.memory import Exchange, Screen
from tests.scripts.playing import MODEL, add_apps
from tests.support.answers import asks, columns
from tests.support.lab import Lab, rows_of, wait_until
from tests.support.loopback import valid_answer
from tests.support.person import Person

SECRET = "anchor"


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path / "lab", sends_field_names=False)
    lab.add_app("telling", 1, has_parts=False)
    return lab


def sent(loopback):
    return json.dumps([call.body for call in loopback.calls])


@pytest.mark.parametrize(
    ("labels", "keys"),
    [
        (["Your bid", "Größe (cm)?"], ["your_bid", "grosse_cm"]),
        (["How many coins do you offer the Responder?"], ["how_many_coins_do_you_offer"]),
        (["第1轮的出价", "Ваша ставка", ""], ["answer_1", "answer_2", "answer_3"]),
        (["Amount", "Amount", "0–5"], ["amount", "amount_2", "answer_0_5"]),
        (["Explanation", "Your explanation"], ["answer_1", "answer_2"]),
    ],
)
def test_a_key_is_made_of_the_label(labels, keys):
    assert list(keys_for({f"f{n}": label for n, label in enumerate(labels)}).values()) == keys


@given(st.lists(st.text() | st.sampled_from(["a", "a 2", "2", "press", "a explanation"])))
def test_any_labels_give_valid_and_distinct_keys_that_stay_as_fields_are_added(labels):
    named = {f"f{n}": label for n, label in enumerate(labels)}
    keys = keys_for(named, ["press"])
    asked = AnswerFormat([Field(name, "", "text") for name in named], "each").under(keys)
    properties = asked.schema()["properties"]
    assert (len(properties), "press" in properties) == (2 * len(labels), False)
    assert all(re.fullmatch(r"[a-z][a-z0-9_]{0,63}", key) for key in properties)
    assert keys_for(dict(list(named.items())[:-1]), ["press"]).items() <= keys.items()


def test_explanations_a_scripts_own_values_and_ids_give_nothing_away():
    fields = [Field("anchor", "Bid of 5f3a9c0d12", "integer"), Field("explanation", "Why", "text")]
    question = AnswerFormat(fields, "each").describe()
    answer = json.dumps({"anchor_explanation": "So.", "anchor": 4, "anchor_ms": 9})
    labels = {field.name: field.label for field in fields}
    blocks = (Block("[field: anchor]"),)
    screen = Screen(1, "app", 1, "Page", "", blocks, question, answer, field_labels=labels)
    translation = Translation(screen, ["5f3a9c0d12"])
    shown = translation.screen()
    assert SECRET not in repr([shown.blocks, shown.question, shown.answer])
    assert json.loads(shown.answer) == {"bid_of_explanation": "So.", "bid_of": 4}
    assert shown.question == AnswerFormat(fields, "each").under(translation.keys).describe()


def test_a_field_that_has_gone_leaves_no_name_behind():
    news = ("[Gone: Your bid [field: anchor_lo…]", "[field: anchor_high] [field: input_1]")
    shown = Translation(Screen(1, "a", 1, "P", "", (), exchanges=(Exchange(news),))).screen()
    assert shown.exchanges[0].news == ("[Gone: Your bid [field…]", "[field] [field: input_1]")


def test_a_chats_key_stays_although_the_form_has_a_field_of_that_name():
    turn = Exchange((), '"message" (what you send): text', '{"message": "Hi"}')
    labels = {"message": "Your promise"}
    screen = Screen(1, "a", 1, "P", "", (), exchanges=(turn,), is_turn=True, field_labels=labels)
    assert (Translation(screen).screen().exchanges, Translation(screen).asked) == ((turn,), {})


@pytest.mark.parametrize(
    ("then", "now", "reply", "posted"),
    [
        (["Lot 135", "Lot 25"], ["Lot 1 35", "Lot 2 5"], "Lot 25", "1"),
        (["Go (option 1)", "Go (option 2)"], ["Go {red}", "Go {blue}"], "Go (option 2)", "1"),
        (["1", "11"], ["11", "1"], "11", "0"),
        (["Left", "Right"], ["Right", "Left"], "Left", "1"),
    ],
)
def test_an_earlier_reply_names_the_option_that_it_meant(then, now, reply, posted):
    def form(labels):
        choices = tuple(Choice(label, str(n)) for n, label in enumerate(labels))
        return AnswerFormat([Field("lot", "Which?", "choice", choices=choices)], "none")

    answer = form(now).read_as_asked(json.dumps({"lot": reply}), {}, form(then).describe())
    assert (answer.form, answer.values) == ({"lot": posted}, {"lot": now[int(posted)]})


def test_no_request_has_a_name_and_every_export_has(lab, loopback):
    add_apps(lab)
    lab.write("examples.csv", "page,bid_low_anchor,lot_low_anchor,reason\nBid,8,1,It is cheap.\n")
    bids = iter([200, 7, 8, 10])
    loopback.answer = lambda call: (
        valid_answer(call.schema) | {"your_bid": next(bids)} if asks(call, "your_bid") else None
    )
    settings = (
        "llm_method=chain_of_thought llm_examples=examples.csv llm_scripts=run has_parts=true"
    )
    run = lab.test("telling", model=MODEL, settings=settings)
    assert SECRET not in sent(loopback)
    retried, last = loopback.calls[2].text, loopback.calls[-1].text
    assert '"your_bid" must be a whole number' in retried
    assert "your_bid: Bid an even number." in retried
    assert '{"explanation": "It is cheap.", "your_bid": 8}' in retried
    assert "你的猜测 [field: answer_2]" in retried
    assert all(words in last for words in ('"your_bid": 10', '"first_part": 5', "[field: second_"))
    names = ("player.bid_low_anchor", "player.second_low_anchor")
    assert columns(run.rows("telling"), *names) == [("8", "5"), ("10", "5")]
    keys = {"bid_low_anchor": "your_bid", "guess_low_anchor": "answer_2"}
    assert run.calls()[0]["answer_keys"] == keys
    assert all(SECRET in row["field"] for row in run.rows("llm_answers"))


def test_the_setting_brings_the_names_back(lab):
    [bid, *_] = lab.prompts("telling", settings="llm_field_names=true")
    assert "Your bid [field: bid_low_anchor]" in bid["text"]
    assert list(bid["schema"]["properties"])[1:] == ["bid_low_anchor", "guess_low_anchor"]


def test_a_pretester_gets_no_name(lab, loopback):
    done = lab.run("llm-lab", "pretest", "telling", "--model", MODEL)
    assert done.returncode == 0, done.stdout
    assert any(asks(call, "verdict") and '"your_bid": 50' in call.text for call in loopback.calls)
    assert SECRET not in sent(loopback)


def test_an_adviser_and_a_twin_get_no_name(lab, loopback):
    with lab.server() as server:
        session = server.create("telling", 1, llm_help="advice", llm_help_model=MODEL)
        person = Person(session.link(1))
        wait_until(lambda: any(asks(call, "your_bid") for call in loopback.calls))
        person.submit(bid_low_anchor=4, guess_low_anchor=5)
        wait_until(lambda: any('"your_bid": 4' in call.text for call in loopback.calls))
        person.submit(lot_low_anchor=2)
        lab.write("downloads/llm_screens.jsonl", session.text("/llm_bots/llm_screens.jsonl"))
    done = lab.run("llm-lab", "twin", "downloads", "--model", MODEL, "--out", "twins", "--yes")
    assert done.returncode == 0, done.stdout
    assert SECRET not in sent(loopback)
    pairs = rows_of((lab.folder / "twins/twins.csv").read_text("utf-8-sig"))
    assert columns(pairs, "field", "person", "twin")[0] == ("bid_low_anchor", "4", "50")
