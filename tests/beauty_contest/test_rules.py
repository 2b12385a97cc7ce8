import csv
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beauty_contest import draws, quiz, rules
from tests.support.needs import ROOT, reference_file

TWO_THIRDS = Fraction(2, 3)
numbers = st.integers(0, 100)
fractions = st.builds(Fraction, st.integers(1, 13), st.integers(1, 10))
seeds = st.integers(0, 10**6).map(Random)
SIX = ["a", "b", "c", "d", "e", "f"]


def tokens(**counts):
    """tokens(b21=4) puts four tokens on the bin that holds 21."""
    return rules.count_in_bins(int(name[1:]) for name, n in counts.items() for _ in range(n))


def test_the_rules_load_without_otree():
    modules = ", ".join(f"beauty_contest.{m}" for m in ("rules", "draws", "config"))
    code = f"import sys, {modules}; print('otree' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"False"


@given(st.lists(numbers | st.integers(0, 4), min_size=1, max_size=12), fractions)
def test_winners_are_those_whom_nobody_beats(choices, p):
    def distance(choice):  # in whole numbers, scaled up
        return abs(choice * len(choices) * p.denominator - p.numerator * sum(choices))

    unbeaten = [
        place
        for place, choice in enumerate(choices)
        if all(distance(choice) <= distance(other) for other in choices)
    ]
    assert list(rules.outcome(choices, p).winners) == unbeaten


@pytest.mark.parametrize(
    ("choices", "p", "winners"),
    [
        ([0, 0, 0], TWO_THIRDS, (0, 1, 2)),
        ([10, 30, 50], TWO_THIRDS, (0, 1)),
        ([0.1, 0.3, 0.5], TWO_THIRDS, (0, 1)),  # floats would break this tie
        ([40, 60], Fraction(4, 3), (1,)),
        ([40, 60], Fraction(1), (0, 1)),
    ],
)
def test_ties_are_exact(choices, p, winners):
    assert rules.outcome(choices, p).winners == winners


@given(numbers, numbers, fractions.filter(lambda p: p < 1))
def test_zero_is_weakly_dominant_with_two_players_and_p_under_one(own, other, p):
    def share(choice, against):
        winners = rules.outcome([choice, against], p).winners
        return Fraction(0 in winners, len(winners))

    assert share(0, other) >= share(own, other)
    assert own == 0 or share(0, own) > share(own, own)


def test_the_financial_times_contest():
    with reference_file("beauty_bosch2002.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["pool"] == "financial_times"]
    entries = [float(row["choice"]) for row in rows for _ in range(int(row["count"]))]
    result = rules.outcome(entries, TWO_THIRDS)
    assert (len(entries), round(float(result.target), 4)) == (1468, 12.6035)
    assert [entries[place] for place in result.winners] == [13] * 31


@given(st.integers(0, 1000), st.integers(1, 400), seeds)
def test_shares_add_up_to_the_prize_and_differ_by_a_penny_at_most(prize, count, rng):
    shares = list(rules.split_prize(prize, range(count), rng).values())
    assert (sum(shares), len(shares)) == (prize, count)
    assert max(shares) - min(shares) <= 1


@given(st.lists(numbers, min_size=1, max_size=8), fractions.filter(lambda p: p < 2))
def test_a_contest_against_known_numbers_can_always_be_won(others, p):
    assert 0 in rules.outcome([rules.best_response(others, p), *others], p).winners


@pytest.mark.parametrize(
    ("actual", "score"),
    [(tokens(b21=4, b66=13), 17), (tokens(b21=13, b66=4), 8), (tokens(b31=17), 0)],
)
def test_the_papers_worked_scores(actual, score):
    assert rules.prediction_score(tokens(b21=4, b66=13), actual) == score
    assert sum(rules.wins_lottery(score, drawn) for drawn in range(1, 18)) == score


def test_every_number_is_in_the_bin_that_is_labelled_with_it():
    for number in range(101):
        low, high = rules.bin_limits(rules.bin_of(number))
        assert low <= number <= high
    labels = [rules.bin_label(rules.bin_of(number)) for number in (0, 5, 5.01, 100)]
    assert labels == ["0–5", "0–5", "6–10", "96–100"]


@given(st.integers(1, 5), st.sets(st.sampled_from(SIX), min_size=1), seeds)
def test_a_prediction_is_never_paid_for_a_paid_choice(num_paid, predicted, rng):
    paid, prediction = rules.draw_paid(SIX, num_paid, predicted, rng)
    assert len(paid) == num_paid
    assert prediction in predicted - {SIX[place] for place in paid}


def test_in_the_papers_draw_every_choice_and_every_prediction_is_as_likely_as_the_next():
    rng = Random(1)
    draws = [rules.draw_paid(SIX, 2, SIX[:3], rng) for _ in range(9000)]
    choices = Counter(place for paid, _ in draws for place in paid)
    predictions = Counter(prediction for _, prediction in draws)
    assert [*choices.values(), *predictions.values()] == pytest.approx([3000] * 9, rel=0.05)


def test_a_draw_that_cannot_succeed_is_refused():
    with pytest.raises(ValueError, match="no prediction"):
        rules.draw_paid(SIX, 6, ["a"], Random(1))


@given(st.integers(0, 40), st.integers(2, 12), seeds)
def test_everyone_is_matched_once_in_a_group_of_the_stated_size(count, size, rng):
    matches = draws.draw_matches(range(count), size, rng)
    assert sorted(member for match in matches for member in match.members) == list(range(count))
    for match in matches:
        assert len({*match.members, *match.borrowed}) == min(size, count)
    assert not any(match.borrowed for match in matches[:-1])


@given(st.integers(2, 40), st.integers(2, 12), seeds)
def test_with_feedback_a_remainder_is_spread_over_the_groups(count, size, rng):
    groups = draws.draw_groups(range(count), size, rng)
    sizes = list(map(len, groups))
    assert sorted(member for group in groups for member in group) == list(range(count))
    assert min(size, count) <= min(sizes) <= max(sizes) <= min(sizes) + 1
    assert count % size or set(sizes) == {size}


@given(st.integers(1, 30), seeds)
def test_a_quiz_always_has_one_right_answer(num_tokens, rng):
    question = quiz.contest_question(rng)
    assert rules.outcome(question.choices, TWO_THIRDS).winners == ("XYZ".index(question.winner),)
    asked = quiz.prediction_questions(num_tokens, rng)
    assert sum(asked.predicted) == sum(asked.actual) == num_tokens


def test_the_reflection_answers_are_the_papers():
    assert [question.answer for question in quiz.REFLECTION.values()] == [2, 8, 29, 20]


@pytest.mark.parametrize(
    ("choices", "met"),
    [([0, 40], True), ([None, 0], True), ([1, 40], False), ([None, 40], None), ([], None)],
)
def test_condition_a(choices, met):
    assert rules.condition_a(choices) is met


@pytest.mark.parametrize(
    ("choice", "predicted", "zeros", "met"),
    [
        (0, tokens(b0=17), 17, True),
        (0, tokens(b0=17), None, True),
        (20, tokens(b21=17), None, True),
        (25, tokens(b21=17), None, True),
        (26, tokens(b21=1, b66=16), None, False),
        (1, tokens(b0=3, b21=14), 3, False),  # the subject of the paper's footnote 10
        (1, tokens(b0=3, b21=14), 0, True),
        (1, tokens(b0=3, b21=14), None, None),
        (None, tokens(b21=17), None, None),
        (0, None, None, None),
    ],
)
def test_condition_c(choice, predicted, zeros, met):
    assert rules.condition_c(choice, predicted, zeros) is met


def test_high_ability_needs_all_three_and_is_unknown_only_if_none_failed():
    cases = [[True] * 3, [True, None, True], [False, None, True]]
    assert list(map(rules.all_met, cases)) == [True, None, False]
