"""Takes an HTTP request through the server, never waiting for the network under the lock.

Its body is read first. It then runs as one transaction under oTree's lock, again if the database
went away meanwhile, and the answer is sent once the lock has been let go.
"""

import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from otree.database import db
from starlette.datastructures import Headers

from llm_bots.otree_internals import database
from llm_bots.otree_internals.access.entrances import Notice, speak_from_memory
from llm_bots.otree_internals.outages import DatabaseAway, trouble
from llm_bots.otree_internals.patching import Repair, replace
from llm_bots.otree_internals.startup import server_app

App = Callable[[Any, Any, Any], Awaitable[None]]
#: Takes the next layer inwards, and then the scope, `receive` and `send`.
Layer = Callable[[App, Any, Any, Any], Awaitable[None]]

#: Views here wait on the network, and reach the database by `database.under_lock` alone.
UNLOCKED_PATH = "/llm_bots/act/"
HEALTH_PATH = "/llm_bots/health"
# These read a snapshot.
_EXPORTS = ("/api/export_", "/ExportWide", "/ExportChat", "/ExportPageTimes")
_WITHOUT_LOCK = (UNLOCKED_PATH, HEALTH_PATH, "/static/", "/server_check", *_EXPORTS)

# Heroku's router gives up on a request after 30 s.
_DATABASE_SECONDS = 25
_FORM = "application/x-www-form-urlencoded"


_received_at: ContextVar[float] = ContextVar("received_at")


def received_at() -> float:
    """Return when this request joined the queue for the lock.

    Requests that came later have not been looked at.
    """
    return _received_at.get(time.time())


def serve_through(*layers: Layer) -> None:
    """Put these layers in place of oTree's middleware, which reads and sends under the lock.

    The first layer is the outermost. One of them must put the request's `body` in its scope.
    """
    errors = server_app().middleware_stack.app
    replace(errors, "app", errors.app.app, Repair("The timing middleware buffers whole downloads."))
    stack: App = partial(_serve, errors)
    for layer in reversed(layers):
        stack = partial(layer, stack)
    replace(
        server_app(),
        "middleware_stack",
        stack,
        Repair("The lock is held while a request is read and sent, before its sender is known."),
    )


def _replaying(body: bytes, receive: Any) -> Any:
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Any:
        return unread.pop() if unread else await receive()

    return replay


async def _serve(app: App, scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] != "http":
        return await app(scope, receive, send)
    if scope["path"].startswith(_WITHOUT_LOCK):
        return await app(scope, _replaying(scope["body"], receive), send)
    _received_at.set(time.time())
    started = time.monotonic()
    give_up_at = started + _DATABASE_SECONDS
    try:
        attempt = partial(_attempt, app, scope, receive, send, give_up_at)
        await database.until_stored(attempt, give_up_at)
    except DatabaseAway:
        speak_from_memory(scope["path"])
        await _try_again_page(scope).response()(scope, receive, send)
    if request_id := Headers(scope=scope).get("x-request-id"):
        # The line that oTree writes on Heroku, and oTree Hub reads.
        milliseconds = (time.monotonic() - started) * 1000
        logging.getLogger("otree.perf").info(
            "own_time=%dms request_id=%s", milliseconds, request_id
        )
    return None


async def _attempt(app: App, scope: Any, receive: Any, send: Any, give_up_at: float) -> None:
    async with AsyncExitStack() as holding:
        await holding.enter_async_context(database.locked(give_up_at))
        db.new_session()
        holding.callback(_close, db._db)

        async def commit_and_send(message: Any) -> None:
            if message["type"] == "http.response.start":
                if message["status"] < 500 and not trouble.words:
                    db.commit()
                await holding.aclose()
            await send(message)

        await app(dict(scope), _replaying(scope["body"], receive), commit_and_send)


def _close(session: Any) -> None:
    """Close the database session, and so undo whatever has not been committed."""
    with suppress(Exception):  # a connection that has gone has nothing to undo
        session.close()


def _try_again_page(scope: Any) -> Notice:
    """Return a page that sends the same form again by itself, so nobody types it twice."""
    is_form = Headers(scope=scope).get("content-type", "").startswith(_FORM)
    text = scope["body"].decode(errors="replace") if is_form else ""
    fields = [list(field) for field in parse_qsl(text, keep_blank_values=True)]
    return Notice("TryAgain", {"is_form": is_form, "fields": fields}, 503)
