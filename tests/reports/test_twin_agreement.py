"""The naive predictor, and which pairs enter a twin's agreement."""

import json
from random import Random
from statistics import mean

import pandas as pd
import pytest

from llm_bots.page.view import Field
from llm_lab.tools.twin import agreement
from llm_lab.tools.twin.naive import with_naive
from llm_lab.tools.twin.reading import decisions_in
from llm_lab.tools.twin.running import _pairs

ROW = dict(session_code="s", app="game", round_number=1, page="Pick", page_index=1)
USUAL = dict(partners="people", help_offered="none", llm_language="en")


def pairs_of(answers, kind="choice", **cells):
    row = ROW | USUAL | dict(field="pick", kind=kind, left_out="", twin=answers[0])
    rows = [row | dict(participant_code=f"p{n}", person=one) for n, one in enumerate(answers)]
    return pd.DataFrame(rows, dtype=object).assign(**cells)


def naive_row(pairs, seed=1):
    return agreement.by_round(with_naive(pairs, seed)).iloc[1]


@pytest.mark.parametrize(
    ("counts", "kind", "lowest", "highest"),
    [
        ({"A": 50, "B": 50}, "choice", 0.5, 0.5),
        ({"A": 2, "B": 2}, "choice", 0.5, 0.5),
        ({True: 5, False: 5}, "checkbox", 0.5, 0.5),
        ({"A": 51, "B": 49}, "choice", 0.38, 0.51),
        ({"A": 26, "B": 25}, "choice", 0.38, 0.51),
        ({"A": 10, "B": 10, "C": 10}, "choice", 1 / 3, 1 / 3),
        ({"A": 20, "B": 20, "C": 2}, "choice", 20 / 42, 20 / 42),
        ({0: 10, 100: 10}, "integer", 0.5, 0.5),
        ({0: 10, 5.5: 10, 10: 10}, "decimal", 1 / 3, 1 / 3),
        ({"A": 40, "B": 10}, "choice", 0.8, 0.8),
        ({50: 20, 10: 2, 30: 2, 90: 1}, "integer", 0.8, 0.8),
    ],
)
def test_the_naive_predictor_scores_about_the_commonest_answers_share(
    counts, kind, lowest, highest
):
    pairs = pairs_of([answer for answer, count in counts.items() for _ in range(count)], kind)
    for seed in range(3):
        assert lowest <= naive_row(pairs, seed)["agreement"] <= highest


def test_a_prediction_depends_on_neither_the_persons_answer_nor_the_order_of_rows():
    answers = Random(1).choices("AB", k=9)
    naive = list(with_naive(pairs_of(answers), 1)["naive"])
    assert list(with_naive(pairs_of(answers)[::-1], 1)["naive"]) == naive
    for own in range(len(answers)):
        changed = [*answers[:own], "C", *answers[own + 1 :]]
        assert with_naive(pairs_of(changed), 1)["naive"][own] == naive[own]


def test_a_later_answer_in_the_same_round_is_not_one_of_the_others():
    pairs = pairs_of(["A", "B"], participant_code="p0", page_index=[1, 2])
    assert list(with_naive(pairs, 1)["naive"].fillna("")) == ["", "A"]


def test_numbers_that_all_differ_are_predicted_by_one_in_the_middle():
    assert 5 <= mean(with_naive(pairs_of([*range(11), 1000], "integer"), 1)["naive"]) <= 6


def test_the_codes_of_options_are_not_averaged():
    assert naive_row(pairs_of(["1", "3", "3"]))[["bias", "absolute_error"]].isna().all()


def read(folder, *people):
    """Gives the pairs of people who each picked a number, and whose twins did not answer."""
    asked = dict(title="", blocks=[], images=[], question="?", decided_by="human", **ROW, **USUAL)
    asked |= dict(is_demo=False, is_practice=False, spoiled=False)
    asked["fields"] = [Field("pick", "Pick", "integer").as_json()]
    rows = [
        asked | dict(participant_code=f"p{n}", answer=json.dumps({"pick": pick})) | about
        for n, (pick, about) in enumerate(people)
    ]
    (folder / "llm_screens.jsonl").write_text("\n".join(map(json.dumps, rows)))
    pairs = [row for one in decisions_in(folder, "a:b") for row in _pairs(one, "refused", "")]
    return with_naive(pd.DataFrame(pairs, dtype=object), 1)


def test_demos_practice_and_spoiled_decisions_are_left_out_and_counted(tmp_path):
    flags = ["is_demo", "is_practice", "is_practice", "spoiled"]
    pairs = read(tmp_path, (4, {}), (4, {}), *((9, {flag: True}) for flag in flags))
    assert agreement.by_round(pairs).loc[1, ["pairs", "agreement"]].tolist() == [2, 1]
    assert list(agreement.left_out(pairs)) == [
        "The agreement leaves out 1 decision in demo sessions.",
        "The agreement leaves out 2 decisions in practice rounds.",
        "The agreement leaves out 1 decision after a value that nobody chose.",
    ]


def test_demos_count_if_nothing_else_was_played_and_practice_never_does(tmp_path):
    assert list(read(tmp_path, *[(4, {"is_demo": True})] * 2)["left_out"]) == ["", ""]
    assert agreement.by_round(read(tmp_path, (4, {"is_practice": True}))).empty


@pytest.mark.parametrize("other", [{"partners": "machines"}, {"help_offered": "advice"}])
def test_circumstances_that_vary_split_the_table_and_the_naive_predictor(tmp_path, other):
    table = agreement.by_round(read(tmp_path, *[(4, {})] * 5, *[(9, other)] * 2))
    assert set(USUAL) & set(table) == set(other)
    naive = table[table["predictor"] == "naive"]
    assert naive[["pairs", "agreement"]].to_numpy().tolist() == [[2, 1], [5, 1]]
