"""A small storm, on a real server with each database."""

import re
import subprocess
import sys

from benchmarks.storm.plan import GAMES, MISHAPS, plan_storm
from tests.support.needs import ROOT
from tests.support.postgres import postgres_programs


def test_a_seed_gives_one_storm_and_a_batch_does_not_depend_on_the_others():
    assert plan_storm(3, 50, 25, 12) == plan_storm(3, 500, 25, 12)[:2] != plan_storm(4, 50, 25, 12)
    assert [len(batch.sessions) for batch in plan_storm(3, 60, 25, 12)] == [25, 25, 10]


def test_a_storm_has_each_game_in_each_setting_and_every_mishap():
    sessions = [(b.database, s) for b in plan_storm(1, 100, 25, 12) for s in b.sessions]
    settings = {(database, s.game, s.settings["llm_online"]) for database, s in sessions}
    assert len(settings) == 2 * len(GAMES) * 2
    people = [person for _, session in sessions for person in session.people]
    assert {mishap for person in people for mishap in person.mishaps.values()} == {
        *MISHAPS,
        "sleeps",
    }


def test_a_small_storm_is_clean(tmp_path):
    postgres_programs()
    options = ["--sessions=8", "--batch-size=4", "--timer=6", f"--out={tmp_path}"]
    command = [sys.executable, "-m", "benchmarks.storm", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    output = done.stdout + done.stderr
    assert (done.returncode, "8 of 8 sessions clean" in output) == (0, True), output
    assert "Outages: database 2, server 2" in output
    checked = dict(re.findall(r"(\w+) (\d+)", re.search(r"Checked: (.*)", output)[1]))
    assert all(int(checked[name]) > 0 for name in ("forms", "replies", "sentences", "totals"))
