"""Jobs that share a commit fare as if each had its own, and people do not wait for them."""

import json
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from tests.support.lab import Lab
from tests.support.postgres import running_postgres


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def observed(request, tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    lab.add_app("fragile")
    script = Path(__file__).with_name("observe_batches.py")
    with running_postgres() if request.param == "postgres" else nullcontext() as url:
        done = subprocess.run(
            [sys.executable, script],
            cwd=lab.folder,
            env=lab.env | ({"DATABASE_URL": url} if url else {}),
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_three_jobs_share_one_commit_and_get_their_results_after_it(observed):
    assert observed["commits"] == [1, 1, ["x", "x", "x"]]


@pytest.mark.parametrize(
    ("case", "errors", "labels"),
    [
        ("a_mistake", [None, "ZeroDivisionError", None], ["x", "", "x"]),
        ("a_refused_row", [None, "IntegrityError", None], ["x", "", "x"]),
        ("its_own_rollback", [None, None, None], ["x", "", "x"]),
        ("its_own_commit_and_a_mistake", [None, "ZeroDivisionError", None], ["x", "x", "x"]),
        ("first_fails", ["ZeroDivisionError", None, None], ["", "x", "x"]),
        ("last_fails", [None, None, "IntegrityError"], ["x", "x", ""]),
    ],
)
def test_what_one_job_undoes_is_its_own_work_alone(observed, case, errors, labels):
    assert observed[case] == {"errors": errors, "labels": labels}


def test_after_an_outage_each_job_of_the_batch_is_stored_once(observed):
    assert observed["after_an_outage"] == {"errors": [None] * 3, "labels": ["x", "x", "x"]}


def test_a_cancelled_job_is_waited_for_if_it_has_begun_and_else_never_done(observed):
    assert observed["after_cancelling"] == {
        "errors": ["CancelledError", "CancelledError", None],
        "labels": ["x", "", "x"],
        "ended_early": False,
    }


def test_each_job_runs_in_the_context_of_its_own_seat(observed):
    assert observed["contexts"] == ["a", "b", "c"]


def test_a_person_waits_behind_four_partners_at_most_who_starve_no_other_seat(observed):
    assert observed["among_partners"] == [*["partner"] * 4, "person", "other", *["partner"] * 2]


def test_a_person_waits_behind_one_other_seat_at_most(observed):
    assert observed["among_others"] == ["other", "person", "other", "other"]


def test_a_seat_that_nobody_waits_for_lets_people_pass_but_not_for_ever(observed):
    assert observed["passed"] == [3, 8]


def test_a_loop_that_ends_with_a_job_queued_leaves_nothing_to_the_next(observed):
    left = {"new_worker": False, "locked": False}
    assert observed["next_loop"] == left | {"errors": [None], "labels": ["", "x", ""]}
