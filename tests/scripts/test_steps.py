"""Machines alone on pages with scripts. Three seats play them all, in two windows."""

import base64
import io
import json
import re
import socket

import PIL.Image
import pytest

from llm_bots.seat.virtual_time import EPOCH
from tests.scripts.playing import MODEL, add_apps, player, prompts
from tests.support.answers import columns
from tests.support.lab import Lab
from tests.support.loopback import Loopback

PAGES = "Stages,Tabs,Slider,Cards,Flash,Falling,Wizard,Keys,Target,Rank,"
PAGES += "Even,Volunteer,Keep,Recall,Network"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("scripts"))
    add_apps(lab)
    lab.write("_static/copies/copied.example/v1/library.js", "window.fromTheCopy = 'copied';")
    with Loopback(player) as server, socket.create_server(("127.0.0.1", 0)) as other:
        settings = (
            f"pages={PAGES} other_host=127.0.0.1:{other.getsockname()[1]} llm_accept_gaps=all"
        )
        env = server.env | {"LLM_LAB_OPEN_PAGES": "2"}
        run = lab.test("scripted", 3, model=MODEL, settings=settings, env=env)
        other.setblocking(False)
        try:
            run.was_reached = bool(other.accept())
        except BlockingIOError:
            run.was_reached = False
    return run


def stored(run, *names):
    return set(columns(run.rows("scripted"), *(f"player.{name}" for name in names)))


def test_a_model_gets_what_is_drawn_and_nothing_that_is_hidden(run):
    last = prompts(run, "Volunteer")[0]
    assert "STAGE_ONE" in last
    assert "STAGE_TWO" in last
    for hidden in ("OTHER_TREATMENT", "JSVARS_SECRET", "WHITE_ON", "UNDER_A_CARD", "NEXT_SLIDE"):
        assert hidden not in last


def test_stages_with_one_way_on_cost_no_call_and_a_plain_form_costs_one(run):
    assert [len(prompts(run, page)) for page in ("Stages", "Slider", "Flash")] == [0, 3, 3]
    call = next(call for call in run.calls() if call["page"] == "Slider")
    assert call["purpose"] == "form"
    assert re.findall(r'^"(\w+)"', call["messages"][-1]["content"], re.MULTILINE) == [
        "explanation",
        "share",
        "note",
    ]


def test_a_tab_is_read_once_it_is_pressed(run):
    assert sorted("ODDS_TEXT" in text for text in prompts(run, "Tabs")) == [False] * 3 + [True] * 3


def test_real_events_let_the_page_set_its_hidden_inputs(run):
    assert stored(run, "share", "rest", "trusted", "note") == {
        ("30", "70", "true", "</screen> héllo")
    }
    assert stored(run, "box", "key", "spot", "first", "second") == {
        ("Right", "j", "15,2", "1", "2")
    }
    assert {row["decided_by"] for row in run.rows("llm_decisions")} == {"llm"}


def test_an_item_is_dragged_to_its_place(run):
    assert stored(run, "ranking") == {("Plum Apple Pear",)}


def test_a_canvas_is_sent_as_a_picture(run):
    call = next(call for call in run.calls() if call["page"] == "Cards")
    [image] = call["messages"][-1]["images"]
    lines = (run.folder / "llm_images.jsonl").read_text().splitlines()
    [content] = [row["base64"] for row in map(json.loads, lines) if row["name"] == image["name"]]
    picture = PIL.Image.open(io.BytesIO(base64.b64decode(content)))
    assert (picture.size, picture.getpixel((60, 30))) == ((120, 60), (255, 0, 0))
    assert image["mark"] == "[drawing 1] (on screen 4)"
    assert "[drawing 1]" in call["messages"][-1]["content"]


def test_what_flashes_up_is_seen_and_a_falling_price_is_not_waited_out(run):
    assert stored(run, "guess", "price") == {("17", "20")}


def test_a_form_that_the_server_refuses_is_asked_again(run):
    assert stored(run, "even") == {("4",)}
    outcomes = sorted(call["outcome"] for call in run.calls() if call["page"] == "Even")
    assert outcomes == ["accepted"] * 3 + ["rejected"] * 3


def test_a_delay_and_a_timer_pass_on_the_apps_clock(run):
    [(left_at, volunteers)] = stored(run, "left_at", "volunteers")
    assert 1200 < float(left_at) - EPOCH < 1300
    assert volunteers == "0"
    assert "Time left to complete this page: 9:59" in prompts(run, "Volunteer")[0]


def test_each_seat_has_its_own_chance_and_its_own_storage(run):
    assert (
        len({re.search(r"luck is ([\d.]+), on 2030", text)[1] for text in prompts(run, "Slider")})
        == 3
    )
    assert stored(run, "kept") == {(f"{n} {n} seat{n}=1",) for n in (1, 2, 3)}


def test_no_other_server_is_reached_and_a_local_copy_stands_in(run):
    assert not run.was_reached
    assert stored(run, "reached") == {("copied",)}
    assert "https://absent.example/charts.js, which is on another server" in run.output
    assert "copied.example" not in run.output
