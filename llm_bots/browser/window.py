"""Drives one of the browser's pages, and answers its requests so that none reaches a server."""

import base64
import json
import mimetypes
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Browser, CDPSession, Error, Page

from llm_bots.browser.words import words_for_scripts
from llm_bots.page import HEIGHT, WIDTH
from llm_bots.userfiles import read_text

ORIGIN = "http://lab.localhost"

_NEXT_PAGE_MARK = "/p/seat/page/"
_TYPES = {"script": "text/javascript", "stylesheet": "text/css"}
# Images and embedded pages are judged as they stand on the screen.
_NEEDED = (*_TYPES, "fetch", "xhr")
_MOST_TROUBLES = 20
# Chromium parses a large file faster by itself.
_LARGEST_BYTES = 20_000
_FILE = r"(?P<path>/static/(?:otree|bootstrap5)/[\w./-]+)"
_SCRIPT = re.compile(rf'<script(?P<before>(?: id="[\w-]+")?) src="{_FILE}"(?P<after>[^>]*)>\s*')
_SHEET = re.compile(rf'<link(?=[^>]* rel="stylesheet")[^>]* href="{_FILE}"\s*/?>')


@dataclass(frozen=True)
class Start:
    """All that a page begins with."""

    html: str = field(repr=False)
    seed: int
    #: What `Date.now()` gives at first.
    epoch_ms: int
    #: What the seat's earlier pages have kept in the browser.
    storage: dict[str, Any]
    #: Returns the bytes of a file under `/static/` or of a copy of another server's, or `None`.
    load_file: Callable[[str], bytes | None]
    is_live: bool = False
    #: Whether it may wait for a window, since nobody waits for it.
    is_patient: bool = False
    #: The value of `llm_script_rules`.
    rules: int = 2
    words: dict[str, str] = field(default_factory=words_for_scripts, repr=False)


@dataclass
class Troubles:
    """What has gone wrong on a page, each thing once and in the order in which it came."""

    #: Each address on another server that the page asked for in vain, and whether it is a script.
    lacking: dict[str, bool] = field(default_factory=dict)
    #: What its scripts have raised, and how often they have.
    errors: dict[str, None] = field(default_factory=dict)
    num_errors: int = 0


class Window:
    """A browser page that shows one tab at a time."""

    def __init__(self, browser: Browser, page: Page, devtools: CDPSession) -> None:
        self.browser, self.page, self.devtools = browser, page, devtools
        #: The token of the tab that it shows.
        self.tab: object = None
        self.is_free = True
        self.idle_since = 0.0
        self.mouse_is_parked, self.mouse_is_wanted = True, False
        self.troubles = Troubles()
        self._start: Start | None = None
        self._loads = 0
        self._awaited = ""

    @classmethod
    async def open(cls, browser: Browser) -> "Window":
        context = await browser.new_context(
            viewport={"width": WIDTH, "height": HEIGHT},
            locale="en-US",
            timezone_id="UTC",
            service_workers="block",
            accept_downloads=False,
        )
        context.set_default_timeout(0)  # the tab has one limit for all
        page = await context.new_page()
        window = cls(browser, page, await context.new_cdp_session(page))
        await window.devtools.send("Page.enable")
        # This costs less than Playwright's own routes.
        window.devtools.on("Fetch.requestPaused", window._serve)
        await window.devtools.send("Fetch.enable")
        page.on("pageerror", window._note_error)
        context.on("page", lambda popup: popup.close())
        return window

    @property
    def is_live(self) -> bool:
        return bool(self._start and self._start.is_live)

    async def park_mouse(self) -> None:
        """Move the mouse off the page, lest it rest on what is drawn next, such as a chart."""
        if not self.mouse_is_parked:
            self.mouse_is_parked, self.mouse_is_wanted = True, False
            await self.page.mouse.move(-1, -1)

    async def load(self, start: Start) -> None:
        await self.park_mouse()
        self._loads += 1
        self._start, self._awaited = start, f"{ORIGIN}{_NEXT_PAGE_MARK}{self._loads}"
        given = {"seed": start.seed, "epochMs": start.epoch_ms, "storage": start.storage}
        given |= {"rules": start.rules, "words": start.words}
        given["nextPageMark"] = f"{_NEXT_PAGE_MARK}{self._loads + 1}"
        source = _program().replace("START", json.dumps(given), 1)
        send = self.devtools.send
        # The page before may write as it unloads, so the script itself empties what it restores.
        kinds = "cookies,indexeddb,cache_storage,file_systems"
        await send("Storage.clearDataForOrigin", {"origin": ORIGIN, "storageTypes": kinds})
        script = await send("Page.addScriptToEvaluateOnNewDocument", {"source": source})
        self.troubles = Troubles()
        await self.page.goto(self._awaited)
        await send("Page.removeScriptToEvaluateOnNewDocument", script)

    async def call(self, name: str, argument: object = None) -> Any:
        """Call a function of `js/5-lab.js`."""
        expression = f"llmLab.{name}(JSON.parse({json.dumps(json.dumps(argument))}))"
        asked = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        reply = await self.devtools.send("Runtime.evaluate", asked)
        if failure := reply.get("exceptionDetails"):
            raise Error(failure.get("exception", {}).get("description") or failure["text"])
        return reply["result"].get("value")

    async def _serve(self, paused: dict[str, Any]) -> None:
        answer = self._answer(paused["request"]["url"], paused["resourceType"].lower())
        with suppress(Error):  # the page has been closed meanwhile
            await self.devtools.send(
                "Fetch.fulfillRequest", answer | {"requestId": paused["requestId"]}
            )

    def _answer(self, url: str, kind: str) -> dict[str, Any]:
        assert self._start
        if url == self._awaited:
            self._awaited = ""
            html = _inlined(self._start).encode(errors="replace")
            return _response(html, "text/html; charset=utf-8")
        link = urlsplit(url)
        is_ours = url.startswith(f"{ORIGIN}/")
        content = self._start.load_file(link.path if is_ours else url)
        if content is not None:
            guessed = mimetypes.guess_type(PurePosixPath(link.path).name)[0]
            return _response(content, _TYPES.get(kind) or guessed or "")
        if not is_ours and kind in _NEEDED and len(self.troubles.lacking) < _MOST_TROUBLES:
            self.troubles.lacking[url] = kind == "script"
        # With no content, a page that is being left stays as it is.
        return {"responseCode": 204 if kind == "document" else 404, "body": ""}

    def _note_error(self, error: Error) -> None:
        self.troubles.num_errors += 1
        if len(self.troubles.errors) < _MOST_TROUBLES:
            self.troubles.errors[f"{error.name or 'Error'}: {error.message}"[:200]] = None


def _response(content: bytes, content_type: str) -> dict[str, Any]:
    headers = {"Content-Type": content_type, "Access-Control-Allow-Origin": "*"}
    return {
        "responseCode": 200,
        "responseHeaders": [{"name": name, "value": value} for name, value in headers.items()],
        "body": base64.b64encode(content).decode(),
    }


@cache
def _program() -> str:
    parts = map(read_text, sorted((Path(__file__).parent / "js").glob("*.js")))
    return "((start) => {\n" + "\n".join(parts) + "\n})(START);"


def _inlined(start: Start) -> str:
    """Put oTree's small scripts and styles into a page, as a request costs more than its file."""

    def text_of(tag: re.Match[str]) -> str:
        return _as_inline_text(start.load_file(tag["path"]) or b"")

    def script(tag: re.Match[str]) -> str:
        if not (text := text_of(tag)) or re.search(r"\b(defer|async)\b", tag["after"]):
            return tag[0]
        # Its name tells its timers and listeners from the app's.
        return f"<script{tag['before']}{tag['after']}>{text}\n//# sourceURL={ORIGIN}{tag['path']}\n"

    def sheet(tag: re.Match[str]) -> str:
        return f"<style>{text}</style>" if (text := text_of(tag)) else tag[0]

    return _SHEET.sub(sheet, _SCRIPT.sub(script, start.html))


@lru_cache(maxsize=32)
def _as_inline_text(content: bytes) -> str:
    """Return a file's text, or "" if it is large, would end its element, or loads others."""
    text = content.decode(errors="replace") if len(content) < _LARGEST_BYTES else ""
    return "" if re.search(r"""</s(cript|tyle)|<!--|@import|url\((?!["']?data:)""", text) else text
