"""Lets an export read the database as it was at one moment, without oTree's lock."""

import asyncio
import sqlite3
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar

import sqlalchemy
from otree.database import IN_MEMORY, db, engine
from otree.middleware import lock2
from sqlalchemy.orm import Session
from sqlalchemy.pool import NullPool

from llm_bots.otree_internals import outages, startup
from llm_bots.otree_internals.database import (
    alone_under_lock,
    queue_again,
    to_thread_whole,
    under_lock,
)
from llm_bots.otree_internals.jobs import FOR_A_PERSON
from llm_bots.otree_internals.patching import SpeedUp, label
from llm_bots.otree_internals.sharing import is_postgres

T = TypeVar("T")

_PAGES_A_STEP = 1000
# For so long a copy keeps the lock from those who wait for it.
_SLICE_SECONDS = 0.1
# A page gives up Python's own lock at each statement, and by default waits 5 ms to get it back.
_SWITCH_SECONDS = 0.0002

_shared: ContextVar[list[Any] | None] = ContextVar("snapshot", default=None)
_copy: ContextVar[sqlite3.Connection] = ContextVar("copy")
# Each export is whole in memory.
_one_at_a_time = asyncio.Lock()
_one_copy_at_a_time = asyncio.Lock()


class _ReadingSession(Session):
    """A database session that writes nothing, as even reading `participant.vars` is a change."""

    def flush(self, objects: object = None) -> None:
        pass

    def commit(self) -> None:
        pass


def is_in_use() -> bool:
    """Say whether the code that asks is reading a snapshot."""
    return isinstance(db._db, _ReadingSession)


async def read(work: Callable[[], T]) -> T:
    """Do `work` on a snapshot, in a thread. Without a server, nobody waits for the lock."""
    if startup.command() not in startup.SERVER_COMMANDS:
        return await under_lock(work, FOR_A_PERSON)
    async with one_for_all() as held:
        if not held:
            held.append(await _take())
        async with _one_at_a_time:
            usual = sys.getswitchinterval()
            label(sys, "switchinterval", SpeedUp("Lets pages go first while an export runs."))
            sys.setswitchinterval(_SWITCH_SECONDS)
            try:
                return await to_thread_whole(partial(_read, held[0], work))
            finally:
                sys.setswitchinterval(usual)


@asynccontextmanager
async def one_for_all() -> AsyncIterator[list[Any]]:
    """Give every `read` in the block the same snapshot."""
    if (held := _shared.get()) is not None:
        yield held
        return
    _shared.set(held := [])
    try:
        yield held
    finally:
        _shared.set(None)
        for connection in held:
            await asyncio.to_thread(connection.close)


def _read(connection: Any, work: Callable[[], T]) -> T:
    db._db = _ReadingSession(connection)
    try:
        # A failed statement would otherwise end the snapshot, on Postgres.
        with connection.begin_nested():
            return work()
    finally:
        db.close()


async def _take() -> Any:
    if is_postgres():
        return await _open_on_postgres()
    async with _one_copy_at_a_time:
        return await alone_under_lock(partial(_copy_sqlite, asyncio.get_running_loop()))


async def _open_on_postgres() -> Any:
    def begin() -> Any:
        connection = _engine().connect()
        connection.begin()
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        connection.execute("SELECT 1")  # the first query fixes the moment
        return connection

    await under_lock(lambda: db._db.execute("SELECT 1"), FOR_A_PERSON)  # waits out an outage
    return await asyncio.to_thread(begin)


def _copy_sqlite(loop: asyncio.AbstractEventLoop) -> Any:
    """Copy the database in steps, between which others get the lock, and connect to the copy.

    SQLite keeps the copy in step with what they write until it is complete.
    """
    since = time.monotonic()

    def between_steps(_status: int, remaining: int, _total: int) -> None:
        nonlocal since
        if remaining and lock2._waiters and time.monotonic() - since >= _SLICE_SECONDS:
            asyncio.run_coroutine_threadsafe(queue_again(), loop).result()
            since = time.monotonic()

    copy = sqlite3.connect("", check_same_thread=False)  # a temporary file that deletes itself
    # The copy of a database in memory would begin again at each change.
    pages = -1 if IN_MEMORY else _PAGES_A_STEP
    db._db.connection().connection.backup(copy, pages=pages, progress=between_steps)
    _copy.set(copy)
    connection = _engine().connect()
    connection.begin()
    return connection


@cache
def _engine() -> Any:
    if is_postgres():
        options = outages.POSTGRES_PATIENCE | dict(engine.url.query)
        return sqlalchemy.create_engine(engine.url, poolclass=NullPool, connect_args=options)
    return sqlalchemy.create_engine("sqlite://", poolclass=NullPool, creator=lambda: _copy.get())
