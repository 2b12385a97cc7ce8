"""Gives each session of a study a database of its own, in a process that plays many."""

import io
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, count
from pathlib import Path

import otree.database
import otree.export
from otree.models import Participant

from llm_bots._base.draws import rng
from llm_bots.otree_internals.hooks import timers
from llm_bots.otree_internals.patching import Hook, label
from llm_bots.otree_internals.randomness import codes_from, seeded


@cache
def _empty_tables() -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", check_same_thread=False)
    otree.database.sqlite_mem_conn.backup(copy)
    return copy


def use_database(path: Path | None) -> None:
    """Go over to this SQLite file, or to a new database in memory.

    Only after `load_project_in_memory`, whose connection it takes the place of.
    """
    empty = _empty_tables()
    connection = sqlite3.connect(path or ":memory:", check_same_thread=False, timeout=30)
    if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        empty.backup(connection)
    # A commit then survives a kill without waiting for the disk.
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")
    label(otree.database, "sqlite_mem_conn", Hook("Gives a study's session its own database."))
    previous, otree.database.sqlite_mem_conn = otree.database.sqlite_mem_conn, connection
    otree.database.engine.dispose()
    previous.close()


def add_missing_tables() -> None:
    """Add the tables that an earlier release's file lacks. oTree does so only as it starts."""
    otree.database.AnyModel.metadata.create_all(otree.database.db._db.connection())


def draw_code(*source: str | int) -> str:
    """Draw a session's or participant's code from `source`.

    A letter leads, or a spreadsheet could see a number.
    """
    draws = rng(0, "code", *source)
    letters = "abcdfghijklmnopqrstuvwxyz"
    return draws.choice(letters) + "".join(draws.choices(letters + "0123456789", k=9))


@contextmanager
def repeatable(session_code: str, seed: int) -> Iterator[None]:
    """Give a session that is created in the block the same codes and draws each time.

    That includes an app's use of `random` and of `group_randomly`.
    """
    codes = chain([session_code], (draw_code(session_code, number) for number in count(1)))
    with seeded(seed), codes_from(lambda _: next(codes)):
        yield


def restart_timers() -> None:
    """Restart every page's timer, so the time for which a study stood still does not count."""
    Participant.objects_filter().update({"_timeout_page_index": None}, synchronize_session=False)


def timer_is_running(participant_code: str) -> bool:
    return bool(timers.deadline(Participant.objects_get(code=participant_code)))


def tidy_exports(app: str) -> dict[str, str]:
    """Return each of the app's custom exports as CSV, by `APP` or `APP_SUFFIX`.

    Unless one of them says who decided, oTree's own files are added: the wide one, and the
    app's as `APP`, or as `APP_otree` if that name is taken.
    """
    files = {}
    for function in otree.export.get_custom_export_functions(app):
        file = files[app + function.removeprefix("custom_export")] = io.StringIO()
        otree.export.custom_export_app(app, file, function_name=function)
    is_tidy = any("decided_by" in file.getvalue().partition("\n")[0] for file in files.values())
    if app not in files or not is_tidy:
        file = files[f"{app}_otree" if app in files else app] = io.StringIO()
        otree.export.export_app(app, file)
    if not is_tidy:
        files["all_apps_wide"] = io.StringIO()  # it alone has the participant's own fields
        otree.export.export_wide(files["all_apps_wide"])
    return {name: file.getvalue() for name, file in files.items()}
