"""A folder's study after an edit, with more to play, and with decisions that are missing."""

import shutil

from tests.studies.running import MODEL, PROPOSERS, Study, counting, own_copy, reword
from tests.support.answers import asks, columns
from tests.support.loopback import Status

PAIRS = 'config = "ultimatum"\nreplications = 2\nparticipants = 2\n[settings]\nquiz = false\n'
RULE = """
import llm_bots
llm_bots.install()
llm_bots.register_baseline("mine", lambda turn: {{"offer": {}}})
"""


def stopped_after_the_second_offer(lab, loopback):
    offer = counting()
    loopback.answer = lambda call: Status(401) if len(loopback.calls) == 4 else offer(call)
    study = Study(lab, PAIRS)
    study.run(succeeds=False)
    return study


def test_a_comment_in_a_game_or_in_project_py_stops_nothing(lab, loopback):
    game = own_copy(lab, "ultimatum")
    study = stopped_after_the_second_offer(lab, loopback)
    for path in (game / "pages.py", lab.folder / "project.py"):
        path.write_text(path.read_text("utf-8") + "# A note.\n", "utf-8")
    assert "No stored prompt differs" in study.run("--set", "llm_retries=2")
    assert (study.offers(), len(loopback.calls)) == ([1, 1, 2, 2], 5)


def test_a_reworded_page_needs_the_flag_which_the_manifest_records(lab, loopback):
    game = own_copy(lab, "ultimatum")
    study = stopped_after_the_second_offer(lab, loopback)
    reword(game, "Offer", "Take your time.")
    before = study.manifest
    said = study.run(succeeds=False)
    assert "2 prompts on ultimatum.Offer now differ" in said
    assert (study.manifest, len(loopback.calls)) == (before, 4)
    study.run("--accept-changes")
    # The finished session stays, and the other is not left half in each wording.
    assert study.offers() == [1, 1, 3, 3]
    [entry] = study.manifest["changes"]
    assert entry["accepted_by"] == "--accept-changes"
    assert entry["sessions_before"] == [study.rows()[0]["session_code"]]
    assert len(study.calls()) == len(loopback.calls)
    again = Study(lab, PAIRS, "again")
    again.run(model="replay:out")
    assert again.offers() == [1, 1, 3, 3]


def test_a_changed_rule_in_project_py_is_named(lab):
    lab.write("project.py", RULE.format(10))
    study = Study(lab, PROPOSERS.replace("20", "2"))
    study.run(model="baseline:mine")
    lab.write("project.py", RULE.format(20))
    assert "the code in project.py has changed" in study.run(model="baseline:mine", succeeds=False)
    Study(lab, PROPOSERS.replace("20", "2").replace("[s", "replications = 2\n[s"))
    said = study.run("--accept-changes", model="baseline:mine")
    assert "baseline:mine now plays otherwise, in 1 session" in said
    assert study.offers() == [10, 10, 20, 20]


def test_a_pilot_grows_by_replications_levels_and_models_and_buys_only_those(lab, loopback):
    def design(values):
        head = 'config = "ultimatum_agents"\nparticipants = 2\nreplications = 2\n'
        return f'{head}settings.agents = "proposers"\nfactors.coin_value = {values}\n'

    loopback.answer = counting()
    study = Study(lab, design([1]))
    study.run("--pilot")
    first = study.rows()
    (study.out / "llm_calls.jsonl").unlink()  # it grows from its work, and not from its exports
    Study(lab, design([1, 5]))
    assert "name it after those so far" in study.run(model="openai:other", succeeds=False)
    assert "grows by 7 sessions" in study.run(model=f"{MODEL},openai:other")
    assert study.rows()[:2] == first
    assert sorted(study.offers()) == list(range(1, 17))
    assert len(loopback.calls) == len(study.calls()) == study.manifest["totals"]["calls"] == 16
    assert len(set(columns(study.rows(), "cell", "replication"))) == 8
    shutil.rmtree(study.out / "work")  # without it, the study grows from its exports
    assert "grows by 4 sessions" in Study(lab, design([1, 5, 9])).run(model=f"{MODEL},openai:other")
    assert sorted(study.offers()) == list(range(1, 25))
    assert len(loopback.calls) == len(study.calls()) == 24
    again = Study(lab, design([1, 5, 9]), "again")
    again.run(model="replay:out")
    assert again.offers() == study.offers()


def test_a_study_is_not_complete_while_a_provider_has_left_a_decision_missing(lab, loopback):
    def refuse_the_second_offer(call):
        if asks(call, "accepted") and "offered you 2 " in call.text.replace("offers", "offered"):
            return Status(400)
        return offer(call)

    offer = counting()
    loopback.answer = refuse_the_second_offer
    study = Study(lab, PAIRS)
    assert "left 1 decision missing" in study.run(succeeds=False)
    assert not study.manifest["complete"]
    loopback.answer, num_calls = offer, len(loopback.calls)
    study.run()
    assert (study.offers(), len(loopback.calls)) == ([1, 1, 2, 2], num_calls + 1)
    assert (study.manifest["complete"], study.manifest["totals"]["missing_reasons"]) == (True, {})
    assert len(study.calls()) == len(loopback.calls)
