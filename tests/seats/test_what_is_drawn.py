"""Images, what scripts draw, and the author's hook."""

import base64
import io
import json
from itertools import pairwise

import PIL.Image
import pytest

from tests.support.answers import asks, columns
from tests.support.lab import rows_of
from tests.support.loopback import Status

MODEL = "openai:gpt-6-luna"
HOOK = """
llm_bots.register_page(
    "drawn.Boxes",
    text=lambda player: f"One box holds {10 * player.id_in_group} points.",
    fields={"box": llm_bots.Input("Which box do you open?", choices={"Left": 1, "Right": 2})},
)
"""


@pytest.fixture
def drawn(lab):
    lab.add_app("drawn", 1)
    for name, colour in (
        ("treatment_red.png", "red"),
        ("blue.jpg", "blue"),
        ("secret.png", "lime"),
    ):
        PIL.Image.new("RGB", (40, 20), colour).save(lab.folder / "drawn/static/drawn" / name)
    return lab


def add_hook(lab, hook=HOOK):
    lab.write("project.py", (lab.folder / "project.py").read_text() + hook)


def colour(encoded):
    pixel = PIL.Image.open(io.BytesIO(base64.b64decode(encoded))).getpixel((5, 5))
    return ("red", "green", "blue")[pixel.index(max(pixel))]


def pictures_in(call):
    """Each image's colour, with the words just before it."""
    parts = [
        p for m in call.body["messages"] if isinstance(m["content"], list) for p in m["content"]
    ]
    return [
        (before["text"], colour(part["image_url"]["url"].partition(",")[2]))
        for before, part in pairwise(parts)
        if part["type"] == "image_url"
    ]


def test_a_model_gets_the_images_and_the_authors_words_and_the_study_replays(drawn, loopback):
    add_hook(drawn)
    loopback.answer = lambda call: {"urn": "[image 3]"} if asks(call, "urn") else {"box": "Right"}
    drawn.write("study.toml", 'title = "T"\nconfig = "drawn"\nparticipants = 1\nseed = 1\n')
    for model, out in ((MODEL, "first"), ("replay:first", "again")):
        done = drawn.run("llm-lab", "run", "study.toml", "--model", model, "--out", out)
        assert done.returncode == 0, done.stdout
        rows = rows_of((drawn.folder / out / "data/drawn.csv").read_text())
        assert columns(rows, "player.urn", "player.box") == [("b", "2")]
    urns, boxes = loopback.calls
    shown = [("[image: The sample]", "red"), ("[image 2]", "red"), ("[image 3]", "blue")]
    assert pictures_in(urns) == pictures_in(boxes) == shown
    assert "One box holds 10 points." in boxes.last_message
    assert "treatment" not in json.dumps(boxes.body["messages"])
    logged = json.loads((drawn.folder / "first/llm_calls.jsonl").read_text().splitlines()[0])
    files = [drawn.folder / "first/images" / i["name"] for i in logged["messages"][1]["images"]]
    assert [colour(base64.b64encode(file.read_bytes())) for file in files] == ["red", "red", "blue"]


def test_a_model_that_cannot_see_is_refused_or_gets_the_alt_text_and_the_data_says_so(
    drawn, loopback
):
    refusal = Status(400, "Invalid content type. image_url is only supported by certain models.")
    loopback.answer = lambda call: refusal if pictures_in(call) else None
    add_hook(drawn)
    assert (
        "llm_accept_gaps: drawn.Urns:sight"
        in drawn.test("drawn", model=MODEL, succeeds=False).output
    )
    run = drawn.test("drawn", model=MODEL, settings="llm_accept_gaps=drawn.Urns:sight")
    assert "[image: The sample]" in loopback.calls[-1].text
    urns, boxes = run.rows("llm_decisions")
    assert (urns["decided_by"], boxes["decided_by"]) == ("llm", "llm")
    assert "alt text in place of images" in urns["changes"]
    assert urns["llm_accept_gaps"] == "drawn.Urns:sight"
    kept = [json.loads(line) for line in (run.folder / "llm_images.jsonl").read_text().splitlines()]
    assert sorted(colour(image["base64"]) for image in kept) == ["blue", "red"]


def test_prompts_and_doctor_name_the_page_until_its_author_supplies_the_text(drawn):
    named = (
        "On drawn.Boxes, a model does not get what a script draws; a canvas; a way to fill in box."
    )
    for command in ("prompts", "doctor"):
        output = drawn.run("llm-lab", command, "drawn", settings="llm_scripts=off").stdout
        assert (output.count(named), "register_page" in output) == (1, True), output
    add_hook(drawn)
    assert "drawn.Boxes, a model" not in drawn.run("llm-lab", "doctor", "drawn").stdout
    add_hook(drawn, 'llm_bots.register_page("drawn.Box", text="")')
    assert "Did you mean Boxes?" in drawn.run("llm-lab", "prompts", "drawn").stdout


def test_pretesters_are_asked_afterwards_and_without_hindsight(drawn, loopback):
    # The key is refused once while the models play, and once while they are asked.
    refusals = {2: Status(401), 8: Status(401)}

    def answer(call):
        if refusal := refusals.pop(len(loopback.calls), None):
            return refusal
        if not asks(call, "verdict"):
            return None
        if "Your code is on its way." in call.text:
            return "I would rather not."
        unclear = None if "Boxes" in call.text else "<script>Which urn?</script>"
        verdict = "unclear" if unclear else "clear"
        return {
            "understanding": "=A choice",
            "unclear": unclear,
            "suggestion": None,
            "verdict": verdict,
        }

    add_hook(drawn)
    loopback.answer = answer
    assert "Name a language model" in drawn.run("llm-lab", "pretest", "drawn").stdout
    drawn.env["LLM_LAB_MAX_CONCURRENT"] = "1"
    command = ("llm-lab", "pretest", "drawn", "--model", MODEL, "--participants")
    assert "refused the key" in drawn.run(*command, 2).stdout
    assert "other settings" in drawn.run(*command, 4).stdout
    assert "refused the key" in drawn.run(*command, 2).stdout
    done = drawn.run(*command, 2)
    assert done.returncode == 0, done.stdout
    assert "drawn.Urns: 2 unclear\n  drawn.Boxes: 2 clear\n  drawn.End: 2 no answer" in done.stdout
    assert not any("tried out" in call.text for call in loopback.calls[:5])
    remarks = rows_of((drawn.folder / "pretest/pretest.csv").read_text())
    assert columns(remarks[::2], "understanding", "missing_reason") == [
        *[("'=A choice", "")] * 2,
        ("", "unreadable"),
    ]
    page = (drawn.folder / "pretest/pretest.html").read_text()
    assert "&lt;script&gt;Which urn?" in page
    calls = rows_of((drawn.folder / "pretest/llm_calls.csv").read_text())
    bought = [call["purpose"] for call in calls if call["outcome"] not in ("error", "interrupted")]
    assert (len(bought), set(bought)) == (14, {"form", "pretest"})
    assert "Name a new folder" in drawn.run("llm-lab", "pretest", "drawn", model=MODEL).stdout
