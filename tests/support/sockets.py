"""oTree's websockets, as its admin pages use them."""

import asyncio
import json
from contextlib import suppress

from websockets.legacy.client import connect


def exchange(server, path, message, until):
    """Send a message, and give the first answer that has the key `until`, or an error."""

    async def talk():
        async with connect(f"ws://127.0.0.1:{server.port}{path}") as socket:
            await socket.send(json.dumps(message))
            while not {until, "error"} & (answer := json.loads(await socket.recv())).keys():
                pass
            return answer

    return asyncio.run(talk())


def wait_for_release(server, wait_page, on_open=lambda: None):
    """Listen on a wait page's socket, as its browser would, until the page may go on."""
    path = wait_page.partition('makeReconnectingWebSocket("')[2].partition('"')[0]

    async def listen():
        async with connect(f"ws://127.0.0.1:{server.port}{path}") as socket:
            on_open()
            await socket.recv()

    asyncio.run(listen())


def close_tab(server, wait_page):
    """Open a wait page's socket, as its browser would, and close it."""
    path = wait_page.partition('makeReconnectingWebSocket("')[2].partition('"')[0]

    async def visit():
        async with connect(f"ws://127.0.0.1:{server.port}{path}") as socket:
            await (await socket.ping())

    asyncio.run(visit())


def send_and_leave(server, path, message):
    """Send a message on a chat's socket, once it has given the history, and wait a moment."""

    async def visit():
        async with connect(f"ws://127.0.0.1:{server.port}{path}") as socket:
            await socket.recv()
            await socket.send(json.dumps(message))
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.recv(), 1)

    asyncio.run(visit())
