"""A page that a model cannot get whole stops the session before any call."""

import pytest

from tests.scripts.playing import MODEL, add_tasks, solver
from tests.support.lab import wait_until

NO_BROWSER = {"LLM_LAB_CHROMIUM": "no-such-browser"}
COPY = "_static/copies/charts.example/v2/draw.js"


@pytest.fixture
def tasks(lab, loopback):
    add_tasks(lab)
    loopback.answer = solver
    return lab


def refusal(lab, settings, **options):
    done = lab.run("otree", "test", "tasks", model=MODEL, settings=settings, **options)
    assert done.returncode == 1, done.stdout
    return done.stdout


def test_each_gap_is_named_with_its_fix(tasks, loopback):
    said = refusal(tasks, "pages=Echo,Slides,Library")
    assert 'register_page("tasks.Slides", text=...)' in said
    assert f"download it to {COPY}" in said
    assert "llm_accept_gaps: tasks.Slides:embedded,charts.example/v2/draw.js\n" in said
    assert not loopback.calls


def test_a_gap_is_supplied_or_is_accepted_and_exported(tasks, loopback):
    tasks.write(COPY, "window.drawn = 'A chart.';")
    settings = "pages=Slides,Library,Slow llm_accept_gaps=tasks.Slides:embedded"
    tasks.write("study.toml", 'config = "tasks"\nparticipants = 1\n')
    given = [part for one in settings.split() for part in ("--set", one)]
    done = tasks.run("llm-lab", "run", "study.toml", "--model", MODEL, "--out", "out", *given)
    assert done.returncode == 0, done.stdout
    assert "tasks.Slides:embedded" in (tasks.folder / "out/manifest.json").read_text()
    [row] = tasks.test("tasks", model=MODEL, settings=settings).rows("all_apps_wide")
    assert row["session.config.llm_accept_gaps"] == "tasks.Slides:embedded"


def test_without_a_browser_a_scripted_page_is_refused_and_our_games_are_not(tasks, loopback):
    said = refusal(tasks, "pages=Stake", env=NO_BROWSER)
    assert "tasks.Stake" in said
    assert "playwright install chromium" in said
    assert not loopback.calls
    for game in ("ultimatum", "herding_market_models", "beauty_contest_models"):
        done = tasks.run("llm-lab", "doctor", game, env=NO_BROWSER)
        assert (done.returncode, "Chromium" in done.stdout) == (0, False), done.stdout


def test_a_file_that_only_a_script_names_stops_the_run_or_holds_the_seat(tasks):
    assert "_static/copies/late.example/more.js" in refusal(tasks, "pages=Late")
    with tasks.server() as server:
        session = server.create("tasks", 1, pages="Late", llm_seats="all", llm_model=MODEL)
        wait_until(lambda: "late.example/more.js" in str(session.state()), "the alarm")


def test_a_last_page_needs_nothing_and_a_model_is_not_moved_past_a_quiz(tasks, loopback):
    tasks.test("tasks", model=MODEL, settings="pages=Last", env=NO_BROWSER)
    loopback.answer = lambda call: {"explanation": "", "input_1": 5}
    assert "llm_accept_gaps: tasks.Quiz:stuck" in refusal(tasks, "pages=Quiz")


def test_an_adviser_is_refused_pages_that_a_script_draws_for_the_person(tasks):
    settings = "pages=Stake llm_help=advice"
    done = tasks.run("llm-lab", "doctor", "tasks", model=MODEL, settings=settings)
    assert "llm_accept_gaps: tasks.Stake:scripts" in " ".join(done.stdout.split())
