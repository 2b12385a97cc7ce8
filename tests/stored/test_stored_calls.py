"""Calls of every kind that a release has stored open whole, and none is bought again.

calls_1.zip was made by 3499039, version 0.2.0, and calls_2.zip by 90c76db, before 0.3.0.
"""

import json
import zipfile
from pathlib import Path

import pytest

from tests.stored.store_calls import CHAT, TWIN, talking
from tests.stored.test_stored_databases import copy_to_postgres
from tests.studies.batch_server import Batches
from tests.studies.running import MODEL, PROPOSERS, Study, upgrade
from tests.support.answers import columns
from tests.support.lab import Session, rows_of

WHOLE = ("participant_code", "page", "purpose", "started_at", "outcome", "messages", "reply", "raw")


of_each_format = pytest.mark.parametrize("sample", ["calls_1", "calls_2"])


@pytest.fixture
def sample():
    return "calls_1"


@pytest.fixture(autouse=True)
def _unpacked(lab, loopback, sample):
    zipfile.ZipFile(Path(__file__).with_name(f"{sample}.zip")).extractall(lab.folder)
    upgrade(lab)
    loopback.answer = talking


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def assert_kept(then, now, names=WHOLE):
    assert then
    assert set(map(str, columns(then, *names))) <= set(map(str, columns(now, *names)))


@of_each_format
@pytest.mark.usefixtures("any_database")
def test_a_databases_calls_get_their_purpose_and_its_trials_join_them(lab):
    if url := lab.env.get("DATABASE_URL", "").replace("postgres:", "postgresql:"):
        copy_to_postgres(lab.folder / "db.sqlite3", url)
    found = set()
    with lab.server() as server:
        for code, then in json.loads((lab.folder / "calls.json").read_bytes()).items():
            now = Session(server, {"code": code, "session_wide_url": ""}).calls()
            assert len(now) == len(then)
            assert_kept(then, now, [name for name in then[0] if name != "attempt"])
            found |= set(columns(now, "purpose", "turn", "attempt"))
    firsts = {"trial": 0, "form": 0, "probe": 0, "help": 0, "turn 1": 1, "turn 2": 2}
    assert found == {("help", 0, 2), *((purpose, turn, 1) for purpose, turn in firsts.items())}


def test_a_chat_that_was_stopped_goes_on_and_a_finished_one_replays(lab, loopback):
    whole, study = Study(lab, CHAT, "chat_finished"), Study(lab, CHAT, "chat_stopped")
    then = study.calls()
    study.run()
    assert_kept(then, study.calls(), [name for name in WHOLE if name != "outcome"])
    assert len(loopback.calls) == len(whole.calls()) - sum(c["outcome"] != "error" for c in then)
    again = Study(lab, CHAT, "again")
    again.run(model="replay:chat_finished")
    assert_kept(again.calls(), whole.calls())
    said = [columns(each.rows("llm_messages.csv"), "turn", "content") for each in (whole, again)]
    assert said[0] == said[1]


@of_each_format
def test_a_batch_that_is_out_is_collected(lab, loopback):
    batches = Batches(loopback, lambda call: None)
    batches._batches, batches._files = json.loads((lab.folder / "batches.json").read_bytes())
    study = Study(lab, PROPOSERS, "batched")
    study.run("--batch")
    assert (batches.submitted, loopback.calls) == ([], [])
    assert sorted(study.offers()) == list(range(1, 21))


def test_twins_that_were_stopped_go_on(lab, loopback):
    then = lines_of(lab.folder / "twins/llm_calls.jsonl")
    assert (done := lab.run(*TWIN, MODEL)).returncode == 0, done.stdout
    assert_kept(then, lines_of(lab.folder / "twins/llm_calls.jsonl"))
    pairs = rows_of((lab.folder / "twins/twins.csv").read_text("utf-8-sig"))
    assert [(row["person"], bool(row["twin"])) for row in pairs] == [("23", True), ("37", True)]
    assert "For 2 decisions, llm_screens.jsonl is too old" in done.stdout
    assert len(loopback.calls) == 1


def test_a_judges_log_is_replayed_and_gone_on_with(lab, loopback):
    labels = rows_of((lab.folder / "report/judge_labels.csv").read_text("utf-8-sig"))
    sold = [line for line in lines_of(lab.folder / "report/judge_calls.jsonl") if line["labels"]]
    for out, judge in [("again", ["replay:report"]), ("report", [MODEL, "--judge-sample", "2"])]:
        done = lab.run("llm-lab", "report", "chat_finished", "--out", out, "--judge", *judge)
        assert done.returncode == 0, done.stdout
        now = rows_of((lab.folder / out / "judge_labels.csv").read_text("utf-8-sig"))
        assert columns(now, *labels[0]) == columns(labels, *labels[0])
    assert loopback.calls == []
    kept = columns(lines_of(lab.folder / "report/judge_calls.jsonl"), "digest", "reply", "raw")
    assert sorted(kept) == sorted(columns(sold, "key", "text", "raw"))
