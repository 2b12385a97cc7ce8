import json

import pandas as pd
import pytest

from beauty_contest import analysis
from beauty_contest.analysis.reasons import RUBRIC
from llm_bots import LabError
from llm_bots.reporting.judge import Judge
from tests.reports.planted import guess, only, write
from tests.support.loopback import Loopback, Status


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
    assert {call["messages"][1]["content"] for call in judge.calls()} == set(motives)
    assert server.key not in json.dumps(judge.calls())


def test_the_budget_holds_across_runs(server, tmp_path, monkeypatch):
    monkeypatch.setattr("llm_bots.providers.Models.cost_usd", lambda *_: 0.25)
    passages = pd.Series([f"passage {n}" for n in range(6)])
    for budget, labelled in [(0.5, 2), (0.5, 2), (1, 4)]:
        judge = Judge("openai:stand-in", tmp_path / "log.jsonl", budget)
        assert len(judge.label(passages, RUBRIC)) == len(server.calls) == labelled
        assert "reached its budget" in judge.warnings[0]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Status(401), "refused the key"),
        (Status(503, headers={"retry-after": "0"}), "has stopped answering"),
        (Status(400, "Words that no table knows."), "has stopped answering"),
    ],
    ids=["revoked key", "outage", "unknown words"],
)
def test_what_fails_every_call_stops_the_judge_and_no_label_is_bought_twice(
    server, tmp_path, monkeypatch, fault, words
):
    def answer(call):
        if len(sold) == limit:
            return fault
        sold.append(call.last_message)
        return by_keyword(call)

    monkeypatch.setenv("LLM_LAB_MAX_CONCURRENT", "1")
    passages, sold, server.answer = pd.Series([f"passage {n}" for n in range(6)]), [], answer
    limit, judge = 2, Judge("openai:stand-in", tmp_path / "log.jsonl", sample=10)
    assert len(judge.label(passages, RUBRIC)) == 2
    assert words in judge.warnings[0]
    limit, judge = 6, Judge("openai:stand-in", tmp_path / "log.jsonl", sample=10)
    assert (len(judge.label(passages, RUBRIC)), judge.warnings) == (6, [])
    assert sorted(sold) == list(passages)
    assert len(judge.calls()) == len(server.calls)


def test_a_passage_that_alone_fails_costs_only_its_own_label(server, tmp_path):
    server.answer = lambda call: Status(400) if call.last_message == "bad" else by_keyword(call)
    judge = Judge("openai:stand-in", tmp_path / "log.jsonl", sample=10)
    assert list(judge.label(pd.Series(["a", "bad", "c"]), RUBRIC).index) == [0, 2]
    assert judge.warnings == []
    assert [call["purpose"] for call in judge.calls()].count("probe") == 2


def test_a_model_without_a_price_needs_a_limit(server, tmp_path):
    with pytest.raises(LabError, match="--judge-sample"):
        Judge("openai:stand-in", tmp_path / "log.jsonl").label(pd.Series(["a"]), RUBRIC)
    assert server.calls == []
