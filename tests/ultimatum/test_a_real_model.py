"""Whole sessions on the smallest open model. What it chooses is not asserted: only that it does."""

import json

import pytest

from tests.support.answers import columns
from tests.support.real_models import LOCAL_SPEC, LOCAL_VENV, local_weights
from tests.ultimatum.test_in_a_browser import on, press_next

MODEL = LOCAL_SPEC
OFFER, ACCEPTED = "how_many_coins_do_you_offer", "do_you_accept_or_reject_this"


@pytest.fixture(autouse=True)
def installed(lab):
    local_weights()
    lab.env |= {"LLM_LAB_LOCAL_VENV": str(LOCAL_VENV), "LLM_LAB_LOCAL_THREADS": "1"}


def test_independent_agents_with_exact_probabilities(lab):
    run = lab.test("ultimatum_agents", 12, model=MODEL, settings="seed=1 llm_probabilities=true")
    rows = run.rows("ultimatum_custom")
    assert columns(rows, "decided_by", "model") == [("llm", MODEL)] * 12
    replies = {call["participant_code"]: json.loads(call["reply"]) for call in run.calls()}
    for row in rows:
        given = row["offer" if row["role"] == "proposer" else "accepted"]
        assert 0 < json.loads(row["probabilities"])[given] < 1
        assert 0 < float(row["valid_share"]) < 1
        if row["role"] == "proposer":
            assert replies[row["participant_code"]] == {OFFER: int(row["offer"])}
        else:
            choice = "Accept" if row["accepted"] == "1" else "Reject"
            assert replies[row["participant_code"]] == {ACCEPTED: choice}
    print(columns(rows, "role", "offer", "accepted"))


def test_a_person_in_chromium_plays_against_it(lab, open_tab):
    with lab.server(env={"LLM_MODEL": MODEL}) as server:
        session = server.create("ultimatum_mixed", 2, quiz=False, seed=1)
        tab = open_tab(session.join_url)
        press_next(tab)
        on(tab, "Your offer").get_by_label("How many coins").fill("40")
        press_next(tab)
        result = on(tab, "Result").inner_text("form")
        row = session.tidy("ultimatum")[1]
    assert (row["decided_by"], row["model"]) == ("llm", MODEL)
    assert ("was accepted" if row["accepted"] == "1" else "was rejected") in result
    print(row["accepted"], row["reasoning"])
