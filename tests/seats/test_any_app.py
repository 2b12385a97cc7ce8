"""Apps with no line written for models."""

import re

from tests.support.answers import by_field, columns, in_turn
from tests.support.needs import ROOT

MODEL = "openai:stand-in"
SURVEY = {"mood": "Tense", "again": True, "confidence": 12, "remark": "=1+1 <b>x</b>"}


def test_a_plain_single_file_app_is_played_by_models(lab, loopback):
    assert "llm" not in (ROOT / "tests/apps/plain/__init__.py").read_text()
    lab.add_app("plain")
    loopback.answer = by_field(sent={"sent": "4"}, returned={"returned": 5}, mood=SURVEY)
    run = lab.test("plain", model=MODEL)
    rows = run.rows("plain")
    assert (
        columns(rows, "group.sent", "group.returned", "player.payoff", "player.decided_by")
        == [
            ("4.0", "5.0", "11.0", "llm"),
            ("4.0", "5.0", "7.0", "llm"),
        ]
        * 2
    )
    assert (
        columns(rows[2:], *(f"player.{name}" for name in SURVEY), "player.model")
        == [("2", "1", "12", "'=1+1 <b>x</b>", MODEL)] * 2
    )
    assert len(loopback.calls) == len(run.calls()) == 6, "a page with no form costs no call"
    assert "6 decisions, 0 missing" in run.output
    last = loopback.calls[-1].text
    assert re.search(r"You earned \d+ points in round 1", last), "but is remembered"
    assert last.count("Whatever is sent is tripled") == 1, "a passage that repeats is sent once"
    assert "83" not in last
    [returning, _] = [call for call in loopback.calls if "returned" in call.schema["properties"]]
    assert returning.schema["properties"]["returned"]["maximum"] == 12


def test_a_respondents_traits_stand_on_each_of_the_seats_rows(lab, loopback):
    lab.add_app("plain")
    lab.write("people.csv", "age,job\n34,nurse\n")
    run = lab.test("plain", model=MODEL, settings="llm_persona=people.csv")
    traits = columns(run.rows("plain"), "participant.trait_age", "participant.trait_job")
    assert traits == [("34", "nurse")] * 4


def test_the_pages_own_error_reaches_the_model(lab, loopback):
    lab.add_app("plain")
    loopback.answer = in_turn("sent", {"sent": 7}, {"sent": 6})
    run = lab.test("plain", model=MODEL)
    assert "Seven is not allowed today." in loopback.calls[1].last_message
    first = [call for call in run.calls() if (call["page"], call["round_number"]) == ("Send", 1)]
    assert columns(first, "attempt", "outcome") == [(1, "rejected"), (2, "accepted")]
    assert run.rows("plain")[0]["group.sent"] == "6.0"


def test_a_missing_decision_is_neither_otrees_zero_nor_the_prefilled_value(lab, loopback):
    lab.add_app("plain")
    loopback.answer = by_field(sent="I would rather not.", mood="No comment.")
    run = lab.test("plain", model=MODEL, settings="llm_accept_zeros=true")
    rows = run.rows("plain")
    assert [row["group.sent"] for row in rows] == [""] * 4
    assert columns(rows[:2], "player.decided_by") == [("missing",), ("llm",)]
    assert {row[f"player.{name}"] for row in rows for name in SURVEY} == {""}
    wide = run.rows("all_apps_wide")
    assert columns(wide, "plain.1.group.sent", "plain.1.player.decided_by") == [
        ("", "missing"),
        ("", "llm"),
    ]
    flags = columns(run.rows("llm_decisions")[:2], "page", "decided_by", "after_missing")
    assert flags == [("Send", "missing", "0"), ("Return", "llm", "1")]


def test_no_secret_reaches_a_prompt_and_all_that_is_shown_does(lab, loopback):
    lab.add_app("hiding", llm_scripts="off")

    def answer(call):
        seat = re.search(r"PRIVATE_TO_P(\d)", call.text)[1]
        word = "second" if "SHOWN_error" in call.last_message else "first"
        return {"explanation": f"PRIVATE_TO_P{seat}", "colour": "SHOWN_option", "word": word}

    loopback.answer = answer
    run = lab.test("hiding", model=MODEL)
    planted = "".join(path.read_text() for path in (ROOT / "tests/apps/hiding").glob("*.*"))
    assert len(loopback.calls) == 8
    for call in loopback.calls:
        sent = str(call.body)
        assert "SECRET" not in sent
        assert len(set(re.findall(r"PRIVATE_TO_P\d", sent))) == 1
        assert not any(row["participant.code"] in sent for row in run.rows("hiding"))
    shown = set(re.findall(r"SHOWN_\w+", planted))
    assert shown == set(re.findall(r"SHOWN_\w+", loopback.calls[-1].text))
    assert set(columns(run.rows("hiding"), "player.colour", "player.token")) == {
        ("SECRET_value", "")
    }


def test_a_required_field_that_only_a_script_fills_is_missing_and_costs_no_call(lab, loopback):
    lab.add_app("fragile")
    hidden = '<input type="hidden" name="number" value="50">{{ next_button }}'
    lab.write("fragile/Choose.html", f"{{{{ block content }}}}{hidden}{{{{ endblock }}}}")
    run = lab.test("fragile", model=MODEL, succeeds=False)
    assert "fragile.Choose requires number" in run.output
    assert "2 missing (2 unseen_field)" in run.output
    assert (loopback.calls, run.rows("fragile")[0]["player.number"]) == ([], "")


def test_an_error_page_fails_the_run_and_keeps_what_was_bought(lab, loopback):
    lab.add_app("fragile")
    lab.write("break_last_page", "")
    run = lab.test("fragile", model=MODEL, succeeds=False)
    assert "the last page was told to fail" in run.output
    assert [call["outcome"] for call in run.calls()] == ["accepted"] * 2


def test_seats_that_wait_for_ever_are_reported(lab):
    lab.add_app("plain")
    button = "{{ if player.id_in_group == 1 }}{{ next_button }}{{ endif }}"
    lab.write("plain/Results.html", f"{{{{ block content }}}}{button}{{{{ endblock }}}}")
    assert "waits on WaitForSender" in lab.test("plain", succeeds=False).output


def test_random_play_fills_any_form_and_groups_by_arrival(lab):
    lab.add_app("by_arrival", 6)
    rows = lab.test("by_arrival", settings="seed=1").rows("by_arrival")
    assert len({row["group.id_in_subsession"] for row in rows}) == 2
    assert all(0 <= float(row["player.effort"]) <= 1 for row in rows)
    assert set(columns(rows, "player.decided_by", "player.model")) == {
        ("baseline", "baseline:random")
    }


def test_an_apps_own_scripted_bots_still_run_until_a_model_is_named(lab, loopback):
    lab.add_app("fragile")
    script = """
import gc
from otree.api import Bot
from . import Choose, End

class PlayerBot(Bot):
    def play_round(self):
        assert self.subsession.round_number == 1
        yield Choose, dict(number=99)
        gc.collect()
        assert self.subsession.submitted, "a bot sees what its request stored"
        yield End
"""
    lab.write("fragile/tests.py", script)
    played = [lab.test("fragile", model=model).rows("fragile")[0] for model in ("", MODEL)]
    assert columns(played, "player.number", "player.model") == [
        ("99", "baseline:script"),
        ("50", MODEL),
    ]
