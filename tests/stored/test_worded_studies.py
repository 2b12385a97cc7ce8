"""worded_studies.zip was made by version 0.2.0, which read an option as "Lot 25 points"."""

import shutil
import zipfile

import pytest

from tests.stored.store_worded_studies import ARCHIVE, PLAIN, SCRIPTED, add_app, second_lot
from tests.studies.running import Study, upgrade
from tests.support.answers import asks, columns
from tests.support.needs import lacking


@pytest.fixture(autouse=True)
def _unpacked(lab):
    zipfile.ZipFile(ARCHIVE).extractall(lab.folder)
    add_app(lab)
    upgrade(lab)


def answers(study):
    return columns(study.rows("llm_answers.csv"), "replication", "round_number", "field", "value")


@pytest.mark.parametrize(
    ("text", "name"), [(PLAIN, "finished"), (SCRIPTED, "scripted")], ids=["plain", "scripted"]
)
def test_its_replies_are_understood_although_an_option_now_reads_otherwise(lab, text, name):
    if name == "scripted" and not any(map(shutil.which, ("chromium-headless-shell", "chromium"))):
        lacking("Chromium", "install it")
    then, now = Study(lab, text, name), Study(lab, text, "again")
    assert any("Lot 25 points" in call["reply"] for call in then.calls())
    assert "prompts on telling.Pick now differ" in now.run(model=f"replay:{name}")
    assert answers(now) == answers(then)
    assert {value for *_, field, value in answers(now) if field == "lot_low_anchor"} == {"2"}


def test_it_goes_on_with_the_fields_own_names_and_buys_nothing_twice(lab, loopback):
    loopback.answer = second_lot
    study = Study(lab, PLAIN, "stopped")
    study.run()
    assert answers(study) == answers(Study(lab, PLAIN, "finished"))
    assert [asks(call, "bid_low_anchor") for call in loopback.calls] == [True, False]
    assert study.manifest["cells"][0]["settings"]["llm_field_names"] is True
