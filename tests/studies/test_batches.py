import pytest

from tests.studies.batch_server import EXPIRED, Batches
from tests.studies.running import PROPOSERS, Study, counting
from tests.support.lab import wait_until
from tests.support.loopback import Status

PRICES = '[{}.prices."*"]\ninput = 10\noutput = 100\n'


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_batch_outlives_the_run_and_costs_half(lab, loopback, provider):
    lab.write("llm_profiles.toml", PRICES.format(provider))
    offer, faults = counting(), [EXPIRED, "No idea.", Status(500)]
    batches = Batches(loopback, lambda call: faults.pop() if faults else offer(call))
    batches.is_held, batches.unconfirmed = True, 1
    study, model = Study(lab, PROPOSERS), f"{provider}:stand-in"
    with study.started("--batch", model=model):
        wait_until(lambda: batches.polls)
    batches.is_held = False
    study.run("--batch", model=model)

    assert loopback.calls == []
    assert [len(batch) for batch in batches.submitted] == [20, 3]
    assert sorted(study.offers()) == list(range(1, 21))
    assert study.manifest["totals"]["outcomes"] == {"accepted": 20, "unreadable": 1, "error": 1}
    assert study.manifest["totals"]["cost_usd"] == pytest.approx(21 * 0.02 / 2)


def test_batches_keep_to_the_budget_and_a_live_run_can_finish_them(lab, loopback):
    lab.write("llm_profiles.toml", '[openai.prices."*"]\ninput = 0\noutput = 2000\n')
    loopback.answer = counting()
    batches = Batches(loopback, loopback.answer)
    study = Study(lab, f"{PROPOSERS}llm_max_tokens = 100")
    said = study.run("--batch-size", "8", "--budget", "1.25", succeeds=False)
    assert "budget of $1.25" in said
    assert [len(batch) for batch in batches.submitted] == [8, 4]
    study.run()
    assert len(loopback.calls) == 8
    assert batches.submitted[0][0] == loopback.calls[0].body
    assert sorted(study.offers()) == list(range(1, 21))


def test_a_game_in_pairs_takes_a_batch_for_each_move(lab, loopback):
    batches = Batches(loopback, lambda call: None)
    study = Study(lab, 'config = "ultimatum_models"\nparticipants = 4\nsettings.quiz = false')
    study.run("--batch")
    assert [len(batch) for batch in batches.submitted] == [2, 2]
    assert [row["decided_by"] for row in study.rows()] == ["llm"] * 4


def test_a_timer_stands_still_for_a_batch(lab, loopback):
    batches = Batches(loopback, lambda call: None)
    text = 'config = "ultimatum_models"\nsettings = { quiz = false, decision_seconds = 1 }'
    (study := Study(lab, text)).run("--batch")
    assert ([row["decided_by"] for row in study.rows()], len(batches.submitted)) == (["llm"] * 2, 2)


def test_a_batch_in_which_every_call_fails_stops_the_run_and_loses_nothing(lab, loopback):
    batches = Batches(loopback, lambda call: Status(400, "Words that no table knows."))
    study = Study(lab, PROPOSERS)
    assert "Words that no table knows." in study.run("--batch", succeeds=False)
    batches.answer = counting()
    study.run("--batch")
    assert len(set(study.offers())) == 20
