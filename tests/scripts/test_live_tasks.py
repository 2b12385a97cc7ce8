"""On a live page, a seat that only watches misses nothing, and one that is stuck buys little."""

import base64
import io
import re

import PIL.Image
import PIL.ImageOps
import pytest

from tests.scripts.playing import MODEL, page_of, require_chromium
from tests.support.answers import columns
from tests.support.lab import Lab
from tests.support.loopback import Loopback, valid_answer


@pytest.fixture
def play(tmp_path):
    require_chromium()
    lab = Lab(tmp_path)
    lab.add_app("live_tasks", 2, pages="")

    def run(pages, answer=None, succeeds=True):
        with Loopback(answer) as server:
            options = {"model": MODEL, "settings": f"pages={pages}", "env": server.env}
            ended = lab.test("live_tasks", succeeds=succeeds, **options)
        ended.asked = server.calls
        return ended

    return run


def test_a_seat_that_can_only_watch_has_no_decision_and_sees_why(play):
    run = play("Reply,End")
    decisions = columns(run.rows("llm_decisions"), "page", "id_in_session", "decided_by")
    assert sorted(decisions) == [("End", "1", "llm"), ("End", "2", "llm"), ("Reply", "2", "llm")]
    assert {row["after_missing"] for row in run.rows("llm_decisions")} == {"0"}
    ends = [call.text for call in run.asked if page_of(call) == "End"]
    assert any("[button: Accept (disabled)]" in text and "Reply" in text for text in ends)


@pytest.mark.parametrize(
    ("answer", "reason", "most_calls"),
    [(None, "no_end", 2 * 22), (lambda call: "No JSON.", "unreadable", 2 * 9)],
)
def test_a_seat_that_cannot_get_on_is_not_asked_for_ever(play, answer, reason, most_calls):
    run = play("Password", answer, succeeds=False)
    assert {row["missing_reason"] for row in run.rows("llm_decisions")} == {reason}
    assert 0 < len(run.asked) <= most_calls
    assert "[button: Submit] [button: Clear]" in run.asked[0].text


def test_a_market_on_another_server_is_refused_before_any_call(play):
    run = play("Exchange", succeeds=False)
    assert not run.asked
    assert "llm_accept_gaps: live_tasks.Exchange:server\n" in run.output


def test_a_stimulus_that_comes_twice_is_told_twice_with_its_feedback(play):
    def sort(call):
        words = re.findall(r"Sort (\w)", call.last_message)
        return {"explanation": "By its letter.", "key": words[-1] if words else None, "wait": None}

    run = play("Sorting", sort)
    assert [row["player.sorted"] for row in run.rows("live_tasks")] == ["ffoof"] * 2
    assert len(run.asked) == 2 * 5
    assert "[marked as right]" in run.asked[-1].last_message


def test_no_click_is_lost_on_a_long_page(play):
    run = play("Long", lambda call: valid_answer(call.schema) | {"wait": None})
    assert [row["player.heard"] for row in run.rows("live_tasks")] == ["20 ticked"] * 2


def test_a_tall_canvas_comes_at_its_own_size_and_can_be_clicked_anywhere(play):
    def click_the_mark(call):
        parts = [part for part in call.messages[-1]["content"] if part["type"] == "image_url"]
        tops = re.findall(r"y from (\d+)", call.text)
        for part, top in zip(parts, tops, strict=True):
            content = base64.b64decode(part["image_url"]["url"].partition(",")[2])
            if box := PIL.ImageOps.invert(PIL.Image.open(io.BytesIO(content))).getbbox():
                spot = {"press": "the drawing", "x": box[0], "y": int(top) + box[1]}
        return dict.fromkeys(call.schema["properties"]) | {"explanation": "It is red."} | spot

    for row in play("Tall", click_the_mark).rows("live_tasks"):
        x, y = map(int, row["player.heard"].split())
        assert abs(x - 120) <= 1 >= abs(y - 3700)


def test_a_model_can_decline_without_choosing_and_a_masked_cell_is_text(play):
    def decline(call):
        blank = dict.fromkeys(call.schema["properties"])
        return blank | {"explanation": "Too low.", "press": "Decline both"}

    run = play("Offer", decline)
    assert [row["player.taken"] for row in run.rows("live_tasks")] == ["0", "0"]
    assert len(run.asked) == 2
    assert "[drawing" not in run.asked[0].text
