"""Planted effects go from play to table. `benchmarks/planted` has more designs, and true nulls."""

import pytest

from benchmarks.planted.comparing import compare, computed, reported
from benchmarks.planted.designs import DESIGNS, PLANTED
from benchmarks.planted.expected import expected_effects
from benchmarks.planted.formula import Formula
from benchmarks.planted.playing import play

#: With this seed, a session's first reply is among the unreadable ones.
SEED = 1001


def played(lab, design):
    data, record = play(lab, Formula(design, seed=SEED, nulls=0))
    expected = expected_effects(record, design, list(PLANTED))
    assert ((expected["estimate"] - expected["outcome"].map(PLANTED)).abs() < 4 * expected.se).all()
    return data, expected


@pytest.mark.parametrize("name", ["personas", "mixed", "help", "missing"])
def test_each_effect_equals_the_one_that_is_worked_out_apart(lab, name):
    data, expected = played(lab, DESIGNS[name])
    _, faults = compare(computed(data, DESIGNS[name], PLANTED), expected)
    assert faults == []


def test_the_written_report_has_the_effects_on_one_role(lab):
    data, expected = played(lab, DESIGNS["roles"])
    written = reported(lab, data, DESIGNS["roles"], PLANTED)
    assert compare(written, expected)[1] == []

    _, [wrong_error] = compare(written.assign(se=written["se"] + [0.001, 0, 0]), expected)
    _, [lacking_row] = compare(written[1:], expected)
    assert "se is" in wrong_error and "no such row" in lacking_row
