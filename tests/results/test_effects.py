"""Effects with known answers. The models' names are made up, and no model made these rows."""

import json
import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmarks import effects as simulations
from llm_bots import LabError
from llm_bots.reporting.benchmarks import read_benchmarks
from llm_bots.results.loading import Results
from llm_bots.results.question import StudyQuestion
from llm_bots.toml_files import checked
from llm_lab.analysis import distances, effects
from llm_lab.analysis.humans import read_humans
from llm_lab.analysis.inference import cluster_tests, contrast, holm
from llm_lab.analysis.matches import matches
from llm_lab.analysis.observations import observe
from llm_lab.cli import personas, power, report
from llm_lab.cli.options import Analysis
from llm_lab.report.any_app import beside_figures
from tests.reports.planted import only, write
from tests.support.needs import reference_file


def arms(control, treated):
    y = [*control, *treated]
    is_treated = np.arange(len(y)) >= len(control)
    return pd.DataFrame({"y": y, "treated": is_treated, "cluster": range(len(y)), "stratum": ""})


@pytest.fixture
def planted(tmp_path):
    """Punishment adds 5 for people, 2 for the model as a nurse, and 0 for it as a banker."""
    rows = []
    for session, (punish, who) in enumerate(
        (p, w) for p in (0, 1) for w in ("", "nurse", "banker")
    ):
        for seat in range(8):
            about = dict(session_code=f"s{session}", participant_code=f"p{seat}", app="pg")
            about |= dict(punish=punish, group=seat // 2, persona=who, page_kind="decision")
            about |= {} if who else dict(decided_by="human", model="")
            gift = 4 + seat // 2 + punish * {"": 5, "nurse": 2, "banker": 0}[who]
            quiz = dict(page="Quiz", page_index=1, field="q", value=4, page_kind="quiz")
            fails = not who and punish and seat >= 6
            rows.append(about | quiz | dict(passed=int(not fails), attempts=1 + (seat == 0)))
            order = json.dumps({"give": ["Low", "High"][:: 1 - seat // 2 % 2 * 2]}) if who else ""
            for number in (1, 2):
                page = dict(page="Give", page_index=1 + number, round_number=number)
                rows.append(about | page | dict(field="give", value=gift, option_order=order))
    return write(tmp_path / "llm_answers.csv", rows)


def test_lone_clusters_give_welchs_error_and_statsmodels_own():
    rows = arms([1, 2, 4, 9, 3], [5, 6, 14, 7, 20])
    found, welch = contrast(rows).cells(), stats.ttest_ind(rows.y[5:], rows.y[:5], equal_var=False)
    assert found["estimate"] / found["se"] == pytest.approx(welch.statistic)
    assert found["p"] == pytest.approx(welch.pvalue)
    rows["stratum"] = list("aabbbaaabb")
    fit = smf.ols("y ~ treated + stratum", rows).fit(cov_type="HC2")
    assert contrast(rows).cells()["se"] == pytest.approx(fit.bse.iloc[1])


def test_the_error_and_its_degrees_of_freedom_are_those_of_the_full_matrices():
    rows = simulations.draw(np.random.default_rng(3), 8, unequal=True, strata=2, within=True)
    x = np.column_stack([rows["treated"], pd.get_dummies(rows["stratum"])]).astype(float)
    bread = np.linalg.inv(x.T @ x)
    residual_maker = np.eye(len(x)) - x @ bread @ x.T
    columns = []
    for own in rows.groupby("cluster").indices.values():
        values, vectors = np.linalg.eigh(residual_maker[np.ix_(own, own)])
        columns.append(
            residual_maker[:, own] @ (vectors / values**0.5) @ vectors.T @ x[own] @ bread[0]
        )
    columns, found = np.array(columns), contrast(rows)
    assert found.variance == pytest.approx(((columns @ rows["y"]) ** 2).sum())
    products = columns @ columns.T
    assert found.df == pytest.approx(np.trace(products) ** 2 / (products**2).sum())


@pytest.mark.parametrize("rows", [arms([1], [2, 3, 5]), arms([1, 1], [2, 2])])
def test_one_cluster_in_an_arm_or_no_variation_gives_no_interval(rows):
    assert math.isnan(contrast(rows).cells()["p"])


def test_few_clusters_get_an_exact_permutation_test():
    rows = arms([1, 2, 3], [4, 5, 6])
    assert cluster_tests(rows, 1)["p_permutation"] == pytest.approx(2 / 20)
    paired = rows.assign(cluster=[1, 2, 3] * 2)
    assert cluster_tests(paired, 1)["p_permutation"] == pytest.approx(2 / 8)
    in_strata = rows.assign(stratum=[1, 2, 3] * 2)
    assert cluster_tests(in_strata, 1)["p_permutation"] == pytest.approx(2 / 8, abs=0.02)
    assert math.isnan(cluster_tests(arms(range(20), range(20)), 1)["p_permutation"])


@pytest.mark.parametrize("num_clusters", [14, 28])
def test_a_drawn_permutation_test_does_not_depend_on_the_clusters_names(num_clusters):
    draws = np.random.default_rng(1)
    rows = arms(*draws.normal(size=(2, 14)))
    names = (np.resize(draws.permutation(num_clusters), 28) for _ in range(3))
    assert len({cluster_tests(rows.assign(cluster=n), 1)["p_permutation"] for n in names}) == 1


def test_intervals_cover_and_the_stated_power_is_met_in_a_short_simulation():
    assert 0.92 <= simulations.coverage(300, unequal=True) <= 0.98
    assert simulations.power_met(300, 0.8)[1] == pytest.approx(0.8, abs=0.07)


def test_nagels_test_comes_out_of_her_data():
    rows = read_humans(reference_file("beauty_nagel1995.csv"), ["choice"], ["p"])
    rows = arms(*(rows.loc[rows["p"] == p, "choice"] for p in ("1/2", "2/3")))
    assert cluster_tests(rows, 1)["p_rank"] == pytest.approx(0.001016, abs=1e-6)
    assert contrast(rows).value == pytest.approx(36.7328 - 27.0521, abs=1e-4)


def test_each_effect_is_found_for_people_the_model_and_each_way_of_asking(planted):
    observed = observe(Results([planted]), "pg", StudyQuestion())
    assert list(observed.outcomes) == ["give"] and "exploring" in observed.remarks[0]
    found = effects.effects(observed, 1)
    people = only(found, who="People", treatment="punish", level="1")
    assert (people["estimate"], people["clusters"]) == (pytest.approx(5), 8)
    assert people["se"] == pytest.approx(math.sqrt(2 * np.var(range(4), ddof=1) / 4))
    assert people["p_holm"] == people["p"]
    assert only(effects.differences(observed), who="planted:a")["estimate"] == pytest.approx(-4)
    robustness = effects.robustness(observed).set_index("variant")["estimate"]
    assert list(robustness[["nurse", "banker", "Low first"]]) == pytest.approx([2, 0, 1])
    apart = only(distances.by_condition(matches(observed), 1), condition="punish=1")
    assert (apart["wasserstein"], apart["mean_gap"]) == pytest.approx((4, -4))
    by_seat = observe(Results([planted]), "pg", StudyQuestion(cluster="participant"))
    assert only(effects.effects(by_seat, 1), who="People")["clusters"] == 16


def test_the_report_has_effects_comprehension_and_human_data(planted, tmp_path):
    theirs = tmp_path / "theirs.csv"
    theirs.write_text("Our lab\nGive;Punish;Count\n3,5;0;2\n4;0;1\n9;1;1\n10;1;2\n")
    out = tmp_path / "out"
    report.run([planted], out=out, benchmarks=theirs, analysis=Analysis(outcomes=["player.give"]))

    def table(name):
        return pd.read_csv(out / "tables" / f"pg_{name}.csv")

    assert list(table("effects"))[:10] == list(effects.COLUMNS)
    assert only(table("effects"), who="People (theirs)")["estimate"] == pytest.approx(6)
    quiz = only(table("comprehension"), who="People")
    assert list(quiz[["passed", "at_first_attempt", "at_second", "failed"]]) == [14, 12, 2, 2]
    assert only(table("effects_passed"), who="People")["estimate"] == pytest.approx(4.5)
    assert set(table("decisions")["condition"]) == {"punish=0", "punish=1"}
    assert (out / "figures/pg_robustness.pdf").exists()
    assert "exploring" not in (out / "report.html").read_text("utf-8")
    with pytest.raises(LabError, match=r"no outcome 'gift'.*give"):
        report.run([planted], out=out, analysis=Analysis(outcomes=["gift"]))


def test_published_figures_stand_beside_the_same_statistic(planted, tmp_path):
    (file := tmp_path / "figures.csv").write_text(
        "app,source,condition,measure,value\npg,A paper,punish=1,give_mean,12\n"
    )
    table = beside_figures(
        observe(Results([planted]), "pg", StudyQuestion()), read_benchmarks(file)
    )
    assert only(table.frame, who="planted:a")["gap"] == -5.5


def test_power_comes_from_a_pilot_or_from_human_data(planted, tmp_path, capsys):
    (theirs := tmp_path / "theirs.csv").write_text("give,count\n0,500\n2,500\n")
    power.run([theirs, planted], effect=0.5, analysis=Analysis(outcomes=["give"]))
    printed = capsys.readouterr().out
    # Cohen's tables have 64 an arm for half a standard deviation.
    assert "  64 groups in each treatment, or 64 participants" in printed
    assert "from planted:a" in printed and "models usually vary less than people" in printed


@pytest.mark.parametrize("table", [{"outcome": "x"}, {"outcomes": [1]}, {"cluster": "a,b"}, "x"])
def test_a_faulty_analysis_table_is_refused(table):
    with pytest.raises(LabError, match="analysis"):
        checked(StudyQuestion, table, "analysis")


def test_a_mix_of_personas_is_fitted_to_people_from_a_spreadsheet(tmp_path):
    place = dict(app="pg", page="Give", page_index=1, group=1, field="give", seat="llm")
    gifts = {"You are mean.": 0, "You are kind.": 2.5}
    rows = [place | dict(persona_text=text, value=gift) for text, gift in gifts.items()]
    (people := tmp_path / "people.txt").write_text("Give;count\n0;5\n2,5;15\nNA;1\n")
    study, out = write(tmp_path / "llm_answers.csv", rows), tmp_path / "mix.csv"
    personas.run(study, people=people, outcome="give", out=out)
    assert pd.read_csv(out).to_numpy().tolist() == [
        ["You are kind.", 0.75],
        ["You are mean.", 0.25],
    ]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
@settings(max_examples=10)
def test_holms_adjustment_is_that_of_statsmodels(p_values):
    adjusted = holm(pd.Series([*p_values, math.nan]))
    assert list(adjusted.dropna()) == pytest.approx(list(multipletests(p_values, method="holm")[1]))
