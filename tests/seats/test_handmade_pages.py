"""Hand-written forms, and pages that a script or a timer turns, read without a browser."""

import time

import pytest

from tests.support.answers import asks, columns, in_turn
from tests.support.lab import Lab
from tests.support.loopback import Loopback, Status

MODEL = "openai:stand-in"
MONEY = {"tip": "1234,50 €", "share": "0.75"}
SCALES = {"risk": 8, "insured": True, "q1": "Siempre", "q2": "Nunca"}
APPS = ["gate", "matched", "handmade"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """In Spanish. P1 consents and finds no partner, and P2 skips to the forms."""
    lab = Lab(tmp_path_factory.mktemp("lab"))
    for app in APPS:
        lab.add_app(app)
    lab.add_config(name="all", app_sequence=APPS, num_demo_participants=None, llm_scripts="off")
    with (lab.folder / "settings.py").open("a") as settings:
        settings.write('LANGUAGE_CODE, REAL_WORLD_CURRENCY_CODE, USE_POINTS = "es", "EUR", False\n')
    with (lab.folder / "project.py").open("a") as project:
        project.write('llm_bots.register_page("handmade.Remark", reveals=".step")\n')
    error = {"error": {"message": "ERROR_TEXT"}}
    answers = [
        lambda call: {"agrees": "You are P1" in call.text} if asks(call, "agrees") else None,
        in_turn("bid", *(MONEY | {"bid": bid} for bid in ("1.234,50", 12.345, 1234.5))),
        in_turn("insured", SCALES),
        in_turn("door", {"door": "Derecha"}),
        in_turn("remark", Status(200, error), Status(400, error)),
    ]

    def answer(call):
        return next(filter(None, (each(call) for each in answers)), None)

    with Loopback(answer) as loopback:
        return lab.test("all", model=MODEL, env=loopback.env, settings="seed=1", succeeds=False)


def stored(run, *names):
    return columns(run.rows("handmade"), *(f"player.{name}" for name in names))[1]


def calls_on(run, page):
    return [call for call in run.calls() if call["page"] == page]


def test_amounts_are_shown_with_commas_and_stored_as_meant(run):
    calls = calls_on(run, "Money")
    asked = "un número de 0.5 a 2000.5 (€), en incrementos de 0.01"
    assert asked in str(calls[0]["messages"])
    assert [call["outcome"] for call in calls] == ["unreadable", "unreadable", "accepted"]
    assert stored(run, "bid", "tip", "share") == ("1234.5", "1234.5", "0.75")


def test_a_slider_a_box_and_a_radio_table_take_one_call(run):
    assert len(calls_on(run, "Scales")) == 1
    assert stored(run, "risk", "insured", "q1", "q2") == ("8", "1", "2", "1")


def test_fields_that_a_script_fills_are_missing_and_the_rest_of_the_form_stands(run):
    assert stored(run, "milliseconds", "clicks", "speed") == ("", "", "")
    forms = {row["page"]: row for row in run.rows("llm_decisions")}
    assert columns([forms["Scales"], forms["Doors"]], "decided_by", "missing_fields") == [
        ("llm", '["milliseconds", "clicks"]'),
        ("llm", ""),
    ]


def test_buttons_that_set_a_hidden_input_are_a_choice(run):
    assert stored(run, "door") == ("2",)


def test_pages_that_a_timer_or_a_script_turns_are_read_and_passed(run):
    assert stored(run, "paused") == ("1",)
    assert "Recuerde el 47." in str(calls_on(run, "Remark")[0]["messages"])
    assert "human" not in {row["decided_by"] for row in run.rows("llm_decisions")}


def test_what_the_author_says_a_script_reveals_is_asked(run):
    prompt = str(calls_on(run, "Remark")[0]["messages"])
    assert "Edad [campo: age]" in prompt
    assert "SECRET" not in prompt
    assert "On handmade.Remark" not in run.output


def test_a_providers_error_never_becomes_a_text_answer(run):
    assert stored(run, "remark") == ("",)
    assert "ERROR_TEXT" not in run.text("handmade") + run.text("llm_decisions")


def test_a_seat_that_finds_no_group_ends_there_with_a_warning(run):
    assert "P1 found no group on Match" in run.output
    assert columns(run.rows("matched"), "player.decided_by", "player.price") == [("", "")] * 2


def test_a_model_that_waits_goes_on_once_the_others_have_chosen(lab, loopback):
    lab.add_app("timed", seconds=3600)

    def answer(call):
        if not asks(call, "steps_in"):
            return None
        if "You are P1" in call.text:
            return {"steps_in": "Press nothing until the time is up"}
        time.sleep(1)  # so that P1 would be gone, if it did not wait
        return {"steps_in": "Step in"}

    loopback.answer = answer
    run = lab.test("timed", model=MODEL)
    names = ("player.decided_by", "player.steps_in", "player.was_helped")
    assert columns(run.rows("timed"), *names) == [("llm", "0", "1"), ("llm", "1", "0")]
    # The lab has moved both on from a page that waits for the experimenter.
    assert all(row["player.age"] for row in run.rows("timed"))
    assert "Listen to the experimenter." in loopback.calls[-1].text


def test_a_run_fails_if_every_seat_is_kept_out(lab):
    lab.add_app("timed", seconds=1)
    source = (lab.folder / "timed/__init__.py").read_text()
    some = "class Listen(Page):\n    def is_displayed(player):\n        return player.id_in_group\n"
    lab.write("timed/__init__.py", source.replace("class Listen(Page):\n", some))
    said = lab.test("timed", model="baseline:random", succeeds=False).output
    assert said.count("timed.Listen has no button") == 1
    lab.test("timed", model="baseline:random", settings="llm_accept_gaps=timed.Listen:end")
