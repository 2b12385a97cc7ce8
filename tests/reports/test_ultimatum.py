import numpy as np
import pytest
from pytest import approx
from scipy.stats import wasserstein_distance

from llm_bots import LabError
from llm_bots.reporting.benchmarks import read_benchmarks
from tests.reports.planted import only, proposer, responder, write
from ultimatum import analysis


@pytest.fixture
def load(tmp_path):
    return lambda rows: analysis.load(write(tmp_path / "u.csv", rows))


def test_the_human_figures_are_those_of_the_moblab_sample(load):
    rows = load([proposer(50)])
    offers, lines = analysis.offers(rows).iloc[-1], analysis.acceptance(rows).iloc[-1]
    assert (offers["n"], offers["median"], offers["mean"]) == (5993, 49, approx(44.2595, abs=1e-4))
    assert list(lines[["slope_below_50", "slope_from_50"]]) == approx(
        [0.012976, 0.001658], abs=2e-6
    )
    heights = lines[["at_50_from_below", "at_50", "jump"]]
    assert list(heights) == approx([0.6965, 0.9251, 0.2286], abs=1e-4)


def test_the_regression_finds_a_planted_jump(load):
    accepted_of_ten = {10: 1, 30: 3, 50: 8, 70: 9}
    rows = load([responder(x, int(n < k)) for x, k in accepted_of_ten.items() for n in range(10)])
    fit = analysis.acceptance(rows).iloc[0]
    assert list(fit[["slope_below_50", "slope_from_50", "jump"]]) == approx([0.01, 0.005, 0.3])
    assert fit["jump_low"] < 0.3 < fit["jump_high"]
    assert list(analysis.acceptance_by_offer(rows)["percent_accepted"]) == approx([10, 30, 80, 90])


@pytest.mark.parametrize("offers", [[30], [30, 30, 50], [50, 60]])
def test_no_jump_is_stated_without_a_line_below_50(load, offers):
    rows = load([responder(offer, 1) for offer in offers])
    assert np.isnan(analysis.acceptance(rows).iloc[0]["jump"])
    assert len(analysis.acceptance_lines(rows)) == 1


def test_distances(load):
    made, people = [10, 40, 40, 70], analysis.human_sample()
    rows = load([*map(proposer, made), responder(10, 0), responder(50, 1)])
    table = analysis.distances(rows)
    gap = 50 * (0.1972 + 1 - 0.9196)
    expected = [wasserstein_distance(made, range(101), None, people.counts), 40, gap, 50]
    assert list(table["value"]) == approx(expected)
    assert 10 <= table["low"][1] < 40 < table["high"][1] <= 70
    assert table.equals(analysis.distances(rows))


def test_missing_decisions_stand_ins_and_rules_stay_out_of_a_models_figures(load):
    rows = load(
        [
            proposer(40),
            proposer("", decided_by="missing", seat="llm", missing_reason="refused"),
            proposer(0, model="planted:b", fallback="refused", llm_model="planted:a"),
            proposer(0, decided_by="baseline", model="baseline:equilibrium"),
        ]
    )
    offers = analysis.offers(rows)
    assert list(offers["who"][:2]) == ["Rule: equilibrium", "planted:a"]
    assert list(only(offers, who="planted:a")[["n", "mean"]]) == [1, 40]
    counts = only(analysis.decision_counts(rows), who="planted:a")
    assert list(counts[["used", "missing", "by_stand_in", "why_missing"]]) == [1, 1, 1, "refused 1"]


@pytest.mark.parametrize(("matching", "clusters"), [("partners", 2), ("strangers", 1)])
def test_repeated_play_is_clustered(load, matching, clusters):
    design = dict(agents="", rounds=2, matching=matching)
    rows = load(
        [proposer(10 * g, group=g, round_number=r, **design) for g in (1, 2) for r in (1, 2)]
    )
    assert analysis.offers(rows)["clusters"][0] == clusters


def test_a_users_own_sample_takes_the_place_of_ours(tmp_path, load):
    path = tmp_path / "own.csv"
    text = "app;source;condition;measure;value\nultimatum;Lab;30;count;5\n"
    path.write_text(text + "ultimatum;Lab;30;share_accepting;0,5\n")
    people = analysis.human_sample(read_benchmarks(path))
    assert analysis.distances(load([proposer(40)]), people)["value"][0] == approx(10)
    path.write_text(text)
    with pytest.raises(LabError, match="both count and share_accepting"):
        analysis.human_sample(read_benchmarks(path))


def test_exact_probabilities_take_the_place_of_the_draws(load):
    spread = dict(probabilities='{"20": 0.25, "50": 0.5, "80": 0.25}')
    rows = [proposer(20, **spread), proposer(20, **spread)]
    rows += [responder(30, 0, probabilities='{"1": 0.4, "0": 0.6}'), responder(30, 1)]
    rows += [responder(50, 0, strategy_method=1, **spread)]
    offers = analysis.offers(rows := load(rows)).iloc[0]
    assert list(offers[["mean", "median", "sd", "percent_at_50"]]) == approx([50, 50, 450**0.5, 50])
    assert np.isnan(offers["low"])
    assert sorted(analysis.acceptance_by_offer(rows)["percent_accepted"]) == approx([70, 75])
    people = analysis.human_sample().counts
    distance = wasserstein_distance([20, 50, 80], range(101), [1, 2, 1], people)
    assert analysis.distances(rows).iloc[0]["value"] == approx(distance)


@pytest.mark.parametrize("cell", ['{"20": 0.5}', '{"20": 2, "30": -1}', "[1]", '{"20": 0,5}'])
def test_damaged_probabilities_are_refused(load, cell):
    with pytest.raises(LabError, match="add up to 1"):
        analysis.offers(load([proposer(20, probabilities=cell)]))
