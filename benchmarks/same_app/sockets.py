"""A websocket that is read only when asked, so that a script's steps keep their order."""

import json
import socket
import time
from collections import deque
from typing import Any

from websockets.client import ClientConnection
from websockets.frames import Opcode
from websockets.uri import parse_uri

from tests.support.lab import Server

_PATIENCE_SECONDS = 30


class Socket:
    def __init__(self, server: Server, path: str) -> None:
        self._protocol = ClientConnection(parse_uri(f"ws://127.0.0.1:{server.port}{path}"))
        self._line = socket.create_connection(("127.0.0.1", server.port), _PATIENCE_SECONDS)
        self._line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._events: deque[Any] = deque()
        request = self._protocol.connect()
        if cookies := "; ".join(f"{name}={value}" for name, value in server.http.cookies.items()):
            request.headers["Cookie"] = cookies
        self._protocol.send_request(request)
        if (status := self._next_event().status_code) != 101:
            raise ConnectionError(f"The socket {path} answered {status}")

    def _flush(self) -> None:
        self._line.sendall(b"".join(self._protocol.data_to_send()))

    def _next_event(self) -> Any:
        self._flush()
        while not self._events:
            if not (data := self._line.recv(65536)):
                raise ConnectionError("The server closed a socket")
            self._protocol.receive_data(data)
            self._events.extend(self._protocol.events_received())
        return self._events.popleft()

    def send(self, message: object) -> None:
        self._protocol.send_text(json.dumps(message).encode())
        self._flush()

    def receive(self) -> str:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (frame := self._next_event()).opcode != Opcode.TEXT:
            if time.monotonic() > deadline:
                raise TimeoutError("A socket got nothing but pings")
        return str(frame.data.decode())

    def received_so_far(self) -> list[str]:
        self._protocol.send_ping(b"")
        messages = []
        while (frame := self._next_event()).opcode != Opcode.PONG:
            if frame.opcode == Opcode.TEXT:
                messages.append(frame.data.decode())
        return messages

    def close(self) -> None:
        self._protocol.send_close(1001)
        self._flush()
        while self._line.recv(65536):
            pass
        self._line.close()
