"""A page's own scripts. None is run, but their text tells what a seat would miss."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

SHOWS_OR_HIDES = "what a script shows or hides"
DRAWS = "what a script draws"
#: What the script of every live page does.
TEXT_EFFECTS = (DRAWS, SHOWS_OR_HIDES)

_EVENTS = ("click", "input", "change", "load", "keyup", "keydown", "mousedown", "mouseup", "submit")
_WITH_HANDLERS = ", ".join([*(f"[on{event}]" for event in _EVENTS), "a[href^='javascript:']"])
_OTREE_INLINE = re.compile(
    r"\s*var js_vars = |.*(_hasJsErrors|'_restart-link'|var varsFromDjango = |let isDebug = )"
    r"|(?=.*remainingTimeoutSeconds)(?=.*'timeout_happened')",
    re.DOTALL,
)
# A library does nothing until the page's own script calls it.
_LIBRARY = re.compile(
    r"^/static/(otree|bootstrap\d*)/|(^|/)(jquery|bootstrap|popper|mathjax|katex|polyfill)", re.I
)
_DRAWS = re.compile(
    r"\.(innerHTML|outerHTML|innerText|textContent|nodeValue|src)\s*\+?=(?!=)"
    r"|\.(html|text|append|prepend|before|after|replaceWith)\s*\(\s*[^\s)]"
    r"|\b(appendChild|insertAdjacent\w+|insertRow|replaceChildren|getContext|createApp)\s*\("
    r"|document\.write|\b(alert|confirm|prompt)\s*\(|\bReactDOM\.|\bnew\s+Vue\b"
)
_CHARTS = re.compile(r"\b(Highcharts|Plotly|echarts|d3)\.|\.highcharts\s*\(|\bnew\s+Chart\b")
_REVEALS = re.compile(
    r"\.style\.(display|visibility)\s*=(?!=)|\.hidden\s*=(?!=)"
    r"|\.(show|hide|toggle|fadeIn|slideDown|showModal)\s*\("
    r"""|\.css\(\s*['"](display|visibility)|Attr(ibute)?\(\s*['"]hidden"""
    r"""|(classList\.\w+|Class)\(\s*['"][\w -]*(d-none|hid|invisible|show|active)"""
)
# From oTree's manual, and in many apps. A seat is not shown the timer in any case.
_SHOWS_THE_TIMER = re.compile(r"""\(\s*['"]\.otree-timer['"]\s*\)\.(show|hide)\(""")


@dataclass(frozen=True)
class Scripts:
    #: Inline scripts and event handlers, without oTree's.
    inline: tuple[str, ...]
    #: The text of this server's files, without libraries.
    files: tuple[str, ...]
    #: The hosts of scripts that cannot be looked into.
    hosts: tuple[str, ...]


def find_scripts(document: LexborHTMLParser, load: Callable[[str], str | None]) -> Scripts:
    inline, files, hosts = [*_handlers(document)], [], []
    for node in document.css("script:not([data-llm-ignore])"):
        source = node.attributes.get("src")
        if not source:
            if not _OTREE_INLINE.match(text := node.text()):
                inline.append(text)
        elif not _LIBRARY.search(source):
            if host := _host(source):
                hosts.append(host)
            elif file := load(source):
                files.append(file)
    return Scripts(tuple(inline), tuple(files), tuple(hosts))


def what_scripts_show(scripts: Scripts) -> list[str]:
    effects = [effect for code in (*scripts.inline, *scripts.files) for effect in _effects(code)]
    return [*effects, *(f"what a script from {host} does" for host in scripts.hosts)]


def _handlers(document: LexborHTMLParser) -> Iterator[str]:
    for node in document.css(_WITH_HANDLERS):
        for name, value in node.attributes.items():
            if value and (name.startswith("on") or value.startswith("javascript:")):
                yield value


def _host(source: str) -> str:
    try:
        return urlsplit(source).hostname or ""
    except ValueError:  # a browser loads nothing from it either
        return ""


@lru_cache(maxsize=256)
def _effects(code: str) -> tuple[str, ...]:
    code = _SHOWS_THE_TIMER.sub("", code)
    kinds = ((_DRAWS, DRAWS), (_REVEALS, SHOWS_OR_HIDES), (_CHARTS, "a script's chart"))
    return tuple(words for pattern, words in kinds if pattern.search(code))
