"""Tells errors apart: a database that is away or full, a bad value, or a mistake in the code."""

import logging
import sqlite3
from dataclasses import dataclass
from typing import Any

from otree.database import engine
from sqlalchemy.exc import DataError, StatementError

from llm_bots.otree_internals.patching import Repair, listen

logger = logging.getLogger("llm_bots")

_SQLITE_TROUBLES = (
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_READONLY),
    *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN),
)
# Postgres's codes for a lost connection, a read-only standby, a full disk, a shutdown, and so on.
_POSTGRES_TROUBLES = ("08", "25006", "28", "3D", "53", "57", "58")
# Without these, a database that vanishes without a word holds the lock for a quarter of an hour.
POSTGRES_PATIENCE = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}


class DatabaseAway(Exception):
    """An error for work that an outage undid. It can be done again once the database is back."""


@dataclass
class Trouble:
    """The outage of the database that is going on, if there is one."""

    #: The driver's words for the failure, or nothing while the database works.
    words: str = ""


trouble = Trouble()


def watch() -> None:
    """Note every such failure in `trouble`, even one that an app's own code goes on to catch."""

    def note(context: Any) -> None:
        if context.is_disconnect or _is_outage(context.original_exception):
            words = " ".join(str(context.original_exception).split()) or "no connection"
            if not trouble.words:
                logger.warning("The database is away, so every clock stands still: %s", words)
            trouble.words = words

    def connect(_dialect: Any, _record: Any, _arguments: Any, options: dict[str, Any]) -> None:
        options.update(POSTGRES_PATIENCE | options)

    listen(engine, "handle_error", note, Repair("An outage is taken for a mistake in the code."))
    # oTree prints a traceback if a template's condition meets the outage.
    logging.getLogger("otree.templating.nodes").addFilter(lambda _: not trouble.words)
    if engine.name == "postgresql":
        listen(engine, "do_connect", connect, Repair("A silent database holds the lock."))


def _is_outage(error: BaseException) -> bool:
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in _SQLITE_TROUBLES
    if code := getattr(error, "pgcode", None):
        return bool(code.startswith(_POSTGRES_TROUBLES))
    driver = engine.dialect.dbapi
    return isinstance(error, driver.OperationalError | driver.InterfaceError)


def is_too_large_to_store(error: BaseException) -> bool:
    """Say whether the database refused a value for its size.

    Postgres raises `DataError` for that, and SQLite's driver `OverflowError`.
    """
    return isinstance(error, DataError) or isinstance(_cause(error), OverflowError)


def may_come_of_a_value(error: BaseException) -> bool:
    """Say whether an answer may have caused the error, as a 0 does in a division."""
    kinds = (ArithmeticError, ValueError, LookupError, TypeError, MemoryError)
    return is_too_large_to_store(error) or isinstance(_cause(error), kinds)


def _cause(error: BaseException) -> BaseException:
    return (error.orig or error) if isinstance(error, StatementError) else error
