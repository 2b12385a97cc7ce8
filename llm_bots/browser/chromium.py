"""Runs the process's one browser, and lends its few windows to the tabs that are at work.

It runs in a thread of its own: a command may run one event loop after another, and on Windows
the server's loop cannot start a program.
"""

import asyncio
import atexit
import os
import sys
import threading
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any, TypeVar

from playwright.async_api import Browser, Error, Playwright, async_playwright

from llm_bots.browser import finding
from llm_bots.browser.limits import max_open_pages
from llm_bots.browser.window import Window
from llm_bots.errors import LabError

T = TypeVar("T")

_AT_WORK = 4
_CLOSING_SECONDS = 10
# A tab that waits longer than this for its model is worth playing again later.
_PATIENCE_SECONDS = 5
_LOOK_SECONDS = 0.02
_SWITCHES = (
    # Nothing resolves, so a request that no window sees reaches nobody.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=512 --no-flush-bytecode",
    # A page that is still gliding to the last box would take the next click somewhere else.
    "--disable-smooth-scrolling",
    "--disable-gpu",
    "--num-raster-threads=1",
    "--in-process-gpu",
    # The first two would build a new frame for each page. The others are as Playwright has them.
    "--disable-features=RenderDocument,BackForwardCache,PaintHolding,HttpsUpgrades,MediaRouter",
)


class Chromium:
    """The browser, with its thread and its pool of windows."""

    def __init__(self) -> None:
        if sys.platform == "win32":
            self._loop: asyncio.AbstractEventLoop = asyncio.ProactorEventLoop()
        else:
            self._loop = asyncio.new_event_loop()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        #: The windows that are not in use, the longest idle first.
        self._idle: list[Window] = []
        #: The tabs that have a window in use, and how many have one or are about to.
        self._lent: set[object] = set()
        self._busy = 0
        self._newcomers = asyncio.Lock()
        self._at_work = asyncio.Semaphore(min(_AT_WORK, max_open_pages()))
        self._starting = asyncio.Lock()
        threading.Thread(target=self._loop.run_forever, name="chromium", daemon=True).start()
        atexit.register(self._stop)

    async def do(self, work: Coroutine[Any, Any, T]) -> T:
        """Run work in the browser's thread."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    @asynccontextmanager
    async def window(self, tab: object, *, is_patient: bool) -> AsyncIterator[Window]:
        """Lend a tab a window: its last one, if it still has that. One that fails is closed.

        A patient tab waits for a free window, rather than take one that will soon be needed.
        """
        if is_patient:
            await self._wait_for_room()
        self._busy += 1
        try:
            async with self._at_work:
                window = self._take_idle(tab)
                self._lent.add(tab)
                try:
                    window = window or await Window.open(await self._running())
                    yield window
                except BaseException:
                    if window:
                        await asyncio.shield(self._close(window))
                    raise
                finally:
                    self._lent.discard(tab)
                window.idle_since = time.monotonic()
                self._idle.append(window)
        finally:
            self._busy -= 1

    async def _wait_for_room(self) -> None:
        async with self._newcomers:
            while not self._has_room():
                await asyncio.sleep(_LOOK_SECONDS)

    def _has_room(self) -> bool:
        long_ago = time.monotonic() - _PATIENCE_SECONDS
        needed = sum(not one.is_free and one.idle_since > long_ago for one in self._idle)
        return needed + self._busy < max_open_pages()

    def _take_idle(self, tab: object) -> Window | None:
        self._idle = [window for window in self._idle if window.browser.is_connected()]
        wanted = [window for window in self._idle if window.tab is tab]
        wanted = wanted or [window for window in self._idle if window.is_free]
        if not wanted and len(self._idle) + len(self._lent) >= max_open_pages():
            # A live page has the longest history to play again.
            wanted = sorted(self._idle, key=lambda window: window.is_live)
        if wanted:
            self._idle.remove(wanted[0])
        return wanted[0] if wanted else None

    async def _running(self) -> Browser:
        async with self._starting:
            if not (self._browser and self._browser.is_connected()):
                await self._shut_down()
                self._playwright = await async_playwright().start()
                self._browser = await _launch(self._playwright)
            return self._browser

    async def _close(self, window: Window) -> None:
        try:
            await asyncio.wait_for(window.page.context.close(), _CLOSING_SECONDS)
        except Exception:
            if window.browser is self._browser:
                self._browser = None  # it no longer answers, so the next window starts another

    async def _shut_down(self) -> None:
        self._idle.clear()
        if playwright := self._playwright:
            self._playwright = None
            with suppress(Exception):
                await asyncio.wait_for(playwright.stop(), _CLOSING_SECONDS)

    def _stop(self) -> None:
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()


async def _launch(playwright: Playwright) -> Browser:
    path = await asyncio.to_thread(finding.chromium)
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    # Chromium has no sandbox for root, nor on a Linux that forbids user namespaces.
    for has_sandbox in (False,) if is_root else (True, False):
        try:
            return await playwright.chromium.launch(
                executable_path=path, args=_SWITCHES, chromium_sandbox=has_sandbox
            )
        except Error as error:
            words = error.message.splitlines()[0]
    raise LabError(
        f"Chromium would not start: {words}. On Linux, `python -m playwright install-deps "
        "chromium` installs what it needs. LLM_LAB_CHROMIUM can name another browser."
    )


@cache
def chromium() -> Chromium:
    return Chromium()
