"""A study compares languages, and its data and report differ only where the play did."""

import pytest

from tests.studies.running import Study
from tests.support.answers import columns
from tests.support.lab import Lab, rows_of
from tests.support.loopback import Loopback

STUDY = """
config = "ultimatum_models"
participants = 8
session_size = 8
seed = 1
[settings]
quiz = false
[factors]
llm_language = ["en", "de", "ja"]
"""
OFFERS = {"Proposer": 40, "Münzen": 45, "コイン": 50}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    def answer(call):
        *_, (key, schema) = call.schema["properties"].items()
        offer = next(offer for word, offer in OFFERS.items() if word in call.text)
        return (
            None
            if "enum" in schema
            else dict.fromkeys(call.schema["properties"], "") | {key: offer}
        )

    study = Study(Lab(tmp_path_factory.mktemp("lab"), sends_field_names=False), STUDY)
    with Loopback(answer) as loopback:
        study.run(env=loopback.env)
    return study


def test_the_export_names_the_language_and_stores_the_same_in_each(study):
    names = ("llm_language", "role", "offer", "accepted")
    assert set(columns(study.rows(), *names)) == {
        (code, role, offer, "1")
        for code, offer in (("en", "40"), ("de", "45"), ("ja", "50"))
        for role in ("proposer", "responder")
    }
    answers = study.rows("llm_answers.csv")
    assert len(set(columns(answers, "llm_language", "prompt_hash"))) == 3
    assert len({row["prompt_hash"] for row in answers}) == 3
    assert len(set(columns(answers, "field", "field_label", "value_label", "role"))) == 2


def test_the_report_compares_each_language_with_english(study):
    done = study.lab.run("llm-lab", "report", study.out, "--out", "report", "--outcome", "offer")
    assert done.returncode == 0, done.stdout
    [path] = (study.lab.folder / "report").rglob("*effects.csv")
    rows = rows_of(path.read_text("utf-8-sig"))
    assert [(row["treatment"], row["level"], float(row["estimate"])) for row in rows] == [
        ("llm_language", "de", pytest.approx(5)),
        ("llm_language", "ja", pytest.approx(10)),
    ]


def test_a_language_that_a_game_lacks_is_no_level(lab):
    text = 'config = "herding_market_models"\n[factors]\nllm_language = ["de", "ja"]'
    assert "llm-lab translate ja" in Study(lab, text).run(model="", succeeds=False)
