import pandas as pd
import pytest
from pytest import approx

from herding_market import analysis
from tests.reports.planted import only, trade, write


@pytest.fixture
def load(tmp_path):
    return lambda rows: analysis.load(write(tmp_path / "h.csv", rows))


def test_the_average_weighs_models_alike_and_leaves_out_rules_practice_and_missing(load):
    rows = load(
        [
            *[trade("buy", "sell")] * 3,
            trade("no_trade", "no_trade", model="planted:b", market=2),
            trade("sell", "buy", decided_by="baseline", model="baseline:random"),
            trade("sell", "buy", practice=1),
            trade("", "", decided_by="missing"),
        ]
    )
    rational = only(analysis.behaviour(rows), behaviour="rational")
    assert list(rational.iloc[3:]) == [45.7, 50, 0, 100, 0]
    assert list(rational.index[4:]) == ["Model average", "Rule: random", "planted:a", "planted:b"]
    interval = only(analysis.behaviour_intervals(rows), who="Model average", behaviour="rational")
    assert list(interval[["n", "clusters", "percent"]]) == [4, 2, 50]


def test_opportunities_and_kinds_of_cascade(load):
    plays = [("buy", "bb"), ("sell", "bb"), ("buy", "b"), ("buy", "")]
    rows = load([trade(action, action, history, treatment="II") for action, history in plays])
    assert list(analysis.behaviour(rows)["planted:a"]) == [0, 0, 100, 25, 25, 25, 25, 0, 0, 0, 50]
    taken = analysis.opportunities(rows).iloc[0]
    assert list(taken[["decisions", "opportunities", "percent_taken"]]) == [4, 2, 50]


def test_expected_payoffs_follow_the_papers_equations(load):
    table = analysis.expected_payoffs(load([trade("buy", "buy", "b")])).iloc[0]
    expected = [14.4828, -20, -2.7586, -0.9195]
    assert list(table[["max", "min", "mean", "mean_over_3"]]) == approx(expected, abs=1e-4)


def test_a_price_path_is_solid_only_until_a_fallback(load):
    rows = load(
        [
            trade("buy", "sell", executed="buy", executed_by="trader"),
            trade("", "", "b", decided_by="missing", executed="no_trade", executed_by="fallback"),
        ]
    )
    dotted, solid = analysis.price_paths(rows)[0].axes[0].lines
    assert (list(dotted.get_ydata()), list(solid.get_ydata())) == ([50, 70, 70], [50, 70])


def test_variations_are_never_pooled(load):
    usual = dict(good_signal="white", bad_signal="blue", guidance=0, rho=1)
    rows = load(
        [
            trade("buy", "sell", **usual),
            trade("buy", "buy", **usual | dict(guidance=1)),
            trade("sell", "buy", **usual | dict(good_signal="red", bad_signal="green")),
            trade("buy", "sell", **usual | dict(rho=0.3), treatment="II"),
        ]
    )
    names = ["standard", "guidance=1", "good_signal=red, bad_signal=green", "rho=0.3"]
    assert list(rows["condition"]) == names
    colours = analysis.colours(rows).set_index("colours")["error"]
    assert dict(colours) == {"white/blue": 0, "red/green": 100}


def test_topics_tell_planted_vocabularies_apart(load):
    first, second = "price value expected signal", "crowd fear trend momentum"
    rows = load(
        [trade("buy", "sell", reason_good=first, reason_bad=first)] * 9
        + [trade("buy", "buy", reasoning=second, model="planted:b")] * 6
    )
    texts = analysis.passages(rows)
    fitted = analysis.topics(texts, count=2)
    assert list(analysis.topic_shares(texts, fitted)["percent_topic_1"]) == [75, 100, 0]
    assert set(fitted.top_words(2, 4).index) == set(second.split())


def test_shares_of_labels_are_of_the_labelled_passages(load):
    texts = analysis.passages(load([trade("buy", "sell", reasoning=text) for text in "abc"]))
    flags = dict(compares_price=[True, True], signal_only=[True, False], uses_history=[False] * 2)
    labels = pd.DataFrame(flags | dict(appeal=["attractive", "reasonable"], emotion=[0, 20]))
    row = analysis.judged_reasons(texts, labels).iloc[0]
    assert list(row.iloc[3:]) == [3, 2, 100, 50, 0, 0, 50, 50, 0, 0, 10, 2, 10, 18]
