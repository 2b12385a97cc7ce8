"""`llm-lab new --game`, and the game that it adds."""

import pytest

from llm_bots import LabError
from llm_lab.cli import new
from tests.support.answers import by_field, columns

NEEDS_NO_LAYOUT = """
from llm_bots.seat import seeing

def plainly(code, shown, see=seeing.see):
    assert not (view := see(code, shown)).needs_layout, shown.page
    return view

seeing.see = plainly
"""


def test_it_plays_under_any_name_and_leaves_a_missing_decision_empty(lab, loopback):
    lab.write("project.py", (lab.folder / "project.py").read_text() + NEEDS_NO_LAYOUT)
    for name in ("gift_exchange", "Trust2"):
        assert lab.run("llm-lab", "new", ".", "--game", name).returncode == 0
    loopback.answer = by_field(sent={"sent": 4}, returned={"returned": 5})
    rows = lab.test("gift_exchange", model="openai:x").rows("gift_exchange")
    assert columns(rows, "player.payoff", "player.decided_by") == [("11.0", "llm"), ("17.0", "llm")]
    assert "12 have arrived" in loopback.calls[1].text
    loopback.answer = by_field(sent={"sent": 4}, returned="No idea.")
    rows = lab.test("Trust2", model="openai:x").rows("Trust2")
    assert columns(rows, "player.payoff", "group.returned") == [("10.0", "")] * 2


def test_a_person_plays_it_with_a_rule(lab, open_tab, screenshot):
    new.run(lab.folder, game="my_trust")
    with lab.server() as server:
        tab = open_tab(server.create("my_trust", 2, llm_seats="2").join_url)
        assert "is a computer rule" in tab.inner_text("body")
        screenshot(tab, "starter_instructions")
        tab.get_by_role("button").click()
        tab.fill("[name=sent]", "0")
        tab.get_by_role("button").click()
        assert tab.inner_text("#total") == "$7.50"
        screenshot(tab, "starter_results")


@pytest.mark.parametrize(
    "name", ["my game", "2nd", "class", "json", "otree", "AUX", "../x", "ultimatum_mixed", "x" * 31]
)
def test_a_name_that_cannot_work_is_refused_and_nothing_is_changed(tmp_path, name):
    (tmp_path / "settings.py").write_text(
        before := 'SESSION_CONFIGS = [{"name": "ultimatum_mixed"}]'
    )
    with pytest.raises(LabError, match="name"):
        new.run(tmp_path, game=name)
    assert [path.read_text() for path in tmp_path.iterdir()] == [before]
