"""Lets two servers share a database, as when Heroku starts a dyno before the old one stops."""

import sqlite3
from typing import Any

from otree.channels import utils as channels
from otree.database import DB_FILE, IN_MEMORY, db, engine
from otree.models_concrete import (
    CompletedGBATWaitPage,
    CompletedGroupWaitPage,
    CompletedSubsessionWaitPage,
)
from sqlalchemy import func
from sqlalchemy.exc import DisconnectionError

from llm_bots.otree_internals.patching import Repair, listen

# Arbitrary numbers that name two of Postgres's advisory locks.
_EVERY_TRANSACTION = 71_460_001
_THE_SEATS = 71_460_002


def is_postgres() -> bool:
    return bool(engine.name == "postgresql")


def extend_lock_to_other_servers() -> None:
    """Make all servers' transactions queue on Postgres, as oTree's lock is for one process.

    As a transaction's first statement it also finds a dropped connection while there is still
    nothing to lose, and SQLAlchemy then connects again.
    """
    if not is_postgres():
        return

    def lock(connection: Any, *_: object) -> None:
        try:
            with connection.cursor() as cursor:
                cursor.execute(f"SELECT pg_advisory_xact_lock({_EVERY_TRANSACTION})")
        except engine.dialect.dbapi.Error as error:
            raise DisconnectionError from error

    listen(engine, "checkout", lock, Repair("The lock does not hold between two servers."))


class Lease:
    """The right to play the seats. It ends with its process, however that ends."""

    def __init__(self) -> None:
        self._lock_file: sqlite3.Connection | None = None

    def take(self) -> bool:
        """Take or confirm the lease, and say whether it is ours. Call it under the lock."""
        if is_postgres():
            return bool(db._db.execute(f"SELECT pg_try_advisory_lock({_THE_SEATS})").scalar())
        if not IN_MEMORY and self._lock_file is None:
            # SQLite's own locking works on every system.
            lock_file = sqlite3.connect(f"{DB_FILE}-lease", timeout=0, check_same_thread=False)
            try:
                lock_file.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                lock_file.close()
                return False
            self._lock_file = lock_file
        return True

    def give_up(self) -> None:
        if is_postgres():
            db._db.execute("SELECT pg_advisory_unlock_all()")
        elif self._lock_file:
            self._lock_file.close()
            self._lock_file = None


class Relay:
    """A watch on released wait pages, which tells this server what another has released."""

    def __init__(self) -> None:
        self._seen: dict[Any, int] = {}

    def pass_on(self) -> None:
        """Announce each release since the last call.

        Call it under the lock. A release of our own is announced twice, which does no harm.
        """
        for model in (CompletedGroupWaitPage, CompletedSubsessionWaitPage, CompletedGBATWaitPage):
            if model not in self._seen:
                self._seen[model] = db.query(func.max(model.id)).scalar() or 0
            for row in db.query(model).filter(model.id > self._seen[model]).order_by("id"):
                self._seen[model] = row.id
                channels.sync_group_send(group=_channel(row), data={"status": "ready"})


def _channel(row: Any) -> str:
    name: str
    if hasattr(row, "group_id"):
        name = channels.group_wait_page_name(row.session_id, row.page_index, row.group_id)
    elif hasattr(row, "id_in_subsession"):
        name = channels.gbat_group_name(row.session_id, row.page_index)
    else:
        name = channels.subsession_wait_page_name(row.session_id, row.page_index)
    return name
