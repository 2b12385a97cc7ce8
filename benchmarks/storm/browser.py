"""What a browser does on the wire, and what a broken one does."""

import asyncio
import json
import socket
import time
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlencode, urlsplit

import httpx
from websockets.exceptions import WebSocketException
from websockets.legacy.client import connect

from benchmarks.storm.page import Page

_TLS = httpx.create_ssl_context(trust_env=False)
_AGAIN_SECONDS = 1


def client(port, headers=None):
    # Unlike a browser, httpx does not try again on a connection that the server has just closed.
    return httpx.AsyncClient(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Connection": "close"} | (headers or {}),
        timeout=90,
        trust_env=False,
        verify=_TLS,
    )


class Browser:
    def __init__(self, port, errors):
        self._port, self._errors = port, errors
        self._http = client(port)
        self._left_open = []

    async def close(self):
        for writer in self._left_open:
            writer.transport.abort()
        await self._http.aclose()

    async def open(self, url):
        """Follows redirects, and reloads for as long as the lab is away."""
        asked_at = time.time()
        return self.read(await self._insist("GET", url, follow_redirects=True), asked_at)

    async def post(self, url, form):
        return await self._insist("POST", url, data=form)

    async def ask_for_help(self, address, text=None):
        await self._insist("GET" if text is None else "POST", address, content=text)

    def read(self, response, asked_at):
        return Page(str(response.url), response.status_code, response.text, asked_at, time.time())

    async def _insist(self, method, url, **options):
        while True:
            with suppress(httpx.TransportError):
                response = await self._http.request(method, url, **options)
                status = response.status_code
                if status in (400, 404) or (status >= 500 and status != 503):
                    self._errors.append(f"{method} {response.url.path} was answered {status}")
                if status < 500:
                    return response
            await asyncio.sleep(_AGAIN_SECONDS)

    async def post_slowly(self, url, form, seconds):
        """Send half of the form, and the rest after `seconds`, or never if that is None."""
        body = urlencode(form | {"padding": "x" * 20}).encode()
        headers = f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(body)}"
        with suppress(OSError):
            reader, writer = await self._send_raw(f"POST {urlsplit(url).path}", headers)
            writer.write(body[: len(body) // 2])
            if seconds is not None:
                await asyncio.sleep(seconds)
                writer.write(body[len(body) // 2 :])
                await reader.readline()

    async def stop_reading(self, page):
        """Ask for the page and open its sockets, and never read what comes."""
        upgrade = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        upgrade += "Sec-WebSocket-Key: c3Rvcm1zdG9ybXN0b3JtIQ=="
        requests = [(urlsplit(page.url).path, "Accept: */*"), *((s, upgrade) for s in page.sockets)]
        with suppress(OSError):
            for path, headers in requests:
                _, writer = await self._send_raw(f"GET {path}", headers)
                writer.transport.pause_reading()

    async def _send_raw(self, request, headers):
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        self._left_open.append(writer)
        head = f"{request} HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\n{headers}\r\n\r\n"
        writer.write(head.encode())
        return reader, writer

    @asynccontextmanager
    async def showing(self, page, has_sockets=True):
        """Keeps the page's sockets open. Gives an event that is set when one calls for a reload."""
        reload = asyncio.Event()
        paths = page.sockets if has_sockets else []
        listeners = [asyncio.create_task(self._listen(page, path, reload)) for path in paths]
        try:
            yield reload
        finally:
            for listener in listeners:
                listener.cancel()
            await asyncio.gather(*listeners, return_exceptions=True)

    async def _listen(self, page, path, reload):
        address = f"ws://127.0.0.1:{self._port}{path}"
        # A cancellation can come out of a socket's own timeout as one of these errors.
        while not asyncio.current_task().cancelling():
            with suppress(OSError, TimeoutError, WebSocketException):
                async with connect(address, ping_interval=None, close_timeout=0.1) as connection:
                    async for text in connection:
                        if _calls_for_a_reload(page, path, json.loads(text)):
                            reload.set()
            await asyncio.sleep(_AGAIN_SECONDS)


def _calls_for_a_reload(page, path, news):
    if not path.startswith("/llm_bots/"):
        return "error" not in news  # oTree's own sockets speak only when the page has ended
    is_this_form = page.sight.kind == "form" and news.get("page_index") == page.sight.index
    return news.get("reload") or (is_this_form and news.get("may_be_untrue"))
