"""scripted_studies.zip was made by version 0.2.0."""

import shutil
import zipfile

import pytest

from tests.scripts.playing import add_tasks
from tests.stored.store_scripted_studies import ARCHIVE, RUN, UNRUN
from tests.studies.running import Study
from tests.support.answers import columns

STORED = ("products", "ratings", "clicks", "lottery", "stake", "share", "heard")


@pytest.fixture(autouse=True)
def _unpacked(lab):
    add_tasks(lab)
    shutil.rmtree(lab.folder / "tasks")  # the archive has the app as it was
    zipfile.ZipFile(ARCHIVE).extractall(lab.folder)


def play(study):
    return columns(study.rows("data/tasks.csv"), *(f"player.{name}" for name in STORED))


def test_a_study_that_ran_no_scripts_replays_with_its_gaps_and_without_a_browser(lab):
    again = Study(lab, UNRUN, "again")
    again.run(model="replay:unrun", env={"LLM_LAB_CHROMIUM": "no-such-browser"})
    assert play(again) == play(Study(lab, UNRUN, "unrun"))


def test_a_study_that_ran_them_goes_on_and_replays_by_the_rules_that_it_began_with(lab, loopback):
    whole, stopped, again = (Study(lab, RUN, out) for out in ("run", "run_stopped", "again"))
    stopped.run()
    again.run(model="replay:run")
    assert play(stopped) == play(again) == play(whole)
    assert len(loopback.calls) == len(whole.calls()) - 2
