import re

from tests.support.answers import in_turn
from tests.support.loopback import Status
from tests.support.person import Person

MARKUP = "<img src=x onerror=document.title='run'>"
OUT_OF_SIGHT = """() => {
    const frame = document.getElementById("seats-frame").getBoundingClientRect();
    const edge = Math.min(innerWidth, frame.right);
    const buttons = [...document.querySelectorAll("#seats button")];
    return buttons.filter((b) => b.getBoundingClientRect().right > edge).map((b) => b.textContent);
}"""


def test_the_console_follows_a_session_and_mends_a_seat(server, model, open_tab, screenshot):
    replies = [Status(402, MARKUP), {"explanation": MARKUP, "accepted": "Accept"}]
    failing = model(in_turn("accepted", *replies))
    settings = {"llm_seats": "2-12", "llm_on_failure": "pause", "rounds": 2, "quiz": False}
    models = ",".join([failing, *["baseline:human_like"] * 10])
    session = server.create("ultimatum", 12, llm_model=models, llm_dealing="listed", **settings)
    tab = open_tab(f"{server.url}/SessionStartLinks/{session.code}")
    tab.get_by_role("link", name="Console").click()
    tab.locator("#seat-2", has_text="waits for a person").wait_for()

    person = Person(session.join_url).submit().submit(offer=45)
    tab.locator("#alerts", has_text="Paused: P2").wait_for()
    assert MARKUP in tab.inner_text("#seat-2")
    tab.locator("figcaption", has_text="Mean offer").wait_for()
    for width in (1366, 1024, 375, 1280):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate(OUT_OF_SIGHT) == [], width
        screenshot(tab, f"console_{width}")
    tab.locator("#seat-2").get_by_role("button", name="Retry").click()
    person.wait_for("Results")

    tab.on("dialog", lambda dialog: dialog.accept())
    tab.get_by_label("Model to seat").fill("baseline:nobody")
    tab.locator("#seat-1").get_by_role("button", name="Hand to model").click()
    tab.locator("#problem", has_text="No such rule").wait_for()
    tab.get_by_role("link", name="P2", exact=True).click()
    assert tab.inner_text(".transcript").count(MARKUP) == 2
    assert "run" not in tab.title()
    screenshot(tab, "transcript")
    tab.get_by_role("link", name="Payments").click()
    assert tab.inner_text("#total") == "$10.50"
    screenshot(tab, "payments")


def test_an_action_needs_the_forms_token(server):
    session = server.create("ultimatum", 2)
    form = {"action": "model", "seat": "1", "model": "baseline:random"}
    assert server.http.post(f"/llm_bots/act/{session.code}", data=form).status_code == 403
    assert session.state()["seats"][0]["kind"] == "human"


def test_a_label_cannot_carry_markup_into_the_admin_or_use_up_a_seat(server):
    session = server.create("ultimatum", 2)
    assert (
        server.http.get(session.join_url, params={"participant_label": MARKUP}).status_code == 400
    )
    assert Person(f"{session.join_url}?participant_label==1%2B1").code == session.codes[0]
    assert session.payments()[0]["label"] == session.per_app("ultimatum")[0]["participant.label"]
    assert session.payments()[0]["label"] == "'=1+1"


def test_the_console_says_who_came_what_is_final_and_whom_a_draft_is_for(server, open_tab):
    session = server.create("herding_market_lab", 2, traders=2)
    Person(session.link(1))
    session.act("advance", 2)  # the server opens the link
    tab = open_tab(f"{server.url}/llm_bots/console/{session.code}")
    tab.locator("#seat-2").wait_for()
    assert "1 of 2 people arrived" in tab.inner_text("#totals")
    assert re.search("not arrived|never came", tab.inner_text("#seat-2"))

    questions = []
    tab.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    tab.locator("#seat-1").get_by_role("button", name="Hand to model").click()
    assert "cannot be undone" in questions[0]

    tab.locator("#seat-1").get_by_role("button", name="Message").click()
    tab.fill("#message-text", "For your eyes only")
    tab.get_by_role("button", name="Cancel").click()
    tab.get_by_role("button", name="Message to all").click()
    assert tab.input_value("#message-text") == ""


def test_the_room_names_its_desks_and_payments_keeps_their_order(server, open_tab, screenshot):
    link = f"{server.url}/room/lab?welcome_page_ok=1&participant_label="
    desks = [open_tab(link + label) for label in ("PC10", "PC2<b>")]
    room = open_tab(f"{server.url}/room_without_session/lab")
    chips = room.locator("#present-desks span")
    chips.nth(1).wait_for()
    assert chips.all_inner_texts() == ["PC2<b>", "PC10"]
    screenshot(room, "room")
    desks.pop().close()
    chips.nth(1).wait_for(state="detached")
    session = server.create("ultimatum", 2, room="lab")
    desks[0].wait_for_url("**/Instructions/**")
    Person(f"{link}PC2")
    room.goto(f"{server.url}/room_with_session/lab")
    chips.filter(has_text="PC10").wait_for()
    assert [row["label"] for row in session.payments()] == ["PC2", "PC10"]
