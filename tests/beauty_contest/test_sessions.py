"""Sessions of machines under `otree test`, checked from their exports alone."""

from collections import Counter, defaultdict
from decimal import Decimal
from fractions import Fraction

from beauty_contest.export import COLUMNS
from llm_bots.export.tidy import LEADING, TRAILING
from tests.beauty_contest.stand_in import scripted_answer
from tests.support.loopback import Refusal

TIDY = "beauty_contest_custom"


def grouped(rows, *columns):
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[column] for column in columns)].append(row)
    return list(groups.values())


def of_task(rows, task, role="subject"):
    return [row for row in rows if (row["task"], row["role"]) == (str(task), role)]


def check_outcomes(rows):
    for row in rows:
        if row["target"]:
            own, *others = map(Fraction, [row["choice"], *row["other_choices"].split()])
            target = Fraction(row["p"]) * (own + sum(others)) / (len(others) + 1)
            assert float(row["target"]) == float(target)
            assert row["won"] == str(int(all(abs(own - target) <= abs(x - target) for x in others)))


def check_payments(run):
    points = {r["participant.code"]: r["participant.payoff"] for r in run.rows("all_apps_wide")}
    for own in grouped([r for r in run.rows(TIDY) if r["role"] == "subject"], "participant_code"):
        earned = sum(Decimal(row["payoff"]) for row in own)
        assert earned == sum(Decimal(row["winnings"] or 0) for row in own if row["paid"] == "1")
        assert earned * 100 == Decimal(points[own[0]["participant_code"]])
        assert Decimal(own[0]["total_payment"]) == earned + 5


def test_the_papers_session_with_baselines(lab):
    run = lab.test("beauty_contest", 18, settings="seed=3")
    rows = run.rows(TIDY)
    assert list(rows[0]) == [*LEADING, *COLUMNS, *TRAILING]
    assert run.calls() == []
    assert {(row["decided_by"], row["model"]) for row in rows} == {
        ("baseline", "baseline:human_like")
    }
    assert {row["told"] for row in of_task(rows, 3)} == {"You play against 2 computer rules."}
    assert {row["opponents"] for row in of_task(rows, 1) + of_task(rows, 3)} == {"rules"}
    check_outcomes(rows)
    check_payments(run)

    groups = grouped(of_task(rows, 1), "scenario", "group")
    for members in groups:
        assert len(members) == int(members[0]["group_size"])
        assert sum(Decimal(row["winnings"]) for row in members) == 3
    assert len({frozenset(row["id_in_session"] for row in g) for g in groups}) > 25

    subjects = grouped([row for row in rows if row["role"] == "subject"], "participant_code")
    assert len(subjects) == 18
    for own in subjects:
        assert Counter(row["task"] for row in own) == {"1": 6, "2": 3, "3": 1, "4": 2, "5": 4}
        paid = [row for row in own if row["paid"] == "1"]
        assert Counter(row["task"] for row in paid) == {"1": 2, "2": 1, "3": 1, "4": 1, "5": 4}
        assert len({row["scenario"] for row in paid if row["task"] in "12"}) == 3
        assert own[0]["contest_order"] == ",".join(row["scenario"] for row in of_task(own, 1))
        chose_zero = any(r["choice"] == "0" for r in of_task(own, 1) if r["group_size"] == "2")
        assert own[0]["condition_a"] == str(int(chose_zero))
        assert own[0]["condition_b"] == of_task(own, 4)[1]["won"]
        conditions = [own[0][f"condition_{letter}"] for letter in "abc"]
        assert own[0]["high_ability"] == min(conditions)
    assert {own[0]["high_ability"] for own in subjects} == {"0", "1"}
    assert len({of_task(own, 4)[1]["other_choices"] for own in subjects}) == 18
    assert len({tuple(row["scenario"] for row in of_task(own, 5)) for own in subjects}) > 5

    for row in of_task(rows, 2):
        others = [
            max(1, -(-int(other["choice"]) // 5))
            for other in of_task(rows, 1)
            if other["scenario"] == row["scenario"]
            and other["id_in_session"] != row["id_in_session"]
        ]
        score = sum(min(int(row[f"tokens_{n}"]), others.count(n)) for n in range(1, 21))
        assert (row["num_tokens"], row["score"]) == ("17", str(score))
        assert row["won"] == str(int(score >= int(row["lottery_number"])))


def test_models_take_every_task_and_a_refusal_is_no_zero(lab, loopback):
    def answer(call):
        if call.model == "shy":
            return Refusal()
        return scripted_answer(call, choice=12 if call.model == "rival" else 30)

    loopback.answer = answer
    run = lab.test(
        "beauty_contest",
        4,
        model="openai:a,anthropic:b,openai:c,openai:shy",
        settings="seed=1 contests=G2P2/3,G3P4/3 predicted_contests=G2P2/3 paid_contests=1 "
        "opponent_models=anthropic:rival,openai:shy tasks=3,1,2,4,5 llm_dealing=listed",
    )
    rows = run.rows(TIDY)
    check_outcomes(rows)
    check_payments(run)
    shy = [row for row in rows if row["id_in_session"] == "4"]
    assert {(r["decided_by"], r["missing_reason"], r["choice"], r["payoff"]) for r in shy} == {
        ("missing", "refused", "", "0.00")
    }
    assert (shy[0]["quiz_1_attempts"], shy[0]["quiz_1_passed"]) == ("3", "0")
    assert shy[0]["high_ability"] == ""
    others = [row for row in rows if row["id_in_session"] in "123"]
    assert {(r["decided_by"], r["quiz_1_passed"], r["quiz_2_passed"]) for r in others} == {
        ("llm", "1", "1")
    }
    assert {row["average"] for row in of_task(others, 1)} == {"30.0"}
    pairs = [row for row in of_task(others, 1) if row["scenario"] == "G2P2/3"]
    assert sorted((r["num_choices"], r["num_borrowed"]) for r in pairs) == [
        *[("2", "0")] * 2,
        ("2", "1"),
    ]
    assert {(row["num_tokens"], row["score"]) for row in of_task(others, 2)} == {("2", "2")}
    assert {(r["other_choices"], r["task_position"]) for r in of_task(others, 3)} == {("12", "1")}
    assert all(row["motive"] for row in of_task(others, 3))

    [asked] = [call for call in loopback.calls if call.model == "rival"]
    assert "anonymous" in asked.text
    assert not any(word in asked.text for word in ("model", "person", "Task"))
    seen = "\n".join(call.text for call in loopback.calls if call.model == "a")
    assert "the AI language model rival and the AI language model shy" in seen
    assert "Your payment" not in seen

    # The export is a recording: the next session meets the same answer and asks nobody.
    reuse = f"tasks=3 model_contests=G3P2/3 opponent_answers='{run.folder / TIDY}.csv'"
    too_few = lab.test("beauty_contest", 2, settings=reuse, succeeds=False)
    assert "needs 2 recorded answers, and there are 1" in too_few.output


def test_live_opponents_answer_for_each_subject_and_can_be_told_the_truth(lab, loopback):
    numbers = iter(range(10, 100, 10))
    loopback.answer = lambda call: scripted_answer(call, choice=next(numbers))
    settings = (
        "tasks=3 opponent_answers=live opponents_told=truth opponent_models=openai:a,openai:b"
        " llm_dealing=listed"
    )
    run = lab.test("beauty_contest", 2, settings=settings)
    rows = run.rows(TIDY)
    faced = [number for row in of_task(rows, 3) for number in row["other_choices"].split()]
    assert sorted(faced) == ["10", "20", "30", "40"]
    assert faced == [row["choice"] for row in of_task(rows, 3, "opponent")]
    told = next(call.text for call in loopback.calls if call.model == "a")
    assert "a participant who is a computer rule" in told
    assert "also play against the AI language model b." in told

    settings = f"tasks=3 opponent_answers='{run.folder / TIDY}.csv'"
    again = lab.test("beauty_contest", 2, settings=settings)
    assert [row["other_choices"].split() for row in again.rows(TIDY)] == [faced[:2]] * 2
    assert len(loopback.calls) == 4


def test_repeated_play_with_decimals_follows_the_feedback_and_the_seed(lab):
    settings = "seed=5 contests=G2P2/3 rounds=3 decimals=2 matching=strangers"
    model = "baseline:level_1,baseline:level_1,baseline:uniform"
    run, again = (
        lab.test("beauty_contest_repeated", 5, settings=settings, model=model) for _ in range(2)
    )
    rows = run.rows(TIDY)
    check_outcomes(rows)
    check_payments(run)
    assert Counter(row["group_size"] for row in rows) == {"2": 6, "3": 9}
    assert {row["paid"] for row in rows} == {"1"}
    first, second, _ = [row for row in rows if row["id_in_session"] == "1"]
    assert first["choice"] == "33.33"
    assert abs(float(second["choice"]) - float(first["target"])) < 0.006

    def played(run):
        return [[row[c] for c in ("group", "choice", "payoff")] for row in run.rows(TIDY)]

    assert played(run) == played(again)
