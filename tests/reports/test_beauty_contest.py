import pytest
from pytest import approx

from beauty_contest import analysis
from tests.reports.planted import guess, only, write


@pytest.fixture
def load(tmp_path):
    return lambda rows: analysis.load(write(tmp_path / "b.csv", rows))


@pytest.fixture
def six_subjects(load):
    rows = [guess(9, 3, 99, role="opponent"), guess(8, 1, "", decided_by="missing")]
    for n, (first, third) in enumerate([(10, 0), (20, 0), (33, 30), (44, 40), (55, 50), (66, 60)]):
        about = dict(high_ability=int(n < 2), position=1 if n == 5 else 2)
        rows += [guess(n, 1, first, **about), guess(n, 3, third, **about)]
    return load(rows)


def test_choices_and_differences(six_subjects):
    third = only(analysis.choices(six_subjects), task=3)
    shown = third[["n", "mean", "median", "percent_zeros", "mean_without_zeros"]]
    assert list(shown) == approx([6, 30, 35, 100 / 3, 45])
    change = analysis.differences(six_subjects).iloc[0]
    assert list(change[["n", "mean", "percent_lower", "mean_fall"]]) == approx([6, -8, 100, 8])


@pytest.mark.parametrize(
    ("cut", "measure", "n", "p_value"),
    [
        # With k changes of one sign, the exact two-sided p is 2 / 2**k.
        ("all", "choice", 6, 2 / 64),
        ("all", "percent_zeros", 6, 2 / 4),
        ("no zero in either task", "choice", 4, 2 / 16),
        ("contest not first in Task 1", "choice", 5, 2 / 32),
        # U = 8 against a mean of 4 and a tied variance of 3.2, so z = 3.5 / sqrt(3.2).
        ("by ability", "percent_zeros", 2, 0.0504),
    ],
)
def test_the_tests(six_subjects, cut, measure, n, p_value):
    result = only(analysis.tests(six_subjects), cut=cut, measure=measure)
    assert (result["n_a"], result["p_value"]) == (n, approx(p_value, abs=1e-4))


def test_the_sample_and_the_venn_diagram(load):
    conditions = [(1, 1, 1), (1, 1, 0), (0, 1, 0), (0, 1, 0), (0, 0, 0), (1, "", 1)]
    rows = load(
        guess(n, 1, 5, condition_a=a, condition_b=b, condition_c=c)
        | dict(total_payment=5 + n, quiz_1_passed=n % 2)
        for n, (a, b, c) in enumerate(conditions)
    )
    regions = ["classified", "high_ability", "only_AB", "only_B", "only_AC", "none"]
    assert list(analysis.ability(rows).iloc[0][regions]) == [5, 1, 1, 2, 0, 1]
    facts = analysis.sample(rows).iloc[0][["subjects", "mean_earnings", "percent_passed_quiz_1"]]
    assert list(facts) == [6, 7.5, 50]


def test_learning_between_contests(load):
    rows = load(
        guess(n, 1, choice, scenario, position=place, round_number=place)
        for n, chosen in enumerate([(0, 0), (30, 0), (30, 0), (20, 8)])
        for place, scenario, choice in zip((1, 2), ("G2P2/3", "G2P1/2"), chosen, strict=True)
    )
    assert list(analysis.learning(rows)["mean"]) == [20, 2]
    assert list(analysis.zeros_in_pairs(rows).iloc[0, 2:]) == [1, 2, 0, 1]


def test_repeated_rounds_are_clustered_by_group(load):
    design = dict(feedback=1, matching="partners", contests="G3P2/3")
    rows = load(
        guess(n, 1, 60 / r + n, repetition=r, round_number=r, group=n // 3, **design)
        for n in range(6)
        for r in (1, 2)
    )
    table = analysis.rounds(rows)
    assert (list(table["mean"]), list(table["clusters"])) == ([62.5, 32.5], [2, 2])
