"""In a made-up language, any English on a page or in a prompt has escaped translation."""

import json
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.language.made_up import CODE, english_in, said, words_of
from tests.support.lab import browser_like, wait_until
from tests.support.person import Person

MODEL = "openai:stand-in"
REPLY = "From the loopback server."
GIVEN = {"give": "12,5", "again": "True"}


def create(server, name, size, **settings):
    return server.create(name, size, llm_language=CODE, llm_model=MODEL, **settings)


def check(person, *expected):
    text = " ".join(words_of(person.response.text).split())
    assert english_in(text, REPLY, r"(?<!\S)[a-z]{8}\b(?![ ,]+[a-z])") == []
    assert all(said(sentence) in text for sentence in expected), text
    return person


def check_prompts(calls):
    assert calls
    for call in calls:
        keys = list((call.schema or {}).get("properties", ()))
        described = re.findall(
            r'"description": "(.*?)"', json.dumps(call.schema, ensure_ascii=False)
        )
        assert english_in("\n".join([call.text, *described]), *MACHINE_WORDS, *keys) == []


#: JSON's own words, the keys that must be ASCII, and what the stand-in itself has written.
MACHINE_WORDS = (r'"\w+"', r"\b(true|false|null)\b", REPLY)


@pytest.fixture(autouse=True)
def calls(provider):
    provider.answer, provider.calls = None, []
    return provider.calls


def test_a_users_app_from_the_notice_to_the_debriefing(server, provider, calls):
    settings = {"llm_record_typing": True, "llm_replace_after": 600, "llm_persona": "drawn"}
    session = create(server, "wordless", 3, llm_seats="2", llm_disclosure="possible", **settings)
    first, third = (check(Person(session.link(number))) for number in (1, 3))
    check(first.submit(), "This field is required.")
    check(first.submit(**GIVEN), "Please wait")
    session.act("advance", 3)
    check(first.wait_for("Results"), "Nobody chose that.")
    session.act("model", 3, model="baseline:random")
    check(third.reload(), "The computer has taken your place.")
    check(first.reload().submit()).submit(**GIVEN)
    check(first.wait_for("Results").submit(), "Who you were with")
    check_prompts(calls)
    answers = session.file("llm_answers")
    assert (answers[0]["value"], answers[0]["llm_language"]) == ("12.5", CODE)


@pytest.mark.parametrize("mode", ["advice", "chat", "delegate"])
def test_help(server, calls, mode):
    session = create(server, "wordless", 3, llm_help=mode, llm_help_model=MODEL)
    person = check(Person(session.link(1)))
    address = re.search('data-address="(.*?)"', person.response.text)[1]
    if mode != "advice":
        assert english_in(server.http.post(address, content="…" * 2001).json()["error"]) == []
        server.http.post(address, content="Τι;")
    wait_until(lambda: calls)
    check_prompts(calls)


def test_a_model_is_asked_again(server, provider, calls):
    provider.answer = lambda call: ["…", {}, None][min(len(calls) - 1, 2)]
    Person(create(server, "wordless", 3, llm_seats="1", llm_method="direct").link(2))
    wait_until(lambda: len(calls) >= 3)
    check_prompts(calls)


def any_answers(person):
    page = LexborHTMLParser(person.response.text)
    options = page.css("[type=radio], [type=checkbox], button[name]")
    form = {one.attributes["name"]: "1" for one in page.css("[name]:not(meta, [type=hidden])")}
    return form | {one.attributes["name"]: one.attributes.get("value") for one in options[::-1]}


QUICK_CONTESTS = {
    "contests": "G3P2/3,G3P1/2",
    "predicted_contests": "G3P2/3",
    "known_contests": "G3P2/3",
}
QUICK_CONTESTS |= {"paid_contests": "1", "min_seconds": 0, "quiz_excludes": "nobody"}


@pytest.mark.parametrize(
    ("name", "size", "settings"),
    [
        ("ultimatum", 2, {"consent": True, "rounds": 2}),
        ("ultimatum", 2, {"strategy_method": True, "maximise": True, "coin_framing": "total"}),
        ("herding_market_lab", 2, {"traders": 2, "periods": 2, "treatment": "I,II,III"}),
        ("herding_market", 2, {"traders": 2, "periods": 2, "guidance": True}),
        ("beauty_contest", 3, QUICK_CONTESTS),
        ("beauty_contest_repeated", 3, {"rounds": 2, "quiz": False}),
    ],
)
def test_a_game_from_its_first_page_to_its_last(server, calls, name, size, settings):
    others = ",".join(map(str, range(2, size + 1)))
    session = create(server, name, size, llm_seats=others, llm_on_failure="baseline", **settings)
    person, seen = Person(session.link(1)), set()

    def go_on():
        seen.add(check(person.reload()).page)
        if "<form" in person.response.text and "otree-wait-page" not in person.response.text:
            address = person.response.url
            if check(person.submit(**any_answers(person))).response.url == address:
                session.act("advance", 1)
            seen.add(person.page)
        return "OutOfRangeNotification" in person.response.url.path

    wait_until(go_on)
    assert "Payment" in seen
    check_prompts(calls)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("ultimatum_agents", {"llm_method": "few_shot"}), ("herding_market_probes", {})],
)
def test_models_that_play_alone(server, calls, name, settings):
    session = create(server, name, 2, **settings)
    wait_until(lambda: all(seat["state"] == "finished" for seat in session.state()["seats"]))
    check_prompts(calls)


def test_the_lobby_and_the_ways_out_of_it(server):
    online = {"llm_online": True, "llm_lobby_seconds": 1, "llm_code_unmatched": "SORRY1"}
    session = create(server, "wordless", 3, room="lab", llm_seats="2", **online)
    with browser_like() as browser:
        for link in (f"{server.url}/room/lab", f"{session.join_url}?PROLIFIC_PID=<"):
            assert english_in(words_of(browser.get(link).text)) == []
        lobby = browser.get(link := f"{server.url}/room/lab?PROLIFIC_PID=a1")
        assert (lobby.status_code, english_in(words_of(lobby.text))) == (202, [])
        wait_until(lambda: browser.get(link).status_code == 200)
        assert english_in(words_of(browser.get(session.link(2)).text)) == []
    check(Person(link), "There is no group for you")


def test_the_admins_pages_stay_in_english(server):
    session = create(server, "wordless", 3, llm_seats="2")
    check(Person(session.link(1)))
    for page in ("SessionStartLinks", "SessionPayments", "llm_bots/console"):
        assert not re.search("[α-ω]", server.http.get(f"/{page}/{session.code}").text)
    wait_until(lambda: session.state()["charts"])
    # The charts of an app with no catalogue have its labels and options as the page had them.
    as_shown = "|".join(["Δίνω", "Ξανά", "Σχόλιο", f'"{said("Yes")}"', f'"{said("No")}"'])
    state = re.sub(as_shown, "", json.dumps(session.state(), ensure_ascii=False))
    assert not re.search("[α-ω]", state)
