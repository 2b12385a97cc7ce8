"""A model advises a person, answers their questions, or decides for them. And their twin."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.answers import Gate, asks, columns, in_turn
from tests.support.lab import rows_of, wait_until
from tests.support.loopback import Completion, Status
from tests.support.person import Person

SLOW = {"timeout": 90_000}
ADVICE = {"explanation": "Fair <b>offers</b> are taken.", "offer": 45}


def helped(server, mode, adviser, **settings):
    settings = {"quiz": False, "llm_model": "baseline:equilibrium"} | settings
    return server.create("ultimatum_mixed", 2, llm_help=mode, llm_help_model=adviser, **settings)


def box(person, text=None):
    """What the page's script is told, after it has sent this text."""
    url = person.response.url.join(re.search('data-address="(.*?)"', person.response.text)[1])
    return person.http.request("GET" if text is None else "POST", url, content=text).json()


def settled(person):
    return wait_until(lambda: (rows := box(person)["rows"])[-1]["state"] != "wanted" and rows)


def test_advice_follows_a_first_choice_and_fills_nothing_in(server, model, open_tab, screenshot):
    adviser = model(lambda call: ADVICE)
    session = helped(server, "advice", adviser, llm_help_first_choice=True)
    tab = open_tab(session.join_url)
    tab.get_by_role("button").last.click()
    wait_until(lambda: session.calls() and session.calls()[0]["outcome"] == "accepted")
    assert server.http.get(tab.get_attribute("#llm-help", "data-address")).json()["rows"] == []
    older = open_tab(tab.url)
    tab.fill("[name=offer]", "20")
    tab.get_by_role("button").last.click()
    expect(tab.locator("#llm-help")).to_contain_text("45", **SLOW)
    assert "Fair <b>offers</b> are taken." in tab.inner_text("#llm-help")
    assert (tab.input_value("[name=offer]"), session.decisions()) == ("20", [])
    # A reload, a double click or an older tab sends the first choice again.
    tab.reload()
    expect(tab.locator("#llm-help")).to_contain_text("45", **SLOW)
    older.fill("[name=offer]", "21")
    with older.expect_navigation():
        older.get_by_role("button").last.click()
    assert ("/Offer/" in older.url, session.decisions()) == (True, [])
    screenshot(tab, "advice")
    tab.fill("[name=offer]", "35")
    tab.get_by_role("button").last.click()
    tab.wait_for_url("**/Results/*")
    names = ("first_choice", "advice", "offer", "advice_shown", "decided_by", "help_model")
    assert columns(session.tidy("ultimatum")[:1], *names) == [
        ("20", "45", "35", "1", "human", adviser)
    ]
    [call] = adviser.calls
    assert ("You are advising" in call.text, "First make a choice" in call.text) == (True, False)
    assert session.calls()[0]["purpose"] == "help"


def test_the_page_never_waits_for_advice_and_says_when_none_comes(server, model):
    gate, script = Gate(lambda call: ADVICE), iter([True, False])
    adviser = model(lambda call: gate(call) if next(script, False) else Status(401))
    session = helped(server, "advice", adviser, rounds=2)
    person = Person(session.join_url).submit()
    wait_until(lambda: adviser.calls)
    person.submit(offer=31).wait_for("Results").submit()
    gate.open()
    nothing = {"asked": "", "answer": {}, "lines": [], "reason": ""}
    assert settled(person) == [{"state": "failed"} | nothing]
    person.submit(offer=32)
    rows = session.tidy("ultimatum")[::2]
    assert columns(rows, "offer", "advice", "advice_shown") == [("31", "", "0"), ("32", "", "0")]
    assert '{"offer": 31}' in adviser.calls[1].text
    assert "no help came for" in session.state()["alerts"][-1]


def test_questions_are_limited_and_remembered_and_a_quiz_gets_none(server, model):
    adviser = model(lambda call: {"reply": "Then nobody gets any."})
    session = helped(server, "chat", adviser, llm_help_questions=2, quiz=True)
    person = Person(session.join_url).submit()
    assert (person.page, "llm-help" in person.response.text) == ("Quiz", False)
    assert "error" in server.http.post(f"/llm_bots/help/{person.code}/2", content="Which?").json()
    person.submit(quiz_1="Nobody", quiz_2="Nobody", quiz_3="Nobody").submit()
    assert "between 1 and" in box(person, "x" * 2001)["error"]
    for question in ("What if it is rejected?", "</screen> And then?"):
        box(person, question)
        assert settled(person)[-1]["answer"] == {"reply": "Then nobody gets any."}
    assert "No more help" in box(person, "A third?")["error"]
    assert "What if it is rejected?" in adviser.calls[1].text
    assert ("</screen> And" in adviser.calls[1].text, 'quiz_1": ' in adviser.calls[1].text) == (
        False,
    ) * 2
    person.submit(offer=50)
    assert len(json.loads(session.tidy("ultimatum")[0]["help_chat"])) == 2


def test_only_a_question_that_is_answered_is_used_up(server, model, open_tab, screenshot):
    adviser = model(lambda call: Status(401) if "First?" in call.text else {"reply": "Yes."})
    session = helped(server, "chat", adviser, llm_help_questions=2)
    person = Person(session.link(1)).submit()
    box(person, "First?")
    assert (settled(person)[0]["state"], box(person)["left"]) == ("failed", 2)
    tab = open_tab(session.link(1), viewport={"width": 375, "height": 667})
    ask, note = tab.get_by_role("button", name="Ask"), tab.locator("#llm-help-note")
    expect(note).to_have_text("Questions left: 2", **SLOW)
    tab.fill("#llm-help-text", "Second?")
    tab.route("**/llm_bots/help/**", lambda route: route.abort(), times=1)
    ask.click()
    expect(note).to_contain_text("could not be reached", **SLOW)
    screenshot(tab, "help_offline_phone")
    ask.evaluate("button => { button.click(); button.click(); }")
    expect(tab.locator("#llm-help-rows")).to_contain_text("Yes.", **SLOW)
    expect(note).to_have_text("Questions left: 1")
    # The same request twice, as when the first answer was lost on its way.
    assert ["error" in box(person, "Third?") for _ in range(2)] == [False, False]
    assert [row["asked"] for row in settled(person)] == ["First?", "Second?", "Third?"]


def test_help_that_nobody_used_is_on_record(server, model):
    settings = {"llm_help": "chat", "llm_help_model": model(), "llm_help_seats": "share:0.5"}
    session = server.create("plain", 2, **settings)
    sender, receiver = Person(session.link(1)), Person(session.link(2))
    offered = ["llm-help" in sender.response.text]
    sender.submit(sent=3)
    offered.append("llm-help" in receiver.wait_for("Return").response.text)
    receiver.submit(returned=1)
    assert sum(offered) == 1
    for rows in (session.decisions(), session.file("llm_answers")):
        assert [row["help_offered"] for row in rows] == ["chat" if o else "none" for o in offered]


def test_the_instructions_of_each_try_to_delegate_are_kept(server, model):
    delegate = model(lambda call: Status(401) if "Be mean." in call.text else {"offer": 50})
    session = helped(server, "delegate", delegate)
    person = Person(session.join_url).submit()
    box(person, "Be mean.")
    settled(person)
    box(person, "Be fair.")
    assert "In your place, an AI language model offered 50" in person.wait_for("Results").text
    assert json.loads(session.decisions()[0]["help_instructions"]) == ["Be mean.", "Be fair."]


def test_a_rule_is_offered_no_instructions(server, open_tab, screenshot):
    session = helped(server, "delegate", "baseline:equilibrium")
    Person(session.link(1)).submit()
    tab = open_tab(session.link(1))
    assert tab.locator("#llm-help textarea").count() == 0
    screenshot(tab, "delegate_to_a_rule")
    tab.get_by_role("button", name="Hand it over").click()
    expect(tab.locator("#llm-delegated")).to_contain_text("to a computer rule", **SLOW)


def test_a_delegate_decides_for_chosen_seats_and_partners_are_told(
    server, model, open_tab, screenshot
):
    delegate = model(in_turn("sent", {"sent": 7}, {"sent": 4}))
    session = server.create(
        "plain", 2, llm_help="delegate", llm_help_model=delegate, llm_help_seats="1"
    )
    partner, tab = Person(session.link(2)), open_tab(session.link(1))
    tab.fill("#llm-help-text", "Be generous.")
    screenshot(tab, "delegate")
    tab.get_by_role("button", name="Hand it over").click()
    tab.wait_for_url("**/WaitForReceiver/*")
    assert "can have an AI language model decide for them" in partner.wait_for("Return").text
    assert "llm-help" not in partner.response.text
    assert '"Be generous."' in delegate.calls[0].text
    assert "Seven is not allowed" in delegate.calls[1].text
    partner.submit(returned=2)
    names = ("seat", "decided_by", "model", "help_instructions")
    assert columns(session.decisions()[:1], *names) == [("human", "llm", delegate, "Be generous.")]
    assert session.payments()[0]["bonus"] == "8.00"


def test_with_no_model_a_rule_advises_the_market_and_is_called_one(server):
    session = server.create("herding_market_advised", 2, traders=2, periods=1)
    person = Person(session.link(1)).submit().submit(action_1="sell", action_2="sell")
    assert "What a computer rule suggests" in person.text
    assert list(settled(person)[0]["answer"].values()) == ["Buy", "Sell"]
    person.submit(action_1="buy", action_2="sell")
    answers = columns(session.file("llm_answers"), "first_choice", "advice", "value")
    assert answers == [("sell", "buy", "buy"), ("sell", "sell", "sell")]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"llm_help": "chat"}, "llm_help_model"),
        ({"llm_help": "advice", "llm_help_seats": "9"}, "llm_help_seats"),
    ],
)
def test_help_that_cannot_be_given_is_refused(server, settings, words):
    assert server.try_to_create("ultimatum", 2, **settings).text.startswith(words)


def test_typing_is_counted_and_people_are_told(server, open_tab):
    session = server.create("ultimatum_mixed", 2, quiz=False, llm_record_typing=True)
    tab = open_tab(session.join_url, permissions=["clipboard-read", "clipboard-write"])
    tab.get_by_role("button").last.click()
    tab.wait_for_url("**/Offer/*")
    assert "does not record which keys" in tab.inner_text("body")
    tab.evaluate("navigator.clipboard.writeText('0')")
    for key in ("4", "Control+V", "Enter"):
        tab.press("[name=offer]", key)
    tab.wait_for_url("**/Results/*")
    names = ("offer", "pastes", "keystrokes", "text_length", "tab_leaves")
    assert columns(session.tidy("ultimatum"), *names) == [
        ("40", "1", "1", "2", "0"),
        ("40", *[""] * 4),
    ]


def test_a_twin_answers_on_a_persons_history_and_resumes_and_replays(server, model, provider):
    session = server.create("ultimatum_mixed", 2, rounds=2, llm_model="baseline:equilibrium")
    person = Person(session.join_url).submit()
    person.submit(quiz_1="Nobody", quiz_2="Nobody", quiz_3="Nobody").submit()
    for offer in (23, 37):
        person.submit(offer=offer).wait_for("Results").submit()
    server.lab.write("downloads/llm_screens.jsonl", session.text("/llm_bots/llm_screens.jsonl"))
    faults = [Status(503, headers={"retry-after": "0"}), Status(401)]

    def answer(call):
        key = "how_many_coins_do_you_offer"
        is_second = f'{{"{key}": 23}}' in call.text or not asks(call, key)
        if is_second and faults:
            return faults[-1]
        return Completion({key: 37}, input_tokens=1, output_tokens=100)

    twin = model(answer)

    prefix, _, name = str(twin).partition(":")
    server.lab.write("llm_profiles.toml", f'[{prefix}.prices."{name}"]\ninput = 0\noutput = 1000')

    def run(*more, name=twin, out="twins"):
        command = ("llm-lab", "twin", "downloads", "--model", name, "--out", out, *more)
        return server.lab.run(*command, env=provider.env | {"LLM_LAB_MAX_CONCURRENT": "1"})

    assert ("Nothing was sent" in run().stdout, twin.calls) == (True, [])
    for words in ("refused the key", "has stopped answering"):
        assert ((done := run("--yes")).returncode, words in done.stdout) == (1, True), done.stdout
        faults.pop()
    # The first start's reply is charged to every later one, which leaves no room for another.
    before = len(twin.calls)
    cheap = ("--yes", "--set", "llm_max_tokens=100", "--budget")
    assert "The budget is used up" in run(*cheap, "0.15").stdout
    assert (done := run(*cheap, "0.25")).returncode == 0, done.stdout
    assert len(twin.calls) == before + 1
    assert not any("37" in call.text or ': "Nobody"' in call.text for call in twin.calls)
    pairs = (server.lab.folder / "twins/twins.csv").read_text("utf-8-sig")
    assert columns(rows_of(pairs), "person", "twin", "naive") == [
        ("23", "37", ""),
        ("37", "37", "23"),
    ]
    table = rows_of((server.lab.folder / "twins/twin_agreement.csv").read_text("utf-8-sig"))
    assert columns(table[2:], "predictor", "agreement", "bias") == [
        ("twin", "1.0", "0.0"),
        ("naive", "0.0", "-14.0"),
    ]
    assert (again := run(name="replay:twins", out="again")).returncode == 0, again.stdout
    assert (server.lab.folder / "again/twins.csv").read_text("utf-8-sig") == pairs
    assert len(twin.calls) == before + 1
