"""An allowance hides what it names, and nothing beside it."""

import pytest

from benchmarks.same_app.clocks import name_times
from benchmarks.same_app.records import Case, Outcome, Place
from benchmarks.same_app.verdicts import compare

CASE = Case(1, "game", ["game"], 1, "game")
SCRIPT = '<script id="llm-watch" src="watch.js"></script>\n'


@pytest.mark.parametrize(
    ("source", "column", "stock", "lab", "is_same"),
    [
        ("export game", "player.decided_by", None, "human", True),
        ("export game", "player.model", "the app's own", "", False),
        ("export game", "player.offer", "0", "", False),
        ("export game", "player.offer", "0", None, False),
        ("export game", "player.offer", None, "0", False),
        ("export game", "player.word", "=1+1", "'=1+1", True),
        ("table game_player", "word", "=1+1", "'=1+1", False),
        ("export game", "header", "a\nb", "a\nb\nplayer.model", True),
        ("export game", "header", "a\nb", "b\na\nplayer.model", False),
        ("pages", "html", "<p>400</p>", f"<p>400</p>{SCRIPT}", True),
        ("pages", "html", "<p>400</p>", f"<p>410</p>{SCRIPT}", False),
    ],
)
def test_allowances(source, column, stock, lab, is_same):
    place = Place(source, "row 1", column)
    outcomes = [Outcome({} if text is None else {place: text}) for text in (stock, lab)]
    assert compare(CASE, *outcomes).is_same == is_same


@pytest.mark.parametrize(("stock", "is_same"), [("0", True), ("0.0", True), ("7", False)])
def test_only_otrees_stand_in_may_be_emptied_after_a_timeout(stock, is_same):
    place = Place("export game", "row 1", "player.offer")
    lab = Outcome({place: ""}, unanswered={place})
    assert compare(CASE, Outcome({place: stock}), lab).is_same == is_same


def test_a_case_that_breaks_off_on_both_sides_is_no_pass():
    assert not compare(CASE, Outcome(failure="500"), Outcome(failure="500")).is_same


@pytest.mark.parametrize(("time", "is_same"), [("2003", True), ("1999", False), ("2006", False)])
def test_a_page_time_must_lie_within_its_own_play(time, is_same):
    place = Place("export page_times", "row 1", "epoch_time_completed")
    stock = Outcome({place: "1002"}, began=1000.5, ended=1005)
    lab = Outcome({place: time}, began=2000.5, ended=2005)
    name_times(stock)
    name_times(lab)
    assert compare(CASE, stock, lab).is_same == is_same
