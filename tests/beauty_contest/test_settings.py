from fractions import Fraction
from random import Random

import pytest

from beauty_contest import baselines, config, opponents, rounds
from beauty_contest.export import COLUMNS
from beauty_contest.rounds import Task
from llm_bots import SettingError
from llm_bots.settings.shared import clean
from tests.support.needs import ROOT

baselines.register()


def prepared(size=18, **changes):
    settings = config.PAPER | {"seed": 1} | changes
    clean(settings)
    config.prepare(settings, size)
    return settings


def contest_order(settings, task=Task.CONTESTS):
    return [step.contest.name for step in rounds.steps_of(settings, task)]


@pytest.mark.parametrize(
    ("key", "value", "others"),
    [
        ("tasks", "2,1", {}),
        ("tasks", "1,1", {}),
        ("tasks", "6", {}),
        ("tasks", "", {}),
        ("tasks", "1,2", {"feedback": True}),
        ("contests", "G1P2/3", {}),
        ("contests", "G3P0", {}),
        ("contests", "G3P2/0", {}),
        ("contests", "G3P1/2,G3P0.5", {}),
        ("predicted_contests", "G4P2/3", {}),
        ("model_contests", "GallP2/3", {}),
        ("paid_contests", "7", {}),
        ("paid_contests", "all", {}),
        ("prize", 0.005, {}),
        ("decimals", 7, {}),
        ("decision_seconds", 60, {}),
        ("real_world_currency_per_point", 1.0, {}),
        ("llm_seats", "per-group:1", {}),
        ("opponent_models", "baseline:level_9", {}),
        ("opponent_models", "openai:a,openai:b,openai:c", {}),
        ("opponent_models", "openai:a", {"opponent_answers": "paper"}),
        ("opponent_answers", "no-such.csv", {}),
        ("opponent_answers", "paper", {"model_contests": "G3P1/2"}),
    ],
)
def test_a_bad_setting_is_named_with_its_value_and_what_is_allowed(key, value, others):
    with pytest.raises(SettingError, match="Allowed") as error:
        prepared(**{key: value}, **others)
    assert str(error.value).startswith(f"{key}={value!r}")


def test_one_participant_is_too_few():
    with pytest.raises(SettingError, match="num_participants=1"):
        prepared(size=1)


def test_the_seed_draws_the_order_of_contests_and_predictions_follow_it():
    orders = [contest_order(prepared(seed=seed)) for seed in (1, 1, 2)]
    assert orders[0] == orders[1] != orders[2]
    assert sorted(orders[2]) == contest_order(prepared(shuffle_contests=False))
    predicted = contest_order(prepared(), Task.PREDICTIONS)
    assert predicted == [name for name in orders[0] if name in predicted]


def test_tasks_come_in_the_order_given():
    steps = rounds.steps(prepared(tasks="3, 1", contests="g2p4/6,GALLP1.30"))
    assert [(step.task, step.task_position) for step in steps] == [(3, 1), (1, 2), (1, 2)]
    assert {step.contest.name for step in steps[1:]} == {"G2P2/3", "GallP1.3"}


def test_a_recorded_answer_out_of_range_is_refused_with_its_line(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("scenario,model,choice\nG3P2/3,a,22\nG3P2/3,b,22.5\n")
    with pytest.raises(SettingError, match=r"line 3: choice '22\.5'"):
        prepared(opponent_answers=str(path))
    settings = prepared(opponent_answers=str(path), decimals=1)
    assert [answer.choice for answer in opponents.load_recorded(settings)["G3P2/3"]] == [22, 22.5]


@pytest.mark.parametrize(
    ("p", "levels", "nash"),
    [("2/3", [33, 22, 15], 0), ("1/2", [25, 12, 6], 0), ("4/3", [67, 89, 100], 100)],
)
def test_what_the_baselines_choose(p, levels, nash):
    situation = baselines.Situation(Fraction(p), 50, 0, Random(1))
    assert [baselines.level_k(k, situation) for k in (1, 2, 3)] == levels
    assert baselines.nash(situation) == nash
    assert {baselines.uniform(situation) for _ in range(2000)} == set(range(101))


def test_the_manual_has_every_setting_and_column():
    manual = (ROOT / "docs/reference/beauty-contest.md").read_text("utf-8")
    assert [name for name in {*config.SETTINGS, *COLUMNS} if f"`{name}`" not in manual] == []
    assert len(set(COLUMNS)) == len(COLUMNS)
