"""What a missing decision spoils among machines, and what it leaves whole."""

import zipfile
from pathlib import Path

import pytest

import llm_lab
from tests.spoiled.playing import MODEL, add_apps, failing, place_of
from tests.stored.store_spoiled import STUDY
from tests.studies.running import Study
from tests.support.answers import columns
from tests.support.needs import ROOT


def test_what_follows_is_empty_and_nothing_more_is_bought_for_it(lab, loopback):
    add_apps(lab)
    loopback.answer = failing()
    run = lab.test("both", model=MODEL, settings="seed=1", succeeds=False)
    assert "for 1 missing decision (1 unreadable)" in run.output
    assert "8 more of the 24 decisions" in run.output
    own = [f"player.{name}" for name in ("give", "guess", "kept", "bonus", "is_top", "payoff")]
    shared = ["group.total", "group.size", "subsession.highest", "subsession.num_groups"]
    assert columns(run.rows("spreading"), *own, *shared, "player.spoiled") == [
        ("", "10", "", "", "", "", "", "2", "", "2", "0"),
        ("7", "10", "13", "", "", "", "", "2", "", "2", "0"),
        ("8", "10", "12", "3", "0", "29.0", "17", "2", "", "2", "0"),
        ("9", "10", "11", "3", "1", "28.0", "17", "2", "", "2", "0"),
        ("", "", "", "", "", "", "", "2", "", "2", "1"),
        ("", "", "", "", "", "", "", "2", "", "2", "1"),
        ("8", "10", "12", "3", "0", "29.0", "17", "2", "", "2", "0"),
        ("9", "10", "11", "3", "1", "28.0", "17", "2", "", "2", "0"),
    ]
    names = ("participant.payoff", "participant.totals", "session.record")
    assert columns(run.rows("all_apps_wide"), *names, "spreading_later.1.player.carried") == [
        ("", "", "", ""),
        ("", "", "", ""),
        ("58.0", "[17, 17]", "", "34"),
        ("56.0", "[17, 17]", "", "34"),
    ]
    assert [list(row.values()) for row in run.rows("spreading_custom")[:3]] == [
        ["1", "1", "", "", "", "2", ""],
        ["2", "1", "7", "", "", "2", ""],
        ["3", "1", "8", "34", "high", "2", "17 points"],
    ]
    bought = [(call["app"], call["round_number"]) for call in run.calls()]
    later = [place for place in bought if place != ("spreading", 1)]
    assert (len(bought) - len(later), len(later)) == (8 + 2, 8)
    lost = [row for row in run.rows("llm_decisions") if row["spoiled"] == "1"]
    assert set(columns(lost, "id_in_session", "missing_reason", "after_missing")) == {
        ("1", "spoiled", "1"),
        ("2", "spoiled", "1"),
    }
    files = (run.folder / name for name in ("spreading.csv", "llm_answers.csv"))
    rounds = llm_lab.load(*files).rounds("spreading")
    assert list(rounds["counted"]) == [False, True, True, True, False, False, True, True]


def test_a_page_with_its_own_rule_or_with_nothing_to_decide_spoils_nothing(lab, loopback):
    add_apps(lab)
    loopback.answer = lambda call: failing("bid")(call) or failing("ask", (2, 1))(call)
    run = lab.test("spreading_later", model=MODEL, settings="llm_scripts=off")
    assert "8 decisions, 2 missing (2 unreadable)" in run.output
    assert columns(run.rows("spreading_later"), "player.gap", "player.spoiled")[:2] == [
        ("3", "0"),
        ("2", "0"),
    ]


def test_a_decision_without_a_rule_is_a_loss_though_nothing_follows_from_it(lab, loopback):
    add_apps(lab)
    loopback.answer = failing("guess")
    run = lab.test("spreading", model=MODEL, settings="seed=1", succeeds=False)
    assert "0 more of the 16 decisions" in run.output
    assert {row["group.total"] for row in run.rows("spreading")} == {"13", "17"}


def test_an_app_that_fails_on_the_zeros_costs_only_the_seats_that_meet_them(lab, loopback):
    add_apps(lab)
    loopback.answer = lambda call: (
        ({"give": 0} if place_of(call) == (2, 2) and '"give"' in call.last_message else None)
        or failing(place=(1, 2))(call)
    )
    run = lab.test("both", model=MODEL, settings="seed=1 divides=true", succeeds=False)
    assert "P1 ends, as the app fails on spoiled values: ZeroDivisionError" in run.output
    assert "for 1 missing decision" in run.output
    assert [row["player.carried"] for row in run.rows("spreading_later")] == ["", "", "34", "34"]


def test_a_study_can_ask_again_where_the_page_itself_fails_on_the_zero(lab, loopback):
    add_apps(lab)
    source = lab.folder / "spreading/__init__.py"
    source.write_text(source.read_text().replace("20 - player.give", "20 // player.give"))
    loopback.answer = failing(place=(1, 2))
    study = Study(lab, STUDY)
    assert "for 1 missing decision in 1 session" in study.run(succeeds=False)
    loopback.calls.clear()
    loopback.answer = failing(place=None)
    study.run()
    assert set(map(place_of, loopback.calls)) == {(1, 2)}
    assert study.rows("data/spreading_otree.csv")[4]["group.total"] == "13"


def test_a_study_is_not_complete_until_it_has_asked_again(lab, loopback):
    add_apps(lab)
    loopback.answer = failing()
    study = Study(lab, STUDY)
    said = study.run(succeeds=False)
    assert "for 1 missing decision in 1 session" in said
    assert "and 4 later forms" in said
    report = lab.run("llm-lab", "report", study.out, "--out", "report")
    assert report.returncode == 0, report.stdout
    study.run("--accept-missing")
    assert study.manifest["complete"]
    loopback.calls.clear()
    loopback.answer = failing(place=None)
    study.run("--ask-again")
    rows = study.rows("data/spreading_otree.csv")
    assert (
        columns(rows, "group.total", "player.spoiled")
        == ([("13", "0")] * 2 + [("17", "0")] * 2) * 2
    )
    assert {seat for seat, _ in map(place_of, loopback.calls)} == {1, 2}


def test_a_study_of_0_2_0_plays_on_after_a_missing_decision_as_it_did(lab, loopback):
    add_apps(lab)
    zipfile.ZipFile(Path(__file__).parents[1] / "stored" / "spoiled_1.zip").extractall(lab.folder)
    loopback.answer = failing()
    whole, stopped, again = (Study(lab, STUDY, out) for out in ("finished", "stopped", "again"))
    num_bought = sum(call["outcome"] != "error" for call in stopped.calls())
    stopped.run()
    assert len(loopback.calls) == len(whole.calls()) - num_bought > 0
    again.run(model="replay:finished")
    before = whole.rows("data/spreading_otree.csv")
    names = [name for name in before[0] if name.startswith(("player.", "group."))]
    names.remove("player.decided_by")
    assert before[0]["group.total"] == "7"
    for study in (stopped, again):
        assert columns(study.rows("data/spreading_otree.csv"), *names) == columns(before, *names)


LIVE = """
from otree.api import *
from llm_bots import Action, Live, register_page
class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "asking", None, 1
class Subsession(BaseSubsession):
    pass
class Group(BaseGroup):
    pass
class Player(BasePlayer):
    give = models.IntegerField(min=0, max=20, label="Give")
    heard = models.IntegerField()
class Give(Page):
    form_model, form_fields = "player", ["give"]
class Wait(WaitPage):
    pass
class Listen(Page):
    @staticmethod
    {kind} live_method(player, data):
        player.heard = player.group.get_player_by_id(player.id_in_group % 3 + 1).give
        {gives} {{player.id_in_group: player.heard}}
page_sequence = [Give, Wait, Listen]
live = Live([Action("Ask")], lambda _, heard: str(heard), on_load=[1], solo=True)
register_page("asking.Listen", live=live)
"""


@pytest.mark.parametrize(("kind", "gives"), [("def", "return"), ("async def", "yield")])
def test_a_live_message_spoils_only_the_seat_that_gets_it(lab, loopback, kind, gives):
    lab.write("asking/__init__.py", LIVE.format(kind=kind, gives=gives))
    for page in ("Give", "Listen"):
        lab.write(f"asking/{page}.html", (ROOT / "tests/apps/spreading/Give.html").read_bytes())
    lab.add_config(name="asking", app_sequence=["asking"], num_demo_participants=3)
    loopback.answer = failing()
    run = lab.test("asking", model=MODEL, settings="seed=1 llm_max_turns=2", succeeds=False)
    rows = columns(run.rows("asking"), "player.heard", "player.spoiled")
    assert rows == [("7", "0"), ("8", "0"), ("", "1")]
    asked = {place_of(call)[0] for call in loopback.calls if "Ask" in call.last_message}
    assert asked == {1, 2}
