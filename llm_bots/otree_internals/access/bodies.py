"""Reads a request's body before the lock is taken, within limits that depend on its sender."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import multipart.multipart
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from llm_bots.otree_internals.patching import Repair, replace

SECONDS = 60
MOST_BYTES, MOST_FIELDS = 32 * 2**20, 10_000
#: For a sender who is neither the admin nor the holder of a seat.
MOST_BYTES_OF_ANYONE, MOST_FIELDS_OF_ANYONE = 64 * 2**10, 100
# Starlette reads such a form byte by byte, in Python. None of oTree's pages sends one.
_MULTIPART_SHARE = 32
# `; name=value`, with no two ways to match the same text.
_HEADER_OPTION = re.compile(rb'(?:;|^)\s*+([^;="\s]++)\s*+=\s*+([^;"\s]++|"(?:\\.|[^"\\])*+")')


def read_headers_in_linear_time() -> None:
    replace(
        multipart.multipart,
        "OPTION_RE",
        _HEADER_OPTION,
        Repair("Sixty characters in a form's `Content-Type` stop the server for good."),
    )


async def read(scope: Any, receive: Any, is_known: Callable[[], Awaitable[bool]]) -> bytes | None:
    """Return a request's body, or `None` if the browser has gone.

    `is_known()` is asked only once the body is past the limits for anyone.
    """
    headers, body = Headers(scope=scope), bytearray()
    content_type = headers.get("content-type", "").lower()
    share = _MULTIPART_SHARE if "multipart" in content_type else 1
    limits = MOST_BYTES_OF_ANYONE // share, MOST_FIELDS_OF_ANYONE

    async def require(size: int, fields: int = 0) -> None:
        nonlocal limits
        is_past = size > limits[0] or fields > limits[1]
        if is_past and limits[1] != MOST_FIELDS and await is_known():
            limits = MOST_BYTES // share, MOST_FIELDS
        if size > limits[0] or fields > limits[1]:
            allowed = f"{limits[0] >> 10:,} kB and {limits[1]:,} fields"
            raise HTTPException(413, f"The request is too large. Allowed: {allowed}.")

    await require(int(headers.get("content-length", 0)))
    try:
        async with asyncio.timeout(SECONDS):
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                await require(len(body))
                if not message.get("more_body"):
                    await require(len(body), _count_fields(content_type, body))
                    return bytes(body)
    except TimeoutError:
        problem = f"The request did not arrive whole within {SECONDS} s. Send it again."
        raise HTTPException(408, problem) from None
    return None


def _count_fields(content_type: str, body: bytearray) -> int:
    if "multipart" in content_type:
        return body.count(b"\n--")
    return body.count(b"&") + body.count(b";") + 1 if "form" in content_type else 0


def with_short_messages(receive: Any) -> Any:
    """Wrap `receive` so that a long message ends the socket. It is for one open to anyone."""

    async def receive_short() -> Any:
        message = await receive()
        is_long = len(message.get("text") or message.get("bytes") or "") > MOST_BYTES_OF_ANYONE
        return {"type": "websocket.disconnect", "code": 1009} if is_long else message

    return receive_short


async def discard(receive: Any) -> None:
    """Read and drop the rest of a body. A browser that is cut off would not show the answer."""
    with suppress(TimeoutError):
        async with asyncio.timeout(2):
            while (await receive()).get("more_body"):
                pass
