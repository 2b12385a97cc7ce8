"""People on a real server: those who decline, fail, leave, reload or type nonsense."""

import re

import pytest

from tests.beauty_contest.stand_in import quiz_winner
from tests.support.lab import Lab, wait_until
from tests.support.person import Person

SHORT = dict(contests="G3P2/3", paid_contests="1", min_seconds=0, demographics=False)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab")).server("serve") as server:
        yield server


def arrive(session, number):
    """Agrees, and reads the welcome and the first task's instructions."""
    return Person(session.link(number)).submit(consents="True").submit().submit()


def total(person):
    return re.search(r"Total\s*£([\d.]+)", person.wait_for("Payment").text)[1]


def cells(session, task, *columns):
    rows = [row for row in session.tidy("beauty_contest") if row["task"] == str(task)]
    return [tuple(row[column] for column in columns) for row in rows]


def tokens(**counts):
    return {f"tokens_{number}": 0 for number in range(1, 21)} | counts


def test_declining_or_failing_the_quiz_pays_the_fee_and_holds_up_nobody(server):
    session = server.create("beauty_contest", 4, tasks="1", **SHORT)
    decliner = Person(session.link(1)).submit(consents="False")
    assert (decliner.page, total(decliner)) == ("Payment", "5.00")

    failer, questions = arrive(session, 2), set()
    for attempt in (1, 2, 3):
        assert f"Attempt {attempt} of 3" in failer.text
        assert "checked" not in failer.response.text.partition("<form")[2].partition("</form")[0]
        numbers = tuple(re.findall(r"[XYZ]\d+", failer.text))
        assert tuple(re.findall(r"[XYZ]\d+", failer.reload().text)) == numbers
        questions.add(numbers)
        failer.submit(quiz_winner="X" if quiz_winner(failer.text) != "X" else "Y")
    assert len(questions) == 3
    assert "did not pass the quiz" in failer.text
    assert total(failer) == "5.00"

    low, high = (arrive(session, number) for number in (3, 4))
    for person, choice in ((low, 0), (high, 50)):
        person.submit(quiz_winner=quiz_winner(person.text))
        assert "group of 2" in person.text
        for nonsense in ("", "101", "-1", "2.5", "nan", "inf", '"><script>'):
            assert person.submit(choice=nonsense).page == "Contest"
        assert '"><script>' not in person.response.text
        person.submit(choice=choice)
    assert (total(low), total(high)) == ("8.00", "5.00")
    assert cells(session, 1, "status", "missing_reason", "choice", "average", "total_payment") == [
        ("declined", "declined", "", "", "5.00"),
        ("failed_quiz", "failed_quiz", "", "", "5.00"),
        ("finished", "", "0", "25.0", "8.00"),
        ("finished", "", "50", "25.0", "5.00"),
    ]


def test_failing_the_second_quiz_keeps_what_the_first_task_won(server):
    settings = SHORT | dict(contests="G2P1/2,G2P2/3", predicted_contests="G2P2/3", tasks="1,2")
    session = server.create(
        "beauty_contest", 2, llm_seats="2", llm_model="baseline:level_1", **settings
    )
    person = arrive(session, 1)
    person.submit(quiz_winner=quiz_winner(person.text)).submit(choice=0).submit(choice=0)
    person.wait_for("PredictionInstructions").submit().submit()
    for _ in range(3):
        person.submit(quiz_score=99, quiz_wins="True")
    assert total(person) == "8.00"
    assert cells(session, 2, "missing_reason", "quiz_2_passed")[0] == ("failed_quiz", "0")


def test_a_leaver_and_an_unused_link_time_out_and_get_no_token(server):
    clocks = dict(decision_seconds=5, reading_seconds=5, presence_seconds=1, arrival_seconds=1)
    settings = SHORT | dict(contests="G2P1/2,G2P2/3", predicted_contests="G2P2/3", tasks="1,2")
    settings |= dict(llm_seats="3,4", llm_model="baseline:level_1", shuffle_contests=False)
    session = server.create("beauty_contest", 4, quiz=False, **clocks, **settings)
    leaver = arrive(session, 1).submit(choice=0)
    assert leaver.page == "Contest"  # and here the browser is closed
    wait_until(lambda: ("",) not in cells(session, 1, "payoff"), "the settlement")
    assert cells(session, 1, "status", "missing_reason", "choice")[:4] == [
        ("absent", "", "0"),
        ("absent", "timeout", ""),
        *[("never_came", "no_consent", "")] * 2,
    ]
    assert cells(session, 1, "average")[5::2] == [("33.0",)] * 2
    assert (
        cells(session, 2, "num_tokens", "actual_counts")[2:]
        == [("1", " ".join("1" if number == 7 else "0" for number in range(1, 21)))] * 2
    )
    assert total(leaver) == "8.00"


def test_tokens_must_add_up_and_the_conditions_are_exported(server):
    settings = SHORT | dict(contests="G2P1/2,G2P2/3", predicted_contests="G2P2/3", tasks="1,2")
    session = server.create(
        "beauty_contest", 3, quiz=False, llm_seats="2,3", llm_model="baseline:nash", **settings
    )
    person = arrive(session, 1)
    assert "The other 2 participants are computer rules." in person.text
    person.submit(choice=1).submit(choice=1).wait_for("PredictionInstructions").submit().submit()
    assert "Yours add up to 3" in person.submit(**tokens(tokens_1=3)).text
    assert person.submit(**tokens(tokens_1=3, tokens_2=-1)).page == "Prediction"
    assert person.submit(**tokens(tokens_1=2)).submit(predicted_zeros=3).page == "Zeros"
    assert total(person.submit(predicted_zeros=2)) == "8.00"
    assert cells(session, 2, "score", "condition_a", "condition_b", "condition_c")[:2] == [
        ("2", "0", "", "0"),
        ("2", "1", "", "1"),
    ]


def test_a_reload_restarts_no_clock_and_redraws_no_number(server):
    def clock(person):
        return float(re.search(r"remainingTimeoutSeconds = ([\d.]+)", person.response.text)[1])

    def minimum(person):
        return int(re.search(r'data-seconds="(\d+)"', person.reload().response.text)[1])

    session = server.create("beauty_contest", 2, tasks="4,5,1", quiz=False, min_seconds=200)
    person = arrive(session, 1)
    known = re.search(r"They are: [\d, ]+", person.text)[0]
    assert known in person.reload().text
    person.submit(choice=1).submit(choice=1).submit()
    clocks = []
    for _ in range(4):
        clocks += [clock(person), clock(person.reload())]
        assert "nine digits" in person.submit(answer=10**30).text
        person.submit(answer=-10)
    assert clocks == sorted(set(clocks), reverse=True)
    assert clocks[0] <= 240

    assert "Please take your time" in person.submit().submit(choice=5).text
    wait_until(lambda: minimum(person) < 199, "the minimum time to run down")


def test_when_the_reflection_clock_ends_the_other_questions_are_missing(server):
    settings = dict(tasks="5", reflection_seconds=1, demographics=False, llm_seats="2")
    session = server.create("beauty_contest", 2, **settings)
    person = arrive(session, 1).submit(timeout_happened="1", answer=8)
    assert total(person) == "5.00"
    assert (
        cells(session, 5, "missing_reason", "answer", "correct", "status")[:4]
        == [("timeout", "", "", "finished")] * 4
    )


def test_in_repeated_play_a_missed_round_is_left_out_and_the_person_plays_on(server):
    settings = dict(contests="G3P2/3", rounds=2, quiz=False, demographics=False)
    settings |= dict(llm_seats="per-group:2", llm_model="baseline:level_1", decision_seconds=1)
    session = server.create("beauty_contest_repeated", 3, **settings)
    person = Person(session.join_url).submit(consents="True").submit().submit()
    assert person.submit(timeout_happened="1").page == "StillThere"
    assert "No decision was recorded" in person.submit().wait_for("Feedback").text
    assert "Average of the 2 numbers33" in person.text
    feedback = person.submit().submit(choice=13).wait_for("Feedback").text
    assert "Average of the 3 numbers19" in feedback
    assert total(person.submit()) == "8.00"
    machines = cells(session, 1, "seat", "repetition", "choice", "num_choices", "after_missing")
    assert {row[1:] for row in machines if row[0] == "baseline"} == {
        ("1", "33", "2", "0"),
        ("2", "22", "3", "1"),
    }


def test_the_papers_recorded_answers_are_named_and_shown_at_the_end(server):
    settings = dict(tasks="3", opponent_answers="paper", demographics=False, llm_seats="2")
    person = arrive(server.create("beauty_contest", 2, **settings), 1)
    assert "model ChatGPT 3.5 and the AI language model Claude 2" in person.text
    assert "50" not in person.text.partition("You are in a group")[2].partition("Your number")[0]
    assert total(person.submit(choice=29).submit(motive="A guess.")) == "8.00"
    assert "Number of the AI language model Claude 250" in person.text
