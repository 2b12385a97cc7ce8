"""Makes each request, and each session's creation, store all of its work or nothing."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from typing import Any
from weakref import WeakSet

import otree.common2
import otree.models.group
import otree.models.player
import otree.session
import otree.views.abstract
from otree.database import DBSession, db
from otree.models import Participant, Session
from otree.models_concrete import PageTimeBatch
from sqlalchemy import inspect

from llm_bots.otree_internals.database import execute
from llm_bots.otree_internals.patching import Repair, listen, replace
from llm_bots.otree_internals.randomness import seeded

#: Marks a database session in which others' requests can change the rows that it has loaded.
OUTLASTS_REQUESTS = "outlasts_requests"
_WRITTEN = "written_rows"
_APPS_OWN = {"_vars", "payoff", "label", "status", "mturk_worker_id", "mturk_assignment_id"}
_ADD_PAGE_TIME = PageTimeBatch.__table__.insert()


class _WithoutCommit:
    """A stand-in for oTree's `db` that leaves the commit to whoever began the transaction."""

    def __init__(self, *, changes_in_bulk: bool) -> None:
        self._changes_in_bulk = changes_in_bulk

    def __getattr__(self, name: str) -> Any:
        return getattr(db, name)

    def commit(self) -> None:
        reload_as_after_a_commit()
        if self._changes_in_bulk:
            db.expire_all()


def reload_as_after_a_commit() -> None:
    """Have objects show their values as stored, such as 10 for 10.33 in a field of whole points.

    A commit expires every object, so paying a group costs its size squared. Under the lock, only
    those that were written can differ from their rows.
    """
    session = db._db
    session.flush()
    written = session.info.pop(_WRITTEN, ())
    if session.info.get(OUTLASTS_REQUESTS):
        session.expire_all()
    for row in written:
        if inspect(row).persistent:
            session.expire(row)


def _note_written(session: Any, *_: object) -> None:
    changed = (row for row in session.dirty if not _has_only_moved(row))
    session.info.setdefault(_WRITTEN, WeakSet()).update([*session.new, *changed])


def _has_only_moved(row: Any) -> bool:
    """Say whether the row is a participant in which only oTree's own fields have changed.

    Each page changes those, but they are stored exactly, and so need no reloading.
    """
    return type(row) is Participant and inspect(row).unmodified_intersection(_APPS_OWN) == _APPS_OWN


def _note_config(row: Any, *_: object) -> None:
    """Mark a session for reloading, as a commit discards any change inside its `config`."""
    inspect(row).session.info.setdefault(_WRITTEN, WeakSet()).add(row)


def _store_page_time(row: Any) -> None:
    execute(_ADD_PAGE_TIME, text=",".join(map(str, astuple(row))) + "\n")


def repair() -> None:
    # Setting a payoff, regrouping and skipping a wait page each commit in mid-request. After a
    # kill the rest of the hook runs again on top of the saved half, and `payoff +=` pays twice.
    singly, in_bulk = _WithoutCommit(changes_in_bulk=False), _WithoutCommit(changes_in_bulk=True)
    replace(otree.models.player, "db", singly, Repair("Setting a payoff commits in mid-request."))
    replace(
        otree.views.abstract, "db", singly, Repair("Skipping a wait page commits in mid-request.")
    )
    replace(otree.models.group, "db", in_bulk, Repair("Regrouping commits in mid-request."))
    replace(otree.session, "db", in_bulk, Repair("Creating a session commits half of it."))
    listen(
        DBSession, "before_flush", _note_written, Repair("Notes what those commits would reload.")
    )
    listen(Session, "load", _note_config, Repair("Notes a config that they would reload."))
    listen(Session, "refresh", _note_config, Repair("Notes such a config again."))
    replace(
        otree.common2,
        "write_row_to_page_buffer",
        _store_page_time,
        Repair("Page times wait in memory, where a stop loses them and a rollback does not."),
    )


@contextmanager
def without_a_trace() -> Iterator[None]:
    """Undo whatever is stored or drawn in the block, which must load its own objects."""
    outer = db._db
    outer.flush()
    connection = outer.connection()
    savepoint = connection.begin_nested()
    db._db = DBSession(bind=connection)
    try:
        with seeded(secrets.randbits(64)):
            yield
    finally:
        db.close()
        db._db = outer
        if savepoint.is_active:
            savepoint.rollback()
