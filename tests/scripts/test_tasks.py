"""With the default settings, the model makes each decision and the lab makes none."""

import re

import pytest

from tests.scripts.playing import MODEL, add_tasks, page_of, solver
from tests.support.answers import columns
from tests.support.lab import Lab
from tests.support.loopback import Loopback

PAGES = "Products,Paced,Words,Colours,Letters,Ratings,Clicks,Lotteries,Stake,Echo,Handles,Slow,"
PAGES += "Unlocks,Price,Banner"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("tasks"), sends_field_names=False)
    add_tasks(lab)
    with Loopback(solver) as server:
        run = lab.test("tasks", model=MODEL, settings=f"pages={PAGES}", env=server.env)
    [run.row] = run.rows("tasks")
    run.asked = lambda page: [call for call in server.calls if page_of(call) == page]
    return run


def test_each_trial_is_asked_until_the_time_is_up(run):
    given = run.row["player.products"].split()[1:]
    assert len(given) >= 6
    assert given == [str(7 * factor) for factor in range(2, len(given) + 2)]


@pytest.mark.parametrize(
    ("field", "stored"),
    [
        ("paced", "70 140 210 280"),  # trials that run out by themselves
        ("words", ": fig yam kale"),  # Enter sends a trial, and Next would end the task
        ("colours", "rbrrrrrrrbrbrb"),  # trials that look alike
        ("letters", ": abcde abxde bxdea"),  # a stimulus that shares lines with the last
        ("ratings", ": 2 8 3"),  # a slider that keeps its place
        ("clicks", "3"),
        ("lottery", "risky"),
        ("belief", "37"),
        ("age", "64"),
        ("mark", "80"),
    ],
)
def test_what_is_stored_is_what_the_model_chose(run, field, stored):
    assert run.row[f"player.{field}"] == stored


def test_a_model_sees_what_its_slider_does_before_it_goes_on(run):
    assert re.findall(r"You stake (\d+)", run.asked("Stake")[-1].text) == ["0", "130", "52"]
    assert run.row["player.stake"] == "52"


def test_an_echo_or_a_slow_button_costs_no_further_call(run):
    assert [len(run.asked(page)) for page in ("Echo", "Slow", "Banner")] == [1, 1, 0]
    assert (run.row["player.share"], run.row["player.slow"]) == ("4", "9")


def test_a_librarys_timer_runs_a_model_has_more_than_ten_turns_and_a_slider_sends_once(run):
    *earned, price = run.row["player.heard"].split()
    assert (set(earned), price) == ({"earn"}, "12")
    assert len(earned) > 10


def test_nothing_is_missing_and_the_apps_datetime_is_virtual(run):
    assert {row["decided_by"] for row in run.rows("llm_decisions")} == {"llm"}
    assert run.row["player.left_on"].startswith("2030-01-01T12:0")


def test_a_scripts_error_is_named_and_no_further_call_is_bought(lab, loopback):
    add_tasks(lab)
    loopback.answer = lambda call: {"explanation": "", "input_1": 3}
    run = lab.test("tasks", model=MODEL, settings="pages=Broken", succeeds=False)
    [call] = run.calls()
    assert "rateOfExchange is not defined" in call["error"]
    assert "rateOfExchange is not defined" in run.output
    assert columns(run.rows("llm_decisions"), "missing_reason") == [("script_failed",)]


def test_a_live_page_whose_last_answer_is_refused_is_missing(lab, loopback):
    add_tasks(lab)
    loopback.answer = lambda call: {"input_1": 99} if "input_1" in call.text else solver(call)
    run = lab.test("tasks", model=MODEL, settings="pages=Price", succeeds=False)
    assert columns(run.rows("llm_decisions"), "missing_reason") == [("unreadable",)]
