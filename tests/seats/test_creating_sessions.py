"""Which seats are machines', and what stops a session from being created."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots import SettingError
from llm_bots.seating.rule import Position, SeatRule
from tests.support.answers import columns
from tests.support.lab import Lab
from tests.support.loopback import Loopback, Status

ROLES = ["Buyer", "Seller", "Judge"]


def positions(groups):
    return [Position(n + 1, n // 3, ROLES[n % 3]) for n in range(3 * groups)]


def chosen(setting, groups=4, seed=0):
    return SeatRule.parse(setting, 3 * groups, seed).choose(positions(groups), seed)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("none", set()),
        (" ALL ", set(range(1, 13))),
        (2, {2}),
        ("2-4, 11", {2, 3, 4, 11}),
        ("role:seller", {2, 5, 8, 11}),
        ("per-group:3", set(range(1, 13))),
        ("share:0", set()),
        ("share:1", set(range(1, 13))),
    ],
)
def test_each_form_of_llm_seats(setting, expected):
    assert chosen(setting) == expected


@given(st.integers(1, 30), st.integers(1, 3), st.integers(0, 99))
def test_per_group_fills_every_group_alike_and_every_role_evenly(groups, count, seed):
    seats = [
        p for p in positions(groups) if p.participant in chosen(f"per-group:{count}", groups, seed)
    ]
    assert [sum(p.group == group for p in seats) for group in range(groups)] == [count] * groups
    by_role = [sum(p.role == role for p in seats) for role in ROLES]
    assert max(by_role) - min(by_role) <= 1


@given(st.integers(1, 30), st.integers(0, 99), st.integers(0, 99))
def test_a_share_is_the_nearest_number_of_seats_and_follows_the_seed(groups, percent, seed):
    seats = chosen(f"share:0.{percent:02}", groups, seed)
    assert len(seats) == (3 * groups * percent + 50) // 100
    assert seats == chosen(f"share:0.{percent:02}", groups, seed)


@given(st.text("0123456789,-: .sharepgoulnN²", max_size=14))
def test_any_text_gives_seats_or_a_message(setting):
    try:
        assert chosen(setting) <= set(range(1, 13))
    except SettingError as error:
        assert str(error).startswith("llm_seats=")
        assert "Allowed" in str(error)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))

    def answer(call):
        refused = "temperature" in call.body and call.model == "fussy"
        return Status(400, "Unsupported value: 'temperature'") if refused else None

    with Loopback(answer) as loopback:
        env = {name: value for name, value in loopback.env.items() if name != "ANTHROPIC_API_KEY"}
        with lab.server(env=env) as server:
            yield server


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"llm_seats": "some"}, ["llm_seats='some'", "per-group:N"]),
        ({"llm_seats": "5"}, ["llm_seats='5'", "1 to 4"]),
        ({"llm_seats": "role:Respnder"}, ["role:Respnder", "Did you mean Responder?"]),
        ({"llm_seats": "per-group:3"}, ["per-group:3", "1 to 2"]),
        ({"llm_model": "gpt-6"}, ["llm_model='gpt-6'", "openai", "anthropic"]),
        ({"llm_model": "baseline:nash"}, ["baseline:nash", "baseline:equilibrium"]),
        ({"llm_model": "anthropic:claude-haiku-4-5"}, ["ANTHROPIC_API_KEY", ".env"]),
        ({"llm_model": "openai:no-such-model"}, ["llm_model", "no-such-model"]),
        ({"llm_model": "openai:fussy", "llm_temperature": 0.5}, ["llm_temperature=0.5", "fussy"]),
        ({"llm_model": "openai:x", "llm_budget_usd": 1}, ["llm_budget_usd=1.0", "unknown"]),
        ({"llm_temprature": 1}, ["llm_temprature=1", "Did you mean llm_temperature?"]),
        ({"llm_temperature": "hot"}, ["llm_temperature='hot'", "0 to 2"]),
        ({"llm_temperature": "nan"}, ["llm_temperature='nan'", "0 to 2"]),
        ({"llm_method": "cot"}, ["llm_method='cot'", "chain_of_thought"]),
        ({"llm_memory": "last:x"}, ["llm_memory='last:x'", "last:N"]),
        ({"llm_persona": "pirate"}, ["llm_persona='pirate'", "drawn"]),
        ({"llm_additions": "maximize"}, ["llm_additions='maximize'", "Did you mean maximise?"]),
        ({"llm_examples": "mine.csv"}, ["llm_examples='mine.csv'", "few_shot"]),
        ({"llm_disclosure": "never"}, ["llm_disclosure='never'", "possible"]),
        ({"seed": "1.5"}, ["seed='1.5'", "whole number"]),
        ({"rounds": 0}, ["rounds=0", "1 to 100"]),
        ({"real_world_currency_per_point": 3}, ["real_world_currency_per_point=3", "coin_value"]),
    ],
)
def test_a_bad_setting_stops_the_creation_with_a_message(server, settings, words):
    before = server.http.get("/api/sessions").json()
    response = server.try_to_create("ultimatum_models", 4, **settings)
    assert response.status_code == 400
    assert [word for word in words if word not in response.text] == [], response.text
    assert server.http.get("/api/sessions").json() == before


def test_several_models_can_take_the_seats_in_the_listed_order(server):
    models = "openai:a, baseline:equilibrium,openai:b"
    session = server.create(
        "ultimatum_models", 4, llm_model=models, quiz=False, llm_dealing="listed"
    )
    session.wait_for_decisions(4)
    assert columns(session.tidy("ultimatum"), "decided_by", "model") == [
        ("llm", "openai:a"),
        ("baseline", "baseline:equilibrium"),
        ("llm", "openai:b"),
        ("llm", "openai:a"),
    ]


@given(st.integers(1, 30), st.integers(1, 9), st.data())
def test_spread_machines_are_as_even_over_the_groups_as_they_can_be(groups, size, data):
    count = data.draw(st.integers(0, groups * size))
    chosen = SeatRule.parse(f"spread:{count}", groups * size, 0).participants
    in_groups = [sum((seat - 1) // size == group for seat in chosen) for group in range(groups)]
    assert sum(in_groups) == count
    assert max(in_groups) - min(in_groups) <= 1
