"""Defaults that follow the design. The models' names are made up, and no model made these rows."""

import json
import random

import pandas as pd
import pytest
from pytest import approx

import llm_lab
from herding_market import analysis as herding
from llm_bots import LabError
from llm_lab.cli import personas, power, report
from tests.reports.planted import effects_of, game, observed_in, only, trade, write

pytestmark = pytest.mark.usefixtures("undrawn")

PERSON = dict(decided_by="human", seat="human", model="")


@pytest.fixture
def saved(tmp_path):
    return lambda rows: write(tmp_path / "llm_answers.csv", rows)


def arms(effect=20, **more):
    return [
        *game("a", lambda g, *_: 50 + g, arm="A", **more),
        *game("b", lambda g, *_: 50 + g + effect, arm="B", **more),
    ]


def test_partners_are_held_fixed_and_have_an_effect_of_their_own(saved):
    rows = arms(partners="people", **PERSON)
    rows += game("c", lambda g, *_: 30 + g, arm="B", partners="machines", **PERSON)
    for flags in ({}, {"treatments": "arm"}):
        found = effects_of(saved(rows), **flags)
        assert only(found, treatment="arm")["estimate"] == approx(20)
        assert "48 decisions are not used" in only(found, treatment="arm")["doubts"]
        assert only(found, treatment="partners", base="people")["estimate"] == approx(-40)


def test_what_cannot_be_held_fixed_is_said_beside_the_estimate(saved):
    rows = game("a", lambda g, *_: g, arm="A", partners="people", **PERSON)
    rows += game("b", lambda g, *_: g, arm="B", partners="machines", **PERSON)
    assert "also differ in partners" in only(effects_of(saved(rows)), treatment="arm")["doubts"]


@pytest.mark.parametrize("other_session", ["a", "b"])
def test_help_is_a_treatment_in_one_session_or_in_two(saved, other_session):
    rows = game("a", lambda g, *_: g, llm_help="advice", help_offered="advice", **PERSON)
    rows += game(other_session, lambda g, *_: g - 3, first=6, help_offered="none", **PERSON)
    for flags in ({}, {"treatments": "llm_help"}):
        effect = only(effects_of(saved(rows), **flags), treatment="help_offered", level="advice")
        assert effect["estimate"] == approx(-3)


def test_a_games_own_tables_keep_help_and_partners_apart(tmp_path):
    rows = [
        trade("buy", "buy", help_offered="advice", partners="people", **PERSON),
        trade("buy", "sell", help_offered="none", partners="people", **PERSON),
        trade("buy", "sell", help_offered="none", partners="mixed", **PERSON),
    ]
    conditions = list(herding.load(write(tmp_path / "h.csv", rows))["condition"])
    assert conditions == ["help_offered=advice", "partners=people", "partners=mixed"]


def test_a_decision_is_never_a_treatment(saved):
    rows = game("a", lambda g, s, r: (g + s + r) % 2, field="arm")
    rows += game("a", lambda g, *_: g)
    assert effects_of(saved(rows)).empty
    with pytest.raises(LabError, match="arm is a decision"):
        effects_of(saved(rows), treatments="arm", outcomes="give")


def test_a_base_is_one_that_the_decider_has_and_a_model_changes_no_test_of_people(saved):
    live = game("a", lambda g, *_: g, **PERSON) + game("b", lambda g, *_: 2 * g, **PERSON)
    live += game("b", lambda g, *_: g, first=6)
    alone = only(effects_of(saved(live), treatments="company"), who="People", treatment="company")
    study = game("c", lambda g, *_: 5 * g)
    both = effects_of(saved(live + study), treatments="company")
    assert only(both, who="People", treatment="company").equals(alone)
    assert only(both, who="planted:a", treatment="company")["base"] == "machines"


def test_the_model_is_a_treatment(saved):
    rows = arms() + game("c", lambda g, *_: 57 + g, arm="A", model="planted:b")
    rows += game("d", lambda g, *_: 40 + g, arm="A", **PERSON)
    assert only(effects_of(saved(rows)), treatment="model")["estimate"] == approx(7)
    found = effects_of(saved(rows), treatments="who")
    assert only(found, level="planted:b", base="People")["estimate"] == approx(17)


def test_loss_that_differs_between_arms_is_bounded(saved):
    rows = arms(0, field_min=0, field_max=100)
    for row in rows[48:60]:
        row |= dict(decided_by="missing", value="")
    effect = effects_of(saved(rows)).iloc[0]
    kept = pd.Series([row["value"] for row in rows[60:]]).mean()
    bounds = [0.75 * kept + 0.25 * end - 52.5 for end in (0, 100)]
    assert list(effect[["lost_level", "lost_base", "bound_low", "bound_high"]]) == approx(
        [0.25, 0, *bounds]
    )
    base = sorted(row["value"] for row in rows[:48])
    lee = [kept - pd.Series(own).mean() for own in (base[12:], base[:36])]
    assert list(effect[["lee_low", "lee_high"]]) == approx(lee)
    assert "25.0% of the decisions at this level do not count" in effect["doubts"]


@pytest.mark.parametrize(("setting", "effect"), [({}, 0), ({"llm_accept_zeros": 1}, -25)])
def test_answers_to_a_zero_of_an_earlier_release_are_left_out(saved, setting, effect):
    rows = game("a", lambda *_: 50, arm="A", **setting)
    rows += game("b", lambda *_: 50, groups=3, arm="B", **setting)
    rows += game("b", lambda *_: 0, groups=3, first=3, arm="B", after_missing=1, **setting)
    found = effects_of(saved(rows)).iloc[0]
    assert found["estimate"] == approx(effect)
    assert ("Without them, the estimate is 0." in found["doubts"]) == bool(setting)


def respondents(cells=("A", "B"), size=1, shift=0):
    draws = random.Random(1)
    return [
        row | dict(trait_id=(number + shift * n) % 12, value=draws.random())
        for n, arm in enumerate(cells)
        for number, row in enumerate(
            game(arm, lambda *_: 0, groups=12 // size, size=size, rounds=1, arm=arm)
        )
    ]


@pytest.mark.parametrize("flags", [{}, {"cluster": "trait_id"}])
def test_a_respondent_is_one_unit_in_every_cell(saved, flags):
    rows = respondents(shift=5)
    gaps = pd.DataFrame(rows).pivot(index="trait_id", columns="arm", values="value").diff(axis=1)
    effect = effects_of(saved(rows), **flags).iloc[0]
    assert (effect["clusters"], effect["se"]) == (12, approx(gaps["B"].sem()))


def test_respondents_in_groups_are_clustered_both_ways(saved):
    path = saved(respondents(size=2, shift=1))
    errors = [effects_of(path, cluster=name).iloc[0]["se"] for name in ("group", "trait_id")]
    assert effects_of(path).iloc[0]["se"] >= max(errors) - 1e-12
    assert "by respondent too" in observed_in(path).clusters


@pytest.mark.parametrize(
    ("drawn", "clusters"), [(lambda g: 7 * g % 11, 6), (lambda g: g + 1, 12), (lambda g: 5, 12)]
)
def test_cells_that_met_the_same_draws_share_their_clusters(saved, drawn, clusters):
    rows = [row | {"assigned.worth": drawn(row["group"] - 1)} for row in arms(seed=9)]
    assert effects_of(saved(rows)).iloc[0]["clusters"] == clusters


def test_a_field_that_was_assigned_is_the_treatment_if_there_is_no_other(saved):
    rows = game("a", lambda g, *_: g + 10 * (g % 2))
    rows = [r | {"assigned.high": 1 - r["group"] % 2, "assigned.block": r["group"]} for r in rows]
    assert only(effects_of(saved(rows)), treatment="high")["estimate"] == approx(11)
    assert (
        "Is high a treatment?"
        in observed_in(
            saved(rows + game("b", lambda *_: 1, arm="B") + game("c", lambda *_: 1, arm="C"))
        ).warnings[-1]
    )


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ("Rock Paper Scissors", ["give=Rock", "give=Paper", "give=Scissors"]),
        ("Rock Paper Scissors Lizard Spock", 5),
        ("Left Right", ["give=Left"]),
        ("Never Sometimes Always", ["give"]),
        ("1 2 3", ["give"]),
    ],
)
def test_options_give_shares_unless_they_are_a_scale(saved, labels, names):
    options = json.dumps(dict(enumerate(labels.split(), 1)))
    path = saved(game("a", lambda g, *_: 1 + (g < 2), field_choices=options))
    found = list(observed_in(path).outcomes)
    assert found == names or len(found) == names
    for name in ("2", labels.split()[1].lower()):
        [rows] = observed_in(path, outcomes=f"give={name}").outcomes.values()
        assert rows["y"].mean() == approx(1 / 3)


def test_a_survey_or_a_quiz_is_no_outcome_and_a_doubt_is_asked(saved):
    once = [
        *game("a", lambda *_: 30, rounds=1, field="age", page="Survey", page_index=99),
        *game("a", lambda *_: 4, rounds=1, field="check", page="Quiz", page_index=0),
    ]
    observed = observed_in(saved(game("a", lambda g, *_: g) + once))
    assert list(observed.outcomes) == ["give"] and "Is check or age" in observed.remarks[1]
    assert not observed_in(saved(game("a", lambda g, *_: g, rounds=1) + once)).outcomes
    awaited = game("a", lambda g, *_: g, rounds=1, is_awaited=1)
    assert list(observed_in(saved(awaited + once)).outcomes) == ["give"]


def test_practice_is_in_no_table(saved, tmp_path):
    about = PERSON | dict(help_model="planted:a", advice_shown=1, first_choice=1, advice=9)
    rows = game("a", lambda g, s, r: 9 if r == 1 else 1, groups=1, rounds=5, **about)
    rows = [row | dict(is_practice=int(row["round_number"] == 1)) for row in rows]
    report.run([saved(rows)], out=tmp_path / "out")
    advice, left_out = (
        pd.read_csv(tmp_path / f"out/tables/pg_{name}.csv").iloc[0]
        for name in ("advice", "left_out")
    )
    assert (advice["differed"], advice["switched"]) == (8, 0)
    assert (left_out["reason"], left_out["n"]) == ("practice", 2)


def test_demos_are_left_out_unless_there_is_nothing_else(saved):
    demo = game("d", lambda *_: 0, arm="A", is_demo=1)
    assert effects_of(saved(arms(is_demo=0) + demo)).iloc[0]["estimate"] == approx(20)
    with pytest.warns(UserWarning, match="from no real one"):
        assert len(llm_lab.load(saved(demo)).rounds()) == 48


def with_frames(rows):
    """Adds a treatment that each group has both levels of, in either order."""
    return [row | dict(frame_treatment=(row["group"] + row["round_number"]) % 2) for row in rows]


def test_the_permutation_test_is_exact_beside_a_treatment_within_clusters(saved):
    effect = only(effects_of(saved(with_frames(arms()))), treatment="arm")
    assert effect["p_permutation"] == approx(2 / 924)


def test_power_takes_whole_groups_and_says_what_it_sizes(saved, capsys):
    draws = random.Random(1)
    rows = game("a", lambda *_: draws.gauss(0, 5), groups=200)
    sizes = []
    for each in (rows, with_frames(rows)):
        power.run([saved(each)], effect=2)
        printed = capsys.readouterr().out
        sizes.append(printed.split(" groups in each treatment")[0].split()[-1])
    assert sizes[0] == sizes[1]
    assert "two arms of different groups" in printed and "every group has both levels" in printed


def test_people_are_held_out_whole_from_a_mix(saved, tmp_path, capsys):
    rows = [r for n in (0, 17) for r in game(str(n), lambda *_, n=n: n, persona_text=f"Give {n}.")]
    lines = [f"{person},{number},{person}" for person in range(18) for number in range(1, 5)]
    distances = []
    for name, kept in {"all": lines, "once": lines[::4]}.items():
        (people := tmp_path / f"{name}.txt").write_text("\n".join(["subject,round,give", *kept]))
        personas.run(saved(rows), people=people, outcome="give", out=tmp_path / f"{name}.csv")
        distances.append(capsys.readouterr().out.partition("\n")[2])
    assert distances[0] == distances[1] and "(18 people" in distances[0]


def test_text_stays_as_it_was_typed(saved, tmp_path):
    rows = [
        row | dict(trait_zip="02134", tasks="1,2") | {"assigned.code": "007"}
        for n, text in enumerate(["1,2", "0071", "NA"])
        for row in game("a", lambda *_, t=text: t, rounds=1, field=f"f{n}", field_type="text")
    ]
    llm_lab.load(saved(rows)).save(tmp_path / "out", "csv")
    first = pd.read_csv(tmp_path / "out/pg_rounds.csv", dtype=str, keep_default_na=False).iloc[0]
    names = ["f0", "f1", "f2", "trait_zip", "tasks", "code"]
    assert list(first[names]) == ["1,2", "0071", "NA", "02134", "1,2", "007"]


def test_people_who_stop_early_are_loss(saved):
    rows = arms(ending="finished", **PERSON)
    gone = [row | dict(ending="") for row in rows[:8] if row["round_number"] < 3]
    effect = effects_of(saved(gone + rows[8:])).iloc[0]
    assert (effect["lost_base"], effect["lost_level"]) == approx((4 / 48, 0))
    assert effect["bound_low"] < effect["bound_high"]


def test_options_go_by_their_labels_where_the_codes_differ_between_arms(saved):
    rows = game("a", lambda *_: 1, arm="A", value_label="Left")
    rows += game("b", lambda *_: 2, arm="B", value_label="Left")
    rows += game("c", lambda *_: 1, arm="B", groups=2, value_label="Right")
    assert only(effects_of(saved(rows)), outcome="give=Left")["estimate"] == approx(-0.25)


def test_a_treatment_of_another_app_applies_to_its_seats(saved):
    first = game("a", lambda *_: 1, rounds=1, app="intro", field="check", page_index=0)
    rows = [row | {"assigned.frame": row["group"] % 2} for row in first]
    rows += game("a", lambda g, *_: 10 * (g % 2))
    assert effects_of(saved(rows), outcomes="give", treatments="frame")["estimate"][0] == approx(
        -10
    )


def test_rows_that_lack_a_control_are_not_dropped_in_silence(saved):
    rows = arms(trait_age=30) + game("c", lambda *_: 1, arm="A", **PERSON)
    assert "48 decisions of People" in observed_in(saved(rows), control="trait_age").warnings[0]


@pytest.mark.parametrize("flags", [{}, {"cluster": "block"}])
def test_a_matching_group_is_one_cluster_though_some_of_it_never_met(saved, flags):
    rows = [row | {"assigned.block": (row["group"] + 1) // 2} for row in arms()]
    for row in rows:
        if row["assigned.block"] == 1 and row["round_number"] == 2:
            row["group"] = row["id_in_group"]
    assert effects_of(saved(rows), **flags).iloc[0]["clusters"] == 6


def test_deciders_are_not_compared_in_silence_across_circumstances(saved):
    rows = game("a", lambda g, *_: g, stake=1, partners="people", **PERSON)
    rows += game("b", lambda g, *_: g, stake=2, partners="machines")
    effect = only(effects_of(saved(rows), treatments="who"), treatment="who")
    assert "also differ in partners and stake" in effect["doubts"]
    assert "played with the same stake" in observed_in(saved(rows)).warnings[0]
