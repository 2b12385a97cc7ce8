"""dealt_studies.zip was made by version 0.2.0."""

import time
import zipfile

import pytest

from tests.stored.store_dealt_studies import ARCHIVE, CHAT, NAMED, PEOPLE, SEVERAL, TIMED
from tests.studies.running import Study
from tests.support.answers import columns

SEATS = ("replication", "id_in_session", "role", "model", "persona", "persona_text")


@pytest.fixture(autouse=True)
def _unpacked(lab):
    zipfile.ZipFile(ARCHIVE).extractall(lab.folder)


def test_several_models_and_personas_keep_the_seats_that_they_began_with(lab, loopback):
    then = columns(Study(lab, SEVERAL, "several").rows(), *SEATS)
    assert {seat[2:4] for seat in then} == {("proposer", "openai:a"), ("responder", "openai:b")}
    stopped, again = Study(lab, SEVERAL, "several_stopped"), Study(lab, SEVERAL, "again")
    stopped.run(model=None)
    assert (columns(stopped.rows(), *SEATS), len(loopback.calls)) == (then, 6)
    again.run(model="replay:several")
    assert columns(again.rows(), *SEATS, "llm_dealing") == [(*seat, "listed") for seat in then]


def test_a_recorded_timeout_replays_and_today_a_slow_reply_counts(lab, loopback):
    again, today = Study(lab, TIMED, "again"), Study(lab, TIMED, "today")
    again.run(model="replay:timed")
    assert columns(again.rows(), "missing_reason") == [("timeout",), ("not_asked",)]
    loopback.answer = lambda _: time.sleep(1.5)
    today.run()
    assert columns(today.rows(), "decided_by") == [("llm",)] * 2


def test_a_table_with_names_replays_but_is_neither_used_afresh_nor_packaged(lab, loopback):
    lab.write("people.csv", PEOPLE)
    (again := Study(lab, NAMED, "again")).run(model="replay:named")
    assert columns(again.rows(), "decided_by", "trait_name") == [("replay", "Ada Example")] * 2
    said = Study(lab, NAMED, "afresh").run(succeeds=False)
    assert ("name (names), email (e-mail addresses)" in said, loopback.calls) == (True, [])
    done = lab.run("llm-lab", "package", "named", "--out", "pack")
    assert "people.csv may identify people, by the columns email, name" in done.stdout
    assert not (lab.folder / "pack").exists()


def test_a_chat_that_its_timer_cut_off_replays(lab):
    then, again = Study(lab, CHAT, "chat"), Study(lab, CHAT, "again")
    assert "late" in [call["outcome"] for call in then.calls()]
    again.run(model="replay:chat")
    for name, kept in (
        ("data/ultimatum.csv", ("offer", "accepted")),
        ("llm_messages.csv", ("id_in_session", "turn", "kind")),
    ):
        assert columns(again.rows(name), *kept) == columns(then.rows(name), *kept)
