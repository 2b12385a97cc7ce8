"""Sliders, pictures and clocks work for a model as they do for a person."""

import base64
import io
import json
import re

import PIL.Image
import pytest

from tests.scripts.playing import MODEL, page_of, require_chromium
from tests.support.lab import Lab
from tests.support.loopback import Loopback

WANTED = {"Backwards": 67, "Short": 333, "Labelled": 37, "Misstated": 80, "Unmoved": 0}


def pictures(content):
    found = re.findall(r"base64,([\w+/=]+)", json.dumps(content))
    return [PIL.Image.open(io.BytesIO(base64.b64decode(one))) for one in found]


def colours(call):
    """Of the last picture that the model has been sent."""
    seen = {colour for _, colour in pictures(call.messages)[-1].getcolors()}
    return " ".join(n for n, rgb in (("red", (255, 0, 0)), ("blue", (0, 0, 255))) if rgb in seen)


def boxes(call):
    left = 22 - int(re.findall(r"Boxes taken: (\d+)", call.text)[-1])
    return {"wait": round(0.3 * left, 1)} if left > 0 else {"press": "Stop"}


def grid(call):
    if "(selected)" in call.last_message:
        return {"press": "Next"}
    listed = "2-5, 11" if "could not be used" in call.last_message else "2-13"
    return {"press": "unlabelled (2)", "also_press": listed}


def sliders(call):
    if "press" in call.schema["properties"]:
        return {"press": "Next"}
    return {key: WANTED[name] for key, name in re.findall(r'"(input_\d)" \((\w+)', call.text)}


PLAYS = {
    "Sliders": sliders,
    "Chart": lambda call: {"the_peak": 7, "press": "[icon]"},
    "Boxes": boxes,
    "Grid": grid,
    "Swatch": lambda call: {"its_colour": colours(call)},
    "Tabs": lambda call: {"press": "Other"},
}


def solver(call):
    blank = dict.fromkeys(call.schema["properties"])
    return blank | {"explanation": "By a script."} | PLAYS[page_of(call)](call)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    require_chromium()
    lab = Lab(tmp_path_factory.mktemp("stimuli"), sends_field_names=False)
    lab.add_app("stimuli", 1, pages="Sliders,Chart,Boxes,Grid,Swatch1,Swatch2,Swatch3,Swatch4")
    with Loopback(solver) as server:
        run = lab.test("stimuli", model=MODEL, env=server.env)
    [run.row] = run.rows("stimuli")
    run.asked = lambda page: [call for call in server.calls if page_of(call) == page]
    return run


def test_each_slider_is_one_field_and_stores_what_the_model_chose(run):
    assert {name: int(run.row[f"player.{name.lower()}"]) for name in WANTED} == WANTED
    first = run.asked("Sliders")[0]
    assert len(first.schema["properties"]) == len(WANTED) + 1
    assert "shape" not in first.last_message


def test_a_charts_layers_are_one_picture_and_an_empty_badge_is_none(run):
    [call] = run.asked("Chart")
    assert len(pictures(call.messages)) == 1
    assert "[drawing 1] (Its words: Peak at 7)" in call.last_message
    assert "Result: [green shape]" in call.last_message


def test_a_model_can_stop_a_count_between_two_seconds(run):
    assert run.row["player.boxes"] == "22"


def test_cells_are_pressed_in_one_step_and_none_if_one_is_not_there(run):
    assert run.row["player.cells"] == "2;3;4;5;11;"
    assert len(run.asked("Grid")) == 3


def test_a_picture_that_returns_after_another_is_sent_again(run):
    assert [run.row[f"player.{n}"] for n in ("first", "second", "third")] == ["red", "blue", "red"]


def test_a_moving_image_comes_with_all_its_frames(run):
    assert run.row["player.moving"] == "red blue"
    assert "its 2 frames, row by row, which take 1 s" in run.asked("Swatch")[-1].last_message


def test_a_timer_that_only_polls_does_not_keep_a_model_going_in_circles(lab, loopback):
    require_chromium()
    lab.add_app("stimuli", 1, pages="Tabs")
    loopback.answer = solver
    done = lab.run("otree", "test", "stimuli", model=MODEL, env=loopback.env)
    assert "1 missing (1 rejected)" in done.stdout
    assert len(loopback.calls) < 110
