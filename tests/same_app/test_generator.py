"""The generated apps do what oTree's manual lets an author do."""

import re

import pytest

from benchmarks.same_app.generator.cases import projects_of, seeds_for

KINDS = ["Boolean", "Currency", "Decimal", "Float", "Integer", "LongString", "String"]
CODE = [
    *(rf"{kind.lower()}_\w+ = models\.{kind}Field\(" for kind in KINDS),
    *(r"player\.payoff = ", r"player\.payoff \+= ", r"participant\.payoff = "),
    *(r"\.set_group_matrix\(", r"\.group_randomly\(", r"\.group_like_round\(", r"\.set_players\("),
    *("group_by_arrival_time = True", "wait_for_all_groups = True"),
    *(r"\.in_round\(", r"\.in_rounds\(", r"\.in_previous_rounds\(", r"\.in_all_rounds\("),
    *("NUM_ROUNDS = [2-9]", r"participant\.vars\[", r"session\.vars\["),
    *(r"participant\.total \+= ", r"session\.pot = "),
    *(r"see\(new_entry\(", r"Entry\.filter\(group=", r"entry\.delete\("),
    *("  def live_method", "async def live_method"),
    *("timeout_seconds = ", "def get_timeout_seconds", "if timeout_happened:"),
    *("def app_after_this_page", "def is_displayed"),
]


@pytest.fixture(scope="module")
def projects():
    return projects_of(seeds_for(100, first=1))


@pytest.fixture(scope="module")
def code(projects):
    return "\n".join(text for project in projects for text in project.files.values())


@pytest.mark.parametrize("pattern", CODE)
def test_a_hundred_apps_hold_each_feature(code, pattern):
    assert re.search(pattern, code)


def test_someone_leaves_so_that_timers_really_run_out(projects):
    assert any(case.leaves_on for project in projects for case in project.cases)


def test_there_are_as_many_apps_as_were_asked_for(projects):
    counts = [len(case.apps) for project in projects for case in project.cases]
    assert sum(counts[:-1]) < 100 <= sum(counts)


def test_a_case_is_the_same_when_generated_alone(projects):
    case = projects[1].cases[3]
    [alone] = projects_of([case.seed])
    assert alone.cases == [case]
    differing = [name for name, text in alone.files.items() if projects[1].files[name] != text]
    assert differing == ["settings.py"]
