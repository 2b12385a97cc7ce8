"""Reads a request's body before the lock is taken, within limits that depend on its sender."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

SECONDS = 60
MOST_BYTES, MOST_FIELDS = 32 * 2**20, 10_000
#: For a sender who is neither the admin nor the holder of a seat.
MOST_BYTES_OF_ANYONE, MOST_FIELDS_OF_ANYONE = 64 * 2**10, 100


async def read(scope: Any, receive: Any, is_known: Callable[[], Awaitable[bool]]) -> bytes | None:
    """`None` if the browser has gone. `is_known()` is asked only past the limits for anyone."""
    headers, body = Headers(scope=scope), bytearray()
    limits = MOST_BYTES_OF_ANYONE, MOST_FIELDS_OF_ANYONE

    async def require(size: int, fields: int = 0) -> None:
        nonlocal limits
        is_past = size > limits[0] or fields > limits[1]
        if is_past and limits[0] != MOST_BYTES and await is_known():
            limits = MOST_BYTES, MOST_FIELDS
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
                    await require(len(body), _count_fields(headers.get("content-type", ""), body))
                    return bytes(body)
    except TimeoutError:
        problem = f"The request did not arrive whole within {SECONDS} s. Send it again."
        raise HTTPException(408, problem) from None
    return None


def _count_fields(content_type: str, body: bytearray) -> int:
    if "multipart" in content_type.lower():
        return body.count(b"\n--")
    return body.count(b"&") + body.count(b";") + 1 if "form" in content_type.lower() else 0


async def discard(receive: Any) -> None:
    """A browser that is cut off while it sends would not show the answer."""
    with suppress(TimeoutError):
        async with asyncio.timeout(2):
            while (await receive()).get("more_body"):
                pass
