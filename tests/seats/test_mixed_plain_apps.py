"""People and models together in apps with no line written for models."""

import sqlite3
from contextlib import closing

import httpx
import pytest

from tests.seats.test_on_a_server import advance
from tests.support.answers import by_field, columns
from tests.support.lab import Lab, wait_until
from tests.support.person import Person
from tests.support.sockets import close_tab

MODEL = "openai:stand-in"
# Turns down some of the groups that it is offered.
OWN_METHOD = """

def group_by_arrival_time_method(subsession, waiting):
    numbers = [player.participant.id_in_session for player in waiting]
    if len(waiting) == 3 and sum(numbers) % subsession.session.config["divisor"] == 0:
        return waiting
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    for app in ("plain", "matched", "legacy", "timed"):
        lab.add_app(app)
    lab.add_app("by_arrival", 6, divisor=2)
    with (lab.folder / "by_arrival/__init__.py").open("a") as source:
        source.write(OWN_METHOD)
    with lab.server(env=provider.env) as server:
        yield server


def groups_of(session, app, *names):
    groups = {}
    for row in session.per_app(app):
        groups.setdefault(row["group.id_in_subsession"], set()).add(tuple(map(row.get, names)))
    return list(groups.values())


@pytest.mark.parametrize(
    ("seats", "machines_roles"),
    [("role:Seller", ["Seller", "Seller"]), ("per-group:1", ["Buyer", "Seller"])],
)
def test_groups_that_form_by_arrival_have_the_mix_that_was_set(server, seats, machines_roles):
    session = server.create("matched", 4, llm_seats=seats, llm_model=MODEL)
    for _ in range(2):
        person = Person(session.join_url).wait_for("Bid")
        assert "In your group at the moment, the other participant is an AI" in person.text
        person.submit(price=1)
    session.wait_for_decisions(4)
    groups = groups_of(session, "matched", "player.decided_by", "player.role")
    assert [{kind for kind, _ in group} for group in groups] == [{"human", "llm"}] * 2
    assert sorted(dict(group)["llm"] for group in groups) == machines_roles


def test_an_apps_own_way_of_grouping_chooses_among_the_groups_with_that_mix(server):
    session = server.create("by_arrival", 6, llm_seats="per-group:2", llm_model=MODEL)
    Person(session.join_url).wait_for("Work").submit(effort=1)
    session.wait_for_decisions(3)
    made = columns(session.decisions(), "decided_by", "id_in_session")
    assert sorted(kind for kind, _ in made) == ["human", "llm", "llm"]
    assert sum(int(number) for _, number in made) % 2 == 0


def test_no_group_forms_round_a_closed_tab_and_no_call_is_bought(server):
    session = server.create("by_arrival", 6, llm_seats="per-group:1", llm_model=MODEL, divisor=1)
    gone = Person(session.join_url)
    close_tab(server, gone.response.text)
    stays = Person(session.join_url)
    assert (stays.reload().page, session.calls()) == ("Match", [])
    assert (Person(session.join_url).page, stays.reload().page) == ("Work", "Work")
    assert gone.reload().page == "Match"


def test_a_role_that_the_app_deals_on_arrival_cannot_be_named(server):
    response = server.try_to_create("by_arrival", 6, llm_seats="role:Boss")
    assert "by_arrival groups by arrival and deals its own roles" in response.text


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"llm_model": MODEL}, "The other participant is an AI language model. What a computer"),
        ({"llm_model": "baseline:random"}, "The other participant is a computer rule."),
        ({"llm_disclosure": "possible"}, "The other participant may be a person, an AI"),
        ({"llm_disclosure": "end", "llm_allow_withholding": True}, None),
        ({"llm_seats": "none"}, None),
        ({"llm_seats": "none", "llm_replace_after": 600}, "If a person stops responding"),
    ],
)
def test_people_are_told_who_they_face_with_no_page_changed(server, settings, told):
    person = Person(server.create("plain", 2, **{"llm_seats": "2"} | settings).join_url)
    assert told in person.text if told else "who-you-face" not in person.response.text


def test_a_game_that_tells_them_itself_gets_no_notice(server):
    person = Person(server.create("ultimatum", 2, llm_seats="2").join_url)
    assert "is a computer rule" in person.text
    assert "who-you-face" not in person.response.text


@pytest.mark.parametrize("info", ["same", "nothing"])
def test_a_model_is_told_what_people_are_unless_that_is_switched_off(server, info):
    session = server.create("plain", 2, llm_seats="1", llm_model=MODEL, llm_partner_info=info)
    Person(session.join_url)
    [call] = wait_until(session.calls, "the model's call")
    assert ("The other participant is a person." in str(call["messages"])) == (info == "same")


def test_the_notice_stays_true_when_an_app_regroups(server):
    session = server.create("legacy", 4, llm_seats="3-4", llm_model=MODEL)
    people = [Person(session.join_url), Person(session.join_url)]
    told = []
    for _ in range(2):
        waiting = list(people)
        while waiting:
            person = waiting.pop(0).reload()
            if person.page == "Outcome":
                told.append((person.code, person.text))
                person.submit(happy=True)
            else:
                waiting.append(person.submit(price=3) if person.page == "SetPrice" else person)
    session.wait_for_decisions(12)
    rows = session.per_app("legacy")
    for place, (code, text) in enumerate(told):
        now = [row for row in rows if row["subsession.round_number"] == str(place // 2 + 1)]
        [own] = [row["group.id_in_subsession"] for row in now if row["participant.code"] == code]
        kinds = {row["player.decided_by"] for row in now if row["group.id_in_subsession"] == own}
        partner = "an AI language model" if "llm" in kinds else "a person"
        assert "Of the other 3 participants, 1 is a person and 2 are AI language models." in text
        assert f"In your group at the moment, the other participant is {partner}." in text


def test_a_model_can_choose_not_to_press_and_a_persons_timeout_stays_one(server, provider):
    provider.answer = by_field(steps_in={"steps_in": "Press nothing until the time is up"})
    session = server.create("timed", 3, llm_seats="3", llm_model=MODEL)
    stays = Person(session.join_url).submit(timeout_happened="1")  # as its timer's script does
    Person(session.join_url)
    session.wait_for_decisions(3)
    assert columns(session.per_app("timed"), "player.decided_by", "player.steps_in") == [
        *[("missing", "")] * 2,
        ("llm", "0"),
    ]

    def model():
        return session.state()["seats"][2]["state"]

    wait_until(lambda: model() == "finished", "the page without a button")
    assert session.per_app("timed")[2]["player.rested"] == "1"
    advance(server, session, 3)
    assert columns(session.wait_for_decisions(4), "page", "decided_by")[-1] == ("Survey", "llm")
    assert "Who you were with" not in stays.wait_for("Listen").text
    advance(server, session, 1)
    assert "Who you were with" in stays.wait_for("Survey").submit(age=30).text


def test_a_long_call_log_arrives_whole_or_visibly_fails(server):
    session = server.create("matched", 2, llm_seats="all", llm_model=MODEL)
    session.wait_for_decisions(2)

    def change(script):
        with closing(sqlite3.connect(server.lab.folder / "db.sqlite3", timeout=60)) as database:
            database.executescript(script)

    change(f"""
        CREATE TEMP TABLE copies AS
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
        SELECT c.* FROM llm_bots_call_log c, n WHERE session_code = '{session.code}';
        UPDATE copies SET attempt = rowid + 1, id = rowid;
        INSERT INTO llm_bots_call_log SELECT * FROM copies;
    """)
    assert len({(call["participant_code"], call["attempt"]) for call in session.calls()}) == 1002
    change("UPDATE llm_bots_call_log SET messages = '{broken' WHERE attempt = 1000")
    with pytest.raises(httpx.RemoteProtocolError):
        session.calls()
