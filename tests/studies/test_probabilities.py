"""Exact probabilities from a study's calls to its report and its replay."""

import json

from tests.studies.running import Study
from tests.support.lab import rows_of
from tests.support.loopback import Completion

STUDY = """
config = "ultimatum_agents"
participants = 4
settings = { agents = "proposers", llm_probabilities = true }
factors.llm_temperature = [0.5, 1]
"""


def answer(call):
    [key] = call.schema["properties"]
    value = {"true": 1} if key == "ok" else {"50": 0.3, "20": 0.3, "500": 0.4}
    return Completion(tokens=[{f'{{"{key}": ': 1}, value, {"}": 1}])


def test_they_reach_the_export_the_report_and_a_replay(lab, loopback):
    loopback.answer = answer
    study = Study(lab, STUDY)
    study.run(model="ollama:stand-in", env={"OLLAMA_HOST": loopback.url})
    exported = {(row["probabilities"], row["valid_share"]) for row in study.rows()}
    assert exported == {(json.dumps({"20": 0.5, "50": 0.5}), "0.6")}
    # The cells share their seeds, but a seat must not make the same draw in both.
    seeds = [call["sent"]["options"]["seed"] for call in study.calls() if call["purpose"] == "form"]
    assert len(set(seeds)) == 8

    again = Study(lab, STUDY, out="again")
    again.run(model="replay:out")
    assert {(row["probabilities"], row["valid_share"]) for row in again.rows()} == exported

    said = lab.run("llm-lab", "report", "out", "--out", "report").stdout
    assert "Only 60% of the probability" in said
    exact = rows_of((lab.folder / "report/tables/ultimatum_exact.csv").read_text("utf-8"))
    assert [(float(row["mean"]), float(row["sd"])) for row in exact] == [(35, 15)] * 2
