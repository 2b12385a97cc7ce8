"""Runs work on oTree's one connection, under its one lock, and waits out any outage."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import Context
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from otree.database import AnyModel, DBSession, db, engine, session_scope
from otree.middleware import lock2
from sqlalchemy.sql.dml import UpdateBase
from sqlalchemy.util import LRUCache

from llm_bots.otree_internals import outages
from llm_bots.otree_internals.jobs import UNDER_WAY, JobBatch, Queue, QueuedJob
from llm_bots.otree_internals.outages import DatabaseAway, trouble
from llm_bots.otree_internals.patching import SpeedUp, listen

logger = logging.getLogger("llm_bots")

T = TypeVar("T")

metadata: Any = AnyModel.metadata

_BEAT_SECONDS = 0.5
# A seat that nobody waits for lets those behind it go first, but not for ever.
_MOST_TURNS_GIVEN = 8
_HAS_SAVEPOINTS, _HAS_KEPT_WORK = "has_savepoints", "has_kept_work"

_queue = Queue()
#: The task that works through the queue, while there is one.
_workers: list[asyncio.Task[None]] = []
_compiled = LRUCache(500)
#: How many statements have changed each table.
_writes: Counter[Any] = Counter()


@dataclass
class _BeatSchedule:
    """The function that stores the server's heartbeat, and when it was last tried."""

    beat: Callable[[bool], None] | None = None
    tried_at: float = 0


_heartbeat = _BeatSchedule()


def beat_before_work(beat: Callable[[bool], None]) -> None:
    """Have `beat(database_was_away)` run about once a second, and first of all after a gap."""
    outages.watch()
    _heartbeat.beat = beat


def execute(statement: Any, *rows: dict[str, Any], **params: Any) -> Any:
    """Run SQL in the current transaction. Reuse statements: they are compiled once."""
    if isinstance(statement, UpdateBase):
        _writes[statement.table] += 1
    connection = db._db.connection().execution_options(compiled_cache=_compiled)
    return connection.execute(statement, *rows, **params)


def fetch(query: Any, **params: Any) -> list[Any]:
    """Return the rows of a select."""
    return list(execute(query, **params).fetchall())


def remembered(table: Any, key: str, read: Callable[[], T]) -> T:
    """Return `read()`, cached until the transaction ends or `execute` changes that table."""
    session = db._db
    now = (session.transaction, _writes[table])
    known: tuple[object, T] | None = session.info.get((table, key))
    if known is None or known[0] != now:
        known = session.info[table, key] = (now, read())
    return known[1]


def transaction(work: Callable[[], T]) -> T:
    """Do `work` and commit, or undo it all. Call it directly only when no server is running."""
    with session_scope():
        session = db._db
        session.info[_HAS_SAVEPOINTS] = True
        try:
            try:
                result = work()
            finally:
                session.info[_HAS_KEPT_WORK] = False
            while session.transaction.nested:
                session.commit()
            session.expire_on_commit = False  # its objects are about to be dropped
        except Exception:
            if session.transaction.nested:
                _commit_what_was_kept(session)
            raise
        return result


def is_usable() -> bool:
    """Say whether the transaction can go on. After a failed write, it must first be undone."""
    return bool(db._db.is_active)


def keep_work_so_far() -> None:
    """Have the work so far committed even if what follows fails. Reload objects after this.

    A commit would do, but on SQLite that takes as long as a page.
    """
    session = db._db
    session.flush()
    session.expunge_all()
    if session.info.get(_HAS_KEPT_WORK) or not session.info.get(_HAS_SAVEPOINTS):
        db.commit()
        return
    # SQLite's driver begins only before a change, and would take the savepoint's end for a commit.
    if engine.name == "sqlite" and not session.connection().connection.in_transaction:
        session.execute("BEGIN IMMEDIATE")
    session.info[_HAS_KEPT_WORK] = True
    session.begin_nested()


def _stay_in_a_savepoint(session: Any, ended: Any) -> None:
    """Begin a new savepoint when one ends, so no commit or rollback reaches the kept work.

    An app may commit or roll back by itself.
    """
    if ended.nested and not ended.parent.nested and session.info.get(_HAS_KEPT_WORK):
        session.expire_all()
        session.begin_nested()


listen(
    DBSession,
    "after_transaction_end",
    _stay_in_a_savepoint,
    SpeedUp("Lets seats' jobs share a commit, each behind a savepoint."),
)


def _commit_what_was_kept(session: Any) -> None:
    if not trouble.words:  # in an outage, all of the work is done again
        session.rollback()
        session.commit()


async def under_lock(work: Callable[[], T], priority: int = UNDER_WAY) -> T:
    """Do `work` under oTree's lock, off the server's loop, and store all of it or none.

    It may share its commit with other work, but no object and no failure of its own.
    """
    _queue.add(job := QueuedJob(work, priority))
    _start_worker()
    try:
        await job.ended
    except asyncio.CancelledError:
        if job.batch:  # a thread cannot be cancelled
            await job.batch.is_over.wait()
        raise
    if job.error:
        raise job.error
    result: T = job.result
    return result


async def alone_under_lock(work: Callable[[], T]) -> T:
    """Do `work` under the lock in a transaction of its own, so it may give the lock away."""

    async def attempt() -> T:
        async with locked():
            return await _in_thread(work)

    return await until_stored(attempt)


def _start_worker(_ended: object = None) -> None:
    loop = asyncio.get_running_loop()
    is_running = any(task.get_loop() is loop and not task.done() for task in _workers)
    # A loop that is ending has cancelled its jobs, and would abandon a new worker with the lock.
    if not is_running and _queue.is_awaited:
        # In no caller's context, which may hold a seat's own clock.
        _workers[:] = [loop.create_task(_work_through_the_queue(), context=Context())]
        _workers[0].add_done_callback(_start_worker)


async def _work_through_the_queue() -> None:
    while _queue.is_awaited:
        batch = JobBatch()
        try:
            async with locked(is_patient=lambda: not _queue.keeps_a_person_waiting):
                await _in_thread(partial(_do_jobs, batch))
        except DatabaseAway:
            _queue.put_back(batch)
        except Exception as error:
            # If the lock could not even be taken, the first in line is told why.
            for job in batch.jobs or list(_queue.take(batch, lambda: True)):
                job.error = error
        except asyncio.CancelledError:
            for job in batch.jobs:
                job.ended.cancel()
            raise
        finally:
            for job in batch.jobs:
                if not job.ended.done():
                    job.ended.set_result(None)
            batch.is_over.set()
            batch.jobs.clear()  # or their results would be kept until garbage is collected
        # Those who have their result can then have their next job in the next batch.
        await asyncio.sleep(_BEAT_SECONDS if trouble.words else 0)


def _do_jobs(batch: JobBatch) -> None:
    session = db._db

    def do(work: Callable[[], T]) -> T:
        db._db = session
        result = work()
        session.flush()
        return result

    for job in _queue.take(batch, lambda: bool(lock2._waiters)):
        if len(batch.jobs) > 1:
            keep_work_so_far()
        try:
            job.result, job.error = job.context.run(do, job.work), None
        except BaseException as error:
            job.error = error
        if trouble.words:
            raise DatabaseAway
        if job.error:
            session.rollback()


async def until_stored(attempt: Callable[[], Awaitable[T]], give_up_at: float = math.inf) -> T:
    """Repeat an attempt for as long as the database is away, or until that monotonic time."""
    while True:
        try:
            return await attempt()
        except DatabaseAway:
            if time.monotonic() >= give_up_at:
                raise
        await asyncio.sleep(_BEAT_SECONDS)


@asynccontextmanager
async def locked(
    give_up_at: float = math.inf, *, is_patient: Callable[[], bool] = bool
) -> AsyncIterator[None]:
    """Hold oTree's lock, from when the database answers. Raises `DatabaseAway` if it then fails."""
    await until_stored(partial(_acquire, is_patient), give_up_at)
    try:
        yield
    except Exception as error:
        if trouble.words:
            raise DatabaseAway from error
        raise
    else:
        if trouble.words:
            raise DatabaseAway
    finally:
        lock2.release()


async def queue_again() -> None:
    """Give up the lock, let everyone who is waiting for it go first, and take it again."""
    lock2.release()
    await until_stored(_acquire)


async def _acquire(is_patient: Callable[[], bool] = bool) -> None:
    # A command may run one event loop after another, and a lock clings to the first it waited in.
    if (loop := vars(lock2).get("_loop")) and loop.is_closed():
        del vars(lock2)["_loop"]
    await lock2.acquire()
    for _ in range(_MOST_TURNS_GIVEN):
        if not (lock2._waiters and is_patient()):
            break
        lock2.release()
        await lock2.acquire()
    try:
        # By the wall clock, which also counts the time for which the computer slept.
        if _heartbeat.beat and abs(time.time() - _heartbeat.tried_at) >= _BEAT_SECONDS:
            await _beat(_heartbeat.beat)
        if trouble.words:
            raise DatabaseAway
    except BaseException:
        lock2.release()
        raise


async def _beat(beat: Callable[[bool], None]) -> None:
    was_away = bool(trouble.words)
    try:
        await _in_thread(partial(beat, was_away))
    except Exception:
        if not trouble.words:
            raise
    else:
        trouble.words = ""
        if was_away:
            logger.warning("The database is back.")
    finally:
        _heartbeat.tried_at = time.time()


async def _in_thread(work: Callable[[], T]) -> T:
    return await to_thread_whole(partial(transaction, work))


async def to_thread_whole(work: Callable[[], T]) -> T:
    """Run `work` in a thread, and wait for it to end even if the caller is cancelled."""
    running = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        # A thread cannot be cancelled, and must not use the connection without the lock.
        await asyncio.gather(running, return_exceptions=True)
        raise
