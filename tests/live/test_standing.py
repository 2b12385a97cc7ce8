"""What people are told, how their part ends and what they are owed, wherever it is shown."""

import re

import pytest

from tests.beauty_contest.stand_in import quiz_winner
from tests.support.answers import columns
from tests.support.lab import wait_until
from tests.support.person import Person

ENDINGS = ("finished", "no_consent", "screened_out", "left", "replaced", "unmatched")
CODES = {f"llm_code_{ending}": ending.upper().replace("_", "") + "1" for ending in ENDINGS}
CONTEST = {"tasks": "1", "contests": "GallP2/3", "paid_contests": "1", "min_seconds": 0}
CONTEST |= {"demographics": False, "quiz": False}
TRADE = {"action_1": "buy", "action_2": "sell"}
RULE = "baseline:equilibrium"


def to_the_contest(link):
    return Person(link).submit(consents="True").submit().submit()


def code_shown(person):
    [code] = re.findall(r"completion code is (\w+)", person.text)
    return code


def test_a_contest_names_the_mix_of_the_moment(server):
    session = server.create("beauty_contest", 4, llm_model="baseline:nash", **CONTEST)
    person = to_the_contest(session.link(1))
    assert "The other 3 participants are people" in person.text
    for number in (2, 3, 4):
        session.act("model", number, model="baseline:nash")
    assert "The other 3 participants are computer rules" in person.submit(choice=10).text
    assert (person.page, "are people" in person.text) == ("Contest", False)
    person.submit(choice=10).wait_for("Payment")
    row = session.tidy("beauty_contest")[0]
    assert row["opponents"] == "rules"
    assert "are computer rules" in row["told_about_others"]


@pytest.mark.parametrize(("app", "form"), [("ultimatum", {"offer": 30}), ("plain", {"sent": 3})])
def test_a_form_sent_under_a_sentence_that_has_become_false_is_shown_again(server, app, form):
    session = server.create(app, 2, **{"quiz": False} if app == "ultimatum" else {})
    person, _ = Person(session.link(1)), Person(session.link(2))
    if app == "ultimatum":
        person.submit()
    page = person.page
    session.act("model", 2, model="baseline:random")
    assert "a computer rule" in person.submit(**form).text
    assert (person.page, "has changed" in person.text, session.decisions()) == (page, True, [])
    person.submit(**form)
    assert "a computer rule" in session.decisions()[0]["told_about_others"]


def test_after_a_hand_back_the_partner_is_told_and_page_and_list_agree(server):
    session = server.create("ultimatum", 2, quiz=False, rounds=2)
    proposer, responder = (Person(session.link(number)).submit() for number in (1, 2))
    session.act("model", 2, model=RULE)
    proposer.reload().submit(offer=20).wait_for("Results").submit()
    assert "unless it stands in for a person who then returns" in proposer.text
    session.act("hand_back", 2)
    assert "is a person" in proposer.submit(offer=30).text
    proposer.submit(offer=30)
    while responder.reload().page != "Respond":
        responder.submit()
    last = responder.submit(accepted="True").wait_for("Results").submit().text
    told = [row["told_about_others"] for row in session.tidy("ultimatum")[::2]]
    assert ("is a computer rule" in told[0], "is a person" in told[1]) == (True, True)
    assert ("Total$10.00" in last, session.payments()[1]["total"]) == (True, "10.00")
    events = [row for row in session.file("llm_standing") if row["id_in_session"] == "2"]
    assert [(e["event"], e["detail"]) for e in events if e["event"] != "told"] == [
        *[("came", ""), ("held_by", RULE), ("held_by", "person"), ("ended", "finished")]
    ]


def test_a_handover_changes_no_earlier_periods_count_of_people(server):
    session = server.create("herding_market", 2, traders=2, periods=2)
    first, second = (Person(session.link(number)).submit().submit(**TRADE) for number in (1, 2))
    assert second.page == "Trade"
    session.act("model", 2, model="baseline:random")
    first.wait_for("Trade").submit(**TRADE).wait_for("Results")
    counts = set(columns(session.tidy("herding_market"), "period", "people_in_market"))
    assert counts == {("1", "2"), ("2", "1")}


def test_nobody_is_debriefed_while_they_can_return(server):
    session = server.create(
        "ultimatum_mixed", 2, quiz=False, llm_disclosure="end", llm_allow_withholding=True
    )
    person = Person(session.link(1)).submit()
    session.act("model", 1, model=RULE)
    assert "computer rule" not in person.reload().text
    assert "is a computer rule" in Person(f"{session.link(1)}?for_good=1").text
    assert "cannot be handed back" in session.act("hand_back", 1)["error"]


def test_a_chat_with_a_rule_says_that_nobody_reads_it(server):
    session = server.create("ultimatum_chat", 2, quiz=False)
    assert "neither read this chat" in Person(session.join_url).submit().wait_for("Chat").text


def test_someone_alone_in_a_contest_is_told_so_and_warned_about_unsent_answers(server):
    session = server.create("beauty_contest", 2, **CONTEST)
    Person(session.link(2)).submit(consents="False")
    page = to_the_contest(session.link(1)).text
    assert not re.search("group of 1|0 other", page)
    assert "entered but not sent is dropped" in page


@pytest.mark.parametrize("app", ["herding_market_lab", "beauty_contest"])
def test_a_link_that_nobody_opened_is_owed_nothing(server, app):
    short = CONTEST | {"reading_seconds": 3} if app == "beauty_contest" else {"traders": 2}
    session = server.create(app, 2, **short, arrival_seconds=2, **CODES)
    Person(session.link(1)).submit(consent="True", consents="True")
    wait_until(lambda: session.seat(2)["ending"])
    owed = columns(session.payments(), "status", "ending", "total")
    assert owed[1] == ("never_came", "never_came", "0.00")
    late = Person(session.link(2)).text
    assert ("gone on without you" in late, "completion code" in late) == (True, False)


@pytest.mark.parametrize("key", ["participant_label", "PROLIFIC_PID"])
def test_who_comes_after_the_server_has_opened_their_link_is_paid_under_their_label(server, key):
    session = server.create("herding_market_lab", 2, traders=2, arrival_seconds=1)
    Person(session.link(1)).submit(consent="True")
    wait_until(lambda: session.per_app("herding_market")[1]["participant._index_in_pages"] != "0")
    Person(f"{session.link(2)}?{key}=late1").submit(consent="False")
    Person(f"{session.link(2)}?participant_label=another")
    assert columns(session.payments(), "label", "ending")[1] == ("late1", "declined")


def test_each_ending_has_its_own_status_and_code(server):
    clocks = {"decision_seconds": 4, "presence_seconds": 2, "quiz": True}
    session = server.create("beauty_contest", 5, **CONTEST | clocks, **CODES)
    decliner = Person(session.link(1)).submit(consents="False")
    failer, leaver, returner, stayer = (to_the_contest(session.link(n)) for n in (2, 3, 4, 5))
    for _ in range(3):
        failer.submit(quiz_winner="X" if quiz_winner(failer.text) != "X" else "Y")
    for person in (leaver, returner, stayer):
        person.submit(quiz_winner=quiz_winner(person.text))
    stayer.submit(choice=5)
    # They have missed their last decision with the browser closed, and come back.
    wait_until(lambda: session.seat(4)["page_name"] == "StillThere")
    returner.reload().submit().wait_for("Payment")
    people = (decliner, failer, leaver.wait_for("Payment"), returner, stayer.wait_for("Payment"))
    codes = ["NOCONSENT1", "SCREENEDOUT1", "LEFT1", "LEFT1", "FINISHED1"]
    assert list(map(code_shown, people)) == codes
    statuses = [row["status"] for row in session.tidy("beauty_contest")]
    assert statuses == ["declined", "failed_quiz", "absent", "absent", "finished"]
    endings = [("declined",), ("screened_out",), ("left",), ("left",), ("finished",)]
    assert columns(session.state()["seats"], "ending") == endings
    assert columns(session.payments(), "ending") == endings
    assert columns(session.tidy("beauty_contest"), "ending") == endings
    assert columns(session.per_app("beauty_contest"), "participant.ending") == endings
    assert "participant code" not in stayer.text


def test_an_offer_that_is_accepted_after_its_maker_was_replaced_is_theirs(server):
    session = server.create("ultimatum", 2, quiz=False, rounds=2, **CODES)
    proposer, responder = (Person(session.link(number)).submit() for number in (1, 2))
    proposer.submit(offer=30)
    session.act("model", 1, model=RULE)
    responder.wait_for("Respond").submit(accepted="True").wait_for("Results").submit()
    responder.wait_for("Respond").submit(accepted="True").wait_for("Results")
    assert columns(session.payments()[:1], "ending", "bonus") == [("replaced", "7.00")]
    assert ("$12.00" in proposer.reload().text, code_shown(proposer)) == (True, "REPLACED1")
    assert session.tidy("ultimatum")[0]["owed"] == "12.00"
    history = columns(session.file("llm_standing"), "id_in_session", "event", "detail")
    assert history.count(("1", "ended", "replaced")) == 1


def test_a_prize_won_before_a_replacement_is_in_the_one_total(server):
    settings = {"quiz": False, "demographics": False, "rounds": 3}
    session = server.create("beauty_contest_repeated", 2, **settings)
    winner, other = (to_the_contest(session.link(number)) for number in (1, 2))
    winner.submit(choice=0)
    other.submit(choice=100)
    winner.wait_for("Feedback").submit()
    session.act("model", 1, model="baseline:nash")
    for _ in range(2):
        other.wait_for("Feedback").submit().submit(choice=100)
    other.wait_for("Feedback").submit().wait_for("Payment")
    assert session.payments()[0]["total"] == "8.00"
    assert "£8.00" in winner.reload().text
    own = [row for row in session.tidy("beauty_contest") if row["id_in_session"] == "1"]
    assert set(columns(own, "total_payment", "owed")) == {("8.00", "8.00")}


@pytest.mark.parametrize("app", ["ultimatum", "herding_market", "beauty_contest"])
def test_a_negative_fee_is_refused(server, app):
    assert "participation_fee" in server.try_to_create(app, 8, participation_fee=-5).text


def test_the_payment_list_names_its_session_and_currency(server):
    session = server.create("herding_market", 2, traders=2)
    Person(session.link(1))
    download = server.http.get(f"/llm_bots/llm_payments.csv?session_code={session.code}")
    assert session.code in download.headers["content-disposition"]
    assert columns(session.payments(), "currency") == [("GBP",)]
