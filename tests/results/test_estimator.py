"""The one estimator, against R's clubSandwich. The rows are random numbers, and nobody's data.

The expected figures are from clubSandwich 0.5.8, by `linear_contrast(lm(...), vcov = "CR2",
cluster = cluster, contrasts = ..., test = "Satterthwaite")`.
"""

import math

import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from llm_bots.reporting.intervals import mean_interval
from llm_lab.analysis.inference import CONTROL, contrast
from ultimatum.analysis.tables import Piecewise

COLUMNS = {
    "cluster": "0 1 1 2 2 3 3 3 4 4 4 4 5 5 5 5 5 5 6 6 7 7 7 7",
    "y": "13 17 1 18 11 13 15 8 23 5 9 11 16 13 7 5 5 5 8 25 10 20 22 11",
    "treated": "0 0 0 1 0 1 1 1 0 0 1 0 1 1 1 0 1 1 1 0 0 1 0 0",
    "stratum": "0 1 0 1 0 0 1 1 1 1 0 0 1 1 1 0 0 1 0 0 1 0 1 0",
    "offer": "30 60 20 30 10 20 20 50 50 40 20 60 60 20 10 30 20 60 40 40 30 40 70 20",
    "accepted": "1 0 0 1 1 0 1 1 0 0 1 1 1 0 0 1 0 1 1 0 0 1 0 1",
}
ROWS = pd.DataFrame({name: cells.split() for name, cells in COLUMNS.items()}).astype(int)


@pytest.mark.parametrize(
    ("strata", "expected"),
    [
        (None, [12.125, 8.762351453, 15.487648547]),
        (ROWS["stratum"], [12.125, 8.427806565, 15.822193435]),
    ],
)
def test_a_mean_and_an_average_of_means_are_those_of_clubsandwich(strata, expected):
    found = mean_interval(ROWS["y"], ROWS["cluster"], strata=strata)
    assert [found["mean"], found["low"], found["high"]] == approx(expected)


def test_an_effect_is_that_of_clubsandwich():
    effect = contrast(ROWS)
    found = [effect.value, effect.cells()["se"], effect.df]
    assert found == approx([-1.842857143, 1.871432545, 4.947605844])


@pytest.mark.parametrize(
    ("controls", "expected"),
    [
        ({"offer": ROWS["offer"]}, [-0.8894588512, 2.167844719, 5.091824065]),
        (
            {"offer": ROWS["offer"], "own": ROWS["cluster"].astype(str)},
            [0.101663586, 3.719930778, 3.721724299],
        ),
    ],
)
def test_an_effect_with_controls_is_that_of_clubsandwich(controls, expected):
    effect = contrast(ROWS.assign(**{CONTROL + name: each for name, each in controls.items()}))
    assert [effect.value, effect.cells()["se"], effect.df] == approx(expected)


def test_the_ultimatums_jump_is_that_of_clubsandwich():
    found = Piecewise.of_responses(ROWS).summary()
    jump = [found["jump"], found["jump_low"], found["jump_high"]]
    assert jump == approx([0.06496350365, -0.67324471175, 0.80317171905])


def test_equal_clusters_give_students_interval_of_their_means():
    clusters = pd.Series(ROWS.index // 4)
    expected = stats.ttest_1samp(ROWS["y"].groupby(clusters).mean(), 0).confidence_interval()
    found = mean_interval(ROWS["y"], clusters)
    assert [found["low"], found["high"]] == approx(list(expected))


def test_a_figure_that_rests_on_one_cluster_has_no_interval():
    assert math.isnan(mean_interval(ROWS["y"], ROWS["cluster"], strata=ROWS["cluster"] == 5)["low"])
    from_40_up = ROWS[ROWS["offer"] >= 40]
    found = Piecewise.of_responses(pd.concat([ROWS[:1], from_40_up])).summary()
    assert not math.isnan(found["jump"]) and math.isnan(found["jump_low"])
