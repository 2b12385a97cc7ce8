"""Help and the console run none of an app's code again. Stock oTree shows what should run."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.lab import Lab, rows_of, wait_until
from tests.support.person import Person

MODEL = "openai:stand-in"


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    lab.add_app("lottery")
    with lab.server(env=provider.env) as server:
        yield server


@pytest.fixture(scope="module")
def in_stock_otree(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("stock"))
    lab.write("project.py", "")
    with (lab.folder / "settings.py").open("a") as settings:
        settings.write("SESSION_CONFIGS.clear()\n")
    lab.add_app("lottery")
    with lab.server() as server:
        session = server.create("lottery", 1)
        assert "You earn 400 points" in Person(session.link(1)).submit(tickets=2).text
        return ran(session)


def ran(session):
    return (session.server.lab.folder / f"{session.codes[0]}.ran").read_text().split()


def prize_in(text):
    return re.search(r"The prize is ([\d,]+)", text)[1].replace(",", "")


def stored_prize(session):
    return session.per_app("lottery")[0]["player.prize"]


def test_a_payoff_rests_on_a_price_as_it_is_stored(server, in_stock_otree):
    session = server.create("lottery", 1)
    assert "You earn 400 points" in Person(session.link(1)).submit(tickets=2).text
    assert ran(session) == in_stock_otree


@pytest.mark.parametrize("mode", ["advice", "chat"])
def test_a_helper_reads_the_page_that_was_sent(server, provider, in_stock_otree, mode):
    session = server.create("lottery", 1, llm_help=mode, llm_help_model=MODEL)
    person = Person(session.link(1))
    prize = prize_in(person.text)
    if mode == "chat":
        server.http.post(f"/llm_bots/help/{person.code}/1", content="How many?")
    wait_until(lambda: [call for call in session.calls() if call["outcome"] == "accepted"])
    person.submit(tickets=2)
    assert prize_in(provider.calls[-1].text) == stored_prize(session) == prize
    assert ran(session) == in_stock_otree


def test_a_first_choice_keeps_the_page_and_the_answer(server, in_stock_otree, open_tab, screenshot):
    settings = {"llm_help": "advice", "llm_help_model": MODEL, "llm_help_first_choice": True}
    session = server.create("lottery", 1, **settings)
    tab = open_tab(session.link(1))
    prize = prize_in(tab.inner_text("body"))
    tab.fill("[name=tickets]", "7")
    with tab.expect_navigation():
        tab.get_by_role("button").last.click()
    expect(tab.locator("[name=tickets]")).to_have_value("7")
    expect(tab.locator("#llm-help")).to_contain_text("How many tickets", timeout=90_000)
    screenshot(tab, "first_choice_kept")
    assert prize_in(tab.inner_text("body")) == prize
    tab.get_by_role("button").last.click()
    tab.wait_for_url("**/Results/*")
    assert (stored_prize(session), ran(session)) == (prize, in_stock_otree)


def test_the_console_shows_the_page_that_was_sent(server, in_stock_otree):
    session = server.create("lottery", 1)
    seat = f"/llm_bots/console/{session.code}/seat/1"
    assert "not begun" in server.http.get(f"{seat}/page").text
    person = Person(session.link(1))
    session.act("pause_session")
    session.act("resume_session")
    session.act("message", text="Five more minutes.")
    for path in (
        seat,
        f"/llm_bots/console/{session.code}/state",
        f"/llm_bots/archive/{session.code}",
    ):
        assert server.http.get(path).status_code == 200
    assert prize_in(server.http.get(f"{seat}/page").text) == prize_in(person.text)
    person.submit(tickets=2)
    session.state()
    assert ran(session) == in_stock_otree


def test_a_model_that_takes_a_seat_over_gets_the_page_that_was_sent(server, provider):
    session = server.create("lottery", 1, llm_model=MODEL)
    prize = prize_in(Person(session.link(1)).text)
    assert "error" not in session.act("model", 1, model=MODEL)
    session.wait_for_decisions(1)
    assert prize_in(provider.calls[-1].text) == stored_prize(session) == prize
    assert ran(session).count("vars_for_template") == 1


@pytest.mark.usefixtures("any_database")
def test_each_page_time_is_stored_once_despite_a_stop_and_a_failed_form(lab):
    lab.add_app("lottery")
    with lab.server() as server:
        session = server.create("lottery", 2)
        first, second = Person(session.link(1)), Person(session.link(2))
        first.submit(tickets=1).submit()
        results = lab.folder / f"{second.code}.ran"
        results.unlink()
        results.mkdir()  # so that the app's code fails
        assert second.http.post(second.response.url, data={"tickets": 1}).status_code == 500
        results.rmdir()
        second.submit(tickets=1)
        server.restart()
        rows = rows_of(server.http.get("/api/export_page_times").text)
    assert sorted((row["participant_id_in_session"], row["page_index"]) for row in rows) == [
        *(("1", "0"), ("1", "1"), ("1", "2")),
        *(("2", "0"), ("2", "1")),
    ]
