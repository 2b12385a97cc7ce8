"""The three games in a new lab, once a user has changed them."""

import re

import pytest

from llm_lab.cli import new, report
from tests.games import edits
from tests.games.edits import GAMES
from tests.support.answers import columns
from tests.support.lab import Lab, rows_of, wait_until
from tests.support.person import Person

HERDING_QUIZ = {
    "quiz_1": "I gain 80 lire",
    "quiz_2": "I lose 120 lire",
    "quiz_3": "My trade only",
    "quiz_4": "When the value is 0",
}
#: For each game: its settings, a person's answers by page, and words that their pages must have.
PLAYS = {
    "ultimatum": (
        dict(rounds=2, llm_model="baseline:equilibrium"),
        {
            "Quiz": dict(quiz_1="The Responder", quiz_2="The Proposer", quiz_3="The Responder"),
            "Offer": dict(offer=5),
        },
        {
            "Instructions": "rejected, the Proposer gets 0 coins and the Responder gets 20.",
            "QuizResults": "All your answers were right.",
            "Results": "You7 The other participant27",
            "Payment": "each$0.70 From earlier parts of the study$10.00 For taking part$5.00",
        },
    ),
    "herding_market": (
        dict(traders=2, periods=2, quiz=True, llm_model="baseline:bayesian"),
        {"Quiz": HERDING_QUIZ, "Trade": dict(action_1="buy", action_2="buy")},
        {
            "Instructions": "the value of the asset: 0 or 200, each equally likely.",
            "Quiz": "You buy at 120, and the value is 200.",
            "QuizResults": "All your answers were right.",
            "Trade": "The price is 100.00 lire.",
            "Payment": "From earlier parts of the study£1.00 Other earnings£0.07",
        },
    ),
    "beauty_contest": (
        dict(tasks="1", contests="G2P2/3", rounds=2, paid_contests="all", min_seconds=0)
        | dict(quiz=False, demographics=False, llm_model="baseline:level_1"),
        {"Consent": dict(consents="True"), "Contest": dict(choice=0)},
        {
            "ContestInstructions": "closest to a target wins £8.",
            "Payment": "round 2£8.00 From earlier parts of the study£1.00 Other earnings£0.07 "
            "Total so far£22.07",
        },
    ),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("unused"))
    lab.folder = tmp_path_factory.mktemp("lab")
    new.run(lab.folder)
    for game in GAMES:
        edits.add_a_survey(lab.folder, game)
        edits.export_its_field(lab.folder, game)
        edits.change_a_payoff(lab.folder, game)
        edits.use_otrees_idioms(lab.folder, game)
    edits.ask_more_and_less(lab.folder)
    edits.change_the_range(lab.folder)
    edits.add_apps_around(lab.folder)
    with lab.server() as server:
        yield server


def play_until(person, last, answers):
    """Gives each page's name, words and time limit, in order."""
    seen = []
    while True:
        wait_until(lambda: "oTree-Wait-Page" not in person.reload().response.headers)
        has_timer = "seconds_left" in person.response.text
        seen.append((person.page, person.text, person.seconds_left if has_timer else None))
        if person.page == last:
            return seen
        assert "otree-btn-next" in person.response.text, f"{person.page} has no button"
        if person.page == "Enjoyment" and "/numbers/" in str(person.response.url):
            assert "calculator.js" in person.response.text
        assert len(seen) < 40, person.text
        person.submit(**answers.get(person.page, {}))


@pytest.mark.parametrize("game", GAMES)
def test_a_changed_game_plays_as_its_files_say(server, game):
    settings, answers, words = PLAYS[game]
    session = server.create(game, 2, llm_seats="2", **settings)
    person = Person(session.link(1))
    seen = play_until(person, "Comment", answers | {"Enjoyment": dict(enjoyed=4)})

    names = [name for name, _, _ in seen]
    assert names[0] == "Gift" and names[-3:] == ["Enjoyment", "Payment", "Comment"]
    assert names.count("Enjoyment") == names.count("Comment") == 1
    for page, expected in words.items():
        assert expected in next(text for name, text, _ in seen if name == page)
    assert all("How sure?" in text for name, text, _ in seen if name in ("Trade", "Contest"))
    [limit] = [seconds for name, _, seconds in seen if name in ("Quiz", "Welcome")]
    assert 600 < limit <= 777

    assert "Round 2 of 2, gathered in 2." in person.text
    assert 'max="3"' in person.submit(stars=4).response.text
    assert "Not two." in person.submit(stars=2).text
    assert "The app after." in person.submit(stars=3).text

    own = [row for row in session.tidy(game) if row["id_in_session"] == "1"]
    assert columns(own, "round_number", "enjoyed") == [("1", ""), ("2", "4")]
    assert own[0].get("quiz_passed", "1") == "1"
    stars = session.text("/api/export_app_custom", app=game, function_name="custom_export_stars")
    assert "3" in [row["stars"] for row in rows_of(stars)]


@pytest.mark.parametrize("game", GAMES)
def test_someone_who_declines_sees_no_page_that_was_added(server, game):
    settings = PLAYS[game][0] | {"consent": True}
    person = Person(server.create(game, 2, llm_seats="2", **settings).link(1))
    person.submit().submit(consent="False", consents="False")
    assert person.page in ("Payment", "Declined")
    assert "otree-btn-next" not in person.response.text and "so far" not in person.text


def test_extra_seats_play_no_other_app(server):
    settings = dict(tasks="3", llm_seats="all", llm_model="baseline:level_1")
    session = server.create("beauty_contest", 2, **settings)
    wait_until(lambda: all(float(row["player.payoff"]) for row in session.per_app("after")))

    assert [row["participant.id_in_session"] for row in session.per_app("before")] == ["1", "2"]
    opponents = session.per_app("beauty_contest")[2:]
    assert [float(row["participant.payoff"]) for row in opponents] == [0, 0]


def test_a_report_follows_the_changed_rules_and_shows_no_people_of_the_original(server, tmp_path):
    alone = {
        "ultimatum": dict(llm_model="baseline:equilibrium"),
        "herding_market": dict(traders=2, periods=1, llm_model="baseline:bayesian"),
        "beauty_contest": dict(
            tasks="1", contests="G2P4/3", paid_contests="all", llm_model="baseline:nash"
        ),
    }
    for game, settings in alone.items():
        session = server.create(game, 2, llm_seats="all", **settings)
        wait_until(lambda: sum(bool(r["payoff"]) for r in session.tidy(game)) >= 2)  # noqa: B023
        export = session.text("/api/export_app_custom", app=game)
        (tmp_path / f"{game}.csv").write_bytes(export.encode())
    files, out = sorted(tmp_path.glob("*.csv")), tmp_path / "report"

    done = server.lab.run("llm-lab", "report", *files, "--out", out)
    assert done.returncode == 0, done.stdout

    def table(name):
        return rows_of((out / f"tables/{name}.csv").read_text("utf-8-sig"))

    page = re.sub('base64,[^"]*', "", (out / "report.html").read_text("utf-8"))
    assert page.count("from the original game, and are left out") == 3
    assert "part of 40 coins" in page and "Mei" not in page and "People:" not in page
    assert not (out / "tables/beauty_contest_people.csv").exists()
    assert [float(row["percent_at_20"]) for row in table("ultimatum_offers")] == [100]
    assert {float(row["value"]) for row in table("ultimatum_distances")} == {0}
    assert [float(row["mean"]) for row in table("herding_market_payoffs")] == [40]
    assert [float(row["mean"]) for row in table("beauty_contest_choices")] == [200]

    report.run(files, out=out)  # with the games as they are installed
    page = (out / "report.html").read_text("utf-8")
    assert all(f"played under {rules}" in page for rules in ("PIE=40", "LOW=0 HIGH=200", "HIGHEST"))
    assert not (out / "tables/ultimatum_offers.csv").exists()
