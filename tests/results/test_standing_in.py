"""Equivalence, the ranking and assisted estimates, on planted data and beside other programs."""

import json
from itertools import product
from random import Random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.weightstats import ttost_ind

from beauty_contest.analysis import yardsticks as of_contests
from benchmarks import assisted as simulations
from herding_market.analysis import yardsticks as of_herding
from llm_bots.errors import LabError
from llm_bots.results.loading import Results
from llm_bots.results.question import question_in_flags
from llm_bots.results.twins import read_twins
from llm_lab.analysis.assisted import _row, assisted
from llm_lab.analysis.distances import FLOOR, ranking
from llm_lab.analysis.equivalence import equivalence
from llm_lab.analysis.matches import matches
from llm_lab.analysis.observations import observe
from llm_lab.analysis.power import best_split
from llm_lab.report import any_app
from llm_lab.tools.twin.traits import read_traits
from tests.reports.planted import effects_of, game, observed_in, only, proposer, responder, write
from tests.support.needs import reference_file
from ultimatum.analysis import human_sample, yardsticks

PERSON = dict(decided_by="human", model="", seat="human")
NO_FIGURES = pd.DataFrame()


def lone(session, values, **more):
    values = list(values)
    return game(session, lambda n, *_: values[n], len(values), 1, 1, partners="none", **more)


def normal(mean, count, seed):
    return np.random.default_rng(seed).normal(mean, 4, count).round(2)


def verdicts(tmp_path, rows, **flags):
    observed = observed_in(write(tmp_path / "llm_answers.csv", rows), **flags)
    return equivalence(observed, matches(observed))


@pytest.mark.parametrize(
    ("gap", "count", "verdict"),
    [(0, 200, "equivalent"), (1, 400, "equivalent"), (4, 100, "different"), (0, 6, "too few data")],
)
def test_the_verdict_is_that_of_statsmodels_two_one_sided_tests(tmp_path, gap, count, verdict):
    people, model = normal(50, count, 1), normal(50 + gap, count, 2)
    row = only(verdicts(tmp_path, lone("p", people, **PERSON) + lone("m", model), margin=["2"]))
    assert row["verdict"] == verdict
    assert row["p_equivalent"] == pytest.approx(ttost_ind(model, people, -2, 2, "unequal")[0])


def test_a_model_may_have_peoples_effect_without_their_means(tmp_path):
    rows = []
    for seed, (arm, effect) in enumerate([("control", 0), ("b", 5)]):
        rows += lone(f"p{arm}", normal(50 + effect, 200, seed), treatment=arm, **PERSON)
        rows += lone(f"m{arm}", normal(60 + effect, 200, 5 + seed), treatment=arm)
    rows += lone("mc", normal(0, 20, 9), treatment="only_the_model")
    table = verdicts(tmp_path, rows, margin=["give=3", "give:treatment=2"])
    assert table[["verdict", "margin"]].to_numpy().tolist() == [
        *[["different", 3]] * 2,
        ["equivalent", 2],
    ]


def test_an_effect_is_compared_in_peoples_mix_of_the_conditions_that_both_played(tmp_path):
    rows = lone("ma", normal(0, 20, 9), treatment="a", stake=1)
    sizes = {"p": (180, 20), "m": (100, 100)}
    for seed, (side, arm, stake) in enumerate(product("pm", "bc", (0, 1))):
        values = normal(50 + 10 * stake * (arm == "c"), sizes[side][stake], seed)
        more = PERSON if side == "p" else {}
        rows += lone(f"{side}{arm}{stake}_", values, treatment=arm, stake=stake + 1, **more)
    effect = only(verdicts(tmp_path, rows, margin=["2"]), treatment="treatment")
    assert (effect["base"], effect["verdict"]) == ("b", "equivalent")


def test_a_model_that_played_fewer_rounds_is_compared_in_those(tmp_path):
    def falling(group, seat, number):
        return 20 - 2 * number + group % 3

    rows = game("p", falling, 30, rounds=8, **PERSON) + game("m", falling, 30, rounds=2)
    row = only(verdicts(tmp_path, rows, margin=["2"]))
    assert row["verdict"] == "equivalent" and "played more rounds" in row["doubts"]


def test_two_wordings_that_agree_and_a_rare_share_show_little(tmp_path):
    rows = lone("p", normal(50, 100, 1), **PERSON)
    rows += [row for n in "ab" for row in lone(n, [50] * 100, llm_wording=n)]
    assert only(verdicts(tmp_path, rows, margin=["2"]))["verdict"] == "too few data"
    rows = lone("p", [1] + [0] * 19, **PERSON) + lone("m", [0] * 500)
    assert only(verdicts(tmp_path, rows, margin=["0.15"]))["verdict"] == "too few data"


def test_models_are_ranked_where_all_played_and_one_cluster_of_people_has_no_floor(tmp_path):
    rows = [
        r
        for arm in "ab"
        for r in game(f"p{arm}", lambda _, n, __: n, 1, 4, 1, treatment=arm, **PERSON)
    ]
    for name, arm, shift in (("x", "a", 3), ("y", "a", 0), ("y", "b", 10)):
        rows += lone(name + arm, np.arange(4) + shift, treatment=arm, model=f"planted:{name}")
    observed = observed_in(write(tmp_path / "llm_answers.csv", rows))
    table = ranking(observed, matches(observed), 1)
    assert list(table["who"][1:3]) == ["planted:y", "planted:x"]
    assert table["floor"].isna().all() and table["low"].isna().all()


def test_a_few_equal_answers_show_nothing_and_many_do(tmp_path):
    for count, verdict in ((4, "too few data"), (100, "equivalent")):
        both = lone("p", [1] * count, **PERSON) + lone("m", [1] * count)
        rows = [row | dict(field_type="flag") for row in both]
        assert only(verdicts(tmp_path, rows, margin=["0.1"]))["verdict"] == verdict


@pytest.mark.parametrize("margin", ["0", "-1", "2,5", "gift=2", "give=nan", "4", "give:arm=1"])
def test_a_margin_that_means_nothing_is_refused(tmp_path, margin):
    with pytest.raises(LabError, match="--margin"):
        rows = lone("m", range(5)) + lone("p", range(5), **PERSON)
        verdicts(tmp_path, [row | dict(field_min=0, field_max=4) for row in rows], margin=[margin])


@pytest.mark.parametrize(("column", "kind"), [("llm_wording", "wordings"), ("persona", "personas")])
def test_prompts_that_only_agree_with_people_on_average_are_no_finding(tmp_path, column, kind):
    rows, shifts = lone("p", normal(50, 300, 0), **PERSON), (-6, -2, 2, 6)
    for n, shift in enumerate(shifts):
        rows += lone(f"m{n}", normal(50 + shift, 100, 1 + n), **{column: f"w{n}"})
    row = only(verdicts(tmp_path, rows, margin=["2"]))
    assert (row["verdict"], row[kind]) == ("too few data", 4)
    assert row["se"] == pytest.approx(stats.sem(shifts), rel=0.1)
    apart = verdicts(tmp_path, rows, margin=["2"], treatments=[column])
    assert list(apart["verdict"])[::3] == ["different"] * 2


def test_an_effect_under_one_lucky_wording_has_an_interval_across_them_all(tmp_path):
    rows, effects = [], (12, 0, 0, 0)
    for n, effect in enumerate(effects):
        for arm in (0, 1):
            values = 50 + arm * effect + np.linspace(-3, 3, 30)
            rows += lone(f"m{n}{arm}_", values, treatment=arm, llm_wording=f"w{n}")
    row = only(effects_of(write(tmp_path / "llm_answers.csv", rows)))
    interval = stats.ttest_1samp(effects, 0).confidence_interval()
    assert row["low"] > 0 > row["prompts_low"]
    assert (row["prompts_low"], row["prompts_high"]) == pytest.approx(interval, abs=0.01)


def test_models_are_ranked_between_the_floor_and_a_rule(tmp_path):
    draws = Random(1)
    samples = {"alike": range(11), "mean_only": [5], "high": range(7, 11)}
    values = {name: draws.choices(own, k=300) for name, own in samples.items()}
    people = draws.choices(range(11), k=300)
    rows = lone("p", people, **PERSON)
    rows += [r for name, own in values.items() for r in lone(name, own, model=f"planted:{name}")]
    rows = [row | dict(field_min=0, field_max=20) for row in rows]
    observed = observed_in(write(tmp_path / "llm_answers.csv", rows))
    table = ranking(observed, matches(observed), 1).set_index("who")
    assert list(table.index[:-1]) == [FLOOR, *(f"planted:{name}" for name in samples)]
    distances = [stats.wasserstein_distance(own, people) for own in (*values.values(), range(21))]
    assert list(table["distance"][1:]) == pytest.approx(distances)
    halves = ([draws.choices(people, k=300) for _ in range(2)] for _ in range(300))
    floor = np.mean([stats.wasserstein_distance(*both) for both in halves])
    assert table.loc[FLOOR, "distance"] == pytest.approx(floor, rel=0.1)
    assert table.loc["planted:alike", "low"] == 0 < table.loc["planted:mean_only", "low"]


def test_the_ultimatum_is_judged_by_its_shipped_people_at_the_offers_that_were_faced(tmp_path):
    people, draws = human_sample(), Random(1)
    rows = [proposer(offer) for offer in draws.choices(people.offers, k=400)]
    faced = draws.choices([10, 20], k=400)
    rows += [responder(n, int(draws.random() < people.share_accepting[n])) for n in faced]
    rows = [row | dict(group=n + 1) for n, row in enumerate(rows)]
    results = Results([write(tmp_path / "ultimatum.csv", rows)])
    flags = question_in_flags(margin=["offer=5", "accepted=0.1"])
    observed = observe(results, "ultimatum", flags)
    table = equivalence(observed, matches(observed, list(yardsticks(NO_FIGURES))))
    assert list(table["verdict"]) == ["equivalent"] * 2
    assert list(table["people"]) == pytest.approx(
        [44.2595, people.share_accepting[faced].mean()], 1e-4
    )


def test_the_other_games_ship_figures_with_what_is_known_of_their_error():
    rational = next(f for f in of_herding(NO_FIGURES) if f.outcome == "behaviour=rational")
    assert (rational.counts[1], rational.n) == (pytest.approx(0.457), 32)
    known = [(f.source[:9], f.levels["task"], f.mean) for f in of_contests(NO_FIGURES) if f.n > 0]
    assert known[:3] == [("Barak and", [1], 29), ("Barak and", [3], 23), ("Grosskopf", [1], 35.58)]


def test_a_published_mean_gives_a_verdict_only_with_its_deviation_and_size(tmp_path):
    model = normal(50, 200, 1)
    observed = observed_in(write(tmp_path / "llm_answers.csv", lone("m", model)), margin=["2"])
    figures = pd.DataFrame({"measure": ["give_mean", "give_sd", "give_n"], "value": [50.5, 4, 100]})
    figures = figures.assign(source="Ours", condition="all", place="")
    whole, bare = (
        only(equivalence(observed, matches(observed, list(any_app.yardsticks(observed, own)))))
        for own in (figures, figures[:1])
    )
    assert whole["se"] == pytest.approx(np.hypot(stats.sem(model), 0.4), rel=0.01)
    assert (whole["verdict"], bare["verdict"]) == ("equivalent", "too few data")


def paired(count, seed, slope=1):
    """A model that knows a trait which matters, and has too small an effect and too high a mean."""
    draws = np.random.default_rng(seed)
    arm, trait = np.arange(count) % 2, draws.normal(size=count)
    y = arm + slope * trait + draws.normal(size=count)
    rows = pd.DataFrame({"y": y, "predicted": 3 + 0.2 * arm + 1.5 * trait, "arm": arm})
    rows = rows.assign(cluster=rows.index, participant_code=rows.index, session_code="s")
    return rows.assign(treated=arm == 1, stratum="", place="")


def further(count, seed):
    return paired(count, seed).assign(y=lambda rows: rows["predicted"])


def test_assisted_figures_are_those_of_ppi_python():
    """The values are from ppi-python 0.2.3 at our weights, by `benchmarks.assisted.beside_ppi`."""
    people, others = paired(400, 1), further(4000, 2)
    effect = _row(people, others)
    mean = _row(*(rows.drop(columns=["treated", "arm"]) for rows in (people, others)))
    assert (effect["estimate"], mean["estimate"]) == pytest.approx((1.1061, 0.4335), abs=1e-4)
    assert (mean["low"], mean["high"]) == pytest.approx((0.3161, 0.5509), abs=0.001)


def test_a_model_that_knows_nothing_leaves_peoples_estimate_as_it_is():
    row = _row(paired(200, 1, slope=-1), further(2000, 2))
    assert (row["estimate"], row["se"], row["worth"]) == (
        row["people_estimate"],
        row["people_se"],
        0,
    )


def test_twins_that_are_always_right_are_not_worth_endless_people():
    people = paired(40, 1).drop(columns=["treated", "arm"]).eval("predicted = y")
    row = _row(people, people.assign(y=people["y"].mean()), (0.3, 0.4))
    assert row["worth"] == 0 and (row["low"], row["people_high"]) == (0.3, 0.4)


def test_further_respondents_from_another_population_are_not_used():
    others = further(2000, 2).eval("y = y + arm")
    row = _row(paired(200, 1), others)
    assert row["estimate"] == row["people_estimate"] and "not of one population" in row["doubts"]


def test_another_mix_of_conditions_in_the_study_brings_no_bias():
    def with_stakes(rows, every):
        is_high = rows.index // 2 % every == 0
        more = 5 * rows["arm"] * is_high
        place = is_high.astype(str)
        return rows.assign(
            y=rows["y"] + more, predicted=rows["predicted"] + more, place=place, stratum=place
        )

    row = _row(with_stakes(paired(400, 1), 2), with_stakes(further(4000, 2), 10))
    assert row["weight"] > 0.3 and row["low"] < 3.5 < row["high"]


def test_the_moral_machines_effect_of_age_is_peoples_and_not_the_models():
    rows = simulations.questions(reference_file("paired_moral_machine.csv"))["effect of age"]
    found = simulations.coverage(rows, 300, 1000, 30)
    assert (found["truth"], found["model"]) == pytest.approx((0.508, 0.122), abs=0.03)
    assert abs(found["bias"]) < 0.02 and found["width"] <= found["width_alone"]


def test_the_best_split_is_the_textbooks():
    split = best_split(
        paired(20_000, 1).assign(
            cluster=range(20_000),
            predicted=lambda r: r["predicted"] - 0.2 * r["arm"],
            y=lambda r: r["y"] - r["arm"],
        ),
        [],
        0.01,
    )
    rho = split.cautious_correlation
    assert rho == pytest.approx(0.5**0.5, abs=0.02)
    assert split.cost == pytest.approx((np.sqrt(1 - rho**2) + rho * 0.1) ** 2, abs=0.006)


@pytest.mark.parametrize(
    ("size", "memory", "where", "words"),
    [
        (2, "none", [], "may show other people's play"),
        (1, "full", [], "recalled its person's earlier decisions"),
        (1, "none", [], "No study of planted:a"),
        (2, "full", ["round_number == 1"], "No study of planted:a"),
    ],
)
def test_only_decisions_whose_inputs_are_a_seats_own_can_be_assisted(
    tmp_path, size, memory, where, words
):
    partners = "people" if size > 1 else "none"
    rows = game("p", lambda n, *_: n, size=size, rounds=2, partners=partners, **PERSON)
    write(tmp_path / "twins.csv", [row | dict(twin=1) for row in rows])
    (tmp_path / "twin.json").write_text(json.dumps({"model": "planted:a", "llm_memory": memory}))
    results = Results([write(tmp_path / "llm_answers.csv", rows)])
    observed = observe(results, "pg", question_in_flags(where=where))
    table, [refusal] = assisted(results, observed, [read_twins(tmp_path)])
    assert table.empty and words in refusal


def traits_in(tmp_path, content):
    (path := tmp_path / "traits.csv").write_bytes(content.encode("utf-8-sig"))
    faced = [
        SimpleNamespace(seat=SimpleNamespace(participant_code=code)) for code in ("ab1", "cd2")
    ]
    return {code: own["text"] for code, own in read_traits(str(path), tmp_path, faced, ()).items()}


def test_a_table_of_traits_is_read_as_it_was_saved_and_in_its_templates_words(tmp_path):
    saved = "Our pool\n\nAge;Participant Code\n34;AB1\n\n61;cd2\n20;never_came\n"
    assert traits_in(tmp_path, saved) == {"ab1": "Age: 34", "cd2": "Age: 61"}
    (tmp_path / "traits.template.txt").write_text("You are {age}.")
    assert traits_in(tmp_path, saved)["cd2"] == "You are 61."


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("age\n34\n61\n", "needs the column participant_code"),
        ("participant_code,age\nab1,34\n", "no row for the participant cd2"),
        ("participant_code,age\nab1,34\ncd2,61\nab1,35\n", "line 4: ab1 has a row already"),
        ("participant_code,email\nab1,a@example.org\ncd2,b@example.org\n", "may identify people"),
    ],
)
def test_a_table_of_traits_that_does_not_fit_is_refused(tmp_path, content, words):
    with pytest.raises(LabError, match=words):
        traits_in(tmp_path, content)
