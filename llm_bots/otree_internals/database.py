"""oTree's one connection and one lock, for code that runs outside a request."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from otree.database import AnyModel, db, session_scope
from otree.middleware import lock2
from sqlalchemy.util import LRUCache

from llm_bots.priority import PrioritySemaphore

T = TypeVar("T")

metadata: Any = AnyModel.metadata

# Priorities of a turn. People's own requests are ahead of all three.
FOR_A_PERSON = 0
UNDER_WAY = 1
NEW_SEAT = 2

# Few turns queue for oTree's lock, so a person waits behind four seats at most, and behind only
# one that nobody is waiting for. With a single place, a room of people would starve its partners.
_queue = PrioritySemaphore(4, reserved=3)
_compiled = LRUCache(200)


def execute(statement: Any, *rows: dict[str, Any], **params: Any) -> Any:
    """Run SQL in the current transaction. Reuse statements: they are compiled once."""
    connection = db._db.connection().execution_options(compiled_cache=_compiled)
    return connection.execute(statement, *rows, **params)


def transaction(work: Callable[[], T]) -> T:
    """Do `work` and commit, or undo it all. Only for when no server is running."""
    with session_scope():
        return work()


async def turn(work: Callable[[], T], priority: int = UNDER_WAY) -> T:
    """Do `work` in one transaction under oTree's lock, off the server's loop."""
    async with _queue.slot(priority), lock2:
        running = asyncio.ensure_future(asyncio.to_thread(transaction, work))
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            # A thread cannot be cancelled, and must not use the connection without the lock.
            await asyncio.gather(running, return_exceptions=True)
            raise
