"""oTree's websockets, as its admin pages use them."""

import asyncio
import json
import threading
from concurrent.futures import Future
from contextlib import suppress
from socket import create_connection

from websockets.frames import Frame, Opcode
from websockets.legacy.client import connect


def _run(coroutine):
    # In a thread, since Playwright keeps a loop running in this one until its file's last test.
    ended = Future()

    def work():
        try:
            ended.set_result(asyncio.run(coroutine))
        except Exception as error:
            ended.set_exception(error)

    # A daemon, so that a socket that is still waiting cannot keep pytest from ending.
    threading.Thread(target=work, daemon=True).start()
    return ended.result()


def exchange(server, path, message, until):
    """Send a message, and give the first answer that has the key `until`, or an error."""

    async def talk():
        async with connect(f"ws://127.0.0.1:{server.port}{path}") as socket:
            await socket.send(json.dumps(message))
            while not {until, "error"} & (answer := json.loads(await socket.recv())).keys():
                pass
            return answer

    return _run(talk())


def wait_for_release(server, wait_page, on_open=lambda: None):
    """Listen on a wait page's socket, as its browser would, until the page may go on."""
    path = wait_page.partition('makeReconnectingWebSocket("')[2].partition('"')[0]

    async def listen():
        async with connect(f"ws://127.0.0.1:{server.port}{path}") as socket:
            on_open()
            await socket.recv()

    _run(listen())


def close_tab(server, page):
    """Open a page's socket, as its browser would, and close it."""
    start = 'makeReconnectingWebSocket("' if 'WebSocket("' in page else 'data-socket="'
    path = page.partition(start)[2].partition('"')[0].replace("&amp;", "&")

    async def visit():
        async with connect(f"ws://127.0.0.1:{server.port}{path}") as socket:
            await (await socket.ping())

    _run(visit())


def send_and_leave(server, path, message):
    """Send a message on a chat's socket, once it has given the history, and wait a moment."""

    async def visit():
        async with connect(f"ws://127.0.0.1:{server.port}{path}") as socket:
            await socket.recv()
            await socket.send(json.dumps(message))
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.recv(), 1)

    _run(visit())


def send_at_once(server, path, message, headers=None):
    """Send a message as soon as the handshake is answered, without reading any refusal first.

    Gives the handshake's status, the first message, and the code of a close in place of one.
    """
    asked = {
        "Host": f"127.0.0.1:{server.port}",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
        "Sec-WebSocket-Version": "13",
    } | (headers or {})
    lines = [f"GET {path} HTTP/1.1", *(f"{name}: {value}" for name, value in asked.items())]
    frame = Frame(Opcode.TEXT, json.dumps(message).encode()).serialize(mask=True)
    with create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        answer = connection.makefile("rb")
        status = int(answer.readline().split()[1])
        if status != 101:
            return status, None, None
        connection.sendall(frame + Frame(Opcode.PING, b"").serialize(mask=True))
        while answer.readline().strip():
            pass
        return status, *_first_frame(answer, connection)


def _first_frame(answer, connection):
    """The first message, or the code of a close. A socket that stays quiet gives neither."""
    with suppress(TimeoutError):
        while True:
            if not (head := answer.read(2)):
                return None, 1006
            opcode, length = head
            if length >= 126:
                length = int.from_bytes(answer.read(2 if length == 126 else 8))
            payload = answer.read(length)
            if opcode & 15 == Opcode.CLOSE:
                return None, int.from_bytes(payload[:2])
            if opcode & 15 == Opcode.TEXT:
                return json.loads(payload), None
            connection.settimeout(1)  # it has answered the ping, so it has read the message
    return None, None
