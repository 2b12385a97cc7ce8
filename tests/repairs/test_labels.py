"""`install()` changes nothing in oTree, SQLAlchemy, Starlette or `time` without a label."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import ROOT

SETTINGS = """
SESSION_CONFIGS = [dict(name="plain", app_sequence=["plain"], num_demo_participants=2)]
SESSION_CONFIG_DEFAULTS = dict(real_world_currency_per_point=1, participation_fee=0)
LANGUAGE_CODE, REAL_WORLD_CURRENCY_CODE, SECRET_KEY = "en", "USD", "a-key"
"""
INSTALL = "import llm_bots\nllm_bots.install()\n"
UNLABELLED = """
import functools, time, otree.api, otree.database, sqlalchemy.event, sqlalchemy.orm
import starlette.requests

def wrapped(function):
    return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))

def on_commit(session):
    pass

time.time = wrapped(time.time)
sqlalchemy.orm.Session._flush = wrapped(sqlalchemy.orm.Session._flush)
starlette.requests.Request.form = wrapped(starlette.requests.Request.form)
otree.api.Page.timeout_seconds = 60
sqlalchemy.event.listen(otree.database.DBSession, "after_commit", on_commit)
"""


def observe(lab, project, command, modules=()):
    lab.write("project.py", project)
    output = subprocess.check_output(
        [sys.executable, Path(__file__).with_name("observe_libraries.py"), command],
        input=json.dumps(modules).encode(),
        cwd=lab.folder,
        env=lab.env | {"OTREE_IN_MEMORY": "1"},
    )
    return json.loads(output)


def changes(lab, project, command):
    lab.add_app("plain")
    lab.write("settings.py", SETTINGS)
    after = observe(lab, project, command)
    listed = (ROOT / "docs/development/patches.md").read_text("utf-8")
    assert [purpose for purpose in after["purposes"] if f"| {purpose} |" not in listed] == []
    before = observe(lab, "", command, after["modules"])["things"]
    return {
        path: thing
        for path, thing in after["things"].items()
        if path not in before or thing["is"] != before[path]["is"]
    }


def unlabelled(changed):
    return {path: thing["is"] for path, thing in changed.items() if not thing["has_label"]}


@pytest.mark.parametrize("command", ["prodserver", "test"])
def test_every_change_has_a_label_and_no_function_is_wrapped_twice(lab, command):
    changed = changes(lab, INSTALL, command)
    assert unlabelled(changed) == {}
    assert max(thing["times_wrapped"] for thing in changed.values()) == 1
    assert not [path for path in changed if path.startswith(("time.", "sqlalchemy."))]


def test_a_change_without_a_label_is_found(lab):
    changed = changes(lab, INSTALL + UNLABELLED, "test")
    assert {
        "time.time",
        "sqlalchemy.orm.session.Session._flush",
        "starlette.requests.Request.form",
        "otree.views.abstract.Page.timeout_seconds",
        "listener for after_commit: on_commit",
    } <= set(unlabelled(changed))
