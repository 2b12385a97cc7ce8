"""The shortcuts through oTree's look-ups save work, and give what oTree's own code would."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.lab import Lab


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    lab.add_app("fragile")
    script = Path(__file__).with_name("observe_shortcuts.py")
    done = subprocess.run(
        [sys.executable, script], cwd=lab.folder, env=lab.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_row_is_loaded_again_only_if_nothing_holds_it(observed):
    tables = [name for name in observed["statements_of_three_pages"] if name != "otree_participant"]
    assert tables == [
        "fragile_player",
        "fragile_group",
        *["fragile_subsession", "otree_session"] * 3,
    ]


def test_a_player_who_was_moved_has_the_new_groups_id(observed):
    assert observed["group_after_a_move"] == 2


def test_a_look_up_sees_changes_that_are_not_saved_yet(observed):
    assert observed["found_by_unsaved_values"] == [True, True]
    assert observed["found_once_deleted"] is False


def test_a_kept_row_is_read_again_once_it_has_expired(observed):
    assert observed["number_after_a_change_in_bulk"] == 9


def test_the_server_opens_a_page_only_for_those_who_have_not_opened_it(observed):
    assert observed["to_be_visited"] == [1, 3, 4]


def test_a_players_other_rounds_and_their_errors_are_otrees(observed):
    found = observed["rounds_of_a_player"]
    assert found[::2] == found[1::2]
    assert found[:6:2] == [1, [], [1]]


def test_a_seat_is_read_again_after_a_change_and_after_a_rollback(observed):
    assert observed["roles_of_a_seat"] == ["", "changed", ""]


def test_a_form_that_was_taken_stands_although_the_next_page_fails(observed):
    assert observed["after_failures"] == [
        ["kept before a_mistake", None],
        ["kept before a_refused_row", None],
    ]
