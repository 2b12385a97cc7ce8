"""Keeps websockets from making anyone wait, and notes who has one open.

oTree sends under its lock, and from worker threads on a second event loop. Here a message only
joins its socket's outbox, which a task of the server's own loop empties.
"""

import asyncio
import logging
import time
from collections import Counter, OrderedDict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any
from urllib.parse import parse_qs

from otree.channels.utils import channel_layer
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.legacy.protocol import WebSocketCommonProtocol

from llm_bots.otree_internals import database
from llm_bots.otree_internals.outages import DatabaseAway
from llm_bots.otree_internals.patching import Repair, around, replace

#: A browser that is this far behind has stopped reading. It is cut off, and can connect again.
MAX_UNSENT_BYTES = 16 * 2**20
_FLUSH_SECONDS = 5
_REMEMBERED = 50_000

#: How many sockets are open, by participant code.
_open: Counter[str] = Counter()
#: When each participant was last heard from, and whether that was a socket that closed.
_heard: OrderedDict[str, tuple[float, bool]] = OrderedDict()
_started_at = time.time()
_loops: list[asyncio.AbstractEventLoop] = []


class _Connection:
    """One browser's socket, as oTree's code gets it."""

    def __init__(self, receive: Any, send: Any) -> None:
        self._receive, self._send = receive, send
        self._is_closed = False
        self._queue: asyncio.Queue[Any] = asyncio.Queue()
        self._unsent = 0
        self._writer = asyncio.create_task(self._write())

    async def receive(self) -> Any:
        """Return the next message, or a disconnection once the socket has been closed.

        That is needed as oTree refuses a socket by closing it, and then reads on.
        """
        # The last error is what websockets 10 raises if the tab closed during the handshake.
        with suppress(WebSocketException, OSError, AttributeError):
            if not self._is_closed:
                return await self._receive()
        return {"type": "websocket.disconnect", "code": 1006}

    async def send(self, message: Any) -> None:
        self._is_closed |= message["type"] == "websocket.close"
        if self._unsent > MAX_UNSENT_BYTES:
            self._send.__self__.transport.abort()
        elif not self._writer.done():
            self._unsent += _size(message)
            self._queue.put_nowait(message)

    async def close(self) -> None:
        self._queue.put_nowait(None)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._writer, _FLUSH_SECONDS)

    async def _write(self) -> None:
        with suppress(WebSocketException, OSError, AttributeError):  # see receive
            while message := await self._queue.get():
                self._unsent -= _size(message)
                await self._send(message)


def _size(message: Any) -> int:
    return 100 + len(message.get("text") or message.get("bytes") or "")


async def serve(app: Any, scope: Any, receive: Any, send: Any) -> None:
    """Give each socket its outbox. This is a layer of the server."""
    if scope["type"] != "websocket":
        await app(scope, receive, send)
        return
    _loops[:] = [asyncio.get_running_loop()]
    connection = _Connection(receive, send)
    try:
        with suppress(DatabaseAway), _counted_as_open(scope):  # the browser connects again
            await app(scope, connection.receive, connection.send)
    finally:
        await connection.close()


def survive_closed_tabs_and_outages() -> None:
    @around(WebSocketCommonProtocol, "close_connection", Repair("A closed tab prints a traceback."))
    async def close(original: Callable[[Any], Awaitable[None]], protocol: Any) -> None:
        with suppress(OSError):  # it half-closes a connection that the browser has reset
            await original(protocol)

    logging.getLogger("websockets.server").addFilter(_is_no_closed_tab)

    consumer = import_module("otree.channels.consumers")._OTreeAsyncJsonWebsocketConsumer
    replace(
        consumer,
        "lock",
        property(lambda _: database.locked()),
        Repair("A socket's work fails in an outage."),
    )

    @around(consumer, "on_receive", Repair("A message is lost in an outage."))
    async def on_receive(original: Callable[..., Awaitable[None]], *arguments: Any) -> None:
        await database.until_stored(partial(original, *arguments))


def _is_no_closed_tab(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, ConnectionClosed | ConnectionError)


def send_soon(channel: str, data: Any) -> None:
    """Send to every socket on a channel, from any thread, without waiting."""
    if _loops and channel_layer._subs.get(channel):
        asyncio.run_coroutine_threadsafe(channel_layer.send(channel, data), _loops[0])


@contextmanager
def _counted_as_open(scope: Any) -> Iterator[None]:
    query = parse_qs(scope["query_string"].decode(errors="replace"))
    key = query.get("participant_code", [""])[0][:32]
    _open[key] += 1
    try:
        yield
    finally:
        _open[key] -= 1
        if not _open[key]:
            del _open[key]
        note_heard_from(key, by_closing=True)


def note_heard_from(participant_code: str, *, by_closing: bool = False) -> None:
    _heard[participant_code] = (time.time(), by_closing)
    _heard.move_to_end(participant_code)
    if len(_heard) > _REMEMBERED:
        _heard.popitem(last=False)


def last_heard(participant_code: str) -> tuple[float, bool]:
    """Return when a page of theirs was last open, and whether none is known to be open now.

    That is so for a moment between two pages. With no news of them, the time is the server's start.
    """
    if participant_code in _open:
        return time.time(), False
    return _heard.get(participant_code, (_started_at, True))


def is_connected(participant: Any) -> bool:
    return participant.code in _open
