import json

import pandas as pd
import pytest

from beauty_contest import analysis
from beauty_contest.analysis.reasons import RUBRIC
from llm_bots import LabError
from llm_bots.reporting.judge import Judge
from tests.reports.planted import guess, only, write
from tests.support.loopback import Loopback


def by_keyword(call):
    if "garble" in call.last_message:
        return "No idea."
    return {"reasoning": "solve" in call.last_message, "cooperation": "share" in call.last_message}


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with Loopback(by_keyword) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def test_labels_are_bought_once_logged_and_never_made_up(server, tmp_path):
    motives = ["they solve it", "they solve it", "we share", "garble"]
    path = write(tmp_path / "b.csv", [guess(n, 3, 0, motive=m) for n, m in enumerate(motives)])
    for _ in range(2):
        judge = Judge("openai:stand-in", tmp_path / "log.jsonl", sample=10)
        row = only(analysis.motives(analysis.load(path), judge), chose="zero")
        assert list(row[["answers", "model_labelled", "reasoning", "cooperation"]]) == [4, 3, 2, 1]
        assert len(server.calls) == 4  # two passages once, and the unreadable one twice
    assert {call["messages"][0]["text"] for call in judge.calls()} == set(motives)
    assert server.key not in json.dumps(judge.calls())


def test_the_budget_holds_across_runs(server, tmp_path, monkeypatch):
    monkeypatch.setattr("llm_bots.providers.Models.cost_usd", lambda *_: 0.25)
    passages = pd.Series([f"passage {n}" for n in range(6)])
    for budget, labelled in [(0.5, 2), (0.5, 2), (1, 4)]:
        judge = Judge("openai:stand-in", tmp_path / "log.jsonl", budget)
        assert len(judge.label(passages, RUBRIC)) == len(server.calls) == labelled
        assert "reached its budget" in judge.warnings[0]


def test_a_model_without_a_price_needs_a_limit(server, tmp_path):
    with pytest.raises(LabError, match="--judge-sample"):
        Judge("openai:stand-in", tmp_path / "log.jsonl").label(pd.Series(["a"]), RUBRIC)
    assert server.calls == []
