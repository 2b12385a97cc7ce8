"""`where`, `base`, `control` and `define`, against statsmodels. The rows are random numbers."""

import random

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from llm_bots import LabError
from llm_bots.results.expressions import evaluated, names_used
from llm_bots.results.question import question_in_flags, question_of
from tests.reports.planted import effects_of, game, observed_in, only, write


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """An unbalanced design, with a survey's age in its last round."""
    draws, rows, ages = random.Random(1), [], []
    for arm in (0, 1):
        for row in game(f"s{arm}", lambda *_: draws.gauss(0, 1), groups=5 + arm, arm=arm):
            treated = int(draws.random() < row["round_number"] / 5)
            age = 20 + (7 * row["id_in_session"] + arm) % 13
            rows.append(row | dict(treated=treated, role="AB"[row["id_in_group"] - 1]))
            rows[-1]["value"] += row["round_number"] + 3 * arm * treated + age / 5
            ages.append(age)
    survey = [
        row | dict(field="age", page="Survey", page_index=9, value=age)
        for row, age in zip(rows, ages, strict=True)
        if row["round_number"] == 4
    ]
    path = write(tmp_path_factory.mktemp("data") / "llm_answers.csv", rows + survey)
    return path, pd.DataFrame(rows).assign(age=ages)


@pytest.mark.parametrize(
    ("flags", "formula", "term"),
    [
        (dict(treatments="treated"), "treated + arm", "treated"),
        (dict(treatments="treated", base="treated=1"), "I(1 - treated) + arm", "I(1 - treated)"),
        (dict(treatments="treated", control="round"), "treated + arm + C(round_number)", "treated"),
        (dict(treatments="arm", control="age"), "arm + treated + age", "arm"),
        (dict(treatments="arm", control="C(age)"), "arm + treated + C(age)", "arm"),
        (
            dict(treatments="treated", control="participant"),
            "treated + participant_code",
            "treated",
        ),
        (dict(treatments="arm:treated"), "arm * treated", "arm:treated"),
        (
            dict(treatments="both", define="both=arm*treated", control="arm,treated"),
            "arm * treated",
            "arm:treated",
        ),
        (
            dict(treatments="treated", define="trend=round_number", control="trend"),
            "treated + arm + round_number",
            "treated",
        ),
    ],
)
def test_each_specification_is_the_regression_that_it_says(data, flags, formula, term):
    path, frame = data
    found = effects_of(path, outcomes="give", where="role == 'A'", **flags).iloc[0]
    fit = smf.ols(f"value ~ {formula}", frame[frame["role"] == "A"]).fit()
    assert found["estimate"] == approx(fit.params[term])
    assert found["se"] > 0


def test_fixed_effects_within_clusters_give_the_error_of_their_dummies(data):
    flags = dict(outcomes="give", treatments="treated")
    absorbed = effects_of(data[0], control="participant", **flags).iloc[0]
    seats = data[1]["participant_code"].unique()[1:]
    dummies = [f"d{n}=participant_code == '{code}'" for n, code in enumerate(seats)]
    names = [each.partition("=")[0] for each in dummies]
    spelled_out = effects_of(data[0], define=dummies, control=names, **flags).iloc[0]
    assert list(absorbed[["se", "p"]]) == approx(list(spelled_out[["se", "p"]]))


def test_a_defined_outcome_takes_nothing_from_a_decision_that_does_not_count(tmp_path):
    rows = game("a", lambda *_: 9, rounds=1)
    rows[0] |= dict(decided_by="missing", value="")
    rows[2] |= dict(fallback="refused", value=0)
    define = ["high=give > 5", "total=give.groupby(group).transform('sum')"]
    path = write(tmp_path / "llm_answers.csv", rows)
    found = observed_in(path, outcomes="high,total", define=define).outcomes
    assert (list(found["high"]["y"]), list(found["total"]["y"])) == ([1] * 10, [18] * 8)


def test_a_control_that_tells_the_arm_leaves_no_estimate(data):
    flags = dict(outcomes="give", treatments="arm", control="session")
    assert effects_of(data[0], **flags).empty


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (dict(where="role = 'A'"), "== for equality"),
        (dict(where="rol == 'A'"), "Did you mean role"),
        (dict(where="role == 'C'"), "keeps no decision"),
        (dict(where="round_number"), "neither true nor false"),
        (dict(where="role > 1"), "cannot be worked out"),
        (dict(where="player.role == 'A'"), "without player"),
        (dict(base="arm=2"), "No row has that level"),
        (dict(base="arm"), "Write a name, = and its value"),
        (dict(base="role=A", treatments="arm"), "no treatment here"),
        (dict(define="give=1"), "have a column of that name"),
        (dict(define="a b=1"), "letters, digits"),
        (dict(define="x=give.groupby(role).sum()"), "use transform"),
        (dict(control="give"), "its own control"),
        (dict(treatments="arm:role:treated"), "two columns"),
    ],
)
def test_a_mistake_is_named(data, flags, message):
    with pytest.raises(LabError, match=message):
        effects_of(data[0], outcomes="give", **flags)


@pytest.mark.parametrize(
    "text",
    [
        "give.to_csv('x')",
        "give.__class__",
        "give.transform('to_csv')",
        "give.transform(func='to_csv')",
        "open('x')",
        "@text",
        "give[0]",
        "9**9**9",
        "'a' * 999999999",
        "(" * 900 + "1" + ")" * 900,
    ],
)
def test_an_expression_only_computes(text):
    with pytest.raises(LabError, match="--where"):
        question_in_flags(where=[text])


@given(
    st.lists(
        st.sampled_from(
            [
                "a",
                "b",
                "1",
                "'x'",
                "+",
                ">",
                "==",
                "and",
                "in",
                "(",
                ")",
                "[",
                "]",
                ".",
                "abs",
                ",",
                "`a`",
                "-",
                "**",
            ]
        )
    )
)
def test_any_expression_gives_a_column_or_a_message(words):
    text, rows = " ".join(words), pd.DataFrame({"a": [1, None], "b": ["x", "y"]})
    try:
        is_known = set(names_used(text)) <= set(rows)
        assert not is_known or evaluated(text, rows, "--where").index.equals(rows.index)
    except (ValueError, LabError) as error:
        assert str(error).endswith(".")


def test_a_study_file_has_the_same_keys_and_a_flag_takes_their_place(tmp_path):
    (tmp_path / "study.toml").write_text(
        '[analysis]\nwhere = "a > 1"\ncontrol = "b"\nbase = { arm = true, c = 2 }\n'
        '[analysis.define]\nd = "a / 2"\n'
    )
    question = question_of([tmp_path], question_in_flags(base=["c=3"], where=["a > 2"]))
    assert (question.where, question.control) == (["a > 2"], ("b",))
    assert (question.base, question.define) == ({"arm": "1", "c": "3"}, {"d": "a / 2"})


def test_a_star_asks_for_both_effects_and_their_interaction(data):
    found = effects_of(data[0], outcomes="give", treatments="arm*treated")
    assert list(found["treatment"]) == ["arm", "treated", "arm:treated"]
    assert only(found, level="1:1")["base"] == "0:0"
