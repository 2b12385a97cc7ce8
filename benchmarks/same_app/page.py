"""Reads a page as a browser has it, and makes up answers to its form."""

import json
import re
from html import unescape
from random import Random
from typing import Any

import httpx
from selectolax.lexbor import LexborHTMLParser, LexborNode

_ADDRESS = re.compile(r"/p/\w+/\w+/(\w+)/(\d+)")
_TIMER = re.compile(r"(?<=remainingTimeoutSeconds = )[^;]+")
_WORDS = ["yes", "=1+1", "-a list", "12", "naïve, “quoted”", " <b>bold</b> ", "two\r\nlines"]
#: The index of the page after the last.
END = 10**6


class Page:
    def __init__(self, response: httpx.Response) -> None:
        address, timer = _ADDRESS.match(response.url.path), _TIMER.search(response.text)
        self.path = response.url.path
        self.name, self.index = (address[1], int(address[2])) if address else ("", END)
        self.is_wait_page = "oTree-Wait-Page" in response.headers
        self.has_errors = "oTree-Redisplay-With-Errors" in response.headers
        self.minutes_left = str(round(float(timer[0]) / 60)) if timer else ""
        #: Without the timer's seconds.
        self.html = _TIMER.sub("", response.text)
        self.may_time_out = timer is not None and float(timer[0]) < 2
        self.has_back_button = "back_button()" in self.html
        tree = LexborHTMLParser(self.html)
        self.has_button = bool(tree.css_first("#form button:not([type=button])"))
        self.takes_bids = bool(tree.css_first("#takes-bids"))
        self.controls: dict[str, list[LexborNode]] = {}
        for control in tree.css("#form [name]:not([type=hidden])"):
            self.controls.setdefault(str(control.attributes["name"]), []).append(control)

    def _find(self, pattern: str) -> str:
        found = re.search(pattern, self.html)
        return found[1] if found else ""

    @property
    def wait_socket(self) -> str:
        return self._find(r'makeReconnectingWebSocket\("(/[^"]+)"')

    @property
    def live_socket(self) -> str:
        return self._find(r'id="otree-live" data-socket-url="([^"]+)"')

    @property
    def labs_socket(self) -> str:
        return unescape(self._find(r'data-socket="([^"]+)"'))

    @property
    def chat(self) -> Any:
        return json.loads(self._find(r"varsFromDjango = (.*);") or "null")

    def is_a_choice(self, name: str) -> bool:
        return _is_a_choice(self.controls[name][0])

    def answers(self, draws: Random) -> dict[str, str]:
        """A value for each field, within the limits that the page states."""
        values = {name: _answer(controls, draws) for name, controls in self.controls.items()}
        return {name: value for name, value in values.items() if value is not None}


def _is_a_choice(control: LexborNode) -> bool:
    return control.tag in ("select", "button") or control.attributes.get("type") == "radio"


def _answer(controls: list[LexborNode], draws: Random) -> str | None:
    first, known = controls[0], controls[0].attributes
    if known.get("type") == "checkbox":
        return known.get("value") if draws.random() < 0.8 else None
    if first.tag != "button" and "required" not in known and draws.random() < 0.3:
        return None if known.get("type") == "radio" else ""
    if _is_a_choice(first):
        options = first.css("option") if first.tag == "select" else controls
        return draws.choice([value for each in options if (value := each.attributes.get("value"))])
    if "inputmode" not in known:
        return draws.choice(_WORDS)
    low = float(known.get("min") or 0)
    number = draws.uniform(low, float(known.get("max") or low + 50))
    return str(int(number)) if known["type"] == "number" else f"{number:.3f}"
