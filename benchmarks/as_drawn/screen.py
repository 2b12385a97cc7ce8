"""Where and how Chromium has drawn each word, from its own layout tree and its pixels."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import otree
import PIL.Image
from playwright.sync_api import Browser, Route

WORD = re.compile(r"Q\d{3}")
STATIC = Path(otree.__file__).parent / "static"
_STYLES = ["color", "font-weight", "-webkit-text-decorations-in-effect"]
_STYLES += ["float", "border-top-color", "border-top-width"]
_INLINE = ("SPAN", "SMALL", "I", "B", "U", "MARK", "STRONG")

Rgb = tuple[int, ...]


@dataclass(frozen=True)
class Rectangle:
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


@dataclass(frozen=True)
class Word:
    letters: Rectangle
    #: The nearest element around it that has `data-cell`.
    cell: Rectangle
    ink: Rgb
    ground: Rgb
    #: Of that element, if it is thick.
    border: Rgb | None
    is_bold: bool
    is_underlined: bool
    #: It floats or has a width of its own, and so touches its neighbour only by chance.
    is_a_box: bool


class Screen:
    def __init__(self, browser: Browser) -> None:
        self._html = ""
        self.tab = browser.new_page(viewport={"width": 1280, "height": 800})
        self.tab.route("**/*", self._serve)
        self._devtools = self.tab.context.new_cdp_session(self.tab)

    def _serve(self, route: Route) -> None:
        if (path := urlsplit(route.request.url).path).startswith("/static/"):
            route.fulfill(path=STATIC / path.removeprefix("/static/"))
        else:
            route.fulfill(body=self._html, content_type="text/html; charset=utf-8")

    def words_on(self, html: str) -> dict[str, Word]:
        self._html = html
        self.tab.goto("http://127.0.0.1/page")
        snapshot = self._devtools.send("DOMSnapshot.captureSnapshot", {"computedStyles": _STYLES})
        # Without its letters, the pixel in the middle of a word is its ground.
        clear = "*, ::before, ::after { -webkit-text-fill-color: transparent;"
        clear += " text-decoration-color: transparent !important }"
        picture = self.tab.screenshot(full_page=True, style=clear, animations="disabled")
        return _words(snapshot, PIL.Image.open(io.BytesIO(picture)).convert("RGB"))


def _words(snapshot: Any, picture: Any) -> dict[str, Word]:
    strings, [document] = snapshot["strings"], snapshot["documents"]
    nodes, layout, boxes = document["nodes"], document["layout"], document["textBoxes"]
    laid_out = {node: index for index, node in reversed(list(enumerate(layout["nodeIndex"])))}
    words = {}
    for index, bounds in zip(boxes["layoutIndex"], boxes["bounds"], strict=True):
        if not WORD.fullmatch(text := strings[layout["text"][index]]):
            continue
        node = layout["nodeIndex"][index]
        floats = False
        while "data-cell" not in (strings[name] for name in nodes["attributes"][node][::2]):
            node = nodes["parentIndex"][node]
            floats = floats or strings[layout["styles"][laid_out[node]][3]] != "none"
        ink, weight, lines, *_ = (strings[one] for one in layout["styles"][index])
        *_, border, thickness = (strings[one] for one in layout["styles"][laid_out[node]])
        letters, cell = Rectangle(*bounds), Rectangle(*layout["bounds"][laid_out[node]])
        words[text] = Word(
            letters,
            cell,
            _rgb(ink),
            picture.getpixel((letters.left + letters.width / 2, letters.top + letters.height / 2)),
            _rgb(border) if thickness == "3px" else None,
            int(weight) >= 600,
            "underline" in lines,
            floats
            or (strings[nodes["nodeName"][node]] in _INLINE and cell.width > letters.width + 30),
        )
    return words


def _rgb(computed: str) -> Rgb:
    return tuple(map(int, re.findall(r"\d+", computed)[:3]))
