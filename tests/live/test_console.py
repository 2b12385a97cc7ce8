from tests.support.answers import in_turn
from tests.support.loopback import Status
from tests.support.person import Person

MARKUP = "<img src=x onerror=document.title='run'>"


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
    screenshot(tab, "console")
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
