"""A recruit plays with a model on a phone, in a project whose `LANGUAGE_CODE` is German."""

import pytest
from playwright.sync_api import expect

from tests.language.made_up import english_in
from tests.support.accessibility import PHONE
from tests.support.answers import columns
from tests.support.lab import Lab

ONLINE = {"llm_online": True, "llm_lobby_seconds": 3, "llm_lobby_then": "fill", "consent": True}
ONLINE |= {"llm_model": "openai:stand-in", "llm_code_finished": "DONE1", "quiz": False}


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider):
    lab = Lab(tmp_path_factory.mktemp("lab"), sends_field_names=False)
    settings = (lab.folder / "settings.py").read_text("utf-8")
    lab.write("settings.py", settings.replace('LANGUAGE_CODE = "en"', 'LANGUAGE_CODE = "de"'))
    with lab.server("serve", env=provider.env) as server:
        yield server


@pytest.mark.parametrize(
    ("setting", "code", "disclosure", "total"),
    [("", "de", "KI-Sprachmodell", "11,00"), ("ja", "ja", "AI言語モデル", "11.00")],
)
def test_a_mixed_online_session(
    server, provider, open_tab, screenshot, setting, code, disclosure, total
):
    session = server.create("ultimatum", 2, room="lab", llm_language=setting, **ONLINE)
    tab, seen = open_tab(f"{server.url}/room/lab?PROLIFIC_PID={code}1", **PHONE), {}

    def look(page, control):
        tab.locator(control).first.wait_for()
        screenshot(tab, f"{code}_{page}")
        assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
        expect(tab.locator("html")).to_have_attribute("lang", code)
        seen[page] = tab.inner_text("body")

    def go_on():
        address = tab.url
        tab.locator(".otree-btn-next").tap()
        expect(tab).not_to_have_url(address, timeout=30_000)
        tab.wait_for_load_state()

    look("lobby", "#countdown")
    look("consent", "[type=radio]")
    tab.locator("[type=radio]").first.tap()
    go_on()
    look("instructions", ".otree-btn-next")
    go_on()
    tab.fill("[name=offer]", "40")
    tab.locator("summary").last.tap()
    look("offer", "[name=offer]")
    go_on()
    tab.wait_for_url("**/Results/*")
    look("results", ".otree-btn-next")
    go_on()
    look("payment", "#completion")

    assert disclosure in seen["instructions"]
    assert (total in seen["payment"], "DONE1" in seen["payment"]) == (True, True)
    if code == "ja":
        assert english_in(" ".join(seen.values()), "AI", "Prolific") == []
    assert columns(session.payments(), "total") == [("11.00",)]
    rows = [row for row in session.file("llm_answers") if row["field"] == "accepted"]
    assert columns(rows, "value", "value_label", "llm_language") == [("1", "Accept", code)]


def test_machines_join_people_in_another_language_only_once_they_can_be_disclosed(server):
    refusal = server.try_to_create("ultimatum_mixed", 2, llm_language="pl").text
    assert ("llm-lab translate pl" in refusal, "llm_language=en" in refusal) == (True, True)
    assert (
        "No language has this code" in server.try_to_create("ultimatum", 2, llm_language="jp").text
    )
    server.create("ultimatum_mixed", 2, llm_language="en")
    people = server.create("ultimatum", 2, llm_language="pl")
    assert "llm-lab translate pl" in people.act("model", 2, model="baseline:random")["error"]
