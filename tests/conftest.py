import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.game_fields import FIELD_BY_LABEL, GAMES
from tests.support.lab import Lab
from tests.support.loopback import Loopback
from tests.support.needs import chromium_path
from tests.support.order import is_quick, is_slow_file, longest_first
from tests.support.postgres import running_postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    meaning = "only the tests that need no server, browser, database server or model"
    parser.addoption("--quick", action="store_true", help=meaning)


def pytest_ignore_collect(collection_path, config):
    return (config.getoption("quick") and is_slow_file(collection_path)) or None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    items[:] = longest_first(list(filter(is_quick, items)) if config.getoption("quick") else items)


@pytest.fixture
def lab(request, tmp_path):
    """Our games' own tests, and those of stored files, run with the default keys."""
    has_default_keys = request.path.parent.name in (*GAMES, "stored")
    return Lab(tmp_path / "lab", sends_field_names=not has_default_keys)


@pytest.fixture
def loopback(request, lab):
    """A stand-in for the providers' servers, which `lab` is pointed at."""
    with Loopback() as server:
        lab.env |= server.env
        server.field_by_label = FIELD_BY_LABEL if request.path.parent.name in GAMES else {}
        yield server


@pytest.fixture(scope="module")
def provider():
    """The same stand-in, for a server that a module's tests share."""
    with Loopback() as loopback:
        yield loopback


@pytest.fixture
def undrawn(monkeypatch):
    """Spares a test of a report's tables the seconds that its figures take to save."""
    monkeypatch.setattr("llm_lab.report.writing._save_figure", lambda *_: "")


@pytest.fixture
def postgres_url():
    with running_postgres() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def any_database(request, lab):
    if request.param == "postgres":
        lab.env["DATABASE_URL"] = request.getfixturevalue("postgres_url")


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(playwright))
        yield browser
        browser.close()


@pytest.fixture
def open_tab(chromium):
    """Opens a link in a browser of its own. A script error or a foreign file fails the test."""
    problems, contexts = [], []

    def check(route):
        if route.request.url.startswith("http://127.0.0.1:"):
            route.continue_()
        else:
            problems.append(f"a file from another host: {route.request.url}")
            route.abort()

    def open_link(link, **context_options):
        contexts.append(chromium.new_context(**context_options))
        tab = contexts[-1].new_page()
        tab.set_default_timeout(90_000)
        tab.on("pageerror", lambda error: problems.append(str(error)))
        tab.route("**/*", check)
        tab.goto(link)
        return tab

    yield open_link
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def screenshot():
    """Saves a picture of a tab, if LLM_LAB_SCREENSHOTS names a folder."""

    def save(tab, name):
        if folder := os.environ.get("LLM_LAB_SCREENSHOTS"):
            tab.screenshot(path=Path(folder, f"{name}.png"), full_page=True)

    return save
