"""Several models in one session are balanced over roles, groups and personas."""

from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots.seating.balance import balanced
from tests.support.answers import columns
from tests.support.lab import wait_until
from tests.support.person import Person

MODELS = "openai:a,openai:b"


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), max_size=60),
    st.integers(1, 6),
    st.integers(),
)
def test_kinds_differ_by_one_at_most_within_each_trait_and_overall(seats, num_kinds, seed):
    kinds = balanced(seats, num_kinds, Random(seed))
    assert kinds == balanced(seats, num_kinds, Random(seed))
    for view in (lambda _: 0, lambda seat: seat[0], lambda seat: seat[1], lambda seat: seat):
        counts = Counter(zip(map(view, seats), kinds, strict=True))
        for value in map(view, seats):
            shares = [counts[value, kind] for kind in range(num_kinds)]
            assert max(shares) - min(shares) <= 1


def test_what_is_left_over_evens_out_over_seeds():
    pairs = Counter(tuple(balanced([(1, 1), (2, 1)], 3, Random(seed))) for seed in range(1200))
    assert len(pairs) == 6
    assert all(160 < count < 240 for count in pairs.values())


@pytest.mark.parametrize("has_roles", [False, True])
def test_a_plain_apps_roles_groups_and_personas_get_each_model_equally(lab, loopback, has_roles):
    lab.add_app("paired", 16, has_roles=has_roles)
    run = lab.test("paired", model=MODELS, settings="llm_persona=none,drawn")
    rows, role = run.rows("llm_answers"), "role" if has_roles else "id_in_group"
    assert list(Counter(columns(rows, "model", role, "persona")).values()) == [2] * 8
    assert len(set(columns(rows, "model", "group"))) == 16


def test_mixed_groups_stand_ins_and_groups_by_arrival(lab, loopback):
    lab.add_app("by_arrival")
    with lab.server() as server:

        def models_in(session):
            return [seat["model"] for seat in session.state()["seats"]]

        mixed = server.create("ultimatum", 8, llm_seats="per-group:1", llm_model=MODELS)
        held = Counter((model, n % 2) for n, model in enumerate(models_in(mixed)) if model)
        assert list(held.values()) == [1] * 4

        settings = {"llm_seats": "none", "llm_replace_after": 1, "quiz": False}
        filled = server.create("ultimatum", 4, llm_model=MODELS, **settings)
        for number in (1, 3):
            Person(filled.link(number)).submit().submit(offer=40)
        wait_until(lambda: sum(map(bool, models_in(filled))) == 2)
        assert sorted(filter(None, models_in(filled))) == MODELS.split(",")

        session = server.create("by_arrival", 18, llm_seats="per-group:2", llm_model=MODELS)
        for _ in range(6):
            Person(session.join_url).wait_for("Work")
        session.wait_for_decisions(12)
        places = Counter(columns(session.file("llm_answers"), "model", "id_in_group"))
        assert list(places.values()) == [2] * 6
